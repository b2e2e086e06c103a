//! An empty file for each operation that is underway, with a lock that its process holds. So every
//! request can see, without opening the store, whether one has been abandoned.

use std::{
    fs,
    path::{Path, PathBuf},
};

use urifs_scheme::{Problem, Result};

use super::locks::{Locks, open_private};
use crate::Session;

const FOLDER: &str = "underway";

/// One that is dropped and not cleared, as by a panic, leaves its operation to recovery.
pub(super) struct Mark(PathBuf);

impl Mark {
    pub fn of(state: &Path, op: &str) -> Self {
        Self(state.join(FOLDER).join(op))
    }

    pub fn set(self) -> Result<Self> {
        open_private(&self.0)
            .map_err(|error| Problem::io("write in urifs' state folder", error))?;
        Ok(self)
    }

    pub fn is_set(&self) -> bool {
        self.0.exists()
    }

    /// If that fails, recovery finds the operation settled.
    pub fn clear(self) {
        let _ = fs::remove_file(self.0);
    }
}

impl Session {
    /// The operations that are marked and that no process is at work on, the earliest first.
    pub(super) fn abandoned(&self) -> Vec<String> {
        let state = &self.engine.state;
        let marks = fs::read_dir(state.join(FOLDER)).into_iter().flatten().flatten();
        let mut ops: Vec<_> =
            marks.filter_map(|mark| mark.file_name().into_string().ok()).collect();
        if let Some(locks) = (!ops.is_empty()).then(|| Locks::open(state).ok()).flatten() {
            // Its process clears the mark first and lets go of the lock second.
            ops.retain(|op| !locks.is_claimed(op) && Mark::of(state, op).is_set());
        }
        ops.sort();
        ops
    }
}
