//! Journals a plan and hands its batches to their handlers. Each batch is atomic on its own; if one
//! fails, those before it are taken back through the journal.

use urifs_api::{Action, Receipt};
use urifs_journal::{Operation, State, Step, Tape};
use urifs_scheme::{Applied, Cause, EditBatch, EntryPath, Problem, Result};

use super::{
    Intent,
    audit::Audit,
    locks::Locks,
    marks::Mark,
    plan::{Aim, Batch, Plan, Revision},
    standing::Standing,
};
use crate::{Session, entries::dishonest, target::Target};

impl Batch {
    pub(super) fn at(&self, path: &EntryPath) -> Target {
        self.within.at(path.clone())
    }

    fn call(&self, session: &Session, op: &str, key: Option<&str>) -> EditBatch {
        let (changes, op, idempotency_key) =
            (self.changes.clone(), op.into(), key.map(String::from));
        EditBatch {
            changes,
            moved: self.moved,
            op,
            idempotency_key,
            approved: session.policy.is_approved,
        }
    }

    fn apply(&self, session: &Session, op: &str, key: Option<&str>) -> Result<Applied> {
        let scheme = &self.within.scheme;
        let context = session.bind(scheme, &self.within.real.authority)?.during(op);
        let audit =
            scheme.is_outside.then(|| Audit::before(session, self, &self.changes)).transpose()?;
        let mut applied = scheme.handler.edit_batch(&context, self.call(session, op, key))?;
        if applied.versions.len() != self.changes.len() {
            return Err(dishonest(
                &scheme.manifest,
                "a receipt that does not have one version for each change",
            ));
        }
        audit.iter().try_for_each(|audit| audit.after(&session.regardless(), &mut applied))?;
        Ok(applied)
    }
}

/// The first batch that did not land.
pub(super) struct Halt {
    batch: usize,
    pub problem: Problem,
}

