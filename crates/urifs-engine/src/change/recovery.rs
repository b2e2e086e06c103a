//! Settles the operations of processes that died. One that had landed whole is finished, and any
//! other is rolled back. An entry that someone has written since is never touched.

use std::sync::Arc;

use urifs_api::{Address, Caller};
use urifs_journal::{Kept, Operation, State, Step, Way};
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

/// Whether what a step puts back is to be had only where it was moved to.
fn is_moved(step: &Step) -> bool {
    matches!(&step.way, Way::Put { to: Some(thing), .. }
        if thing.channels.iter().any(|held| matches!(held.kept, Some(Kept::Moved(_)))))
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
                let recoverer = self.as_recoverer(&operation);
                let outcome = tops(&recoverer, &steps)
                    .and_then(|tops| Locks::open(state)?.on_paths(&Vec::from_iter(&tops), &[]))
                    .and_then(|_locks| recoverer.mend(&operation, &steps, "A crash"));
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
    pub(super) fn as_recoverer(&self, operation: &Operation) -> Self {
        let owner = Caller::client(None, operation.record.caller.umask, std::process::id());
        let owner = Caller { variables: self.caller().variables.clone(), ..owner };
        Self {
            policy: Arc::new(Policy::approved(owner, self.policy.rules.clone())),
            ..self.regardless()
        }
    }

    /// Makes an operation whole or absent, under its locks. Gives its state, and a note on `cause`.
    pub(super) fn mend(
        &self,
        operation: &Operation,
        steps: &[Step],
        cause: &str,
    ) -> Result<(State, String)> {
        let look = || steps.iter().map(|step| self.standing(step)).collect::<Result<Vec<_>>>();
        // First, as a write that is torn would pass for someone else's, or for one that has landed.
        let mut kept = self.put_back_torn(operation, steps)?;
        kept.extend(self.clear_up(operation, steps, &look()?)?);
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
        let mut note = format!("{cause} cut it short, and it was {verb}");
        if !written.is_empty() {
            note += &format!(
                ", except in {}, which had been written since and was left as it is",
                written.join(", ")
            );
            if operation.record.diff.is_some() {
                note += &format!(". log:///{}#diff has this operation's version", operation.id);
            }
        }
        for name in kept.iter().take(NAMED) {
            note += &format!(". {name} has what was there before");
        }
        let is_clean = written.is_empty() && kept.is_empty();
        Ok((if is_clean { state } else { State::Interrupted }, note + "."))
    }

    /// Gives each handler its notes, if it made any.
    fn put_back_torn(&self, operation: &Operation, steps: &[Step]) -> Result<Vec<String>> {
        let (notes, mut kept) = (self.engine.journal.notes(operation)?, Vec::new());
        for group in steps.chunk_by(|one, other| one.at.shares_authority(&other.at)) {
            kept.extend(self.have_recover(operation, &group[0].at, Vec::new(), &notes)?);
        }
        Ok(kept)
    }

    /// Has each handler remove what it staged.
    fn clear_up(
        &self,
        operation: &Operation,
        steps: &[Step],
        standings: &[Standing],
    ) -> Result<Vec<String>> {
        let (is_whole, mut kept) =
            (!telling(steps, standings).iter().any(has_not_landed), Vec::new());
        let touched = |(step, standing): &(&Step, &Standing)| {
            let fate = match standing {
                Standing::Other => Fate::KeepBoth,
                Standing::From if is_whole => Fate::Finish,
                _ => self.way_back(operation, step, **standing)?,
            };
            let moved_folder = made_folder(step)
                .filter(|_| matches!(step.way, Way::Put { is_exact: true, .. }))
                .map(|folder| folder.attributes);
            Ok(Touched {
                path: step.at.path.clone(),
                found: step.found.clone(),
                fate,
                moved_folder,
            })
        };
        let all: Vec<_> = steps.iter().zip(standings).collect();
        for group in all.chunk_by(|one, other| one.0.at.shares_authority(&other.0.at)) {
            let mut touched = group.iter().map(touched).collect::<Result<Vec<_>>>()?;
            // What a rename's undo puts at the path that it leaves is staged there.
            let second = group.iter().flat_map(|(step, _)| step.addresses().skip(1));
            touched.extend(second.map(|at| Touched {
                path: at.path,
                found: None,
                fate: Fate::TakeBack,
                moved_folder: None,
            }));
            kept.extend(self.have_recover(operation, &group[0].0.at, touched, &[])?);
        }
        Ok(kept)
    }

    /// A patch knows nothing of what has been appended, or of most of a large entry. Putting the
    /// original back would lose that, so there the handler lets go of it and the patch is applied.
    fn way_back(&self, operation: &Operation, step: &Step, standing: Standing) -> Result<Fate> {
        let Way::Splice(patch) = &step.way else { return Ok(Fate::TakeBack) };
        let (target, end) = (
            self.recorded(&step.at)?,
            if standing == Standing::From { &patch.from } else { &patch.to },
        );
        let found = self.prepare(&target)?;
        let Some(channel) = found.as_ref().and_then(|found| found.channel(target.channel())) else {
            return Ok(Fate::KeepBoth);
        };
        let size = channel.content.open()?.size().map_err(self.unreadable(&target))?;
        Ok(match operation.record.diff {
            Some(_) if end.range != (0..size) => Fate::Finish,
            None if end.size != size => Fate::KeepBoth,
            _ => Fate::TakeBack,
        })
    }

    /// Calls the handler of `at`, and gives the names under which it kept originals.
    fn have_recover(
        &self,
        operation: &Operation,
        at: &Address,
        touched: Vec<Touched>,
        notes: &[Vec<u8>],
    ) -> Result<Vec<String>> {
        let within = self.recorded(at)?;
        let context = self.bind(&within.scheme, &within.real.authority)?;
        let call = Recover { op: operation.id.clone(), touched, notes: context.own_notes(notes) };
        if call.touched.is_empty() && call.notes.is_empty() {
            return Ok(Vec::new());
        }
        let kept = within.scheme.handler.recover(&context, call)?;
        Ok(kept.into_iter().map(|path| self.name(&within.real.at(path))).collect())
    }

    /// Takes back steps of an operation that is underway. That needs no record of its own: a crash in
    /// it leaves the same operation to be recovered again.
    pub(super) fn roll_back<'s>(
        &self,
        operation: &Operation,
        steps: impl Iterator<Item = &'s Step>,
    ) -> Result<()> {
        let session = self.as_recoverer(operation);
        let steps: Vec<_> = steps.collect();
        // With no record, the source of a move must be back before its only copy gives way.
        let is_move = steps.iter().any(|step| is_moved(step));
        let (sources, rest): (Vec<_>, Vec<_>) = steps
            .into_iter()
            .partition(|step| is_move && matches!(step.way, Way::Put { from: None, .. }));
        [sources, rest].into_iter().try_for_each(|steps| {
            let mut plan = Plan::new(&session, Aim::Rollback);
            plan.restore(operation, steps)?;
            plan.order();
            plan.apply(&operation.id, None).map(drop).map_err(|halt| halt.problem)
        })
    }
}
