//! JSON, against `serde_json` where it is strict.

#![no_main]

use urifs_fuzz::data::{check_document, check_json_regions, check_query, is_strict_json, value};
use urifs_query::{Format, Fuel};

libfuzzer_sys::fuzz_target!(|source: &str| {
    check_json_regions(source, &check_document(Format::Json, source));
    let is_strict = Format::Json.check(source, &Fuel::new(&|| false)) == Ok(None);
    assert_eq!(is_strict, is_strict_json(source));
    if let Some(theirs) = value(source) {
        assert_eq!(value(&check_query(Format::Json, source, "$")[0].text), Some(theirs));
    }
});
