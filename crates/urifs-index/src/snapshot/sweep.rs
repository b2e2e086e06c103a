//! Compares the snapshot with the file system, for changes whose events were lost or never raised.

use urifs_scheme::EntryPath;

use super::{Descent, Snapshot, Text, What};
use crate::{
    status::Status,
    system::{self, Happening},
};

impl Snapshot {
    /// The watched folders, each before those that it holds.
    pub fn folders(&mut self) -> Vec<EntryPath> {
        let mut folders = vec![self.ties.path.clone()];
        self.top.visit(&self.ties.path, &mut |folder, node| {
            folders.extend(matches!(node.what, What::Folder(_)).then(|| folder.join(&node.name)));
        });
        folders
    }

    /// Checks one folder and its files. `has_all_events` says that none has been lost.
    pub fn sweep(&mut self, path: &EntryPath, has_all_events: bool) {
        let has_all_events = has_all_events && !self.ties.is_in_doubt;
        let Self { top, ties, .. } = self;
        let Some(folder) = top.descend(&ties.path, path, Descent::Look) else { return };
        let opened = system::open(path.as_path()).ok();
        let Some(opened) = opened.filter(|opened| ties.watches.is_on(folder.watch, opened)) else {
            self.mark(path, Happening::Lost);
            return;
        };
        let stamp = system::status(Some(&opened), b".", false).map(|status| status.stamp());
        let mut is_stale = stamp.ok().is_none_or(|stamp| folder.stamp != Some(stamp))
            || folder.grounds.iter().any(|ground| !ground.holds());
        let mut has_changed = false;
        for node in &mut folder.children {
            match &mut node.what {
                What::File(text, _) => {
                    let Text::Indexed(known) = *text else { continue };
                    let status = system::status(Some(&opened), &node.name, false).ok();
                    if status.as_ref().map(Status::stamp) != ties.corpus.stamp(known) {
                        // Through a mapping, whose next writes may not even change the file's times.
                        let was_mapped = has_all_events
                            && status.is_some_and(|file| {
                                file.modified == file.changed && !file.has_other_ways
                            });
                        (*text, has_changed) =
                            (if was_mapped { Text::Passed } else { Text::Dirty }, true);
                    }
                }
                // A watch may be free by now.
                What::Unwatched => {
                    is_stale |= !node.is_ignored && !ties.origin.is_private(&path.join(&node.name))
                }
                _ => {}
            }
        }
        ties.has_dirty |= has_changed;
        if is_stale || has_changed {
            top.descend(
                &ties.path,
                path,
                if is_stale { Descent::MakeStale } else { Descent::Change },
            );
        }
    }
}
