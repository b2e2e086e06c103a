//! A FIND sees every write that finished before it began.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use urifs_test_support::run;

use crate::{fixture::*, twins::*};

const NONE: [&str; 0] = [];

/// Runs a script while the daemon cannot read its events.
fn unheard(twins: &Twins, script: &str) {
    let pid = Pid::from_raw(twins.world.status()["pid"].as_i64().unwrap() as i32).unwrap();
    kill_process(pid, Signal::STOP).unwrap();
    let ran = shell(&twins.world, &format!("set -e; {script}"));
    kill_process(pid, Signal::CONT).unwrap();
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
}

/// Runs each script on a tree that is wholly indexed, and checks where `needle` then is.
#[track_caller]
fn steps(twins: &mut Twins, steps: &[(&str, &[&str])]) {
    for (script, expected) in steps {
        twins.run(script);
        assert_eq!(twins.needles(), *expected, "{script}");
        output(&twins.world, &["index", "."]);
    }
}

#[test]
fn a_rewrite_is_seen_though_size_and_time_are_put_back() {
    let rewrite = "cp -p a ../was; printf $word | dd of=a conv=notrunc 2>&1; touch -r ../was a";
    let (away, back) = (format!("word=noodle; {rewrite}"), format!("word=needle; {rewrite}"));
    steps(&mut Twins::with(&["a"]), &[(&away, &[]), (&back, &["a"])]);
}

#[test]
fn new_renamed_and_replaced_folders_are_followed() {
    steps(
        &mut Twins::with(&["d/e/a"]),
        &[
            ("mkdir -p x/y/z; echo needle > x/y/z/b", &["d/e/a", "x/y/z/b"]),
            ("mv d x/y/d; echo needle > x/y/d/hay", &["x/y/d/e/a", "x/y/d/hay", "x/y/z/b"]),
            ("mv x/y/d ..; echo needle > ../d/e/hay; rm -r x", &[]),
            ("mv ../d d; rm d/hay d/e/a", &["d/e/hay"]),
            ("rm -r d; mkdir d; echo needle > d/e", &["d/e"]),
            ("rm hay; mkdir hay; mv d/e hay; rmdir d; ln -s hay d", &["hay/e"]),
        ],
    );
}

#[test]
fn the_tree_itself_may_be_replaced_and_so_may_a_folder_above_it() {
    let world = world_with(&[("a/b/hay", "hay")]);
    output(&world, &["index", "a/b"]);
    for script in ["mv a/b old", "mv a older", "rm -r a"] {
        let script = format!("{script}; mkdir -p a/b; echo 'needle {script}' > a/b/hay");
        assert_eq!(shell(&world, &script).code, Some(0));
        let line = String::from_utf8(world.read("a/b/hay")).unwrap();
        assert_eq!(output(&world, &["find", "a/b", "needle"]), format!("a/b/hay:1:1:{line}"));
    }
}

#[test]
fn a_change_of_ignore_rules_counts_at_once_wherever_they_are() {
    let all = &["d/a", "d/e/b"][..];
    steps(
        &mut Twins::with(all),
        &[
            ("echo e > .gitignore", all),
            ("mkdir .git", &["d/a"]),
            ("printf a | dd of=.gitignore conv=notrunc 2>&1", &["d/e/b"]),
            ("echo '!a' > d/.gitignore", all),
            ("mkdir .git/info; echo b > .git/info/exclude", &["d/a"]),
            ("echo c > .git/info/exclude", all),
            ("mkdir -p ~/.config/git; echo e > ~/.config/git/ignore", &["d/a"]),
            ("printf '[core]\nexcludesFile = ~/other\n' > ~/.gitconfig", all),
            ("echo d > ~/other", &[]),
            ("rm -r .git; echo b > ../.ignore", &["d/a"]),
            (
                "rm ../.ignore; echo a > ../linked.ignore; ln -s ../linked.ignore .ignore",
                &["d/e/b"],
            ),
            ("echo b > ../linked.ignore", &["d/a"]),
            ("rm .ignore; ln ../linked.ignore .ignore", &["d/a"]),
            ("echo a > ../linked.ignore", &["d/e/b"]),
            ("rm .ignore; mkdir .git", &[]),
            ("rm ~/other d/.gitignore", &["d/e/b"]),
            ("ln -s nowhere d/.git", all),
        ],
    );
}

