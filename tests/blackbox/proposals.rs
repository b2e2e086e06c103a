//! Changes that wait for the owner.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;
use urifs_test_support::{Http, World, run};

use crate::fixture::*;

fn proposer(world: &World) -> Http {
    confined(world, "model", ".", "propose")
}

#[test]
fn a_models_proposal_waits_through_a_restart_and_it_can_read_the_state() {
    for (root, path) in [(".:propose", "a"), (".", ".claude/settings")] {
        let world = world_with(&[(path, "one\n")]);
        let mut mcp = world.mcp(&["--root", root]);
        let result = mcp.tool("edit", json!({"uri": path, "old": "one", "content": "two"}));
        assert!(!result.is_error && result.text.starts_with("202 "), "{result:?}");
        let uri = &result.text[result.text.find("log:///").unwrap()..][..28];
        stop(&world);
        assert!(mcp.tool("read", json!({"uri": uri})).text.contains("\"pending\""));
        assert!(output(&world, &["proposals"]).contains("\n-one\n+two\n"));
        assert_eq!(world.read(path), b"one\n");

        output(&world, &["proposals", "accept", uri]);
        assert_eq!(world.read(path), b"two\n");
        assert!(mcp.tool("read", json!({"uri": uri})).text.contains("\"accepted\""));
        assert_eq!(output(&world, &["proposals"]), "");
        assert!(refusal(&world, &["proposals", "accept", uri]).contains("409"));
        output(&world, &["undo", uri]);
        assert_eq!(world.read(path), b"one\n");
    }
}

#[test]
fn one_write_that_needs_approval_holds_back_its_whole_batch() {
    let world = world_with(&[("a", "one\n")]);
    let (before, mut model) = (tree(&world.work), world.model());
    let edits = [
        json!({"uri": "note:///a", "content": "2\n"}),
        json!({"uri": "a", "scope": "-1", "content": "2\n"}),
        json!({"uri": ".mcp.json", "content": "2\n"}),
    ];
    let asked = model.expect(202, "edit", json!({"edits": edits}));
    assert_eq!(tree(&world.work), before);
    model.expect(404, "read", json!({"uri": "note:///a"}));
    op_of(&mut world.client(), "accept", json!({"op": asked["op"]}));
    assert_eq!(
        ["note:///a", "a", ".mcp.json"].map(|uri| content(&mut model, uri)),
        ["2\n", "one\n2\n", "2\n"]
    );
}

#[test]
fn an_acceptance_keeps_later_changes_or_is_409_and_stays_pending() {
    let world = world_with(&[("a", &numbered(5))]);
    let (mut model, mut owner) = (proposer(&world), world.client());
    let [first, second, rival] = [("line 2", "2\n2"), ("line 4", "4"), ("line 4", "four")]
        .map(|(old, new)| json!({"op": replace(&mut model, "a", old, new)}));
    world.write("a", format!("top\n{}", numbered(5)));
    owner.expect(200, "accept", first);
    owner.expect(200, "accept", second);
    owner.expect(409, "accept", rival.clone());
    assert_eq!(world.read("a"), b"top\nline 1\n2\n2\nline 3\n4\nline 5\n");
    assert_eq!(logged(&mut model, string(&rival["op"]))["state"], "pending");
}

#[test]
fn what_has_changed_since_the_review_is_not_replaced_removed_or_moved() {
    for (op, request, changed) in [
        ("edit", json!({"uri": ".claude/new", "content": "x"}), ".claude/new"),
        ("delete", json!({"uri": ".claude", "recursive": true}), ".claude/a"),
        ("copy", json!({"from": "d/a", "to": ".claude/a", "overwrite": true}), ".claude/a"),
        ("move", json!({"from": "d/a", "to": ".mcp.json"}), "d/a"),
        ("move", json!({"from": "d", "to": ".vscode"}), "d/a"),
        ("move", json!({"from": "d", "to": ".vscode"}), "d/new"),
    ] {
        let world = world_with(&[(".claude/a", "old\n"), ("d/a", "harmless\n")]);
        let (asked, mut owner) = (op_of(&mut world.model(), op, request.clone()), world.client());
        let diff = content(&mut owner, &format!("log:///{asked}#diff"));
        assert!(op != "move" || diff.contains("+harmless\n"), "{diff}");
        world.write(changed, "unreviewed\n");
        let before = tree(&world.work);
        assert_eq!(owner.call("accept", json!({"op": asked}))["status"], 409, "{op} {request}");
        assert_eq!(tree(&world.work), before);
    }
}

#[test]
fn a_proposed_copy_lands_as_it_was_reviewed() {
    let world = world_with(&[("a", "harmless")]);
    let op = op_of(&mut world.model(), "copy", json!({"from": "a", "to": ".mcp.json"}));
    world.write("a", "unreviewed");
    output(&world, &["proposals", "accept", &op]);
    assert_eq!(world.read(".mcp.json"), b"harmless");
}

