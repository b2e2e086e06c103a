//! A change with an `idempotency_key` is made once.

use serde_json::{Value, json};
use urifs_test_support::run;

use crate::fixture::*;

fn append(content: &str) -> Value {
    json!({"uri": "a", "scope": "-1", "content": content, "idempotency_key": "k"})
}

#[test]
fn a_repeat_gets_the_first_result_also_after_a_restart_and_another_request_is_422() {
    let world = world_with(&[("a", "one\n")]);
    let first = world.client().expect(200, "edit", append("two"));
    for _ in 0..2 {
        let mut http = world.client();
        assert_eq!(http.call("edit", append("two")), first);
        http.expect(422, "edit", append("three"));
        http.expect(422, "delete", json!({"uri": "a", "idempotency_key": "k"}));
        stop(&world);
    }
    assert_eq!(world.read("a"), b"one\ntwo\n");
}

#[test]
fn each_operation_can_be_repeated() {
    let world = world_with(&[("a", "one\n")]);
    let mut http = world.client();
    for (op, mut request) in [
        ("copy", json!({"from": "a", "to": "b"})),
        ("move", json!({"from": "b", "to": "note:///c"})),
        ("delete", json!({"uri": "a"})),
        ("undo", json!({})),
    ] {
        request["idempotency_key"] = op.into();
        let first = http.call(op, request.clone());
        assert_eq!(http.call(op, request), first);
    }
    assert_eq!(rows(&http.expect(200, "log", json!({}))).len(), 4);
}

#[test]
fn repeats_at_once_make_one_change() {
    let world = world_with(&[("a", "one\n")]);
    let results = at_once(16, |index| match index % 4 {
        0 => run(
            &mut world.command(&["--no-daemon", "call", "edit"]),
            append("two").to_string().as_bytes(),
        )
        .json(),
        _ => world.client().call("edit", append("two")),
    });
    assert!(results.iter().all(|result| *result == results[0]), "{results:?}");
    assert_eq!(world.read("a"), b"one\ntwo\n");
}

#[test]
fn a_key_is_private_to_a_tier_with_its_roots() {
    let world = world_with(&[("a", "0\n"), ("d/a", "0\n")]);
    world.client().expect(200, "edit", append("1"));
    world.model().expect(200, "edit", append("2"));
    confined(&world, "client", ".", "rw").expect(200, "edit", append("3"));
    confined(&world, "model", "d", "rw").expect(200, "edit", append("4"));
    world.model().expect(422, "edit", append("5"));
}

#[test]
fn what_depends_on_the_folder_is_another_request_from_another_one() {
    let world = world_with(&[("a", "0\n"), ("d/a", "0\n")]);
    let (mut here, mut there) = (world.client(), world.client());
    there.caller.as_mut().unwrap()["folder"] = json!(world.work.join("d"));
    for (op, request) in [("edit", append("1")), ("undo", json!({"idempotency_key": "u"}))] {
        here.expect(200, op, request.clone());
        there.expect(422, op, request);
    }
}

#[test]
fn a_failure_or_a_dry_run_does_not_use_up_its_key() {
    let world = world();
    let mut http = world.client();
    let delete = |dry_run| json!({"uri": "a", "idempotency_key": "k", "dry_run": dry_run});
    http.expect(404, "delete", delete(false));
    world.write("a", "x");
    http.expect(200, "delete", delete(true));
    http.expect(200, "delete", delete(false));
    assert!(tree(&world.work).is_empty());
    http.expect(400, "delete", json!({"uri": "a", "idempotency_key": "k".repeat(1025)}));
}

#[test]
fn a_304_and_a_202_are_results_too() {
    let world = world_with(&[("a", "one\n")]);
    let write = json!({"uri": "a", "content": "one\n", "overwrite": true, "idempotency_key": "k"});
    world.client().expect(304, "edit", write.clone());
    world.write("a", "later\n");
    world.client().expect(304, "edit", write);

    let mut model = confined(&world, "model", ".", "propose");
    let asked = model.expect(202, "edit", append("two"));
    assert_eq!(model.call("edit", append("two")), asked);
    assert_eq!(rows(&world.call("log", json!({"proposals": true}))).len(), 1);
    assert_eq!(world.read("a"), b"later\n");
}

#[test]
fn a_model_gets_the_same_text_again() {
    let world = world_with(&[("a", "one\n")]);
    let first = world.mcp(&[]).tool("edit", append("two")).text;
    assert!(first.contains("\n2\ttwo"), "{first}");
    stop(&world);
    assert_eq!(world.mcp(&[]).tool("edit", append("two")).text, first);
}
