//! What crosses the boundary: content, settings, secrets, progress and the ways out.

use std::{io::Write, net::TcpListener, thread};

use serde_json::json;
use urifs_test_support::{Mcp, run};

use crate::fixture::*;

const SECRET: &str = r#"s3cr3t\"t0ken"#;

#[test]
fn large_content_crosses_whole_in_both_directions() {
    let world = world_with_plugin("probe");
    let text = &numbered(4_000_000)[..40_000_000];
    assert!(output(&world, &["read", "probe://large/40000000"]) == text);
    assert_eq!(output(&world, &["read", "probe://large/40000000", "2000000"]), "line 2000000\n");
    assert_eq!(
        output(&world, &["find", "probe://large/40000000", "^line 2999999$"]).lines().count(),
        1
    );

    // The handler keeps what it was given beyond the call.
    let bytes: Vec<u8> = (0..3_000_000u32).map(|number| (number % 251) as u8).collect();
    world.write("a", &bytes);
    output(&world, &["copy", "a", "probe://memory/a"]);
    std::fs::remove_file(world.work.join("a")).unwrap();
    assert!(world.cli(&["read", "probe://memory/a"]).stdout == bytes);
}

#[test]
fn settings_are_checked_against_the_manifest() {
    let world = world_with_plugin("probe");
    assert_eq!(output(&world, &["read", "probe://setting/greeting"]), "\"hello\"");
    configure(&world, "[schemes.probe]\ngreeting = 'hi'\ntimeout_seconds = 900");
    assert_eq!(output(&world, &["read", "probe://setting/greeting"]), "\"hi\"");
    assert!(
        (880..=900)
            .contains(&output(&world, &["read", "probe://deadline/"]).parse::<u32>().unwrap())
    );
    for (written, says) in [
        ("greting = 'hi'", "`greting` under `[schemes.probe]` in config.toml is no setting"),
        ("retries = 'many'", "must be of the type integer"),
        ("timeout_seconds = 0", "above 0"),
        (&format!("token = '{SECRET}'"), "set `URIFS_PROBE_TOKEN`"),
        ("token = { file = 'nowhere' }", "cannot be read"),
    ] {
        configure(&world, &format!("[schemes.probe]\n{written}"));
        for message in
            [refusal(&world, &["read", "probe://x/"]), output(&world, &["plugin", "list"])]
        {
            assert!(message.contains(says) && !message.contains(SECRET), "{message}");
        }
        output(&world, &["find", "docs://"]);
    }
}

#[test]
fn a_library_serves_nothing_until_it_is_ready() {
    let world = world_with_plugin("probe");
    configure(&world, "schemes.probe.retries = -1");
    assert!(refusal(&world, &["read", "probe://x/"]).contains("`retries` is negative"));
    configure(&world, "schemes.probe.retries = 1");
    output(&world, &["read", "probe://x/"]);
}

#[test]
fn a_secret_reaches_the_handler_and_no_result_or_log() {
    let world = world_with_plugin("probe");
    assert_eq!(output(&world, &["read", "probe://token-length/"]), "0");
    let from_environment =
        run(world.command(&["read", "probe://token-length/"]).env("URIFS_PROBE_TOKEN", "abc"), b"");
    assert_eq!(from_environment.text(), "3");

    let file = world.write("token.txt", format!("\u{FEFF}{SECRET}\r\n"));
    configure(&world, &format!("schemes.probe.token.file = {file:?}"));
    assert_eq!(output(&world, &["read", "probe://token-length/"]), SECRET.len().to_string());
    let shown = ["setting/token", "straddle/", "refuse/", "panic/"]
        .map(|what| refusal(&world, &["read", &format!("probe://{what}")]))
        .concat();
    assert!(shown.contains("*** was refused") && shown.contains("withheld"), "{shown}");
    let log = String::from_utf8(world.read(string(&world.status()["log"]))).unwrap();
    assert!(![shown, log, output(&world, &["schemes", "--json"])].concat().contains(SECRET));
    world.model().expect(403, "read", json!({"uri": "token.txt"}));
}

