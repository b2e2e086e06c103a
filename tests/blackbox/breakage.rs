//! A receipt's warning that an entry no longer parses.

use serde_json::{Value, json};

use crate::fixture::*;

/// An extension, its format's name, a sound text whose line 2 has `1`, and what breaks it there.
const SAMPLES: [(&str, &str, &str, &str); 15] = [
    ("json", "JSON", "[\n1\n]\n", "1 1"),
    ("jsonl", "JSON Lines", "0\n1\n", "[1"),
    ("yaml", "YAML", "a: 0\nb: 1\n", "c: 1"),
    ("toml", "TOML", "a = 0\nb = 1\n", "x1"),
    ("csv", "CSV", "a,b\n0,1\n2,3\n", "1,1"),
    ("tsv", "CSV", "a\tb\n0\t1\n2\t3\n", "1\t1"),
    ("xml", "XML", "<a>\n1\n</a>\n", "</b>"),
    ("rs", "Rust", "fn f() {\n    g(1);\n}\n", "1 1"),
    ("c", "C", "void f(void) {\n    g(1);\n}\n", "1 1"),
    ("py", "Python", "def f():\n    g(1)\n", "1 1"),
    ("js", "JavaScript", "function f() {\n  g(1);\n}\n", "1 1"),
    ("ts", "TypeScript", "function f(): void {\n  g(1);\n}\n", "1 1"),
    ("tsx", "TSX", "const a = <b/>;\ng(1);\n", "1 1"),
    ("go", "Go", "package a\nvar b = g(1)\n", "1 1"),
    ("java", "Java", "class A {\n  int b = g(1);\n}\n", "1 1"),
];

fn warning(receipt: &Value) -> &str {
    receipt["entries"][0]["warning"].as_str().unwrap_or_default()
}

#[test]
fn only_the_edit_that_breaks_an_entry_is_warned_of_with_the_position() {
    let world = world();
    let mut http = world.client();
    for (extension, name, text, breaking) in SAMPLES {
        let uri = format!("a.{extension}");
        world.write(&uri, text.replace('1', "7").replace('\n', "\r\n"));
        let mut edit = |old: &str, content: &str| {
            let request = json!({"uri": uri, "old": old, "content": content});
            warning(&http.expect(200, "edit", request)).to_owned()
        };
        assert_eq!(edit("7", "1"), "", "{name} is still sound");
        let (said, expected) =
            (edit("1", breaking), format!("It no longer parses as {name}, at line 2, column "));
        assert!(said.starts_with(&expected), "{name}: {said}");
        let worse = breaking.replace('1', "9").replace('b', "c");
        assert_eq!(edit(breaking, &worse), "", "{name} was broken already");
        assert_eq!(edit(&worse, "1"), "", "{name} is mended");
    }
}

#[test]
fn texts_that_cannot_be_broken_and_new_entries_get_no_warning() {
    let world = world_with(&[("a.html", "<p>1</p>"), ("a.md", "# 1"), ("a.txt", "[1]")]);
    let mut http = world.client();
    for uri in ["a.html", "a.md", "a.txt"] {
        let request = json!({"uri": uri, "old": "1", "content": "</b><\""});
        assert_eq!(warning(&http.expect(200, "edit", request)), "");
    }
    assert_eq!(warning(&http.expect(201, "edit", json!({"uri": "a.json", "content": "{"}))), "");
}

#[test]
fn a_trailing_comma_is_warned_of_only_where_json_was_strict_and_must_be() {
    let world = world();
    let mut http = world.client();
    for (uri, text, is_warned) in [
        ("package.json", "[1]", true),
        ("lenient.json", "[1] // c", false),
        ("tsconfig.json", "[1]", false),
        ("a.jsonc", "[1]", false),
    ] {
        world.write(uri, text);
        let receipt = http.expect(200, "edit", json!({"uri": uri, "old": "1", "content": "1,"}));
        assert_eq!(
            warning(&receipt).contains("strict JSON, at line 1, column 3"),
            is_warned,
            "{receipt}"
        );
    }
}

#[test]
fn every_way_of_changing_an_entry_warns() {
    let world = world();
    let mut http = world.client();
    for (op, request) in [
        ("edit", json!({"uri": "a.json", "content": "{", "overwrite": true})),
        ("edit", json!({"uri": "a.json", "scope": "-1", "content": "x"})),
        ("edit", json!({"uri": "a.json", "scope": "3", "content": "", "dry_run": true})),
        ("copy", json!({"from": "b", "to": "a.json", "overwrite": true})),
        ("move", json!({"from": "b", "to": "a.json", "overwrite": true})),
        ("copy", json!({"from": "b", "to": "a.json", "to_scope": "2"})),
        ("move", json!({"from": "a.json", "from_scope": "3", "to": "b", "to_scope": "0"})),
    ] {
        world.write("a.json", "[\n1\n]\n");
        world.write("b", "x\n");
        let receipt = http.expect(200, op, request.clone()).to_string();
        assert_eq!(
            receipt.matches("no longer parses as JSON").count(),
            1,
            "{op} {request}: {receipt}"
        );
    }
}

#[test]
fn the_command_line_and_a_model_are_told_too_even_in_a_dry_run() {
    let world = world();
    let (mut mcp, said) = (world.mcp(&[]), "It no longer parses as JSON, at line 1, column 2");
    for dry_run in [false, true] {
        world.write("a.json", "[1]");
        let request = json!({"uri": "a.json", "old": "1", "content": "x", "dry_run": dry_run});
        let result = mcp.tool("edit", request);
        assert!(!result.is_error && result.text.contains(said), "{result:?}");
    }
    let edit = ["edit", "a.json", "--old", "1", "--content", "x"];
    let dry = world.cli(&[&edit[..], &["--dry-run"]].concat());
    assert!(dry.stderr.contains(said) && !dry.text().contains(said), "{dry:?}");
    assert!(output(&world, &edit).contains(said));
}

#[test]
fn an_entry_of_no_known_syntax_is_checked_as_what_it_was() {
    let world = world();
    let mut http = world.client();
    let long = format!("{{\"a\": \"{}\", \"b\": 1}}", "é".repeat(9000));
    for (uri, text, format) in [
        ("a.csproj", "\u{FEFF}<Project>1</Project>", Some("XML")),
        ("a.plist", "<!DOCTYPE plist SYSTEM 'p.dtd'>\n<plist>1</plist>", Some("XML")),
        (".eslintrc", "{\"a\": 1} // c", Some("JSON")),
        ("composer.lock", &long, Some("JSON")),
        ("a.ini", "[a]\nb = 1\n", None),
        ("a.vue", "<script>1</script>", None),
        ("a.php", "<p>1</p>", None),
        ("page", "<html>1</html>", None),
    ] {
        world.write(uri, text);
        let receipt = http.expect(200, "edit", json!({"uri": uri, "old": "1", "content": "<"}));
        let named = warning(&receipt).strip_prefix("It no longer parses as ");
        assert_eq!(named.and_then(|rest| rest.split(',').next()), format, "{uri}");
    }
}
