//! Indexes as callers see them.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum IndexState {
    Building,
    Ready,
    Removed,
}

/// The index of one tree.
#[derive(Debug, Serialize)]
pub struct Indexed {
    pub path: String,
    pub state: IndexState,
    /// What it takes on the disk.
    pub bytes: u64,
    /// The tree's files that no rule ignores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<u64>,
    /// Those of them that it does not hold, so that each FIND reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scanned: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct IndexReport {
    pub status: u16,
    #[serde(flatten)]
    pub index: Indexed,
}

#[derive(Clone, Copy, Debug)]
pub struct IndexLimits {
    /// Of all indexes on the disk. With none, no index is built or used.
    pub bytes: u64,
    /// `None` leaves it to the system's limit.
    pub watches: Option<usize>,
}

impl Default for IndexLimits {
    fn default() -> Self {
        Self { bytes: 2 << 30, watches: None }
    }
}
