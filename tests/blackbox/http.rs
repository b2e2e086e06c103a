//! The HTTP API, as any program on the socket meets it.

use std::{env, fs};

use serde_json::{Value, json};

use crate::fixture::*;

#[test]
fn a_relative_path_starts_at_the_peers_folder() {
    let result = world().http().expect(200, "read", json!({"uri": "Cargo.toml"}));
    let path = env::current_dir().unwrap().join("Cargo.toml");
    assert_eq!(result["content"], fs::read_to_string(path).unwrap());
}

#[test]
fn an_unchanged_result_travels_as_200_with_its_own_status_inside() {
    let world = world();
    let request = json!({"uri": world.write("a", "one\n"), "content": "one\n"}).to_string();
    let (status, body) = world.http().send("POST", "/v1/edit", request.as_bytes());
    assert_eq!(
        (status, &serde_json::from_slice::<Value>(&body).unwrap()["status"]),
        (200, &json!(304))
    );
}

#[test]
fn a_failure_is_a_problem_whose_instance_is_in_the_log() {
    let world = world();
    let [one, other] =
        ["a", "b"].map(|uri| world.client().expect(404, "read", json!({"uri": uri})));
    assert_eq!((&one["type"], &one["title"]), (&other["type"], &other["title"]));
    assert!(one["type"].is_string() && one["title"].is_string() && one["detail"].is_string());
    assert_eq!(one["retryable"], false);
    assert_ne!(one["instance"], other["instance"]);
    let log = fs::read_to_string(string(&world.status()["log"])).unwrap();
    assert!(log.contains(string(&one["instance"])), "{log}");
}

#[test]
fn a_request_that_is_not_understood_is_a_problem_and_the_connection_goes_on() {
    let world = world_with(&[("a", "one\n")]);
    let (mut http, deep) = (world.client(), "[".repeat(100_000));
    for (expected, method, path, body) in [
        (400, "POST", "/v1/read", &b""[..]),
        (400, "POST", "/v1/read", b"[]"),
        (400, "POST", "/v1/read", b"{\"uri\": \"a\"} x"),
        (400, "POST", "/v1/read", b"{\"uri\": \"\xFF\"}"),
        (400, "POST", "/v1/read", deep.as_bytes()),
        (400, "POST", "/v1/delete", b"{\"uri\": \"a\", \"recursive\": \"true\"}"),
        (404, "POST", "/v1/reed", b"{}"),
        (405, "GET", "/v1/read", b""),
    ] {
        let (status, problem) = http.send(method, path, body);
        let problem: Value = serde_json::from_slice(&problem).unwrap();
        assert_eq!((status, &problem["status"]), (expected, &json!(expected)), "{problem}");
    }
    let misspelt = http.expect(400, "read", json!({"uri": "a", "scop": "1"}));
    assert!(string(&misspelt["detail"]).contains("`scope`"), "{misspelt}");
    http.expect(200, "read", json!({"uri": "a"}));
}
