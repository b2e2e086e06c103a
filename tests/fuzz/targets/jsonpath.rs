//! A JSONPath on the first line, and perhaps a document after it.

#![no_main]

use urifs_fuzz::{data::check_query, pattern_and_source};
use urifs_query::Format;

const DOCUMENT: &str = include_str!("../seeds/json/values");

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, source) = pattern_and_source(input, DOCUMENT);
    check_query(Format::Json, source, pattern);
});
