//! One channel of one entry at one moment.

use std::{borrow::Cow, io, ops::ControlFlow, sync::Arc};

use urifs_api::near_names;
use urifs_match::Pattern;
use urifs_scheme::{Bytes, Cause, Channel, Entry, Kind, Problem, Reader, Result};
use urifs_text::{Breaks, Budget, Cursor, Extent, Position, Region, Rev, Selection, Text};

use super::{LARGE, MOST_HELD, Pieces, Survey, Surveyor, paging};
use crate::{Session, entries, revisions::Stamp, target::Target};

pub(crate) enum Body {
    Held {
        bytes: Bytes,
        hash: [u8; 32],
    },
    /// It is read in pieces. A page has its survey already.
    Large {
        size: u64,
        survey: Option<Arc<Survey>>,
    },
}

pub(crate) struct Snapshot<'a> {
    pub session: &'a Session,
    pub target: &'a Target,
    pub entry: Entry,
    pub channel: Channel,
    pub reader: Reader,
    pub body: Body,
    pub rev: Rev,
    /// Taken before the entry was prepared.
    pub stamp: Stamp,
    pub(super) is_worth_a_survey: bool,
}

/// A channel that is text.
pub(crate) enum Document<'a> {
    Held(Text<'a>),
    Large(Arc<Survey>),
}

impl Document<'_> {
    pub fn extent(&self) -> Extent {
        match self {
            Self::Held(text) => text.lines.extent(),
            Self::Large(survey) => survey.extent,
        }
    }

    pub fn breaks(&self) -> Breaks {
        match self {
            Self::Held(text) => text.lines.breaks(),
            Self::Large(survey) => survey.breaks,
        }
    }
}

impl Session {
    /// The channel that the target names, in what was found there or derived from it.
    pub(crate) fn channel(&self, target: &Target, entry: &Entry) -> Result<Channel> {
        self.channel_and_rev(target, entry, self.engine.revisions.stamp())
            .map(|(channel, _)| channel)
    }

    /// There is a revision if the channel goes by another's.
    fn channel_and_rev(
        &self,
        target: &Target,
        entry: &Entry,
        stamp: Stamp,
    ) -> Result<(Channel, Option<Rev>)> {
        match target.derived() {
            Some(derived) => self.derive(derived, &target.in_channel(None), entry, stamp),
            None => Ok((self.own_channel(target, entry)?.clone(), None)),
        }
    }

    /// The same for a channel that is not derived.
    pub(crate) fn own_channel<'e>(&self, target: &Target, entry: &'e Entry) -> Result<&'e Channel> {
        let name = || self.name(&target.shown);
        match entry.kind {
            Kind::Entry => entry.channel(target.channel()).ok_or_else(|| {
                let known: Vec<_> = entry.channels.iter().map(|channel| &*channel.name).collect();
                let detail = format!(
                    "{} has no channel `{}`, only: {}.",
                    name(),
                    target.channel(),
                    known.join(", ")
                );
                Cause::NoChannel.because(detail).with("near", near_names(target.channel(), known))
            }),
            Kind::Folder => {
                Err(Cause::WrongKind
                    .because(format!("{} is a folder; name an entry in it.", name())))
            }
            Kind::Special => Err(Cause::WrongKind.because(format!(
                "{} is a FIFO, a socket or a device, which is never opened.",
                name()
            ))),
            // Links were followed a moment ago.
            Kind::Link { .. } => Err(Problem::changed(name())),
        }
    }

    pub(crate) fn snapshot<'a>(&'a self, target: &'a Target) -> Result<Snapshot<'a>> {
        let stamp = self.engine.revisions.stamp();
        self.snapshot_of(target, self.require(target)?, stamp)
    }

    pub(crate) fn snapshot_of<'a>(
        &'a self,
        target: &'a Target,
        entry: Entry,
        stamp: Stamp,
    ) -> Result<Snapshot<'a>> {
        let (channel, borrowed_rev) = self.channel_and_rev(target, &entry, stamp)?;
        let reader = channel.content.open()?;
        let size = reader.size().map_err(self.unreadable(target))?;
        let is_worth_a_survey = paging::is_worth_a_survey(target, &reader, size);
        let bytes = (size <= LARGE)
            .then(|| reader.range(0..LARGE + 1))
            .transpose()
            .map_err(self.unreadable(target))?;
        let (body, rev) = match bytes {
            Some(bytes) if bytes.len() as u64 <= LARGE => {
                let hash = blake3::hash(&bytes).into();
                (Body::Held { bytes, hash }, Rev::from_hash(&hash))
            }
            Some(_) if reader.size().is_ok_and(|size| size <= LARGE) => {
                let name = self.name(&target.shown);
                return Err(Cause::TooLarge.because(format!(
                    "{name} gives over 32 MiB without stating its size; read it with `cat`."
                )));
            }
            Some(_) => return Err(Problem::changed(self.name(&target.shown))),
            None => (Body::Large { size, survey: None }, Rev::of(entry.version.0.as_bytes())),
        };
        let rev = borrowed_rev.unwrap_or(rev);
        Ok(Snapshot {
            session: self,
            target,
            entry,
            channel,
            reader,
            body,
            rev,
            stamp,
            is_worth_a_survey,
        })
    }

    pub(crate) fn unreadable<'a>(
        &'a self,
        target: &'a Target,
    ) -> impl Fn(io::Error) -> Problem + 'a {
        move |error| Problem::io(format_args!("read {}", self.name(&target.shown)), error)
    }
}

