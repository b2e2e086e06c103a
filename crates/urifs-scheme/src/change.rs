//! The plain changes that the engine asks of a handler. Anchors and `old` text are resolved by then.

use std::ops::Range;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Entry, EntryPath, Reader, Version};

/// Replaces a range of a channel's bytes.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Splice {
    /// Offsets into the bytes as they are before any splice of the change.
    pub range: Range<u64>,
    /// What takes their place.
    #[serde(with = "crate::wire::inline")]
    pub bytes: Bytes,
}

/// The bytes that splices were planned against.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Base {
    /// The channel's size.
    pub size: u64,
    /// The part that the engine read: all of it, unless it is large.
    pub range: Range<u64>,
    /// That part's BLAKE3 hash.
    pub hash: [u8; 32],
}

impl Base {
    /// Whether `reader` still has those bytes at that place. This sees a change that a version misses.
    pub fn holds_in(&self, reader: &Reader) -> std::io::Result<bool> {
        let mut hasher = blake3::Hasher::new();
        reader.pieces(self.range.clone(), |piece| {
            hasher.update(piece);
            Ok(())
        })?;
        Ok(hasher.finalize() == self.hash)
    }
}

/// One change, with the version that it expects. If that is not what is there, the whole batch
/// fails with [`Problem::changed`](crate::Problem::changed).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Makes an entry or a link where nothing is, and the folders above it.
    Create {
        /// Where.
        path: EntryPath,
        /// What: its kind, channels and attributes.
        entry: Entry,
    },
    /// Makes a folder where nothing is, and the folders above it.
    MakeFolder {
        /// Where.
        path: EntryPath,
        /// Those of the folder that it is a copy of.
        attributes: crate::Attributes,
    },
    /// Changes parts of one channel.
    Splice {
        /// The entry.
        path: EntryPath,
        /// Its version.
        expected: Version,
        /// The channel's name.
        channel: String,
        /// The bytes that the splices address.
        base: Base,
        /// In order and apart.
        splices: Vec<Splice>,
    },
    /// Replaces the given channels of an entry and keeps the others; or swaps an entry and a link.
    Replace {
        /// The entry or link.
        path: EntryPath,
        /// Its version.
        expected: Version,
        /// What it becomes.
        entry: Entry,
    },
    /// Removes an entry, a link, or a folder with all that it holds.
    Remove {
        /// What to remove.
        path: EntryPath,
        /// Its version.
        expected: Version,
        /// All that is below it, each folder before its children. Nothing else may be removed.
        below: Vec<(EntryPath, Version)>,
    },
    /// Gives something another path, and makes the folders above that. It is alone in its batch. If
    /// the handler answers [`Cause::Unsupported`](crate::Cause::Unsupported), the engine copies
    /// and removes instead.
    Rename {
        /// What to rename.
        path: EntryPath,
        /// Its version.
        expected: Version,
        /// Its new path.
        to: EntryPath,
        /// The version of what it replaces there, or `None` for "absent".
        replaces: Option<Version>,
    },
}

impl Change {
    /// Where it leaves its result: a rename's new path, else [`Self::path`]. The receipt's version
    /// is of what is there.
    pub fn destination(&self) -> &EntryPath {
        match self {
            Self::Rename { to, .. } => to,
            _ => self.path(),
        }
    }

    /// The path that the change is about.
    pub fn path(&self) -> &EntryPath {
        match self {
            Self::Create { path, .. }
            | Self::MakeFolder { path, .. }
            | Self::Splice { path, .. }
            | Self::Replace { path, .. }
            | Self::Remove { path, .. }
            | Self::Rename { path, .. } => path,
        }
    }
}

/// A handler's receipt for a batch.
#[derive(Clone, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
pub struct Applied {
    /// For each change in order, the version of what it left; empty after a removal.
    pub versions: Vec<Version>,
    /// The folders that were made because they lie above a new path, each before its children.
    #[serde(default)]
    pub folders: Vec<EntryPath>,
}
