//! One pass over a large channel, to learn its encoding, its size in lines and where they start.

use std::{io, ops::Range, thread};

use urifs_match::Pattern;
use urifs_scheme::Reader;
use urifs_text::{Breaks, Census, Encoding, Extent};

use super::Pieces;
use crate::{CORES, Session};

/// Each core takes a part of a file, of at least this size.
const PART: u64 = 16 << 20;

/// The start of a line, and of the stretch that reaches to the next mark.
struct Mark {
    line: u64,
    offset: u64,
    /// Read as UTF-8, the stretch has no match of the surveyor's pattern.
    is_clear: bool,
}

pub(crate) struct Survey {
    pub encoding: Encoding,
    pub breaks: Breaks,
    pub extent: Extent,
    /// The bytes after the BOM.
    pub body: Range<u64>,
    /// The first line has one.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy)]
pub(crate) struct Surveyor<'a> {
    pub session: &'a Session,
    pub reader: &'a Reader,
    /// One to try on the way, so that a search need read only the stretches that have a match.
    pub pattern: Option<&'a Pattern>,
}

impl Surveyor<'_> {
    /// `None` if the channel is binary.
    pub fn survey(self, size: u64, declared: Option<&str>) -> io::Result<Option<Survey>> {
        let mut as_utf8 = None;
        let choice = Encoding::choose(&self.reader.range(0..8 << 10)?, declared, || {
            let (survey, census) = self.count(Encoding::UTF_8, Breaks::Lf, 0..size)?;
            as_utf8 = Some(survey);
            io::Result::Ok(census)
        })?;
        let Some((encoding, bom)) = choice else {
            return Ok(None);
        };
        let count =
            |breaks| self.count(encoding, breaks, bom as u64..size).map(|counted| counted.0);
        // The detector names only encodings in which line endings are the same bytes as in UTF-8.
        let by_lf = as_utf8
            .map_or_else(|| count(Breaks::Lf), |survey| Ok(Survey { encoding, ..survey }))?;
        let has_lf = by_lf.extent.lines > 1 || by_lf.extent.terminated;
        Ok(Some(if has_lf { by_lf } else { count(Breaks::Cr)? }))
    }

    fn count(
        self,
        encoding: Encoding,
        breaks: Breaks,
        body: Range<u64>,
    ) -> io::Result<(Survey, Census)> {
        let splits = self.reader.file().is_some() && encoding.keeps_ascii() && breaks == Breaks::Lf;
        let (size, mut starts) = (body.end - body.start, vec![body.start]);
        let parts = if splits { (size / PART).min(*CORES as u64) } else { 1 };
        for about in (1..parts).map(|part| body.start + size / parts * part) {
            let ending = memchr::memchr(b'\n', &self.reader.range(about..about + (64 << 10))?);
            starts.extend(ending.map(|ending| about + ending as u64 + 1));
        }
        starts.push(body.end);
        thread::scope(|scope| {
            let part = |ends: &[u64]| self.count_part(encoding, breaks, ends[0]..ends[1]);
            let later: Vec<_> =
                starts.windows(2).skip(1).map(|ends| scope.spawn(move || part(ends))).collect();
            let (mut all, mut census) = part(&starts)?;
            for counting in later {
                let (next, evidence) =
                    counting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                let before = all.extent.lines;
                all.marks.extend(
                    next.marks.into_iter().map(|mark| Mark { line: before + mark.line, ..mark }),
                );
                all.extent = Extent { lines: before + next.extent.lines, ..next.extent };
                all.body.end = next.body.end;
                census.extend(evidence);
            }
            Ok((all, census))
        })
    }

    fn count_part(
        self,
        encoding: Encoding,
        breaks: Breaks,
        body: Range<u64>,
    ) -> io::Result<(Survey, Census)> {
        let (mut marks, mut census, mut endings, mut terminated, mut buffer) =
            (Vec::new(), Census::default(), 0, true, Vec::new());
        let is_plain = encoding == Encoding::UTF_8 && breaks == Breaks::Lf;
        let pattern = self.pattern.filter(|pattern| is_plain && !pattern.crosses_lines()).cloned();
        let mut pieces = Pieces::new(self.reader, encoding, body.clone(), &mut buffer);
        while let Some(piece) = pieces.next()? {
            self.session.check_cancelled()?;
            if is_plain {
                census.feed(piece.bytes);
            }
            if terminated {
                let is_clear = pattern.as_ref().is_some_and(|pattern| piece.is_clear_of(pattern));
                marks.push(Mark { line: endings + 1, offset: piece.offset, is_clear });
            }
            let decoded = (!encoding.keeps_ascii()).then(|| encoding.decode(piece.bytes));
            let bytes = decoded.as_deref().map_or(piece.bytes, str::as_bytes);
            endings += breaks.count(bytes);
            terminated = bytes.last().map_or(terminated, |last| *last == breaks.byte());
        }
        let extent = Extent { lines: endings + u64::from(!terminated), terminated };
        Ok((Survey { encoding, breaks, extent, body, marks }, census))
    }
}

impl Survey {
    /// The stretches in which the surveyor's pattern may match, with this many lines on both sides.
    /// Each is the number of its first line, and its bytes.
    pub fn unclear(&self, context: u64) -> Vec<(u64, Range<u64>)> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (at, mark) in self.marks.iter().enumerate() {
            if mark.is_clear && self.encoding == Encoding::UTF_8 {
                continue;
            }
            let last = self.marks.get(at + 1).map_or(self.extent.lines, |next| next.line - 1);
            let wanted = self.marks_around(mark.line.saturating_sub(context), last + context);
            match runs.last_mut() {
                Some(run) if run.end >= wanted.start => run.end = wanted.end,
                _ => runs.push(wanted),
            }
        }
        runs.into_iter().map(|run| (self.marks[run.start].line, self.bytes(run))).collect()
    }

    /// The marks whose stretches hold the lines `first` to `last`.
    pub fn marks_around(&self, first: u64, last: u64) -> Range<usize> {
        let after = |line| self.marks.partition_point(|mark| mark.line <= line);
        after(first).saturating_sub(1)..after(last)
    }

    /// The bytes from the first of some marks up to the one after them.
    pub fn bytes(&self, marks: Range<usize>) -> Range<u64> {
        let offset = |mark: usize| self.marks.get(mark).map_or(self.body.end, |mark| mark.offset);
        offset(marks.start)..offset(marks.end)
    }

    pub fn stretches(&self, marks: Range<usize>) -> Vec<Range<u64>> {
        marks.map(|mark| self.bytes(mark..mark + 1)).collect()
    }

    /// Whole lines that include `first` to `last`: the number of the first, and their bytes.
    pub fn around(&self, first: u64, last: u64) -> (u64, Range<u64>) {
        let marks = self.marks_around(first, last);
        (self.marks.get(marks.start).map_or(1, |mark| mark.line), self.bytes(marks))
    }
}
