//! CSV, in which the source of a field spells its value.

#![no_main]

use urifs_fuzz::data::{check_document, value};
use urifs_query::Format;

libfuzzer_sys::fuzz_target!(|source: &str| {
    for row in [Format::Csv, Format::Tsv].iter().flat_map(|format| check_document(*format, source))
    {
        let region = &source[row.span.clone().unwrap()];
        if let Some(field) = value(&row.text).unwrap().as_str() {
            assert_eq!(region.replace('"', ""), field.replace('"', ""), "{row:?}");
        }
    }
});
