//! The seam between the store's rules and the SQL engine that keeps its rows.

use urifs_scheme::Result;

use crate::JournalRows;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct EntryId(pub i64);

/// The BLAKE3 hash of a blob's bytes.
pub type BlobId = [u8; 32];

/// An entry or a folder. It is named within its parent, so renaming a folder changes one row.
#[derive(Clone, Debug)]
pub struct EntryRow {
    pub id: EntryId,
    pub name: Vec<u8>,
    pub is_folder: bool,
    pub version: i64,
}

#[derive(Clone, Debug)]
pub struct ChannelRow {
    pub name: String,
    pub mimetype: Option<String>,
    pub blob: BlobId,
}

/// What a transaction may do. One that writes runs alone among writers, and is undone if it fails.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    Read,
    /// It outlasts its process, but a power cut only once a durable one has followed it.
    Hasty,
    Durable,
}

pub trait Database: Send + Sync {
    /// Runs `work` on one snapshot.
    fn transact(
        &self,
        mode: Mode,
        work: &mut dyn FnMut(&dyn Transaction) -> Result<()>,
    ) -> Result<()>;

    /// False if it is certain, at little cost, that no process has it open or has died with it open.
    fn may_be_in_use(&self) -> bool;

    /// Gives back the room of what was deleted. If `thoroughly`, no copy of that stays in any file.
    fn compact(&self, thoroughly: bool) -> Result<()>;

    /// Lets go of what it holds open.
    fn close(&self);
}

pub trait Transaction: JournalRows {
    /// A number that no earlier committed call gave.
    fn next_version(&self) -> Result<i64>;

    /// The authorities of a scheme that have a top folder.
    fn authorities(&self, scheme: &str) -> Result<Vec<String>>;
    fn top(&self, scheme: &str, authority: &str) -> Result<Option<EntryRow>>;
    fn insert_top(&self, scheme: &str, authority: &str, version: i64) -> Result<()>;

    fn child(&self, parent: EntryId, name: &[u8]) -> Result<Option<EntryRow>>;
    fn children(&self, parent: EntryId) -> Result<Vec<EntryRow>>;
    fn insert(
        &self,
        parent: EntryId,
        name: &[u8],
        is_folder: bool,
        version: i64,
    ) -> Result<EntryId>;
    fn rename(&self, entry: EntryId, parent: EntryId, name: &[u8]) -> Result<()>;
    fn set_version(&self, entry: EntryId, version: i64) -> Result<()>;
    /// Deletes an entry with its channels, or a folder that has no children.
    fn delete(&self, entry: EntryId) -> Result<()>;

    fn channels(&self, entry: EntryId) -> Result<Vec<ChannelRow>>;
    /// Adds the channel, or replaces the one of that name.
    fn put_channel(&self, entry: EntryId, channel: &ChannelRow) -> Result<()>;

    fn blob(&self, id: &BlobId) -> Result<Vec<u8>>;
    /// Adds the blob unless it is there.
    fn put_blob(&self, id: &BlobId, bytes: &[u8]) -> Result<()>;
    /// Deletes the blob if no channel refers to it.
    fn release_blob(&self, id: &BlobId) -> Result<()>;
}