impl Snapshot<'_> {
    pub fn name(&self) -> String {
        self.session.name(&self.target.shown)
    }

    pub fn size(&self) -> u64 {
        match &self.body {
            Body::Held { bytes, .. } => bytes.len() as u64,
            Body::Large { size, .. } => *size,
        }
    }

    /// The revision, if the scheme publishes them.
    pub fn published_rev(&self) -> Option<Rev> {
        self.target.manifest().has_anchors().then_some(self.rev)
    }

    pub fn charset(&self) -> Option<&str> {
        entries::charset(self.target.manifest(), &self.channel)
    }

    pub fn mimetype(&self) -> Cow<'static, str> {
        entries::mimetype(self.target.manifest(), &self.target.shown.path, &self.channel)
    }

    pub fn unreadable(&self) -> impl Fn(io::Error) -> Problem {
        self.session.unreadable(self.target)
    }

    /// Up to `length` of the first bytes.
    pub fn head(&self, length: u64) -> Result<Bytes> {
        match &self.body {
            Body::Held { bytes, .. } => Ok(bytes.slice(..bytes.len().min(length as usize))),
            Body::Large { .. } => self.reader.range(0..length).map_err(self.unreadable()),
        }
    }

    /// All the bytes, for work that cannot take them in pieces.
    pub fn whole(&self) -> Result<Bytes> {
        match self.size() {
            size @ ..=MOST_HELD => self.head(size),
            _ => Err(Cause::TooLarge.because(format!(
                "{} is over 1 GiB, the most that is parsed or converted; search its lines instead.",
                self.name()
            ))),
        }
    }

    /// `None` if the channel is binary or large.
    pub fn held_text(&self) -> Option<Text<'_>> {
        match &self.body {
            Body::Held { bytes, .. } => Text::decode(bytes, self.charset()),
            Body::Large { .. } => None,
        }
    }

    /// `None` if the channel is binary.
    pub fn document(&self) -> Result<Option<Document<'_>>> {
        self.document_for(None)
    }

    /// The same for a search, whose pattern a large channel's survey then tries on its way.
    pub fn document_for(&self, pattern: Option<&Pattern>) -> Result<Option<Document<'_>>> {
        Ok(match &self.body {
            Body::Held { .. } => self.held_text().map(Document::Held),
            Body::Large { survey: Some(survey), .. } => Some(Document::Large(survey.clone())),
            Body::Large { size, .. } => {
                self.session.begin_slow_work()?;
                let survey = Surveyor { session: self.session, reader: &self.reader, pattern }
                    .survey(*size, self.charset());
                survey.map_err(self.unreadable())?.map(|survey| Document::Large(survey.into()))
            }
        })
    }

    /// The document of a channel that an operation needs to be text.
    pub fn text(&self) -> Result<Document<'_>> {
        self.document()?.ok_or_else(|| self.no_lines())
    }

    /// The problem of an operation that needs text.
    pub fn no_lines(&self) -> Problem {
        Cause::WrongKind.because(format!(
            "{} is binary, so it has no lines; copy or replace it whole.",
            self.name()
        ))
    }

    /// Lets anchors of this revision be mapped after it has changed.
    pub fn remember(&self, document: &Document) {
        if let Document::Held(text) = document {
            self.remember_text(text);
        }
    }

    pub fn remember_text(&self, text: &Text) {
        if let (Body::Held { .. }, Some(rev)) = (&self.body, self.published_rev()) {
            self.session.engine.revisions.remember(&self.target.real, rev, self.stamp, &text.lines);
        }
    }

    /// Hands the text of a region to `take` in pieces, and says where it ended.
    pub fn select(
        &self,
        document: &Document,
        region: Region,
        mut take: impl FnMut(&str) -> Result<ControlFlow<()>>,
    ) -> Result<Position> {
        let out_of_range =
            |error| self.out_of_range(region, &error, document.extent().lines, "line");
        let from = |line| {
            Selection::new(Cursor::new(document.breaks(), Position::line_start(line)), region)
        };
        let selection = match document {
            Document::Held(text) => {
                let mut selection = from(1);
                let _ = take(selection.feed(text.as_str()).map_err(out_of_range)?)?;
                selection
            }
            Document::Large(survey) => {
                let ((line, bytes), mut buffer) =
                    (survey.around(region.start.line, region.end.line), Vec::new());
                let (mut selection, mut pieces) =
                    (from(line), Pieces::new(&self.reader, survey.encoding, bytes, &mut buffer));
                while let Some(piece) = pieces.next().map_err(self.unreadable())? {
                    let text = survey.encoding.decode(piece.bytes);
                    if take(selection.feed(&text).map_err(out_of_range)?)?.is_break()
                        || selection.is_done()
                    {
                        break;
                    }
                }
                selection
            }
        };
        selection.finish().map_err(out_of_range)
    }

    /// As much of a region as fits a budget, and whether that is all of it.
    pub fn select_within(
        &self,
        document: &Document,
        region: Region,
        budget: Budget,
    ) -> Result<(String, bool)> {
        let (mut text, enough) = (String::new(), budget.bytes + 8);
        self.select(document, region, |piece| {
            text.push_str(&piece[..piece.ceil_char_boundary(enough - text.len())]);
            Ok(if text.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        let fitting = budget.fit(&text, document.breaks(), region.start.line);
        let is_whole = fitting == text.len();
        text.truncate(fitting);
        Ok((text, is_whole))
    }
}
