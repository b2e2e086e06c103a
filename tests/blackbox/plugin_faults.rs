//! A library that goes wrong costs its own request and nothing else.

use std::{fs, process::Stdio, thread};

use serde_json::json;

use crate::fixture::*;

#[test]
fn a_panic_a_crash_a_hang_or_a_lie_costs_one_request() {
    let world = world_with_plugin("probe");
    world.write("a", "one\n");
    let (daemon, mut http) = (world.status()["pid"].clone(), world.client());
    for (status, op, request, says) in [
        (502, "read", json!({"uri": "probe://panic/"}), "panicked (as asked"),
        (502, "read", json!({"uri": "probe://segfault/"}), "crashed"),
        (502, "read", json!({"uri": "probe://exit/"}), "exit code 3"),
        (504, "read", json!({"uri": "probe://hang/"}), "did not answer"),
        (502, "read", json!({"uri": "probe://badchannel/"}), "unheard-of"),
        (502, "find", json!({"uri": "probe://badname/"}), "no name"),
        (502, "edit", json!({"uri": "probe://short/new", "content": "x"}), "receipt"),
        (502, "edit", json!({"uri": "probe://liar/new", "content": "x"}), "did not make"),
        (
            502,
            "edit",
            json!({"uri": "probe://liar/there", "old": "one", "content": "two"}),
            "did not make",
        ),
        (
            502,
            "move",
            json!({"from": "probe://swindler/there", "to": "probe://swindler/new"}),
            "did not make",
        ),
        (502, "delete", json!({"uri": "probe://liar/there"}), "did not make"),
        (502, "move", json!({"from": "a", "to": "probe://liar/new"}), "did not make"),
    ] {
        configure(&world, if status == 504 { "schemes.probe.timeout_seconds = 0.5" } else { "" });
        let problem = http.expect(status, op, request);
        assert!(string(&problem["detail"]).contains(says), "{problem}");
        configure(&world, "");
        assert_eq!(
            http.expect(200, "read", json!({"uri": "probe://fine/"}))["content"],
            "one\ntwo\n"
        );
    }
    assert_eq!((&world.status()["pid"], world.read("a")), (&daemon, b"one\n".into()));
}

#[test]
fn a_malformed_answer_is_502() {
    for header in [
        r#"{\"ok\":"#,
        r#"{\"ok\":7}"#,
        r#"{\"ok\":{\"channels\":[{\"name\":\"body\",\"content\":{\"slice\":[0,999]}}]}}"#,
        r#"{\"problem\":{}}"#,
    ] {
        let world = world();
        output(
            &world,
            &[
                "plugin",
                "install",
                &c_library(&world, "bad", "", "", &format!("SAY(\"{header}\");")),
            ],
        );
        assert!(
            refusal(&world, &["read", "bad://x/y"])
                .contains("502 The library of `bad` sent a malformed message"),
            "{header}"
        );
    }
}

#[test]
fn a_request_that_shares_the_process_outlives_anothers_crash_or_hang() {
    for (fault, status) in [("segfault", 502), ("hang", 504)] {
        let world = world_with_plugin("probe");
        thread::scope(|scope| {
            let innocent =
                scope.spawn(|| output(&world, &["read", &probe_at_marks(&world, "gate")]));
            eventually("the call began", || world.work.join("marks/waiting").exists());
            configure(
                &world,
                if status == 504 { "schemes.probe.timeout_seconds = 0.5" } else { "" },
            );
            world.client().expect(status, "read", json!({"uri": format!("probe://{fault}/")}));
            world.write("marks/go", "");
            assert_eq!(innocent.join().unwrap(), "through");
        });
    }
}

#[test]
fn a_hung_process_is_ended_and_one_that_panicked_or_gave_up_is_kept() {
    let world = world_with_plugin("probe");
    let pid = || output(&world, &["read", "probe://pid/"]);
    let first = pid();
    refusal(&world, &["read", "probe://panic/"]);
    configure(&world, "schemes.probe.timeout_seconds = 0.5");
    assert!(refusal(&world, &["read", &probe_at_marks(&world, "patient")]).contains("504"));
    eventually("the deadline reached the handler", || world.work.join("marks/cancelled").exists());
    configure(&world, "");
    assert_eq!(pid(), first);

    configure(&world, "schemes.probe.timeout_seconds = 0.5");
    refusal(&world, &["read", "probe://hang/"]);
    eventually("the hung process ended", || !fs::exists(format!("/proc/{first}")).unwrap());
}

#[test]
fn a_caller_that_hangs_up_cancels_the_handler() {
    let world = world_with_plugin("probe");
    configure(&world, "schemes.probe.timeout_seconds = 600");
    let mut command = world
        .command(&["read", &probe_at_marks(&world, "patient")])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the call began", || world.work.join("marks/waiting").exists());
    command.kill().and_then(|()| command.wait()).unwrap();
    eventually("the handler saw it", || world.work.join("marks/cancelled").exists());
}

#[test]
fn a_librarys_process_is_closed_when_its_host_ends() {
    for flag in [None, Some("--no-daemon")] {
        let world = world_with_plugin("probe");
        let uri = probe_at_marks(&world, "closing");
        output(&world, &[&["read", &uri][..], flag.as_slice()].concat());
        output(&world, &["stop"]);
        eventually("close was called", || world.work.join("marks/closed").exists());
    }
}

#[test]
fn a_fault_after_the_answer_or_behind_a_fork_is_its_own_requests() {
    let world = world();
    configure(&world, "schemes.late.timeout_seconds = 600");
    let body = r#"SAY(ENTRY);
        if (strcmp(call->authority, "fork") == 0 && fork() == 0) { sleep(3); _exit(0); }
        if (strcmp(call->authority, "fine") != 0) _exit(1);"#;
    output(&world, &["plugin", "install", &c_library(&world, "late", "", "", body)]);
    for uri in ["late://after/a", "late://fork/a"] {
        assert!(refusal(&world, &["read", uri]).contains("502"));
        assert_eq!(output(&world, &["read", "late://fine/a"]), "/a");
    }
}

#[test]
fn a_copy_of_endless_content_ends_with_its_caller_and_leaves_nothing() {
    let world = world_with_plugin("probe");
    let count = |folder: &std::path::Path| fs::read_dir(folder).into_iter().flatten().count();
    let underway = world.home.join("state/underway");
    let mut command = world.command(&["copy", "probe://endless/a", "marks/a"]).spawn().unwrap();
    eventually("the copy began", || count(&underway) == 1);
    command.kill().and_then(|()| command.wait()).unwrap();
    eventually("it ended", || count(&underway) == 0);
    assert_eq!(count(&world.work.join("marks")), 0);
}
