//! No edit is lost or lands elsewhere, whoever else changes the entry.

use serde_json::json;

use crate::fixture::*;

#[test]
fn fifty_callers_editing_fifty_lines_from_one_revision_all_land() {
    let world = world();
    for uri in ["a.txt", "note:///a.txt"] {
        let mut http = world.client();
        http.expect(201, "edit", json!({"uri": uri, "content": numbered(50)}));
        let rev = rev(&mut http, uri);
        let content = |index| format!("caller {index}\n").repeat(1 + index % 3);
        at_once(50, |index| {
            let scope = format!("{}@{rev}", index + 1);
            let request = json!({"uri": uri, "scope": scope, "content": content(index)});
            world.client().expect(200, "edit", request);
        });
        assert_eq!(output(&world, &["read", uri]), (0..50).map(content).collect::<String>());
    }
}

#[test]
fn of_callers_editing_one_line_from_one_revision_exactly_one_lands() {
    let world = world_with(&[("a.txt", "one\ntwo\nthree\n")]);
    let scope = format!("2@{}", rev(&mut world.client(), "a.txt"));
    let statuses = at_once(8, |index| {
        let request = json!({"uri": "a.txt", "scope": scope, "content": format!("caller {index}")});
        world.client().call("edit", request)["status"].take()
    });
    assert_eq!(statuses.iter().filter(|status| **status == 409).count(), 7, "{statuses:?}");
    let winner = statuses.iter().position(|status| *status == 200).unwrap();
    assert_eq!(world.read("a.txt"), format!("one\ncaller {winner}\nthree\n").as_bytes());
}

#[test]
fn edits_through_the_daemon_and_beside_it_all_land() {
    let world = world();
    for uri in ["a.txt", "note:///a.txt"] {
        output(&world, &["write", uri, "--content", &numbered(24)]);
        at_once(24, |index| {
            let (old, new) = (format!("line {}\n", index + 1), format!("done {}\n", index + 1));
            let arguments = ["edit", uri, "--old", &old, "--content", &new, "--no-daemon"];
            output(&world, &arguments[..6 + index % 2]);
        });
        assert_eq!(output(&world, &["read", uri]), numbered(24).replace("line", "done"));
    }
}

#[test]
fn batches_that_name_two_files_in_opposite_orders_all_land() {
    let world = world_with(&[("a", ""), ("b", "")]);
    at_once(16, |index| {
        let mut edits = ["a", "b"]
            .map(|uri| json!({"uri": uri, "scope": "0", "content": format!("{index}\n")}));
        edits.rotate_left(index % 2);
        world.client().expect(200, "edit", json!({"edits": edits}));
    });
    assert_eq!(world.read("a"), world.read("b"));
    assert_eq!(String::from_utf8(world.read("a")).unwrap().lines().count(), 16);
}

/// Reads `before`, lets another program write `after`, and replaces `scope` of the first with `X`.
#[track_caller]
fn edit_under(before: &str, after: &str, scope: &str, expected: Option<&str>) {
    let world = world_with(&[("a.txt", before)]);
    let mut http = world.client();
    let scope = format!("{scope}@{}", rev(&mut http, "a.txt"));
    world.write("a.txt", after);
    let request = json!({"uri": "a.txt", "scope": scope, "content": "X"});
    let result = http.expect(if expected.is_some() { 200 } else { 409 }, "edit", request);
    assert_eq!(world.read("a.txt"), expected.unwrap_or(after).as_bytes());
    if expected.is_none() {
        assert_eq!(result["rev"], rev(&mut http, "a.txt"), "a conflict gives the current revision");
    }
}

#[test]
fn an_anchor_follows_its_text_when_another_program_changes_other_lines() {
    edit_under("a\nb\nc\n", "new\nnewer\na\nb\nc\n", "2", Some("new\nnewer\na\nX\nc\n"));
    edit_under("a\nb\nc\nd\n", "c\nd\ne\n", "3,4", Some("X\ne\n"));
    edit_under("a\nb c\n", "new\na\nb c\n", "2,3,2,4", Some("new\na\nb X\n"));
}

#[test]
fn an_anchor_is_refused_when_another_program_changed_the_middle_of_its_range() {
    edit_under("a\nb\nc\nd\ne\n", "a\nb\nC\nd\ne\n", "2,4", None);
    edit_under("a\nb\nc\nd\n", "a\nb\nnew\nc\nd\n", "2,3", None);
}

#[test]
fn an_anchor_among_equal_neighbours_is_refused_when_another_program_adds_one() {
    edit_under("a\nsame\nsame\nsame\nz\n", "a\nsame\nsame\nsame\nsame\nz\n", "3", None);
}

#[test]
fn after_a_restart_a_current_anchor_lands_and_a_forgotten_one_is_refused() {
    let world = world_with(&[("a.txt", "a\nb\n")]);
    let old = rev(&mut world.client(), "a.txt");
    world.write("a.txt", "new\na\nb\n");
    let current = rev(&mut world.client(), "a.txt");
    output(&world, &["stop"]);
    let edit = |rev| json!({"uri": "a.txt", "scope": format!("2@{rev}"), "content": "X"});
    world.client().expect(409, "edit", edit(old));
    world.client().expect(200, "edit", edit(current));
    assert_eq!(world.read("a.txt"), b"new\nX\nb\n");
}

#[test]
fn an_anchor_outlasts_any_number_of_added_lines_that_resemble_the_old_ones() {
    let functions = |numbers: std::ops::Range<usize>| -> String {
        numbers.map(|n| format!("fn f{n}() {{\n    run();\n}}\n\n")).collect()
    };
    let world = world_with(&[("a", &functions(0..3000))]);
    let mut http = world.client();
    let rev = rev(&mut http, "a");
    world.write("a", functions(0..9000));
    http.expect(
        200,
        "edit",
        json!({"uri": "a", "scope": format!("2@{rev}"), "content": "    go();"}),
    );
    assert_eq!(world.read("a"), functions(0..9000).replacen("run", "go", 1).as_bytes());
}
