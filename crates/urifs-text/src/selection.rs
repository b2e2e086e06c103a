//! Picks a region out of a text that arrives in pieces, and cuts a result to a budget.

use crate::{Breaks, Cursor, Position, RangeError, Region};

pub struct Selection {
    cursor: Cursor,
    region: Region,
    started: bool,
    done: bool,
}

impl Selection {
    /// The pieces will start at `cursor`, which is not past the region's start.
    pub fn new(cursor: Cursor, region: Region) -> Self {
        Self { cursor, region, started: false, done: false }
    }

    /// The part of the next piece that lies in the region.
    pub fn feed<'t>(&mut self, mut piece: &'t str) -> Result<&'t str, RangeError> {
        if !self.started {
            let Some(start) = self.cursor.seek(piece, self.region.start) else {
                return Ok("");
            };
            self.started = true;
            self.check_start()?;
            piece = &piece[start..];
        }
        let end = self.cursor.seek(piece, self.region.end);
        self.done = end.is_some();
        Ok(&piece[..end.unwrap_or(piece.len())])
    }

    pub fn is_done(&self) -> bool {
        self.done
    }

    /// Where the selected text ended, once it is done or the pieces have run out.
    pub fn finish(self) -> Result<Position, RangeError> {
        if !self.started {
            self.check_start()?;
        }
        Ok(self.cursor.at)
    }

    fn check_start(&self) -> Result<(), RangeError> {
        match self.cursor.at {
            at if at == self.region.start => Ok(()),
            at if at.line == self.region.start.line => Err(RangeError::PastLineEnd(at)),
            _ => Err(RangeError::PastEnd),
        }
    }
}

/// How much text one result may hold.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub lines: usize,
    /// Counted as the text is shown, with a number and a tab before each line.
    pub bytes: usize,
}

impl Budget {
    /// How much of `text`, which starts on line `first_line`, fits. Only a first line is ever cut
    /// inside, and then between two characters.
    pub fn fit(self, text: &str, breaks: Breaks, first_line: u64) -> usize {
        let (mut kept, mut spent) = (0, 0);
        for (line, number) in breaks.lines(text).take(self.lines).zip(first_line..) {
            let label = number.ilog10() as usize + 2;
            spent += label + line.len();
            if spent > self.bytes && kept == 0 {
                return breaks.split(line).0.floor_char_boundary(self.bytes - label);
            } else if spent > self.bytes {
                break;
            }
            kept += line.len();
        }
        kept
    }
}
