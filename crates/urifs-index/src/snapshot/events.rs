//! Turns the watcher's events into marks. Nothing is read here, so a burst of them is cheap.

use std::time::Instant;

use urifs_scheme::EntryPath;

use super::{Descent, Snapshot, Text, What};
use crate::system::{Event, Happening};

const MOST_NEWCOMERS: usize = 100_000;

/// A name that has been created. If it is written to and deleted before anyone has looked, it may
/// have been a hard link, and nothing says to which file.
#[derive(Default)]
pub(super) struct Newcomer {
    was_written: bool,
    was_deleted: bool,
    /// That counts once the events up to then are in, which may show that it was another's name.
    pub was_seen: bool,
}

impl Snapshot {
    pub fn drain(&mut self) {
        self.watcher().drain(|event| {
            self.last_event = Instant::now();
            let Event::At(watch, name, happening) = event else {
                return self.ties.is_in_doubt = true;
            };
            let paths = self.ties.watches.paths(watch).iter();
            for path in paths.map(|path| path.join(name.unwrap_or_default())).collect::<Vec<_>>() {
                self.mark(&path, happening);
                self.follow_newcomer(path, happening);
            }
        });
        if self.newcomers.len() > MOST_NEWCOMERS {
            self.newcomers.clear();
            self.ties.is_in_doubt = true;
        }
        self.newcomers.retain(|_, newcomer| !newcomer.was_seen);
        self.newcomers.shrink_to(self.newcomers.len() * 4);
    }

    pub(super) fn mark(&mut self, path: &EntryPath, happening: Happening) {
        let (Self { top, ties, .. }, parent) = (&mut *self, path.join(".."));
        let Some(folder) =
            top.descend(&ties.path, &parent, Descent::Change).filter(|_| *path != ties.path)
        else {
            return self.top.is_stale = true;
        };
        let is_ground = folder.grounds.iter().any(|ground| ground.path == *path);
        let stays = matches!(happening, Happening::Written | Happening::Attributes);
        let stale = match folder.child(path.name()) {
            Some(node) if !stays => {
                ties.release(&parent, node);
                Some(&parent)
            }
            Some(node) => match &mut node.what {
                What::File(text, _) => {
                    if let Text::Indexed(known) = *text {
                        ties.corpus.retire(known);
                    }
                    if !node.is_ignored {
                        (*text, ties.has_dirty) = (Text::Dirty, true);
                    }
                    is_ground.then_some(&parent)
                }
                // It may have become readable, or stopped being so.
                What::Folder(_) => Some(path),
                What::Unwatched => (!node.is_ignored).then_some(&parent),
                What::Link(_) | What::Special | What::Gone => None,
            },
            None => (!stays).then_some(&parent),
        };
        stale.into_iter().for_each(|folder| self.mark_stale(folder));
    }

    fn follow_newcomer(&mut self, path: EntryPath, happening: Happening) {
        match happening {
            Happening::Created => return self.newcomers.entry(path).or_default().was_seen = false,
            // Under its new name it is looked at, or is outside the tree.
            Happening::Moved => _ = self.newcomers.remove(&path),
            _ => {}
        }
        if let Some(newcomer) = self.newcomers.get_mut(&path) {
            newcomer.was_written |= happening == Happening::Written;
            newcomer.was_deleted |= happening == Happening::Deleted;
            self.ties.is_in_doubt |= newcomer.was_written && newcomer.was_deleted;
        }
    }
}
