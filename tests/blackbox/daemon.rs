//! The daemon starts when it is needed, and no way of ending it fails a later command.

use std::{
    fs::{self, File},
    os::unix::net::UnixListener,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use urifs_test_support::{World, run};

use crate::fixture::*;

fn socket(status: &Value) -> &Path {
    Path::new(string(&status["socket"]))
}

/// A process that nobody has collected yet has ended too.
fn has_ended(status: &Value) -> bool {
    let state = fs::read_to_string(format!("/proc/{}/stat", status["pid"]));
    state.map_or(true, |state| state.contains(") Z "))
}

fn kill(status: &Value) {
    let pid = Pid::from_raw(status["pid"].as_i64().unwrap() as i32).unwrap();
    kill_process(pid, Signal::KILL).unwrap();
    eventually("the daemon ends", || has_ended(status));
}

/// Through `cp`, because a file that this process writes is busy while any of its threads forks.
fn newer_binary(world: &World) -> PathBuf {
    assert_eq!(shell(world, r#"cp "$0" ../newer"#).code, Some(0));
    let path = world.top.join("newer");
    File::open(&path).unwrap().set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    path
}

#[test]
fn twenty_commands_at_once_get_one_daemon() {
    let world = world();
    let pids = at_once(20, |_| world.status()["pid"].as_u64().unwrap());
    assert_eq!(pids, [pids[0]; 20]);
}

#[test]
fn status_names_the_process_the_version_and_a_socket_that_is_private() {
    let world = world();
    shell(&world, r#"umask 0 && "$0" status"#);
    let status = world.status();
    assert_eq!(status["version"], env!("CARGO_PKG_VERSION"));
    assert!(socket(&status).starts_with(&world.home));
    assert_eq!((mode(socket(&status)) & 0o77, mode(socket(&status).parent().unwrap())), (0, 0o700));
    assert!(output(&world, &["status"]).contains(&status["pid"].to_string()));
}

#[test]
fn stop_ends_the_daemon_and_succeeds_when_there_is_none() {
    let world = world();
    let status = world.status();
    for _ in 0..2 {
        output(&world, &["stop"]);
        assert!(has_ended(&status) && !socket(&status).exists());
    }
}

#[test]
fn a_stale_socket_is_no_obstacle() {
    let world = world();
    let old = world.status();
    output(&world, &["stop"]);
    drop(UnixListener::bind(socket(&old)).unwrap());
    assert!(world.status()["pid"].is_u64());
}

#[test]
fn a_killed_daemon_is_replaced_and_keeps_what_it_acknowledged() {
    let world = world();
    output(&world, &["write", "note:///a", "--content", "kept"]);
    let old = world.status();
    kill(&old);
    assert_eq!(output(&world, &["read", "note:///a"]), "kept");
    assert_ne!(world.status()["pid"], old["pid"]);
}

#[test]
fn a_daemon_whose_socket_was_deleted_makes_way() {
    let world = world();
    let old = world.status();
    fs::remove_file(socket(&old)).unwrap();
    eventually("the daemon ends", || has_ended(&old));
    assert!(world.status()["pid"].is_u64());
}

#[test]
fn a_home_too_long_for_a_socket_still_gets_a_daemon() {
    let mut world = world_with(&[("a", "one\n")]);
    world.home = world.top.join("long-".repeat(40)).join("home");
    assert_eq!(world.client().expect(200, "read", json!({"uri": "a"}))["content"], "one\n");
    assert_eq!(world.status()["pid"], world.status()["pid"]);
}

#[test]
fn an_idle_daemon_leaves_and_the_next_command_starts_another() {
    let world = world_with(&[("a", "one\n")]);
    configure(&world, "idle_seconds = 1");
    let old = world.status();
    eventually("the daemon ends", || has_ended(&old));
    assert_eq!(output(&world, &["read", "a"]), "one\n");
}

#[test]
fn no_daemon_starts_none_and_shares_the_store_with_a_later_one() {
    let world = world();
    output(&world, &["--no-daemon", "write", "note:///a", "--content", "one\n"]);
    assert_eq!(world.cli(&["--no-daemon", "status", "--json"]).json()["pid"], Value::Null);
    assert_eq!(output(&world, &["read", "note:///a"]), "one\n");
    output(&world, &["--no-daemon", "edit", "note:///a", "--scope", "1", "--content", "two"]);
    assert_eq!(output(&world, &["read", "note:///a"]), "two\n");
}

#[test]
fn a_newer_binary_replaces_the_daemon_without_losing_or_repeating_a_request() {
    let world = world_with(&[("a", "")]);
    let (old, newer) = (world.status(), newer_binary(&world));
    at_once(6, |caller| {
        for turn in 0..8 {
            let binary = if caller == 0 && turn >= 3 { &newer } else { world.binary() };
            let line = format!("line {}\n", caller * 8 + turn + 1);
            let ran =
                run(world.program(binary).args(["edit", "a", "--scope", "-1"]), line.as_bytes());
            assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        }
    });
    let text = output(&world, &["read", "a"]);
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.sort_by_key(|line| (line.len(), *line));
    assert_eq!(lines.concat(), numbered(48));
    eventually("the old daemon ends", || has_ended(&old));
    let new = run(world.program(&newer).args(["status", "--json"]), b"").json();
    assert_eq!(world.status()["pid"], new["pid"], "an older command uses a newer daemon");
}

#[test]
fn an_mcp_session_outlives_a_stop_and_a_kill() {
    let world = world_with(&[("a", "")]);
    let mut mcp = world.mcp(&[]);
    let mut append = |content| {
        let result = mcp.tool("edit", json!({"uri": "a", "scope": "-1", "content": content}));
        assert!(!result.is_error, "{result:?}");
    };
    append("one\n");
    output(&world, &["stop"]);
    append("two\n");
    kill(&world.status());
    append("three\n");
    assert_eq!(world.read("a"), b"one\ntwo\nthree\n");
}

#[test]
fn a_daemon_that_leaves_again_and_again_fails_no_change_and_repeats_none() {
    let world = world_with(&[("a", "")]);
    at_once(7, |caller| {
        for _ in 0..40 {
            match caller {
                0 => drop(world.cli(&["stop"])),
                _ => drop(output(&world, &["edit", "a", "--scope", "-1", "--content", "x\n"])),
            }
        }
    });
    assert_eq!(world.read("a"), b"x\n".repeat(240));
}
