//! Maps a span through another program's change, of which only the two revisions are known.
//!
//! A diff picks one of the shortest edit scripts, and among equal lines its pick is arbitrary. An
//! anchor may follow a line only if every shortest script puts it in the same place. All of them
//! lie between the one that deletes as late as it can and the one that inserts as late as it can,
//! so it is enough that those two agree.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Lines, Lost, Position, Region, Span};

/// The most cells of the search that are kept (32 MB). Past it, nothing counts as certain.
const MOST_CELLS: usize = 8 << 20;

/// All that is kept of a revision in order to compare it with a later one.
pub struct LineHashes(Box<[u64]>);

impl LineHashes {
    pub fn of(lines: &Lines) -> Self {
        let breaks = lines.breaks();
        // A last line without an ending counts as ending like the line before, so that appending
        // to a text does not change it.
        let mut ending_length = 1;
        let hashes = breaks.lines(lines.as_str()).map(|line| {
            let (line, ending) = breaks.split(line);
            if !ending.is_empty() {
                ending_length = ending.len() as u64;
            }
            xxh3_64_with_seed(line.as_bytes(), 0).wrapping_add(ending_length)
        });
        Self(hashes.collect())
    }
}

/// For each old line, the index of the new line that it certainly became.
pub struct Alignment(Vec<Option<u32>>);

impl Alignment {
    pub fn new(old: &LineHashes, new: &LineHashes) -> Self {
        // A line that only one side has is in no alignment, and leaving it out keeps the search small.
        let shared = |of: &[u64], with: &[u64]| -> (Vec<u32>, Vec<u64>) {
            let other: HashSet<u64> = with.iter().copied().collect();
            (0..).zip(of.iter().copied()).filter(|(_, hash)| other.contains(hash)).unzip()
        };
        let ((old_lines, a), (new_lines, b)) = (shared(&old.0, &new.0), shared(&new.0, &old.0));
        let mut certain = vec![None; old.0.len()];
        if let Some(search) = Search::run(&a, &b) {
            let (one, other) = (search.matches(true), search.matches(false));
            for (line, (one, other)) in old_lines.into_iter().zip(one.into_iter().zip(other)) {
                certain[line as usize] =
                    one.filter(|_| one == other).map(|at| new_lines[at as usize]);
            }
        }
        Self(certain)
    }

    pub fn map(&self, span: Span) -> Result<Span, Lost> {
        match span {
            Span::Start | Span::End => Ok(span),
            Span::Lines(first, last) => {
                self.run(first, last).map(|moved| Span::Lines(moved, moved + (last - first)))
            }
            Span::Region(region) => {
                // The point after the last line has no line of its own and follows that one.
                let total = self.0.len() as u64;
                let first = region.start.line.min(total).max(1);
                let moved = self.run(first, region.last_line().min(total))?;
                let carry = |at: Position| Position::new(at.line - first + moved, at.column);
                Ok(Span::Region(Region { start: carry(region.start), end: carry(region.end) }))
            }
        }
    }

    /// Where line `first` is now, if all lines up to `last` are certain and still follow it.
    fn run(&self, first: u64, last: u64) -> Result<u64, Lost> {
        let lines = self.0.get(first as usize - 1..last as usize).unwrap_or_default();
        if let Some(&Some(start)) = lines.first()
            && lines.iter().zip(start..).all(|(line, expected)| *line == Some(expected))
        {
            return Ok(u64::from(start) + 1);
        }
        let mut earlier = self.0.iter().take(first as usize).rev().zip(1..);
        let near = earlier.find_map(|(line, distance)| line.map(|line| u64::from(line) + distance));
        Err(Lost(near.unwrap_or(first)))
    }
}

/// Myers' search, with all of it kept: `reaches[deleted][inserted]` says how far into `a` a script
/// with that many steps of each kind gets. The difference in length is taken for granted, so a
/// change that only adds lines, however many, costs one row.
struct Search<'a> {
    a: &'a [u64],
    b: &'a [u64],
    reaches: Vec<Vec<u32>>,
}

