//! File names that look like syntax are only names, and every spelling that is printed reads back.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use serde_json::json;
use urifs_test_support::World;

use crate::fixture::*;

const NAMES: &[&[u8]] = &[
    b"[id].tsx",
    b"{a,b}.txt",
    b"a%20b.txt",
    b"a b.txt",
    b"100%.txt",
    b"c#.md",
    b"c#body",
    b"c",
    b"what?.md",
    b"test:1-2",
    b"note:x",
    b"a@b",
    b"a+b",
    b"x!",
    b"-rf",
    b"space ",
    b" space",
    b"star*",
    b"back\\slash",
    b"two\nlines",
    b"tab\t",
    b"~",
    b"\xC3\xA9",
    b"e\xCC\x81",
    b"\xFF\xFE.txt",
];

fn content(index: usize) -> String {
    format!("file {index}\n")
}

/// Each file holds its index in `NAMES`.
fn awkward_world() -> World {
    let world = world();
    for (index, name) in NAMES.iter().enumerate() {
        world.write(OsStr::from_bytes(name), content(index));
    }
    world
}

/// Checks that `spellings` name each file once, and that each edits and moves its own.
fn check(world: &World, spellings: &[&str], mut call: impl FnMut(&str, &str) -> String) {
    assert_eq!(spellings.len(), NAMES.len(), "{spellings:?}");
    for spelling in spellings {
        let shown = call("read", spelling);
        let index = (0..NAMES.len()).rfind(|index| shown.contains(content(*index).trim_end()));
        let index = index.unwrap_or_else(|| panic!("{spelling} gave {shown}"));
        assert!(call("find", spelling).contains(content(index).trim_end()), "{spelling}");
        call("edit", spelling);
        call("move", spelling);
        let moved = world.read(OsStr::from_bytes(&[b"moved/", NAMES[index]].concat()));
        assert_eq!(moved, format!("edited {index}\n").as_bytes(), "{spelling}");
    }
    assert_eq!(tree(&world.work).len(), NAMES.len() + 1);
}

fn request(op: &str, uri: &str) -> serde_json::Value {
    match op {
        "find" => json!({"uri": uri, "pattern": "file"}),
        "edit" => json!({"uri": uri, "old": "file", "content": "edited"}),
        "move" => json!({"from": uri, "to": "moved/"}),
        _ => json!({"uri": uri}),
    }
}

#[test]
fn each_listed_uri_reads_searches_edits_and_moves_its_file() {
    let world = awkward_world();
    let mut http = world.client();
    let listing = http.expect(200, "find", json!({"uri": "."}));
    check(&world, &column(&listing, "uri"), |op, uri| http.call(op, request(op, uri)).to_string());
}

#[test]
fn each_path_that_the_cli_prints_reads_searches_edits_and_moves_its_file() {
    let world = awkward_world();
    let listing = output(&world, &["find", "."]);
    check(&world, &listing.lines().collect::<Vec<_>>(), |op, path| match op {
        "find" => output(&world, &[op, path, "file"]),
        "edit" => output(&world, &[op, path, "--old", "file", "--content", "edited"]),
        "move" => output(&world, &[op, path, "moved/"]),
        _ => output(&world, &[op, path]),
    });
}

#[test]
fn each_path_that_a_model_is_shown_reads_searches_edits_and_moves_its_file() {
    let world = awkward_world();
    let mut mcp = world.mcp(&[]);
    let listing = mcp.tool("find", json!({"uri": "."})).text;
    let paths: Vec<_> = listing.lines().map(str::trim).collect();
    check(&world, &paths, |op, path| mcp.tool(op, request(op, path)).text);
}

#[test]
fn a_bare_path_on_the_command_line_is_taken_byte_for_byte() {
    let world = awkward_world();
    for (index, name) in NAMES.iter().enumerate().filter(|(_, name)| **name != b"note:x") {
        let ran = world.cli(&[b"read", &b"--"[..], name].map(OsStr::from_bytes));
        assert_eq!(ran.text(), content(index), "{}: {}", name.escape_ascii(), ran.stderr);
    }
}

#[test]
fn a_listing_with_nuls_gives_each_name_as_it_is() {
    let listing = awkward_world().cli(&["find", ".", "-0"]).stdout;
    let names = listing.strip_suffix(b"\0").unwrap().split(|byte| *byte == 0);
    let mut expected = NAMES.to_vec();
    expected.sort();
    assert_eq!(
        names.map(|name| name.strip_prefix(b"./").unwrap_or(name)).collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn awkward_names_survive_a_trip_through_a_notebook() {
    let world = awkward_world();
    let (before, mut http) = (tree(&world.work), world.client());
    http.expect(201, "copy", json!({"from": ".", "to": "note:///all"}));
    let listing = http.expect(200, "find", json!({"uri": "note:///all"}));
    for path in before.keys() {
        std::fs::remove_file(path).unwrap();
    }
    for uri in column(&listing, "uri") {
        http.expect(201, "move", json!({"from": uri, "to": "./"}));
    }
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_name_that_exists_wins_over_its_reading_as_a_glob_segment_by_segment() {
    let world =
        world_with(&[("app/[id]/page.tsx", ""), ("app/i/page.tsx", ""), ("app/i/sub/b.tsx", "")]);
    assert_eq!(output(&world, &["find", "app/[id]/*.tsx"]), "app/[id]/page.tsx\n");
    assert_eq!(output(&world, &["find", "app/[ij]/*.tsx"]), "app/i/page.tsx\n");
    assert_eq!(output(&world, &["find", "app/i/**/*.tsx"]), "app/i/page.tsx\napp/i/sub/b.tsx\n");
}
