//! Plans the steps of the journal against the entries as they are now. That is all of an undo, of a
//! proposal's acceptance, and of a rollback. Later changes that are not in the way stay.

mod patches;
mod removals;

use std::collections::HashSet;

use urifs_api::{Action, Address};
use urifs_journal::{Held, Kept, Operation, Step, Stretch, Thing, Way};
use urifs_scheme::{Access, Cause, Channel, Content, Entry, Kind, Problem, Reader, Result};

use self::removals::Removals;
use super::{plan::Plan, standing::Standing, tree::Tree};
use crate::{Session, target::Target};

struct Restorer<'a, 'p> {
    plan: &'a mut Plan<'p>,
    session: &'p Session,
    operation: &'a Operation,
    tape: Reader,
    removals: Removals,
    /// The folders that the plan makes, and the index in the receipt of the last that is in none of them.
    folders: HashSet<Address>,
    top: usize,
}

/// The steps' targets that no other of them holds, which is enough to lock.
pub(super) fn tops(session: &Session, steps: &[Step]) -> Result<Vec<Target>> {
    let addresses: HashSet<_> = steps.iter().flat_map(Step::addresses).collect();
    let is_top = |address: &&Address| {
        address.path.is_top() || !addresses.contains(&address.at(address.path.join("..")))
    };
    addresses.iter().filter(is_top).map(|address| session.recorded(address)).collect()
}

impl Plan<'_> {
    /// The steps are in the order of their addresses.
    pub(super) fn restore<'s>(
        &mut self,
        operation: &Operation,
        steps: impl IntoIterator<Item = &'s Step>,
    ) -> Result<()> {
        let (session, tape) = (self.session, self.session.engine.journal.tape(operation));
        let (removals, folders, top) = Default::default();
        let mut restorer =
            Restorer { plan: self, session, operation, tape, removals, folders, top };
        let steps: Vec<_> = steps.into_iter().collect();
        let holders: HashSet<_> = steps.iter().flat_map(|step| step.holders()).collect();
        for step in steps {
            // What was moved is read from where it went, so that is overwritten afterwards.
            restorer.plan.at_source = holders.contains(&step.at);
            restorer.step(step)?;
        }
        let removals = restorer.removals;
        // Last, as what is put back may be read from what is removed.
        self.at_source = true;
        removals.plan(self)
    }
}

impl Restorer<'_, '_> {
    fn diverged(&self, target: &Target) -> Problem {
        let (name, op) = (self.session.name(&target.shown), &self.operation.id);
        Cause::Diverged
            .because(format!(
                "{name} has been changed since, in the place that log:///{op} is about, \
                 so nothing was done; log:///{op}#diff shows that operation."
            ))
            .with("uri", target.shown.masked().to_string())
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let (session, target) = (self.session, self.session.recorded(&step.at)?);
        session.check_cancelled()?;
        session.check(&target, Access::Read)?;
        let (stamp, found) = (session.engine.revisions.stamp(), session.prepare(&target)?);
        if let Way::Splice(patch) = &step.way {
            let entry = found
                .filter(|found| found.channel(target.channel()).is_some())
                .ok_or_else(|| self.diverged(&target))?;
            return self.patch(&session.snapshot_of(&target, entry, stamp)?, patch);
        }
        match (session.standing_at(step, &target, found.as_ref())?, &step.way, found) {
            (Standing::To, ..) => Ok(()),
            (Standing::From, Way::Put { to: None, .. }, Some(found)) => {
                self.removals.add(target, found);
                Ok(())
            }
            (Standing::From, Way::Put { from, to: Some(to), is_exact }, found) => {
                self.put(&target, found, from.as_ref(), to, *is_exact)
            }
            (Standing::From | Standing::Between, Way::Rename { to, leaves, .. }, Some(found)) => {
                if let Some(reviewed) = &step.reviewed
                    && *reviewed != session.fingerprint(&target)?
                {
                    return Err(self.diverged(&target));
                }
                let to = target.at(to.clone());
                self.plan.rename(
                    &target,
                    &to,
                    &found,
                    session.prepare(&to)?.as_ref(),
                    || Ok(()),
                )?;
                let Some(left) = leaves else { return Ok(()) };
                self.plan.reported.pop();
                self.put(&target, None, None, left, true)
            }
            _ => Err(self.diverged(&target)),
        }
    }

