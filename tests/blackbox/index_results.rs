//! An index changes how much is read, and nothing about a result.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::{fixture::*, twins::*};

fn varied() -> Twins {
    let long = numbered(20_000);
    let world = world_with(&[
        (".git/description", "needle_point"),
        (".gitignore", "*.log\nbuild/\n"),
        (".env", "needle_point"),
        ("a.log", "needle_point"),
        ("build/out.c", "needle_point"),
        ("keys/server.pem", "hay"),
        ("keys/.ssh/config", "hay"),
        ("src/a.c", "int needle_point(void);\nNEEDLE_POINT\n"),
        ("src/crlf.c", "a needle\r\npoint b\r\n"),
        ("src/cr.c", "a needle\rpoint b\r"),
        ("src/odd.c", "ſtate_ban\u{212A} Straße ÉCOLE\n"),
        ("src/plain.c", "STATE_BANK\n"),
        ("src/empty.c", ""),
        ("app/[id].tsx", "hay"),
        ("app/i.tsx", "needle_point"),
        ("app/[x]/page.tsx", "hay"),
        ("app/x/page.tsx", "needle_point"),
        ("data/[x]", "hay"),
        ("data/x/page.tsx", "needle_point"),
        ("data/a.json", r#"{"needle_point": 1}"#),
        ("data/b.json", "{"),
        ("page.html", "<p>nee<span>dle</span>_point</p>"),
        ("long", &format!("first_word\n{long}last_word 2024-01-31\n")),
        ("one-line", &format!("{}needle_point", "ab ".repeat(100_000))),
    ]);
    let wide = "\u{FEFF}needle_point école\n".encode_utf16().flat_map(u16::to_le_bytes);
    world.write("enc/wide", wide.collect::<Vec<_>>());
    world.write("enc/western", b"l'\xE9cole fran\xE7aise \xE0 c\xF4t\xE9 needle_point\n");
    world.write(
        "enc/japanese",
        encoding_rs::SHIFT_JIS.encode(&"これは日本語の文章です。\n".repeat(9)).0,
    );
    world.write("enc/stray", b"\xC3\xA9\xC3\xA9 ab\xFFcd\n");
    world.write("enc/binary", b"\0needle_point");
    world.write("enc/late", format!("{long}\0needle_point"));
    fs::create_dir_all(world.work.join("empty/emptier")).unwrap();
    symlink("src", world.work.join("to-folder")).unwrap();
    symlink("../a.log", world.work.join("src/to-file.c")).unwrap();
    assert_eq!(shell(&world, "mkfifo data/pipe").code, Some(0));
    Twins::new(world)
}

#[test]
fn every_kind_of_pattern_finds_what_a_scan_does() {
    let mut twins = varied();
    let patterns = [
        "needle_point",
        "(?i)needle_point",
        "(?i)state_bank",
        "(?i)école",
        "(?i)STRAßE",
        "日本語",
        "ab\u{FFFD}cd",
        r"needle\npoint",
        "needle\r\npoint",
        r"(?s)first_word\n.*last_word",
        "absent_word|last_word",
        "(needle)?_point",
        r"ne+dle_po[i-k]nt\b",
        r"\d{4}-\d\d-\d\d",
        r"line 1234\d",
        "^l",
    ];
    for pattern in patterns {
        assert_ne!(twins.find(json!({"uri": ".", "pattern": pattern}))["total"], 0, "{pattern}");
    }
    let found = twins.find(json!({"uri": ".", "pattern": "state_bank", "ignore_case": true}));
    assert_eq!(paths(&twins.world, &found), ["src/odd.c", "src/plain.c"]);
}

#[test]
fn every_target_and_caller_gets_the_rows_and_counts_of_a_scan() {
    let mut twins = varied();
    let targets = [
        ".",
        "src",
        "build",
        "keys",
        "to-folder",
        "empty",
        "**",
        "**/",
        "*",
        "*/*.c",
        "**/*.c",
        "**/*.{c,log}",
        "**/*e*",
        "**/[id].tsx",
        "*/[x]/*",
        "*/[x]/*.tsx",
        "**/*.html#text",
        "**/*.pem",
        "absent/*",
    ];
    let fields = [
        json!({}),
        json!({"all": true}),
        json!({"exclude": ["*.c", "empty", "data/*.json"]}),
        json!({"page": "2,3"}),
    ];
    let patterns = [
        json!({}),
        json!({"pattern": "needle_point"}),
        json!({"pattern": "absent_word"}),
        json!({"pattern": "$.*", "dialect": "jsonpath"}),
    ];
    for caller in [twins.client(), twins.model(""), twins.model("keys")] {
        twins.call_as(caller);
        for (target, fields) in
            targets.iter().flat_map(|uri| fields.iter().map(move |all| (uri, all)))
        {
            for mut request in patterns.clone() {
                request["uri"] = json!(target);
                request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
                twins.find(request);
            }
        }
    }
    twins.call_as(twins.model(""));
    let skipped = &twins.find(json!({"uri": ".", "pattern": "absent_word"}))["skipped"];
    let counts = ["ignored", "links", "binary", "denied"].map(|reason| &skipped[reason]);
    assert_eq!(counts, [3, 2, 2, 3]);
}

#[test]
fn more_models_than_it_remembers_are_each_denied_their_own() {
    let mut twins = varied();
    for (round, root) in (0..20).zip(["", "keys", "src"].iter().cycle()) {
        let mut caller = twins.model(root);
        caller["roots"][0]["name"] = json!(format!("root-{round}"));
        twins.call_as(caller);
        twins.find(json!({"uri": ".", "pattern": "absent_word"}));
    }
}

#[test]
fn a_search_of_the_tree_a_subfolder_or_a_glob_reads_only_what_can_match() {
    let world = large_world();
    assert!(!is_narrowed(&world, "."));
    output(&world, &["index", "."]);
    assert!([".", "3", "*/7*", "**"].iter().all(|target| is_narrowed(&world, target)));
}

#[test]
fn a_file_over_32_mib_is_indexed_in_pieces() {
    let world = world();
    let hay = "hay and more hay, and then some more of it, all in a line\n".repeat(600_000);
    world.write("large", format!("{hay}needle\n"));
    let mut twins = Twins::new(world);
    assert_eq!(twins.needles(), ["large"]);
    let read = bytes_read(&twins.world, || drop(twins.world.cli(&["find", ".", "absent"])));
    assert!(read < 100_000, "{read}");
}
