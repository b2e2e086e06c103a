//! Many callers at one entry, through the daemon and beside it.

use serde_json::{Value, json};
use urifs_test_support::run;

use crate::fixture::*;

#[test]
fn no_increment_by_64_callers_is_lost() {
    const CALLERS: usize = 64;
    let world = world_with(&[("counter", "above\n0\nbelow\n")]);
    at_once(CALLERS, |index| {
        let mut http = (index % 4 > 0).then(|| world.client());
        let mut call = |op: &str, request: Value| match &mut http {
            Some(http) => http.call(op, request),
            None => run(
                &mut world.command(&["--no-daemon", "call", op]),
                request.to_string().as_bytes(),
            )
            .json(),
        };
        for _ in 0..2 {
            loop {
                let read = call("read", json!({"uri": "counter", "scope": "2"}));
                let count: usize = string(&read["content"]).trim().parse().unwrap();
                let (scope, next) =
                    (format!("2@{}", string(&read["rev"])), (count + 1).to_string());
                let result =
                    call("edit", json!({"uri": "counter", "scope": scope, "content": next}));
                if result["status"] == 200 {
                    break;
                }
                assert_eq!(result["status"], 409, "{result}");
            }
        }
    });
    assert_eq!(world.read("counter"), format!("above\n{}\nbelow\n", 2 * CALLERS).as_bytes());
    assert_eq!(rows(&world.call("log", json!({"limit": 1000}))).len(), 2 * CALLERS);
}

#[test]
fn undos_at_once_each_take_another_operation() {
    let world = world();
    let mut http = world.client();
    for name in 0..24 {
        http.expect(201, "edit", json!({"uri": name.to_string(), "content": "x"}));
    }
    at_once(24, |_| world.client().expect(200, "undo", json!({})));
    assert!(tree(&world.work).is_empty());
}
