//! Where the attributes' values are in the source of one start tag.

use std::ops::Range;

/// Each attribute's name as it is written, and its value without quotes. One that has no value gets
/// the point after its name.
pub(super) fn attributes(
    source: &str,
    tag: Range<usize>,
) -> impl Iterator<Item = (&str, Range<usize>)> {
    let bytes = &source.as_bytes()[..tag.end];
    let find = move |from: usize, ends: &dyn Fn(u8) -> bool| {
        (from..bytes.len()).find(|at| ends(bytes[*at])).unwrap_or(bytes.len())
    };
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    let mut at = find(tag.start, &|byte| is_space(byte) || matches!(byte, b'/' | b'>'));
    std::iter::from_fn(move || {
        let start = find(at, &|byte| !is_space(byte) && byte != b'/');
        bytes.get(start).filter(|byte| **byte != b'>')?;
        at = find(start + 1, &|byte| is_space(byte) || matches!(byte, b'/' | b'>' | b'='));
        let (name, equals) = (&source[start..at], find(at, &|byte| !is_space(byte)));
        if bytes.get(equals) != Some(&b'=') {
            return Some((name, at..at));
        }
        let start = find(equals + 1, &|byte| !is_space(byte));
        let Some(quote @ (b'"' | b'\'')) = bytes.get(start) else {
            at = find(start, &|byte| is_space(byte) || byte == b'>');
            return Some((name, start..at));
        };
        let end = find(start + 1, &|byte| byte == *quote);
        at = end + 1;
        Some((name, start + 1..end))
    })
}
