//! READ.

use std::ops::ControlFlow;

use imagesize::ImageType;
use urifs_api::{Heading, Outcome, ReadRequest, Reading, Sink, Stretch};
use urifs_policy::Follow;
use urifs_scheme::{Cause, Kind, Result};
use urifs_text::{Anchor, Breaks, Budget, Census, Cursor, Encoding, Purpose, Region, Scope};

use crate::{
    Session,
    anchors::Anchors,
    content::{Body, Document, LARGE, Snapshot},
    derived::Derived,
};

/// The most that a model is shown at once.
pub(crate) const MODEL_BYTES: usize = 32_000;
const MODEL_LINES: usize = 2000;
/// The largest image that a model is shown, which is 4 MiB as base64.
const IMAGE_BYTES: usize = 3 << 20;
const IMAGE_SIDE: usize = 8000;
/// Room for a result's first and last line, beside the entry's name.
pub(crate) const FRAME: usize = 200;
/// A tail that lies within this much of a large entry's end is read without counting its lines.
const TAIL: u64 = 1 << 20;
const ALL: Anchor = Anchor { scope: Scope::ALL, rev: None };

impl Session {
    pub(crate) fn read(&self, request: &ReadRequest, sink: &mut dyn Sink) -> Result<Outcome> {
        let anchor = request.scope.as_ref().map(|scope| scope.0);
        let spelling = self.spell(&request.uri)?;
        if spelling.names_authorities {
            return self.list(&request.uri, anchor, sink);
        }
        let (target, stamp) =
            (self.resolve(&spelling, Follow::All)?, self.engine.revisions.stamp());
        let entry = self.require(&target)?;
        if entry.kind == Kind::Folder {
            return self.list(&request.uri, anchor, sink);
        }
        if anchor.is_none() && sink.wants_exact_bytes() && !self.caller().is_model() {
            let reader = self.channel(&target, &entry)?.content.open()?;
            reader
                .pieces(0..u64::MAX, |piece| Ok(sink.bytes(piece)?))
                .map_err(self.unreadable(&target))?;
            return Ok(Outcome::Read(Reading::default()));
        }
        let given = anchor.unwrap_or(ALL);
        let is_paged = anchor.is_some() || self.caller().is_model();
        if let Some(page) =
            is_paged.then(|| self.page(&target, &entry, given, stamp, sink.wants_revs())).flatten()
        {
            return page.read(anchor, sink).map(Outcome::Read);
        }
        let snapshot = self.snapshot_of(&target, entry, stamp)?;
        let is_plain = self.caller().is_model() && !spelling.names_channel;
        let reading = match is_plain && snapshot.is_packed_document()? {
            true => {
                let text = target.in_channel(Some(Derived::Text.name()));
                self.snapshot_of(&text, snapshot.entry, stamp)?.read(anchor, sink)
            }
            false => snapshot.read(anchor, sink),
        };
        reading.map(Outcome::Read)
    }
}

