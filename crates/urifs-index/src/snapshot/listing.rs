//! Lists the stale folders again, and keeps what is known of the names that no event has touched.

use std::{io, os::fd::OwnedFd, sync::Arc};

use parking_lot::Mutex;
use urifs_scheme::{Child, EntryPath, Kind, Result, Witness};

use super::{
    Folder, Node, Snapshot, Text, Ties, What,
    grounds::{self, Ground},
};
use crate::system;

/// Past any of these a folder is left to the scheme. They bound the memory and the stack, and
/// leave room for a name in the longest path that the system opens.
const MOST_NODES: usize = 2_000_000;
const DEEPEST: usize = 100;
const LONGEST_PATH: usize = 3800;

struct Listing<'a> {
    ties: &'a mut Ties,
    /// What the scheme has read for the folder in hand.
    grounds: Arc<Mutex<Vec<Ground>>>,
}

impl Snapshot {
    /// Starts over if the tree's path has come to lead elsewhere, which raises no event in it.
    pub(super) fn check_top(&mut self) -> io::Result<()> {
        let Self { top, ties, .. } = self;
        let (path, opened) = (ties.path.clone(), system::open(ties.path.as_path())?);
        if !ties.watches.is_on(top.watch, &opened) {
            ties.release_folder(&path, std::mem::take(top));
            (top.watch, top.is_stale) = (ties.watches.add(&opened, &path)?, true);
        }
        Ok(())
    }

    pub(super) fn list_stale(&mut self) -> io::Result<()> {
        if !self.top.is_stale {
            return Ok(());
        }
        let (path, origin, is_first) =
            (self.ties.path.clone(), self.origin(), self.ties.nodes == 0);
        let mut listing = Listing { ties: &mut self.ties, grounds: Arc::default() };
        let grounds = listing.grounds.clone();
        let witness = Witness::new(move |file| grounds.lock().push(Ground::new(file)));
        let opened = system::open(path.as_path())?;
        listing.renew(&mut self.top, &path, &opened, || origin.list(&path, witness), false)?;
        // Every file has just been looked at.
        self.ties.is_in_doubt &= !is_first;
        Ok(())
    }
}

impl Listing<'_> {
    /// With `rules_changed`, all below is listed too.
    fn renew(
        &mut self,
        folder: &mut Folder,
        path: &EntryPath,
        opened: &OwnedFd,
        list: impl FnOnce() -> Result<Vec<Child>>,
        rules_changed: bool,
    ) -> io::Result<()> {
        // By name, which fails for a folder that can be listed but not entered.
        folder.stamp = system::status(Some(opened), b".", false)?.settled();
        let (children, grounds) = (list(), std::mem::take(&mut *self.grounds.lock()));
        let mut children = children?;
        children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let rules_changed = rules_changed || !grounds::agree(&folder.grounds, &grounds);
        match grounds.iter().all(|ground| ground.is_heard_in(path)) {
            true => self.ties.polled.remove(path),
            false => self.ties.polled.insert(path.clone()),
        };
        (folder.grounds, folder.is_stale, folder.digest) = (grounds, false, None);

        self.ties.nodes = self.ties.nodes + children.len() - folder.children.len();
        let room = Vec::with_capacity(children.len());
        let mut before = std::mem::replace(&mut folder.children, room).into_iter().peekable();
        for child in children {
            while let Some(mut gone) = before.next_if(|node| *node.name < *child.name) {
                self.ties.release(path, &mut gone);
            }
            let known = before.next_if(|node| *node.name == *child.name);
            let mut node = known.unwrap_or_else(|| Node::new(&child.name));
            self.renew_node(&mut node, child, path, opened, rules_changed);
            folder.children.push(node);
        }
        before.for_each(|mut gone| self.ties.release(path, &mut gone));
        Ok(())
    }

    fn renew_node(
        &mut self,
        node: &mut Node,
        child: Child,
        folder: &EntryPath,
        opened: &OwnedFd,
        rules_changed: bool,
    ) {
        let is_same = std::mem::replace(&mut node.is_ignored, child.ignored) == child.ignored;
        match (&node.what, &child.entry.kind) {
            (What::File(..), Kind::Entry) | (What::Folder(_), Kind::Folder) if is_same => {}
            _ => self.ties.release(folder, node),
        }
        match (child.entry.kind, &node.what) {
            (Kind::Entry, What::File(..)) => {}
            (Kind::Entry, _) => {
                node.what = What::File(Text::Passed, None);
                let has_other_ways = self.ties.look_at(node, folder, opened);
                // Its other names may be here too, and not know of this one.
                self.ties.is_in_doubt |= has_other_ways;
            }
            (Kind::Link { target, .. }, _) => node.what = What::Link(target.into()),
            (Kind::Special, _) => node.what = What::Special,
            (Kind::Folder, What::Folder(inner)) if !inner.is_stale && !rules_changed => {}
            (Kind::Folder, _) => {
                let below = child.below.filter(|_| !child.ignored);
                if below.and_then(|list| self.enter(node, folder, list, rules_changed)).is_none() {
                    self.ties.release(folder, node);
                    node.what = What::Unwatched;
                }
            }
        }
    }

    fn enter(
        &mut self,
        node: &mut Node,
        folder: &EntryPath,
        list: impl FnOnce() -> Result<Vec<Child>>,
        rules_changed: bool,
    ) -> Option<()> {
        let (path, is_new) = (folder.join(&node.name), matches!(node.what, What::Gone));
        let fits = || {
            self.ties.nodes < MOST_NODES
                && path.as_bytes().len() <= LONGEST_PATH
                && path.names().count() <= DEEPEST
                && !self.ties.origin.is_private(&path)
        };
        let opened = (!is_new || fits()).then(|| system::open(path.as_path()).ok())??;
        if is_new {
            let watch = self.ties.watches.add(&opened, &path).ok()?;
            node.what = What::Folder(Box::new(Folder { watch, ..Folder::default() }));
        }
        let What::Folder(inner) = &mut node.what else { return None };
        self.renew(inner, &path, &opened, list, rules_changed).ok()
    }
}

impl Node {
    fn new(name: &[u8]) -> Self {
        Self {
            name: name.into(),
            what: What::Gone,
            is_ignored: false,
            is_like_glob: name.iter().any(|byte| b"*?[{".contains(byte)),
            judged: 0,
            denied: 0,
        }
    }
}
