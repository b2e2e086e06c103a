//! A file is more than its bytes, and a change keeps the rest of it.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::{MetadataExt, chown, symlink},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, UNIX_EPOCH},
};

use serde_json::json;
use urifs_test_support::World;

use crate::fixture::*;

fn edit(world: &World, uri: &str, scope: &str, content: &str) {
    world.client().expect(200, "edit", json!({"uri": uri, "scope": scope, "content": content}));
}

fn inode(path: &Path) -> u64 {
    path.metadata().unwrap().ino()
}

#[test]
fn an_edit_keeps_the_mode() {
    let world = world();
    for bits in [0o755, 0o600, 0o666, 0o4750] {
        let path = world.write("a", "one\n");
        set_mode(&path, bits);
        edit(&world, "a", "1", "two");
        assert_eq!((mode(&path), world.read("a")), (bits, b"two\n".into()));
    }
}

#[test]
fn an_edit_keeps_the_owner() {
    if !is_root() {
        return skip("only root can give a file away");
    }
    let world = world();
    let path = world.write("a", "one\n");
    chown(&path, Some(1234), Some(5678)).unwrap();
    edit(&world, "a", "1", "two");
    let metadata = path.metadata().unwrap();
    assert_eq!((metadata.uid(), metadata.gid()), (1234, 5678));
}

#[test]
fn an_edit_keeps_extended_attributes() {
    let world = world();
    let path = world.write("a", "one\n");
    if xattr::set(&path, "user.colour", b"blue").is_err() {
        return skip("the file system has no extended attributes");
    }
    edit(&world, "a", "1", "two");
    assert_eq!(xattr::get(&path, "user.colour").unwrap(), Some(b"blue".into()));
}

#[test]
fn an_edit_reaches_every_hard_link() {
    let world = world();
    fs::hard_link(world.write("a", "one\nend\n"), world.work.join("b")).unwrap();
    for line in ["a much longer line", "x", "y"] {
        edit(&world, "a", "1", line);
        assert_eq!(world.read("b"), format!("{line}\nend\n").as_bytes());
    }
}

#[test]
fn an_edit_through_a_symlink_changes_its_target_and_keeps_the_link() {
    let world = world_with(&[("sub/a", "one\n")]);
    symlink("sub/a", world.work.join("link")).unwrap();
    edit(&world, "link", "1", "two");
    assert_eq!(fs::read_link(world.work.join("link")).unwrap(), Path::new("sub/a"));
    assert_eq!(world.read("sub/a"), b"two\n");
}

#[test]
fn a_batch_sees_one_file_behind_a_symlink_and_a_hard_link() {
    let world = world_with(&[("a", "1\n2\n3\n")]);
    symlink("a", world.work.join("soft")).unwrap();
    fs::hard_link(world.work.join("a"), world.work.join("hard")).unwrap();
    let edits = [("a", "1"), ("soft", "2"), ("hard", "3")]
        .map(|(uri, scope)| json!({"uri": uri, "scope": scope, "content": uri}));
    world.client().expect(200, "edit", json!({"edits": edits}));
    assert_eq!(world.read("hard"), b"a\nsoft\nhard\n");
}

