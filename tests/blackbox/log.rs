//! The journal as callers see it, and what leaves it.

use serde_json::json;
use urifs_test_support::{Http, World};

use crate::fixture::*;

/// The operations that a FIND lists, the earliest first.
fn listed(http: &mut Http) -> Vec<String> {
    let found = http.expect(200, "find", json!({"uri": "log:///"}));
    column(&found, "uri").iter().map(|uri| uri["log:///".len()..].into()).collect()
}

#[track_caller]
fn has_no_trace(world: &World, text: &str) {
    for (path, bytes) in home_files(world) {
        assert!(memchr::memmem::find(&bytes, text.as_bytes()).is_none(), "{path:?} has {text}");
    }
}

#[test]
fn an_operation_is_an_entry_with_a_diff_that_can_be_searched() {
    let world = world_with(&[("a", "one\ntwo\n")]);
    let mut http = world.client();
    let edit = replace(&mut world.model(), "a", "two", "deux");
    let copy = op_of(&mut http, "copy", json!({"from": "a", "to": "note:///b"}));
    assert_eq!(listed(&mut http), [&*edit, &copy]);

    let (entry, path) = (logged(&mut http, &edit), format!("{}/a", world.work.display()));
    assert_eq!(
        [&entry["operation"], &entry["state"], &entry["caller"]["tier"]],
        ["edit", "done", "model"]
    );
    assert_eq!(entry["entries"][0]["uri"], format!("file://{path}"));
    assert_eq!(logged(&mut http, &copy)["from"], format!("file://{path}"));
    assert_eq!(
        content(&mut http, &format!("log:///{edit}#diff")),
        format!("--- {path}\n+++ {path}\n@@ -1,2 +1,2 @@\n one\n-two\n+deux\n")
    );
    let found = http.expect(200, "find", json!({"uri": "log:///*#diff", "pattern": "^-two"}));
    assert_eq!(column(&found, "uri"), [format!("log:///{edit}#diff")]);
    let query = json!({"uri": "log:///", "pattern": "$.operation", "dialect": "jsonpath"});
    assert_eq!(column(&http.expect(200, "find", query), "text"), ["\"edit\"", "\"copy\""]);
}

#[test]
fn the_journal_is_read_only() {
    let world = world_with(&[("a", "one")]);
    let mut http = world.client();
    let uri = format!("log:///{}", replace(&mut http, "a", "one", "two"));
    http.expect(405, "edit", json!({"uri": uri, "scope": "-1", "content": "x"}));
    http.expect(405, "copy", json!({"from": "a", "to": "log:///new"}));
    http.expect(405, "move", json!({"from": uri, "to": "b"}));
    http.expect(405, "delete", json!({"uri": uri}));
}

#[test]
fn the_command_shows_the_latest_first_and_picks_by_operation_or_path() {
    let world = world_with(&[("d/e/a", "one\n"), ("b", "two\n")]);
    let mut http = world.client();
    let deletion = op_of(&mut http, "delete", json!({"uri": "d", "recursive": true}));
    let edit = replace(&mut http, "b", "two", "deux");
    let shown = |arguments: &[&str]| -> Vec<String> {
        let text = output(&world, &[&["log"], arguments].concat());
        text.lines()
            .filter(|line| line.contains(" by client "))
            .map(|line| line[..21].into())
            .collect()
    };
    assert_eq!(shown(&[]), [&*edit, &deletion]);
    assert_eq!(shown(&["-n", "1"]), [&*edit]);
    assert_eq!(shown(&["d/e/a"]), [&*deletion]);
    assert!(shown(&["d/other"]).is_empty());
    assert!(output(&world, &["log", &edit]).contains("\n-two\n+deux\n"));
}

