//! TOML as a tree of spans.

#![no_main]

use urifs_fuzz::data::check_document;
use urifs_query::Format;

libfuzzer_sys::fuzz_target!(|source: &str| {
    check_document(Format::Toml, source);
});
