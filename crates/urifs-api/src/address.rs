//! The absolute URI of an entry or a folder.

use std::fmt;

use serde::Serialize;
use urifs_scheme::EntryPath;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Address {
    pub scheme: String,
    pub authority: String,
    pub path: EntryPath,
    /// `None` for the default channel.
    pub channel: Option<String>,
}

impl Address {
    /// Another path in the same authority.
    pub fn at(&self, path: EntryPath) -> Self {
        Self {
            scheme: self.scheme.clone(),
            authority: self.authority.clone(),
            path,
            channel: self.channel.clone(),
        }
    }

    /// Whether both are in one authority of one scheme.
    pub fn shares_authority(&self, other: &Self) -> bool {
        self.scheme == other.scheme && self.authority == other.authority
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority, self.path)?;
        self.channel.as_ref().map_or(Ok(()), |channel| write!(f, "#{channel}"))
    }
}

impl Serialize for Address {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
