//! The store is private, and one that cannot be used is refused and left as it is.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use serde_json::json;
use urifs_test_support::run;

use crate::{fault::Fault, site::world};

fn assert_private(path: &Path) {
    let facts = path.metadata().unwrap();
    let wanted = if facts.is_dir() { 0o700 } else { 0o600 };
    assert_eq!(format!("{:o}", facts.mode() & 0o7777), format!("{wanted:o}"), "{path:?}");
    for child in fs::read_dir(path).into_iter().flatten() {
        assert_private(&child.unwrap().path());
    }
}

#[test]
fn the_store_is_private_whatever_the_umask() {
    for umask in ["000", "022", "077", "277"] {
        let (world, request) = (world(), json!({"uri": "note:///a", "content": "text"}));
        let mut shell = world.program("sh");
        shell.args(["-c", &format!("umask {umask}; exec \"$0\" call edit")]).arg(world.binary());
        assert_eq!(run(&mut shell, request.to_string().as_bytes()).json()["status"], 201);
        assert!(world.home.join("state/store.db-wal").exists());
        assert_private(&world.home.join("state"));
    }
}

#[test]
fn a_store_whose_creation_was_cut_short_can_be_used() {
    let request = json!({"uri": "note:///a", "content": "text", "overwrite": true});
    for fault in [Fault::Kill, Fault::Enospc] {
        for (step, world) in (1..).zip(std::iter::repeat_with(world)) {
            if fault.at(step, &world, &["call", "edit"], &request).is_none() {
                break;
            }
            let mut again = world.command(&["--no-daemon", "call", "edit"]);
            let ran = run(&mut again, request.to_string().as_bytes());
            assert_eq!(ran.code, Some(0), "{fault:?} at {step}: {}", ran.text());
        }
    }
}

fn check_refusal(sentence: &str, spoil: fn(&mut Vec<u8>)) {
    let world = world();
    let (store, file) = (world.home.join("state/store.db"), world.write("a", "text\n"));
    let note = json!({"uri": "note:///a", "content": "line\n".repeat(20_000)});
    assert_eq!(world.call("edit", note)["status"], 201);
    world.cli(&["stop"]);
    assert!(!store.with_extension("db-wal").exists());
    let mut bytes = fs::read(&store).unwrap();
    spoil(&mut bytes);
    fs::write(&store, &bytes).unwrap();

    for door in [&["--no-daemon", "call"][..], &["call"]] {
        let call = |op, request: serde_json::Value| {
            run(world.command(door).arg(op), request.to_string().as_bytes()).json()
        };
        for refusal in [
            call("read", json!({"uri": "note:///a"})),
            call("edit", json!({"uri": "note:///b", "content": "new"})),
            call("edit", json!({"uri": file, "old": "text", "content": "new"})),
            call("log", json!({})),
        ] {
            assert_eq!(refusal["status"], 502, "{refusal}");
            let detail = refusal["detail"].as_str().unwrap();
            assert!(detail.contains(sentence) && detail.contains("store.db"), "{detail}");
        }
        assert_eq!(call("read", json!({"uri": file}))["content"], "text\n");
    }
    world.cli(&["stop"]);
    assert!(fs::read(&store).unwrap() == bytes, "the store was changed");
    assert_eq!(fs::read_dir(world.home.join("state/underway")).unwrap().count(), 0);

    fs::rename(&store, world.top.join("moved away")).unwrap();
    assert_eq!(world.call("edit", json!({"uri": "note:///a", "content": "new"}))["status"], 201);
}

#[test]
fn a_newer_store_is_refused_untouched() {
    // SQLite's header has the user's version in the four bytes from 60 on.
    check_refusal("newer urifs", |bytes| bytes[63] = 99);
}

#[test]
fn a_store_of_garbage_is_refused_untouched() {
    check_refusal("damaged", |bytes| fastrand::Rng::with_seed(1).fill(bytes));
}

#[test]
fn a_truncated_store_is_refused_untouched() {
    check_refusal("damaged", |bytes| bytes.truncate(bytes.len() / 2));
}

#[test]
fn a_store_that_is_cut_to_one_byte_is_refused_untouched() {
    check_refusal("damaged", |bytes| bytes.truncate(1));
}

#[test]
fn a_store_that_is_damaged_inside_is_refused_untouched() {
    check_refusal("damaged", |bytes| bytes[5 * 4096..8 * 4096].fill(0xA5));
}
