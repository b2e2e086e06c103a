//! What searching an entry's lines and querying its structure have in common.

use std::cmp::Ordering;

use urifs_api::Resume;
use urifs_scheme::{Cause, Entry, EntryPath, Problem, Result};
use urifs_text::{Lines, Position, Region, Rev, Span};

use super::{pager::Wanted, query::Nodes, rows::Rows};
use crate::{Session, derived::Derived, target::Target};

/// Rows are passed on once they take about this many bytes.
pub(super) const CHUNK: usize = 64 << 10;

pub(super) enum Finding {
    Rows(Rows),
    Nodes(Nodes),
    /// Rows that are only counted, as they are on no page that was asked for.
    Passed(u64),
    Binary,
    Failed(String, Problem),
}

impl Finding {
    /// Roughly the memory that it takes.
    pub fn weight(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.weight(),
            Self::Nodes(nodes) => nodes.weight(),
            _ => size_of::<Self>(),
        }
    }
}

pub(super) type Take<'t> = &'t mut dyn FnMut(Finding) -> Result<()>;

/// One thread's means of searching. A clone is another's.
pub(super) trait Searcher: Clone + Send + Sync {
    /// Searches the target itself, which is an entry.
    fn named(&mut self, entry: Entry, take: Take) -> Result<()>;

    /// Searches an entry of a listing, at a real path. An error ends the whole search.
    fn listed(&mut self, path: &EntryPath, entry: &Entry, take: Take) -> Result<()>;
}

/// The search of one of a request's targets.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub session: &'a Session,
    pub base: &'a Target,
    /// The index of `base` among the request's targets.
    pub target: usize,
    pub wanted: &'a Wanted,
}

/// Which of an entry's rows may be on the page.
pub(super) enum Start<'a> {
    None,
    All,
    /// Those that the last page did not come to.
    At(&'a Resume),
}

impl<'a> Search<'a> {
    pub fn relative(&self, path: &EntryPath) -> EntryPath {
        EntryPath::new(path.below(&self.base.real.path).unwrap_or_default())
    }

    pub fn start(&self, relative: &EntryPath) -> Start<'a> {
        let resume = self.wanted.resume.as_ref();
        match resume
            .map(|resume| ((self.target, relative).cmp(&(resume.target, &resume.path)), resume))
        {
            _ if self.wanted.is_full() => Start::None,
            Some((Ordering::Equal, resume)) if resume.place.is_some() => Start::At(resume),
            Some((Ordering::Less | Ordering::Equal, _)) => Start::None,
            Some((Ordering::Greater, _)) | None => Start::All,
        }
    }

    /// Where a resumed place is in the revision `now`, if that is certain.
    pub fn follow(
        &self,
        resume: &Resume,
        target: &Target,
        now: Option<Rev>,
        lines: Option<&Lines>,
    ) -> Option<Position> {
        let (at, then) = resume.place?;
        let Some(then) = then.filter(|then| Some(*then) != now) else { return Some(at) };
        let route = self.session.engine.revisions.route(&target.real, then, now?, lines?)?;
        route.map(Span::Region(Region::point(at))).ok().map(|span| span.region(route.extent).start)
    }

    /// Makes a finding of what went wrong with an entry of a listing, so that the search goes on.
    pub fn go_on(&self, path: &EntryPath, outcome: Result<()>, take: Take) -> Result<()> {
        let Err(problem) = outcome else { return Ok(()) };
        match (problem.cause, self.base.derived()) {
            (Cause::Cancelled, _) => Err(problem),
            // What has gone since it was listed is not left out, nor what lacks the channel.
            (Cause::NoEntry, _) | (Cause::WrongKind, Some(Derived::Outline)) => Ok(()),
            (Cause::WrongKind, Some(_)) => take(Finding::Binary),
            _ => take(Finding::Failed(self.base.descendant(path).shown.to_string(), problem)),
        }
    }
}
