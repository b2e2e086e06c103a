//! Searches a folder on all cores, and hands on what is found in path order.
//!
//! Workers take turns at the walk. Each takes a batch, queues a channel for that batch's findings,
//! and searches it while the others walk on. The calling thread drains the channels in their order.
//! Both kinds of queue are bounded, so a slow reader slows the search and memory stays flat.

use std::{
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;
use urifs_scheme::{Cause, Entry, EntryPath, Result};

use super::{
    candidates::Candidates,
    pager::Wanted,
    search::{Finding, Searcher},
};

/// A batch has up to this many entries, and fewer where they take longer than this together.
const BATCH: usize = 128;
const BATCH_TIME: Duration = Duration::from_millis(2);
/// A batch may keep each of its folders open.
const BATCH_FOLDERS: usize = 16;
/// How many batches the workers may be ahead, as they are while one searches a large entry.
const AHEAD: usize = 96;
/// Findings are passed on in parcels of about this many bytes.
const PARCEL: usize = 128 << 10;

/// A search that is over within this time would gain less from threads than they cost.
const ALONE: Duration = Duration::from_micros(300);

type Parcel = Result<Vec<Finding>>;

pub(super) fn search(
    candidates: &mut Candidates,
    searcher: &impl Searcher,
    wanted: &Wanted,
    take: &mut dyn FnMut(Finding) -> Result<()>,
) -> Result<()> {
    let (start, mut own) = (Instant::now(), searcher.clone());
    while start.elapsed() < ALONE {
        let Some((path, entry)) = candidates.next()? else { return Ok(()) };
        own.listed(&path, &entry, take)?;
    }
    drop(own);
    let candidates = Mutex::new(candidates);
    thread::scope(|scope| {
        let (queue, batches) = bounded::<Receiver<Parcel>>(AHEAD);
        // One more than there are cores, which runs while another waits for its turn at the walk.
        for _ in 0..=*crate::CORES {
            let (candidates, queue) = (&candidates, queue.clone());
            scope.spawn(move || work(candidates, &queue, searcher.clone(), wanted));
        }
        drop(queue);
        let outcome = batches
            .iter()
            .flatten()
            .try_for_each(|parcel| parcel?.into_iter().try_for_each(&mut *take));
        // Each queued channel is dropped, which wakes a worker that waits to send into it.
        if outcome.is_err() {
            wanted.abandon();
        }
        batches.iter().for_each(drop);
        outcome
    })
}

fn work(
    candidates: &Mutex<&mut Candidates>,
    queue: &Sender<Receiver<Parcel>>,
    mut searcher: impl Searcher,
    wanted: &Wanted,
) {
    let mut size = 1;
    while !wanted.is_abandoned() {
        let (parcels, receiver) = bounded(2);
        let batch = {
            let mut candidates = candidates.lock();
            let batch = next_batch(&mut candidates, size);
            if batch.as_ref().is_ok_and(Vec::is_empty) || queue.send(receiver).is_err() {
                return;
            }
            batch
        };
        let start = Instant::now();
        let parcel = batch.and_then(|batch| search_batch(batch, &mut searcher, wanted, &parcels));
        size = if start.elapsed() < BATCH_TIME { BATCH.min(size * 2) } else { size.div_ceil(2) };
        let failed = parcel.is_err();
        if !parcel.as_ref().is_ok_and(Vec::is_empty) && parcels.send(parcel).is_err() || failed {
            return;
        }
    }
}

fn next_batch(candidates: &mut Candidates, size: usize) -> Result<Vec<(EntryPath, Entry)>> {
    let folder = |path: &EntryPath| path.as_bytes().len() - path.name().len();
    let (mut batch, mut folders) = (Vec::<(EntryPath, Entry)>::with_capacity(size), 0);
    while batch.len() < size && folders < BATCH_FOLDERS {
        let Some((path, entry)) = candidates.next()? else { break };
        let same = batch.last().is_some_and(|(last, _)| {
            last.as_bytes()[..folder(last)] == path.as_bytes()[..folder(&path)]
        });
        folders += usize::from(!same);
        batch.push((path, entry));
    }
    Ok(batch)
}

/// Sends full parcels, and gives the last.
fn search_batch(
    batch: Vec<(EntryPath, Entry)>,
    searcher: &mut impl Searcher,
    wanted: &Wanted,
    parcels: &Sender<Parcel>,
) -> Parcel {
    let (mut parcel, mut weight) = (Vec::new(), 0);
    for (path, entry) in batch {
        wanted.check_wanted()?;
        searcher.listed(&path, &entry, &mut |finding| {
            weight += finding.weight();
            parcel.push(finding);
            if weight >= PARCEL {
                weight = 0;
                let sent = parcels.send(Ok(std::mem::take(&mut parcel)));
                sent.map_err(|_| Cause::Cancelled.because("The search was abandoned."))?;
            }
            Ok(())
        })?;
    }
    Ok(parcel)
}
