//! JSONPath, and the formats that it reads.

use serde::de::IgnoredAny;
use serde_json::Value;
use urifs_query::{Format, Fuel, top_keys};

use crate::{Row, check_span, relocated, select, stop_after};

/// By the grammar alone, so that no number is too large and no nesting too deep.
pub fn is_strict_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

pub fn value(json: &str) -> Option<Value> {
    serde_json::from_str(json).ok()
}

pub fn check_query(format: Format, source: &str, pattern: &str) -> Vec<Row> {
    let rows = select(format, source, pattern).unwrap_or_default();
    for row in &rows {
        assert!(row.span.is_some() && is_strict_json(&row.text), "{row:?}");
    }
    // A name that occurs twice, or a second YAML document, gives a locator more rows than one.
    for (row, found) in relocated(format, source, &rows) {
        assert!(found.contains(row), "{row:?} is not among {found:?}");
    }
    rows
}

/// Checks each node, and gives those below the root.
pub fn check_document(format: Format, source: &str) -> Vec<Row> {
    for (span, _) in top_keys(format, source, &Fuel::new(&stop_after(4))).unwrap_or_default() {
        check_span(source, &span);
    }
    check_query(format, source, "$");
    check_query(format, source, "$..*")
}

/// In JSON the source of each node is a document with that node's value.
pub fn check_json_regions(source: &str, rows: &[Row]) {
    for row in rows {
        let region = &source[row.span.clone().unwrap()];
        assert_eq!(region, region.trim());
        assert_eq!(select(Format::Json, region, "$").expect(region)[0].text, row.text);
    }
}
