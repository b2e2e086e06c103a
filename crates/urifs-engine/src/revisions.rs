//! What the daemon remembers of the revisions that it showed and of its own edits, so that an
//! anchor can be mapped from the revision that it names to the current one.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use urifs_api::Address;
use urifs_text::{Alignment, Extent, LineHashes, Lines, Lost, Rev, Shift, Span};

use crate::bounded::Bounded;

/// Eight bytes for each line of a revision.
const HASHES_BUDGET: usize = 64 << 20;
const TRAILS_BUDGET: usize = 16 << 20;
/// How many revisions, and how many edits, are kept of one entry.
const LONGEST_TRAIL: usize = 1024;

/// How many edits had been recorded at some moment. A revision that was read after that moment is
/// later than all of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp(u64);

/// One of the engine's own edits.
#[derive(Clone)]
pub(crate) struct OwnEdit {
    pub from: Rev,
    pub to: Rev,
    pub shifts: Arc<[Shift]>,
}

#[derive(Default)]
struct Trail {
    seen: LinkedHashMap<Rev, (Stamp, Extent)>,
    edits: VecDeque<(Stamp, OwnEdit)>,
    shifts: usize,
}

pub(crate) struct Revisions {
    edits: AtomicU64,
    hashes: Mutex<Bounded<(Address, Rev), Arc<LineHashes>>>,
    trails: Mutex<Bounded<Address, Trail>>,
}

impl Default for Revisions {
    fn default() -> Self {
        Self {
            edits: 0.into(),
            hashes: Bounded::new(HASHES_BUDGET),
            trails: Bounded::new(TRAILS_BUDGET),
        }
    }
}

enum Leg {
    Own(Arc<[Shift]>),
    Foreign(Alignment),
}

/// The way from one revision to a later one.
pub(crate) struct Route {
    /// The size of the earlier one.
    pub extent: Extent,
    legs: Vec<Leg>,
}

impl Route {
    pub fn map(&self, span: Span) -> Result<Span, Lost> {
        let step = |span: Span, leg: &Leg| match leg {
            Leg::Own(shifts) => span.shifted(shifts),
            Leg::Foreign(alignment) => alignment.map(span),
        };
        let mut legs = self.legs.iter();
        legs.try_fold(span, step).map_err(|lost| {
            // A span that is lost is still followed roughly, to show the caller where to look.
            legs.fold(lost, |Lost(line), leg| match step(Span::Lines(line, line), leg) {
                Ok(Span::Lines(line, _)) | Err(Lost(line)) => Lost(line),
                Ok(_) => Lost(line),
            })
        })
    }
}

/// What a map entry costs beside its value.
fn overhead(address: &Address) -> usize {
    256 + address.path.as_bytes().len()
}

impl Revisions {
    pub fn stamp(&self) -> Stamp {
        Stamp(self.edits.load(Ordering::SeqCst))
    }

    pub fn remember(&self, address: &Address, rev: Rev, stamp: Stamp, lines: &Lines) {
        let (key, extent) = ((address.clone(), rev), lines.extent());
        let weight = extent.lines as usize * size_of::<u64>() + overhead(address);
        if weight <= HASHES_BUDGET && self.hashes.lock().get(&key).is_none() {
            let hashes = Arc::new(LineHashes::of(lines));
            self.hashes.lock().put(key, hashes, weight);
        }
        self.see(address, rev, stamp, extent);
    }

    /// Does the same for a revision whose lines are still remembered, or says that they are not.
    pub fn renew(&self, address: &Address, rev: Rev, stamp: Stamp, extent: Extent) -> bool {
        let is_known = self.hashes.lock().get(&(address.clone(), rev)).is_some();
        is_known.then(|| self.see(address, rev, stamp, extent)).is_some()
    }

    fn see(&self, address: &Address, rev: Rev, stamp: Stamp, extent: Extent) {
        let mut dropped = None;
        self.update(address, |trail| {
            let latest = trail.seen.get(&rev).map_or(stamp, |seen| seen.0.max(stamp));
            trail.seen.insert(rev, (latest, extent));
            if trail.seen.len() > LONGEST_TRAIL {
                dropped = trail.seen.pop_front();
            }
        });
        dropped.and_then(|(rev, _)| self.hashes.lock().take(&(address.clone(), rev)));
    }

    /// Records an edit that has landed, while its entry is still locked.
    pub fn record(&self, address: &Address, edit: OwnEdit) {
        let stamp = Stamp(self.edits.fetch_add(1, Ordering::SeqCst) + 1);
        self.update(address, |trail| {
            trail.shifts += edit.shifts.len();
            trail.edits.push_back((stamp, edit));
            while (trail.edits.len() > LONGEST_TRAIL
                || trail.shifts * size_of::<Shift>() > TRAILS_BUDGET / 2)
                && let Some((_, oldest)) = trail.edits.pop_front()
            {
                trail.shifts -= oldest.shifts.len();
            }
        });
    }

    fn update(&self, address: &Address, change: impl FnOnce(&mut Trail)) {
        let mut trails = self.trails.lock();
        let mut trail = trails.take(address).unwrap_or_default();
        change(&mut trail);
        let weight = overhead(address)
            + (trail.seen.len() + trail.edits.len()) * 64
            + trail.shifts * size_of::<Shift>();
        trails.put(address.clone(), trail, weight);
    }

    /// The way from `from` to the current revision, unless something on it is forgotten.
    pub fn route(
        &self,
        address: &Address,
        from: Rev,
        current: Rev,
        lines: &Lines,
    ) -> Option<Route> {
        let (extent, edits): (_, Vec<_>) = {
            let mut trails = self.trails.lock();
            let trail = trails.get(address)?;
            let (seen, extent) = *trail.seen.get(&from)?;
            (
                extent,
                trail
                    .edits
                    .iter()
                    .filter(|(stamp, _)| *stamp > seen)
                    .map(|(_, edit)| edit.clone())
                    .collect(),
            )
        };
        let hashes = |rev| match self.hashes.lock().get(&(address.clone(), rev)).cloned() {
            None if rev == current => Some(Arc::new(LineHashes::of(lines))),
            remembered => remembered,
        };
        let foreign = |from, to| Some(Leg::Foreign(Alignment::new(&*hashes(from)?, &*hashes(to)?)));
        let (mut legs, mut at) = (Vec::new(), from);
        // Edits that come after the current revision was last left have been taken back since.
        let useful = edits.iter().rposition(|edit| edit.to == current || edit.from == current);
        let useful =
            useful.map_or(edits.len(), |last| last + usize::from(edits[last].to == current));
        for edit in &edits[..useful] {
            if edit.from != at {
                legs.push(foreign(at, edit.from)?);
            }
            legs.push(Leg::Own(edit.shifts.clone()));
            at = edit.to;
        }
        if at != current {
            legs.push(foreign(at, current)?);
        }
        Some(Route { extent, legs })
    }
}