#[test]
fn a_model_learns_nothing_of_an_operation_with_a_uri_that_it_may_not_read() {
    let files = ["out", "in/.env", "in/d/plain", "in/d/deep/id_rsa", "in/a", "in/b"];
    let world = world_with(&files.map(|file| (file, "hidden\n")));
    let mut owner = world.client();
    let append = |uri| json!({"uri": uri, "scope": "-1", "content": "hidden"});
    let unseen = [
        ("edit", append("out")),
        ("edit", append("in/.env")),
        ("edit", json!({"uri": "note://other/a", "content": "hidden"})),
        ("edit", json!({"edits": [append("in/a"), append("out")]})),
        ("delete", json!({"uri": "in/d", "recursive": true})),
        ("move", json!({"from": "in/b", "to": "b"})),
        ("copy", json!({"from": "out", "to": "in/copy"})),
        ("undo", json!({})),
        ("copy", json!({"from": "in/.env", "from_scope": "1", "to": "in/a", "to_scope": "0"})),
        ("undo", json!({})),
    ]
    .map(|(op, request)| op_of(&mut owner, op, request));
    let seen = op_of(&mut owner, "edit", json!({"uri": "in/new", "content": "plain"}));

    let (before, mut model) = (tree(&world.work), confined(&world, "model", "in", "rw"));
    assert_eq!(listed(&mut model), [&*seen]);
    for uri in ["log:///", "log:///*#diff", "log:///**"] {
        let found =
            model.expect(200, "find", json!({"uri": uri, "pattern": "hidden|env", "all": true}));
        assert_eq!([&found["total"], &found["skipped"]["denied"]], [0, 0]);
    }
    for op in &unseen {
        for uri in [format!("log:///{op}"), format!("log:///{op}#diff")] {
            model.expect(404, "read", json!({"uri": uri}));
            model.expect(404, "copy", json!({"from": uri, "to": "taken"}));
        }
        model.expect(404, "undo", json!({"op": op, "dry_run": true}));
        let near = model.expect(404, "read", json!({"uri": format!("log:///{}", &op[..20])}));
        assert!(!near.to_string().contains(op), "{near}");
    }
    model.expect(405, "log", json!({}));
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_client_with_roots_sees_only_what_happened_in_them() {
    let world = world_with(&[("in/a", "one"), ("out", "one")]);
    let [inside, outside] =
        ["in/a", "out"].map(|uri| replace(&mut world.client(), uri, "one", "two"));
    let mut http = confined(&world, "client", "in", "rw");
    assert_eq!(column(&http.expect(200, "log", json!({})), "op"), [inside]);
    http.expect(404, "log", json!({"op": outside}));
    http.expect(403, "log", json!({"uri": "../out"}));
}

#[test]
fn credentials_are_not_shown() {
    let world = world_with_plugin("probe");
    world.write(".env", "KEY=hunter1\n");
    let mut http = world.client();
    http.caller.as_mut().unwrap()["variables"] = json!({"PROBE_DECLARED": "hunter2"});
    replace(&mut http, ".env", "KEY", "TOKEN");
    http.expect(201, "copy", json!({"from": "probe://me:hunter3@host/a", "to": "a"}));
    http.expect(200, "delete", json!({"uri": ".env"}));
    let shown = output(&world, &["log", "-p"]) + &output(&world, &["find", "log:///", "."]);
    assert!(shown.contains("probe://me:***@host/a") && !shown.contains("hunter"), "{shown}");
    has_no_trace(&world, "hunter2");
}

#[test]
fn a_purge_by_path_leaves_no_trace_of_the_content_and_spares_the_rest() {
    let large = "hunter2 ".repeat(300_000);
    let world = world_with(&[("d/a.xml", "<a/>\n"), ("d/large", &large), ("other", "one")]);
    let mut http = world.client();
    let spared = replace(&mut http, "other", "one", "two");
    let edit =
        json!({"uri": "d/a.xml", "scope": "1", "content": "<hunter2>2", "idempotency_key": "k"});
    let op = op_of(&mut http, "edit", edit.clone());
    let proposal = replace(&mut confined(&world, "model", ".", "propose"), "d/a.xml", ">2", ">3");
    http.expect(200, "delete", json!({"uri": "d", "recursive": true}));
    output(&world, &["log", "purge", "d"]);
    has_no_trace(&world, "hunter2");
    assert_eq!(logged(&mut http, &op)["kept"], false);
    assert_eq!(logged(&mut http, &proposal)["state"], "rejected");
    assert_eq!(op_of(&mut http, "edit", edit), op);
    assert!(refusal(&world, &["undo"]).contains("purged"));
    http.expect(200, "undo", json!({"op": spared}));
}

#[test]
fn a_purge_by_operation_takes_its_proposal_and_all_of_its_undos_along() {
    let world = world_with(&[("a", "one\n")]);
    let mut http = world.client();
    let proposal = replace(&mut confined(&world, "model", ".", "propose"), "a", "one", "hunter2");
    let acceptance = op_of(&mut http, "accept", json!({"op": proposal}));
    let undo = op_of(&mut http, "undo", json!({}));
    http.expect(200, "undo", json!({"op": undo}));
    http.expect(200, "undo", json!({}));
    output(&world, &["log", "purge", &acceptance]);
    has_no_trace(&world, "hunter2");
    assert_eq!(listed(&mut http).len(), 5);
}

#[test]
fn the_oldest_operations_go_when_the_journal_is_too_large() {
    let world = world();
    configure(&world, "[journal]\nmebibytes = 2");
    let mut http = world.client();
    let ops = ["a", "b", "c", "d"].map(|name| {
        world.write(name, name.repeat(1_200_000));
        op_of(&mut http, "delete", json!({"uri": name}))
    });
    assert_eq!(listed(&mut http), ops[2..]);
    http.expect(404, "undo", json!({"op": ops[0]}));
    http.expect(200, "undo", json!({"op": ops[2]}));
}

#[test]
fn old_operations_go_but_pending_proposals_and_keys_stay() {
    let world = world_with(&[("a", "one"), ("b", "one")]);
    let proposal = replace(&mut confined(&world, "model", ".", "propose"), "b", "one", "two");
    let edit = json!({"uri": "a", "old": "one", "content": "two", "idempotency_key": "k"});
    let op = op_of(&mut world.model(), "edit", edit.clone());
    configure(&world, "[journal]\ndays = 0");
    eventually("the operation was dropped", || {
        stop(&world);
        listed(&mut world.client()) == [&*proposal]
    });
    world.call("edit", json!({"uri": "../c", "content": "hidden", "idempotency_key": "k"}));
    assert_eq!(op_of(&mut world.model(), "edit", edit), op);
}
