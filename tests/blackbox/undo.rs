//! What `undo` takes back, for whom, and what it leaves.

use std::fs::File;

use serde_json::json;
use urifs_test_support::{World, run};

use crate::fixture::*;

#[track_caller]
fn holds(world: &World, path: &str, expected: &str) {
    assert!(
        world.read(path) == expected.as_bytes(),
        "{:.300}",
        String::from_utf8_lossy(&world.read(path))
    );
}

#[test]
fn later_changes_elsewhere_in_the_entry_stay() {
    let later = [
        ("line 1\n", "new\nline 1\n"),
        ("line 4\n", "FOUR\n"),
        ("line 6\n", ""),
        ("line 9\n", "line 9\nlast"),
    ];
    for (is_own, restarts) in [(true, false), (false, false), (true, true), (false, true)] {
        let world = world_with(&[("a", &numbered(9))]);
        let (mut http, mut expected) = (world.client(), numbered(9));
        let op = replace(&mut http, "a", "line 5", "five\nand more");
        for (old, new) in later {
            expected = expected.replace(old, new);
            if is_own {
                replace(&mut http, "a", old, new);
            } else {
                world.write("a", expected.replace("line 5", "five\nand more"));
            }
        }
        if restarts {
            stop(&world);
        }
        output(&world, &["undo", &op]);
        holds(&world, "a", &expected);
    }
}

#[test]
fn a_collision_or_a_doubtful_place_is_409_and_changes_nothing_of_a_batch() {
    for later in [
        "a\nNEWER\nc\n",
        "a\nc\n",
        "a\nrenew\nc\n",
        "a\nnew\nnew\nc\n",
        "x\na\nnew\nc\nx\na\nnew\nc\n",
    ] {
        for restarts in [false, true] {
            let world = world_with(&[("a", "a\nb\nc\n"), ("b", "b\n")]);
            let edits = ["b", "a"].map(|uri| json!({"uri": uri, "old": "b", "content": "new"}));
            let op = op_of(&mut world.client(), "edit", json!({"edits": edits}));
            world.write("a", later);
            if restarts {
                stop(&world);
            }
            let (before, mut http) = (tree(&world.work), world.client());
            println!("{later:?} {restarts}");
            http.expect(409, "undo", json!({}));
            assert_eq!(tree(&world.work), before);
            assert_eq!(logged(&mut http, &op)["state"], "done");
        }
    }
}

#[test]
fn a_text_is_not_taken_for_the_end_of_a_longer_one() {
    let world = world_with(&[("a", "x = 1\n")]);
    replace(&mut world.client(), "a", "x = 1", "x = 2");
    world.write("a", "max = 2\n");
    world.client().expect(409, "undo", json!({}));
    stop(&world);
    world.client().expect(409, "undo", json!({}));
}

#[test]
fn what_a_read_only_file_was_moved_over_comes_back() {
    let world = world_with(&[("d/a", "moved"), ("e/a", "replaced")]);
    let [moved, replaced] = ["d/a", "e/a"].map(|path| world.work.join(path));
    set_mode(&moved, 0o444);
    set_mode(&replaced, 0o640);
    let before = tree(&world.work);
    output(&world, &["move", "d", "e", "--overwrite"]);
    output(&world, &["undo"]);
    assert_eq!(tree(&world.work), before);
    assert_eq!([mode(&moved), mode(&replaced)], [0o444, 0o640]);
}

#[test]
fn a_folder_that_has_gained_something_stays_with_that() {
    let world = world();
    world.call("edit", json!({"uri": "d/e/a", "content": "x"}));
    world.write("d/other", "kept");
    output(&world, &["undo"]);
    let left: Vec<_> = tree(&world.work).into_keys().collect();
    assert_eq!(left, ["d", "d/other"].map(|path| world.work.join(path)));
}

