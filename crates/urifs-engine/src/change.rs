//! Every change goes the same way: lock, plan against snapshots, journal the intent, commit, and plan
//! again if another program got there first.

mod audit;
mod commit;
mod conflicts;
mod delete;
mod diff;
mod edit;
mod idempotency;
mod locks;
mod marks;
mod plan;
mod proposals;
mod record;
mod recovery;
mod restore;
mod splicing;
mod standing;
mod transfer;
mod tree;
mod undo;
mod whole;

use urifs_api::{Address, Caller, ChangeRequest, Manner, Receipt};
use urifs_journal::Key;
use urifs_scheme::{Cause, Result};

use self::{
    locks::Locks,
    plan::{Aim, Plan},
};
use crate::{Session, target::Target};

/// How often a change is planned before another program's writes count as a conflict.
const ATTEMPTS: usize = 8;

/// What the journal is told of a change, beside what it does.
#[derive(Clone)]
struct Intent<'a> {
    manner: &'a Manner,
    /// Whoever asked. An accepted proposal runs with the rights of another.
    author: &'a Caller,
    key: Option<&'a Key>,
    from: Option<&'a Address>,
    /// The operation that it undoes, or the proposal that it accepts.
    follows: Option<&'a str>,
}

impl Intent<'_> {
    /// A model cannot waive the keeping of content.
    fn keeps_content(&self) -> bool {
        !self.manner.no_undo || self.author.is_model()
    }
}

impl Session {
    pub(crate) fn run_change(&self, request: ChangeRequest) -> Result<Receipt> {
        let manner = request.manner();
        self.once(self.key(&request, &manner)?, |key| {
            let intent =
                Intent { manner: &manner, author: self.caller(), key, from: None, follows: None };
            match request {
                ChangeRequest::Edit(request) => self.edit(request, &intent),
                ChangeRequest::Copy(request) => self.transfer(&request, false, &intent),
                ChangeRequest::Move(request) => self.transfer(&request, true, &intent),
                ChangeRequest::Delete(request) => self.delete(&request, &intent),
                ChangeRequest::Undo(request) => self.undo(request.op.as_deref(), &intent),
                ChangeRequest::Accept(request) => self.accept(&request.op, &intent),
            }
        })
    }

    /// `plan` may change `written` and what is below them, and reads `read`.
    fn change(
        &self,
        intent: &Intent,
        written: &[&Target],
        read: &[&Target],
        plan: impl Fn(&mut Plan) -> Result<()>,
    ) -> Result<Receipt> {
        let mut locks = (!intent.manner.dry_run).then(|| self.lock(written, read)).transpose()?;
        let mut aim = if intent.manner.dry_run { Aim::DryRun } else { Aim::Change };
        let mut attempt = |aim| {
            let mut planned = Plan::new(self, aim);
            plan(&mut planned)?;
            match &mut locks {
                None => planned.try_out(intent),
                Some(_) if planned.batches.is_empty() => Ok(planned.receipt(None)),
                Some(_) if aim == Aim::Change && self.policy.needs_approval() => {
                    Err(Cause::NeedsApproval.because("Only the owner may approve this."))
                }
                Some(locks) if aim == Aim::Proposal => planned.propose(intent, locks),
                Some(locks) => {
                    locks.hold_keys(planned.keys()).and_then(|()| planned.commit(intent, locks))
                }
            }
        };
        let mut outcome = attempt(aim);
        for _ in 1..ATTEMPTS {
            match outcome.as_ref().map_err(|problem| problem.cause) {
                Err(Cause::Changed) => {}
                Err(Cause::NeedsApproval) if aim == Aim::Change && !self.policy.is_approved => {
                    aim = Aim::Proposal
                }
                _ => break,
            }
            outcome = attempt(aim);
        }
        outcome
    }

    fn lock(&self, written: &[&Target], read: &[&Target]) -> Result<Locks> {
        // Whoever held these locks before may have died with them, halfway through a change.
        for _ in 1..ATTEMPTS {
            let locks = Locks::open(&self.engine.state)?.on_paths(written, read)?;
            if self.abandoned().is_empty() {
                return Ok(locks);
            }
            drop(locks);
            self.recover_all().1?;
        }
        Locks::open(&self.engine.state)?.on_paths(written, read)
    }
}
