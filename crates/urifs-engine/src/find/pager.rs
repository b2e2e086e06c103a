//! Counts every row, and passes on those of the page that was asked for and that fit the budget.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use urifs_api::{
    Address, FindRequest, Found, Listed, Match, Matches, Page, Resume, Selected, Selection, Sink,
    Skipped,
};
use urifs_scheme::{Cause, EntryPath, Result};

use super::{query::Nodes, rows::Rows};
use crate::{
    Session,
    read::{FRAME, MODEL_BYTES},
};

const MODEL_ROWS: u64 = 100;
/// The most bytes of one line that a model's row shows.
const MODEL_WIDTH: usize = 300;
/// Without a page, the revisions of this many entries are remembered.
const REMEMBERED: usize = 200;
/// Room for what `skipped` may have to say.
const SKIPPED: usize = 2000;

/// What the threads that search need to know of the page.
pub(super) struct Wanted {
    pub entries_only: bool,
    pub context: usize,
    pub width: usize,
    pub revs: bool,
    pub locators: bool,
    pub mimetypes: bool,
    pub resume: Option<Resume>,
    /// Counted from 1, or from the row after `resume`.
    pub first_row: u64,
    pub last_row: u64,
    session: Session,
    full: AtomicBool,
    abandoned: AtomicBool,
    remembered: AtomicUsize,
}

impl Wanted {
    pub fn new(session: &Session, request: &FindRequest, sink: &dyn Sink) -> Self {
        let (is_model, shows_revs) = (session.caller().is_model(), sink.wants_revs());
        let (first_row, last_row, resume) = match request.page.as_ref().map(|page| &page.0) {
            None => (1, u64::MAX, None),
            Some(Page::Rows(first, last)) => (*first, *last, None),
            Some(Page::After(resume)) => (1, resume.size, Some(resume.clone())),
        };
        let last_row = if is_model { last_row.min(first_row + (MODEL_ROWS - 1)) } else { last_row };
        Self {
            entries_only: request.entries_only,
            context: if request.entries_only { 0 } else { request.context as usize },
            width: if is_model { MODEL_WIDTH } else { usize::MAX },
            // `next` needs one, even where rows show none.
            revs: shows_revs || last_row < u64::MAX || resume.is_some(),
            resume,
            first_row,
            last_row,
            locators: shows_revs,
            mimetypes: sink.wants_mimetypes(),
            session: session.clone(),
            full: false.into(),
            abandoned: false.into(),
            remembered: 0.into(),
        }
    }

    /// Whether no further row can be on the page.
    pub fn is_full(&self) -> bool {
        self.full.load(Ordering::Relaxed)
    }

    /// Tells the threads that search that the FIND has failed.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }

    /// Fails once nobody waits for rows any more.
    pub fn check_wanted(&self) -> Result<()> {
        match self.is_abandoned() {
            true => Err(Cause::Cancelled.because("The search was abandoned.")),
            false => self.session.check_cancelled(),
        }
    }

    /// Whether to remember one more entry's revision.
    pub fn remembers(&self) -> bool {
        self.last_row < u64::MAX || self.remembered.fetch_add(1, Ordering::Relaxed) < REMEMBERED
    }
}

pub(super) struct Pager<'a> {
    session: &'a Session,
    wanted: &'a Wanted,
    sink: &'a mut dyn Sink,
    target: usize,
    total: u64,
    shown: u64,
    /// The bytes that a model may still be shown.
    room: Option<usize>,
    last: Option<Resume>,
    /// A row comes after the last one shown.
    more: bool,
}

impl<'a> Pager<'a> {
    pub fn new(session: &'a Session, wanted: &'a Wanted, sink: &'a mut dyn Sink) -> Self {
        let room = session.caller().is_model().then_some(MODEL_BYTES - FRAME - SKIPPED);
        Self { session, wanted, sink, target: 0, total: 0, shown: 0, room, last: None, more: false }
    }

    pub fn target(&self) -> usize {
        self.target
    }

    pub fn next_target(&mut self) {
        self.target += 1;
    }

    /// Counts rows that lie before the page or after it.
    pub fn pass(&mut self, count: u64) {
        self.total += count;
        self.more |= count > 0 && self.wanted.is_full();
    }