#[test]
fn a_handler_gets_the_callers_declared_variables_umask_and_schemes() {
    let world = world_with_plugin("probe");
    output(&world, &["status"]);
    let script = r#"umask 027; export PROBE_DECLARED=yes PROBE_OTHER=yes
        for what in variable/PROBE_DECLARED variable/PROBE_OTHER variable/HOME umask/; do "$0" read probe://$what; echo; done"#;
    assert_eq!(shell(&world, script).text(), "Some(\"yes\")\nNone\nNone\n27\n");
    assert!(output(&world, &["read", "probe://schemes/"]).ends_with("probe: Under test.\n"));
}

#[test]
fn open_and_folder_handles_need_the_manifests_word_and_the_callers_right() {
    let world = world_with_plugin("probe");
    for path in ["open/a", "open/.env", "closed/a"] {
        world.write(path, "text");
    }
    std::os::unix::fs::symlink("../closed/a", world.work.join("open/link")).unwrap();
    let (mut client, mut model) = (world.client(), world.model());
    for how in ["open-file", "place"] {
        let request =
            |path: &str| json!({"uri": format!("probe://{how}{}/{path}", world.work.display())});
        assert_eq!(model.expect(200, "read", request("open/a"))["content"], "text");
        client.expect(200, "read", request("open/.env"));
        model.expect(403, "read", request("open/.env"));
        client.expect(403, "read", request("closed/a"));
        assert_ne!(client.call("read", request("open/link"))["status"], 200);
    }
    client.expect(
        403,
        "read",
        json!({"uri": format!("probe://write{}/open", world.work.display())}),
    );
    client.expect(200, "read", json!({"uri": probe_at_marks(&world, "write")}));
    assert!(world.work.join("marks/written").exists());

    client.expect(201, "edit", json!({"uri": "note:///a", "content": "noted"}));
    assert_eq!(
        client.expect(200, "read", json!({"uri": "probe://open-note/a"}))["content"],
        "noted"
    );
    model.expect(404, "read", json!({"uri": "probe://open-note/a"}));
    client.expect(403, "read", json!({"uri": "probe://open-docs/"}));
    client.expect(413, "read", json!({"uri": "probe://loop/a"}));
}

#[test]
fn the_dialler_needs_a_declared_host_and_for_a_model_an_allowed_one() {
    let (world, listener) = (world_with_plugin("probe"), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        listener.incoming().flatten().try_for_each(|mut peer| peer.write_all(b"served"))
    });
    let uri = format!("probe://dial/127.0.0.1/{port}");
    assert_eq!(output(&world, &["read", &uri]), "served");
    assert!(
        refusal(&world, &["read", &format!("probe://dial/localhost/{port}")])
            .contains("does not declare the host")
    );
    let by_model = |arguments: &[&str]| world.mcp(arguments).tool("read", json!({"uri": uri})).text;
    assert!(
        by_model(&[]).starts_with("403")
            && by_model(&["--allow-host", "127.0.0.1:1"]).starts_with("403")
    );
    assert!(by_model(&["--allow-host", &format!("127.0.0.1:{port}")]).ends_with("served"));
}

#[test]
fn progress_reaches_mcp_and_a_terminal_and_never_a_pipe() {
    let world = world_with_plugin("probe");
    let mut mcp = Mcp::start(world.command(&["mcp"]).env("URIFS_PROBE_TOKEN", SECRET), None);
    mcp.request(
        "tools/call",
        json!({
            "name": "read",
            "arguments": {"uri": "probe://progress/"},
            "_meta": {"progressToken": "t"},
        }),
    );
    let last = &mcp.notices.last().unwrap()["params"];
    assert_eq!(
        *last,
        json!({"progressToken": "t", "progress": 3.0, "total": 3.0, "message": "step 3\x1B[2J***"})
    );

    let piped = world.cli(&["read", "probe://progress/"]);
    assert_eq!((piped.code, piped.text(), &*piped.stderr), (Some(0), "", ""));
    let on_terminal = shell(&world, r#"script -qec "$0 read probe://progress/" /dev/null"#);
    if on_terminal.code == Some(127) {
        return skip("there is no `script` for a terminal");
    }
    assert!(on_terminal.text().contains(r"step 3\u{1b}[2J 3/3"), "{on_terminal:?}");
}
