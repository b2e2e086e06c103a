//! All of a user's indexes: which tree serves a path, and when one is built, loaded or dropped.

use std::{
    collections::VecDeque,
    io,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use urifs_api::{IndexState, Indexed};
use urifs_scheme::{Child, EntryPath, Progress};

use crate::{Interest, Origin, disk::Drawer, keeper, tree::Tree, update::Urgency};

/// A FIND that comes to this many names makes its folder a large tree.
const LARGE: u64 = 1000;
/// Each has a thread and a queue of events, of which a user usually may have 128.
const MOST_LOADED: usize = 16;
const MOST_REMEMBERED: usize = 64;

pub struct Indexes {
    home: PathBuf,
    /// A process that serves one request would gain nothing by loading one.
    is_resident: bool,
    state: Mutex<Option<State>>,
    has_updated: AtomicBool,
}

struct State {
    loaded: Vec<Arc<Tree>>,
    /// Those on the disk that are not loaded.
    stored: Vec<Drawer>,
    /// The large trees that were last scanned.
    scanned: VecDeque<EntryPath>,
}

impl Indexes {
    pub fn new(home: PathBuf, is_resident: bool) -> Arc<Self> {
        Arc::new(Self { home, is_resident, state: Mutex::new(None), has_updated: false.into() })
    }

    fn state(&self) -> MappedMutexGuard<'_, State> {
        MutexGuard::map(self.state.lock(), |state| {
            let state = state.get_or_insert_with(|| State {
                loaded: Vec::new(),
                stored: Drawer::all(&self.home),
                scanned: VecDeque::new(),
            });
            state.loaded.retain(|tree| !tree.is_closed());
            state
        })
    }

    /// The trees that hold a path, the outermost first. Those that are only stored start to load.
    fn around(self: &Arc<Self>, path: &EntryPath, origin: &Arc<dyn Origin>) -> Vec<Arc<Tree>> {
        let mut state = self.state();
        if !state.stored.is_empty() {
            for folder in [path.clone()].into_iter().chain(path.ancestors()) {
                if state.stored.contains(&Drawer::of(&self.home, &folder)) {
                    self.start(&mut state, folder, origin);
                }
            }
        }
        let around = state.loaded.iter().filter(|tree| path.below(&tree.path).is_some());
        let mut around: Vec<_> = around.cloned().collect();
        around.sort_by_key(|tree| tree.path.as_bytes().len());
        around
    }

    fn start(
        self: &Arc<Self>,
        state: &mut State,
        path: EntryPath,
        origin: &Arc<dyn Origin>,
    ) -> Arc<Tree> {
        if let Some(tree) = state.loaded.iter().find(|tree| tree.path == path) {
            return tree.clone();
        } else if state.loaded.len() >= MOST_LOADED
            && let Some(oldest) = state.loaded.iter().min_by_key(|tree| *tree.last_use.lock())
        {
            oldest.close();
            state.stored.push(oldest.drawer.clone());
        }
        let drawer = Drawer::of(&self.home, &path);
        state.stored.retain(|stored| *stored != drawer);
        let tree = Arc::new(Tree::new(path, drawer));
        state.loaded.push(tree.clone());
        let (indexes, kept, origin) = (self.clone(), tree.clone(), origin.clone());
        let keep = move || {
            if let Ok(snapshot) = kept.load(&origin) {
                drop(origin);
                keeper::keep(&kept, snapshot, &|| indexes.after_update(&kept));
            }
        };
        if self.is_resident && thread::Builder::new().name("index".into()).spawn(keep).is_err() {
            tree.close();
        }
        tree
    }

    /// Drops the indexes that this tree has made needless.
    fn after_update(&self, tree: &Tree) {
        self.has_updated.store(true, Relaxed);
        let Some(snapshot) = tree.loaded().filter(|_| tree.is_ready()) else { return };
        for inner in Drawer::all(&self.home).iter().filter_map(Drawer::tree) {
            if inner != tree.path && snapshot.lock().covers(&inner) {
                self.remove(&inner);
            }
        }
    }

    /// Whether an update has ended, and so freed memory, since the last call.
    pub fn has_updated(&self) -> bool {
        self.has_updated.swap(false, Relaxed)
    }

    /// A folder's listing with all that can matter to a FIND, if an index covers it.
    pub fn select<'a>(
        self: &Arc<Self>,
        path: &EntryPath,
        origin: &Arc<dyn Origin>,
        interest: impl FnOnce() -> Interest<'a>,
    ) -> Option<Vec<Child>> {
        let is_on = self.is_resident && origin.limits().bytes > 0;
        let trees = is_on.then(|| self.around(path, origin)).filter(|trees| !trees.is_empty())?;
        let interest = interest();
        trees.iter().find_map(|tree| {
            // Loading a whole tree takes less than reading it.
            if tree.path == *path && interest.need.is_some() && tree.drawer.exists() {
                tree.load(origin).ok()?;
            }
            tree.select(path, origin, &interest)
        })
    }

    /// Notes that a FIND came to this many names with no index. The second time builds one.
    pub fn note_scan(self: &Arc<Self>, path: &EntryPath, names: u64, origin: &Arc<dyn Origin>) {
        if !self.is_resident
            || names < LARGE
            || origin.limits().bytes == 0
            || origin.is_private(path)
        {
            return;
        }
        let mut state = self.state();
        if state
            .loaded
            .iter()
            .any(|tree| path.below(&tree.path).is_some() && tree.loaded().is_none())
        {
            return;
        }
        match state.scanned.iter().position(|scanned| scanned == path) {
            Some(at) => {
                state.scanned.remove(at);
                self.start(&mut state, path.clone(), origin);
            }
            None => {
                state.scanned.truncate(MOST_REMEMBERED);
                state.scanned.push_front(path.clone());
            }
        }
    }

    /// Builds or completes the index that covers a folder. `goes_on` is told of the progress.
    pub fn build(
        self: &Arc<Self>,
        path: &EntryPath,
        origin: &Arc<dyn Origin>,
        goes_on: &dyn Fn(Progress) -> bool,
    ) -> io::Result<Indexed> {
        let covers = |tree: &Arc<Tree>| {
            tree.load(origin).is_ok_and(|snapshot| {
                let mut snapshot = snapshot.lock();
                snapshot.set_origin(origin.clone());
                snapshot.catch_up().map_err(|error| tree.fail(&error)).is_ok()
                    && snapshot.covers(path)
            })
        };
        let found = self.around(path, origin).into_iter().find(covers);
        let tree = found.unwrap_or_else(|| self.start(&mut self.state(), path.clone(), origin));
        let snapshot = tree.load(origin)?;
        *tree.last_use.lock() = std::time::Instant::now();
        tree.update(Urgency::Now, goes_on)?;
        self.after_update(&tree);
        let (files, indexed) = snapshot.lock().counts();
        let described = describe(&tree.path, &tree.drawer, tree.is_ready());
        Ok(Indexed { files: Some(files), scanned: Some(files - indexed), ..described })
    }

    /// Drops the index of exactly this tree, if it has one.
    pub fn remove(&self, path: &EntryPath) -> Option<Indexed> {
        let (mut state, drawer) = (self.state(), Drawer::of(&self.home, path));
        state.loaded.iter().filter(|tree| tree.path == *path).for_each(|tree| tree.close());
        state.stored.retain(|stored| *stored != drawer);
        let removed = drawer.exists().then(|| describe(path, &drawer, false));
        drawer.remove();
        removed.map(|removed| Indexed { state: IndexState::Removed, ..removed })
    }

    /// Each index, loaded or stored. Those of folders that have gone are dropped.
    pub fn list(&self) -> Vec<Indexed> {
        let mut state = self.state();
        let State { loaded, stored, .. } = &mut *state;
        *stored = Drawer::all(&self.home);
        stored.retain(|drawer| loaded.iter().all(|tree| tree.drawer != *drawer));
        let mut all: Vec<_> =
            loaded.iter().map(|tree| describe(&tree.path, &tree.drawer, tree.is_ready())).collect();
        for (path, drawer) in stored.iter().filter_map(|drawer| Some((drawer.tree()?, drawer))) {
            match path.as_path().try_exists() {
                Ok(false) => drawer.remove(),
                _ => all.push(describe(&path, drawer, true)),
            }
        }
        all.sort_by(|a, b| a.path.cmp(&b.path));
        all
    }

    /// Ends the background work.
    pub fn close(&self) {
        self.state.lock().iter().flat_map(|state| &state.loaded).for_each(|tree| tree.close());
    }
}

fn describe(path: &EntryPath, drawer: &Drawer, is_ready: bool) -> Indexed {
    Indexed {
        path: path.as_path().to_string_lossy().into(),
        state: if is_ready { IndexState::Ready } else { IndexState::Building },
        bytes: drawer.size(),
        files: None,
        scanned: None,
    }
}
