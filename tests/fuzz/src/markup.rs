//! XPath, and the formats that it reads.

use std::collections::HashSet;

use urifs_query::Format;

use crate::{Row, relocated, select};

pub fn check_nodes(format: Format, source: &str, rows: &[Row]) {
    let locators: HashSet<_> = rows.iter().map(|row| &row.locator).collect();
    assert_eq!(locators.len(), rows.len(), "{rows:?}");
    for (row, found) in relocated(format, source, rows) {
        assert_eq!(found, std::slice::from_ref(row));
    }
}

pub fn all_nodes(format: Format, source: &str) -> Vec<Row> {
    select(format, source, "//node() | //@* | //namespace::*").unwrap_or_default()
}

/// Checks each node, and gives those below the root.
pub fn check_document(format: Format, source: &str) -> Vec<Row> {
    let rows = all_nodes(format, source);
    check_nodes(format, source, &rows);
    for row in &rows {
        let region = &source[row.span.clone().unwrap()];
        let step = row.locator.rsplit('/').next().unwrap();
        // Where the source needs no decoding it is the value, but for spaces: a DTD may normalize
        // them, and in HTML those after `</body>` join the last text.
        let is_plain = !region.contains(['&', '<', '%', '\0']);
        if is_plain && (step.starts_with("text()") || step.starts_with('@')) {
            let words = region.split_ascii_whitespace();
            assert!(words.eq(row.text.split_ascii_whitespace()), "{row:?} is at {region:?}");
        } else if step.starts_with("comment()") {
            assert!(region.starts_with(['<', '&']), "{row:?}");
        }
        if step.starts_with("text()") && !row.text.trim_ascii().is_empty() {
            for above in
                rows.iter().filter(|above| row.locator.starts_with(&format!("{}/", above.locator)))
            {
                let (outer, inner) = (above.span.as_ref().unwrap(), row.span.as_ref().unwrap());
                assert!(inner.end <= outer.end, "{row:?} ends after {above:?}");
            }
        }
    }
    rows
}
