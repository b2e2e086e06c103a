//! Counts every row, and passes on those of the page that was asked for and that fit the budget.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use urifs_api::{FindRequest, Found, Listed, Match, Matches, Page, Resume, Sink, Skipped};
use urifs_scheme::{EntryPath, Result};

use super::rows::Rows;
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
    pub resume: Option<Resume>,
    /// Counted from 1, or from the row after `resume`.
    pub first_row: u64,
    pub last_row: u64,
    full: AtomicBool,
    remembered: AtomicUsize,
}

impl Wanted {
    pub fn new(session: &Session, request: &FindRequest, shows_revs: bool) -> Self {
        let is_model = session.caller().is_model();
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
            full: false.into(),
            remembered: 0.into(),
        }
    }

    /// Whether no further row can be on the page.
    pub fn is_full(&self) -> bool {
        self.full.load(Ordering::Relaxed)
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
        self.more |= self.wanted.is_full();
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

    pub fn matches(&mut self, Rows { matches, relative }: Rows) -> Result<()> {
        let (session, entries_only, mut shown) = (self.session, self.wanted.entries_only, 0..0);
        for (index, row) in matches.rows.iter().enumerate() {
            let heading =
                || if shown.is_empty() { session.name(&matches.uri).len() + 12 } else { 0 };
            if self.admit(|| heading() + if entries_only { 0 } else { cost(&matches, row) }) {
                shown = if shown.is_empty() { index } else { shown.start }..index + 1;
            }
        }
        let rows = &matches.rows[shown];
        let Some(last) = rows.last() else { return Ok(()) };
        let place = (!entries_only).then_some((last.region.end, matches.rev));
        self.last = Some(Resume { place, ..self.resume(relative) });
        self.sink.matches(&matches, rows)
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
