//! Changes that wait for the owner. What is kept is their steps and not their request, so what lands
//! is what was reviewed.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::json;
use urifs_api::{Caller, Receipt};
use urifs_journal::{Held, Operation, State, Step};
use urifs_policy::Policy;
use urifs_scheme::{Access, Cause, Kind, Result};

use super::{Intent, locks::Locks, plan::Plan};
use crate::{Session, target::Target};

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
    /// A hash of the names, links and content at and below `top`. A rename keeps no content, so only
    /// this stops its author from changing what arrives after the owner has looked.
    pub(super) fn fingerprint(&self, top: &Target) -> Result<String> {
        let mut paths = vec![top.real.path.clone()];
        paths.extend(self.tree(top, &self.require(top)?)?.into_iter().map(|(path, _)| path));
        let mut hasher = blake3::Hasher::new();
        for member in paths.iter().map(|path| top.descendant(path)) {
            let (entry, mut hashes) = (self.require(&member)?, BTreeMap::new());
            for channel in &entry.channels {
                let measure =
                    Held::measure(&channel.content.open()?, |_| Ok(self.check_cancelled()?));
                hashes.insert(&channel.name, measure.map_err(self.unreadable(&member))?);
            }
            let link = match &entry.kind {
                Kind::Link { target, .. } => Some(target),
                _ => None,
            };
            hasher.update(json!([member.real.path, link, hashes]).to_string().as_bytes());
        }
        Ok(hasher.finalize().to_hex().to_string())
    }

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