impl Snapshot<'_> {
    fn read(&self, given: Option<Anchor>, sink: &mut dyn Sink) -> Result<Reading> {
        let anchor = given.unwrap_or(ALL);
        if let Some(reading) = self.read_tail(anchor, sink)? {
            return Ok(reading);
        }
        match self.document()? {
            Some(document) => {
                self.remember_survey(&document)?;
                self.read_text(&document, anchor, sink)
            }
            None if given.is_none()
                && sink.wants_images()
                && let Some((mimetype, bytes)) = self.image() =>
            {
                sink.begin(&Heading { mimetype: mimetype.into(), ..self.heading(None) })?;
                sink.bytes(bytes).map(|()| Reading { is_image: true, ..Reading::default() })
            }
            None => self.read_bytes(anchor, sink),
        }
    }

    /// The mimetype and bytes of an image that models take. A client's whole conversation fails on
    /// one that its model refuses, so this goes by the bytes and not by the name.
    fn image(&self) -> Option<(&'static str, &[u8])> {
        let Body::Held { bytes, .. } = &self.body else { return None };
        let mimetype = match imagesize::image_type(bytes).ok()? {
            ImageType::Gif => "image/gif",
            ImageType::Jpeg => "image/jpeg",
            ImageType::Png => "image/png",
            ImageType::Webp => "image/webp",
            _ => return None,
        };
        let size = imagesize::blob_size(bytes).ok()?;
        let fits = [size.width, size.height].iter().all(|side| (1..=IMAGE_SIDE).contains(side));
        (fits && bytes.len() <= IMAGE_BYTES).then_some((mimetype, bytes))
    }
    fn budget(&self) -> Option<Budget> {
        let bytes = || MODEL_BYTES - FRAME - self.name().len().min(MODEL_BYTES / 2);
        self.session.caller().is_model().then(|| Budget { lines: MODEL_LINES, bytes: bytes() })
    }

    fn heading(&self, text: Option<(i64, Breaks)>) -> Heading {
        let mimetype = Some(self.mimetype())
            .filter(|mimetype| text.is_some() || !mimetype.starts_with("text/"));
        Heading {
            uri: self.target.shown.clone(),
            channel: self.channel.name.to_string(),
            mimetype: mimetype.unwrap_or("application/octet-stream".into()),
            rev: self.published_rev(),
            text,
        }
    }

    /// A large entry's revision changes with every write, so an anchor could never follow a log.
    fn next(&self, scope: Scope) -> Anchor {
        Anchor { scope, rev: self.published_rev().filter(|_| self.size() <= LARGE) }
    }

    fn read_text(
        &self,
        document: &Document,
        anchor: Anchor,
        sink: &mut dyn Sink,
    ) -> Result<Reading> {
        let mut anchors = Anchors::new(self, document);
        let (span, extent) = (anchors.span(anchor, Purpose::Read)?, anchors.extent);
        let region = span.region(extent);
        if sink.wants_revs() {
            self.remember(document);
        }
        sink.begin(&self.heading(Some((region.start.line as i64, document.breaks()))))?;
        let (end, next) = match self.budget() {
            Some(budget) => {
                let (text, is_whole) = self.select_within(document, region, budget)?;
                sink.text(&text)?;
                let mut cursor = Cursor::new(document.breaks(), region.start);
                cursor.pass(&text);
                (cursor.at, (!is_whole).then(|| self.next(span.rest(cursor.at, extent))))
            }
            None => (
                self.select(document, region, |text| sink.text(text).map(ControlFlow::Continue))?,
                None,
            ),
        };
        let end = Region { end, ..region }.last_line().min(extent.lines);
        let lines =
            Stretch { start: region.start.line as i64, end: end as i64, total: Some(extent.lines) };
        Ok(Reading { lines: Some(lines), next, ..Reading::default() })
    }

    /// The bytes that an anchor selects in a binary channel.
    pub fn byte_range(&self, anchor: Anchor) -> Result<std::ops::Range<u64>> {
        if self.stale_rev(anchor)?.is_some() {
            return Err(self.stale(anchor, "it is binary and has changed"));
        }
        let no_regions = || {
            Cause::WrongKind.because(format!(
                "{} is binary, so it has no regions; `1,100` selects bytes.",
                self.name()
            ))
        };
        let range = anchor.scope.bytes(self.size()).ok_or_else(no_regions)?;
        range.map_err(|error| self.out_of_range(anchor, &error, self.size(), "byte"))
    }

    fn read_bytes(&self, anchor: Anchor, sink: &mut dyn Sink) -> Result<Reading> {
        let wanted = self.byte_range(anchor)?;
        let end = self.budget().map_or(wanted.end, |budget| {
            wanted.end.min(wanted.start + budget.bytes as u64 / 4 * 3)
        });
        sink.begin(&self.heading(None))?;
        match &self.body {
            Body::Held { bytes, .. } => sink.bytes(&bytes[wanted.start as usize..end as usize])?,
            Body::Large { .. } => self
                .reader
                .pieces(wanted.start..end, |piece| Ok(sink.bytes(piece)?))
                .map_err(self.unreadable())?,
        }
        let bytes =
            Stretch { start: wanted.start as i64 + 1, end: end as i64, total: Some(self.size()) };
        let next =
            (end < wanted.end).then(|| self.next(Scope::Range(end as i64 + 1, wanted.end as i64)));
        Ok(Reading { bytes: Some(bytes), next, ..Reading::default() })
    }

    /// Reads the last lines of a large entry from its end, if they are plain UTF-8 and fit.
    fn read_tail(&self, anchor: Anchor, sink: &mut dyn Sink) -> Result<Option<Reading>> {
        let size = self.size();
        let (true, Anchor { scope: Scope::Range(first @ ..0, last @ ..0), rev: None }) =
            (size > LARGE, anchor)
        else {
            return Ok(None);
        };
        let read = |range| self.reader.range(range).map_err(self.unreadable());
        let (head, tail) = (read(0..8 << 10)?, read(size - TAIL..size)?);
        let choice =
            Encoding::choose(&head, self.charset(), || Result::<_>::Ok(Census::default()))?;
        let ends =
            memchr::memrchr_iter(b'\n', &tail).map(|at| at + 1).filter(|end| *end < tail.len());
        let start_of = |line: i64| {
            if line == 0 {
                Some(tail.len())
            } else {
                ends.clone().nth(line.unsigned_abs() as usize - 1)
            }
        };
        let text = start_of(first)
            .zip(start_of(last + 1))
            .and_then(|(start, end)| str::from_utf8(tail.get(start..end)?).ok());
        // A negative number is no wider than this one.
        let fits = |text: &&str| {
            self.budget().is_none_or(|budget| budget.fit(text, Breaks::Lf, 10_000) == text.len())
        };
        let Some(text) = text
            .filter(fits)
            .filter(|_| first <= last && choice.is_some_and(|(found, _)| found == Encoding::UTF_8))
        else {
            return Ok(None);
        };
        sink.begin(&self.heading(Some((first, Breaks::Lf))))?;
        sink.text(text)?;
        Ok(Some(Reading {
            lines: Some(Stretch { start: first, end: last, total: None }),
            ..Reading::default()
        }))
    }
}
