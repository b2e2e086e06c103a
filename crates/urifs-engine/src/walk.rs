//! Goes through a tree in path order, a folder at a time, entering only what its user asks for.

use urifs_scheme::{Child, EntryPath, Find, Result};

use crate::{
    Session,
    entries::{dishonest, validate},
    target::Target,
};

/// Deeper than any real tree, so a handler that invents folders without end is stopped.
const DEEPEST: usize = 2048;

/// `S` is what the user keeps for each open folder.
pub(crate) struct Walk<'a, S> {
    session: &'a Session,
    top: &'a Target,
    /// The call for each folder, but for its path.
    call: Find,
    open: Vec<(EntryPath, std::vec::IntoIter<Child>, S)>,
}

impl<'a, S> Walk<'a, S> {
    pub fn new(session: &'a Session, top: &'a Target, call: Find) -> Self {
        Self { session, top, call, open: Vec::new() }
    }

    /// Makes the children of `folder`, or of the top, the next to come. `state` sees them first, sorted.
    pub fn enter(
        &mut self,
        folder: Option<(&EntryPath, Child)>,
        state: impl FnOnce(&[Child]) -> S,
    ) -> Result<()> {
        self.session.check_cancelled()?;
        let path = folder.as_ref().map_or(&self.top.real.path, |(path, _)| path).clone();
        if self.open.len() == DEEPEST {
            return Err(urifs_scheme::Cause::TooLarge
                .because(format!("Folders nest deeper than {DEEPEST} here.")));
        }
        let children = match folder.and_then(|(_, child)| child.below) {
            Some(below) => below()?,
            None => {
                self.session.listing(self.top, Find { path: path.clone(), ..self.call.clone() })?
            }
        };
        self.enter_listed(path, children, state)
    }

    /// The same for a folder whose children are at hand.
    pub fn enter_listed(
        &mut self,
        path: EntryPath,
        mut children: Vec<Child>,
        state: impl FnOnce(&[Child]) -> S,
    ) -> Result<()> {
        let manifest = self.top.manifest();
        children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        if !children.iter().all(|child| EntryPath::is_name(&child.name))
            || !children.is_sorted_by(|a, b| a.name < b.name)
        {
            return Err(dishonest(
                manifest,
                "a listing with a repeated name, or one that is no name",
            ));
        }
        children.iter().try_for_each(|child| validate(manifest, &child.entry))?;
        let state = state(&children);
        self.open.push((path, children.into_iter(), state));
        Ok(())
    }

    /// The next child, with its real path and its folder's state.
    pub fn next(&mut self) -> Option<(EntryPath, Child, &S)> {
        while self.open.last()?.1.len() == 0 {
            self.open.pop();
        }
        let (folder, children, state) = self.open.last_mut()?;
        children.next().map(|child| (folder.join(&child.name), child, &*state))
    }
}
