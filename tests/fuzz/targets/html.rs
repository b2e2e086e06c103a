//! The spans that are measured for HTML, wherever the pieces that it is read in end.

#![no_main]

use urifs_fuzz::markup::{all_nodes, check_document};
use urifs_query::Format;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let rows = check_document(Format::Html, source);
    // This puts the end of the first piece in the middle of the source.
    let padding = format!("<!--{}-->", " ".repeat(4089usize.saturating_sub(source.len() / 2)));
    let padded = all_nodes(Format::Html, &format!("{padding}{source}"));
    for (row, padded) in rows.into_iter().zip(padded.into_iter().skip(1)) {
        let moved = row.span.map(|span| span.start + padding.len()..span.end + padding.len());
        assert_eq!((moved, row.text), (padded.span, padded.text), "{}", row.locator);
    }
});
