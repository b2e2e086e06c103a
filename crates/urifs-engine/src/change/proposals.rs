//! Changes that wait for the owner. What is kept is their steps and not their request, so what lands
//! is what was reviewed.

use std::sync::Arc;

use urifs_api::{Caller, Receipt};
use urifs_journal::{Operation, State, Step};
use urifs_policy::Policy;
use urifs_scheme::{Access, Cause, Result};

use super::{Intent, locks::Locks, plan::Plan};
use crate::Session;

const MOST_PENDING: usize = 1000;

impl Plan<'_> {
    pub(super) fn propose(mut self, intent: &Intent, locks: &Locks) -> Result<Receipt> {
        let pending = self.session.engine.journal.in_state(State::Pending)?;
        let size: u64 = pending.iter().map(Operation::size).sum();
        if pending.len() >= MOST_PENDING || size > self.session.policy.rules.retention.bytes_each {
            return Err(Cause::TooLarge.because(format!(
                "{} proposals of {} MiB are pending, which is the limit; ask the user \
                 to accept or reject some.",
                pending.len(),
                size >> 20
            )));
        }
        self.order();
        self.rehearse(0)?;
        let (operation, _, mark) = self.journal(intent, locks, State::Pending)?;
        mark.clear();
        Ok(self.receipt(Some(&operation)))
    }
}

impl Session {
    /// A proposal with its steps, if the caller could make that change itself and is no model.
    fn proposal(&self, op: &str) -> Result<(Operation, Vec<Step>)> {
        let refusal = || {
            Cause::NeedsApproval
                .because("Only the owner accepts or rejects a proposal, with `urifs proposals`.")
        };
        if self.caller().is_model() {
            return Err(refusal());
        }
        let operation = self.operation(op)?;
        let steps = self.engine.journal.steps(&operation)?;
        for address in
            steps.iter().flat_map(Step::addresses).filter(|_| self.caller().is_confined())
        {
            self.check(&self.recorded(&address)?, Access::Write)?;
        }
        if self.policy.needs_approval() { Err(refusal()) } else { Ok((operation, steps)) }
    }

    pub(super) fn accept(&self, op: &str, intent: &Intent) -> Result<Receipt> {
        let (operation, steps) = self.proposal(op)?;
        self.still(&operation, &[State::Pending])?;
        // It may reach no further than its author could, whatever has become of the paths meanwhile.
        let author = Caller {
            variables: self.caller().variables.clone(),
            ..operation.record.caller.clone()
        };
        let session = Self {
            policy: Arc::new(Policy::approved(author, self.policy.rules.clone())),
            ..self.clone()
        };
        session.follow(&operation, &steps, intent, &[State::Pending], State::Accepted)
    }

    pub(crate) fn reject(&self, op: &str) -> Result<Operation> {
        let (operation, _) = self.proposal(op)?;
        let _turn = Locks::turn(&self.engine.state, &operation.id)?;
        self.recover_all().1?;
        let mut operation = self.still(&operation, &[State::Pending])?;
        operation.state = State::Rejected;
        self.engine.journal.settle(&operation, None).map(|()| operation)
    }
}