impl<'a> Search<'a> {
    fn run(a: &'a [u64], b: &'a [u64]) -> Option<Self> {
        let mut search = Self { a, b, reaches: Vec::new() };
        let (mut deletions, mut insertions) =
            (a.len().saturating_sub(b.len()), b.len().saturating_sub(a.len()));
        while (deletions + 1) * (insertions + 1) <= MOST_CELLS {
            search.reaches.resize(deletions + 1, Vec::new());
            for deleted in 0..=deletions {
                for inserted in search.reaches[deleted].len()..=insertions {
                    let by_deleting =
                        deleted.checked_sub(1).map(|less| search.reach(less, inserted) + 1);
                    let by_inserting =
                        inserted.checked_sub(1).map(|less| search.reach(deleted, less));
                    let mut x = by_deleting.max(by_inserting).unwrap_or(0);
                    while x < a.len() && b.get(x + inserted - deleted) == Some(&a[x]) {
                        x += 1;
                    }
                    search.reaches[deleted].push(x as u32);
                }
            }
            if search.reach(deletions, insertions) >= a.len() {
                return Some(search);
            }
            (deletions, insertions) = (deletions + 1, insertions + 1);
        }
        None
    }

    fn reach(&self, deleted: usize, inserted: usize) -> usize {
        self.reaches[deleted][inserted] as usize
    }

    /// Walks one of the two outermost shortest scripts backwards, and gives each line's partner.
    fn matches(&self, prefer_deleting: bool) -> Vec<Option<u32>> {
        let (mut x, mut y) = (self.a.len(), self.b.len());
        let (mut deleted, mut inserted) = (self.reaches.len() - 1, self.reaches[0].len() - 1);
        let mut partners = vec![None; x];
        while x > 0 && y > 0 {
            let can_delete = deleted > 0 && self.reach(deleted - 1, inserted) >= x - 1;
            let can_insert = inserted > 0 && self.reach(deleted, inserted - 1) >= x;
            let preferred = if prefer_deleting { can_delete } else { can_insert };
            if !preferred && self.a[x - 1] == self.b[y - 1] {
                (x, y) = (x - 1, y - 1);
                partners[x] = Some(y as u32);
            } else if can_delete && (prefer_deleting || !can_insert) {
                (x, deleted) = (x - 1, deleted - 1);
            } else {
                (y, inserted) = (y - 1, inserted - 1);
            }
        }
        partners
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every longest common subsequence, by exhaustion, as each old line's partner.
    fn best_alignments(a: &[u64], b: &[u64]) -> Vec<Vec<Option<u32>>> {
        let mut all = vec![Vec::<Option<u32>>::new()];
        for line in a {
            let extend = |start: &Vec<Option<u32>>| {
                let from = start.iter().flatten().last().map_or(0, |last| last + 1);
                let partners =
                    (from..b.len() as u32).filter(|at| b[*at as usize] == *line).map(Some);
                partners
                    .chain([None])
                    .map(|next| [&start[..], &[next]].concat())
                    .collect::<Vec<_>>()
            };
            all = all.iter().flat_map(extend).collect();
        }
        let length = |alignment: &Vec<Option<u32>>| alignment.iter().flatten().count();
        let best = all.iter().map(length).max();
        all.retain(|alignment| Some(length(alignment)) == best);
        all
    }

    #[test]
    fn a_line_is_certain_exactly_when_every_best_alignment_agrees() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let kinds = random.u64(1..5);
            let mut lines =
                || (0..random.usize(0..8)).map(|_| random.u64(0..=kinds)).collect::<Vec<_>>();
            let (a, b) = (lines(), lines());
            let best = best_alignments(&a, &b);
            let agreed = |line: usize| {
                best[0][line].filter(|_| best.iter().all(|one| one[line] == best[0][line]))
            };
            let found =
                Alignment::new(&LineHashes(a.clone().into()), &LineHashes(b.clone().into()));
            assert_eq!(found.0, (0..a.len()).map(agreed).collect::<Vec<_>>(), "{a:?} to {b:?}");
        }
    }
}
