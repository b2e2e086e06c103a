//! Turns one entry's occurrences into rows, or only counts them where no page needs them.

use std::ops::{ControlFlow, Range};

use urifs_api::{Line, Match, Matches};
use urifs_scheme::{EntryPath, Result};
use urifs_text::{Breaks, Cursor, Position, Region, Rev, Text};

use super::{
    scan::Scanner,
    search::{CHUNK, Finding, Search, Start, Take},
};
use crate::revisions::Stamp;

pub(super) struct Rows {
    pub matches: Matches,
    /// The entry, from the target.
    pub relative: EntryPath,
}

impl Rows {
    pub fn weight(&self) -> usize {
        256 + self.matches.text.len()
            + self.matches.rows.len() * (size_of::<Match>() + size_of::<Line>())
    }
}

/// What is to be done with an entry's occurrences.
enum Plan {
    /// None has been found yet, as in most entries, and so nothing has been worked out.
    Unknown,
    Count,
    /// Those that end after `after` become rows, up to `left` of them.
    Collect {
        rows: Box<Rows>,
        after: Option<Position>,
        left: u64,
    },
}

pub(super) struct Collector<'a, 't> {
    scanner: &'a Scanner<'a>,
    path: &'a EntryPath,
    stamp: Stamp,
    /// The whole text, unless the entry is large.
    whole: Option<&'a Text<'a>>,
    rev: Option<Rev>,
    take: Take<'t>,
    plan: Plan,
    passed: u64,
    /// In the text being searched: where the last row's line starts, and where the rows' lines end.
    line_start: usize,
    lines_end: usize,
}

impl<'a, 't> Collector<'a, 't> {
    pub fn new(
        scanner: &'a Scanner,
        path: &'a EntryPath,
        stamp: Stamp,
        whole: Option<&'a Text>,
        rev: Option<Rev>,
        take: Take<'t>,
    ) -> Self {
        Self {
            scanner,
            path,
            stamp,
            whole,
            rev,
            take,
            plan: Plan::Unknown,
            passed: 0,
            line_start: 0,
            lines_end: 0,
        }
    }

    /// Whether no further occurrence matters.
    pub fn is_done(&self) -> bool {
        self.scanner.search.wanted.entries_only && !matches!(self.plan, Plan::Unknown)
    }

    /// Searches `body`, which is whole lines of `text`. The rest of `text` is there for context.
    pub fn search(
        &mut self,
        text: &str,
        breaks: Breaks,
        first_line: u64,
        body: Range<usize>,
    ) -> Result<()> {
        let (mut cursor, mut walked) = (Cursor::new(breaks, Position::line_start(first_line)), 0);
        let flow = self.scanner.pattern.search(&text[body.clone()], breaks, |hit| {
            if let Plan::Unknown = self.plan {
                self.plan = self.decide();
            }
            let hit = body.start + hit.start..body.start + hit.end;
            let outcome = match &mut self.plan {
                Plan::Collect { after, left: left @ 1.., .. } => {
                    cursor.pass(&text[std::mem::replace(&mut walked, hit.start)..hit.start]);
                    let mut end = cursor;
                    end.pass(&text[hit.clone()]);
                    if after.is_some_and(|after| end.at <= after) {
                        self.passed += 1;
                        Ok(())
                    } else {
                        *left -= 1;
                        self.add(text, breaks, hit, Region { start: cursor.at, end: end.at })
                    }
                }
                _ => self.flush_rows().map(|()| self.passed += 1),
            };
            if outcome.is_err() || self.is_done() {
                ControlFlow::Break(outcome)
            } else {
                ControlFlow::Continue(())
            }
        });
        flow.break_value().unwrap_or(Ok(()))?;
        self.flush_rows()
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush_passed()
    }

