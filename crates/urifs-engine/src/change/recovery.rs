//! Settles the operations of processes that died. One that had landed whole is finished, and any
//! other is rolled back. An entry that someone has written since is never touched.

use std::sync::Arc;

use urifs_api::Caller;
use urifs_journal::{Operation, State, Step, Way};
use urifs_policy::Policy;
use urifs_scheme::{Fate, Kind, Recover, Result, Touched};

use super::{
    locks::Locks,
    marks::Mark,
    plan::{Aim, Plan},
    restore::tops,
    standing::Standing,
};
use crate::Session;

/// How many entries a report names.
const NAMED: usize = 10;

/// The folder that a step is there to remove again.
fn made_folder(step: &Step) -> Option<&urifs_journal::Thing> {
    match &step.way {
        Way::Put { from: Some(made), to: None, .. } if made.kind == Kind::Folder => Some(made),
        _ => None,
    }
}

/// Folders are made before anything lands, and some schemes have none, so they tell only on their own.
fn telling(steps: &[Step], standings: &[Standing]) -> Vec<Standing> {
    let has_others = steps.iter().any(|step| made_folder(step).is_none());
    steps
        .iter()
        .zip(standings)
        .filter(|(step, _)| !has_others || made_folder(step).is_none())
        .map(|(_, standing)| *standing)
        .collect()
}

fn has_not_landed(standing: &Standing) -> bool {
    matches!(standing, Standing::To | Standing::Between)
}

impl Session {
    /// Settles what crashes have left, and says what the owner should know of it. With nothing to do,
    /// this costs a look at one folder.
    pub fn recover(&self) -> Vec<String> {
        // A store that cannot be used is reported by the requests that need it.
        self.recover_all().0
    }

    pub(super) fn recover_all(&self) -> (Vec<String>, Result<()>) {
        let (engine, mut reports) = (&self.engine, Vec::new());
        // A power cut can lose a mark, though never the intent.
        engine.first_look.get_or_init(|| {
            let underway = engine
                .store
                .database()
                .may_be_in_use()
                .then(|| engine.journal.in_state(State::Underway).ok());
            underway
                .flatten()
                .into_iter()
                .flatten()
                .for_each(|operation| drop(Mark::of(&engine.state, &operation.id).set()));
        });
        let outcome = self
            .abandoned()
            .iter()
            .try_for_each(|op| self.settle_abandoned(op).map(|report| reports.extend(report)));
        (reports, outcome)
    }

    fn settle_abandoned(&self, op: &str) -> Result<Option<String>> {
        let (state, journal) = (&self.engine.state, &self.engine.journal);
        // Others wait here too, so that none of them sees half a change.
        let (_turn, mut report) = (Locks::turn(state, &format!("recovery of {op}"))?, None);
        if let Some(mut operation) =
            journal.operation(op)?.filter(|operation| operation.state == State::Underway)
        {
            let steps = journal.steps(&operation)?;
            if steps.is_empty() {
                journal.forget(&operation)?;
            } else {
                let outcome = self.as_recoverer(&operation).mend(&operation, &steps);
                let failed = |problem: urifs_scheme::Problem| {
                    (
                        State::Interrupted,
                        format!("A crash cut it short, and recovery failed: {}", problem.detail),
                    )
                };
                let (state, note) = outcome.unwrap_or_else(failed);
                report = (state == State::Interrupted).then(|| format!("log:///{op}: {note}"));
                (operation.state, operation.record.note) = (state, Some(note));
                journal.settle(&operation, None)?;
            }
        }
        Mark::of(state, op).clear();
        Ok(report)
    }

    /// The operation was allowed when it began, whoever now happens to come next.
    fn as_recoverer(&self, operation: &Operation) -> Self {
        let owner = Caller::client(None, operation.record.caller.umask, std::process::id());
        let owner = Caller { variables: self.caller().variables.clone(), ..owner };
        Self {
            policy: Arc::new(Policy::approved(owner, self.policy.rules.clone())),
            ..self.regardless()
        }
    }

