//! Hands a plan's batches to their handlers. Each batch is atomic on its own; if one fails, those
//! before it are taken back from memory.

use std::collections::HashSet;

use urifs_api::Action;
use urifs_scheme::{
    Applied, Cause, Change, Content, EditBatch, Entry, EntryPath, Kind, Problem, Result, Version,
};

use super::{
    audit::Audit,
    plan::{Batch, Plan, Revision},
    whole::has_more_channels,
};
use crate::{Session, entries::dishonest, target::Target};

/// The most replaced content that is held so that it can be put back.
const MOST_HELD_BACK: u64 = 256 << 20;

/// The inverse of a creation. The version that it expects is known once that has landed.
fn removal(path: &EntryPath) -> Change {
    Change::Remove { path: path.clone(), expected: Version::default(), below: Vec::new() }
}

impl Batch {
    pub(super) fn at(&self, path: &EntryPath) -> Target {
        let real = urifs_api::Address { channel: None, ..self.within.real.at(path.clone()) };
        Target { scheme: self.within.scheme.clone(), shown: real.clone(), real }
    }

    fn apply(&self, session: &Session, changes: Vec<Change>, moved: bool) -> Result<Applied> {
        let (scheme, count) = (&self.within.scheme, changes.len());
        let context = session.bind(scheme, &self.within.real.authority)?;
        let audit =
            scheme.is_outside.then(|| Audit::before(session, self, &changes)).transpose()?;
        let mut applied = scheme.handler.edit_batch(&context, EditBatch { changes, moved })?;
        if applied.versions.len() != count {
            return Err(dishonest(
                &scheme.manifest,
                "a receipt that does not have one version for each change",
            ));
        }
        audit.iter().try_for_each(|audit| audit.after(&session.regardless(), &mut applied))?;
        Ok(applied)
    }

    /// Holds what is about to be replaced, as far as `room` goes.
    fn hold_replaced(&mut self, session: &Session, room: &mut u64) -> Result<()> {
        for (index, change) in self.changes.iter().enumerate() {
            let Change::Replace { path, entry: new, .. } = change else { continue };
            let target = self.at(path);
            let mut entry = session
                .prepare(&target)?
                .ok_or_else(|| Problem::changed(session.name(&target.shown)))?;
            let held = entry.channels.iter_mut().all(|channel| {
                let bytes = channel.content.open().ok().and_then(|reader| {
                    *room = room.checked_sub(reader.size().ok()?)?;
                    reader.range(0..MOST_HELD_BACK).ok()
                });
                bytes.map(|bytes| channel.content = Content::from(bytes)).is_some()
            });
            if !held {
                continue;
            }
            let path = path.clone();
            // A replacement keeps the channels that it does not name, so it cannot take one away.
            let inverses = if has_more_channels(new, &entry) {
                vec![removal(&path), Change::Create { path, entry }]
            } else {
                vec![Change::Replace { path, expected: Version::default(), entry }]
            };
            self.inverses.extend(inverses.into_iter().map(|inverse| (index, inverse)));
        }
        Ok(())
    }

    fn take_back(&self, session: &Session, applied: &Applied) -> Result<()> {
        let (mut inverses, mut folders) = (self.inverses.clone(), applied.folders.clone());
        for (index, change) in self.changes.iter().enumerate() {
            match change {
                Change::Create { path, .. } => inverses.push((index, removal(path))),
                Change::MakeFolder { path, .. } => folders.push(path.clone()),
                _ => {}
            }
        }
        let reversed: HashSet<_> = inverses.iter().map(|(index, _)| index).collect();
        if reversed.len() + folders.len() - applied.folders.len() < self.changes.len() {
            return Err(Cause::TooLarge.because("What it replaced was too large to keep."));
        }
        for (index, inverse) in &mut inverses {
            if let Change::Splice { expected, .. }
            | Change::Replace { expected, .. }
            | Change::Remove { expected, .. } = inverse
            {
                expected.clone_from(&applied.versions[*index]);
            }
        }
        if !inverses.is_empty() {
            self.apply(session, inverses.into_iter().map(|(_, inverse)| inverse).collect(), false)?;
        }
        folders.sort();
        for path in folders.into_iter().rev() {
            let folder = self.at(&path);
            if let Some(Entry { kind: Kind::Folder, version: expected, .. }) =
                session.prepare(&folder)?
                && session.children(&folder)?.is_empty()
            {
                self.apply(
                    session,
                    vec![Change::Remove { path, expected, below: Vec::new() }],
                    false,
                )?;
            }
        }
        Ok(())
    }
}

impl Plan<'_> {
    /// Asks the handlers whether they would refuse the batches from `first` on.
    pub(super) fn rehearse(&self, first: usize) -> Result<()> {
        self.batches.iter().skip(first).try_for_each(|Batch { within, changes, moved, .. }| {
            let context = self.session.bind(&within.scheme, &within.real.authority)?;
            within
                .scheme
                .handler
                .check_batch(&context, EditBatch { changes: changes.clone(), moved: *moved })
        })
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        let session = self.session;
        // Files come last, because taking a change of theirs back would leave a new timestamp.
        self.batches.sort_by_key(|batch| (batch.is_source, batch.within.scheme.is_local()));
        self.rehearse(1)?;
        let (mut room, earlier) = (MOST_HELD_BACK, self.batches.len().saturating_sub(1));
        self.batches[..earlier]
            .iter_mut()
            .try_for_each(|batch| batch.hold_replaced(session, &mut room))?;

        let mut receipts = Vec::new();
        for batch in &self.batches {
            match batch.apply(session, batch.changes.clone(), batch.moved) {
                Ok(applied) => receipts.push(applied),
                Err(problem) => return Err(self.take_back(&receipts, batch, problem)),
            }
        }
        self.settle_revisions(&receipts);
        Ok(())
    }

    fn take_back(&self, receipts: &[Applied], failed: &Batch, problem: Problem) -> Problem {
        // After such a failure part of the source may be gone, and then its only copy is the destination.
        if failed.is_source
            && matches!(problem.cause, Cause::Failed | Cause::TimedOut)
            && !receipts.is_empty()
        {
            return problem
                .cause
                .because(format!("{} The destination is complete, and was kept.", problem.detail));
        }
        let mut landed = self.batches.iter().zip(receipts).rev();
        match landed
            .try_for_each(|(batch, applied)| batch.take_back(&self.session.regardless(), applied))
        {
            Ok(()) => problem,
            Err(stuck) => Cause::Failed.because(format!(
                "{} What had landed before that stays, as it could not be taken back: {}",
                problem.detail, stuck.detail
            )),
        }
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
