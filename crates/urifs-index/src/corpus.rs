//! The contents that a tree's segments know. They go by stamp and not by path, so a renamed folder
//! and a restart need no file to be read again.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use crate::{
    Need,
    disk::{self, Drawer},
    segment::{Nature, Segment},
    status::Stamp,
};

/// Updates make small segments, and each costs every search a little.
const SMALL: u64 = 2 << 20;
const MOST_SMALL: usize = 4;

/// One record of one segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Known {
    pub slot: u16,
    pub record: u16,
    pub nature: Nature,
}

#[derive(Default)]
pub struct Corpus {
    slots: Vec<Option<Segment>>,
    by_stamp: HashMap<Stamp, Known>,
}

/// For each slot, the records that may match.
pub struct Verdicts(Vec<FixedBitSet>);

impl Verdicts {
    pub fn admit_any(&self, slot: u16, records: std::ops::Range<usize>) -> bool {
        self.0[usize::from(slot)].contains_any_in_range(records)
    }

    pub fn admit(&self, known: Known) -> bool {
        known.nature != Nature::Text
            || self.0[usize::from(known.slot)].contains(known.record.into())
    }
}

impl Corpus {
    pub fn load(drawer: &Drawer) -> Self {
        let mut corpus = Self::default();
        for path in drawer.segments() {
            match Segment::open(&path) {
                Ok(segment) => drop(corpus.add(segment)),
                Err(_) => disk::remove_segment(&path),
            }
        }
        corpus
    }

    /// Gives the records in their order.
    pub fn add(&mut self, segment: Segment) -> Vec<Known> {
        let slot = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        self.slots.resize_with(self.slots.len().max(slot + 1), || None);
        let mut all = Vec::new();
        for (record, written) in (0..=u16::MAX).zip(segment.records()) {
            let known = Known { slot: slot as u16, record, nature: written.nature };
            self.by_stamp.insert(written.stamp, known);
            all.push(known);
        }
        let retired = disk::retired(&segment.path);
        for record in retired.iter().filter_map(|at| segment.records().get(usize::from(*at))) {
            self.by_stamp.remove(&record.stamp);
        }
        self.slots[slot] = Some(segment);
        all
    }

    pub fn get(&self, stamp: Stamp) -> Option<Known> {
        self.by_stamp.get(&stamp).copied()
    }

    pub fn stamp(&self, known: Known) -> Option<Stamp> {
        let segment = self.slots[usize::from(known.slot)].as_ref()?;
        Some(segment.records()[usize::from(known.record)].stamp)
    }

    /// The record's file was written to. Its stamp need not show that, if the write went through a
    /// mapping or was underway when the file was read.
    pub fn retire(&mut self, known: Known) {
        if let Some((stamp, segment)) =
            self.stamp(known).zip(self.slots[usize::from(known.slot)].as_ref())
        {
            self.by_stamp.remove(&stamp);
            disk::retire(&segment.path, known.record);
        }
    }

    /// No file may still refer to it.
    pub fn remove(&mut self, slot: u16) {
        self.by_stamp.retain(|_, known| known.slot != slot);
        self.slots[usize::from(slot)]
            .take()
            .iter()
            .for_each(|gone| disk::remove_segment(&gone.path));
    }

    pub fn segments(&self) -> impl Iterator<Item = (u16, &Segment)> {
        (0..=u16::MAX).zip(&self.slots).filter_map(|(slot, held)| Some((slot, held.as_ref()?)))
    }

    /// Fails with the slot of a segment that is damaged.
    pub fn verdicts(&self, need: &Need, across_lines: bool) -> Result<Verdicts, u16> {
        let mut verdicts = vec![FixedBitSet::new(); self.slots.len()];
        for (slot, segment) in self.segments() {
            verdicts[usize::from(slot)] = segment.meeting(need, across_lines).map_err(|_| slot)?;
        }
        Ok(Verdicts(verdicts))
    }

    /// The segments that are damaged, or whose files have gone from the disk.
    pub fn damaged(&self) -> Vec<u16> {
        let is_whole = |path| Segment::open(path).and_then(|stored| stored.verify()).is_ok();
        let damaged = self.segments().filter(|(_, segment)| !is_whole(&segment.path));
        damaged.map(|(slot, _)| slot).collect()
    }

    /// The segments that are better made again, given how many files each slot still serves.
    pub fn wasteful(&self, serving: &HashMap<u16, usize>) -> Vec<u16> {
        let small = self.segments().filter(|(_, segment)| segment.size < SMALL).count();
        let wasteful = self.segments().filter(|(slot, segment)| {
            serving.get(slot).is_none_or(|files| files * 2 < segment.records().len())
                || small > MOST_SMALL && segment.size < SMALL
        });
        wasteful.map(|(slot, _)| slot).collect()
    }
}
