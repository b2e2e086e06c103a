//! The calls that the engine makes of a scheme. Each takes one message of plain owned data and
//! answers with another, so a call can be carried to another process.

use std::{fmt, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Applied, Change, Child, Context, Entry, EntryPath, Recover, Result};

/// Asks for one entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepare {
    /// Its path in the context's authority.
    pub path: EntryPath,
}

/// Asks for the children of a folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Find {
    /// The folder.
    pub path: EntryPath,
    /// Whether the engine will look at [`Child::ignored`].
    pub ignore_rules: bool,
    /// Whether the engine needs each child's version, key and attributes. A search does not.
    pub versions: bool,
    /// A hint: an entry whose name does not end in this may be left out. A folder or a link may not.
    pub suffix: String,
    /// For the scheme of local files, set if the listing is to be kept.
    #[serde(skip)]
    pub witness: Witness,
}

impl Find {
    /// Whether an entry's name ends in the [`suffix`](Self::suffix).
    pub fn takes(&self, name: &[u8]) -> bool {
        // Not `ends_with`: `memcmp` takes over 100 ns for an empty string on some processors.
        name.len() >= self.suffix.len()
            && name.iter().rev().zip(self.suffix.bytes().rev()).all(|(a, b)| *a == b)
    }
}

/// Is told of each local path whose presence or content decides what a folder's listing ignores,
/// before that is looked at. The engine lists the folder again when one of them has changed.
#[derive(Clone, Default)]
pub struct Witness(Option<Arc<Note>>);

type Note = dyn Fn(&Path) + Send + Sync;

impl Witness {
    /// One that hands each path to `note`. The default one does nothing.
    pub fn new(note: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(note)))
    }

    /// Tells it of a path.
    pub fn note(&self, path: &Path) {
        self.0.iter().for_each(|note| note(path));
    }
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Witness")
    }
}

/// Asks for changes that land together or not at all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EditBatch {
    /// In the order in which they apply.
    pub changes: Vec<Change>,
    /// What is created or replaced is being moved here, so it keeps its attributes exactly. A copy
    /// is a new thing of the caller's, which takes only the mode, less the umask.
    pub moved: bool,
    /// The journal's id of the operation that this is a part of. It is empty in `check_batch`.
    pub op: String,
    /// The caller's, to pass on to a service that takes one.
    pub idempotency_key: Option<String>,
    /// The owner has accepted this as a proposal. A handler asks for one by answering
    /// [`Cause::NeedsApproval`](crate::Cause::NeedsApproval) when it is not set.
    pub approved: bool,
}

/// A scheme's code. Every method is optional: with none, the scheme keeps its entries in the store.
/// Calls block, and they may overlap.
pub trait Handler: Send + Sync {
    /// Acquires what is at a path, with all its channels, or `None` if nothing is.
    fn prepare(&self, context: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
        context.entry(&call.path)
    }

    /// Lists a folder, in any order. The engine asks again for each subfolder that it does not prune.
    fn find(&self, context: &dyn Context, call: Find) -> Result<Vec<Child>> {
        context.children(&call.path)
    }

    /// The authorities that `find SCHEME://` lists, each as a folder.
    fn authorities(&self, context: &dyn Context) -> Result<Vec<Child>> {
        Ok(context
            .authorities()?
            .into_iter()
            .map(|name| Child::new(name, Entry::folder()))
            .collect())
    }

    /// Applies changes, durably, or leaves everything as it was.
    fn edit_batch(&self, context: &dyn Context, call: EditBatch) -> Result<Applied> {
        context.edit_batch(call)
    }

    /// Says why `edit_batch` would refuse these changes, if that can be known, and changes nothing.
    /// It is asked in a dry run, and before another batch lands that a refusal would have to undo.
    fn check_batch(&self, _context: &dyn Context, _call: EditBatch) -> Result<()> {
        Ok(())
    }

    /// Leaves each path of an interrupted batch whole, and removes what it staged. Gives the paths at
    /// which it kept other versions. A scheme whose batches are atomic through a crash needs none.
    fn recover(&self, _context: &dyn Context, _call: Recover) -> Result<Vec<EntryPath>> {
        Ok(Vec::new())
    }

    /// Checks the scheme's health before its first call. After a failure it is asked again.
    fn ready(&self, _context: &dyn Context) -> Result<()> {
        Ok(())
    }

    /// Releases what the scheme holds. No call is in flight, and none follows.
    fn close(&self) {}
}

/// A scheme as it is handed to the registry.
pub struct Scheme {
    /// The [`Manifest`](crate::Manifest), in TOML.
    pub manifest: &'static str,
    /// The reference page, in Markdown.
    pub documentation: &'static str,
    /// The code.
    pub handler: Arc<dyn Handler>,
}

impl Scheme {
    /// Puts the three parts together.
    pub fn new(
        manifest: &'static str,
        documentation: &'static str,
        handler: impl Handler + 'static,
    ) -> Self {
        Self { manifest, documentation, handler: Arc::new(handler) }
    }
}
