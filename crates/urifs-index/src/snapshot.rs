//! A tree's names as its scheme lists them, and what is known of each file's text.
//!
//! Three rules keep it fresh. A folder is watched before it is listed. A file is trusted only while
//! a watch covers every path that it is known to have. And what cannot be watched is not kept.

mod digest;
mod events;
mod grounds;
mod listing;
mod newcomers;
mod selection;
mod sweep;
mod texts;
mod watches;

use std::{io, sync::Arc, time::Instant};

use foldhash::HashSet;
pub use selection::{Interest, Judge};
use urifs_scheme::EntryPath;

use self::{digest::Digest, grounds::Ground, newcomers::Newcomers, watches::Watches};
use crate::{
    Origin,
    corpus::{Corpus, Known},
    status::Stamp,
    system::{Watch, Watcher},
};

#[derive(Default)]
struct Folder {
    /// In the order of their names.
    children: Vec<Node>,
    watch: Watch,
    stamp: Option<Stamp>,
    /// The files that its own ignore rules came from.
    grounds: Vec<Ground>,
    /// It, or a folder below it, must be listed again.
    is_stale: bool,
    /// Made by a search, and dropped by any change below it.
    digest: Option<Digest>,
}

/// Why a folder is descended to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Descent {
    Look,
    /// To change what is known of a file's text.
    Change,
    /// To have it listed again.
    MakeStale,
}

struct Node {
    name: Arc<[u8]>,
    what: What,
    is_ignored: bool,
    /// A glob could stand for this very name, and then means no other in its folder.
    is_like_glob: bool,
    /// One bit for each [`Judge`] that has seen it, and one for each that has denied it.
    judged: u8,
    denied: u8,
}

enum What {
    /// It has a watch of its own if it is trusted and has other paths.
    File(Text, Option<Watch>),
    Folder(Box<Folder>),
    /// A folder that the scheme lists for every FIND.
    Unwatched,
    Link(Arc<[u8]>),
    Special,
    /// The name has been given to something else or to nothing, and its folder is stale.
    Gone,
}

/// What is known of a file's text. All but `Indexed` are scanned.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Text {
    Indexed(Known),
    Dirty,
    /// An update has it, and no event has come since.
    Reading,
    /// It is not to be indexed until an event comes.
    Passed,
}

pub struct Snapshot {
    top: Folder,
    ties: Ties,
    newcomers: Newcomers,
    judges: Vec<String>,
    pub last_event: Instant,
}

/// All that a snapshot's nodes refer to.
struct Ties {
    path: EntryPath,
    origin: Arc<dyn Origin>,
    watches: Watches,
    corpus: Corpus,
    /// The folders that have a ground which no watch covers.
    polled: HashSet<EntryPath>,
    nodes: usize,
    /// Anything may have changed without an event.
    is_in_doubt: bool,
    /// There may be work for an update.
    has_dirty: bool,
}

impl Snapshot {
    pub fn take(path: &EntryPath, origin: Arc<dyn Origin>, corpus: Corpus) -> io::Result<Self> {
        let ties = Ties {
            path: path.clone(),
            watches: Watches::new(origin.limits().watches)?,
            origin,
            corpus,
            polled: HashSet::default(),
            nodes: 0,
            is_in_doubt: false,
            has_dirty: true,
        };
        let (top, newcomers, judges) = Default::default();
        let mut snapshot = Self { top, ties, newcomers, judges, last_event: Instant::now() };
        snapshot.catch_up().map(|()| snapshot)
    }

    pub fn watcher(&self) -> Arc<Watcher> {
        self.ties.watches.watcher.clone()
    }

    pub fn origin(&self) -> Arc<dyn Origin> {
        self.ties.origin.clone()
    }

    pub fn set_origin(&mut self, origin: Arc<dyn Origin>) {
        self.top.is_stale |= origin.outlook() != self.ties.origin.outlook();
        self.ties.origin = origin;
    }

    pub fn is_behind(&self) -> bool {
        self.top.is_stale || self.ties.is_in_doubt
    }

    /// Takes in every change that was complete before the call.
    pub fn catch_up(&mut self) -> io::Result<()> {
        self.drain();
        self.check_top()?;
        self.poll_grounds();
        self.list_stale()?;
        if self.ties.is_in_doubt {
            self.folders().iter().for_each(|folder| self.sweep(folder, false));
            self.list_stale()?;
            self.ties.is_in_doubt = false;
        }
        self.newcomers.see_all();
        Ok(())
    }

    /// Whether a path is one of its watched folders.
    pub fn covers(&mut self, path: &EntryPath) -> bool {
        self.top.descend(&self.ties.path, path, Descent::Look).is_some()
    }

    fn mark_stale(&mut self, folder: &EntryPath) {
        self.top.descend(&self.ties.path, folder, Descent::MakeStale);
    }
}

impl Folder {
    fn child(&mut self, name: &[u8]) -> Option<&mut Node> {
        let at = self.children.binary_search_by(|node| (*node.name).cmp(name)).ok()?;
        self.children.get_mut(at)
    }

    /// The folder at `path`, given that this one is at `own`. What is done to it holds for all on
    /// the way.
    fn descend(&mut self, own: &EntryPath, path: &EntryPath, why: Descent) -> Option<&mut Self> {
        let names = path.below(own)?.split(|byte| *byte == b'/');
        names.filter(|name| !name.is_empty()).try_fold(self.passed(why), |folder, name| {
            let What::Folder(inner) = &mut folder.child(name)?.what else { return None };
            Some(inner.passed(why))
        })
    }

    fn passed(&mut self, why: Descent) -> &mut Self {
        self.is_stale |= why == Descent::MakeStale;
        self.digest.take_if(|_| why != Descent::Look);
        self
    }

    fn node(&mut self, own: &EntryPath, path: &EntryPath) -> Option<&mut Node> {
        self.descend(own, &path.parent()?, Descent::Change)?.child(path.name())
    }

    /// For a change that may concern any node.
    fn drop_digests(&mut self, own: &EntryPath) {
        self.digest = None;
        self.visit(own, &mut |_, node| {
            if let What::Folder(inner) = &mut node.what {
                inner.digest = None;
            }
        });
    }

    /// Visits all below it in path order, each with its folder's path.
    fn visit(&mut self, own: &EntryPath, visit: &mut impl FnMut(&EntryPath, &mut Node)) {
        for node in &mut self.children {
            visit(own, node);
            if let What::Folder(inner) = &mut node.what {
                inner.visit(&own.join(&node.name), visit);
            }
        }
    }
}

impl Ties {
    /// Lets go of all that a node of `folder` holds.
    fn release(&mut self, folder: &EntryPath, node: &mut Node) {
        match std::mem::replace(&mut node.what, What::Gone) {
            What::File(_, Some(watch)) => self.watches.remove(watch, &folder.join(&node.name)),
            What::Folder(inner) => self.release_folder(&folder.join(&node.name), *inner),
            _ => {}
        }
    }

    fn release_folder(&mut self, path: &EntryPath, mut folder: Folder) {
        self.watches.remove(folder.watch, path);
        self.polled.remove(path);
        self.nodes -= folder.children.len();
        folder.children.iter_mut().for_each(|node| self.release(path, node));
    }
}
