//! The entries that a FIND over a folder covers, in path order, and the count of what it leaves out.

use urifs_api::{Failure, Skipped};
use urifs_scheme::{Cause, Child, Entry, EntryPath, Find, Kind, Problem, Result};

use super::{
    glob::{Exclusions, PathGlob, Positions},
    pattern::Compiled,
};
use crate::{Session, target::Target, walk::Walk};

/// How many failures `skipped` names.
const NAMED: usize = 10;

#[derive(Default)]
pub(super) struct Tally {
    pub skipped: Skipped,
}

impl Tally {
    pub fn fail(&mut self, uri: String, problem: &Problem) {
        match problem.cause {
            Cause::Unparsable => self.skipped.unparsable += 1,
            _ => self.skipped.unreadable += 1,
        }
        if self.skipped.failed.len() < NAMED {
            self.skipped
                .failed
                .push(Failure { uri, detail: urifs_api::clip(&problem.detail, 0, 400).into() });
        }
    }

    pub fn merge(&mut self, Self { skipped: other }: Self) {
        let own = &mut self.skipped;
        own.ignored += other.ignored;
        own.links += other.links;
        own.binary += other.binary;
        own.denied += other.denied;
        own.unreadable += other.unreadable;
        own.unparsable += other.unparsable;
        own.failed.extend(other.failed);
    }

    pub fn finish(mut self) -> Skipped {
        self.skipped.failed.sort_by(|a, b| a.uri.cmp(&b.uri));
        self.skipped.failed.truncate(NAMED);
        self.skipped
    }
}

/// Which entries below a folder a FIND is about.
#[derive(Clone, Copy)]
pub(super) struct Coverage<'a> {
    pub session: &'a Session,
    pub base: &'a Target,
    pub glob: &'a PathGlob,
    pub exclusions: &'a Exclusions,
    pub ignore_rules: bool,
    /// With one, only entries that can be searched are wanted.
    pub pattern: Option<&'a Compiled>,
}

pub(super) struct Candidates<'a> {
    coverage: Coverage<'a>,
    walk: Walk<'a, Positions>,
    /// How many names it has come to, if no index gave them.
    scanned: Option<u64>,
    tally: Tally,
}

impl<'a> Candidates<'a> {
    pub fn new(coverage: Coverage<'a>) -> Result<Self> {
        let Coverage { session, base, glob, ignore_rules, .. } = coverage;
        let call = Find { ignore_rules, suffix: glob.suffix.clone(), ..Find::default() };
        let (narrowed, mut walk) = (coverage.narrowed(&call), Walk::new(session, base, call));
        let scanned = narrowed.is_none().then_some(0);
        let start = |children: &[Child]| glob.inside(&glob.start(), children);
        match narrowed {
            Some(children) => walk.enter_listed(base.real.path.clone(), children, start)?,
            None => walk.enter(None, start)?,
        }
        Ok(Self { coverage, walk, scanned, tally: Tally::default() })
    }

    pub fn finish(self) -> Tally {
        self.scanned.inspect(|names| self.coverage.note_scan(*names));
        self.tally
    }

    /// The next one, with its real path.
    pub fn next(&mut self) -> Result<Option<(EntryPath, Entry)>> {
        let Coverage { session, base, glob, exclusions, ignore_rules, pattern } = self.coverage;
        let searching = pattern.is_some();
        while let Some((path, mut child, positions)) = self.walk.next() {
            self.scanned = self.scanned.map(|names| names + 1);
            let leads_on =
                matches!(child.entry.kind, Kind::Folder | Kind::Link { to_folder: true, .. });
            let mut below = Vec::new();
            let matched = glob.advance(positions, &child.name, leads_on.then_some(&mut below));
            if searching && matched && leads_on && glob.takes_folders {
                return Err(Cause::BadUri.because(
                    "A glob that ends in `/` lists folders; to search in them, end it in `/**`.",
                ));
            }
            let taken = matched && if leads_on { glob.takes_folders } else { glob.takes_entries };
            if !taken && below.is_empty() {
                continue;
            } else if child.ignored && ignore_rules
                || exclusions.exclude(session, base, &child.name, || path.clone())
            {
                self.tally.skipped.ignored += 1;
                continue;
            } else if !session.admits(base, &path) {
                self.tally.skipped.denied += 1;
                continue;
            }
            let entry = std::mem::take(&mut child.entry);
            match entry.kind {
                Kind::Folder if !below.is_empty() => match self
                    .walk
                    .enter(Some((&path, child)), |children| glob.inside(&below, children))
                {
                    Err(problem) if problem.cause == Cause::Cancelled => return Err(problem),
                    // What has gone since it was listed is not left out.
                    Err(problem) if problem.cause != Cause::NoEntry => {
                        self.tally.fail(base.descendant(&path).shown.to_string(), &problem)
                    }
                    _ => {}
                },
                Kind::Link { .. } if searching || !below.is_empty() => {
                    self.tally.skipped.links += 1
                }
                Kind::Special if searching => self.tally.skipped.binary += 1,
                _ => {}
            }
            if taken && (!searching || entry.kind == Kind::Entry) {
                return Ok(Some((path, entry)));
            }
        }
        Ok(None)
    }
}
