//! Compares the snapshot with the file system, for changes whose events were lost or never raised.

use urifs_scheme::EntryPath;

use super::{Descent, Snapshot, Text, What};
use crate::system::{self, Happening};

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
            return self.mark(path, Happening::Moved);
        };
        let stamp = system::status(Some(&opened), b".", false).map(|status| status.stamp());
        let mut is_stale = stamp.ok().is_none_or(|stamp| folder.stamp != Some(stamp))
            || folder.grounds.iter().any(|ground| !ground.holds());
        let mut has_changed = false;
        for node in &mut folder.children {
            match &mut node.what {
                What::File(text @ Text::Indexed(_), _) => {
                    let status = system::status(Some(&opened), &node.name, false).ok();
                    let known = status.as_ref().and_then(|status| ties.corpus.get(status.stamp()));
                    // Through a mapping, whose next writes may not even change the file's times.
                    let was_mapped = has_all_events
                        && known.is_none()
                        && status.is_some_and(|file| file.modified == file.changed);
                    if known.map(Text::Indexed) != Some(*text) {
                        *text = if was_mapped { Text::Passed } else { Text::Dirty };
                        has_changed = true;
                    }
                }
                // The event that would have spoiled the reading may be among those lost.
                What::File(text @ Text::Reading, _) if !has_all_events => {
                    (*text, has_changed) = (Text::Dirty, true)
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
