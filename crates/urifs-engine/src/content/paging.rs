//! Remembers where the lines of large channels start, so that a READ of a page costs the page.
//!
//! Only READ goes by this. A change always surveys and hashes what is there.

use std::{io, ops::Range, sync::Arc};

use parking_lot::Mutex;
use urifs_api::Address;
use urifs_scheme::{Bytes, Entry, Reader, Result, Source, Version};
use urifs_text::{Anchor, Purpose, Rev};
use xxhash_rust::xxh3::xxh3_64;

use super::{Body, Document, Snapshot, Survey, Surveyor};
use crate::{Session, bounded::Bounded, revisions::Stamp, target::Target};

/// A smaller channel is read whole in about the time that a page takes.
const SMALLEST: u64 = 512 << 10;
/// Enough for the marks of 16 GiB.
const BUDGET: usize = 4 << 20;
/// More than a model's budget can show, in any encoding.
const MODEL_PAGE: u64 = 256 << 10;

struct Surveyed {
    version: Version,
    rev: Rev,
    survey: Arc<Survey>,
    /// Of each stretch between two marks, if `rev` stands for the bytes and not for the version.
    /// Text is shown under that `rev` only if these still hold.
    hashes: Option<Vec<u64>>,
}

pub(crate) struct Surveys(Mutex<Bounded<Address, Arc<Surveyed>>>);

impl Default for Surveys {
    fn default() -> Self {
        Self(Bounded::new(BUDGET))
    }
}

/// The part of a channel that has been read and checked.
struct Stretch {
    start: u64,
    bytes: Bytes,
}

impl Source for Stretch {
    fn size(&self) -> io::Result<u64> {
        Ok(self.start + self.bytes.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.bytes
            .read_at(buffer, offset.checked_sub(self.start).ok_or(io::ErrorKind::InvalidInput)?)
    }
}

fn hashes(bytes: &[u8], start: u64, stretches: &[Range<u64>]) -> Option<Vec<u64>> {
    let part = |stretch: &Range<u64>| {
        bytes.get((stretch.start - start) as usize..(stretch.end - start) as usize)
    };
    stretches.iter().map(|stretch| part(stretch).map(xxh3_64)).collect()
}

/// To be asked before the bytes are read.
pub(super) fn is_worth_a_survey(target: &Target, reader: &Reader, size: u64) -> bool {
    size >= SMALLEST
        && target.derived().is_none()
        && reader.file().is_none_or(urifs_index::has_settled)
}

impl Session {
    /// A snapshot that serves for this READ alone, if the entry's survey is remembered.
    pub(crate) fn page<'a>(
        &'a self,
        target: &'a Target,
        entry: &Entry,
        anchor: Anchor,
        stamp: Stamp,
        shows_rev: bool,
    ) -> Option<Snapshot<'a>> {
        let known = self.engine.surveys.0.lock().get(&target.real).cloned()?;
        let Surveyed { rev, ref survey, .. } = *known;
        if known.version != entry.version || anchor.rev.is_some_and(|named| named != rev) {
            return None;
        }
        let channel = self.own_channel(target, entry).ok()?.clone();
        let mut reader = channel.content.open().ok()?;
        if let Some(expected) = &known.hashes {
            let region =
                anchor.scope.span(survey.extent, Purpose::Read).ok()?.region(survey.extent);
            let mut marks = survey.marks_around(region.start.line, region.end.line);
            if self.caller().is_model() {
                let enough = survey.bytes(marks.start..marks.start + 1).end + MODEL_PAGE;
                marks.end = marks
                    .clone()
                    .find(|mark| survey.bytes(*mark..marks.end).start >= enough)
                    .unwrap_or(marks.end);
            }
            let (Range { start, end }, stretches) =
                (survey.bytes(marks.clone()), survey.stretches(marks.clone()));
            let bytes = reader.range(start..end).ok()?;
            let is_remembered =
                || self.engine.revisions.renew(&target.real, rev, stamp, survey.extent);
            (hashes(&bytes, start, &stretches)? == expected[marks]
                && (!shows_rev || is_remembered()))
            .then_some(())?;
            reader = Reader::new(Stretch { start, bytes });
        }
        let body = Body::Large { size: survey.body.end, survey: Some(survey.clone()) };
        Some(Snapshot {
            session: self,
            target,
            entry: entry.clone(),
            channel,
            reader,
            body,
            rev,
            stamp,
            is_worth_a_survey: false,
        })
    }
}

impl Snapshot<'_> {
    /// Lets the next READ of this version begin at its page.
    pub fn remember_survey(&self, document: &Document) -> Result<()> {
        // A model's READ of a packed document gives its `#text`.
        if !self.is_worth_a_survey || self.is_packed_document()? {
            return Ok(());
        }
        let (survey, hashes) = match (document, &self.body) {
            (Document::Large(survey), _) => (survey.clone(), None),
            (_, Body::Held { bytes, .. }) => {
                let survey = Surveyor {
                    session: self.session,
                    reader: &Reader::new(bytes.clone()),
                    pattern: None,
                }
                .survey(self.size(), self.charset());
                let Some(survey) = survey.map_err(self.unreadable())? else { return Ok(()) };
                let hashes = hashes(bytes, 0, &survey.stretches(survey.marks_around(1, u64::MAX)));
                (survey.into(), hashes)
            }
            _ => return Ok(()),
        };
        let weight = 512
            + self.target.real.path.as_bytes().len()
            + survey.marks_around(1, u64::MAX).len() * 32;
        let known = Surveyed { version: self.entry.version.clone(), rev: self.rev, survey, hashes };
        self.session.engine.surveys.0.lock().put(self.target.real.clone(), known.into(), weight);
        Ok(())
    }
}
