//! Turns a plan into the journal's steps: back from its result, or for a proposal on to it.

use std::collections::{HashMap, HashSet};

use urifs_api::{Address, Caller, ReceiptEntry};
use urifs_journal::{Held, Kept, Record, Step, Tape, Thing, Way};
use urifs_scheme::{Cause, Change, Channel, Entry, Kind, Problem, Result, Version};

use super::{
    Intent,
    plan::{Aim, Batch, Plan},
};
use crate::{Session, target::Target};

/// How many of an entry's changed scopes the journal lists.
const SCOPES: usize = 100;

/// How much of an entry a step needs.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    Hash,
    Content,
}

struct Recorder<'a, 'j> {
    session: &'a Session,
    intent: &'a Intent<'a>,
    /// Without one, the content that would be kept is only weighed.
    tape: Option<&'a mut Tape<'j>>,
    is_proposal: bool,
    weight: u64,
    /// It has put content somewhere, which what it then removes may be the source of.
    fills: bool,
    steps: Vec<Step>,
    /// The channels that the operation fills, by their hashes.
    filled: HashMap<String, Address>,
    /// The folders that are there, or that have a step.
    folders: HashSet<Address>,
    /// For each address that a step leaves empty, that step's index.
    vacated: HashMap<Address, usize>,
}

impl Plan<'_> {
    pub(super) fn summary(&self, intent: &Intent) -> Record {
        let entries = self.reported.iter().map(|reported| {
            let entry = &reported.entry;
            let changes = entry.changes.iter().take(SCOPES).copied().collect();
            let (rev, below, warning) = (entry.rev, entry.below, entry.warning.clone());
            ReceiptEntry {
                rev,
                changes,
                below,
                warning,
                ..ReceiptEntry::new(reported.target.real.clone(), entry.action)
            }
        });
        Record {
            operation: intent.manner.op,
            caller: Caller { variables: Default::default(), ..intent.author.clone() },
            entries: entries.collect(),
            from: intent.from.cloned(),
            follows: intent.follows.map(String::from),
            followed_by: None,
            diff: None,
            note: None,
        }
    }

    /// Refuses a plan that would keep too much, before any of that is read.
    pub(super) fn weigh(&mut self, intent: &Intent) -> Result<()> {
        self.steps(intent, None).map(drop)
    }

    pub(super) fn record(&mut self, intent: &Intent, tape: &mut Tape) -> Result<Vec<Step>> {
        let steps = self.steps(intent, Some(tape))?;
        if intent.keeps_content() || self.aim == Aim::Proposal {
            tape.operation.record.diff = Some(tape.append(self.diff.as_bytes())?);
        }
        Ok(steps)
    }

    fn steps(&mut self, intent: &Intent, tape: Option<&mut Tape>) -> Result<Vec<Step>> {
        let (steps, filled, folders, vacated) = Default::default();
        let (session, is_proposal) = (self.session, self.aim == Aim::Proposal);
        let mut recorder = Recorder {
            session,
            intent,
            tape,
            is_proposal,
            weight: 0,
            fills: false,
            steps,
            filled,
            folders,
            vacated,
        };
        for (number, batch) in self.batches.iter_mut().enumerate() {
            let first = recorder.steps.len();
            (0..batch.changes.len()).try_for_each(|index| recorder.change(batch, index))?;
            recorder.steps[first..].iter_mut().for_each(|step| step.batch = number);
        }
        recorder.steps.sort_by(|one, other| one.at.cmp(&other.at));
        Ok(recorder.steps)
    }
}

impl Recorder<'_, '_> {
    fn keeps(&self) -> bool {
        self.is_proposal || self.intent.keeps_content()
    }

    fn add_weight(&mut self, bytes: u64) -> Result<()> {
        self.weight += bytes;
        let most = self.session.policy.rules.retention.bytes_each;
        if self.weight <= most {
            return Ok(());
        }
        let advice = match (self.is_proposal, self.intent.author.is_model()) {
            (true, _) => "propose less at once",
            (_, true) => "ask the user to make it",
            (_, false) => "to make it for good, set `no_undo` (`--no-undo`)",
        };
        Err(Cause::TooLargeToUndo.because(format!(
            "This change is too large to be undone, as the journal would have to keep \
             over {} MiB; {advice}.",
            most >> 20
        )))
    }

