//! Reads a channel in pieces that each decode on their own, and that are whole lines if they can be.

use std::{
    borrow::Cow,
    io,
    ops::{ControlFlow, Range},
};

use urifs_match::Pattern;
use urifs_scheme::{Cause, Reader};
use urifs_text::{Breaks, Encoding};

use super::MOST_HELD;

/// Small enough to stay in the processor's cache between reading and searching.
const PIECE: usize = 128 << 10;

pub(crate) struct Pieces<'a> {
    reader: &'a Reader,
    encoding: Encoding,
    left: Range<u64>,
    buffer: &'a mut Vec<u8>,
}

pub(crate) struct Piece<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
    /// `bytes` and the little more that was read.
    pub seen: &'a [u8],
    pub is_last: bool,
}

impl Piece<'_> {
    /// Whether it is lines of valid UTF-8 in which a pattern does not match. It must start a line.
    pub fn is_clear_of(&self, pattern: &Pattern) -> bool {
        (self.is_last || self.bytes.ends_with(b"\n"))
            && matches!(Encoding::UTF_8.decode(self.bytes), Cow::Borrowed(text)
                if pattern.search(text, Breaks::Lf, |_| ControlFlow::Break(())).is_continue())
    }
}

impl<'a> Pieces<'a> {
    pub fn new(
        reader: &'a Reader,
        encoding: Encoding,
        range: Range<u64>,
        buffer: &'a mut Vec<u8>,
    ) -> Self {
        Self { reader, encoding, left: range, buffer }
    }

    pub fn next(&mut self) -> io::Result<Option<Piece<'_>>> {
        let (offset, mut size) = (self.left.start, PIECE);
        while !self.left.is_empty() {
            let wanted = (self.left.end - offset).min(size as u64) as usize;
            if self.buffer.len() < wanted {
                self.buffer.resize(wanted, 0);
            }
            let filled = self.reader.fill(&mut self.buffer[..wanted], offset)?;
            let is_last = filled < wanted || offset + filled as u64 == self.left.end;
            let whole =
                if is_last { filled } else { self.encoding.whole_prefix(&self.buffer[..filled]) };
            if is_last || whole > 0 {
                self.left.start = if is_last { self.left.end } else { offset + whole as u64 };
                return Ok(Some(Piece {
                    offset,
                    bytes: &self.buffer[..whole],
                    seen: &self.buffer[..filled],
                    is_last,
                }));
            }
            size *= 2;
            if size as u64 > MOST_HELD {
                return Err(Cause::TooLarge
                    .because("The text has no place to split it within 1 GiB.")
                    .into());
            }
        }
        Ok(None)
    }
}
