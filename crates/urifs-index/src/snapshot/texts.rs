//! Ties files to the records of their texts, and says which files an update has to read.

use std::os::fd::OwnedFd;

use foldhash::HashMap;
use urifs_scheme::EntryPath;

use super::{Node, Snapshot, Text, Ties, What};
use crate::{segment::Segment, status::Status, system};

impl Ties {
    /// Finds the record for a file of an open folder. Says whether it has other paths and no record.
    pub(super) fn look_at(
        &mut self,
        node: &mut Node,
        folder: &EntryPath,
        opened: &OwnedFd,
    ) -> bool {
        let status = system::status(Some(opened), &node.name, false).ok();
        if !node.is_ignored {
            self.tie(node, folder, status.as_ref());
        }
        status.is_some_and(|status| {
            status.has_other_ways && self.corpus.get(status.stamp()).is_none()
        })
    }

    fn tie(&mut self, node: &mut Node, folder: &EntryPath, status: Option<&Status>) {
        self.release(folder, node);
        let known = status.and_then(|status| self.corpus.get(status.stamp()));
        self.has_dirty |= known.is_none();
        node.what = What::File(known.map_or(Text::Dirty, Text::Indexed), None);
        let Some(status) = status.filter(|status| known.is_some() && status.has_other_ways) else {
            return;
        };
        let path = folder.join(&node.name);
        let watched = system::open(path.as_path()).and_then(|file| {
            let watch = self.watches.add(&file, &path)?;
            Ok((watch, system::status(Some(&file), b"", false).map(|status| status.stamp()).ok()))
        });
        node.what = match (watched, known) {
            (Ok((watch, stamp)), Some(known)) if stamp == Some(status.stamp()) => {
                What::File(Text::Indexed(known), Some(watch))
            }
            (Ok((watch, _)), _) => What::File(Text::Dirty, Some(watch)),
            (Err(_), _) => What::File(Text::Passed, None),
        };
    }
}

impl Snapshot {
    fn each_text(&mut self, mut visit: impl FnMut(&EntryPath, &[u8], &mut Text)) {
        self.top.visit(&self.ties.path, &mut |folder, node| {
            if let What::File(text, _) = &mut node.what
                && !node.is_ignored
            {
                visit(folder, &node.name, text);
            }
        });
    }

    /// How many files there are that no rule ignores, and how many of them are indexed.
    pub fn counts(&mut self) -> (u64, u64) {
        let mut counts = (0, 0);
        self.each_text(|_, _, text| {
            counts = (counts.0 + 1, counts.1 + u64::from(matches!(text, Text::Indexed(_))));
        });
        counts
    }

    pub fn segments(&self) -> usize {
        self.ties.corpus.segments().count()
    }

    pub fn has_dirty(&self) -> bool {
        self.ties.has_dirty
    }

    /// Makes the files of these segments dirty.
    pub fn drop_segments(&mut self, slots: &[u16]) {
        if !slots.is_empty() {
            self.each_text(|_, _, text| match text {
                Text::Indexed(known) if slots.contains(&known.slot) => *text = Text::Dirty,
                _ => {}
            });
            self.top.drop_digests(&self.ties.path);
            slots.iter().for_each(|slot| self.ties.corpus.remove(*slot));
            self.ties.has_dirty = true;
        }
    }

    /// Checks the whole index, and gives each file that was passed over another chance.
    pub fn overhaul(&mut self) {
        self.drop_segments(&self.ties.corpus.damaged());
        self.each_text(|_, _, text| {
            *text = if *text == Text::Passed { Text::Dirty } else { *text };
        });
    }

    pub fn drop_wasteful_segments(&mut self) {
        let mut serving = HashMap::default();
        self.each_text(|_, _, text| {
            if let Text::Indexed(known) = text {
                *serving.entry(known.slot).or_default() += 1;
            }
        });
        self.drop_segments(&self.ties.corpus.wasteful(&serving));
    }

    /// The files that are dirty, in path order. With `claims`, an update is about to read them.
    pub fn dirty(&mut self, claims: bool) -> Vec<EntryPath> {
        let mut dirty = Vec::new();
        self.each_text(|folder, name, text| {
            if matches!(text, Text::Dirty | Text::Reading) {
                dirty.push(folder.join(name));
                *text = if claims { Text::Reading } else { Text::Dirty };
            }
        });
        self.ties.has_dirty = false;
        dirty
    }

    /// An update has left files for later.
    pub fn defer(&mut self) {
        self.ties.has_dirty = true;
    }

    /// An update cannot or may not index this file.
    pub fn pass(&mut self, path: &EntryPath) {
        if let Some(Node { what: What::File(text @ Text::Reading, _), .. }) =
            self.top.node(&self.ties.path, path)
        {
            *text = Text::Passed;
        }
    }

    /// Takes in a new segment, whose records are those of `paths`.
    pub fn install(&mut self, segment: Segment, paths: &[&EntryPath]) {
        self.drain();
        let Self { top, ties, .. } = self;
        for (known, path) in ties.corpus.add(segment).into_iter().zip(paths) {
            match top.node(&ties.path, path) {
                Some(node @ Node { what: What::File(Text::Reading, _), .. }) => {
                    let status = system::status(None, path.as_bytes(), false);
                    ties.tie(node, &path.join(".."), status.ok().as_ref());
                }
                _ => ties.corpus.retire(known),
            }
        }
    }
}
