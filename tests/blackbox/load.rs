//! Limits on work, callers that hang up, and callers that must hold up no other.

use std::{
    fs::{self, File},
    io::{Read, Write},
    os::unix::net::UnixStream,
};

use serde_json::{Value, json};
use urifs_test_support::World;

use crate::fixture::*;

/// Opens connections that send a request and read nothing.
struct Socket {
    path: String,
    caller: Value,
}

impl Socket {
    fn of(world: &World) -> Self {
        Self {
            path: string(&world.status()["socket"]).into(),
            caller: world.client().caller.unwrap(),
        }
    }

    fn send(&self, bytes: &str) -> UnixStream {
        let mut stream = UnixStream::connect(&self.path).unwrap();
        stream.write_all(bytes.as_bytes()).unwrap();
        stream
    }

    fn post(&self, op: &str, request: Value) -> UnixStream {
        let body = request.to_string();
        let headers = format!("Urifs-Caller: {}\r\nContent-Length: {}", self.caller, body.len());
        self.send(&format!("POST /v1/{op} HTTP/1.1\r\nHost: urifs\r\n{headers}\r\n\r\n{body}"))
    }
}

/// Waits until the answer has begun, as a 200.
fn begun(mut stream: UnixStream) -> UnixStream {
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"HTTP/1.1 200");
    stream
}

/// Whether the daemon has a file open.
fn is_open(pid: &Value, path: &std::path::Path) -> bool {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    descriptors.filter_map(|descriptor| descriptor.path().read_link().ok()).any(|open| open == path)
}

#[test]
fn a_request_past_the_limit_on_work_is_429_until_others_end() {
    let world = world_with_plugin("probe");
    world.write("a", "one\n");
    let (socket, mut http) = (Socket::of(&world), world.client());
    let (gate, find) =
        (json!({"uri": probe_at_marks(&world, "gate")}), json!({"uri": "a", "pattern": "one"}));
    let mut waiting: Vec<_> = (0..400).map(|_| socket.post("read", gate.clone())).collect();
    eventually("the limit was reached", || {
        // One of them may have been refused in favour of the search.
        waiting.push(socket.post("read", gate.clone()));
        std::thread::sleep(std::time::Duration::from_millis(50));
        http.call("find", find.clone())["status"] == 429
    });
    assert_eq!(content(&mut http, "a"), "one\n");
    world.write("marks/go", "");
    eventually("there was room again", || http.call("find", find.clone())["status"] == 200);
}

#[test]
fn a_request_that_outlasts_its_time_is_504_and_changes_nothing() {
    let world = world_with_plugin("probe");
    configure(&world, "request_seconds = 1");
    let (before, mut http) = (tree(&world.work), world.client());
    http.expect(504, "copy", json!({"from": "probe://endless/a", "to": "a"}));
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_caller_that_hangs_up_cancels_its_search_or_copy() {
    let world = world();
    let huge = world.write("huge", numbered(20_000));
    File::options().write(true).open(&huge).unwrap().set_len(1 << 40).unwrap();
    let (socket, pid) = (Socket::of(&world), world.status()["pid"].take());
    for (op, request) in [
        ("find", json!({"uri": format!("{}#hex", huge.display()), "pattern": "absent"})),
        ("copy", json!({"from": huge, "to": world.work.join("copy")})),
    ] {
        let stream = socket.post(op, request);
        eventually(&format!("the {op} began"), || is_open(&pid, &huge));
        drop(stream);
        eventually(&format!("the {op} ended"), || !is_open(&pid, &huge));
    }
    assert_eq!(fs::read_dir(&world.work).unwrap().count(), 1);
    assert!(rows(&world.call("log", json!({}))).is_empty());
}

#[test]
fn stalled_readers_slow_requests_and_half_sent_ones_hold_up_no_other() {
    let world = world_with_plugin("probe");
    let large = world.write("large", numbered(400_000));
    world.call("copy", json!({"from": "large", "to": "note:///large"}));
    let socket = Socket::of(&world);
    let _stuck = [
        socket.send("POST /v1/re"),
        socket.send("POST /v1/edit HTTP/1.1\r\nHost: urifs\r\nContent-Length: 99\r\n\r\n{"),
        socket.post("copy", json!({"from": probe_at_marks(&world, "gate"), "to": "note:///slow"})),
        begun(socket.post("read", json!({"uri": large}))),
        begun(socket.post("read", json!({"uri": "note:///large"}))),
        begun(socket.post("find", json!({"uri": large, "pattern": "line"}))),
    ];
    eventually("the slow request began", || world.work.join("marks/waiting").exists());
    let mut http = world.client();
    for uri in ["large", "note:///large"] {
        http.expect(200, "edit", json!({"uri": uri, "scope": "1", "content": "first"}));
        http.expect(200, "read", json!({"uri": uri, "scope": "1"}));
    }
    http.expect(200, "purge", json!({"uri": "large"}));
    world.write("marks/go", "");
}

#[test]
fn deep_nesting_in_a_request_is_400() {
    let world = world();
    let nested = "[".repeat(200_000) + &"]".repeat(200_000);
    let mut http = world.client();
    for request in [nested.clone(), format!("{{\"edits\": {nested}}}")] {
        assert_eq!(http.send("POST", "/v1/edit", request.as_bytes()).0, 400);
    }
    let mut mcp = world.mcp(&[]);
    assert!(mcp.tool("edit", json!({"edits": nested})).text.starts_with("400"));
}
