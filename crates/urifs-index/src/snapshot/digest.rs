//! A summary of all that lies below a folder, so that a search can pass it over without a visit.

use std::ops::Range;

use super::{Folder, Text, What};
use crate::{corpus::Verdicts, segment::Nature};

#[derive(Default)]
pub(super) struct Digest {
    /// Something in it matters to every search: it is no indexed text, or a glob could name it.
    is_notable: bool,
    /// The judges that have yet to see something in it, or have denied something.
    pub doubted: u8,
    /// For each slot, a range that holds its records. Files are read in path order, so that is tight.
    records: Vec<(u16, Range<usize>)>,
}

impl Digest {
    /// `None` unless its folders have theirs.
    pub fn of(folder: &Folder) -> Option<Self> {
        let mut digest = Self::default();
        for node in &folder.children {
            digest.is_notable |= node.is_like_glob;
            digest.doubted |= node.denied | !node.judged;
            match &node.what {
                What::File(Text::Indexed(known), _) if known.nature == Nature::Text => {
                    digest.hold(known.slot, known.record.into()..usize::from(known.record) + 1)
                }
                What::Folder(inner) => {
                    let inner = inner.digest.as_ref()?;
                    digest.is_notable |= inner.is_notable;
                    digest.doubted |= inner.doubted;
                    inner
                        .records
                        .iter()
                        .for_each(|(slot, records)| digest.hold(*slot, records.clone()));
                }
                _ => digest.is_notable = true,
            }
        }
        Some(digest)
    }

    fn hold(&mut self, slot: u16, records: Range<usize>) {
        match self.records.iter_mut().rfind(|(known, _)| *known == slot) {
            Some((_, all)) => *all = all.start.min(records.start)..all.end.max(records.end),
            None => self.records.push((slot, records)),
        }
    }

    /// Whether nothing in it can matter to a search, under the judge with this bit.
    pub fn rules_out(&self, verdicts: &Verdicts, bit: u8) -> bool {
        !self.is_notable
            && self.doubted & bit == 0
            && !self
                .records
                .iter()
                .any(|(slot, records)| verdicts.admit_any(*slot, records.clone()))
    }
}
