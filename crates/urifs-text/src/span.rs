//! A scope held against the size of a text: negatives counted, ends clamped, the rest refused.

use std::ops::Range;

use crate::{Position, RangeError, Region, Scope};

/// The size of a text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Extent {
    pub lines: u64,
    /// The text is empty or its last line has an ending.
    pub terminated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    Read,
    Write,
}

/// A scope that is valid in some text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Span {
    /// Both are included. On an empty text this is `1, 0`.
    Lines(u64, u64),
    Region(Region),
    Start,
    End,
}

impl Span {
    /// The text that the span covers. Line endings are part of a span of lines.
    pub fn region(self, extent: Extent) -> Region {
        match self {
            Self::Lines(first, last) => {
                Region { start: Position::line_start(first), end: Position::line_start(last + 1) }
            }
            Self::Region(region) => region,
            Self::Start => Region::point(Position::line_start(1)),
            Self::End => Region::point(Position::line_start(extent.lines + 1)),
        }
    }

    /// What is left of the span from `at` on.
    pub fn rest(self, at: Position, extent: Extent) -> Scope {
        match self {
            Self::Lines(_, last) if at.column == 1 => Scope::Range(at.line as i64, last as i64),
            _ => Scope::Region(Region { start: at, end: self.region(extent).end }),
        }
    }
}

impl Scope {
    pub fn span(self, extent: Extent, purpose: Purpose) -> Result<Span, RangeError> {
        match (self, purpose) {
            (Self::Start, Purpose::Read) => Err(RangeError::Point("0", "1,20")),
            (Self::End, Purpose::Read) => Err(RangeError::Point("-1", "-1,-1")),
            (Self::Start, Purpose::Write) => Ok(Span::Start),
            (Self::End, Purpose::Write) => Ok(Span::End),
            (Self::Range(0, _), Purpose::Write) => Err(RangeError::Zero),
            (Self::Range(first, last), _) => {
                let range = count(first, last, extent.lines)?;
                Ok(Span::Lines(range.start + 1, range.end))
            }
            (Self::Region(region), _) => clamp(region, extent).map(Span::Region),
        }
    }

    /// The offsets that the scope selects among `size` bytes, or `None` for a region.
    pub fn bytes(self, size: u64) -> Option<Result<Range<u64>, RangeError>> {
        if let Self::Region(_) = self {
            return None;
        }
        let extent = Extent { lines: size, terminated: true };
        let region = self.span(extent, Purpose::Read).map(|span| span.region(extent));
        Some(region.map(|region| region.start.line - 1..region.end.line - 1))
    }
}

fn count(first: i64, last: i64, total: u64) -> Result<Range<u64>, RangeError> {
    let absolute = |number: i64| match number {
        ..0 => (total + 1).saturating_sub(number.unsigned_abs()),
        _ => number.unsigned_abs(),
    };
    let (start, end) = (absolute(first).max(1), absolute(last));
    if total == 0 && start == 1 && last != 0 {
        Ok(0..0)
    } else if start > total {
        Err(RangeError::PastEnd)
    } else if end < start {
        Err(RangeError::Inverted)
    } else {
        Ok(start - 1..end.min(total))
    }
}

fn clamp(Region { start, end }: Region, extent: Extent) -> Result<Region, RangeError> {
    let last = match extent.terminated {
        true => Position::line_start(extent.lines + 1),
        false => Position::new(extent.lines, Position::LINE_END),
    };
    if [start.line, start.column, end.line, end.column].contains(&0) {
        Err(RangeError::Zero)
    } else if start > last {
        Err(RangeError::PastEnd)
    } else if end < start {
        Err(RangeError::Inverted)
    } else {
        Ok(Region { start, end: end.min(last) })
    }
}
