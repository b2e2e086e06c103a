//! Queries one entry by its structure.

use std::ops::Range;

use urifs_api::{Line, Selected, Selection, clip};
use urifs_query::{Error, Format, Fuel, Hits, Query};
use urifs_scheme::{Cause, Channel, Entry, EntryPath, Problem, Result};
use urifs_text::{Lines, Position, Region, Text};

use super::search::{CHUNK, Finding, Search, Searcher, Start, Take};
use crate::{
    content::Snapshot,
    syntax::{Parsing, Syntax},
    target::Target,
};

/// A model's row shows this many times as much of a locator as of a text.
const LOCATOR_WIDTHS: usize = 8;

pub(super) struct Nodes {
    pub selection: Selection,
    /// The entry, from the target.
    pub relative: EntryPath,
    /// How many of the entry's rows come before these.
    pub passed: u64,
    /// Where the row after these starts, if the entry has one.
    pub following: Option<Position>,
}

impl Nodes {
    pub fn weight(&self) -> usize {
        256 + self.selection.text.len() + self.selection.rows.len() * size_of::<Selected>()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Querier<'a> {
    pub search: Search<'a>,
    pub query: &'a Query,
    pub pattern: &'a str,
    /// The target's glob says how names end, so each entry that it takes is meant.
    pub is_picked: bool,
}

impl Searcher for Querier<'_> {
    fn named(&mut self, entry: Entry, take: Take) -> Result<()> {
        let Search { session, base, .. } = self.search;
        let snapshot = session.snapshot_of(base, entry, session.engine.revisions.stamp())?;
        let own = format_of(base, &snapshot.channel)
            .filter(|format| format.dialect() == self.query.dialect());
        self.run(&snapshot, own.unwrap_or(self.query.dialect().home_format()), true, take).map_err(|mut problem| {
            if problem.cause == Cause::Unparsable && own.is_none() {
                problem.detail += " `jsonpath` is for JSON, JSON Lines, YAML, TOML and CSV, and `xpath` \
                     for XML and HTML, each known by its extension.";
            }
            problem
        })
    }

    fn listed(&mut self, path: &EntryPath, entry: &Entry, take: Take) -> Result<()> {
        let Search { session, base, .. } = self.search;
        let target = base.descendant(path);
        let snapshot = match entry.channel(target.channel()) {
            Some(channel) if self.format(&target, channel).is_none() => return Ok(()),
            None if !entry.channels.is_empty() && target.derived().is_none() => return Ok(()),
            _ => session.snapshot(&target),
        };
        let snapshot = match snapshot {
            Ok(snapshot) => snapshot,
            Err(problem) => return self.search.go_on(path, Err(problem), take),
        };
        let Some(format) = self.format(&target, &snapshot.channel) else { return Ok(()) };
        match self.run(&snapshot, format, false, take) {
            // A query that runs away in one entry would take as long in each of the others.
            Err(problem) if problem.cause == Cause::TimedOut => Err(problem),
            Err(problem) if problem.cause == Cause::TooLarge => {
                self.search.go_on(path, Err(Problem { cause: Cause::Unparsable, ..problem }), take)
            }
            outcome => self.search.go_on(path, outcome, take),
        }
    }
}

fn format_of(target: &Target, channel: &Channel) -> Option<Format> {
    match Syntax::of(target, channel)? {
        Syntax::Data(format) => Some(format),
        _ => None,
    }
}

impl Querier<'_> {
    /// What an entry of a listing is read as, unless it is passed over.
    fn format(&self, target: &Target, channel: &Channel) -> Option<Format> {
        let dialect = self.query.dialect();
        let format = format_of(target, channel).or(self.is_picked.then(|| dialect.home_format()));
        format.filter(|format| format.dialect() == dialect)
    }

    fn run(&self, snapshot: &Snapshot, format: Format, is_named: bool, take: Take) -> Result<()> {
        let (Search { session, wanted, .. }, bytes) = (self.search, snapshot.whole()?);
        let Some(text) = Text::decode(&bytes, snapshot.charset()) else {
            let binary = || {
                Cause::Unparsable.because(format!(
                    "{} is binary, not {}.",
                    snapshot.name(),
                    format.name()
                ))
            };
            return if is_named { Err(binary()) } else { take(Finding::Binary) };
        };
        let deadline = session.deadline(snapshot.size());
        let stop = || deadline.is_over() || wanted.is_abandoned();
        let mut hits = match self.query.run(format, text.as_str(), &Fuel::new(&stop)) {
            Ok(hits) if hits.count() > 0 => hits,
            Ok(_) => return Ok(()),
            // Among many documents, one without the prefix just has no such nodes.
            Err(error) if matches!(*error, Error::Prefix { .. }) && !is_named => return Ok(()),
            Err(error) => {
                let (name, pattern) = (&|| snapshot.name(), self.pattern);
                return Err(Parsing {
                    name,
                    format,
                    lines: &text.lines,
                    pattern,
                    deadline: &deadline,
                }
                .problem(&error));
            }
        };
        let count = if wanted.entries_only { 1 } else { hits.count() };
        let relative = self.search.relative(&snapshot.target.real.path);
        let first = self.first_row(snapshot, &relative, &*hits, &text.lines).min(count);
        if first < count && wanted.revs && wanted.remembers() {
            snapshot.remember_text(&text);
        }
        take(Finding::Passed(first as u64))?;
        let rows = first..count.min(first.saturating_add(wanted.last_row as usize));
        let mut speller =
            Speller { search: self.search, hits: &mut *hits, lines: &text.lines, known: None };
        let end = speller.rows(snapshot, relative, rows, take)?;
        take(Finding::Passed((count - end) as u64))
    }

    /// The index of the first row that may be on the page.
    fn first_row(
        &self,
        snapshot: &Snapshot,
        relative: &EntryPath,
        hits: &dyn Hits,
        lines: &Lines,
    ) -> usize {
        let resume = match self.search.start(relative) {
            Start::None => return usize::MAX,
            Start::All => return 0,
            Start::At(resume) => resume,
        };
        if resume.place.is_some_and(|(_, then)| then == snapshot.published_rev()) {
            return resume.passed.unwrap_or_default() as usize;
        }
        // If the row that was to come next is not found again, rows may repeat but none is hidden.
        let start = self.search.follow(resume, snapshot.target, Some(snapshot.rev), Some(lines));
        let offset = start.map(|start| lines.locate(start).0);
        (0..hits.count())
            .find(|index| hits.span(*index).map(|span| span.start) == offset)
            .unwrap_or_default()
    }
}