    fn held(
        &mut self,
        target: &Target,
        channel: &Channel,
        need: Need,
        is_moved: bool,
    ) -> Result<Option<Held>> {
        if need == Need::Nothing || self.tape.is_none() && (need == Need::Hash || is_moved) {
            return Ok(None);
        }
        let (session, reader) = (self.session, channel.content.open()?);
        let (check, unreadable) = (|| Ok(session.check_cancelled()?), session.unreadable(target));
        let (mut measure, mut kept) = (None, None);
        if need == Need::Hash || is_moved {
            let (_, hash) =
                measure.insert(Held::measure(&reader, |_| check()).map_err(&unreadable)?);
            kept = self.filled.get(hash).filter(|_| is_moved).cloned().map(Kept::Moved);
        }
        if need == Need::Content && kept.is_none() {
            self.add_weight(reader.size().map_err(&unreadable)?)?;
            let Some(tape) = &mut self.tape else { return Ok(None) };
            kept = Some(Kept::Tape(tape.length()));
            let keep = |piece: &[u8]| tape.append(piece).map_err(Into::into).and_then(|_| check());
            measure = Some(Held::measure(&reader, keep).map_err(&unreadable)?);
        }
        let (name, mimetype) = (channel.name.to_string(), channel.mimetype.clone());
        Ok(measure.map(|(size, hash)| Held { name, mimetype, size, hash, kept }))
    }

    fn thing(
        &mut self,
        target: &Target,
        entry: &Entry,
        need: Need,
        is_moved: bool,
    ) -> Result<Thing> {
        let channels = entry
            .channels
            .iter()
            .filter_map(|channel| self.held(target, channel, need, is_moved).transpose());
        Ok(Thing {
            kind: entry.kind.clone(),
            attributes: entry.attributes,
            channels: channels.collect::<Result<_>>()?,
        })
    }

    /// What the change puts at `target`.
    fn new_thing(&mut self, target: &Target, entry: &Entry) -> Result<Thing> {
        let thing = self.thing(
            target,
            entry,
            if self.is_proposal { Need::Content } else { Need::Hash },
            false,
        )?;
        self.fills |= entry.kind == Kind::Entry;
        let address = |held: &Held| target.in_channel(Some(&held.name)).real;
        self.filled.extend(thing.channels.iter().map(|held| (held.hash.clone(), address(held))));
        Ok(thing)
    }

    /// What the change takes from `target`. Where `new` replaces channels, only those count.
    fn old_thing(
        &mut self,
        target: &Target,
        expected: &Version,
        new: Option<&Entry>,
        is_moved: bool,
    ) -> Result<Thing> {
        self.session.check_cancelled()?;
        let found = self
            .session
            .prepare(target)?
            .filter(|entry| expected.0.is_empty() || entry.version == *expected);
        let mut entry = found.ok_or_else(|| Problem::changed(self.session.name(&target.shown)))?;
        if let Some(new) = new.filter(|new| new.kind == Kind::Entry) {
            entry.channels.retain(|channel| new.channel(&channel.name).is_some());
        }
        let need = match (self.is_proposal, self.keeps()) {
            (true, _) => Need::Hash,
            (_, true) => Need::Content,
            (_, false) => Need::Nothing,
        };
        self.thing(target, &entry, need, is_moved && need == Need::Content).map_err(|mut problem| {
            if problem.cause == Cause::Permission && !self.is_proposal && !self.intent.author.is_model() {
                problem.detail += " So this could not be undone; to do it for good, set `no_undo` (`--no-undo`).";
            }
            problem
        })
    }

    fn put(
        &mut self,
        target: &Target,
        found: Option<&Version>,
        old: Option<Thing>,
        new: Option<Thing>,
        is_moved: bool,
    ) {
        let is_exact = is_moved
            || !self.is_proposal
                && old.as_ref().map(|old| &old.kind) != new.as_ref().map(|new| &new.kind);
        if new.is_none() {
            self.vacated.insert(target.real.clone(), self.steps.len());
        }
        let (from, to) = if self.is_proposal { (old, new) } else { (new, old) };
        self.steps.push(Step {
            at: target.real.clone(),
            found: found.cloned(),
            way: Way::Put { from, to, is_exact },
            reviewed: None,
            batch: 0,
        });
    }

