//! Finds the exact occurrences of an edit's `old` text.

use std::{cell::OnceCell, ops::Range};

use crate::{Breaks, Flat};

/// The occurrences of `old` in `text`, in order, at most `most`. Unless `verbatim`, a bare LF in
/// `old` stands for any line ending, while a CRLF stands for itself.
pub(crate) fn occurrences<'t>(
    text: &'t str,
    flat: &OnceCell<Flat<'t>>,
    breaks: Breaks,
    old: &str,
    verbatim: bool,
    overlapping: bool,
    most: usize,
) -> Vec<Range<usize>> {
    let loose = !verbatim && Breaks::Lf.lines(old).any(|line| Breaks::Lf.split(line).1 == "\n");
    let (haystack, needle) = match loose {
        true => (flat.get_or_init(|| Flat::new(text, breaks)), Flat::new(old, Breaks::Lf)),
        false => (&Flat::verbatim(text), Flat::verbatim(old)),
    };
    let keeps_crlf = |found: &str| {
        let mut pairs = Breaks::Lf.lines(old).zip(breaks.lines(found));
        !loose || pairs.all(|(old, found)| !old.ends_with("\r\n") || found.ends_with("\r\n"))
    };
    let finder = memchr::memmem::Finder::new(needle.text.as_bytes());
    let (mut found, mut from) = (Vec::new(), 0);
    while found.len() < most
        && let Some(at) = haystack.text.as_bytes().get(from..).and_then(|rest| finder.find(rest))
    {
        let (start, end) = (from + at, from + at + needle.text.len());
        let range = haystack.original(start..end);
        let exact = keeps_crlf(&text[range.clone()]);
        from = if exact && !overlapping { end } else { start + 1 };
        found.extend(exact.then_some(range));
    }
    found
}
