//! Lists all that is below a folder for COPY, MOVE and DELETE, and plans its removal. No ignore
//! rule applies, and no link is followed.

use urifs_api::Action;
use urifs_scheme::{Access, Cause, Change, Entry, EntryPath, Find, Kind, Result};

use super::plan::{Plan, Revision};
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
            self.describe(|session| {
                format!("remove {}", session.name(&target.descendant(path).shown))
            });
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
}