#[test]
fn a_file_without_write_bits_is_refused_even_to_root() {
    let world = world_with(&[("a", "one\n"), ("b", "other\n")]);
    set_mode(&world.work.join("a"), 0o444);
    let (before, mut http) = (tree(&world.work), world.client());
    http.expect(403, "edit", json!({"uri": "a", "scope": "1", "content": "x"}));
    http.expect(403, "edit", json!({"uri": "a", "scope": "-1", "content": "x"}));
    http.expect(403, "edit", json!({"uri": "a", "content": "x", "overwrite": true}));
    http.expect(403, "copy", json!({"from": "b", "to": "a", "overwrite": true}));
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_batch_whose_last_file_cannot_be_written_changes_and_leaves_nothing() {
    let world = world_with(&[("a", "one\n"), ("linked", "one\n"), ("z", "one\n")]);
    fs::hard_link(world.work.join("linked"), world.work.join("twin")).unwrap();
    set_mode(&world.work.join("z"), 0o444);
    let (before, mut http) = (tree(&world.work), world.client());
    let too_long = format!("zz/{}", "n".repeat(300));
    for last in [
        json!({"uri": "z", "scope": "1", "content": "two"}),
        json!({"uri": "z/below", "content": "two"}),
        json!({"uri": too_long, "content": "two"}),
    ] {
        let edits = json!([
            {"uri": "a", "scope": "1", "content": "two"},
            {"uri": "linked", "scope": "1", "content": "two"},
            {"uri": "new/folder/b", "content": "two"},
            {"uri": "note:///n", "content": "two"},
            last,
        ]);
        let result = http.call("edit", json!({"edits": edits}));
        assert!((400..500).contains(&result["status"].as_u64().unwrap()), "{result}");
        assert_eq!(tree(&world.work), before, "{result}");
        http.expect(404, "read", json!({"uri": "note:///n"}));
    }
}

#[test]
fn a_reader_that_has_the_file_open_keeps_seeing_the_whole_old_text() {
    let world = world();
    let reader = File::open(world.write("a", "one\ntwo\n")).unwrap();
    edit(&world, "a", "1", "a longer line");
    assert_eq!(std::io::read_to_string(reader).unwrap(), "one\ntwo\n");
}

#[test]
fn an_insertion_at_the_end_is_appended_to_the_same_inode() {
    let world = world();
    let path = world.write("a", "one\n");
    let before = inode(&path);
    edit(&world, "a", "-1", "two");
    assert_eq!((inode(&path), world.read("a")), (before, b"one\ntwo\n".into()));
}

#[test]
fn a_log_that_is_held_open_gets_its_later_lines() {
    let world = world();
    let mut log = File::options().append(true).open(world.write("log", "one\ntwo\n")).unwrap();
    edit(&world, "log", "1", "a longer line");
    log.write_all(b"three\n").unwrap();
    edit(&world, "log", "1", "");
    log.write_all(b"four\n").unwrap();
    assert_eq!(world.read("log"), b"two\nthree\nfour\n");
}

#[test]
fn a_log_that_is_being_appended_to_takes_edits_and_loses_no_line() {
    let world = world();
    let mut log = File::options().append(true).open(world.write("log", "head:\n")).unwrap();
    let (done, mut http) = (AtomicBool::new(false), world.client());
    let (written, statuses) = thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let write = |number: &usize| {
                log.write_all(format!("line {number}\n").as_bytes()).unwrap();
                thread::sleep(Duration::from_micros(200));
            };
            (1..200_000).take_while(|_| !done.load(Ordering::Relaxed)).inspect(write).count()
        });

        let (mut heads, mut statuses) = (["head:", "a longer head:"], Vec::new());
        while statuses.len() < 200 && statuses.last().is_none_or(|last| *last == 200) {
            let request = json!({"uri": "log", "scope": "1", "content": heads[1]});
            statuses.push(http.call("edit", request)["status"].take());
            heads.reverse();
        }
        done.store(true, Ordering::Relaxed);
        (writer.join().unwrap(), statuses)
    });
    assert!(statuses.iter().all(|status| *status == 200 || *status == 409), "{statuses:?}");
    // Where blocks cannot be taken out of a file, one that is growing is not shortened.
    assert_eq!(statuses[0], 200);
    let head =
        if statuses.len() == 200 && statuses[199] == 200 { "head:" } else { "a longer head:" };
    let expected = format!("{head}\n{}", numbered(written));
    assert!(world.read("log") == expected.as_bytes(), "lines were lost or garbled");
}