impl Plan<'_> {
    /// Files come last, because taking a change of theirs back would leave a new timestamp.
    pub(super) fn order(&mut self) {
        self.batches.sort_by_key(|batch| (batch.is_source, batch.within.scheme.is_local()));
    }

    /// Asks the handlers whether they would refuse the batches from `first` on.
    pub(super) fn rehearse(&self, first: usize) -> Result<()> {
        self.batches.iter().skip(first).try_for_each(|batch| {
            let Target { scheme, real, .. } = &batch.within;
            let context = self.session.bind(scheme, &real.authority)?;
            match scheme.handler.check_batch(&context, batch.call(self.session, "", None)) {
                Err(problem)
                    if problem.cause == Cause::NeedsApproval && self.aim != Aim::Change =>
                {
                    Ok(())
                }
                verdict => verdict,
            }
        })
    }

    /// Ends a dry run.
    pub(super) fn try_out(mut self, intent: &Intent) -> Result<Receipt> {
        self.rehearse(0)?;
        self.weigh(intent)?;
        self.fit_diff(intent.author);
        Ok(self.receipt(None))
    }

    /// Writes the plan to the journal in that state, under a mark that is then the caller's to clear.
    pub(super) fn journal(
        &mut self,
        intent: &Intent,
        locks: &Locks,
        state: State,
    ) -> Result<(Operation, Vec<Step>, Mark)> {
        let (engine, journal) = (&self.session.engine, &self.session.engine.journal);
        self.weigh(intent)?;
        let mut tape = Tape::new(journal, Operation::new(self.summary(intent)));
        locks.claim(&tape.operation.id)?;
        let mark = Mark::of(&engine.state, &tape.operation.id).set()?;
        let mut write = || {
            let steps = self.record(intent, &mut tape)?;
            self.session.check_cancelled()?;
            let receipt = intent.key.map(|_| self.receipt(Some(&tape.operation)));
            tape.operation.state = state;
            journal.begin(&mut tape, &steps, intent.key.zip(receipt.as_ref())).map(|()| steps)
        };
        match write() {
            Ok(steps) => Ok((tape.operation, steps, mark)),
            Err(problem) => {
                if journal.forget(&tape.operation).is_ok() {
                    mark.clear();
                }
                Err(problem)
            }
        }
    }

    pub(super) fn commit(mut self, intent: &Intent, locks: &Locks) -> Result<Receipt> {
        let (session, journal) = (self.session, &self.session.engine.journal);
        self.order();
        self.rehearse(1)?;
        let (mut operation, steps, mark) = self.journal(intent, locks, State::Underway)?;
        let receipts = match self.apply(&operation.id, intent.key.map(|key| &*key.text)) {
            Ok(receipts) => receipts,
            Err(halt) => match self.salvage(&halt, &operation, &steps) {
                // Only the clearing up had failed.
                Ok((State::Done, _)) => Vec::new(),
                left => return Err(self.give_up(halt, left, operation, mark)),
            },
        };
        self.settle_revisions(&receipts);
        (operation.state, operation.record.entries) = (State::Done, self.summary(intent).entries);
        let receipt = self.receipt(Some(&operation));
        // The change has landed. If the journal cannot be told so now, recovery will tell it.
        if journal.settle(&operation, intent.key.zip(Some(&receipt))).is_ok() {
            mark.clear();
        }
        if operation.calls_for_pruning() {
            let _ = journal.prune(session.policy.rules.retention);
        }
        Ok(receipt)
    }

    /// Once one batch has landed, the others follow whether or not anyone is waiting.
    pub(super) fn apply(&self, op: &str, key: Option<&str>) -> Result<Vec<Applied>, Halt> {
        let regardless = self.session.regardless();
        let apply = |(index, batch): (usize, &Batch)| {
            let session = if index == 0 && !batch.within.scheme.is_outside {
                self.session
            } else {
                &regardless
            };
            batch.apply(session, op, key).map_err(|problem| Halt { batch: index, problem })
        };
        let receipts = self.batches.iter().enumerate().map(apply).collect::<Result<_, _>>()?;
        // An empty folder that stays does no harm.
        self.vacated.iter().for_each(|folder| drop(regardless.remove_if_empty(folder, op)));
        Ok(receipts)
    }

    /// Takes back what had landed. Gives the state that the operation is then in, with a note.
    fn salvage(
        &self,
        halt: &Halt,
        operation: &Operation,
        steps: &[Step],
    ) -> Result<(State, String)> {
        let (session, failed) = (self.session.as_recoverer(operation), &self.batches[halt.batch]);
        let (scheme, cause) = (&failed.within.scheme, halt.problem.cause);
        // A disk that fails a write may have failed the handler's own way back too.
        if scheme.is_local() && matches!(cause, Cause::Failed | Cause::NoSpace) {
            return session.mend(operation, steps, "A failure");
        }
        let mut own = steps.iter().filter(|step| step.batch == halt.batch);
        let is_left = matches!(cause, Cause::Failed | Cause::TimedOut)
            && (scheme.is_outside || own.any(|step| session.standing(step) != Ok(Standing::To)));
        // Part of the source may be gone, and then its only copy is the destination.
        if is_left && failed.is_source && halt.batch > 0 {
            return Ok((State::Interrupted, "The destination is complete, and was kept.".into()));
        }
        session.roll_back(operation, steps.iter().filter(|step| step.batch < halt.batch))?;
        Ok((if is_left { State::Interrupted } else { State::RolledBack }, String::new()))
    }

    /// Tells the journal what is left, and gives the problem to report.
    fn give_up(
        &self,
        Halt { mut problem, .. }: Halt,
        left: Result<(State, String)>,
        mut operation: Operation,
        mark: Mark,
    ) -> Problem {
        let journal = &self.session.engine.journal;
        let mut interrupt = |note: &str| {
            let note = format!("It failed, and may have landed in part. {note}");
            (operation.state, operation.record.note) =
                (State::Interrupted, Some(note.trim_end().into()));
            journal.settle(&operation, None)
        };
        let settled = match left {
            Ok((State::RolledBack, _)) => journal.forget(&operation),
            Ok((_, note)) => {
                problem.detail = format!("{} {note}", problem.detail).trim_end().into();
                interrupt(&note)
            }
            // The mark stays, so recovery tries again.
            Err(stuck) if stuck.cause == Cause::NoSpace => {
                let detail = format!(
                    "{} There is no room to take back what had landed; free some, and the next \
                     request does that.",
                    problem.detail
                );
                return Cause::NoSpace.because(detail);
            }
            Err(stuck) => {
                problem = Cause::Failed.because(format!(
                    "{} What had landed before that stays, as it could not be taken back: {}",
                    problem.detail, stuck.detail
                ));
                interrupt("")
            }
        };
        if settled.is_ok() {
            mark.clear();
        }
        problem
    }

    /// Gives the receipt its revisions, and remembers them so that its scopes serve as anchors.
    fn settle_revisions(&mut self, receipts: &[Applied]) {
        let (session, revisions) = (self.session, &self.session.engine.revisions);
        for reported in &mut self.reported {
            let (target, entry) = (&reported.target, &mut reported.entry);
            match &reported.revision {
                _ if !target.manifest().has_anchors() => {}
                Revision::None => {}
                Revision::Known { rev, lines, edit } => {
                    edit.iter().for_each(|edit| revisions.record(&target.real, edit.clone()));
                    lines.iter().for_each(|lines| {
                        revisions.remember(&target.real, *rev, revisions.stamp(), lines)
                    });
                }
                Revision::Read => {
                    let batches = self
                        .batches
                        .iter()
                        .zip(receipts)
                        .filter(|(batch, _)| batch.within.real.shares_authority(&target.real));
                    let mut left = batches.flat_map(|(_, applied)| &applied.versions);
                    // If another program has written since, its revision must not be given our scopes.
                    let Some(snapshot) = session.snapshot(target).ok().filter(|snapshot| {
                        entry.action == Action::Unchanged
                            || left.any(|left| *left == snapshot.entry.version)
                    }) else {
                        continue;
                    };
                    entry.rev = Some(snapshot.rev);
                    if let Some(text) = snapshot.held_text() {
                        let lines = text.lines.extent().lines;
                        if entry.changes.is_empty()
                            && entry.action != Action::Unchanged
                            && lines > 0
                        {
                            entry.changes.push(urifs_text::Scope::Range(1, lines as i64));
                        }
                        snapshot.remember_text(&text);
                    }
                }
            }
        }
    }
}
