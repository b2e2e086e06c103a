//! A query's rows say where their nodes are written, in every format, line ending and encoding.

use std::ops::Range;

use serde_json::{Value, json};
use urifs_test_support::Http;

use crate::{
    fixture::*,
    query::*,
    structured::{Document, Node},
};

const EXTENSIONS: [&str; 8] = ["json", "jsonc", "jsonl", "yaml", "toml", "csv", "xml", "html"];

fn is_markup(uri: &str) -> bool {
    uri.ends_with(".xml") || uri.ends_with(".html")
}

/// The row of each of a document's nodes.
fn find_all<'d>(http: &mut Http, uri: &str, document: &'d Document) -> Vec<(&'d Node, Value)> {
    let mut find = |request| rows(&http.expect(200, "find", request)).to_vec();
    let mut nodes: Vec<_> = document.nodes.iter().collect();
    let found = if is_markup(uri) {
        find(xpath(uri, "//node() | //@*"))
    } else {
        let mut found = [find(jsonpath(uri, "$")), find(jsonpath(uri, "$..*"))].concat();
        found.sort_by(|one, other| string(&one["locator"]).cmp(string(&other["locator"])));
        nodes.sort_by_key(|node| &node.path);
        found
    };
    assert_eq!(found.len(), nodes.len());
    nodes.into_iter().zip(found).collect()
}

fn check_rows(extension: &str) {
    let (world, uri) = (world(), &format!("a.{extension}"));
    let mut http = world.client();
    for seed in 0..24 {
        let document = Document::new(extension, seed);
        println!("seed {seed}: {:?}", document.text);
        world.write(uri, document.bytes());
        for (node, row) in find_all(&mut http, uri, &document) {
            assert_eq!(row["region"], document.region(&node.span), "{row}");
            let read = http.expect(200, "read", json!({"uri": uri, "scope": row["region"]}));
            assert_eq!(read["content"], document.text[node.span.clone()], "{row}");
            let query = if is_markup(uri) { xpath } else { jsonpath };
            let again = http.expect(200, "find", query(uri, string(&row["locator"])));
            assert_eq!(again["rows"], json!([row]));
            if !is_markup(uri) {
                assert_eq!(
                    (string(&row["locator"]), &values(&again)[0]),
                    (&*node.path, &node.value)
                );
            }
        }
    }
}

#[test]
fn a_json_row_has_its_nodes_source_and_a_locator_that_selects_it() {
    ["json", "jsonc", "jsonl"].into_iter().for_each(check_rows);
}

#[test]
fn a_yaml_row_has_its_nodes_source_and_a_locator_that_selects_it() {
    check_rows("yaml");
}

#[test]
fn a_toml_row_has_its_nodes_source_and_a_locator_that_selects_it() {
    check_rows("toml");
}

#[test]
fn a_csv_row_has_its_nodes_source_and_a_locator_that_selects_it() {
    check_rows("csv");
}

#[test]
fn an_xml_row_has_its_nodes_source_and_a_locator_that_selects_it() {
    check_rows("xml");
}

#[test]
fn an_html_row_has_its_nodes_source_and_a_locator_that_selects_it() {
    check_rows("html");
}

fn replacement(row: &Value, content: &str) -> Value {
    let scope = format!("{}@{}", string(&row["region"]), string(&row["rev"]));
    json!({"uri": row["uri"], "scope": scope, "content": content})
}

#[test]
fn one_batch_replaces_regions_in_every_format_and_keeps_every_other_byte() {
    let (world, mut rng) = (world(), fastrand::Rng::with_seed(0));
    let (mut http, mut edits, mut expected) = (world.client(), Vec::new(), Vec::new());
    for (extension, seed) in EXTENSIONS.iter().flat_map(|name| (24..40).map(move |n| (name, n))) {
        let (uri, document) = (format!("{seed}.{extension}"), Document::new(extension, seed));
        world.write(&uri, document.bytes());
        let (mut found, mut spans) = (find_all(&mut http, &uri, &document), Vec::new());
        rng.shuffle(&mut found);
        for (Node { span, .. }, row) in found.into_iter().take(6) {
            if spans.iter().all(|it: &&Range<_>| it.end < span.start || span.end < it.start) {
                spans.push(span);
                edits.push(replacement(&row, "«😀»"));
            }
        }
        spans.sort_by_key(|span| span.start);
        let mut text = document.text.clone();
        spans.into_iter().rev().for_each(|span| text.replace_range(span.clone(), "«😀»"));
        expected.push((uri, document.encoding.encode(&text)));
    }
    http.expect(200, "edit", json!({"edits": edits}));
    for (uri, bytes) in expected {
        assert!(world.read(&uri) == bytes, "{uri}");
    }
}

#[test]
fn a_dependency_is_raised_in_200_manifests_and_their_comments_survive() {
    let manifests = [
        ("Cargo.toml", "[dependencies] # é\r\nserde   =  @ # pinned\r\nserde_json = \"1.0\"\r\n"),
        ("Cargo.toml", "dependencies.serde = @\n[dev-dependencies]\nserde = \"1.0\""),
        ("package.json", "{\n\t// 😀\n\t\"dependencies\": {\"serde\" : @ /* \"1.0\" */,},\n}\n"),
        ("pubspec.yaml", "\u{FEFF}dependencies:\n  # serde: \"1.0\"\n  serde: &v @  # 漢\nx: *v\n"),
    ];
    let world = world();
    let all = || {
        (0..200)
            .zip(manifests.iter().cycle())
            .map(|(n, (name, text))| (format!("{n}/{name}"), text))
    };
    all().for_each(|(path, text)| drop(world.write(path, text.replace('@', "\"1.0\""))));
    let mut http = world.client();
    let found = http.expect(200, "find", jsonpath(".", "$.dependencies.serde"));
    let edits: Vec<_> = rows(&found).iter().map(|row| replacement(row, "\"1.0.200\"")).collect();
    let receipt = http.expect(200, "edit", json!({"edits": edits}));
    assert!(!receipt.to_string().contains("warning"), "{receipt}");
    for (path, text) in all() {
        assert_eq!(String::from_utf8(world.read(path)).unwrap(), text.replace('@', "\"1.0.200\""));
    }
}
