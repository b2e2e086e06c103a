//! All that one operation is about to change, checked, and the receipt that will describe it.

use std::collections::HashMap;

use urifs_api::{Action, Excerpt, Receipt, ReceiptEntry, clip};
use urifs_journal::{Draft, Operation};
use urifs_scheme::{Access, Category, Cause, Change, Entry, EntryPath, Result};
use urifs_text::{Lines, Rev, Scope};

use crate::{Session, revisions::OwnEdit, target::Target};

/// How many changed lines a receipt keeps for showing, and how many of one change.
const SHOWN_LINES: usize = 60;
const SHOWN_OF_A_CHANGE: usize = 20;

/// What a plan is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    DryRun,
    Change,
    Proposal,
    /// Taking back an operation that is underway, which nothing but a failure may hinder.
    Rollback,
}

/// The changes that one handler call applies.
pub(super) struct Batch {
    /// Any target in the authority.
    pub within: Target,
    pub changes: Vec<Change>,
    /// For a splice, by its index, what the journal is to have of it.
    pub drafts: HashMap<usize, Draft>,
    /// Where in `changes` each entry is created, if its scheme has several channels.
    created: HashMap<EntryPath, usize>,
    pub moved: bool,
    /// It takes away the source of a MOVE, so it comes after all that builds the destination.
    pub is_source: bool,
}

impl Batch {
    fn push(&mut self, change: Change, draft: Option<Draft>) {
        // Edits of several channels of an absent entry create it once.
        if let Change::Create { path, entry } = &change
            && self.within.manifest().channels.len() > 1
        {
            let at = *self.created.entry(path.clone()).or_insert(self.changes.len());
            if let Some(Change::Create { entry: first, .. }) = self.changes.get_mut(at) {
                return first.channels.extend_from_slice(&entry.channels);
            }
        }
        self.drafts.extend(draft.map(|draft| (self.changes.len(), draft)));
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
    pub aim: Aim,
    pub diff: String,
    /// Folders that go if the batches leave them empty, each before the one that holds it.
    pub vacated: Vec<Target>,
    /// What is added from now on takes away the source of a MOVE.
    pub at_source: bool,
    pub moved: bool,
    keys: Vec<String>,
    shown_lines: usize,
}

impl<'a> Plan<'a> {
    pub fn new(session: &'a Session, aim: Aim) -> Self {
        Self {
            session,
            batches: Vec::new(),
            reported: Vec::new(),
            aim,
            diff: String::new(),
            vacated: Vec::new(),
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
        draft: Option<Draft>,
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
        if target.manifest().category == Category::Logging && !adds && self.aim != Aim::Rollback {
            let name = self.session.name(&target.shown);
            return Err(Cause::Unsupported.because(format!(
                "{name} is a record, which is only ever added to; insert at `-1`."
            )));
        }
        self.keys.extend(before.and_then(|entry| entry.key.clone()));

        let is_rename = |change: &Change| matches!(change, Change::Rename { .. });
        let fits = |batch: &Batch| {
            batch.within.real.shares_authority(&target.real)
                && (batch.is_source, batch.moved) == (self.at_source, self.moved)
                && !is_rename(&change)
                && !batch.changes.first().is_some_and(is_rename)
        };
        let index = self.batches.iter().position(fits).unwrap_or_else(|| {
            let (moved, is_source) = (self.moved, self.at_source);
            self.batches.push(Batch {
                within: target.clone(),
                changes: Vec::new(),
                drafts: HashMap::new(),
                created: HashMap::new(),
                moved,
                is_source,
            });
            self.batches.len() - 1
        });
        self.batches[index].push(change, draft);
        Ok(())
    }

    /// Refuses to write over an entry that its owner has made read-only, which root could.
    pub fn check_mode(&self, target: &Target, entry: Option<&Entry>) -> Result<()> {
        match entry.and_then(|entry| entry.attributes.mode) {
            Some(mode) if mode & 0o222 == 0 && self.aim != Aim::Rollback => Err(Cause::Permission
                .because(format!(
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

    /// `operation` is the plan's in the journal, unless it is a dry run or changes nothing.
    pub fn receipt(&self, operation: Option<&Operation>) -> Receipt {
        let mut entries: Vec<_> =
            self.reported.iter().map(|reported| reported.entry.clone()).collect();
        let status = match self.aim {
            _ if self.batches.is_empty() => 304,
            Aim::Proposal => 202,
            Aim::Change if operation.and_then(Operation::undoes).is_some() => 200,
            Aim::Change if entries.iter().any(|entry| entry.action == Action::Created) => 201,
            _ => 200,
        };
        // Those would be of a revision that does not exist.
        for entry in entries.iter_mut().filter(|_| status == 202) {
            (entry.rev, entry.changes, entry.excerpts) = Default::default();
        }
        let (op, undoes) = (
            operation.map(|operation| operation.id.clone()),
            operation.and_then(Operation::undoes),
        );
        Receipt {
            status,
            op,
            undoes,
            entries,
            diff: (self.aim == Aim::DryRun).then(|| self.diff.clone()),
        }
    }
}