#[test]
fn an_edit_of_a_file_over_32_mib_is_found_after_changes_above_or_below_it() {
    let half = format!("{}\n", "x".repeat(1023)).repeat(17 << 10);
    let text =
        |above: &str, middle: &str, below: &str| format!("{above}{half}{middle}\n{half}{below}");
    let world = world_with(&[("a", &text("", "old", ""))]);
    for (above, below) in [("top\n", ""), ("", "end\n")] {
        world.write("a", text("", "old", ""));
        let request =
            json!({"uri": "a", "scope": ((17 << 10) + 1).to_string(), "content": "newer"});
        world.client().expect(200, "edit", request);
        world.write("a", text(above, "newer", below));
        output(&world, &["undo"]);
        holds(&world, "a", &text(above, "old", below));
    }
}

#[test]
fn a_small_edit_of_a_20_mb_file_keeps_a_small_record() {
    let half = format!("{}\n", "x".repeat(999)).repeat(10_000);
    let world = world_with(&[("a", &format!("{half}old\n{half}")), ("b", "old")]);
    let size_after_editing = |path| {
        replace(&mut world.client(), path, "old", "new");
        stop(&world);
        home_files(&world).map(|(_, bytes)| bytes.len()).sum::<usize>()
    };
    let before = size_after_editing("b");
    assert!(size_after_editing("a") < before + (64 << 10));
}

#[test]
fn a_bare_undo_of_a_model_takes_only_what_its_own_process_did() {
    let world = world();
    let (mut one, mut two) = (world.mcp(&[]), world.mcp(&[]));
    one.tool("edit", json!({"uri": "one", "content": "1"}));
    two.tool("edit", json!({"uri": "two", "content": "2"}));
    world.call("edit", json!({"uri": "owner", "content": "3"}));
    stop(&world);
    assert!(one.tool("undo", json!({})).text.contains(" undid log:///"));
    assert!(one.tool("undo", json!({})).text.starts_with("404"));
    let left: Vec<_> = tree(&world.work).into_keys().collect();
    assert_eq!(left, ["owner", "two"].map(|path| world.work.join(path)));
}

#[test]
fn a_bare_undo_of_a_client_takes_anyones_change_under_its_folder() {
    let world = world_with(&[("one/a", "old"), ("one-more/a", "old")]);
    replace(&mut world.model(), "one/a", "old", "new");
    replace(&mut world.client(), "one-more/a", "old", "new");
    world.call("edit", json!({"uri": "note:///a", "content": "x"}));
    let undo = || run(world.command(&["undo"]).current_dir(world.work.join("one")), b"");
    assert_eq!(undo().code, Some(0));
    assert!(undo().stderr.contains("404"));
    holds(&world, "one/a", "old");
    holds(&world, "one-more/a", "new");
    output(&world, &["undo"]);
    assert!(refusal(&world, &["read", "note:///a"]).contains("404"));
}

#[test]
fn an_undo_has_only_the_callers_present_rights() {
    let world = world_with(&[("a", "old")]);
    let op = replace(&mut world.model(), "a", "old", "new");
    confined(&world, "model", ".", "ro").expect(403, "undo", json!({"op": op}));
    let asked = confined(&world, "model", ".", "propose").expect(202, "undo", json!({"op": op}));
    holds(&world, "a", "new");
    let mut owner = world.client();
    assert_eq!(logged(&mut owner, &op)["state"], "done");
    owner.expect(200, "accept", json!({"op": asked["op"]}));
    holds(&world, "a", "old");
    assert_eq!(logged(&mut owner, &op)["state"], "undone");
    owner.expect(404, "undo", json!({}));
}

#[test]
fn what_is_as_it_was_before_is_304_and_counts_as_undone_if_the_caller_could_write() {
    let world = world_with(&[("a", "old")]);
    let mut http = world.client();
    let op = replace(&mut http, "a", "old", "new");
    world.write("a", "old");
    confined(&world, "model", ".", "ro").call("undo", json!({"op": op}));
    assert_eq!(logged(&mut http, &op)["state"], "done");
    http.expect(304, "undo", json!({}));
    http.expect(404, "undo", json!({}));
}

