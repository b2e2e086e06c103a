//! What the commands print, in a pipe and on a terminal, and how they exit.

use serde_json::json;
use urifs_test_support::run;

use crate::fixture::*;

const SOURCES: [(&str, &str); 3] = [
    ("a.rs", "cat cat\nconcat\nc.t\nCat\n"),
    ("b.rs", "1\n2\ncat\n4\n5\n6\ncat\n"),
    ("sub/c.md", "é dog\n"),
];

#[test]
fn piped_an_unscoped_read_gives_the_bytes_and_a_scoped_one_the_text() {
    let world = world();
    let (utf16, binary) = (b"\xFF\xFEa\0\r\0\n\0\xE9\0".to_vec(), (0..=255).collect());
    for (uri, bytes) in
        [("text", &utf16), ("note:///text", &utf16), ("binary", &binary), ("empty", &vec![])]
    {
        assert_eq!(run(&mut world.command(&["write", uri]), bytes).code, Some(0));
        assert_eq!(world.cli(&["read", uri]).stdout, *bytes);
    }
    assert_eq!(output(&world, &["read", "text", "1,-1"]), "a\r\né");
    assert_eq!(output(&world, &["read", "text", "-1,-1"]), "é");
    assert_eq!(world.cli(&["read", "binary", "255,256"]).stdout, [254, 255]);
}

#[test]
fn find_prints_and_takes_its_flags_as_grep_does() {
    let world = world_with(&SOURCES);
    let cases: &[(&[&str], &str)] = &[
        (&["."], "a.rs\nb.rs\nsub\n"),
        (&["**/*.md"], "sub/c.md\n"),
        (&[".", "dog"], "sub/c.md:1:3:é dog\n"),
        (&["a.rs", "cat"], "a.rs:1:1:cat cat\na.rs:1:5:cat cat\na.rs:2:4:concat\n"),
        (&["a.rs", "-F", "c.t"], "a.rs:3:1:c.t\n"),
        (&["a.rs", "-w", "-i", "cat$"], "a.rs:1:5:cat cat\na.rs:4:1:Cat\n"),
        (&["a.rs", "--dialect", "glob", "c?t"], "a.rs:3:1:c.t\n"),
        (&["a.rs", "-c", "cat"], "2\n"),
        (&[".", "-c", "cat"], "a.rs:2\nb.rs:2\n"),
        (&[".", "-l", "cat"], "a.rs\nb.rs\n"),
        (&[".", "-l", "-0", "cat"], "a.rs\0b.rs\0"),
        (&["-e", "dog", "-e", "^4", "b.rs", "sub"], "b.rs:4:1:4\nsub/c.md:1:3:é dog\n"),
        (&["-F", "-e", "c.t", "-e", "-x", "a.rs"], "a.rs:3:1:c.t\n"),
        (
            &["b.rs", "-C", "1", "cat"],
            "b.rs-2-2\nb.rs:3:1:cat\nb.rs-4-4\n--\nb.rs-6-6\nb.rs:7:1:cat\n",
        ),
        (&[".", "-l", ".", "--exclude", "a.*", "--exclude", "sub"], "b.rs\n"),
        (&[".", "-l", ".", "--exclude", "*.md"], "a.rs\nb.rs\n"),
        (&[".", "cat", "--page", "3,4"], "a.rs:2:4:concat\nb.rs:3:1:cat\n"),
    ];
    for (arguments, expected) in cases {
        for engine in [&["find"][..], &["find", "--no-daemon"]] {
            assert_eq!(output(&world, &[engine, arguments].concat()), *expected, "{arguments:?}");
        }
    }
}

#[test]
fn a_file_outside_the_callers_folder_is_printed_by_its_absolute_path() {
    let world = world_with(&[("../other/a", "x\n")]);
    assert_eq!(output(&world, &["find", "../other"]), format!("{}/other/a\n", world.top.display()));
}

