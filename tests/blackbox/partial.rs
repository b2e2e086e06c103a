//! No result is too big for a model, and none is partial without saying so.

use std::fs::File;

use serde_json::{Value, json};

use crate::fixture::*;

#[test]
fn a_model_reads_five_megabytes_of_one_line_in_bounded_pieces() {
    let (world, line) = (world(), "aé漢😀".repeat(500_000));
    world.write("a", &line);
    let (mut http, mut request, mut seen) = (world.model(), json!({"uri": "a"}), 0);
    for _ in 0..4 {
        let page = http.expect(200, "read", request.clone());
        let piece = string(&page["content"]);
        assert!((1..=32 << 10).contains(&piece.len()) && line[seen..].starts_with(piece));
        seen += piece.len();
        request["scope"] = string(&page["next"]).into();
    }
    let last = http.expect(200, "read", json!({"uri": "a", "scope": "1,1999997,1"}));
    assert_eq!((string(&last["content"]), &last["next"]), ("aé漢😀", &Value::Null));
}

#[test]
fn a_model_gets_two_thousand_lines_and_a_client_gets_all() {
    let world = world_with(&[("a", &"x\n".repeat(2500))]);
    let page = world.model().expect(200, "read", json!({"uri": "a"}));
    assert_eq!(page["lines"], json!({"start": 1, "end": 2000, "total": 2500}));
    assert_eq!(page["next"], format!("2001,2500@{}", string(&page["rev"])));
    let whole = world.client().expect(200, "read", json!({"uri": "a"}));
    assert_eq!((string(&whole["content"]).len(), &whole["next"]), (5000, &Value::Null));
}

#[test]
fn no_text_for_a_model_is_over_32_kilobytes() {
    let long = format!("{0}needle{0}\n", "é".repeat(2000)).repeat(150);
    let world = world_with(&[("long", &long), ("short", &"abcdefghijklmn\n".repeat(3000))]);
    for index in 0..150 {
        world.write(format!("{0}/{0}{index}", "n".repeat(240)), "");
    }
    let mut mcp = world.mcp(&[]);
    for (tool, arguments) in [
        ("read", json!({"uri": "long"})),
        ("read", json!({"uri": "short"})),
        ("read", json!({"uri": "n".repeat(240)})),
        ("find", json!({"uri": "long", "pattern": "needle", "context": 2})),
        ("find", json!({"uri": "long", "pattern": "needle", "context": 40})),
        ("edit", json!({"uri": "long", "old": "needle", "content": "x"})),
        (
            "edit",
            json!({"uri": "long", "old": "needle", "content": "x", "all": true, "dry_run": true}),
        ),
        ("edit", json!({"uri": "long", "old": "needle", "content": "x", "all": true})),
    ] {
        let text = mcp.tool(tool, arguments.clone()).text;
        assert!(!text.starts_with("400") && !text.starts_with("413"), "{text}");
        let length = text.len();
        assert!(length <= 32 << 10, "{tool} {arguments} gave {length} bytes");
    }
}

#[test]
fn a_long_line_is_clipped_around_its_match_for_a_model_alone() {
    let line = format!("{0}needle{0}", "é".repeat(50_000));
    let (world, request) = (world_with(&[("a", &line)]), json!({"uri": "a", "pattern": "needle"}));
    let found = world.model().expect(200, "find", request.clone());
    assert_eq!(column(&found, "region"), ["1,50001,1,50007"]);
    assert!(column(&found, "text")[0].contains("éneedleé") && found.to_string().len() < 2000);
    assert!(column(&world.client().expect(200, "find", request), "text") == [line]);
}

#[test]
fn the_end_of_a_line_is_before_its_crlf() {
    let world = world_with(&[("a", "a b\r\n")]);
    assert_eq!(output(&world, &["find", "a", "b$"]), "a:1:3:a b\n");
}

#[test]
fn a_letter_is_found_at_its_column_in_every_encoding() {
    let (world, text) = (world(), "un café très serré\n");
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes);
    world.write("a", [0xFF, 0xFE].into_iter().chain(utf16).collect::<Vec<_>>());
    world.write("b", encoding_rs::WINDOWS_1252.encode(text).0);
    world.write("c", [b"\xFF", &text.as_bytes()[1..]].concat());
    let found = world.client().expect(200, "find", json!({"uri": ".", "pattern": "é"}));
    assert_eq!(column(&found, "region"), ["1,7,1,8", "1,18,1,19"].repeat(3));
}

#[test]
fn matches_after_a_late_nul_are_found() {
    let world = world();
    for lines in [2000, 40_000] {
        world.write("log", numbered(lines) + "\0\nneedle\n");
        assert_eq!(
            output(&world, &["find", ".", "needle"]),
            format!("log:{}:1:needle\n", lines + 2)
        );
    }
}

