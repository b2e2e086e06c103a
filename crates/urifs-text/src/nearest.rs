//! When `old` does not occur: the text that comes nearest, and how it differs. This only informs;
//! no edit ever lands on it.

use std::ops::Range;

use memchr::memmem;

use crate::{Flat, Lines, Position, Region};

#[derive(Debug, PartialEq, Eq)]
pub struct Nearest {
    pub region: Region,
    /// Where the two part.
    pub at: Position,
    /// What `old` has there.
    pub expected: Option<char>,
    /// What the text has there.
    pub found: Option<char>,
}

pub(crate) fn nearest(lines: &Lines, within: Range<usize>, old: &str) -> Option<Nearest> {
    let flat = Flat::new(&lines.as_str()[within.clone()], lines.breaks());
    let (text, old) = (&*flat.text, &*old.replace("\r\n", "\n"));
    let start = same_but_for_looks(text, old).or_else(|| longest_end(text, old))?;
    let pairs = old.chars().zip(text[start..].chars());
    let same: usize = pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let original = |range| {
        let Range { start, end } = flat.original(range);
        within.start + start..within.start + end
    };
    Some(Nearest {
        region: lines.region(&original(start..text.ceil_char_boundary(start + old.len()))),
        at: lines.position(original(start..start + same).end),
        expected: old[same..].chars().next(),
        found: text[start + same..].chars().next(),
    })
}

/// Where `old` starts in `text` if spacing, case and the style of quotes and dashes do not count.
fn same_but_for_looks(text: &str, old: &str) -> Option<usize> {
    fn folded(text: &str) -> impl Iterator<Item = (usize, char)> {
        let visible =
            |c: char| !c.is_whitespace() && !matches!(c, '\u{200B}'..='\u{200D}' | '\u{FEFF}');
        text.char_indices().filter(move |(_, c)| visible(*c)).map(|(at, c)| match c {
            '‘' | '’' | '“' | '”' | '"' => (at, '\''),
            '‐'..='―' | '−' => (at, '-'),
            _ => (at, c.to_ascii_lowercase()),
        })
    }
    let fold = |text| folded(text).map(|(_, c)| c).collect::<String>();
    let (haystack, needle) = (fold(text), Some(fold(old)).filter(|needle| !needle.is_empty())?);
    let before = haystack[..memmem::find(haystack.as_bytes(), needle.as_bytes())?].chars().count();
    let (start, _) = folded(text).nth(before)?;
    let blank = |c: char| c.is_whitespace() && c != '\n';
    Some(if old.starts_with(blank) { text[..start].trim_end_matches(blank).len() } else { start })
}

/// Where `old` would start in `text`, going by its longest prefix or suffix that occurs.
fn longest_end(text: &str, old: &str) -> Option<usize> {
    let longest = |part: &dyn Fn(usize) -> Range<usize>| {
        let (mut best, mut low, mut high) = (None, 1, old.len().min(text.len()));
        while low <= high {
            let length = low.midpoint(high);
            match memmem::find(text.as_bytes(), &old.as_bytes()[part(length)]) {
                Some(at) => {
                    (best, low) =
                        (Some((length, at.saturating_sub(part(length).start))), length + 1)
                }
                None => high = length - 1,
            }
        }
        best
    };
    let (prefix, suffix) =
        (longest(&|length| 0..length), longest(&|length| old.len() - length..old.len()));
    let (length, start) = [suffix, prefix].into_iter().flatten().max_by_key(|found| found.0)?;
    (length >= 3).then(|| text.floor_char_boundary(start))
}
