//! What a journalled, synced edit costs beside the bare system calls and beside other servers.

#[path = "../outside/syncs.rs"]
mod syncs;

use std::{
    fs::{self, File},
    io::Write,
};

use serde_json::json;
use urifs_test_support::World;

use crate::{
    doors::toggles,
    numbered_lines,
    peers::{HEADER, call, servers},
    timing::{compare, race},
};

/// Replaces a file durably, with no journal.
fn bare(world: &World, name: &str, bytes: &[u8]) {
    let temporary = world.work.join("temporary");
    let mut file = File::create(&temporary).expect("a new file");
    file.write_all(bytes)
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::rename(&temporary, world.work.join(name)))
        .and_then(|()| File::open(&world.work)?.sync_all())
        .expect("the disk takes it");
}

pub fn all(world: &World) {
    let (each, batch) = syncs::count(world);
    println!("{HEADER}");
    let (mut ours, [mut node, mut rust]) = (world.mcp(&[]), servers(world));
    for (work, size, rounds) in [("4 KB", 4096, 500), ("20 MB", 20_000_000, 9)] {
        for name in ["ours", "node", "rust"] {
            numbered_lines(world, name, size);
        }
        let (bytes, mut edits) = (world.read("ours"), toggles());
        let mut our_edit = || {
            let (old, new) = edits();
            call(&mut ours, "edit", json!({"uri": "ours", "old": old, "content": new}));
        };
        let [mut node_edit, mut rust_edit] =
            [(&mut node, "node"), (&mut rust, "rust")].map(|(server, name)| {
                let (path, mut edits) = (world.work.join(name), toggles());
                move || {
                    let (old, new) = edits();
                    call(
                        server,
                        "edit_file",
                        json!({"path": path, "edits": [{"oldText": old, "newText": new}]}),
                    );
                }
            });
        // The peers leave their writes to a later sync, which must not fall on the contenders that sync.
        let mut settle = || {
            ["node", "rust"].iter().for_each(|name| {
                File::open(world.work.join(name))
                    .and_then(|file| file.sync_all())
                    .expect("it is there")
            })
        };
        let [ours, bare, node, rust, _] = race(
            rounds,
            [
                &mut our_edit,
                &mut || bare(world, "bare", &bytes),
                &mut node_edit,
                &mut rust_edit,
                &mut settle,
            ],
        );
        let work = format!("One line of {work}");
        compare(&work, "Write, sync, rename, sync", [ours, bare]);
        compare(&work, "server-filesystem, not synced", [ours, node]);
        compare(&work, "rust-mcp-filesystem, not synced", [ours, rust]);
    }

    let names: Vec<_> = (0..200).map(|number| format!("batch-{number}")).collect();
    for name in &names {
        numbered_lines(world, name, 4096);
    }
    let (bytes, mut edits) = (world.read(&names[0]), toggles());
    let mut our_batch = || {
        let (old, new) = edits();
        let all: Vec<_> =
            names.iter().map(|name| json!({"uri": name, "old": old, "content": new})).collect();
        call(&mut ours, "edit", json!({"edits": all}));
    };
    let mut bare_batch =
        || names.iter().for_each(|name| bare(world, &format!("bare-{name}"), &bytes));
    compare(
        "One line in each of 200 files",
        "The bare calls for each",
        race(15, [&mut our_batch, &mut bare_batch]),
    );
    let (most, all) = (each.iter().max().expect("some"), each.iter().sum::<usize>());
    println!(
        "\nSyncs: {all} in {} edits of 4 KB, at most {most} in one; {batch} in a batch \
         over 200 files.",
        each.len()
    );
}
