//! Searches one entry's lines.

use std::{io, ops::Range};

use urifs_match::Pattern;
use urifs_scheme::{Cause, Channel, Content, Entry, EntryPath, Reader, Result};
use urifs_text::{Census, Encoding, Text};

use super::{
    rows::Collector,
    search::{Finding, Search, Searcher, Take},
};
use crate::{
    content::{Document, LARGE, MOST_HELD, Pieces, Survey},
    entries,
};

/// What a first pass over an entry, which never holds more than a piece of it, has shown.
enum Glance {
    /// It is this long, and in the buffer.
    Whole(usize),
    Binary,
    Nothing,
    /// It must be decoded whole. If it is UTF-8, nothing matches before this offset.
    Maybe(u64),
}

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    pub search: Search<'a>,
    pub pattern: Pattern,
    buffer: Vec<u8>,
}

impl Searcher for Scanner<'_> {
    fn named(&mut self, entry: Entry, take: Take) -> Result<()> {
        let Search { session, base, .. } = self.search;
        match base.derived() {
            Some(_) => self.scan_prepared(&base.real.path, take),
            None => self.scan(&base.real.path, session.own_channel(base, &entry)?, take),
        }
    }

    fn listed(&mut self, path: &EntryPath, entry: &Entry, take: Take) -> Result<()> {
        let base = self.search.base;
        let outcome = match entry.channel(base.channel()) {
            Some(channel) if !matches!(channel.content, Content::Unprepared) => {
                self.scan(path, channel, take)
            }
            None if !entry.channels.is_empty() && base.derived().is_none() => Ok(()),
            _ => self.scan_prepared(path, take),
        };
        self.search.go_on(path, outcome, take)
    }
}

impl<'a> Scanner<'a> {
    pub fn new(search: Search<'a>, pattern: Pattern) -> Self {
        Self { search, pattern, buffer: Vec::new() }
    }

    fn scan(&mut self, path: &EntryPath, channel: &Channel, take: Take) -> Result<()> {
        let Search { session, base, .. } = self.search;
        let (stamp, reader) = (session.engine.revisions.stamp(), channel.content.open()?);
        let unreadable = |error| session.unreadable(&base.descendant(path))(error);
        let charset = entries::charset(base.manifest(), channel);
        let (length, clear) = match self.glance(&reader, charset).map_err(unreadable)? {
            Glance::Whole(length) => (length, 0),
            Glance::Binary => return take(Finding::Binary),
            Glance::Nothing => return Ok(()),
            Glance::Maybe(clear) => match self.load(&reader).map_err(unreadable)? {
                Some(length) => (length, clear as usize),
                None => return self.scan_prepared(path, take),
            },
        };
        let Some(text) = Text::decode(&self.buffer[..length], charset) else {
            return take(Finding::Binary);
        };
        let on_line_start = clear > 0
            && text.is_verbatim()
            && text.bytes().len() == text.body().len()
            && text.body().get(clear - 1) == Some(&b'\n');
        let mut collector = Collector::new(self, path, stamp, Some(&text), None, take);
        collector.search(
            text.as_str(),
            text.lines.breaks(),
            1,
            if on_line_start { clear } else { 0 }..text.as_str().len(),
        )?;
        collector.finish()
    }

    fn glance(&mut self, reader: &Reader, charset: Option<&str>) -> io::Result<Glance> {
        let mut pieces = Pieces::new(reader, Encoding::UTF_8, 0..u64::MAX, &mut self.buffer);
        while let Some(piece) = pieces.next()? {
            if piece.offset == 0 && piece.is_last {
                return Ok(Glance::Whole(piece.bytes.len()));
            } else if piece.offset == 0 {
                match Encoding::choose(piece.seen, charset, || io::Result::Ok(Census::default()))? {
                    None => return Ok(Glance::Binary),
                    Some(plain)
                        if plain == (Encoding::UTF_8, 0)
                            && !self.pattern.crosses_lines()
                            && reader.size()? <= LARGE => {}
                    Some(_) => return Ok(Glance::Maybe(0)),
                }
            }
            self.search.session.check_cancelled()?;
            if !piece.is_clear_of(&self.pattern) {
                return Ok(Glance::Maybe(piece.offset));
            }
        }
        Ok(Glance::Nothing)
    }

    /// Reads an entry into the buffer and says how long it is, unless it is large or growing.
    fn load(&mut self, reader: &Reader) -> io::Result<Option<usize>> {
        let size = reader.size()?;
        if size > LARGE {
            return Ok(None);
        }
        let room = size as usize + 1;
        if self.buffer.len() < room {
            self.buffer = vec![0; room];
        }
        Ok(Some(reader.fill(&mut self.buffer[..room], 0)?).filter(|length| *length < room))
    }

    fn scan_prepared(&mut self, path: &EntryPath, take: Take) -> Result<()> {
        let target = self.search.base.descendant(path);
        let snapshot = self.search.session.snapshot(&target)?;
        match snapshot.document_for(Some(&self.pattern))? {
            None => take(Finding::Binary),
            Some(Document::Held(text)) => {
                let mut collector = Collector::new(
                    self,
                    path,
                    snapshot.stamp,
                    Some(&text),
                    Some(snapshot.rev),
                    take,
                );
                collector.search(text.as_str(), text.lines.breaks(), 1, 0..text.as_str().len())?;
                collector.finish()
            }
            Some(Document::Large(survey)) => {
                let mut collector =
                    Collector::new(self, path, snapshot.stamp, None, Some(snapshot.rev), take);
                for stretch in survey.unclear(self.search.wanted.context as u64) {
                    self.stream(&snapshot.reader, &survey, stretch, &mut collector)
                        .map_err(snapshot.unreadable())?;
                }
                collector.finish()
            }
        }
    }

    /// Searches a stretch of a large entry through a window that holds whole lines, with context on
    /// both sides.
    fn stream(
        &self,
        reader: &Reader,
        survey: &Survey,
        (mut first_line, bytes): (u64, Range<u64>),
        collector: &mut Collector,
    ) -> io::Result<()> {
        let (breaks, context) = (survey.breaks, self.search.wanted.context);
        let back = |window: &str, from, lines| {
            (0..lines).fold(from, |at: usize, _| breaks.line_start(window, at.saturating_sub(1)))
        };
        let (mut window, mut searched, mut buffer) = (String::new(), 0, Vec::new());
        let mut pieces = Pieces::new(reader, survey.encoding, bytes, &mut buffer);
        while !collector.is_done()
            && let Some(piece) = pieces.next()?
        {
            self.search.session.check_cancelled()?;
            let text = survey.encoding.decode(piece.bytes);
            window.push_str(&text);
            if window.len() as u64 > MOST_HELD {
                return Err(Cause::TooLarge
                    .because(
                        "A line, or a search across lines, is limited to 1 GiB; \
                     search within lines.",
                    )
                    .into());
            } else if !piece.is_last
                && (self.pattern.crosses_lines() || breaks.line_start(&text, text.len()) == 0)
            {
                continue;
            }
            let end = if piece.is_last {
                window.len()
            } else {
                back(&window, breaks.line_start(&window, window.len()), context)
            };
            if end > searched {
                collector.search(&window, breaks, first_line, searched..end)?;
                let kept = back(&window, end, context);
                first_line += breaks.count(&window.as_bytes()[..kept]);
                window.drain(..kept);
                searched = end - kept;
            }
        }
        Ok(())
    }
}