    fn content(&self, held: &Held) -> Result<Content> {
        match &held.kept {
            Some(Kept::Tape(start)) if self.operation.record.diff.is_some() => Ok(Content::Open(
                Reader::new(Stretch(self.tape.clone(), *start..start + held.size)),
            )),
            Some(Kept::Moved(address)) => {
                let (session, holder) = (self.session, self.session.recorded(address)?);
                let found = session.prepare(&holder)?.ok_or_else(|| self.diverged(&holder))?;
                match found.channel(holder.channel()) {
                    Some(channel)
                        if held
                            .is_in(&channel.content.open()?)
                            .map_err(session.unreadable(&holder))? =>
                    {
                        Ok(session.prepared_later(&holder, &found, channel))
                    }
                    _ => Err(self.diverged(&holder)),
                }
            }
            _ => Err(self.operation.irreversible()),
        }
    }

    fn put(
        &mut self,
        target: &Target,
        mut found: Option<Entry>,
        from: Option<&Thing>,
        to: &Thing,
        is_exact: bool,
    ) -> Result<()> {
        if to.kind == Kind::Entry && to.channels.is_empty() && self.operation.record.diff.is_none()
        {
            return Err(self.operation.irreversible());
        } else if to.kind == Kind::Special {
            let entry = self.plan.report_whole(target, Action::Unchanged, &to.kind);
            entry.warning =
                Some("It was a FIFO, a socket or a device, which cannot be made again.".into());
            return Ok(());
        }
        let channel = |held: &Held| {
            Ok(Channel {
                name: held.name.clone().into(),
                mimetype: held.mimetype.clone(),
                content: self.content(held)?,
            })
        };
        let channels = to.channels.iter().map(channel).collect::<Result<_>>()?;
        let mut new = Entry {
            kind: to.kind.clone(),
            attributes: to.attributes,
            channels,
            ..Entry::default()
        };
        self.plan.moved = is_exact;
        // If it is read-only because of the move that put it there, that does not keep it there.
        if let (Some(found), Some(from), true) = (&mut found, from, is_exact) {
            found.attributes.mode.take_if(|mode| from.attributes.mode == Some(*mode));
        }
        // A replacement keeps the channels that it does not name, so to lose one the entry is made anew.
        let is_added = |name: &str| {
            from.is_some_and(|from| from.channels.iter().any(|held| held.name == name))
        };
        let loses = |found: &mut Entry| {
            new.kind == Kind::Entry
                && found
                    .channels
                    .iter()
                    .any(|channel| is_added(&channel.name) && new.channel(&channel.name).is_none())
        };
        if let Some(old) = found.take_if(loses) {
            self.plan.remove(target, &old, &Tree::new())?;
            self.plan.reported.pop();
            let others: Vec<_> = old
                .channels
                .into_iter()
                .filter(|channel| !is_added(&channel.name) && new.channel(&channel.name).is_none())
                .collect();
            new.channels.extend(others);
        }

        let is_inside = self.folders.contains(&target.real.at(target.real.path.join("..")));
        self.folders.extend((to.kind == Kind::Folder).then(|| target.real.clone()));
        if is_inside {
            *self.plan.reported[self.top].entry.below.get_or_insert(0) += 1;
            return self.plan.put(target, found.as_ref(), new, || Ok(())).map(drop);
        }
        self.top = self.plan.reported.len();
        self.plan.put_named(target, found.as_ref(), new, || Ok(())).map(drop)
    }
}
