//! What the engine offers a handler during one call.

use std::{ffi::OsString, os::fd::OwnedFd, sync::Arc};

use crate::{Applied, Child, EditBatch, Entry, EntryPath, Manifest, Result};

/// What a handler means to do at a local path.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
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

/// Bound to one scheme, one authority and one caller, so its calls take a path alone.
pub trait Context: Sync {
    /// The authority of the URI in hand; empty if it has none.
    fn authority(&self) -> &str;

    /// The stored entry at `path`, with its content.
    fn entry(&self, path: &EntryPath) -> Result<Option<Entry>>;

    /// The children of a stored folder.
    fn children(&self, path: &EntryPath) -> Result<Vec<Child>>;

    /// The authorities in which this scheme has stored anything.
    fn authorities(&self) -> Result<Vec<String>>;

    /// Rechecks each change's version against the store, and commits all of them or none.
    fn edit_batch(&self, batch: EditBatch) -> Result<Applied>;

    /// The way to a local path, if the caller's policy allows that access to it.
    fn place(&self, path: &EntryPath, access: Access) -> Result<Place>;

    /// One of the caller's environment variables, if the manifest declares it.
    fn variable(&self, name: &str) -> Option<OsString>;

    /// The caller's umask.
    fn umask(&self) -> u32;

    /// The manifests of the schemes that the caller sees.
    fn schemes(&self) -> Vec<Arc<Manifest>>;
}
