//! Asks an index for the part of a folder that can matter to a FIND.

use urifs_index::{Interest, Judge, Need};
use urifs_scheme::{Child, EntryPath, Find};

use super::{candidates::Coverage, pattern::Compiled};

impl Coverage<'_> {
    /// The folder's children, less those that would give neither a row nor a count in `skipped`.
    pub fn narrowed(&self, call: &Find) -> Option<Vec<Child>> {
        let Self { session, base, glob, exclusions, .. } = *self;
        let lines = match self.pattern {
            Some(Compiled::Lines(pattern)) if base.real.channel.is_none() => Some(pattern),
            _ => None,
        };
        let (names, excludes, denies) = (
            |name: &[u8]| call.takes(name) && glob.could_take(name),
            |folder: &EntryPath, name: &[u8]| {
                exclusions.exclude(session, base, name, || folder.join(name))
            },
            |folder: &EntryPath, name: &[u8]| !session.admits(base, &folder.join(name)),
        );
        session.engine.indexes.select(&base.real.path, &session.origin(base)?, || Interest {
            channel: &base.manifest().default_channel,
            searches_lines: lines.is_some(),
            need: lines.and_then(|pattern| Need::of(pattern.syntax())),
            across_lines: lines.is_some_and(|pattern| pattern.crosses_lines()),
            names: &names,
            takes_folders: glob.takes_folders,
            depth: glob.depth(),
            excludes: (!exclusions.is_empty()).then_some(&excludes as _),
            judge: session.policy.admission_key().map(|key| Judge { key, denies: &denies }),
        })
    }

    /// Counts a walk that had no index towards building one. A folder's own children are no tree.
    pub fn note_scan(&self, names: u64) {
        let Self { session, base, glob, .. } = *self;
        if let Some(origin) =
            session.origin(base).filter(|_| glob.depth() > 1 || self.pattern.is_some())
        {
            session.engine.indexes.note_scan(&base.real.path, names, &origin);
        }
    }
}
