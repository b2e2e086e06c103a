//! One pass over a large channel, to learn its encoding, its size in lines and where they start.

use std::{io, ops::Range};

use urifs_scheme::Reader;
use urifs_text::{Breaks, Census, Encoding, Extent};

use super::Pieces;
use crate::Session;

pub(crate) struct Survey {
    pub encoding: Encoding,
    pub breaks: Breaks,
    pub extent: Extent,
    /// The bytes after the BOM.
    pub body: Range<u64>,
    /// The number and the offset of some lines, the first among them.
    marks: Vec<(u64, u64)>,
}

impl Survey {
    /// `None` if the channel is binary.
    pub fn take(
        session: &Session,
        reader: &Reader,
        size: u64,
        declared: Option<&str>,
    ) -> io::Result<Option<Self>> {
        let mut as_utf8 = None;
        let choice = Encoding::choose(&reader.range(0..8 << 10)?, declared, || {
            let mut census = Census::default();
            as_utf8 = Some(Self::count(
                session,
                reader,
                Encoding::UTF_8,
                Breaks::Lf,
                0..size,
                |piece| census.feed(piece),
            )?);
            io::Result::Ok(census)
        })?;
        let Some((encoding, bom)) = choice else {
            return Ok(None);
        };
        let count =
            |breaks| Self::count(session, reader, encoding, breaks, bom as u64..size, |_| {});
        // The detector names only encodings in which line endings are the same bytes as in UTF-8.
        let by_lf =
            as_utf8.map_or_else(|| count(Breaks::Lf), |survey| Ok(Self { encoding, ..survey }))?;
        let has_lf = by_lf.extent.lines > 1 || by_lf.extent.terminated;
        Ok(Some(if has_lf { by_lf } else { count(Breaks::Cr)? }))
    }

    fn count(
        session: &Session,
        reader: &Reader,
        encoding: Encoding,
        breaks: Breaks,
        body: Range<u64>,
        mut inspect: impl FnMut(&[u8]),
    ) -> io::Result<Self> {
        let (mut marks, mut endings, mut terminated, mut buffer) =
            (Vec::new(), 0, true, Vec::new());
        let mut pieces = Pieces::new(reader, encoding, body.clone(), &mut buffer);
        while let Some(piece) = pieces.next()? {
            session.check_cancelled()?;
            inspect(piece.bytes);
            marks.extend(terminated.then_some((endings + 1, piece.offset)));
            let decoded = (!encoding.keeps_ascii()).then(|| encoding.decode(piece.bytes));
            let bytes = decoded.as_deref().map_or(piece.bytes, str::as_bytes);
            endings += breaks.count(bytes);
            terminated = bytes.last().map_or(terminated, |last| *last == breaks.byte());
        }
        let extent = Extent { lines: endings + u64::from(!terminated), terminated };
        Ok(Self { encoding, breaks, extent, body, marks })
    }

    /// The marks whose stretches hold the lines `first` to `last`.
    pub fn marks_around(&self, first: u64, last: u64) -> Range<usize> {
        let after = |line| self.marks.partition_point(|mark| mark.0 <= line);
        after(first).saturating_sub(1)..after(last)
    }

    /// The bytes from the first of some marks up to the one after them.
    pub fn bytes(&self, marks: Range<usize>) -> Range<u64> {
        let offset = |mark: usize| self.marks.get(mark).map_or(self.body.end, |mark| mark.1);
        offset(marks.start)..offset(marks.end)
    }

    pub fn stretches(&self, marks: Range<usize>) -> Vec<Range<u64>> {
        marks.map(|mark| self.bytes(mark..mark + 1)).collect()
    }

    /// Whole lines that include `first` to `last`: the number of the first, and their bytes.
    pub fn around(&self, first: u64, last: u64) -> (u64, Range<u64>) {
        let marks = self.marks_around(first, last);
        (self.marks.get(marks.start).map_or(1, |mark| mark.0), self.bytes(marks))
    }
}
