//! The scopes of `#outline`, as reads and edits of the source use them.

use serde_json::json;
use urifs_test_support::Http;

use crate::{fixture::*, sample::Encoding};

/// A name, and a text in three parts: what comes before the item `two`, that item, and the rest.
const SAMPLES: [(&str, [&str; 3]); 19] = [
    ("a.md", ["# one é\n\n```\n# no\n```\n", "# two\n😀\n## inner\n", "# three\n"]),
    ("a.rst", ["one\n===\n\n", "two\n===\n\n😀\n\n", "three\n=====\n"]),
    ("a.html", ["<h1>one</h1>\n", "<h1>two</h1>\n<p>😀\n", "<h1>three</h1>"]),
    ("a.xhtml", ["<html><script src='a'/>\n", "<h1>two</h1>\n<p/>\n", "<h1>three</h1></html>"]),
    ("private.js", ["class A {\n", "two() {}", " #b() {}\n}\n"]),
    ("attribute.rs", ["struct One;\n", "struct two;", " #[cfg(x)] struct B;\n"]),
    ("comment.py", ["A = 1\n", "def two(): pass # c\n", "B = 2\n"]),
    ("a.rs", ["fn one() {}\n\n", "/// 😀\n#[inline]\nfn two() {\n}\n", "\nfn three() {}\n"]),
    ("line.rs", ["/* é */ fn one() {} ", "fn two() {}", " fn three() {}\n"]),
    ("a.c", ["int one;\n\n", "/* 😀 */\nint two(void)\n{\n}\n", "\nint three(void) {}\n"]),
    ("a.py", ["class One:\n", "    @cached\n    def two(self):\n        '😀'\n", "\nx = 1\n"]),
    ("a.js", ["one();\n", "export function two() {\n  '😀';\n}\n", "three();\n"]),
    ("a.ts", ["one();\n", "interface two {\n  é: string;\n}\n", "three();\n"]),
    ("a.go", ["package a\n\n", "// 😀\nfunc two() {\n}\n", "\nfunc three() {}\n"]),
    ("A.java", ["class A {\n", "  @Override\n  void two() {\n  }\n", "}\n"]),
    ("a.json", ["{\n  \"one\": \"é\",\n", "  \"two\": [\n    2\n  ],\n", "  \"three\": 3\n}\n"]),
    ("line.json", ["{\"😀\": 1, ", "\"two\": [2]", ", \"three\": 3}"]),
    ("a.yaml", ["one: é\n", "two:\n- 😀\n", "three: 3\n"]),
    ("a.toml", ["one = 'é'\n", "[two]\na = '😀'\n", "\n[three]\n"]),
];

/// The anchor of the outline's one line that names `two`.
fn anchor(http: &mut Http, uri: &str) -> String {
    let outline = http.expect(200, "read", json!({"uri": format!("{uri}#outline")}));
    let lines: Vec<_> =
        string(&outline["content"]).lines().filter(|it| it.contains("two")).collect();
    assert_eq!(lines.len(), 1, "{outline}");
    format!("{}@{}", lines[0].split_once('\t').unwrap().0, string(&outline["rev"]))
}

#[test]
fn a_scope_reads_its_item_in_any_line_ending_and_encoding() {
    let world = world();
    let mut http = world.client();
    for (encoding, ending) in
        [(Encoding::Utf8, "\n"), (Encoding::Utf8WithBom, "\r"), (Encoding::Utf16Le, "\r\n")]
    {
        // TOML has no lines that end in CR.
        for (uri, parts) in
            SAMPLES.into_iter().filter(|(uri, _)| (*uri, ending) != ("a.toml", "\r"))
        {
            world.write(uri, encoding.encode(&parts.concat().replace('\n', ending)));
            let scope = anchor(&mut http, uri);
            let read = http.expect(200, "read", json!({"uri": uri, "scope": scope}));
            assert_eq!(read["content"], parts[1].replace('\n', ending), "{uri}");
        }
    }
}

#[test]
fn a_model_replaces_an_item_by_its_scope_also_after_other_edits() {
    let world = world();
    let mut http = world.model();
    for (uri, [before, item, after]) in SAMPLES {
        world.write(uri, [before, item, after].concat());
        let (scope, new) = (anchor(&mut http, uri), item.replace("two", "dos"));
        world.write(uri, ["\n", before, item, after].concat());
        http.expect(200, "edit", json!({"uri": uri, "scope": "0", "content": "\n"}));
        http.expect(200, "edit", json!({"uri": uri, "scope": scope, "content": new}));
        assert_eq!(
            String::from_utf8(world.read(uri)).unwrap(),
            ["\n\n", before, &new, after].concat()
        );
        http.expect(409, "edit", json!({"uri": uri, "scope": scope, "content": "stale"}));
        assert!(output(&world, &["read", &format!("{uri}#outline")]).contains("dos"));
    }
}

#[test]
fn a_search_of_outlines_gives_anchors_and_passes_over_what_has_none() {
    let world = world_with(&[
        ("a.rs", "// run\n\nfn run() {\n}\n"),
        ("b.txt", "fn run() {}"),
        ("c.bin", "\0"),
    ]);
    let mut http = world.model();
    let found = http.expect(200, "find", json!({"uri": "**/*#outline", "pattern": "run"}));
    assert_eq!(
        (paths(&world, &found), column(&found, "text")),
        (vec!["a.rs#outline"], vec!["3,4\tfn run()"])
    );
    assert!(found["skipped"].as_object().unwrap().values().all(|count| count == 0), "{found}");
    world.write("a.rs", "\n// run\n\nfn run() {\n}\n");
    let scope = format!("3,4@{}", string(&found["rows"][0]["rev"]));
    let read = http.expect(200, "read", json!({"uri": "a.rs", "scope": scope}));
    assert_eq!(read["content"], "fn run() {\n}\n");
}

#[test]
fn a_model_pages_through_a_long_outline() {
    let world = world_with(&[("a.md", &numbered(2500).replace("line", "text\n# line"))]);
    let pages = world.model().pages("read", json!({"uri": "a.md#outline"}), "scope");
    let text: String = pages.iter().map(|page| string(&page["content"])).collect();
    assert!(pages.len() > 1 && text.lines().count() == 2500);
    assert!(text == output(&world, &["read", "a.md#outline"]));
}

#[test]
fn an_anchor_into_an_outline_is_never_mapped_by_the_lines_of_its_source() {
    let world = world_with(&[("a.md", "# one\n# two\n# three\n")]);
    let mut http = world.client();
    let scope = format!("2@{}", rev(&mut http, "a.md#outline"));
    http.expect(200, "edit", json!({"uri": "a.md", "scope": "0", "content": "text\n"}));
    http.expect(409, "read", json!({"uri": "a.md#outline", "scope": scope}));
}
