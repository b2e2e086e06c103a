//! What the engine offers a handler during one call.

use std::{
    ffi::OsString,
    net::TcpStream,
    os::fd::OwnedFd,
    sync::{Arc, LazyLock},
    time::Instant,
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Applied, Cause, Channel, Child, Content, EditBatch, Entry, EntryPath, Manifest, Result,
};

/// A scheme's settings by name, checked against its manifest and with their defaults.
pub type Settings = Map<String, Value>;

/// What a handler means to do at a local path.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Read or list it.
    Read,
    /// Create, change, rename or remove it.
    Write,
}

/// A handle on the folder that holds a local path, reached without following any link. Use it with
/// the `*at` system calls and `O_NOFOLLOW`, and the path cannot be swapped for another meanwhile.
#[derive(Debug)]
pub struct Place {
    /// The deepest folder above the path that exists.
    pub folder: OwnedFd,
    /// That folder's path. It is the path's parent unless folders are missing.
    pub path: EntryPath,
}

/// How far a long call has come.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// How much is done, in any unit.
    pub done: u64,
    /// How much there is, if that is known.
    pub total: Option<u64>,
    /// What is being done.
    pub message: String,
}

fn unavailable<T>(what: &str) -> Result<T> {
    Err(Cause::Unsupported.because(format!("This call's context has no {what}.")))
}

/// Bound to one scheme, one authority and one caller, so its calls take a path alone. The defaults
/// are those of a context with nothing behind it, so a test implements only what it needs.
pub trait Context: Sync {
    /// The authority of the URI in hand; empty if it has none.
    fn authority(&self) -> &str;

    /// The stored entry at `path`, with its content.
    fn entry(&self, _path: &EntryPath) -> Result<Option<Entry>> {
        Ok(None)
    }

    /// The children of a stored folder.
    fn children(&self, _path: &EntryPath) -> Result<Vec<Child>> {
        Ok(Vec::new())
    }

    /// The authorities in which this scheme has stored anything.
    fn authorities(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Rechecks each change's version against the store, and commits all of them or none.
    fn edit_batch(&self, _batch: EditBatch) -> Result<Applied> {
        unavailable("store")
    }

    /// During `edit_batch`: keeps bytes durably until the operation is over. If a crash cuts it short,
    /// `recover` gets them.
    fn note(&self, _note: Content) -> Result<()> {
        unavailable("journal")
    }

    /// The journal's operations that the caller may see, or only the one named, each with the
    /// channels `body` and `diff`. A library declares the scheme `log` and opens them instead.
    fn operations(&self, _op: Option<&str>) -> Result<Vec<Child>> {
        unavailable("journal")
    }

    /// The channel at a URI or a local path, in a scheme or a folder that the manifest declares.
    fn open(&self, _uri: &str) -> Result<Channel> {
        unavailable("other schemes")
    }

    /// The way to a real local path, in a folder that the manifest declares.
    fn place(&self, _path: &EntryPath, _access: Access) -> Result<Place> {
        unavailable("local files")
    }

    /// A connection to a host that the manifest declares.
    fn dial(&self, _host: &str, _port: u16) -> Result<TcpStream> {
        unavailable("network")
    }

    /// One of the caller's environment variables, if the manifest declares it.
    fn variable(&self, _name: &str) -> Option<OsString> {
        None
    }

    /// The scheme's settings.
    fn settings(&self) -> &Settings {
        static NONE: LazyLock<Settings> = LazyLock::new(Settings::new);
        &NONE
    }

    /// The caller's umask.
    fn umask(&self) -> u32 {
        0o077
    }

    /// The manifests of the schemes that the caller sees.
    fn schemes(&self) -> Vec<Arc<Manifest>> {
        Vec::new()
    }

    /// Tells the caller how far this call has come.
    fn progress(&self, _progress: Progress) {}

    /// When the engine stops waiting for a library's answer.
    fn deadline(&self) -> Option<Instant> {
        None
    }

    /// Whether nobody waits for the answer any more. A long call should ask often, and then return.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// The same question, for content that is read after its call.
    #[doc(hidden)]
    fn cancellation(&self) -> Arc<dyn Fn() -> bool + Send + Sync> {
        Arc::new(|| false)
    }
}

/// A context of this authority with nothing behind it, for a handler's own tests.
///
/// ```
/// use urifs_scheme::{Context, Detached};
///
/// assert_eq!(Detached("example").authority(), "example");
/// ```
pub struct Detached<'a>(pub &'a str);

impl Context for Detached<'_> {
    fn authority(&self) -> &str {
        self.0
    }
}
