//! Every change goes the same way: lock, plan against snapshots, commit, and plan again if another
//! program got there first.

mod audit;
mod commit;
mod conflicts;
mod delete;
mod diff;
mod edit;
mod locks;
mod plan;
mod splicing;
mod transfer;
mod tree;
mod whole;

use urifs_api::Receipt;
use urifs_scheme::{Cause, Result};

use self::{locks::Locks, plan::Plan};
use crate::{Session, target::Target};

/// How often a change is planned before another program's writes count as a conflict.
const ATTEMPTS: usize = 8;

impl Session {
    /// `plan` may change `written` and what is below them, and reads `read`.
    fn change(
        &self,
        written: &[&Target],
        read: &[&Target],
        dry_run: bool,
        plan: impl Fn(&mut Plan) -> Result<()>,
    ) -> Result<Receipt> {
        let mut locks = (!dry_run)
            .then(|| Locks::on_paths(&self.engine.lock_file, written, read))
            .transpose()?;
        let mut attempt = || {
            let mut planned = Plan::new(self, dry_run);
            plan(&mut planned)?;
            if let Some(locks) = &mut locks {
                locks.hold_keys(planned.keys())?;
                // Past this point a change is finished, whether or not anyone is waiting.
                self.check_cancelled()?;
                planned.commit()?;
            } else {
                planned.rehearse(0)?;
            }
            Ok(planned.receipt())
        };
        let mut outcome: Result<Receipt> = attempt();
        for _ in 1..ATTEMPTS {
            match &outcome {
                Err(problem) if problem.cause == Cause::Changed => outcome = attempt(),
                _ => break,
            }
        }
        outcome
    }
}
