//! Ten minutes of every kind of request at once in an indexed tree, with the daemon's memory and descriptors each minute.

use std::{
    fs,
    io::Write,
    os::unix::net::UnixStream,
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
    thread,
    time::Duration,
};

use serde_json::json;
use urifs_test_support::{Http, World};

use crate::{numbered_lines, peers::status_mebibytes};

const CALLERS: usize = 4;

/// Some of each operation, in the caller's own folder. Gives how many requests that was.
fn round(world: &World, http: &mut Http, own: &str, number: u64) -> u64 {
    let (at, note) = (|name: &str| format!("{own}/{name}"), format!("note:///{own}"));
    let requests = [
        (
            200,
            "edit",
            json!({"uri": at("text"), "scope": "50", "content": format!("round {number}")}),
        ),
        (200, "read", json!({"uri": at("text"), "scope": "40,60"})),
        (200, "find", json!({"uri": own, "pattern": "round"})),
        (
            200,
            "edit",
            json!({"uri": at("a.json"), "content": format!("{{\"round\": [{number}]}}"), "overwrite": true, "idempotency_key": format!("{own} {number}")}),
        ),
        (200, "find", json!({"uri": at("a.json"), "pattern": "$..*", "dialect": "jsonpath"})),
        (200, "read", json!({"uri": at("a.json#outline")})),
        (200, "edit", json!({"uri": at("linked"), "scope": "2", "content": format!("{number}")})),
        (201, "copy", json!({"from": at("text"), "to": at("new/copy")})),
        (201, "move", json!({"from": at("new"), "to": note})),
        (200, "delete", json!({"uri": note, "recursive": true})),
        (409, "edit", json!({"uri": at("text"), "old": "absent", "content": ""})),
        (404, "read", json!({"uri": at("absent")})),
    ];
    let count = requests.len() as u64;
    let results = requests.map(|(status, op, request)| http.expect(status, op, request));
    http.expect(200, "undo", json!({"op": results[6]["op"]}));
    http.expect(
        200,
        "read",
        json!({"uri": format!("log:///{}#diff", results[0]["op"].as_str().expect("an id"))}),
    );
    if number.is_multiple_of(16) {
        let proposed = world.cli(&[
            "--root",
            ".:propose",
            "--json",
            "edit",
            &at("text"),
            "--scope",
            "9",
            "--content",
            &number.to_string(),
        ]);
        http.expect(
            200,
            if number.is_multiple_of(32) { "accept" } else { "reject" },
            json!({"op": proposed.json()["op"]}),
        );
        // A caller that hangs up.
        let body = json!({"uri": world.work.join("large"), "pattern": "quick"}).to_string();
        let mut stream =
            UnixStream::connect(world.home.join("run/daemon.sock")).expect("the daemon listens");
        write!(
            stream,
            "POST /v1/find HTTP/1.1\r\nHost: urifs\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .expect("it reads");
    }
    count + 2
}

pub fn mixed(world: &World) {
    println!(
        "| Minute | Requests | Resident MiB | Descriptors | Store's MiB |\n|--:|--:|--:|--:|--:|"
    );
    numbered_lines(world, "large", 2_000_000);
    assert_eq!(world.cli(&["index", "."]).code, Some(0));
    let (pid, requests, is_over) =
        (world.status()["pid"].clone(), AtomicU64::new(0), AtomicBool::new(false));
    let work = |caller: usize| {
        let (own, mut http) = (format!("caller-{caller}"), world.client());
        let linked = world.write(format!("{own}/linked"), "a\nb\nc\n");
        fs::hard_link(&linked, linked.with_extension("too")).expect("a second link");
        world.write(format!("{own}/a.json"), "{}");
        numbered_lines(world, &format!("{own}/text"), 4096);
        for number in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
            requests.fetch_add(round(world, &mut http, &own, number), Ordering::Relaxed);
        }
    };
    thread::scope(|scope| {
        (0..CALLERS).for_each(|caller| drop(scope.spawn(move || work(caller))));
        for minute in 1..=10 {
            thread::sleep(Duration::from_secs(60));
            let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count);
            let store =
                fs::metadata(world.home.join("state/store.db")).map_or(0, |file| file.len() >> 20);
            println!(
                "| {minute} | {} | {:.1} | {descriptors} | {store} |",
                requests.load(Ordering::Relaxed),
                status_mebibytes(&pid, "VmRSS:")
            );
        }
        is_over.store(true, Ordering::Relaxed);
    });
}
