//! Tests against outside programs. `tests/outside/run` installs them and says where they are.

mod ripgrep;
mod syncs;
mod xmllint;

use urifs_test_support::{World, outside, run};

#[test]
fn the_official_mcp_client_finds_edits_and_copies_with_no_read() {
    for mode in ["legacy", "2026-07-28"] {
        let world = World::new(env!("CARGO_BIN_EXE_urifs"));
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/outside/official_client.py");
        let ran =
            run(world.program(outside("PYTHON")).arg(script).arg(world.binary()).arg(mode), b"");
        assert_eq!(ran.code, Some(0), "{mode}: {}", ran.stderr);
        assert_eq!(
            world.read("project/src/a.rs"),
            b"// one\r\nfn renamed() {\r\n    body();\r\n}\r\n"
        );
        let notes = world.call(
            "find",
            serde_json::json!({"uri": "note://", "pattern": "."  , "entries_only": true}),
        );
        let note = world.cli(&["read", notes["rows"][0]["uri"].as_str().unwrap()]);
        assert_eq!(note.text(), "fn renamed() {\r\n    body();\r\n}\r\n");
    }
}

#[test]
fn an_edit_has_three_syncs_and_a_batch_shares_them() {
    let (each, batch) = syncs::count(&World::new(env!("CARGO_BIN_EXE_urifs")));
    // Now and then SQLite moves its log into the store, which takes three more.
    let others = each.iter().filter(|syncs| **syncs != 3).count();
    assert!(others <= each.len() / 30 && batch <= 6, "{each:?} {batch}");
}