#[test]
fn naming_an_undo_redoes_and_the_change_can_then_be_undone_again() {
    let world = world_with(&[("a", "old")]);
    let mut http = world.client();
    let op = replace(&mut http, "a", "old", "new");
    let diff = http.expect(200, "undo", json!({"dry_run": true}));
    assert!(string(&diff["diff"]).contains("+old"));
    let undo = op_of(&mut http, "undo", json!({}));
    assert!(string(&http.expect(409, "undo", json!({"op": op}))["detail"]).contains(&undo));
    http.expect(200, "undo", json!({"op": format!("log:///{undo}")}));
    holds(&world, "a", "new");
    assert_eq!(http.expect(200, "undo", json!({}))["undoes"], op);
    holds(&world, "a", "old");
}

#[test]
fn a_change_that_was_redone_by_hand_can_be_undone_again() {
    let world = world_with(&[("a", "old")]);
    let mut http = world.client();
    replace(&mut http, "a", "old", "new");
    let undo = op_of(&mut http, "undo", json!({}));
    world.write("a", "new");
    http.expect(304, "undo", json!({"op": undo}));
    http.expect(200, "undo", json!({}));
    holds(&world, "a", "old");
}

#[test]
fn a_change_too_large_to_undo_needs_a_clients_waiver() {
    let world = world_with(&[("d/a", &"x".repeat(700_000)), ("d/b", &"y".repeat(700_000))]);
    configure(&world, "[journal]\nmebibytes_each = 1");
    let before = tree(&world.work);
    assert!(refusal(&world, &["delete", "-r", "d"]).contains("--no-undo"));
    world.client().expect(413, "delete", json!({"uri": "d", "recursive": true, "dry_run": true}));
    world.model().expect(413, "delete", json!({"uri": "d", "recursive": true, "no_undo": true}));
    for to in ["e", "note:///d"] {
        world.model().expect(201, "move", json!({"from": "d", "to": to}));
        world.model().expect(200, "undo", json!({}));
    }
    assert!(tree(&world.work) == before);
    output(&world, &["delete", "-r", "d", "--no-undo"]);
    assert!(refusal(&world, &["undo"]).contains("no_undo"));
    assert!(tree(&world.work).is_empty());
}

#[test]
fn a_models_waiver_does_nothing() {
    let world = world_with(&[("a", "old")]);
    world.model().expect(200, "delete", json!({"uri": "a", "no_undo": true}));
    output(&world, &["undo"]);
    holds(&world, "a", "old");
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    let world = world_with(&[("small", "x")]);
    File::create(world.work.join("huge")).unwrap().set_len(1 << 40).unwrap();
    let mut http = world.client();
    http.expect(413, "delete", json!({"uri": "huge"}));
    http.expect(413, "edit", json!({"uri": "huge", "content": "x", "overwrite": true}));
    for op in ["copy", "move"] {
        http.expect(413, op, json!({"from": "small", "to": "huge", "overwrite": true}));
    }
    http.expect(200, "delete", json!({"uri": "huge", "no_undo": true}));
}

#[test]
fn each_channel_of_a_librarys_entry_comes_back() {
    let world = world_with_plugin("draft");
    let mut http = world.client();
    http.expect(201, "edit", json!({"uri": "draft:///a", "content": "one\n"}));
    replace(&mut http, "draft:///a", "one", "two");
    http.expect(201, "move", json!({"from": "draft:///a", "to": "draft:///d/b"}));
    http.expect(200, "delete", json!({"uri": "draft:///d", "recursive": true}));
    for uri in ["draft:///d/b", "draft:///a"] {
        http.expect(200, "undo", json!({}));
        assert_eq!(content(&mut http, uri), "two\n");
        assert_eq!(content(&mut http, &format!("{uri}#previous")), "one\n");
    }
    http.expect(200, "undo", json!({}));
    assert_eq!(content(&mut http, "draft:///a"), "one\n");
}

#[test]
fn an_ending_that_an_insertion_gave_the_last_line_goes_with_it() {
    let world = world_with(&[("a", "é")]);
    let mut http = world.client();
    let op = op_of(&mut http, "edit", json!({"uri": "a", "scope": "-1", "content": "b"}));
    assert!(content(&mut http, &format!("log:///{op}#diff")).contains("\n+é\n+b\n"));
    replace(&mut http, "a", "é", "top\nè");
    http.expect(200, "undo", json!({"op": op}));
    holds(&world, "a", "top\nè");
}
