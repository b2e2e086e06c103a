//! Lines and columns of decoded text.

use std::{borrow::Cow, cell::OnceCell, ops::Range};

use crate::{Extent, Position, RangeError, Region};

/// What ends a line in one text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Breaks {
    /// LF or CRLF. A lone CR is a character.
    Lf,
    /// CR, in a text with no LF at all.
    Cr,
}

impl Breaks {
    pub fn of(text: &str) -> Self {
        let has = |byte| memchr::memchr(byte, text.as_bytes()).is_some();
        if !has(b'\n') && has(b'\r') { Self::Cr } else { Self::Lf }
    }

    /// The last byte of every line ending.
    pub fn byte(self) -> u8 {
        match self {
            Self::Lf => b'\n',
            Self::Cr => b'\r',
        }
    }

    pub fn count(self, bytes: &[u8]) -> u64 {
        bytecount::count(bytes, self.byte()) as u64
    }

    /// The offset at which the line that holds `at` starts.
    pub fn line_start(self, text: &str, at: usize) -> usize {
        memchr::memrchr(self.byte(), &text.as_bytes()[..at]).map_or(0, |ending| ending + 1)
    }

    /// The offset after the ending of the line that holds `at`.
    pub fn line_end(self, text: &str, at: usize) -> usize {
        memchr::memchr(self.byte(), &text.as_bytes()[at..]).map_or(text.len(), |end| at + end + 1)
    }

    /// Splits one line from its ending.
    pub fn split(self, line: &str) -> (&str, &str) {
        let ending = match (self, line.as_bytes()) {
            (Self::Lf, [.., b'\r', b'\n']) => 2,
            (Self::Lf, [.., b'\n']) | (Self::Cr, [.., b'\r']) => 1,
            _ => 0,
        };
        line.split_at(line.len() - ending)
    }

    /// The lines of `text`, with their endings.
    pub fn lines(self, text: &str) -> impl Iterator<Item = &str> {
        let mut start = 0;
        let ends = memchr::memchr_iter(self.byte(), text.as_bytes()).map(|ending| ending + 1);
        ends.chain([text.len()])
            .map(move |end| &text[std::mem::replace(&mut start, end)..end])
            .filter(|line| !line.is_empty())
    }
}

/// Walks a text that may arrive in pieces, none of which splits a CRLF.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub breaks: Breaks,
    pub at: Position,
}

impl Cursor {
    pub fn new(breaks: Breaks, at: Position) -> Self {
        Self { breaks, at }
    }

    pub fn pass(&mut self, piece: &str) {
        let last = self.breaks.line_start(piece, piece.len());
        if last > 0 {
            self.at = Position::line_start(self.at.line + self.breaks.count(piece.as_bytes()));
        }
        self.at.column += piece[last..].chars().count() as u64;
    }

    /// Walks to `target`, or to the end of its line if that comes first, and gives the offset.
    /// `None` means that the piece ended before either.
    pub fn seek(&mut self, piece: &str, target: Position) -> Option<usize> {
        let mut offset = 0;
        if self.at.line < target.line {
            let ahead = target.line - self.at.line;
            let ending = (self.breaks.count(piece.as_bytes()) >= ahead).then(|| {
                memchr::memchr_iter(self.breaks.byte(), piece.as_bytes()).nth(ahead as usize - 1)
            });
            let Some(ending) = ending.flatten() else {
                self.pass(piece);
                return None;
            };
            offset = ending + 1;
            self.at = Position::line_start(target.line);
        }
        if self.at >= target {
            return Some(offset);
        }
        let (line, ending) = self.breaks.split(&piece[offset..self.breaks.line_end(piece, offset)]);
        let (ahead, columns) = (target.column - self.at.column, line.chars().count() as u64);
        if ahead < columns {
            self.at = target;
            return line.char_indices().nth(ahead as usize).map(|(at, _)| offset + at);
        }
        self.at.column += columns;
        (ahead == columns || !ending.is_empty()).then_some(offset + line.len())
    }
}

/// The distance between the marks that make a look-up cost the same anywhere in a text.
const STRIDE: usize = 2048;

/// A decoded text, or a run of whole lines from one, with look-ups between offsets and positions.
pub struct Lines<'a> {
    text: Cow<'a, str>,
    origin: Cursor,
    marks: OnceCell<Vec<(usize, Position)>>,
}

impl<'a> Lines<'a> {
    pub fn new(text: Cow<'a, str>, breaks: Breaks, first_line: u64) -> Self {
        let origin = Cursor::new(breaks, Position::line_start(first_line));
        Self { text, origin, marks: OnceCell::new() }
    }

