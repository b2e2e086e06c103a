//! The read-only channels that every scheme has, made from an entry's default channel.

mod hex;
mod outline;
mod text;

use parking_lot::Mutex;
use urifs_derive::{Error, Stop};
use urifs_scheme::{Bytes, Cause, Channel, Content, Entry, Manifest, Problem, Reader, Result};
use urifs_text::Rev;

use crate::{
    Session,
    bounded::Bounded,
    content::{Body, Snapshot},
    deadline::Deadline,
    revisions::Stamp,
    target::Target,
};

const CACHED_BYTES: usize = 128 << 20;
/// Declared, so that derived text that starts like XML is not read as it says.
const PLAIN: &str = "text/plain; charset=utf-8";
const XHTML: &str = "application/xhtml+xml";

/// Gives a PDF's text. The library that does so can hang, run out of memory or overflow its stack,
/// so whoever hosts the engine says where it runs.
pub type ReadPdf = fn(&[u8], Stop) -> Result<String, Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Derived {
    Text,
    Outline,
    Hex,
}

impl Derived {
    const ALL: [Self; 3] = [Self::Text, Self::Outline, Self::Hex];

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Outline => "outline",
            Self::Hex => "hex",
        }
    }

    /// A scheme's own channel of the same name wins.
    pub fn named(manifest: &Manifest, name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|derived| derived.name() == name && !manifest.channels.contains_key(name))
    }
}

/// A scheme's own channels, and then the derived ones.
pub(crate) fn channel_names(manifest: &Manifest) -> impl Iterator<Item = &str> {
    let derived = Derived::ALL.into_iter().map(|derived| derived.name());
    manifest.channel_names().chain(derived.filter(|name| !manifest.channels.contains_key(*name)))
}

/// What a conversion gave.
#[derive(Clone)]
struct Made {
    mimetype: &'static str,
    bytes: Bytes,
}

pub(crate) struct Derivations {
    read_pdf: ReadPdf,
    /// By the hash of all that each was made from.
    cache: Mutex<Bounded<[u8; 32], Made>>,
}

impl Derivations {
    pub fn new(read_pdf: ReadPdf) -> Self {
        Self { read_pdf, cache: Bounded::new(CACHED_BYTES) }
    }
}

impl Session {
    /// With the source's revision, if the channel goes by that: an outline's scopes are the source's.
    pub(crate) fn derive(
        &self,
        derived: Derived,
        source: &Target,
        entry: &Entry,
        stamp: Stamp,
    ) -> Result<(Channel, Option<Rev>)> {
        let channel = |mimetype: &str, content| Channel {
            mimetype: Some(mimetype.into()),
            name: derived.name().into(),
            content,
        };
        let (own, snapshot) =
            (self.own_channel(source, entry)?, || self.snapshot_of(source, entry.clone(), stamp));
        Ok(match derived {
            Derived::Hex => {
                let dump = hex::Dump::new(own.content.open()?).map_err(self.unreadable(source))?;
                (channel(PLAIN, Content::Open(Reader::new(dump))), None)
            }
            Derived::Outline => {
                let (outliner, snapshot) = (outline::Outliner::of(self, source, own)?, snapshot()?);
                let made =
                    snapshot.cached(derived, |deadline| outliner.outline(&snapshot, deadline))?;
                snapshot.held_text().inspect(|text| snapshot.remember_text(text));
                (channel(made.mimetype, made.bytes.into()), Some(snapshot.rev))
            }
            Derived::Text => {
                let snapshot = snapshot()?;
                match snapshot.conversion()? {
                    Some(conversion) => {
                        let made = snapshot
                            .cached(derived, |deadline| snapshot.convert(conversion, deadline))?;
                        (channel(made.mimetype, made.bytes.into()), None)
                    }
                    None => (
                        channel(&snapshot.mimetype(), Content::Open(snapshot.reader.clone())),
                        None,
                    ),
                }
            }
        })
    }
}

impl Snapshot<'_> {
    fn cached(
        &self,
        derived: Derived,
        make: impl FnOnce(&Deadline) -> Result<Made>,
    ) -> Result<Made> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(
            format!("{}\0{}\0{}\0", derived.name(), self.target.shown, self.mimetype()).as_bytes(),
        );
        hasher.update(match &self.body {
            Body::Held { hash, .. } => hash,
            Body::Large { .. } => self.entry.version.0.as_bytes(),
        });
        let (key, cache) = (hasher.finalize().into(), &self.session.engine.derivations.cache);
        if let Some(made) = cache.lock().get(&key) {
            return Ok(made.clone());
        }
        self.session.begin_slow_work()?;
        let made = make(&self.session.deadline(self.size()))?;
        cache.lock().put(key, made.clone(), made.bytes.len() + 256);
        Ok(made)
    }

    /// The problem of reading this as `format`.
    fn unconvertible(&self, format: &str, error: Error, deadline: &Deadline) -> Problem {
        let detail = format!("{} cannot be read as {format}: {error}.", self.name());
        match error {
            Error::Damaged(_) => Cause::Unparsable.because(detail),
            Error::TooLarge(_) => Cause::TooLarge.because(detail),
            Error::Stopped => deadline
                .problem(&format!("Reading {} as {format}", self.name()), "it may be damaged"),
        }
    }
}
