//! JSON Lines, against `serde_json` where each line is strict.

#![no_main]

use urifs_fuzz::data::{check_document, check_json_regions, check_query, value};
use urifs_query::Format;

libfuzzer_sys::fuzz_target!(|source: &str| {
    check_json_regions(source, &check_document(Format::JsonLines, source));
    let lines = source.split(['\r', '\n']).filter(|line| !line.is_empty());
    if let Some(theirs) = lines.map(value).collect::<Option<Vec<_>>>()
        && let Some(ours) = value(&check_query(Format::JsonLines, source, "$")[0].text)
    {
        assert_eq!(ours.as_array(), Some(&theirs));
    }
});