    fn decide(&mut self) -> Plan {
        let search @ Search { session, base, wanted, .. } = self.scanner.search;
        let relative = search.relative(self.path);
        let resume = match search.start(&relative) {
            Start::None => return Plan::Count,
            Start::All => None,
            Start::At(resume) => Some(resume),
        };
        let target = base.descendant(self.path);
        let rev = self
            .rev
            .or_else(|| self.whole.filter(|_| wanted.revs).map(|text| Rev::of(text.bytes())));
        let revisions = &session.engine.revisions;
        // A place that cannot be mapped leaves `after` empty, so rows may repeat but none is hidden.
        let lines = self.whole.map(|text| &text.lines);
        let after = resume.and_then(|resume| search.follow(resume, &target, rev, lines));
        if let Some((rev, text)) = rev.zip(self.whole).filter(|_| wanted.remembers()) {
            revisions.remember(&target.real, rev, self.stamp, &text.lines);
        }
        let matches = Matches {
            rev: rev.filter(|_| target.manifest().has_anchors()),
            uri: target.shown,
            rows: Vec::new(),
            lines: Vec::new(),
            text: String::new(),
            context: wanted.context,
            width: wanted.width,
        };
        Plan::Collect { rows: Box::new(Rows { matches, relative }), after, left: wanted.last_row }
    }

    fn add(&mut self, text: &str, breaks: Breaks, hit: Range<usize>, region: Region) -> Result<()> {
        self.flush_passed()?;
        let Plan::Collect { rows, .. } = &self.plan else { return Ok(()) };
        let (line, context) = (region.start.line, rows.matches.context as u64);
        let first = line.saturating_sub(context).max(1);
        let on_new_line = rows.matches.rows.last().is_none_or(|last| last.region.start.line < line);
        let apart = rows.matches.lines.last().is_none_or(|last| last.number < first);
        // Rows that share context stay together, if they can.
        if on_new_line && rows.weight() >= if apart { CHUNK } else { CHUNK * 64 } {
            self.flush_rows()?;
        }
        let Plan::Collect { rows, .. } = &mut self.plan else { return Ok(()) };
        let matches = &mut rows.matches;

        let (index, start) = match matches.rows.last().filter(|_| !on_new_line) {
            Some(last) => (last.line, self.line_start),
            None => {
                let start = breaks.line_start(text, hit.start);
                let (mut number, mut at) = match matches.lines.last() {
                    Some(last) if last.number + 1 >= first => (last.number + 1, self.lines_end),
                    _ => (
                        first,
                        (first..line)
                            .fold(start, |at, _| breaks.line_start(text, at.saturating_sub(1))),
                    ),
                };
                while number <= line + context && at < text.len() {
                    let end = breaks.line_end(text, at);
                    let offset = matches.text.len();
                    matches.text.push_str(breaks.split(&text[at..end]).0);
                    matches.lines.push(Line { number, range: offset..matches.text.len() });
                    (number, at) = (number + 1, end);
                }
                (self.line_start, self.lines_end) = (start, at);
                (matches.lines.len() - (number - line) as usize, start)
            }
        };
        let within = |at: usize| (at - start).min(matches.lines[index].range.len());
        matches.rows.push(Match { region, line: index, hit: within(hit.start)..within(hit.end) });
        Ok(())
    }

    fn flush_passed(&mut self) -> Result<()> {
        match std::mem::take(&mut self.passed) {
            0 => Ok(()),
            count => (self.take)(Finding::Passed(count)),
        }
    }

    fn flush_rows(&mut self) -> Result<()> {
        let Plan::Collect { rows, .. } = &mut self.plan else { return Ok(()) };
        let Rows { matches, relative } = &mut **rows;
        if matches.rows.is_empty() {
            return Ok(());
        }
        let full = Matches {
            uri: matches.uri.clone(),
            rows: std::mem::take(&mut matches.rows),
            lines: std::mem::take(&mut matches.lines),
            text: std::mem::take(&mut matches.text),
            ..*matches
        };
        (self.take)(Finding::Rows(Rows { matches: full, relative: relative.clone() }))
    }
}