    fn mend(&self, operation: &Operation, steps: &[Step]) -> Result<(State, String)> {
        let targets = tops(self, steps)?;
        let _locks =
            Locks::open(&self.engine.state)?.on_paths(&targets.iter().collect::<Vec<_>>(), &[])?;
        let look = || steps.iter().map(|step| self.standing(step)).collect::<Result<Vec<_>>>();
        let kept = self.clear_up(operation, steps, &look()?)?;
        // A write in place that was torn has been put back, so the verdict can differ now.
        let standings = look()?;
        let has_landed = !telling(steps, &standings).iter().any(has_not_landed)
            && telling(steps, &standings).contains(&Standing::From);
        let among = |wanted: &'static [Standing]| {
            steps
                .iter()
                .zip(&standings)
                .filter(move |(_, standing)| wanted.contains(standing))
                .map(|(step, _)| step)
        };
        if !has_landed {
            self.roll_back(operation, among(&[Standing::From, Standing::Between]))?;
        }

        let (state, verb) =
            if has_landed { (State::Done, "finished") } else { (State::RolledBack, "rolled back") };
        let written: Vec<_> = among(&[Standing::Other])
            .take(NAMED)
            .map(|step| self.name(&step.at.masked()))
            .collect();
        if written.is_empty() {
            return Ok((state, format!("A crash cut it short, and it was {verb}.")));
        }
        let kept: String = kept
            .iter()
            .take(NAMED)
            .map(|name| format!(", and {name} has what was there before"))
            .collect();
        let note = format!(
            "A crash cut it short. It was {verb}, except in {}, which had been written \
             since and was left as it is. log:///{}#diff has this operation's \
             version{kept}.",
            written.join(", "),
            operation.id
        );
        Ok((State::Interrupted, note))
    }

    /// Has each handler remove what it staged. Gives the names under which they kept originals.
    fn clear_up(
        &self,
        operation: &Operation,
        steps: &[Step],
        standings: &[Standing],
    ) -> Result<Vec<String>> {
        let (is_whole, mut kept) =
            (!telling(steps, standings).iter().any(has_not_landed), Vec::new());
        let touched = |(step, standing): &(&Step, &Standing)| Touched {
            path: step.at.path.clone(),
            found: step.found.clone(),
            fate: match standing {
                Standing::Other => Fate::KeepBoth,
                Standing::From if is_whole => Fate::Finish,
                _ => Fate::TakeBack,
            },
            moved_folder: made_folder(step)
                .filter(|_| matches!(step.way, Way::Put { is_exact: true, .. }))
                .map(|folder| folder.attributes),
        };
        let (notes, all) = (
            self.engine.journal.notes(operation)?,
            steps.iter().zip(standings).collect::<Vec<_>>(),
        );
        for group in all.chunk_by(|one, other| one.0.at.shares_authority(&other.0.at)) {
            let within = self.recorded(&group[0].0.at)?;
            let context = self.bind(&within.scheme, &within.real.authority)?;
            let mut touched: Vec<_> = group.iter().map(touched).collect();
            // What a rename's undo puts at the path that it leaves is staged there.
            let second = group.iter().flat_map(|(step, _)| step.addresses().skip(1));
            touched.extend(second.map(|at| Touched {
                path: at.path,
                found: None,
                fate: Fate::TakeBack,
                moved_folder: None,
            }));
            let call =
                Recover { op: operation.id.clone(), touched, notes: context.own_notes(&notes) };
            kept.extend(
                within
                    .scheme
                    .handler
                    .recover(&context, call)?
                    .into_iter()
                    .map(|path| self.name(&within.real.at(path))),
            );
        }
        Ok(kept)
    }

    /// Takes back steps of an operation that is underway. That needs no record of its own: a crash in
    /// it leaves the same operation to be recovered again.
    pub(super) fn roll_back<'s>(
        &self,
        operation: &Operation,
        steps: impl Iterator<Item = &'s Step>,
    ) -> Result<()> {
        let session = self.as_recoverer(operation);
        let mut plan = Plan::new(&session, Aim::Rollback);
        plan.restore(operation, steps)?;
        plan.order();
        plan.apply(&operation.id, None).map(drop).map_err(|halt| halt.problem)
    }
}
