//! An XPath on the first line, and perhaps a document after it. Other ways to ask the same take other
//! ways through the evaluator, and must agree.

#![no_main]

use urifs_fuzz::{markup::check_nodes, pattern_and_source, select};
use urifs_query::Format;

const DOCUMENT: &str = include_str!("../seeds/xml/namespaces");

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, source) = pattern_and_source(input, DOCUMENT);
    let ask = |pattern: &str| select(Format::Xml, source, pattern);
    let Some(rows) = ask(pattern) else { return };
    let check = |pattern: String, expected: &str| {
        if let Some(answer) = ask(&pattern) {
            assert_eq!(answer[0].text, expected, "{pattern}");
        }
    };
    let first = rows.first().map_or("", |row| &row.text);
    check(format!("string({pattern})"), first);
    check(format!("count((/)[string({pattern}) = string(({pattern}))])"), "1");
    if rows.iter().all(|row| row.span.is_some()) {
        check_nodes(Format::Xml, source, &rows);
        check(format!("count(({pattern}) | ({pattern}))"), &rows.len().to_string());
        check(format!("count((/)[{pattern}])"), if rows.is_empty() { "0" } else { "1" });
        check(format!("string(({pattern})[last()])"), rows.last().map_or("", |row| &row.text));
    }
});
