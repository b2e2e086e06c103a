//! COPY and MOVE between any two schemes: finds the real source and destination, and picks the way.

mod entries;
mod text;

use urifs_api::{Action, Receipt, TransferRequest};
use urifs_policy::Follow;
use urifs_scheme::{Access, Attributes, Cause, Entry, Kind, Result};

use super::{Intent, plan::Plan};
use crate::{Session, target::Target};

struct Transfer<'a> {
    session: &'a Session,
    request: &'a TransferRequest,
    moves: bool,
    from: Target,
    to: Target,
}

impl Session {
    pub(super) fn transfer(
        &self,
        request: &TransferRequest,
        moves: bool,
        intent: &Intent,
    ) -> Result<Receipt> {
        let is_scoped = request.from_scope.is_some() || request.to_scope.is_some();
        let follow = if moves && !is_scoped { Follow::NotLast } else { Follow::All };
        let (from, spelling) = (self.source(&request.from, follow)?, self.spell(&request.to)?);
        let source = self.require(&from)?;

        let mut to = self.resolve(&spelling, follow)?;
        let meets_folder = || {
            let there = self.resolve(&spelling, Follow::All).and_then(|to| self.prepare(&to));
            to.real.path.is_top()
                || there.is_ok_and(|found| found.is_some_and(|found| found.kind == Kind::Folder))
        };
        if spelling.ends_in_slash || source.kind != Kind::Folder && meets_folder() {
            // The text of `a.pdf` must not pass for a PDF, nor take its place.
            let name = [from.shown.path.name(), from.derived().map_or(b"", |_| b".txt")].concat();
            to = self.resolve_address(&to.scheme, to.shown.at(to.shown.path.join(name)), follow)?;
        }
        self.check(&to, Access::Write)?;
        if moves {
            self.check(&from, Access::Write)?;
        }

        let transfer = Transfer { session: self, request, moves, from, to };
        let Transfer { from, to, .. } = &transfer;
        let (written, read): (&[_], &[_]) =
            if moves { (&[from, to], &[]) } else { (&[to], &[from]) };
        let intent = Intent { from: Some(&from.real), ..intent.clone() };
        let run = |renames| {
            self.change(&intent, written, read, |plan| {
                if is_scoped { transfer.text(plan) } else { transfer.entries(plan, renames) }
            })
        };
        let renames = moves && !is_scoped && from.real.shares_authority(&to.real);
        match run(renames) {
            Err(problem) if renames && problem.cause == Cause::Unsupported => run(false),
            outcome => outcome,
        }
    }
}

/// The attributes of a new entry that holds something taken out of another: as private, but plain.
fn for_extract(source: Attributes) -> Attributes {
    Attributes { mode: source.mode.map(|mode| mode & 0o666 | 0o600), ..Attributes::default() }
}

/// Whether two targets, with what was found at them, are one thing.
fn is_same(one: (&Target, &Entry), other: (&Target, &Entry)) -> bool {
    let shares_key = one.1.key.is_some()
        && one.1.key == other.1.key
        && one.0.manifest().name == other.0.manifest().name;
    one.0.channel() == other.0.channel() && (shares_key || one.0.real == other.0.real)
}

impl Transfer<'_> {
    fn may_overwrite(&self, target: &Target) -> Result<()> {
        match self.request.overwrite {
            true => Ok(()),
            false => Err(self.session.occupied(
                target,
                "set `overwrite` to replace it (folders are merged), or choose another `to`",
            )),
        }
    }

    fn leave_alone(&self, plan: &mut Plan, kind: &Kind) -> Result<()> {
        plan.report_whole(&self.to, Action::Unchanged, kind);
        Ok(())
    }
}
