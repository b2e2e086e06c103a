//! Carries a whole entry, link or folder, byte for byte.

use std::collections::{BTreeSet, HashSet};

use urifs_api::Action;
use urifs_policy::Follow;
use urifs_scheme::{Access, Cause, Channel, Content, Entry, Kind, Result};

use super::{Transfer, for_extract, is_same};
use crate::{
    change::{
        plan::Plan,
        tree::Tree,
        whole::{entry_for, has_more_channels},
    },
    target::Target,
};

impl Transfer<'_> {
    pub(super) fn entries(&self, plan: &mut Plan, renames: bool) -> Result<()> {
        let Self { session, from, to, moves, .. } = self;
        let (source, found) = (session.require(from)?, session.prepare(to)?);
        if from.derived().is_some() {
            let derived = entry_for(to, session.channel(from, &source)?.content);
            let derived = Entry { attributes: for_extract(source.attributes), ..derived };
            return plan
                .put_named(to, found.as_ref(), derived, || self.may_overwrite(to))
                .map(drop);
        }
        if let Some(found) = &found
            && (is_same((from, &source), (to, found))
                || self.are_link_and_target((from, &source), (to, found)))
        {
            return self.leave_alone(plan, &source.kind);
        }
        self.check_outside_source(to)?;
        // A rename would take with it what only the destination has.
        let merges =
            |found: &Entry| found.kind == Kind::Folder || has_more_channels(found, &source);
        if renames && !found.as_ref().is_some_and(merges) {
            return plan.rename(from, to, &source, found.as_ref(), || self.may_overwrite(to));
        }

        let tree = session.tree(from, &source)?;
        if *moves {
            session.check_removal(from, &tree)?;
        }
        plan.moved = *moves;
        let mut dropped = BTreeSet::new();
        let carried = self.carried(from, &source, &mut dropped)?;
        let entry = if source.kind == Kind::Folder {
            let mut action = plan.put(to, found.as_ref(), carried, || self.may_overwrite(to))?;
            if self.fill(plan, &tree, action == Action::Created, &mut dropped)?
                && action == Action::Unchanged
            {
                action = Action::Changed;
            }
            let entry = plan.report_whole(to, action, &source.kind);
            entry.below = Some(tree.len());
            entry
        } else {
            plan.put_named(to, found.as_ref(), carried, || self.may_overwrite(to))?
        };
        entry.dropped_channels = dropped.into_iter().collect();
        if *moves {
            plan.at_source = true;
            plan.remove(from, &source, &tree)?;
        }
        Ok(())
    }

    /// Whether one is a link to the other. Putting that link in the other's place would leave only
    /// the link, leading to itself.
    fn are_link_and_target(&self, source: (&Target, &Entry), found: (&Target, &Entry)) -> bool {
        let leads_to = |link: &Target, other| {
            let target = self.session.resolve_address(&link.scheme, link.real.clone(), Follow::All);
            target.and_then(|target| {
                Ok(self
                    .session
                    .prepare(&target)?
                    .is_some_and(|entry| is_same((&target, &entry), other)))
            })
        };
        [(source, found), (found, source)].into_iter().any(|((link, entry), other)| {
            matches!(entry.kind, Kind::Link { .. }) && leads_to(link, other).unwrap_or_default()
        })
    }

    fn check_outside_source(&self, target: &Target) -> Result<()> {
        let (from, session) = (&self.from, self.session);
        if from.real.shares_authority(&target.real)
            && target.real.path.below(&from.real.path).is_some_and(|rest| !rest.is_empty())
        {
            let (from, to) = (session.name(&from.shown), session.name(&target.shown));
            return Err(Cause::IntoItself.because(format!(
                "{to} is inside {from}, which cannot go into itself; choose another `to`."
            )));
        }
        Ok(())
    }

    /// Where a real path below the source goes.
    fn counterpart(&self, path: &urifs_scheme::EntryPath) -> Target {
        self.to.join(path.below(&self.from.real.path).unwrap_or_default())
    }

    /// Plans all that goes below the destination, and says whether that changes anything.
    fn fill(
        &self,
        plan: &mut Plan,
        tree: &Tree,
        is_new: bool,
        dropped: &mut BTreeSet<String>,
    ) -> Result<bool> {
        let Self { session, from, to, .. } = self;
        let (mut new_folders, mut old_folders, mut changes) =
            (HashSet::new(), vec![to.clone()], false);
        for (path, source) in tree {
            session.check_cancelled()?;
            let target = self.counterpart(path);
            self.check_outside_source(&target)?;
            session.check(&target, Access::Read)?;
            let found = if is_new || new_folders.contains(&path.join("..")) {
                None
            } else {
                session.prepare(&target)?
            };
            let origin = from.descendant(path);
            if let (Kind::Link { .. }, Some(found)) = (&source.kind, &found)
                && self.are_link_and_target((&origin, source), (&target, found))
            {
                let (link, name) = (session.name(&origin.shown), session.name(&target.shown));
                return Err(Cause::Exists.because(format!(
                    "{link} is a link to {name}, which it would replace; delete the link first."
                )));
            }
            let carried = self.carried(&origin, source, dropped)?;
            let action = plan.put(&target, found.as_ref(), carried, || self.may_overwrite(to))?;
            changes |= action != Action::Unchanged;
            match (&source.kind, action) {
                (Kind::Folder, Action::Created) => drop(new_folders.insert(path)),
                (Kind::Folder, _) => old_folders.push(target),
                _ => {}
            }
        }
        if !is_new && !self.request.overwrite {
            let mut counts = old_folders
                .iter()
                .map(|folder| session.children(folder).map(|children| children.len()));
            if changes
                || counts.try_fold(0, |sum, count| count.map(|count| sum + count))? != tree.len()
            {
                self.may_overwrite(to)?;
            }
        }
        Ok(changes)
    }

    /// The source as the destination's scheme is to have it. The channel that `from` names becomes
    /// the one that `to` names, and if both are the defaults, the others keep their names.
    fn carried(
        &self,
        from: &Target,
        source: &Entry,
        dropped: &mut BTreeSet<String>,
    ) -> Result<Entry> {
        let (session, to) = (self.session, &self.to);
        let mut carried =
            Entry { kind: source.kind.clone(), attributes: source.attributes, ..Entry::default() };
        if source.kind != Kind::Entry {
            return Ok(carried);
        }
        // A listing need not name an entry's channels.
        let prepared = source.channels.is_empty().then(|| session.require(from)).transpose()?;
        let source = prepared.as_ref().unwrap_or(source);
        session.own_channel(from, source)?;
        for channel in &source.channels {
            let name = if channel.name == from.channel() {
                to.channel()
            } else if from.real.channel.is_some() {
                continue;
            } else if to.real.channel.is_none()
                && channel.name != to.channel()
                && to.manifest().channels.contains_key(&*channel.name)
            {
                &channel.name
            } else if self.moves {
                let (from, to) = (session.name(&from.shown), session.name(&to.shown));
                return Err(Cause::ChannelLoss.because(format!(
                    "{to} cannot hold the channel `{}` of {from}; COPY it instead.",
                    channel.name
                )));
            } else {
                dropped.insert(channel.name.to_string());
                continue;
            };
            let content = match &channel.content {
                Content::Unprepared => session.prepared_later(from, source, channel),
                content => content.clone(),
            };
            carried.channels.push(Channel {
                name: name.to_owned().into(),
                mimetype: channel.mimetype.clone(),
                content,
            });
        }
        Ok(carried)
    }
}
