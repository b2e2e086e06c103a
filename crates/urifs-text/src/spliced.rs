//! Splices that are given as bytes, as when an edit is taken back, seen as an edit of the text.

use std::ops::Range;

use crate::{Edited, Lines, Scope, Shift, Text};

impl Text<'_> {
    /// The splices are in order, apart and inside the bytes, and start and end on characters.
    pub fn spliced(&self, splices: Vec<(Range<usize>, Vec<u8>)>) -> Edited {
        let (old, mut new, mut ranges) =
            (self.as_str(), String::with_capacity(self.as_str().len()), Vec::new());
        let (mut in_bytes, mut in_text) = (self.bom(), 0);
        let mut advance = |to: usize| {
            let length = self.encoding().decode(&self.bytes()[in_bytes..to.max(in_bytes)]).len();
            (in_bytes, in_text) = (to.max(in_bytes), old.floor_char_boundary(in_text + length));
            in_text
        };
        let mut kept = 0;
        for (range, bytes) in &splices {
            let range = advance(range.start)..advance(range.end);
            new.push_str(&old[std::mem::replace(&mut kept, range.end)..range.start]);
            let start = new.len();
            new.push_str(&self.encoding().decode(bytes));
            ranges.push((range, start..new.len()));
        }
        new.push_str(&old[kept..]);
        let lines = Lines::new(new.into(), self.lines.breaks(), self.lines.first_line());
        let shift = |(old, new): &(Range<usize>, Range<usize>)| Shift {
            old: self.lines.region(old),
            new_end: lines.position(new.end),
        };
        let change = |(_, new): &(_, Range<usize>)| match lines.region(new) {
            whole if !new.is_empty() && (whole.start.column, whole.end.column) == (1, 1) => {
                Scope::Range(whole.start.line as i64, whole.last_line() as i64)
            }
            region => Scope::Region(region),
        };
        let (shifts, changes) =
            (ranges.iter().map(shift).collect(), ranges.iter().map(change).collect());
        Edited { splices, ranges, shifts, changes, lines }
    }
}
