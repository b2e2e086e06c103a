//! Lists all that is below a folder for COPY, MOVE and DELETE, and plans its removal or
//! renaming. No ignore rule applies, and no link is followed.

use urifs_api::Action;
use urifs_scheme::{
    Access, Cause, Change, Channel, Content, Entry, EntryPath, Find, Kind, Problem, Result,
};

use super::plan::{Aim, Plan, Revision};
use crate::{Session, target::Target, walk::Walk};

/// Real paths with what is there, each folder before its children. Content may be unprepared.
pub(super) type Tree = Vec<(EntryPath, Entry)>;

impl Session {
    /// Fails if the caller may not read all of it.
    pub(super) fn tree(&self, top: &Target, entry: &Entry) -> Result<Tree> {
        let (mut tree, mut walk) =
            (Tree::new(), Walk::new(self, top, Find { versions: true, ..Find::default() }));
        if entry.kind == Kind::Folder {
            walk.enter(None, |_| ())?;
        }
        while let Some((path, mut child, ())) = walk.next() {
            if !self.admits(top, &path) {
                self.check(&top.descendant(&path), Access::Read)?;
            }
            let entry = std::mem::take(&mut child.entry);
            if entry.kind == Kind::Folder {
                walk.enter(Some((&path, child)), |_| ())?;
            }
            tree.push((path, entry));
        }
        Ok(tree)
    }

    /// Content that is prepared when its turn comes, so that a tree is never open or in memory at once.
    pub(super) fn prepared_later(
        &self,
        from: &Target,
        listed: &Entry,
        channel: &Channel,
    ) -> Content {
        let (session, from, version, name) =
            (self.clone(), from.clone(), listed.version.clone(), channel.name.clone());
        Content::deferred(move || {
            let entry = session
                .prepare(&from)?
                .filter(|entry| version.0.is_empty() || entry.version == version);
            let channel = entry.as_ref().and_then(|entry| entry.channel(&name));
            channel.ok_or_else(|| Problem::changed(session.name(&from.shown)))?.content.open()
        })
    }

    /// Whether the caller may take `top` and all of `tree` away.
    pub(super) fn check_removal(&self, top: &Target, tree: &Tree) -> Result<()> {
        self.check(top, Access::Write)?;
        if top.real.channel.is_some() {
            let name = self.name(&top.shown);
            return Err(Cause::Unsupported.because(format!(
                "{name} is one channel, and only a whole entry can be moved or deleted."
            )));
        } else if !top.scheme.is_local() {
            return Ok(());
        } else if top.real.path.is_top() {
            return Err(Cause::Permission.because("`/` is never moved or deleted."));
        }
        let mut paths = [&top.real.path].into_iter().chain(tree.iter().map(|(path, _)| path));
        paths.try_for_each(|path| {
            self.policy
                .check_removal(path)
                .map_err(|denial| denial.problem(self.name(&top.descendant(path).shown)))
        })
    }
}

impl Plan<'_> {
    pub fn remove(&mut self, target: &Target, entry: &Entry, tree: &Tree) -> Result<()> {
        self.session.check_removal(target, tree)?;
        self.show_entries(target, Some(entry), None);
        for (path, _) in tree {
            self.describe(|plan| format!("remove {}", plan.label(&target.descendant(path))));
        }
        let below =
            tree.iter().map(|(path, entry)| (path.clone(), entry.version.clone())).collect();
        let change = Change::Remove {
            path: target.real.path.clone(),
            expected: entry.version.clone(),
            below,
        };
        self.add(target, Some(entry), change, None)?;
        self.report(target, Action::Removed, Revision::None).below =
            (entry.kind == Kind::Folder).then_some(tree.len());
        Ok(())
    }

    /// Renames `source` to where `found` is, if that is nothing or `replace` agrees.
    pub fn rename(
        &mut self,
        from: &Target,
        to: &Target,
        source: &Entry,
        found: Option<&Entry>,
        replace: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let session = self.session;
        // A caller that may touch everything needs no list of what it moves.
        let is_judged = session.caller().is_confined() && from.scheme.is_local();
        let tree = if is_judged { session.tree(from, source)? } else { Tree::new() };
        session.check_removal(from, &tree)?;
        session.check_removal(to, &Tree::new())?;
        let counterpart =
            |path: &EntryPath| to.join(path.below(&from.real.path).unwrap_or_default());
        tree.iter().try_for_each(|(path, _)| session.check(&counterpart(path), Access::Write))?;
        let (mut action, mut warning) = (Action::Created, None);
        if let Some(found) = found {
            self.check_kinds(to, found, source)?;
            action = Action::Unchanged;
            if !session.holds(to, found, source)? {
                replace()?;
                self.check_mode(to, Some(found))?;
                let channels = found.channel(to.channel()).zip(source.channel(from.channel()));
                (action, warning) = (
                    Action::Changed,
                    channels.and_then(|(old, new)| session.breakage(to, old, &new.content)),
                );
            }
        }
        let verb = if action == Action::Changed { "over" } else { "to" };
        self.describe(|plan| format!("rename {} {verb} {}", plan.label(from), plan.label(to)));
        // Whoever reviews this must see what arrives, as when a harmless file becomes a setting.
        if self.aim == Aim::Proposal {
            self.show_entries(to, found, Some(source));
            for (path, _) in &tree {
                let member = session.prepare(&from.descendant(path))?;
                self.show_entries(&counterpart(path), None, member.as_ref());
            }
        }
        let change = Change::Rename {
            path: from.real.path.clone(),
            expected: source.version.clone(),
            to: to.real.path.clone(),
            replaces: found.map(|found| found.version.clone()),
        };
        self.add(from, Some(source), change, None)?;
        self.report_whole(to, action, &source.kind).warning = warning;
        self.report(from, Action::Removed, Revision::None);
        Ok(())
    }
}