#[test]
fn what_was_written_while_it_was_ignored_is_seen() {
    steps(
        &mut Twins::with(&[]),
        &[
            ("printf 'd\nhay\n' > .ignore", &[]),
            ("echo needle | tee hay > d/e/hay", &[]),
            ("rm .ignore", &["d/e/hay", "hay"]),
        ],
    );
}

#[test]
fn each_caller_has_its_own_global_rules() {
    let mut twins = Twins::with(&["a", "b"]);
    twins.run("mkdir -p .git ../other/git; echo a > ../other/git/ignore");
    let mut other = twins.client();
    other["variables"]["XDG_CONFIG_HOME"] = json!(twins.world.top.join("other"));
    for _ in 0..2 {
        twins.call_as(other.clone());
        assert_eq!(twins.needles(), ["b"]);
        twins.call_as(twins.client());
        assert_eq!(twins.needles(), ["a", "b"]);
    }
}

#[test]
fn a_write_through_any_known_hard_link_is_seen_under_each_name() {
    let mut twins = Twins::with(&[]);
    steps(
        &mut twins,
        &[
            ("ln d/hay second; echo needle > second", &["d/hay", "second"]),
            ("echo hay > second; ln second ../outside", &[]),
            ("echo needle > ../outside", &["d/hay", "second"]),
            ("echo hay > d/hay; echo '*.o' > .ignore", &[]),
            ("ln hay hay.o; echo needle > hay.o", &["hay"]),
        ],
    );
}

