//! Splices of one channel that can find their places again after other changes. They take room for
//! what they replace, and little more, however large the channel is.

use std::ops::Range;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use urifs_scheme::{Base, Bytes, Reader, Result};
use urifs_text::Region;

use crate::Tape;

/// A clue has up to this many lines, and bytes, on each side of its hunk.
const CONTEXT: (usize, usize) = (3, 400);
/// Clues are only made while checking them means searching no more than this.
const MOST_SEARCHED: usize = 256 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Patch {
    pub from: Base,
    pub to: Base,
    /// Where on the tape the hunks' bytes are, one after the other.
    pub tape: Range<u64>,
    pub hunks: Vec<Hunk>,
}

/// Its bytes are the context before, the text to replace, the context after, and the replacement.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hunk {
    /// The text's offset in `from`.
    pub at: u64,
    pub region: Region,
    lengths: [usize; 4],
    /// Amounts of context before and after, with each of which the text occurred only once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clues: Vec<(usize, usize)>,
}

/// A channel before or after some splices.
pub struct Side<'a> {
    pub base: Base,
    /// Those of the base's range.
    pub bytes: &'a [u8],
    /// For each splice, its range in `bytes` and its region.
    pub places: Vec<(Range<usize>, Region)>,
}

/// A patch whose bytes are not on a tape yet.
pub struct Draft {
    patch: Patch,
    bytes: Vec<u8>,
}

/// Where `needle` is, if it occurs exactly once.
fn only_place(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let finder = memmem::Finder::new(needle);
    let first = finder.find(haystack).filter(|_| !needle.is_empty())?;
    finder.find(&haystack[first + 1..]).is_none().then_some(first)
}

/// How much lies before and after a range, up to its own lines' ends and then `lines` more.
fn context(bytes: &[u8], range: &Range<usize>, lines: usize) -> (usize, usize) {
    let before = &bytes[range.start.saturating_sub(CONTEXT.1)..range.start];
    let after = &bytes[range.end..bytes.len().min(range.end + CONTEXT.1)];
    let endings = lines + usize::from(!bytes[..range.end].ends_with(b"\n"));
    let end = |last| memchr::memchr_iter(b'\n', after).nth(last).map_or(after.len(), |at| at + 1);
    (
        before.len() - memchr::memrchr_iter(b'\n', before).nth(lines).unwrap_or(0),
        endings.checked_sub(1).map_or(0, end),
    )
}

fn clues(bytes: &[u8], range: &Range<usize>) -> Vec<(usize, usize)> {
    let (least, most) = (context(bytes, range, 0), context(bytes, range, CONTEXT.0));
    let is_unique = |(before, after): &(usize, usize)| {
        only_place(bytes, &bytes[range.start - before..range.end + after]).is_some()
    };
    let mut clues = vec![most, (most.0, least.1), (least.0, most.1)];
    // A text that was deleted has no line of its own to be known by.
    match !range.is_empty() && is_unique(&least) {
        true => clues.push(least),
        false => clues.retain(is_unique),
    }
    clues
}

impl Draft {
    pub fn new(from: Side, to: Side) -> Self {
        let is_whole = from.base.range == (0..from.base.size);
        let has_clues =
            is_whole && from.places.len().saturating_mul(from.bytes.len()) <= MOST_SEARCHED;
        let (mut hunks, mut bytes) = (Vec::with_capacity(from.places.len()), Vec::new());
        for ((range, region), (replacement, _)) in from.places.into_iter().zip(to.places) {
            let clues = if has_clues { clues(from.bytes, &range) } else { Vec::new() };
            let (before, after) = clues.first().copied().unwrap_or_default();
            bytes.extend_from_slice(&from.bytes[range.start - before..range.end + after]);
            bytes.extend_from_slice(&to.bytes[replacement.clone()]);
            let (at, lengths) = (
                from.base.range.start + range.start as u64,
                [before, range.len(), after, replacement.len()],
            );
            hunks.push(Hunk { at, region, lengths, clues });
        }
        Self { patch: Patch { from: from.base, to: to.base, tape: 0..0, hunks }, bytes }
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Without a tape, the patch only tells its two sides apart.
    pub fn keep(self, tape: Option<&mut Tape>) -> Result<Patch> {
        Ok(match tape {
            Some(tape) => Patch { tape: tape.append(&self.bytes)?, ..self.patch },
            None => Patch { hunks: Vec::new(), ..self.patch },
        })
    }
}

impl Patch {
    /// Each hunk with its bytes.
    pub fn load(&self, tape: &Reader) -> std::io::Result<Vec<(&Hunk, Bytes)>> {
        let mut bytes = tape.range(self.tape.clone())?;
        let split = |hunk: &'_ Hunk| {
            Some(hunk.lengths.iter().sum())
                .filter(|length| *length <= bytes.len())
                .map(|length| bytes.split_to(length))
        };
        let parts: Option<Vec<_>> = self.hunks.iter().map(split).collect();
        Ok(self.hunks.iter().zip(parts.ok_or(std::io::ErrorKind::UnexpectedEof)?).collect())
    }
}

