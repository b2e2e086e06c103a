//! Undo.

use urifs_api::{Address, Op, Receipt};
use urifs_journal::{Operation, State, Step};
use urifs_scheme::{Access, Cause, EntryPath, Problem, Result};

use super::{Intent, locks::Locks, restore::tops};
use crate::Session;

impl Session {
    pub(super) fn undo(&self, op: Option<&str>, intent: &Intent) -> Result<Receipt> {
        let attempt = |mut operation: Operation| {
            if let (State::Accepted, Some(acceptance)) =
                (operation.state, &operation.record.followed_by)
            {
                operation = self.operation(acceptance)?;
            }
            let steps = self.engine.journal.steps(&operation)?;
            let receipt = self.follow(
                &operation,
                &steps,
                intent,
                &[State::Done, State::Interrupted],
                State::Undone,
            )?;
            Ok(Receipt { undoes: Some(operation.id), ..receipt })
        };
        loop {
            let operation = op.map_or_else(|| self.latest_own(), |op| self.operation(op))?;
            match attempt(operation) {
                // Another caller has undone the latest meanwhile, so there is one fewer to try.
                Err(Problem { cause: Cause::Settled, .. }) if op.is_none() => {
                    self.check_cancelled()?
                }
                outcome => return outcome,
            }
        }
    }

    /// Whether it is an undo, also one that had to be accepted.
    fn is_undo(&self, Operation { record, .. }: &Operation) -> Result<bool> {
        let proposal = record.follows.as_ref().filter(|_| record.operation == Op::Accept);
        let proposal = proposal.map_or(Ok(None), |id| self.engine.journal.operation(id))?;
        Ok(proposal.as_ref().map_or(record, |proposal| &proposal.record).operation == Op::Undo)
    }

    /// Carries out an operation's steps, if it is in one of the `open` states. If all is as they would
    /// leave it, the operation just becomes `closed`.
    pub(super) fn follow(
        &self,
        operation: &Operation,
        steps: &[Step],
        intent: &Intent,
        open: &[State],
        closed: State,
    ) -> Result<Receipt> {
        let (journal, _turn) =
            (&self.engine.journal, Locks::turn(&self.engine.state, &operation.id)?);
        let targets = tops(self, steps)?;
        // Its diff shows what came from that source, so it is as private as the source is.
        let from = operation.record.from.as_ref();
        let intent = Intent { from, follows: Some(&operation.id), ..intent.clone() };
        let receipt = self.change(&intent, &targets.iter().collect::<Vec<_>>(), &[], |plan| {
            let operation = self.still(operation, open)?;
            match operation.record.diff {
                Some(_) => plan.restore(&operation, steps),
                None => Err(operation.irreversible()),
            }
        })?;
        if receipt.status == 304 && !intent.manner.dry_run {
            targets.iter().try_for_each(|target| self.check(target, Access::Write))?;
            if !self.policy.needs_approval() {
                let mut operation = self.still(operation, open)?;
                operation.state = closed;
                journal.settle(&operation, None)?;
            }
        }
        Ok(receipt)
    }

    /// The operation as it is now, if that is in one of the `open` states.
    pub(super) fn still(&self, operation: &Operation, open: &[State]) -> Result<Operation> {
        let now = self
            .engine
            .journal
            .operation(&operation.id)?
            .ok_or_else(|| operation.irreversible())?;
        let why = match (now.state, &now.record.followed_by) {
            (state, _) if open.contains(&state) => return Ok(now),
            (State::Undone, Some(undo)) => {
                format!("has been undone; undoing log:///{undo} redoes it")
            }
            (State::Pending, _) => "is a proposal that has changed nothing yet".into(),
            (state, _) if state.is_proposal() => {
                format!("is a proposal that has been {}", state.name())
            }
            (state, _) if open.contains(&State::Pending) => {
                format!("is no proposal, and is {}", state.name())
            }
            (state, _) => format!("is {}", state.name()),
        };
        Err(Cause::Settled
            .because(format!("log:///{} {why}.", now.id))
            .with("state", now.state.name()))
    }

    /// What an undo that names nothing is about.
    fn latest_own(&self) -> Result<Operation> {
        let caller = self.caller();
        let is_here =
            |path: &EntryPath| caller.base().is_some_and(|base| path.below(base).is_some());
        let is_local = |address: &&Address| {
            self.registry.get(&address.scheme).is_some_and(|scheme| scheme.is_local())
        };
        for operation in self.engine.journal.latest() {
            let operation = operation?;
            let (record, by) = (&operation.record, &operation.record.caller);
            let is_own = if caller.is_model() {
                by.is_model()
                    && by.author == caller.author
                    && (caller.author.is_some() || by.pid == caller.pid)
            } else {
                // What touched no file belongs to the folder that it was done from.
                let files: Vec<_> = record
                    .entries
                    .iter()
                    .map(|entry| &entry.uri)
                    .filter(is_local)
                    .map(|uri| &uri.path)
                    .collect();
                files.iter().copied().any(is_here)
                    || files.is_empty() && by.base().is_some_and(is_here)
            };
            if is_own
                && operation.state == State::Done
                && !self.is_undo(&operation)?
                && self.sees_operation(&operation)?
            {
                return Ok(operation);
            }
        }
        let whose = if caller.is_model() { "of yours" } else { "under this folder" };
        Err(Cause::NoEntry.because(format!(
            "There is no change {whose} left to undo; `op` names any of log:///."
        )))
    }
}