    /// Counts a row that is not before the resumed place, and says whether it is to be shown.
    /// The first row always is, so that following `next` comes to an end.
    fn admit(&mut self, cost: impl FnOnce() -> usize) -> bool {
        let Wanted { first_row, last_row, full, .. } = self.wanted;
        if self.total + 1 < *first_row || self.wanted.is_full() {
            self.pass(1);
            return false;
        }
        let left = self.room.map(|room| room.checked_sub(cost()));
        if left == Some(None) && self.shown > 0 {
            full.store(true, Ordering::Relaxed);
            self.pass(1);
            return false;
        }
        self.room = left.map(Option::unwrap_or_default);
        self.total += 1;
        self.shown += 1;
        if self.shown > last_row - first_row {
            full.store(true, Ordering::Relaxed);
        }
        true
    }

    fn resume(&self, path: EntryPath) -> Resume {
        Resume {
            size: self.wanted.last_row - self.wanted.first_row + 1,
            target: self.target,
            path,
            place: None,
            passed: None,
        }
    }

    pub fn listed(&mut self, relative: EntryPath, row: impl FnOnce() -> Listed) -> Result<()> {
        let before = self
            .wanted
            .resume
            .as_ref()
            .is_some_and(|resume| (self.target, &relative) <= (resume.target, &resume.path));
        if before || self.wanted.is_full() {
            self.pass(1);
            return Ok(());
        }
        let (row, session) = (row(), self.session);
        let extra =
            [&row.summary, &row.link, &row.name].into_iter().flatten().map(|text| text.len() + 16);
        if self.admit(|| session.name(&row.uri).len() + 2 + extra.sum::<usize>()) {
            self.sink.listed(&row)?;
            self.last = Some(self.resume(relative));
        }
        Ok(())
    }

    /// Counts consecutive rows of one entry, and says which of them are to be shown.
    fn admit_all<R>(
        &mut self,
        uri: &Address,
        rows: &[R],
        cost: impl Fn(&R) -> usize,
    ) -> Range<usize> {
        let (session, entries_only, mut shown) = (self.session, self.wanted.entries_only, 0..0);
        for (index, row) in rows.iter().enumerate() {
            let heading = || if shown.is_empty() { session.name(uri).len() + 12 } else { 0 };
            if self.admit(|| heading() + if entries_only { 0 } else { cost(row) }) {
                shown = if shown.is_empty() { index } else { shown.start }..index + 1;
            }
        }
        shown
    }

    pub fn matches(&mut self, Rows { matches, relative }: Rows) -> Result<()> {
        let rows =
            &matches.rows[self.admit_all(&matches.uri, &matches.rows, |row| cost(&matches, row))];
        let Some(last) = rows.last() else { return Ok(()) };
        let place = (!self.wanted.entries_only).then_some((last.region.end, matches.rev));
        self.last = Some(Resume { place, ..self.resume(relative) });
        self.sink.matches(&matches, rows)
    }

    pub fn nodes(&mut self, Nodes { selection, relative, passed, following }: Nodes) -> Result<()> {
        let Selection { uri, rev, rows, .. } = &selection;
        let shown = self.admit_all(uri, rows, |row| node_cost(&selection, row));
        if shown.is_empty() {
            return Ok(());
        }
        let next = rows
            .get(shown.end)
            .map_or(following, |next| next.node.as_ref().map(|(region, _)| region.start));
        let (place, passed) = next.map(|next| ((next, *rev), passed + shown.end as u64)).unzip();
        self.last = Some(Resume { place, passed, ..self.resume(relative) });
        self.sink.selected(&selection, &rows[shown])
    }

    pub fn finish(self, skipped: Skipped) -> Found {
        Found {
            total: self.total,
            shown: self.shown,
            next: self.last.filter(|_| self.more).map(Page::After),
            skipped,
        }
    }
}

/// The most bytes that a row takes as a model sees it.
fn cost(matches: &Matches, row: &Match) -> usize {
    let context = matches.before(row).iter().chain(matches.after(row));
    let context: usize = context.map(|line| matches.context_text(line).len() + 12).sum();
    row.region.to_string().len() + 2 + matches.text(row).len() + context
}

/// The same for a query's row, whose line endings are shown as two characters each.
fn node_cost(selection: &Selection, row: &Selected) -> usize {
    let context: usize =
        row.before.iter().chain(&row.after).map(|line| line.range.len() + 12).sum();
    let node = row
        .node
        .as_ref()
        .map_or(0, |(region, locator)| region.to_string().len() + locator.len() + 3);
    node + row.text.len() + selection.part(&row.text).matches(['\r', '\n']).count() + 1 + context
}