    pub fn whole(text: Cow<'a, str>) -> Self {
        let breaks = Breaks::of(&text);
        Self::new(text, breaks, 1)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn breaks(&self) -> Breaks {
        self.origin.breaks
    }

    pub fn first_line(&self) -> u64 {
        self.origin.at.line
    }

    pub fn extent(&self) -> Extent {
        let endings = self.breaks().count(self.text.as_bytes());
        let terminated =
            self.text.bytes().next_back().is_none_or(|last| last == self.breaks().byte());
        Extent { lines: self.first_line() + endings - u64::from(terminated), terminated }
    }

    fn marks(&self) -> &[(usize, Position)] {
        self.marks.get_or_init(|| {
            let (mut cursor, mut start) = (self.origin, 0);
            let mut marks = vec![(0, cursor.at)];
            while start < self.text.len() {
                let mut end = self.text.ceil_char_boundary(start + STRIDE);
                end += usize::from(self.text.as_bytes().get(end) == Some(&b'\n'));
                cursor.pass(&self.text[start..end]);
                marks.push((end, cursor.at));
                start = end;
            }
            marks
        })
    }

    pub fn position(&self, offset: usize) -> Position {
        self.position_near(None, offset)
    }

    /// The same, and quicker if a `known` offset with its position comes shortly before.
    pub fn position_near(&self, known: Option<(usize, Position)>, offset: usize) -> Position {
        let near = known.filter(|(start, _)| (*start..start + STRIDE).contains(&offset));
        let (start, at) = near.unwrap_or_else(|| {
            let marks = self.marks();
            marks[marks.partition_point(|mark| mark.0 <= offset) - 1]
        });
        let mut cursor = Cursor::new(self.breaks(), at);
        cursor.pass(&self.text[start..offset]);
        cursor.at
    }

    pub fn region(&self, range: &Range<usize>) -> Region {
        Region { start: self.position(range.start), end: self.position(range.end) }
    }

    /// The offset of `target`, clamped to its line and to the text, and the position there.
    pub fn locate(&self, target: Position) -> (usize, Position) {
        let marks = self.marks();
        let mark = marks.partition_point(|mark| mark.1 <= target).saturating_sub(1);
        let (start, at) = marks[mark];
        let end = marks.get(mark + 1).map_or(start, |next| next.0);
        let mut cursor = Cursor::new(self.breaks(), at);
        let offset = cursor.seek(&self.text[start..end], target).map_or(end, |found| start + found);
        (offset, cursor.at)
    }

    pub fn range(&self, region: Region) -> Result<Range<usize>, RangeError> {
        let (start, at) = self.locate(region.start);
        if at.line == region.start.line && at != region.start {
            return Err(RangeError::PastLineEnd(at));
        }
        Ok(start..self.locate(region.end).0)
    }

    /// The lines from `first` on, without their endings.
    pub fn from(&self, first: u64) -> impl Iterator<Item = &str> {
        let (start, _) = self.locate(Position::line_start(first));
        self.breaks().lines(&self.text[start..]).map(|line| self.breaks().split(line).0)
    }
}

/// A text with every line ending as one LF, so that one pattern fits all endings.
pub struct Flat<'a> {
    pub text: Cow<'a, str>,
    /// The offsets in `text` of the LFs that lost a CR.
    shortened: Vec<usize>,
}

impl<'a> Flat<'a> {
    pub fn new(text: &'a str, breaks: Breaks) -> Self {
        if breaks == Breaks::Cr {
            return Self { text: text.replace('\r', "\n").into(), shortened: Vec::new() };
        }
        let (mut flat, mut shortened, mut start) = (String::new(), Vec::new(), 0);
        for at in memchr::memchr_iter(b'\r', text.as_bytes()) {
            if text.as_bytes().get(at + 1) == Some(&b'\n') {
                flat.reserve(text.len() - start);
                flat.push_str(&text[start..at]);
                shortened.push(flat.len());
                start = at + 1;
            }
        }
        if shortened.is_empty() {
            return Self::verbatim(text);
        }
        flat.push_str(&text[start..]);
        Self { text: flat.into(), shortened }
    }

    /// The text as it is.
    pub fn verbatim(text: &'a str) -> Self {
        Self { text: text.into(), shortened: Vec::new() }
    }

    /// Where a range of the flat text lies in the original. It never splits a CRLF.
    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        let offset = |at| at + self.shortened.partition_point(|ending| *ending < at);
        offset(range.start)..offset(range.end)
    }
}
