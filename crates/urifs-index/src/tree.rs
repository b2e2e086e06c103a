//! One indexed tree in the daemon's memory.

use std::{
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Instant,
};

use parking_lot::Mutex;
use urifs_scheme::{Child, EntryPath, Progress};

use crate::{
    Interest, Origin,
    corpus::Corpus,
    disk::Drawer,
    snapshot::Snapshot,
    update::{Update, Urgency},
};

pub struct Tree {
    pub path: EntryPath,
    pub drawer: Drawer,
    /// The failure is kept for those who waited for the same attempt.
    snapshot: OnceLock<Result<Mutex<Snapshot>, (io::ErrorKind, String)>>,
    pub last_use: Mutex<Instant>,
    /// Held during an update.
    turn: Mutex<()>,
    /// How many callers wait for an update, to whom one in the background gives way.
    waiting: AtomicUsize,
    is_ready: AtomicBool,
    is_closed: AtomicBool,
}

impl Tree {
    pub fn new(path: EntryPath, drawer: Drawer) -> Self {
        let (snapshot, turn, waiting, is_ready, is_closed) = Default::default();
        let last_use = Mutex::new(Instant::now());
        Self { path, drawer, snapshot, last_use, turn, waiting, is_ready, is_closed }
    }

    /// Lists the tree and compares it with what is stored, or waits for whoever is doing that.
    pub fn load(&self, origin: &Arc<dyn Origin>) -> io::Result<&Mutex<Snapshot>> {
        let loaded = self.snapshot.get_or_init(|| {
            let snapshot = Snapshot::take(&self.path, origin.clone(), Corpus::load(&self.drawer));
            let labelled = snapshot.and_then(|snapshot| self.label().map(|()| snapshot));
            labelled.map(Mutex::new).map_err(|error| (self.fail(&error), error.to_string()))
        });
        loaded.as_ref().map_err(|(kind, why)| io::Error::new(*kind, &**why))
    }

    /// Marks it as just used, unless it has been removed meanwhile.
    pub fn label(&self) -> io::Result<()> {
        if self.is_closed() { Ok(()) } else { self.drawer.label(&self.path) }
    }

    pub fn loaded(&self) -> Option<&Mutex<Snapshot>> {
        self.snapshot.get()?.as_ref().ok()
    }

    /// Closes it, and forgets it if its folder has gone.
    pub fn fail(&self, error: &io::Error) -> io::ErrorKind {
        self.close();
        if error.kind() == io::ErrorKind::NotFound {
            self.drawer.remove();
        }
        error.kind()
    }

    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(SeqCst)
    }

    pub fn is_ready(&self) -> bool {
        self.is_ready.load(SeqCst)
    }

    /// The listing of one of its folders, as of now.
    pub fn select(
        &self,
        path: &EntryPath,
        origin: &Arc<dyn Origin>,
        interest: &Interest,
    ) -> Option<Vec<Child>> {
        let mut snapshot = self.loaded().filter(|_| !self.is_closed())?.lock();
        snapshot.set_origin(origin.clone());
        snapshot.catch_up().map_err(|error| self.fail(&error)).ok()?;
        let segments = snapshot.segments();
        let children = snapshot.select(path, interest);
        // One has turned out to be damaged.
        self.is_ready.fetch_and(snapshot.segments() == segments, SeqCst);
        snapshot.drain();
        *self.last_use.lock() = Instant::now();
        children
    }

    /// Indexes what is dirty.
    pub fn update(&self, urgency: Urgency, goes_on: &dyn Fn(Progress) -> bool) -> io::Result<()> {
        let Some(snapshot) = self.loaded() else { return Ok(()) };
        let is_urgent = urgency == Urgency::Now;
        self.waiting.fetch_add(is_urgent.into(), SeqCst);
        let _turn = self.turn.lock();
        self.waiting.fetch_sub(is_urgent.into(), SeqCst);
        if is_urgent {
            self.label()?;
            snapshot.lock().overhaul();
        }
        let goes_on = |progress| {
            !self.is_closed() && (is_urgent || self.waiting.load(SeqCst) == 0) && goes_on(progress)
        };
        let outcome = Update { snapshot, drawer: &self.drawer, urgency, goes_on: &goes_on }.run();
        self.is_ready.fetch_or(!matches!(outcome, Ok(false)), SeqCst);
        outcome.map(drop)
    }
}