/// Turns one entry's hits into rows.
struct Speller<'a> {
    search: Search<'a>,
    hits: &'a mut dyn Hits,
    lines: &'a Lines<'a>,
    /// The last offset whose position was worked out.
    known: Option<(usize, Position)>,
}

/// Appends what `write` does, clipped to `width`, and says where that is.
fn append(text: &mut String, width: usize, write: impl FnOnce(&mut String)) -> Range<usize> {
    let start = text.len();
    write(text);
    if text.len() - start > width {
        let clipped = clip(&text[start..], 0, width).into_owned();
        text.replace_range(start.., &clipped);
    }
    start..text.len()
}

impl Speller<'_> {
    fn region(&mut self, index: usize) -> Option<Region> {
        let span = self.hits.span(index)?;
        let start = (span.start, self.lines.position_near(self.known, span.start));
        self.known = Some(start);
        Some(Region { start: start.1, end: self.lines.position_near(self.known, span.end) })
    }

    /// Passes on `rows` for as long as the page has room, and says where it stopped.
    fn rows(
        &mut self,
        snapshot: &Snapshot,
        relative: EntryPath,
        mut rows: Range<usize>,
        take: Take,
    ) -> Result<usize> {
        let wanted = self.search.wanted;
        while !rows.is_empty() && !wanted.is_full() {
            let (uri, rev) = (snapshot.target.shown.clone(), snapshot.published_rev());
            let selection = Selection {
                uri,
                rev,
                rows: Vec::new(),
                text: String::new(),
                has_context: wanted.context > 0,
            };
            let mut nodes = Nodes {
                selection,
                relative: relative.clone(),
                passed: rows.start as u64,
                following: None,
            };
            while nodes.weight() < CHUNK
                && let Some(index) = rows.next()
            {
                let row = if wanted.entries_only {
                    Selected::default()
                } else {
                    self.row(index, &mut nodes.selection.text)
                };
                nodes.selection.rows.push(row);
            }
            if rows.start < self.hits.count() && !wanted.entries_only {
                nodes.following = self.region(rows.start).map(|region| region.start);
            }
            take(Finding::Nodes(nodes))?;
        }
        Ok(rows.start)
    }

    fn row(&mut self, index: usize, text: &mut String) -> Selected {
        let wanted = self.search.wanted;
        let value = append(text, wanted.width, |text| self.hits.text(index, wanted.width, text));
        let Some(region) = self.region(index) else {
            return Selected { text: value, ..Selected::default() };
        };
        let locator = append(text, wanted.width.saturating_mul(LOCATOR_WIDTHS), |text| {
            if wanted.locators {
                self.hits.locator(index, text);
            }
        });
        let mut context = |numbers: Range<u64>| -> Vec<Line> {
            let lines =
                (!numbers.is_empty()).then(|| numbers.clone().zip(self.lines.from(numbers.start)));
            let add = |(number, line): (u64, &str)| Line {
                number,
                range: append(text, usize::MAX, |text| text.push_str(&clip(line, 0, wanted.width))),
            };
            lines.into_iter().flatten().map(add).collect()
        };
        let (first, next, lines) = (
            region.start.line,
            region.last_line().max(region.start.line) + 1,
            wanted.context as u64,
        );
        let (before, after) =
            (context(first.saturating_sub(lines).max(1)..first), context(next..next + lines));
        Selected { node: Some((region, locator)), text: value, before, after }
    }
}