#[test]
fn new_files_follow_the_callers_umask_and_folder_and_not_the_daemons() {
    let world = world_with(&[("first/x", ""), ("second/x", "")]);
    assert_eq!(shell(&world, r#"cd first && umask 077 && "$0" status"#).code, Some(0));
    for (umask, file, folder) in [("002", 0o664, 0o775), ("027", 0o640, 0o750)] {
        shell(
            &world,
            &format!(r#"cd second && umask {umask} && "$0" write {umask}/a --content x"#),
        );
        let made = world.work.join("second").join(umask);
        assert_eq!((mode(&made.join("a")), mode(&made)), (file, folder));
    }
}

#[test]
fn a_move_onto_itself_by_another_spelling_loses_nothing() {
    let world = world_with(&[("sub/a", "one\n")]);
    symlink("sub", world.work.join("alias")).unwrap();
    fs::hard_link(world.work.join("sub/a"), world.work.join("hard")).unwrap();
    let (before, mut http) = (tree(&world.work), world.client());
    for to in ["sub/../sub/a", "alias/a", "alias/", "hard"] {
        http.expect(304, "move", json!({"from": "sub/a", "to": to, "overwrite": true}));
    }
    http.expect(400, "move", json!({"from": "sub", "to": "alias/deeper"}));
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_move_across_file_systems_keeps_modes_times_and_links() {
    let world = world_with(&[("lone", "one\n"), ("folder/sub/a", "two\n")]);
    let device = |path: &Path| path.metadata().unwrap().dev();
    let other = tempfile::tempdir_in("/dev/shm").ok();
    let Some(other) = other.filter(|other| device(other.path()) != device(&world.work)) else {
        return skip("/dev/shm is no second file system");
    };
    let (files, then) = (["lone", "folder/sub/a"], UNIX_EPOCH + Duration::new(1 << 30, 123));
    for path in files.map(|file| world.work.join(file)) {
        File::open(&path).unwrap().set_modified(then).unwrap();
        set_mode(&path, 0o771);
    }
    set_mode(&world.work.join("folder/sub"), 0o710);
    symlink("sub/a", world.work.join("folder/link")).unwrap();
    for name in ["lone", "folder"] {
        world.client().expect(201, "move", json!({"from": name, "to": other.path().join(name)}));
    }
    for path in files.map(|file| other.path().join(file)) {
        assert_eq!((mode(&path), path.metadata().unwrap().modified().unwrap()), (0o771, then));
    }
    assert_eq!(mode(&other.path().join("folder/sub")), 0o710);
    assert_eq!(fs::read_link(other.path().join("folder/link")).unwrap(), Path::new("sub/a"));
    assert_eq!(fs::read(other.path().join("folder/link")).unwrap(), b"two\n");
    assert_eq!((tree(&world.work).len(), tree(other.path()).len()), (0, 5));
}

#[test]
fn move_and_delete_take_a_link_and_leave_its_target() {
    let world = world_with(&[("kept/a", "one\n"), ("doomed/b", "")]);
    symlink("kept", world.work.join("link")).unwrap();
    symlink("../kept", world.work.join("doomed/link")).unwrap();
    let mut http = world.client();
    http.expect(201, "move", json!({"from": "link", "to": "moved"}));
    assert!(world.work.join("moved").is_symlink());
    http.expect(200, "delete", json!({"uri": "moved", "recursive": true}));
    http.expect(200, "delete", json!({"uri": "doomed", "recursive": true}));
    assert_eq!((tree(&world.work).len(), world.read("kept/a")), (2, b"one\n".into()));
}

#[test]
fn a_fifo_or_a_device_is_refused_without_being_opened() {
    let world = world();
    assert_eq!(shell(&world, "mkfifo fifo").code, Some(0));
    let mut http = world.client();
    for uri in ["fifo", "/dev/zero"] {
        http.expect(415, "read", json!({"uri": uri}));
        http.expect(415, "find", json!({"uri": uri, "pattern": "x"}));
        http.expect(415, "copy", json!({"from": uri, "to": "copy"}));
        assert_eq!(world.cli(&["read", uri]).code, Some(2));
    }
    http.expect(415, "edit", json!({"uri": "fifo", "scope": "-1", "content": "x"}));
}

#[test]
fn a_search_ends_among_fifos_and_link_loops() {
    let world = world_with(&[("sub/a", "needle\n")]);
    let script = "mkfifo fifo sub/.ignore && ln -s .. sub/up && ln -s loop loop";
    assert_eq!(shell(&world, script).code, Some(0));
    let mut http = world.client();
    let found = http.expect(200, "find", json!({"uri": ".", "pattern": "needle"}));
    assert_eq!(paths(&world, &found), ["sub/a"]);
    assert_eq!((&found["skipped"]["links"], &found["skipped"]["binary"]), (&json!(2), &json!(2)));
    let looped = http.call("read", json!({"uri": "loop"}));
    assert!((400..500).contains(&looped["status"].as_u64().unwrap()), "{looped}");
}

#[test]
fn ten_thousand_requests_leave_no_descriptor_and_no_temporary_file() {
    let world = world_with(&[("a", "one\n"), ("sub/b", "two\n")]);
    let descriptors = format!("/proc/{}/fd", world.status()["pid"]);
    let Ok(_) = fs::read_dir(&descriptors) else { return skip("there is no /proc") };
    let (before, mut http) = (tree(&world.work), world.client());
    let requests = [
        (200, "read", json!({"uri": "a"})),
        (404, "read", json!({"uri": "missing"})),
        (416, "read", json!({"uri": "a", "scope": "9"})),
        (404, "read", json!({"uri": "note:///missing"})),
        (200, "find", json!({"uri": "sub", "pattern": "two"})),
        (400, "find", json!({"uri": "sub", "pattern": "("})),
        (304, "edit", json!({"uri": "a", "scope": "1", "content": "one"})),
        (409, "edit", json!({"uri": "a", "old": "absent", "content": "x"})),
        (409, "copy", json!({"from": "a", "to": "sub/b"})),
        (409, "delete", json!({"uri": "sub"})),
    ];
    let mut run = |rounds| {
        for round in 0..rounds {
            for (status, op, request) in &requests {
                http.expect(*status, op, request.clone());
            }
            if round % 50 == 0 {
                http.expect(201, "copy", json!({"from": "a", "to": "c"}));
                http.expect(200, "edit", json!({"uri": "c", "scope": "1", "content": "x"}));
                http.expect(201, "move", json!({"from": "c", "to": "note:///c"}));
                http.expect(200, "delete", json!({"uri": "note:///c"}));
            }
        }
    };
    let open = || fs::read_dir(&descriptors).unwrap().count();
    run(1);
    let warm = open();
    run(1000);
    eventually("the descriptors are as few as before", || open() <= warm);
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_merge_never_replaces_a_file_with_a_link_to_itself() {
    let world = world_with(&[("dst/f", "precious\n"), ("src/g", "")]);
    symlink("../dst/f", world.work.join("src/f")).unwrap();
    let before = tree(&world.work);
    for op in ["copy", "move"] {
        world.client().expect(409, op, json!({"from": "src", "to": "dst", "overwrite": true}));
    }
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_descriptors_path_means_the_callers_descriptor() {
    let world = world_with(&[("a", "mine\n")]);
    assert_eq!(
        shell(&world, r#""$0" read /dev/stdin < a; "$0" read /dev/fd/7 7< a"#).text(),
        "mine\nmine\n"
    );
    assert_eq!(shell(&world, r#"echo x | "$0" read /dev/stdin --json"#).json()["status"], 415);
}

#[test]
fn a_path_that_treats_a_file_or_nothing_as_a_folder_deletes_nothing() {
    let world = world_with(&[("file", ""), ("folder/a", "")]);
    let before = tree(&world.work);
    for uri in ["file/", "folder/missing/..", "folder/a/.."] {
        world.client().expect(404, "delete", json!({"uri": uri, "recursive": true}));
    }
    assert_eq!(tree(&world.work), before);
}