#[test]
fn skipped_says_why_there_are_no_rows() {
    let world = world_with(&[
        (".ignore", "out/\n*.log\n"),
        ("out/a", "needle"),
        ("out/b", "needle"),
        ("c.log", "needle"),
        ("blob", "\0needle"),
    ]);
    let found = world.client().expect(200, "find", json!({"uri": ".", "pattern": "needle"}));
    assert_eq!((rows(&found).len(), &found["total"]), (0, &json!(0)));
    let skipped = json!({"ignored": 2, "links": 0, "binary": 1, "denied": 0, "unreadable": 0, "unparsable": 0});
    assert_eq!(found["skipped"], skipped);
    let told = world.mcp(&[]).tool("find", json!({"uri": ".", "pattern": "needle"})).text;
    for text in [told, world.cli(&["find", ".", "needle"]).stderr] {
        assert!(text.contains("ignored") && text.contains("binary"), "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_others_answer() {
    if is_root() {
        return skip("root reads every file");
    }
    let world = world_with(&[("closed", "needle\n"), ("open", "needle\n")]);
    set_mode(&world.work.join("closed"), 0);
    let ran = world.cli(&["find", ".", "needle"]);
    assert_eq!((ran.code, ran.text()), (Some(2), "open:1:1:needle\n"));
    assert!(ran.stderr.contains("closed"), "{}", ran.stderr);
}

#[test]
fn a_change_that_keeps_size_and_modification_time_is_seen_at_once() {
    let world = world();
    let path = world.write("a", "word 00\n");
    let (then, mut http) = (path.metadata().unwrap().modified().unwrap(), world.client());
    for word in (1..30).map(|number| format!("word {number:02}")) {
        File::open(world.write("a", format!("{word}\n"))).unwrap().set_modified(then).unwrap();
        assert_eq!(http.expect(200, "find", json!({"uri": ".", "pattern": word}))["total"], 1);
        assert_eq!(http.expect(200, "read", json!({"uri": "a"}))["content"], word + "\n");
    }
}

#[test]
fn total_entries_only_and_the_rows_of_all_pages_agree() {
    let world = world();
    for index in 0..160 {
        let folder = ["a", "a-b", "a/b", "a.b"][index % 4];
        world.write(format!("{folder}/{index}"), "hit hit\nmiss\n".repeat(index % 5));
    }
    let (mut client, mut model) = (world.client(), world.model());
    for (request, total) in [
        (json!({"uri": ".", "pattern": "hit"}), 640),
        (json!({"uri": ".", "pattern": "hit", "entries_only": true}), 128),
        (json!({"uri": "**/*"}), 160),
    ] {
        let whole = client.expect(200, "find", request.clone());
        assert_eq!(rows(&whole).len(), total);
        let page = |page: &str| {
            let mut request = request.clone();
            request["page"] = page.into();
            request
        };
        assert_eq!(rows(&client.expect(200, "find", page("20,29"))), &rows(&whole)[19..29]);
        for pages in [
            client.pages("find", page("1,37"), "page"),
            model.pages("find", request.clone(), "page"),
        ] {
            assert!(pages.iter().all(|page| page["total"] == total && rows(page).len() <= 100));
            assert_eq!(pages.iter().flat_map(rows).cloned().collect::<Vec<_>>(), rows(&whole));
        }
    }
}

#[test]
fn a_model_that_fixes_the_first_hundred_matches_gets_the_hundred_and_first_next() {
    for per_file in [250, 30, 1] {
        let world = world();
        let lines: Vec<_> = (1..=250).map(|number| format!("bug {number}\n")).collect();
        for (index, lines) in lines.chunks(per_file).enumerate() {
            world.write(format!("{index:03}"), lines.concat());
        }
        let mut http = world.model();
        let first = http.expect(200, "find", json!({"uri": ".", "pattern": "bug"}));
        assert_eq!((rows(&first).len(), &first["total"]), (100, &json!(250)));
        for row in rows(&first) {
            let scope = format!("{}@{}", string(&row["region"]), string(&row["rev"]));
            http.expect(
                200,
                "edit",
                json!({"uri": row["uri"], "scope": scope, "content": "now\nfixed"}),
            );
        }
        let second =
            http.expect(200, "find", json!({"uri": ".", "pattern": "bug", "page": first["next"]}));
        let expected: Vec<_> = lines[100..200].iter().map(|line| line.trim_end()).collect();
        assert_eq!((column(&second, "text"), &second["total"]), (expected, &json!(150)));
    }
}