#[test]
fn a_write_through_a_name_that_has_gone_is_seen() {
    let mut twins = Twins::with(&[]);
    for script in [
        "ln d/hay b; echo needle > b; rm b",
        "ln d/hay b; echo needle > b; mv b c; rm c",
        "ln d/hay b; echo needle > b; echo hay > c; mv c b; rm b",
        "ln d/hay b; echo needle > b; mv b ../b; rm ../b",
        "ln d/hay b; exec 3> b; rm b; echo needle >&3",
        "cp -al d copy; echo needle > copy/hay; rm -r copy",
    ] {
        unheard(&twins, script);
        assert_eq!(twins.needles(), ["d/hay"], "{script}");
        twins.run(r#"echo hay > d/hay; "$0" index ."#);
    }
    twins.run(r#"exec 3> t; ln t log; rm t; "$0" index .; echo needle >&3"#);
    assert_eq!(twins.needles(), ["log"]);
}

#[test]
fn a_write_through_a_new_link_outside_the_tree_is_caught_in_the_background() {
    let twins = Twins::with(&[]);
    twins.run("ln d/hay ../outside; echo needle > ../outside");
    eventually("it is found", || twins.world.cli(&["find", ".", "needle"]).code == Some(0));
}

#[test]
fn writes_through_a_mapping_are_caught_in_the_background_and_then_at_once() {
    let mut twins = Twins::with(&["a"]);
    let source = "#include <fcntl.h>\n#include <stdio.h>\n#include <sys/mman.h>\n\
        int main(void) { char *at = mmap(0, 6, PROT_WRITE, MAP_SHARED, open(\"a\", O_RDWR), 0);\n\
        while (fread(at, 6, 1, stdin)) { puts(\"\"); fflush(stdout); } }";
    let program = twins.world.top.join("mapper");
    let compiled =
        run(twins.world.program("cc").args(["-xc", "-", "-o"]).arg(&program), source.as_bytes());
    assert_eq!(compiled.code, Some(0), "{}", compiled.stderr);
    let mut mapper = twins.world.program(&program);
    let mut mapper = mapper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut answers) =
        (mapper.stdin.take().unwrap(), BufReader::new(mapper.stdout.take().unwrap()));
    let mut write = |word: &str| {
        input.write_all(word.as_bytes()).unwrap();
        answers.read_line(&mut String::new()).unwrap();
    };
    write("poodle");
    eventually("it is found", || twins.world.cli(&["find", ".", "poodle"]).code == Some(0));
    write("doodle");
    assert_eq!(twins.find(json!({"uri": ".", "pattern": "doodle"}))["total"], 1);
    // Indexed while its page is dirty, it changes with the same times, until the mapping is closed.
    output(&twins.world, &["index", "."]);
    write("needle");
    drop(input);
    mapper.wait().unwrap();
    assert_eq!(twins.needles(), ["a"]);
    stop(&twins.world);
    twins.reconnect();
    assert_eq!(twins.needles(), ["a"]);
}

#[test]
fn changes_whose_events_overflow_the_queue_are_seen() {
    let mut twins = Twins::with(&["gone", "f/a"]);
    let room = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let room: u32 = room.trim().parse().unwrap();
    if room > 100_000 {
        return skip("the queue of events is too long to fill");
    }
    let flood = format!("for i in $(seq {}); do : > x; : > y; done", room / 2);
    let changes =
        "echo needle > d/e/hay; rm -r gone f; mkdir f g; echo needle > g/b; echo b > d/.ignore";
    unheard(&twins, &format!("{flood}; {changes}"));
    assert_eq!(twins.needles(), ["d/e/hay", "g/b"]);
    twins.run("echo needle > f/c");
    assert_eq!(twins.needles(), ["d/e/hay", "f/c", "g/b"]);
}

#[test]
fn folders_and_links_past_the_watch_limit_are_scanned() {
    let world = world_with(&[("a/hay", "hay"), ("b/c/hay", "hay"), ("hay", "hay")]);
    configure(&world, "[index]\nwatches = 2");
    fs::hard_link(world.work.join("hay"), world.top.join("outside")).unwrap();
    let mut twins = Twins::new(world);
    assert_eq!(twins.needles(), NONE);
    twins.run("echo needle | tee a/hay b/c/hay b/new > ../outside");
    assert_eq!(twins.needles(), ["a/hay", "b/c/hay", "b/new", "hay"]);
}

#[test]
fn changes_while_the_daemon_was_down_are_seen_and_the_rest_is_not_read_again() {
    let mut twins = Twins::new(large_world());
    stop(&twins.world);
    twins.run(
        "cp -p 1/1 ../was; printf needle | dd of=1/1 conv=notrunc 2>&1; touch -r ../was 1/1; \
         mv 3 moved; echo needle > 2/new; rm -r 4",
    );
    twins.reconnect();
    assert!(is_narrowed(&twins.world, "."));
    assert_eq!(twins.needles(), ["1/1", "2/new", "moved/7"]);
}

#[test]
fn a_checkout_of_many_files_is_seen_at_once_and_then_indexed() {
    let world = large_world();
    let git = "git -c user.name=t -c user.email=t@example.com";
    let script = format!(
        "git init -q -b one && git add . && {git} commit -qm one && git checkout -qb two && \
         sed -i 1s/hay/straw/ */* && git rm -qrf 5 && {git} commit -qam two"
    );
    if shell(&world, &script).code != Some(0) {
        return skip("git is not installed");
    }
    let mut twins = Twins::new(world);
    for (branch, total) in [("one", 0), ("two", 1099)] {
        twins.run(&format!("git checkout -q {branch}"));
        assert_eq!(twins.find(json!({"uri": ".", "pattern": "straw"}))["total"], total);
    }
    eventually("it is indexed again", || is_narrowed(&twins.world, "."));
}

#[test]
fn a_file_or_folder_that_can_no_longer_be_read_is_reported() {
    if is_root() {
        return skip("root reads everything");
    }
    let mut twins = Twins::with(&[]);
    for (script, unreadable) in [("chmod 0 hay d/e", 2), ("chmod 700 hay d/e", 0)] {
        twins.run(script);
        let found = twins.find(json!({"uri": ".", "pattern": "needle"}));
        assert_eq!(found["skipped"]["unreadable"], unreadable);
    }
}
