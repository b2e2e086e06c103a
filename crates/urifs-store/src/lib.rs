//! The entry store: folders, entries, their channels, and immutable blobs that channels share.
//!
//! [`Store`] holds all the rules. A [`Database`] only reads and writes rows in a transaction, so
//! another SQL engine needs nothing else.

mod database;
mod journal_rows;
mod sqlite;
mod store;

pub use database::{BlobId, ChannelRow, Database, EntryId, EntryRow, Mode, Transaction};
pub use journal_rows::{JournalRows, KeyRow, OperationRow};
pub use sqlite::Sqlite;
pub use store::{Space, Store};
