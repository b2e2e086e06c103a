//! Turns the watcher's events into marks. Nothing is read here, so a burst of them is cheap.

use std::time::Instant;

use urifs_scheme::EntryPath;

use super::{Descent, Snapshot, Text, What};
use crate::system::{Event, Happening};

impl Snapshot {
    pub fn drain(&mut self) {
        self.watcher().drain(|event| {
            self.last_event = Instant::now();
            let Event::At(watch, name, happening) = event else {
                return self.ties.is_in_doubt = true;
            };
            let paths = self.ties.watches.paths(watch).iter();
            for path in paths.map(|path| path.join(name.unwrap_or_default())).collect::<Vec<_>>() {
                let is_known = self.mark(&path, happening);
                self.ties.is_in_doubt |= self.newcomers.follow(path, happening, is_known);
            }
        });
        self.ties.is_in_doubt |= self.newcomers.settle();
    }

    /// Says whether the snapshot had something at the path.
    pub(super) fn mark(&mut self, path: &EntryPath, happening: Happening) -> bool {
        let (Self { top, ties, .. }, parent) = (&mut *self, path.join(".."));
        let Some(folder) =
            top.descend(&ties.path, &parent, Descent::Change).filter(|_| *path != ties.path)
        else {
            self.top.is_stale = true;
            return true;
        };
        let is_ground = folder.grounds.iter().any(|ground| ground.path == *path);
        let stays = matches!(happening, Happening::Written | Happening::Attributes);
        let node = folder.child(path.name()).filter(|node| !matches!(node.what, What::Gone));
        let is_known = node.is_some();
        let stale = match node {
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
        is_known
    }
}
