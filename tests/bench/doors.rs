//! Each operation through the CLI, HTTP and MCP, small and large.

use std::{io::Write, process::Stdio};

use serde_json::{Value, json};
use urifs_test_support::World;

use crate::{
    numbered_lines,
    timing::{race, spell},
};

/// Gives an edit of one line and then the edit that takes it back, in turns.
pub fn toggles() -> impl FnMut() -> (&'static str, &'static str) {
    let mut pair = ("LINE 50:", "line 50:");
    move || {
        pair = (pair.1, pair.0);
        pair
    }
}

pub fn all(world: &World) {
    println!("| Work | CLI | HTTP | MCP |\n|---|--:|--:|--:|");
    let (mut http, mut mcp) = (world.http(), world.mcp(&[]));
    let mut row = |work: String, rounds, op: &str, request: &mut dyn FnMut() -> Value| {
        let request = std::cell::RefCell::new(request);
        let mut cli = || {
            let mut child = world
                .command(&["call", op])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()
                .expect("it starts");
            child
                .stdin
                .take()
                .expect("it is piped")
                .write_all(request.borrow_mut()().to_string().as_bytes())
                .expect("it reads");
            assert!(child.wait().expect("it ends").success());
        };
        let mut by_http = || {
            assert!(
                http.send(
                    "POST",
                    &format!("/v1/{op}"),
                    request.borrow_mut()().to_string().as_bytes()
                )
                .0 < 300
            )
        };
        let mut by_mcp = || assert!(!mcp.tool(op, request.borrow_mut()()).is_error);
        println!(
            "| {work} | {} |",
            race(rounds, [&mut cli, &mut by_http, &mut by_mcp]).map(spell).join(" | ")
        );
    };
    let path = |name: &str| world.work.join(name);
    for (size, bytes, rounds) in [
        ("4 KB", 4096, 200),
        ("2 MB", 2_000_000, 30),
        ("20 MB", 20_000_000, 9),
        ("200 MB", 200_000_000, 3),
    ] {
        numbered_lines(world, "text", bytes);
        // The lines of a file that has only just been written are not remembered.
        std::thread::sleep(std::time::Duration::from_millis(300));
        row(
            format!("`read` 20 lines of {size}"),
            rounds,
            "read",
            &mut || json!({"uri": path("text"), "scope": "41,60"}),
        );
        row(
            format!("`find` in {size}"),
            rounds,
            "find",
            &mut || json!({"uri": path("text"), "pattern": "line 50:"}),
        );
        let mut edits = toggles();
        row(format!("`edit` a line of {size}"), rounds, "edit", &mut || {
            let (old, new) = edits();
            json!({"uri": path("text"), "scope": "50", "old": old, "content": new})
        });
        let mut copies = 0..;
        row(
            format!("`copy` {size}"),
            rounds,
            "copy",
            &mut || json!({"from": path("text"), "to": path(&format!("a{:?}", copies.next()))}),
        );
        let mut moves = (0..).map(Some);
        row(format!("`move` {size}"), rounds, "move", &mut || {
            let number = moves.next().flatten();
            json!({"from": path(&format!("a{number:?}")), "to": path(&format!("b{number:?}"))})
        });
        let mut deletions = 0..;
        row(
            format!("`delete` {size}"),
            rounds,
            "delete",
            &mut || json!({"uri": path(&format!("b{:?}", deletions.next()))}),
        );
    }
}
