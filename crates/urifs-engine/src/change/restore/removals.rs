//! Removes what steps say is to go. A folder that holds anything else stays, with that.

use std::collections::BTreeMap;

use urifs_api::Address;
use urifs_scheme::{Access, Entry, Kind, Problem, Result};

use crate::{
    Session,
    change::{
        plan::{Aim, Plan},
        tree::Tree,
    },
    target::Target,
};

#[derive(Default)]
pub(super) struct Removals(BTreeMap<Address, (Target, Entry)>);

impl Removals {
    pub fn add(&mut self, target: Target, found: Entry) {
        // Without its channels, which may be open files.
        self.0.insert(target.real.clone(), (target, Entry { channels: Vec::new(), ..found }));
    }

    pub fn plan(mut self, plan: &mut Plan) -> Result<()> {
        let session = plan.session;
        let folders = self.0.values().rev().filter(|(_, entry)| entry.kind == Kind::Folder);
        for folder in folders.map(|(folder, _)| folder.clone()).collect::<Vec<_>>() {
            if !session
                .children(&folder)?
                .iter()
                .all(|child| self.0.contains_key(&folder.join(&child.name).real))
            {
                self.0.remove(&folder.real);
                plan.vacated.push(folder);
            }
        }
        let mut all = self.0.into_values().peekable();
        while let Some((top, listed)) = all.next() {
            let is_below = |(next, _): &(Target, Entry)| top.real.holds(&next.real);
            let below = std::iter::from_fn(|| all.next_if(is_below));
            let tree: Tree = below.map(|(member, entry)| (member.real.path, entry)).collect();
            let entry = session.prepare(&top)?.filter(|entry| entry.version == listed.version);
            plan.remove(
                &top,
                &entry.ok_or_else(|| Problem::changed(session.name(&top.shown)))?,
                &tree,
            )?;
        }
        Ok(())
    }
}

impl Session {
    /// For a folder that was only made to take something, which has now been renamed out of it.
    pub(in crate::change) fn remove_if_empty(&self, folder: &Target, op: &str) -> Result<()> {
        let Some(entry) = self.prepare(folder)?.filter(|entry| entry.kind == Kind::Folder) else {
            return Ok(());
        };
        if self.children(folder)?.is_empty() {
            let mut plan = Plan::new(self, Aim::Rollback);
            self.check(folder, Access::Write)?;
            plan.remove(folder, &entry, &Tree::new())?;
            plan.apply(op, None).map_err(|halt| halt.problem)?;
        }
        Ok(())
    }
}
