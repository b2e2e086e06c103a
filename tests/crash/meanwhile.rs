//! What happens between a crash and its recovery, and what a caller does next.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::{
    changes::{self, Change, LINES, append, batch, linked, replace},
    fault::Fault,
    site::{Site, Trial},
};

/// Kills a change at each step in turn, and leaves the rest to `then`.
fn after_each_kill(change: Change, mut then: impl FnMut(&mut Site, &Trial, &str)) {
    let mut site = Site::new();
    for step in 1.. {
        let trial = site.arrange(change);
        match Fault::Kill.at(step, &site.world, &["call", trial.op], &trial.request) {
            Some(ran) => then(&mut site, &trial, &format!("{step} {}", ran.stderr.trim())),
            None => break,
        }
    }
}

/// Runs the next command, and gives its standard error.
fn recover(site: &Site) -> String {
    let ran = site.world.cli(&["log"]);
    assert!(site.marks() == 0 && !site.files().keys().any(|name| name.contains(".urifs-")));
    ran.stderr
}

/// What is in the files that recovery has put beside `name`.
fn kept(site: &Site, name: &str) -> Vec<String> {
    let names =
        site.files().into_keys().filter(|kept| kept.starts_with(&format!("{name}.before-")));
    names.map(|name| site.read(&name)).collect()
}

fn check_a_later_write(change: Change) {
    let mut reports = 0;
    after_each_kill(change, |site, _, step| {
        let was_changed = site.read("a") != LINES;
        site.write("a", "someone else's\n");
        let (stderr, latest) = (recover(site), site.latest());
        assert_eq!(site.read("a"), "someone else's\n", "{step}");
        if was_changed && latest["state"] != "done" {
            reports += 1;
            assert_eq!(latest["state"], "interrupted", "{step}");
            let (name, note) = (site.file("a"), latest["note"].as_str().unwrap());
            assert!(note.contains(name.to_str().unwrap()), "{step}: {note}");
            assert!(stderr.contains(note), "{step}: {stderr}");
            let diff = json!({"uri": format!("log:///{}#diff", latest["op"].as_str().unwrap())});
            let diff = site.http.expect(200, "read", diff)["content"].take();
            assert!(diff.as_str().unwrap().contains("-two\n+2\n"), "{step}: {diff}");
            // Once all has landed the originals are erased, and only the journal has them.
            assert!(kept(site, "a") == [LINES] || site.read("z") != LINES, "{step}");
        }
    });
    assert!(reports > 0);
}

#[test]
fn a_later_write_stays_and_is_reported_with_the_original_beside_it() {
    check_a_later_write(changes::small_batch);
}

#[test]
fn a_later_write_stays_in_a_file_that_was_being_written_in_place() {
    check_a_later_write(|site| {
        batch([replace(linked(site, "a"), "2"), replace(site.write("z", LINES), "2")])
    });
}

#[test]
fn a_folder_that_is_made_again_after_its_deletion_keeps_what_it_gains() {
    after_each_kill(changes::delete_folder, |site, _, step| {
        site.write("d/theirs", "someone else's\n");
        let stderr = recover(site);
        assert_eq!(site.read("d/theirs"), "someone else's\n", "{step}");
        let is_kept = site.files().keys().any(|name| name.starts_with("d.before-"));
        assert_eq!(stderr.contains("d.before-"), is_kept, "{step}: {stderr}");
        assert!(site.file("d/e/b").exists() || site.latest()["state"] == "done", "{step}");
    });
}

#[test]
fn a_log_keeps_the_lines_that_it_gains_after_a_crash() {
    let change: Change = |site| {
        batch([
            replace(site.write("replaced", LINES), "2"),
            replace(linked(site, "grows"), "the second"),
            replace(linked(site, "shrinks"), "2"),
            append(site.write("appended", LINES)),
            replace(site.write("z", LINES), "2"),
        ])
    };
    after_each_kill(change, |site, _, step| {
        let is_torn = step.ends_with("half of write");
        let logs = [
            ("replaced", "one\n2\nthree\n"),
            ("grows", "one\nthe second\nthree\n"),
            ("shrinks", "one\n2\nthree\n"),
            ("appended", "one\ntwo\nthree\nappended line\n"),
        ];
        for (name, _) in logs {
            let mut log = fs::File::options().append(true).open(site.file(name)).unwrap();
            log.write_all(b"later\n").unwrap();
        }
        let (stderr, has_landed) = (recover(site), site.read("z") != LINES);
        for (name, after) in logs {
            let (found, wanted) = (site.read(name), if has_landed { after } else { LINES });
            // Where half of an append ends and another program's begins, nobody can tell.
            let between = found.strip_prefix(wanted).and_then(|rest| rest.strip_suffix("later\n"));
            let is_right = between.is_some_and(|between| between.is_empty() || is_torn);
            assert!(is_right, "{step}: {name} has {found:?}; {stderr}");
        }
    });
}

#[test]
fn a_key_that_is_sent_again_after_a_kill_gives_one_change() {
    let change: Change = |site| {
        let (op, mut request) = batch(["a", "b"].map(|name| append(site.write(name, LINES))));
        request["idempotency_key"] = site.note("key").into();
        (op, request)
    };
    after_each_kill(change, |site, trial, step| {
        let [first, second] =
            [(); 2].map(|()| site.http.expect(200, "edit", trial.request.clone()));
        let latest = site.latest();
        assert_eq!([&second["op"], &latest["op"]], [&first["op"]; 2], "{step}");
        assert_eq!(latest["state"], "done", "{step}");
        for name in ["a", "b"] {
            assert_eq!(site.read(name), format!("{LINES}appended line\n"), "{step}");
        }
    });
}

#[test]
fn a_killed_proposal_is_whole_or_absent() {
    // Its content is too large for one transaction.
    let change: Change = |site| {
        let large = json!({"uri": site.file("b"), "content": "x".repeat(1 << 20)});
        batch([replace(site.write("a", LINES), "2"), large])
    };
    let mut site = Site::new();
    let (after, mut accepted) = (site.undisturbed(change), 0);
    let root = format!("{}:propose", site.world.work.display());
    for step in 1.. {
        let trial = site.arrange(change);
        let call = ["--root", &root, "call", "edit"];
        let ran = Fault::Kill.at(step, &site.world, &call, &trial.request);
        let pending = site.http.expect(200, "log", json!({"proposals": true}))["rows"].take();
        assert_eq!((site.contents(), site.marks()), (trial.before, 0), "{step}");
        if let op @ Value::String(_) = &pending[0]["op"] {
            site.http.call("accept", json!({"op": op}));
            assert!(site.contents() == after, "{step}");
            accepted += 1;
        }
        if ran.is_none() {
            break;
        }
    }
    assert!(accepted > 1, "no kill came after the proposal was written");
}