impl Hunk {
    pub fn text<'b>(&self, bytes: &'b [u8]) -> &'b [u8] {
        &bytes[self.lengths[0]..][..self.lengths[1]]
    }

    pub fn replacement<'b>(&self, bytes: &'b [u8]) -> &'b [u8] {
        &bytes[bytes.len() - self.lengths[3]..]
    }

    /// Whether its text, with all the lines that it is known by, now occurs more than once.
    pub fn is_doubled(&self, bytes: &[u8], changed: &[u8]) -> bool {
        let passage = &bytes[..bytes.len() - self.lengths[3]];
        !self.clues.is_empty() && memmem::find_iter(changed, passage).nth(1).is_some()
    }

    /// Where its text is in a changed channel, if each clue that still occurs once says the same.
    /// `size` is what the channel had.
    pub fn find(&self, bytes: &[u8], size: u64, changed: &[u8]) -> Option<usize> {
        let [start, length, ..] = self.lengths;
        let place = |(before, after): &(usize, usize)| {
            let clue = &bytes[start - before..start + length + after];
            let at = only_place(changed, clue)?;
            // At the channel's edges, a clue has no line ending to show that its lines are whole.
            let is_edge = |byte: Option<&u8>| matches!(byte, None | Some(b'\n' | b'\r'));
            let starts_well = self.at > *before as u64 || is_edge(changed[..at].last());
            let ends_well = self.at + ((length + after) as u64) < size
                || is_edge(clue.last())
                || is_edge(changed.get(at + clue.len()));
            (starts_well && ends_well).then_some(at + before)
        };
        let mut places = self.clues.iter().filter_map(place);
        places.next().filter(|first| places.all(|other| other == *first))
    }
}

#[cfg(test)]
mod tests {
    use urifs_text::Position;

    use super::*;

    /// Where the hunk for the text between `[` and `]` is found in `changed`.
    fn found(marked: &str, changed: &str) -> Option<usize> {
        let (text, range) =
            (marked.replace(['[', ']'], ""), marked.find('[')?..marked.find(']')? - 1);
        let side = || Side {
            base: Base { size: text.len() as u64, range: 0..text.len() as u64, hash: [0; 32] },
            bytes: text.as_bytes(),
            places: vec![(range.clone(), Region::point(Position::line_start(1)))],
        };
        let draft = Draft::new(side(), side());
        draft.patch.hunks[0].find(&draft.bytes, text.len() as u64, changed.as_bytes())
    }

    #[test]
    fn a_hunk_is_found_after_lines_around_it_have_changed() {
        assert_eq!(found("a\n[b\n]c\n", "new\na\nb\nc\n"), Some(6));
        assert_eq!(found("a\n[b\n]c\n", "A\nb\nC\n"), Some(2));
        assert_eq!(found("a\n[]c\n", "new\na\nc\n"), Some(6));
        assert_eq!(found("1\nx\n2\n[x\n]3\n", "0\n1\nx\n2\nx\n4\n"), Some(8));
    }

    #[test]
    fn a_hunk_is_not_taken_for_its_double() {
        assert_eq!(found("1\nx\n2\n[x\n]3\n", "1\nx\n2\ny\n3\n"), None);
        assert_eq!(found("a\n[b\n]c\n", "a\nb\nc\na\nb\nc\n"), None);
        assert_eq!(found("a\n[x = 1\n]c\n", "a\nmax = 1\nc\n"), None);
        assert_eq!(found("[x = 1\n]", "max = 1\n"), None);
        assert_eq!(found("a\n[x = 1]", "b\nx = 10"), None);
    }
}
