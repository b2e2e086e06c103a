//! The absolute URI of an entry or a folder.

use std::fmt;

use serde::{Deserialize, Serialize, de::Error};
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

    /// The same without a password in its authority, for the journal to show.
    #[must_use]
    pub fn masked(&self) -> Self {
        let masked =
            self.authority.rsplit_once('@').map(|(user, host)| match user.split_once(':') {
                Some((name, _)) => format!("{name}:***@{host}"),
                // A name alone is often a token.
                None => format!("***@{host}"),
            });
        Self { authority: masked.unwrap_or_else(|| self.authority.clone()), ..self.clone() }
    }

    /// Whether the other is this entry or folder, or lies below it.
    pub fn holds(&self, other: &Self) -> bool {
        self.shares_authority(other) && other.path.below(&self.path).is_some()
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

/// Takes only what [`Display`](fmt::Display) gives, as the journal has it.
impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (entry, channel) =
            text.split_once('#').map_or((&*text, None), |(entry, name)| (entry, Some(name.into())));
        let (scheme, rest) =
            entry.split_once("://").ok_or_else(|| D::Error::custom("this is no address"))?;
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        Ok(Self {
            scheme: scheme.into(),
            authority: authority.into(),
            path: path.to_owned().into(),
            channel,
        })
    }
}
