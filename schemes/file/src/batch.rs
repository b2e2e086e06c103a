//! Applies a batch of changes together or not at all. All that can fail for want of room or
//! permission is done first, out of sight; then each change lands by a step that can be taken back.

mod commit;
mod stage;

use urifs_scheme::{Applied, Attributes, Context, EditBatch, EntryPath, Problem, Result, Version};

use crate::{durability::Durability, in_place::Rewrite, spot::Spot};

/// What is left to do for one change after staging, or was done for it and can be undone.
enum Step<'a> {
    /// A folder that was made, and the attributes that it gets once it is filled.
    Folder {
        path: EntryPath,
        attributes: Option<&'a Attributes>,
    },
    /// A finished file or link at `temporary`, which takes a free name.
    Create {
        path: &'a EntryPath,
        temporary: Vec<u8>,
    },
    /// The same, but it trades places with what is there.
    Swap {
        path: &'a EntryPath,
        temporary: Vec<u8>,
        expected: Version,
    },
    InPlace {
        path: &'a EntryPath,
        key: Option<String>,
        rewrite: Option<Rewrite>,
    },
    Remove {
        path: &'a EntryPath,
        aside: Vec<u8>,
        below: &'a [(EntryPath, Version)],
    },
    Rename {
        path: &'a EntryPath,
        to: &'a EntryPath,
        replaces: bool,
        /// A second name for what it replaces, where the file system gives one.
        spare: Option<Vec<u8>>,
    },
}

struct Batch<'a> {
    context: &'a dyn Context,
    op: &'a str,
    moved: bool,
    steps: Vec<Step<'a>>,
    /// How many of the steps have landed.
    landed: usize,
    durability: Durability,
    applied: Applied,
}

pub fn apply(context: &dyn Context, call: &EditBatch) -> Result<Applied> {
    let mut batch = Batch {
        context,
        op: &call.op,
        moved: call.moved,
        steps: Vec::new(),
        landed: 0,
        durability: Durability::new(call.changes.len()),
        applied: Applied::default(),
    };
    if let Err(problem) = batch.land(call) {
        return Err(batch.take_back(problem));
    }
    batch.finish()?;
    for change in &call.changes {
        // The batch has landed, so a path that has gone again is no failure of it.
        let left = Spot::writable(context, change.destination())
            .and_then(|spot| spot.describe())
            .ok()
            .flatten();
        batch.applied.versions.push(left.map(|entry| entry.version).unwrap_or_default());
    }
    Ok(batch.applied)
}

impl<'a> Batch<'a> {
    fn land(&mut self, call: &'a EditBatch) -> Result<()> {
        let unsynced = |error| Problem::io("sync the change to disk", error);
        call.changes.iter().try_for_each(|change| self.stage(change))?;
        self.durability.settle_bytes().map_err(unsynced)?;
        while self.landed < self.steps.len() {
            self.commit_next()?;
            self.landed += 1;
        }
        self.dress_folders()?;
        self.durability.settle().map_err(unsynced)
    }
}
