//! All that one operation is about to change, checked, and the receipt that will describe it.

use std::{
    collections::HashMap,
    time::{SystemTime, UNIX_EPOCH},
};

use urifs_api::{Action, Excerpt, Receipt, ReceiptEntry, clip};
use urifs_scheme::{Access, Category, Cause, Change, Entry, EntryPath, Result};
use urifs_text::{Lines, Rev, Scope};

use crate::{Session, revisions::OwnEdit, target::Target};

/// How many changed lines a receipt keeps for showing, and how many of one change.
const SHOWN_LINES: usize = 60;
const SHOWN_OF_A_CHANGE: usize = 20;

/// The changes that one handler call applies.
pub(super) struct Batch {
    /// Any target in the authority.
    pub within: Target,
    pub changes: Vec<Change>,
    /// For a splice, by its index, the splice that takes it back.
    pub inverses: Vec<(usize, Change)>,
    /// Where in `changes` each entry is created, if its scheme has several channels.
    created: HashMap<EntryPath, usize>,
    pub moved: bool,
    /// It takes away the source of a MOVE, so it comes after all that builds the destination.
    pub is_source: bool,
}

impl Batch {
    fn push(&mut self, change: Change, inverse: Option<Change>) {
        // Edits of several channels of an absent entry create it once.
        if let Change::Create { path, entry } = &change
            && self.within.manifest().channels.len() > 1
        {
            let at = *self.created.entry(path.clone()).or_insert(self.changes.len());
            if let Some(Change::Create { entry: first, .. }) = self.changes.get_mut(at) {
                return first.channels.extend_from_slice(&entry.channels);
            }
        }
        self.inverses.extend(inverse.map(|inverse| (self.changes.len(), inverse)));
        self.changes.push(change);
    }
}

/// How an entry of the receipt gets its revision once the change has landed.
pub(super) enum Revision {
    None,
    /// By reading what the change left.
    Read,
    Known {
        rev: Rev,
        lines: Option<Lines<'static>>,
        edit: Option<OwnEdit>,
    },
}

pub(super) struct Reported {
    pub target: Target,
    pub entry: ReceiptEntry,
    pub revision: Revision,
}

pub(super) struct Plan<'a> {
    pub session: &'a Session,
    pub batches: Vec<Batch>,
    pub reported: Vec<Reported>,
    /// Only in a dry run.
    pub diff: Option<String>,
    /// What is added from now on takes away the source of a MOVE.
    pub at_source: bool,
    pub moved: bool,
    keys: Vec<String>,
    shown_lines: usize,
}

impl<'a> Plan<'a> {
    pub fn new(session: &'a Session, dry_run: bool) -> Self {
        Self {
            session,
            batches: Vec::new(),
            reported: Vec::new(),
            diff: dry_run.then(String::new),
            at_source: false,
            moved: false,
            keys: Vec::new(),
            shown_lines: 0,
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(String::as_str)
    }

    /// Adds a change of `target`, where `before` is now, if the caller and the scheme allow it.
    pub fn add(
        &mut self,
        target: &Target,
        before: Option<&Entry>,
        change: Change,
        inverse: Option<Change>,
    ) -> Result<()> {
        self.session.check(target, Access::Write)?;
        let rewrites = matches!(change, Change::Splice { .. } | Change::Replace { .. });
        if rewrites {
            self.check_mode(target, before)?;
        }
        let adds = match &change {
            Change::Create { .. } | Change::MakeFolder { .. } => true,
            Change::Splice { base, splices, .. } => {
                splices.iter().all(|splice| splice.range.start == base.size)
            }
            _ => false,
        };
        if target.manifest().category == Category::Logging && !adds {
            let name = self.session.name(&target.shown);
            return Err(Cause::Unsupported.because(format!(
                "{name} is a record, which is only ever added to; insert at `-1`."
            )));
        }
        self.keys.extend(before.and_then(|entry| entry.key.clone()));

        let fits = |batch: &Batch| {
            batch.within.real.shares_authority(&target.real) && batch.is_source == self.at_source
        };
        let index = self.batches.iter().position(fits).unwrap_or_else(|| {
            let (moved, is_source) = (self.moved, self.at_source);
            self.batches.push(Batch {
                within: target.clone(),
                changes: Vec::new(),
                inverses: Vec::new(),
                created: HashMap::new(),
                moved,
                is_source,
            });
            self.batches.len() - 1
        });
        self.batches[index].push(change, inverse);
        Ok(())
    }

    /// Refuses to write over an entry that its owner has made read-only, which root could.
    pub fn check_mode(&self, target: &Target, entry: Option<&Entry>) -> Result<()> {
        match entry.and_then(|entry| entry.attributes.mode) {
            Some(mode) if mode & 0o222 == 0 => Err(Cause::Permission.because(format!(
                "{} has mode {mode:o}, without write permission; `chmod u+w` it first.",
                self.session.name(&target.shown)
            ))),
            _ => Ok(()),
        }
    }

    pub fn report(
        &mut self,
        target: &Target,
        action: Action,
        revision: Revision,
    ) -> &mut ReceiptEntry {
        let mut entry = ReceiptEntry::new(target.shown.clone(), action);
        if let Revision::Known { rev, .. } = revision {
            entry.rev = target.manifest().has_anchors().then_some(rev);
        }
        &mut self.reported.push_mut(Reported { target: target.clone(), entry, revision }).entry
    }

    /// The lines of `changes`, as far as the receipt has room for them.
    pub fn excerpts(&mut self, lines: &Lines, changes: &[Scope]) -> Vec<Excerpt> {
        let mut excerpts: Vec<Excerpt> = Vec::new();
        for change in changes {
            let (first, last, column) = match *change {
                _ if self.shown_lines >= SHOWN_LINES => break,
                Scope::Range(first, last) => (first as u64, last as u64, 1),
                Scope::Region(region) => {
                    (region.start.line, region.last_line(), region.start.column)
                }
                Scope::Start | Scope::End => continue,
            };
            let start = excerpts
                .last()
                .map_or(first, |last| first.max(last.start + last.lines.len() as u64));
            let count = ((last + 1).saturating_sub(start) as usize).min(SHOWN_OF_A_CHANGE);
            let show = |(line, number): (&str, u64)| {
                let focus =
                    line.char_indices().nth(column as usize - 1).map_or(line.len(), |(at, _)| at);
                clip(line, if number == first { focus } else { 0 }, 300).into_owned()
            };
            let shown: Vec<_> = lines.from(start).zip(start..).take(count).map(show).collect();
            self.shown_lines += shown.len();
            excerpts.extend((!shown.is_empty()).then_some(Excerpt { start, lines: shown }));
        }
        excerpts
    }

    pub fn receipt(self) -> Receipt {
        let changed = !self.batches.is_empty();
        let landed = changed && self.diff.is_none();
        let status =
            match self.reported.iter().any(|reported| reported.entry.action == Action::Created) {
                _ if !changed => 304,
                true if landed => 201,
                _ => 200,
            };
        let entries = self.reported.into_iter().map(|reported| reported.entry).collect();
        Receipt {
            status,
            op: landed.then(new_op),
            entries,
            diff: self.diff.map(|diff| super::diff::fit(self.session, diff)),
        }
    }
}

/// An id that sorts by time and that no other operation has.
fn new_op() -> String {
    let milliseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    format!("{milliseconds:011x}{:010x}", fastrand::u64(..1 << 40))
}
