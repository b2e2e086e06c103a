//! The properties that the targets assert, whatever their input.

pub mod data;
pub mod markup;

use std::{cell::Cell, ops::Range};

use urifs_query::{Error, Format, Fuel, Query};

/// A hit, spelled out.
#[derive(PartialEq, Debug)]
pub struct Row {
    pub span: Option<Range<usize>>,
    pub locator: String,
    pub text: String,
}

/// More hits than this, or a longer text, would only slow the search down.
const MOST_ROWS: usize = 400;
const LONGEST_TEXT: usize = 1 << 16;

/// Says to stop once it has been asked that often. Unlike a clock, it does so on every run alike.
pub fn stop_after(times: usize) -> impl Fn() -> bool {
    let asked = Cell::new(0);
    move || asked.replace(asked.get() + 1) >= times
}

/// A range that could be the scope of an edit.
#[track_caller]
pub fn check_span(source: &str, span: &Range<usize>) {
    assert!(source.get(span.clone()).is_some(), "{span:?} is no range of characters");
    for at in [span.start, span.end] {
        let splits = source[..at].ends_with('\r') && source[at..].starts_with('\n');
        assert!(!splits, "{span:?} splits a CRLF");
    }
}

pub fn check_error(source: &str, pattern: &str, error: &Error) {
    match error {
        Error::Syntax { at, .. } | Error::Limit { at, .. } => {
            assert!(source.is_char_boundary(*at), "{error:?}")
        }
        Error::Pattern { at, .. } | Error::Prefix { at, .. } => {
            assert!(pattern.is_char_boundary(*at), "{error:?}")
        }
        _ => {}
    }
}

/// What a pattern selects, with its spans checked. `None` if it is refused, or is too much work.
pub fn select(format: Format, source: &str, pattern: &str) -> Option<Vec<Row>> {
    let check = |error: Box<Error>| check_error(source, pattern, &error);
    let query = Query::new(format.dialect(), pattern).map_err(check).ok()?;
    let mut hits = query.run(format, source, &Fuel::new(&stop_after(4))).map_err(check).ok()?;
    let count = Some(hits.count()).filter(|count| *count <= MOST_ROWS)?;
    let row = |index| {
        let mut row = Row { span: hits.span(index), locator: String::new(), text: String::new() };
        row.span.iter().for_each(|span| check_span(source, span));
        hits.locator(index, &mut row.locator);
        hits.text(index, LONGEST_TEXT, &mut row.text);
        (row.text.len() <= LONGEST_TEXT).then_some(row)
    };
    (0..count).map(row).collect()
}

/// A few rows, each with what its locator selects. Each of them takes another parse.
fn relocated<'r>(
    format: Format,
    source: &str,
    rows: &'r [Row],
) -> impl Iterator<Item = (&'r Row, Vec<Row>)> {
    rows.iter().rev().step_by(1 + rows.len() / 5).filter_map(move |row| {
        if let Err(error) = Query::new(format.dialect(), &row.locator) {
            panic!("{row:?}: {error}");
        }
        Some((row, select(format, source, &row.locator)?))
    })
}

/// An input's first line, and the rest of it or else `otherwise`.
pub fn pattern_and_source<'i>(input: &'i str, otherwise: &'i str) -> (&'i str, &'i str) {
    let (pattern, source) = input.split_once('\n').unwrap_or((input, ""));
    (pattern, if source.is_empty() { otherwise } else { source })
}