#[test]
fn only_a_find_command_with_no_rows_exits_with_1() {
    let world = world_with(&SOURCES);
    for arguments in
        [&["find", ".", "absent"][..], &["find", "*.py"], &["--json", "find", ".", "absent"]]
    {
        assert_eq!(world.cli(arguments).code, Some(1), "{arguments:?}");
    }
    let called =
        run(&mut world.command(&["call", "find"]), br#"{"uri": ".", "pattern": "absent"}"#);
    assert_eq!((called.code, &called.json()["total"]), (Some(0), &json!(0)));
    assert_eq!(world.cli(&["find", "missing", "cat"]).code, Some(2));
}

#[test]
fn edit_takes_its_content_from_standard_input_unless_that_is_empty() {
    let world = world_with(&[("a", "one\ntwo\n")]);
    let edit = |input| run(&mut world.command(&["edit", "a", "--scope", "1", "--json"]), input);
    let refused = edit(b"");
    assert_eq!((refused.code, &refused.json()["status"]), (Some(2), &json!(400)));
    assert_eq!((edit(b"1\n").code, world.read("a")), (Some(0), b"1\ntwo\n".into()));
    output(&world, &["edit", "a", "--scope", "1", "--content", ""]);
    assert_eq!(world.read("a"), b"two\n");
}

#[test]
fn a_dry_run_prints_a_diff_and_changes_nothing() {
    let world = world_with(&[("a", "one\ntwo\n")]);
    let diff = output(&world, &["edit", "a", "--old", "two", "--content", "2", "--dry-run"]);
    assert!(diff.ends_with("@@ -1,2 +1,2 @@\n one\n-two\n+2\n"), "{diff}");
    assert_eq!(world.read("a"), b"one\ntwo\n");
}

#[test]
fn a_glob_that_the_shell_expanded_gets_a_hint() {
    let world = world_with(&SOURCES);
    for script in [r#""$0" find *.rs cat"#, r#""$0" find *.rs"#] {
        let ran = shell(&world, script);
        assert!(ran.code != Some(0) && ran.stderr.contains("quotes"), "{ran:?}");
    }
}

#[test]
fn a_malformed_request_gets_its_problem_exits_with_2_and_changes_nothing() {
    let world = world_with(&[("a", "one\n")]);
    let (before, pid) = (tree(&world.work), world.status()["pid"].take());
    let cases: &[(u16, &[&str])] = &[
        (400, &["read", ""]),
        (400, &["read", "file:///a%00"]),
        (400, &["write", "note://no book/a", "--content", "x"]),
        (404, &["write", "nope://a", "--content", "x"]),
        (404, &["read", "note:///a#nope"]),
        (400, &["read", "a", "one"]),
        (400, &["read", "a", "1@"]),
        (400, &["edit", "a", "--scope", "1,2,3,4,5", "--content", "x"]),
        (400, &["edit", "a", "--scope", "", "--content", "x"]),
        (416, &["edit", "a", "--scope", "9", "--content", "x"]),
        (400, &["edit", "a", "--old", "", "--content", "x"]),
        (400, &["edit", "a", "--edits", "[{"]),
        (400, &["move", "a", "b", "--from-scope", "x"]),
        (400, &["find", ".", "("]),
        (400, &["find", ".", "(a{1000}){1000}{1000}"]),
        (400, &["find", ".", "a", "--dialect", "regexp"]),
        (400, &["find", ".", "a", "--page", "x"]),
        (400, &["find", ".", "a", "--exclude", "{a"]),
        (400, &["call", "edit"]),
    ];
    for (status, arguments) in cases {
        let ran = world.cli(&[&["--json"], *arguments].concat());
        assert_eq!((ran.code, &ran.json()["status"]), (Some(2), &json!(status)), "{arguments:?}");
        if arguments[0] != "call" {
            let plain = world.cli(arguments);
            assert_eq!((plain.code, plain.text()), (Some(2), ""), "{arguments:?}");
            assert!(plain.stderr.contains(string(&ran.json()["detail"])), "{}", plain.stderr);
        }
    }
    assert_eq!((tree(&world.work), &world.status()["pid"]), (before, &pid));
}

#[test]
fn a_command_whose_reader_leaves_ends_quietly() {
    let world = world_with(&[("big", &numbered(300_000))]);
    for command in ["read big", "read big 1,-1", "read big --no-daemon", "find big line"] {
        let ran = shell(&world, &format!(r#"{{ "$0" {command}; echo $? >&2; }} | head -n 1"#));
        assert!(ran.text().ends_with("line 1\n") && ran.stderr == "0\n", "{command}: {ran:?}");
    }
}

#[test]
fn a_terminal_gets_line_numbers_and_is_shown_escapes_without_obeying_them() {
    let escapes = "\x1B]0;title\x07 \x1B[2J \u{9B}2J \x08";
    let world =
        world_with(&[("a", &format!("first\n{escapes}\n")), (&format!("name{escapes}"), "")]);
    std::os::unix::fs::symlink(escapes, world.work.join("link")).unwrap();
    if !world.program("script").arg("--version").output().is_ok_and(|ran| ran.status.success()) {
        return skip("there is no `script` of util-linux to make a terminal");
    }
    let on_terminal = |command: &str| {
        let mut script = world.program("script");
        script.env("URIFS", world.binary()).env("NO_COLOR", "1");
        run(script.args(["-qc", &format!("\"$URIFS\" {command}"), "/dev/null"]), b"")
            .text()
            .to_owned()
    };
    let read = on_terminal("read a");
    let json: serde_json::Value = serde_json::from_str(&on_terminal("read a 2 --json")).unwrap();
    assert_eq!(json["content"], format!("{escapes}\n"));
    assert!(read.lines().any(|line| line.split_whitespace().eq(["1", "first"])), "{read}");
    for command in [
        "read a",
        "read a --json",
        "find .",
        "find . title",
        "find a first -C 1",
        "edit a --old titel --content x",
        "edit a --old first --content x --dry-run",
        "edit a --old title --content Title",
    ] {
        let shown = on_terminal(command);
        let obeyed = |c: char| c.is_control() && !matches!(c, '\r' | '\n' | '\t');
        assert!(!shown.is_empty() && !shown.contains(obeyed), "{command}: {shown:?}");
        assert!(shown.contains("2J") || command.contains("titel"), "{command}: {shown:?}");
    }
}