    /// A creation where this operation has just made room is one step with that.
    fn create(&mut self, target: &Target, entry: &Entry, is_moved: bool) -> Result<()> {
        let (new, is_proposal) = (Some(self.new_thing(target, entry)?), self.is_proposal);
        match self.vacated.remove(&target.real).map(|index| &mut self.steps[index].way) {
            Some(Way::Put { from, to, .. }) => *if is_proposal { to } else { from } = new,
            Some(Way::Rename { replaces, leaves, .. }) => {
                *if is_proposal { leaves } else { replaces } = new
            }
            _ => {
                self.folders_above(target)?;
                self.folders.extend((entry.kind == Kind::Folder).then(|| target.real.clone()));
                self.put(target, None, None, new, is_moved);
            }
        }
        Ok(())
    }

    /// Adds the folders that a handler will make on the way to a new path, so that they go with it.
    /// A proposal has no steps for them, and is refused now if something else is in their place.
    fn folders_above(&mut self, target: &Target) -> Result<()> {
        let above = target.real.path.ancestors().filter(|path| !path.is_top());
        for folder in above.map(|path| target.at(path)) {
            if self.tape.is_none() || !self.folders.insert(folder.real.clone()) {
                break;
            }
            match self.session.prepare(&folder) {
                Ok(None) if self.is_proposal => {}
                Ok(None) => {
                    let (attributes, channels) = Default::default();
                    let made = Thing { kind: Kind::Folder, attributes, channels };
                    self.put(&folder, None, None, Some(made), false);
                }
                Ok(Some(found)) if self.is_proposal && found.kind != Kind::Folder => {
                    let name = self.session.name(&folder.shown);
                    return Err(Cause::Exists
                        .because(format!("{name} is not a folder, so nothing can be below it.")));
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn change(&mut self, batch: &mut Batch, index: usize) -> Result<()> {
        let target = batch.at(batch.changes[index].path());
        match &batch.changes[index] {
            Change::Create { entry, .. } => self.create(&target, entry, batch.moved)?,
            Change::MakeFolder { attributes, .. } => {
                self.create(
                    &target,
                    &Entry { attributes: *attributes, ..Entry::folder() },
                    batch.moved,
                )?;
            }
            Change::Replace { expected, entry, .. } => {
                let (old, new) = (
                    self.old_thing(&target, expected, Some(entry), false)?,
                    self.new_thing(&target, entry)?,
                );
                self.put(&target, Some(expected), Some(old), Some(new), batch.moved);
            }
            Change::Remove { path, expected, below } => {
                let is_moved = batch.is_source && self.fills;
                for (path, expected) in [(path, expected)]
                    .into_iter()
                    .chain(below.iter().map(|(path, version)| (path, version)))
                {
                    let member = batch.at(path);
                    let old = self.old_thing(&member, expected, None, is_moved)?;
                    self.put(&member, Some(expected), Some(old), None, false);
                }
            }
            Change::Rename { to, replaces, .. } => {
                let destination = batch.at(to);
                let old = replaces
                    .as_ref()
                    .map(|version| self.old_thing(&destination, version, None, false))
                    .transpose()?;
                self.folders_above(&destination)?;
                self.vacated.insert(target.real.clone(), self.steps.len());
                let is_reviewed = self.is_proposal && self.tape.is_some();
                let reviewed =
                    is_reviewed.then(|| self.session.fingerprint(&target)).transpose()?;
                let (at, way) = match self.is_proposal {
                    true => {
                        (target.real, Way::Rename { to: to.clone(), replaces: old, leaves: None })
                    }
                    false => (
                        destination.real,
                        Way::Rename { to: target.real.path, replaces: None, leaves: old },
                    ),
                };
                self.steps.push(Step { at, found: replaces.clone(), way, reviewed, batch: 0 });
            }
            Change::Splice { expected, channel, .. } => {
                let keeps = self.keeps();
                self.add_weight(
                    batch.drafts.get(&index).filter(|_| keeps).map_or(0, |draft| draft.size()),
                )?;
                if let Some(tape) = self.tape.as_deref_mut()
                    && let Some(draft) = batch.drafts.remove(&index)
                {
                    let way = Way::Splice(draft.keep(keeps.then_some(tape))?);
                    self.steps.push(Step {
                        at: target.in_channel(Some(channel)).real,
                        found: Some(expected.clone()),
                        way,
                        reviewed: None,
                        batch: 0,
                    });
                }
            }
        }
        Ok(())
    }
}
