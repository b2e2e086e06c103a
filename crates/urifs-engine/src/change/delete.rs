//! DELETE.

use urifs_api::{DeleteRequest, Receipt};
use urifs_policy::Follow;
use urifs_scheme::{Cause, Kind, Result};

use super::{Intent, tree::Tree};
use crate::Session;

impl Session {
    pub(super) fn delete(&self, request: &DeleteRequest, intent: &Intent) -> Result<Receipt> {
        let target = self.source(&request.uri, Follow::NotLast)?;
        self.check_removal(&target, &Tree::new())?;
        self.change(intent, &[&target], &[], |plan| {
            let entry = self.prepare(&target)?.ok_or_else(|| self.absent(&target))?;
            let not_empty = || {
                Cause::NotEmpty.because(format!(
                    "{} is not empty; set `recursive` to delete it with all that it holds.",
                    self.name(&target.shown)
                ))
            };
            if entry.kind == Kind::Folder
                && !request.recursive
                && !self.children(&target)?.is_empty()
            {
                return Err(not_empty());
            }
            match self.tree(&target, &entry)? {
                tree if tree.is_empty() || request.recursive => plan.remove(&target, &entry, &tree),
                _ => Err(not_empty()),
            }
        })
    }
}