#[test]
fn a_rejected_proposal_never_lands() {
    let world = world_with(&[("a", "one")]);
    let op = op_of(&mut proposer(&world), "delete", json!({"uri": "a"}));
    output(&world, &["proposals", "reject", &op]);
    stop(&world);
    assert_eq!(logged(&mut proposer(&world), &op)["state"], "rejected");
    for verdict in ["accept", "reject", "undo"] {
        world.client().expect(409, verdict, json!({"op": op}));
    }
    assert_eq!(world.read("a"), b"one");
}

#[test]
fn only_the_owner_decides() {
    let world = world_with(&[("a", "one")]);
    let op = replace(&mut proposer(&world), "a", "one", "two");
    let callers = [("model", "propose"), ("model", "rw"), ("client", "propose"), ("client", "ro")];
    let mut mcp = world.mcp(&[]);
    for verdict in ["accept", "reject", "purge"] {
        for (tier, access) in callers {
            confined(&world, tier, ".", access).expect(403, verdict, json!({"op": op}));
        }
        let response = mcp.request("tools/call", json!({"name": verdict, "arguments": {"op": op}}));
        assert!(response["error"].is_object() || response["result"]["isError"] == true);
        let command = if verdict == "purge" { "log" } else { "proposals" };
        for door in [&[][..], &["--no-daemon"]] {
            let arguments = [door, &["--root", ".:propose", command, verdict, &op]].concat();
            assert!(refusal(&world, &arguments).contains("403"));
        }
    }
    assert!(mcp.tool("undo", json!({"op": op})).text.starts_with("409"));
    assert_eq!(logged(&mut world.client(), &op)["state"], "pending");
    assert_eq!(world.read("a"), b"one");
}

#[test]
fn a_path_that_has_become_a_link_leads_an_acceptance_or_an_undo_nowhere() {
    for (swapped, target) in [("in/d", "../out"), ("in/d/a", "../../out/a"), ("in", "outer")] {
        let world = world_with(
            &["in/d/a", "in/b", "out/a", "outer/d/a", "outer/b"].map(|file| (file, "one\n")),
        );
        let mut model = confined(&world, "model", "in", "propose");
        let mut verdicts = [
            ("edit", json!({"uri": "d/a", "old": "one", "content": "two"})),
            ("edit", json!({"uri": "d/new", "content": "two"})),
            ("move", json!({"from": "b", "to": "d/moved"})),
            ("move", json!({"from": "d/a", "to": "taken"})),
            ("delete", json!({"uri": "d/a"})),
        ]
        .map(|(op, request)| ("accept", op_of(&mut model, op, request)))
        .to_vec();
        world.write("in/d/gone", "x");
        verdicts.push(("undo", op_of(&mut world.client(), "delete", json!({"uri": "in/d/gone"}))));
        fs::rename(world.work.join(swapped), world.work.join("aside")).unwrap();
        symlink(target, world.work.join(swapped)).unwrap();
        let outside = || ["out", "outer"].map(|folder| tree(&world.work.join(folder)));
        let before = outside();
        for (verdict, op) in verdicts {
            let result = world.client().call(verdict, json!({"op": op}));
            assert_eq!(outside(), before, "{swapped}: {result}");
        }
    }
}

#[test]
fn a_terminal_shows_a_diff_in_colour_and_obeys_nothing_in_it() {
    let world = world();
    if !world.program("script").arg("--version").output().is_ok_and(|ran| ran.status.success()) {
        return skip("there is no `script` of util-linux to make a terminal");
    }
    let text = "bad\x1B[2K\rgood\u{9B}2J\x08\u{202E}\n";
    proposer(&world).expect(202, "edit", json!({"uri": "a\x1B[2J", "content": text}));
    let command = format!("{} proposals", world.binary().display());
    let ran = run(
        world.program("script").env("TERM", "xterm").args(["-qec", &command, "/dev/null"]),
        b"",
    );
    let shown = ran.text().replace("\r\n", "\n");
    assert!(shown.contains("\x1B[32m+bad"), "{shown:?}");
    for live in ["\x1B[2K", "\x1B[2J", "\r", "\u{9B}", "\x08", "\u{202E}"] {
        assert!(!shown.contains(live), "{live:?} in {shown:?}");
    }
}

#[test]
fn a_handler_may_ask_for_approval() {
    let world = world_with_plugin("probe");
    world.write("a", "one");
    let mut http = world.client();
    let asked = http.expect(202, "move", json!({"from": "a", "to": "probe://wary/a"}));
    http.expect(404, "read", json!({"uri": "probe://wary/a"}));
    assert_eq!(world.read("a"), b"one");
    assert_eq!(column(&http.expect(200, "log", json!({})), "state"), ["pending"]);
    op_of(&mut http, "accept", json!({"op": asked["op"]}));
    assert_eq!(content(&mut http, "probe://wary/a"), "one");
    assert!(!world.work.join("a").exists());
}
