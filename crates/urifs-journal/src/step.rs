//! What is to be found at one address, and what is to be left there. The steps of a change lead from
//! its result back to what was there before.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use urifs_api::Address;
use urifs_scheme::{Attributes, EntryPath, Kind, Reader, Version};

use crate::Patch;

#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    /// A real address. Only a splice's has a channel.
    pub at: Address,
    /// The version that the operation found there.
    pub found: Option<Version>,
    pub way: Way,
    /// For a proposed rename, a hash of all that it would carry when it was shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewed: Option<String>,
    /// Which of the operation's batches it is about, while its own process is at work on it.
    #[serde(skip)]
    pub batch: usize,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    /// `None` is nothing at all. Between two entries, channels that neither names are left alone.
    Put {
        from: Option<Thing>,
        to: Option<Thing>,
        /// The attributes are put there as they are, as by a move.
        is_exact: bool,
    },
    Splice(Patch),
    Rename {
        to: EntryPath,
        /// What is at `to`, and gives way.
        replaces: Option<Thing>,
        /// What is then put at the old path.
        leaves: Option<Thing>,
    },
}

impl Step {
    /// The one or two addresses that it changes.
    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        let second = match &self.way {
            Way::Rename { to, .. } => Some(self.at.at(to.clone())),
            _ => None,
        };
        [self.at.clone()].into_iter().chain(second)
    }

    /// The entries that have the content which it puts back, as that was moved to them.
    pub fn holders(&self) -> impl Iterator<Item = Address> {
        let channels = match &self.way {
            Way::Put { to: Some(thing), .. } => &thing.channels[..],
            _ => &[],
        };
        channels.iter().filter_map(|held| match &held.kept {
            Some(Kept::Moved(holder)) => Some(Address { channel: None, ..holder.clone() }),
            _ => None,
        })
    }
}

/// An entry, a folder or a link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thing {
    pub kind: Kind,
    pub attributes: Attributes,
    /// An entry whose content was not looked at has none.
    pub channels: Vec<Held>,
}

/// A channel, known by its hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Held {
    pub name: String,
    pub mimetype: Option<String>,
    pub size: u64,
    /// BLAKE3, in hex.
    pub hash: String,
    pub kept: Option<Kept>,
}

/// Where a channel's bytes can be had.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kept {
    /// From this offset of the operation's tape.
    Tape(u64),
    /// In the channel that they were moved to, for as long as that is unchanged.
    Moved(Address),
}

impl Held {
    /// The size and hash of all that a reader has. `also` sees each piece.
    pub fn measure(
        reader: &Reader,
        mut also: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<(u64, String)> {
        let mut hasher = blake3::Hasher::new();
        reader.pieces(0..u64::MAX, |piece| hasher.write_all(piece).and_then(|()| also(piece)))?;
        Ok((hasher.count(), hasher.finalize().to_hex().to_string()))
    }

    pub fn is_in(&self, reader: &Reader) -> io::Result<bool> {
        Ok(reader.size()? == self.size && Self::measure(reader, |_| Ok(()))?.1 == self.hash)
    }
}
