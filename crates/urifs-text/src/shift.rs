//! Maps a span through one of urifs' own edits, whose splices are known exactly.

use crate::{Position, Region, Span};

/// One splice: the region that it replaced, and where its new text ends in the new revision.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Shift {
    pub old: Region,
    pub new_end: Position,
}

/// A span that has no certain place in the new text. It was near this line.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Lost(pub u64);

impl Shift {
    /// Where a position that is not before the splice's end has gone.
    fn carry(&self, at: Position) -> Position {
        let (old, new) = (self.old.end, self.new_end);
        let line = at.line - old.line + new.line;
        match at.line == old.line && at.column < Position::LINE_END {
            true => {
                Position::new(line, (at.column - old.column + new.column).min(Position::LINE_END))
            }
            false => Position::new(line, at.column),
        }
    }
}

impl Span {
    /// The span after the splices of one edit, which are in order. Text inserted at a span's edge
    /// stays outside it, and a point stays after text inserted at it.
    pub fn shifted(self, shifts: &[Shift]) -> Result<Self, Lost> {
        let Region { start, end } = match self {
            Self::Start | Self::End => return Ok(self),
            Self::Lines(first, last) if last < first => return Err(Lost(first)),
            Self::Lines(first, last) => Region {
                start: Position::line_start(first),
                end: Position::new(last, Position::LINE_END),
            },
            Self::Region(region) => region,
        };
        let (before, after) =
            shifts.split_at(shifts.partition_point(|shift| shift.old.end <= start));
        let carry = |at| before.last().map_or(at, |shift| shift.carry(at));
        let moved = Region { start: carry(start), end: carry(end) };
        match self {
            _ if after.first().is_some_and(|shift| shift.old.start < end) => {
                Err(Lost(moved.start.line))
            }
            Self::Region(_) => Ok(Self::Region(moved)),
            // Something now stands before the first line's text, so that line has changed.
            _ if moved.start.column != 1 => Err(Lost(moved.start.line)),
            _ => Ok(Self::Lines(moved.start.line, moved.end.line)),
        }
    }
}
