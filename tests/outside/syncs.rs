//! Counts the daemon's syncs with `strace`.

use std::{fs, process::Stdio, thread, time::Duration};

use serde_json::{Value, json};
use urifs_test_support::{World, outside};

/// The syncs of each of 300 edits of a 4 KB file, and then those of one batch over 200 such files.
pub fn count(world: &World) -> (Vec<usize>, usize) {
    let (log, text) =
        (world.top.join("syncs"), "a line of forty bytes, and not one more\n".repeat(100));
    let mut daemon = world.program(outside("STRACE"));
    daemon
        .args(["-f", "-qq", "-e", "trace=/sync", "-e", "signal=none", "-o"])
        .arg(&log)
        .arg(world.binary())
        .arg("daemon");
    let mut daemon = daemon
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("it starts");
    while !world.home.join("run/daemon.sock").exists() {
        assert!(daemon.try_wait().expect("it is ours").is_none(), "strace cannot run the daemon");
        thread::sleep(Duration::from_millis(10));
    }
    let (mut http, mut seen) = (world.client(), 0);
    let mut syncs_of = |request: Value| {
        http.expect(200, "edit", request);
        let calls = fs::read_to_string(&log).expect("strace writes it").matches('(').count();
        calls - std::mem::replace(&mut seen, calls)
    };
    let edit = |file: usize, content: usize| json!({"uri": format!("{file}.txt"), "scope": "50", "content": content.to_string()});
    (0..200).for_each(|file| drop(world.write(format!("{file}.txt"), &text)));
    // The first change also makes the store.
    syncs_of(edit(0, 1));
    let each = (2..302).map(|content| syncs_of(edit(0, content))).collect();
    let batch = syncs_of(json!({"edits": (0..200).map(|file| edit(file, 0)).collect::<Vec<_>>()}));
    world.cli(&["stop"]);
    daemon.wait().expect("it ends");
    (each, batch)
}
