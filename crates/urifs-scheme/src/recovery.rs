//! What a handler is told of a batch that a crash cut short.

use serde::{Deserialize, Serialize};

use crate::{Attributes, Content, EntryPath, Version};

/// Asks a handler to clear up after an `edit_batch` that may not have returned. Afterwards the engine
/// takes back what is left of the operation, if it is not whole, through `edit_batch`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recover {
    /// The [`EditBatch::op`](crate::EditBatch::op) of that call.
    pub op: String,
    /// Each path that it was to change, a folder before its children.
    pub touched: Vec<Touched>,
    /// What the handler gave [`Context::note`](crate::Context::note), in order.
    pub notes: Vec<Content>,
}

/// One path of an interrupted batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Touched {
    /// Where.
    pub path: EntryPath,
    /// The version that was there before, or `None` if nothing was.
    pub found: Option<Version>,
    /// What is to become of the change.
    pub fate: Fate,
    /// If a folder was to be moved here, its attributes.
    pub moved_folder: Option<Attributes>,
}

/// What is to become of one interrupted change.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It has landed and stays.
    Finish,
    /// It has not landed, or is to go again. A handler that still has the original may put it back.
    TakeBack,
    /// Someone has written there since. That stays, and so should the original, if the handler has it.
    KeepBoth,
}
