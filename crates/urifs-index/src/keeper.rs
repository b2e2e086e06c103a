//! The thread that looks after a tree between FINDs. No result depends on it, except after the
//! writes that raise no event. It saves the next FIND work, and keeps the queue from overflowing.

use std::{
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use urifs_scheme::EntryPath;

use crate::{snapshot::Snapshot, system, tree::Tree, update::Urgency};

/// Events are left to gather for this long.
const PAUSE: Duration = Duration::from_millis(10);
const QUIET: Duration = Duration::from_millis(100);
const TICK: Duration = Duration::from_secs(1);
/// A tree that has not been searched for this long is only watched, and swept less often.
const IN_USE: Duration = Duration::from_secs(600);
const SWEEPS_IN_USE: Duration = Duration::from_secs(2);
const SWEEPS_IDLE: Duration = Duration::from_secs(30);
/// Sweeping and catching up each take at most one part in this many of one core.
const SHARE: u32 = 50;
/// Dirty files are left to scans until they cost as much as reading this many bytes.
const WORTH_AN_UPDATE: u64 = 1 << 20;
const COST_OF_OPENING: u64 = 16 << 10;

/// Returns when the tree is closed. `updated` is called after each update.
pub fn keep(tree: &Tree, snapshot: &Mutex<Snapshot>, updated: &(dyn Fn() + Sync)) {
    let watcher = snapshot.lock().watcher();
    let (mut swept, mut sweeping, mut considered) =
        (Instant::now(), Duration::ZERO, Instant::now());
    let mut rests_until = Instant::now();
    thread::scope(|scope| {
        let mut updater: Option<thread::ScopedJoinHandle<()>> = None;
        while !tree.is_closed() {
            let is_in_use = tree.last_use.lock().elapsed() < IN_USE;
            let (is_behind, has_dirty) =
                follow(tree, &mut snapshot.lock(), is_in_use, &mut rests_until);
            let is_due = is_in_use && has_dirty && considered.elapsed() >= TICK;
            if updater.as_ref().is_none_or(|updater| updater.is_finished())
                && (!tree.is_ready() || is_due)
            {
                considered = Instant::now();
                updater = Some(scope.spawn(|| update(tree, snapshot, updated)));
            }
            let interval = if is_in_use { SWEEPS_IN_USE } else { SWEEPS_IDLE };
            if tree.is_ready() && swept.elapsed() >= interval.max(sweeping * SHARE) {
                let start = Instant::now();
                sweep(tree, snapshot, is_in_use);
                (swept, sweeping) = (Instant::now(), start.elapsed());
            }
            if watcher.wait(if is_behind && is_in_use { QUIET } else { TICK }) {
                thread::sleep(PAUSE);
            }
        }
    });
}

/// Takes in the events. Says whether folders are still to be listed, and files to be read.
fn follow(
    tree: &Tree,
    snapshot: &mut Snapshot,
    is_in_use: bool,
    rests_until: &mut Instant,
) -> (bool, bool) {
    snapshot.drain();
    let start = Instant::now();
    if is_in_use && snapshot.is_behind() && start >= (snapshot.last_event + QUIET).max(*rests_until)
    {
        let _ = snapshot.catch_up().map_err(|error| tree.fail(&error));
        snapshot.drain();
        *rests_until = start + start.elapsed() * SHARE;
    }
    (snapshot.is_behind(), snapshot.has_dirty())
}

fn update(tree: &Tree, snapshot: &Mutex<Snapshot>, updated: &dyn Fn()) {
    let urgency = if tree.is_ready() { Urgency::Patient } else { Urgency::Background };
    if urgency == Urgency::Background || is_worth_an_update(snapshot) {
        // What could not be indexed is scanned.
        let _ = tree.update(urgency, &|_| true);
        updated();
    }
}

fn is_worth_an_update(snapshot: &Mutex<Snapshot>) -> bool {
    let (dirty, mut cost, mut later) = (snapshot.lock().dirty(false), 0, false);
    let status = |path: &EntryPath| system::status(None, path.as_bytes(), false).ok();
    for file in dirty.iter().filter_map(status) {
        match Urgency::Patient.wait_for(&file).is_zero() {
            true => cost += file.size + COST_OF_OPENING,
            false => later = true,
        }
        if cost >= WORTH_AN_UPDATE {
            return true;
        }
    }
    if later {
        snapshot.lock().defer();
    }
    false
}

/// A folder at a time, so that a FIND need not wait.
fn sweep(tree: &Tree, snapshot: &Mutex<Snapshot>, is_in_use: bool) {
    // Another tree has taken its room.
    if !tree.drawer.exists() {
        return tree.close();
    } else if is_in_use {
        let _ = tree.label();
    }
    let folders = snapshot.lock().folders();
    for folder in folders.iter().take_while(|_| !tree.is_closed()) {
        let mut snapshot = snapshot.lock();
        snapshot.drain();
        snapshot.sweep(folder, true);
        parking_lot::MutexGuard::unlock_fair(snapshot);
    }
}
