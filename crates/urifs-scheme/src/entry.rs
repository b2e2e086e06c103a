//! What a handler says about a path.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Content, Result};

/// A cheap, opaque mark that differs whenever the entry has changed.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
pub struct Version(pub String);

/// What is at a path.
#[derive(Clone, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Something with channels.
    #[default]
    Entry,
    /// Something with children.
    Folder,
    /// A symbolic link.
    Link {
        /// The link's text.
        #[serde(with = "crate::wire::escaped")]
        target: Vec<u8>,
        /// Whether it leads to a folder.
        to_folder: bool,
    },
    /// A FIFO, a socket or a device, which is never opened.
    Special,
}

/// One named stream of an entry's bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Channel {
    /// One of the manifest's `channels`.
    pub name: Cow<'static, str>,
    /// `None` leaves it to the path's extension, and then to the manifest. It may declare a `charset`.
    pub mimetype: Option<String>,
    /// The bytes.
    #[serde(default)]
    pub content: Content,
}

impl Channel {
    /// A channel whose mimetype is left to the engine.
    pub fn new(name: impl Into<Cow<'static, str>>, content: impl Into<Content>) -> Self {
        Self { name: name.into(), mimetype: None, content: content.into() }
    }
}

/// What a file system keeps beside the bytes. COPY and MOVE carry what the destination can hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
pub struct Attributes {
    /// Unix permission bits. An entry with no write bit is not changed.
    pub mode: Option<u32>,
    /// The user's and the group's id.
    pub owner: Option<(u32, u32)>,
    /// Seconds and nanoseconds since 1970.
    pub modified: Option<(i64, u32)>,
}

/// An entry, a folder or a link, as it is now.
///
/// ```
/// use urifs_scheme::{Channel, Entry};
///
/// let mut page = Entry::body("<h1>Hi</h1>");
/// page.channels.push(Channel::new("headers", "server: example\n"));
/// assert!(page.channel("headers").is_some());
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// What it is.
    pub kind: Kind,
    /// Shared by all paths that lead to this same thing. `None` means that it has one path only.
    pub key: Option<String>,
    /// May be left empty if all channels are in memory: the engine then derives it from them.
    pub version: Version,
    /// Its channels; none for a folder or a link.
    pub channels: Vec<Channel>,
    /// A line that listings show.
    pub summary: Option<String>,
    /// Its mode, owner and time.
    pub attributes: Attributes,
}

impl Entry {
    /// An entry with the one channel `body`.
    pub fn body(content: impl Into<Content>) -> Self {
        Self { channels: vec![Channel::new("body", content)], ..Self::default() }
    }

    /// A folder.
    pub fn folder() -> Self {
        Self { kind: Kind::Folder, ..Self::default() }
    }

    /// The entry with a version derived from its channels, if it has none and they are all in memory.
    #[must_use]
    pub fn with_version(mut self) -> Self {
        let mut hasher = blake3::Hasher::new();
        let mut hash = |channel: &Channel| {
            let Content::Open(reader) = &channel.content else { return false };
            reader
                .held()
                .map(|bytes| hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes))
                .is_some()
        };
        if self.kind == Kind::Entry
            && self.version.0.is_empty()
            && self.channels.iter().all(&mut hash)
        {
            self.version = Version(hasher.finalize().to_hex().to_string());
        }
        self
    }

    /// The channel of that name.
    pub fn channel(&self, name: &str) -> Option<&Channel> {
        self.channels.iter().find(|channel| channel.name == name)
    }
}

/// One name in a folder.
#[derive(Serialize, Deserialize)]
pub struct Child {
    /// Its name within the folder.
    #[serde(with = "crate::wire::escaped")]
    pub name: Vec<u8>,
    /// What it is. Content may be [`Content::Unprepared`].
    #[serde(default)]
    pub entry: Entry,
    /// The scheme's ignore rules exclude it.
    #[serde(default)]
    pub ignored: bool,
    /// For a folder, a quicker way to its children than another call of `find`. The engine prunes
    /// a folder by never asking.
    #[serde(skip)]
    pub below: Option<Box<dyn FnOnce() -> Result<Vec<Child>> + Send>>,
}

impl Child {
    /// A child that no rule excludes.
    pub fn new(name: impl Into<Vec<u8>>, entry: Entry) -> Self {
        Self { name: name.into(), entry, ignored: false, below: None }
    }
}
