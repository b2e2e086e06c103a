//! From a caller's scope or anchor to a span of the current text.

use std::{collections::HashMap, fmt::Display};

use urifs_api::{Excerpt, clip};
use urifs_scheme::{Cause, Problem, Result};
use urifs_text::{Anchor, Budget, Extent, Lost, Purpose, RangeError, Rev, Scope, Span};

use crate::{
    content::{Document, Snapshot},
    revisions::Route,
};

/// Places the anchors of one request in one snapshot, finding each revision's route once.
pub(crate) struct Anchors<'a> {
    snapshot: &'a Snapshot<'a>,
    document: &'a Document<'a>,
    pub extent: Extent,
    routes: HashMap<Rev, Option<Route>>,
}

impl<'a> Anchors<'a> {
    pub fn new(snapshot: &'a Snapshot, document: &'a Document) -> Self {
        Self { snapshot, document, extent: document.extent(), routes: HashMap::new() }
    }

    pub fn span(&mut self, anchor: Anchor, purpose: Purpose) -> Result<Span> {
        let Self { snapshot, document, .. } = *self;
        let within = |extent: Extent| {
            anchor
                .scope
                .span(extent, purpose)
                .map_err(|error| snapshot.out_of_range(anchor, &error, extent.lines, "line"))
        };
        let Some(rev) = snapshot.stale_rev(anchor)? else {
            return within(self.extent);
        };
        let route = self.routes.entry(rev).or_insert_with(|| match document {
            Document::Held(text) => snapshot.session.engine.revisions.route(
                &snapshot.target.real,
                rev,
                snapshot.rev,
                &text.lines,
            ),
            Document::Large(_) => None,
        });
        let (why, Lost(line)) = match route {
            Some(route) => match route.map(within(route.extent)?) {
                Ok(span) => return Ok(span),
                Err(lost) => {
                    ("its lines have changed since, or cannot be told from equal ones", lost)
                }
            },
            None => {
                let span = anchor.scope.span(self.extent, Purpose::Write).unwrap_or(Span::End);
                ("that revision is not remembered", Lost(span.region(self.extent).start.line))
            }
        };
        snapshot.remember(document);
        let line = line.min(self.extent.lines);
        let excerpt = snapshot.excerpt(document, line.saturating_sub(3).max(1), line + 5)?;
        Err(with_excerpt(snapshot.stale(anchor, why), &excerpt))
    }
}

/// Adds lines of the current text to a conflict, so that the caller can try again without a READ.
pub(crate) fn with_excerpt(mut problem: Problem, excerpt: &Excerpt) -> Problem {
    for (line, number) in excerpt.lines.iter().zip(excerpt.start..) {
        problem.detail += &format!("\n{number}\t{line}");
    }
    problem.with("start", excerpt.start).with("lines", excerpt.lines.clone())
}

impl Snapshot<'_> {
    /// The anchor's revision, if it is not the current one.
    pub fn stale_rev(&self, anchor: Anchor) -> Result<Option<Rev>> {
        if anchor.rev.is_some() && self.published_rev().is_none() {
            let (name, scope) = (self.name(), anchor.scope);
            return Err(Cause::Unsupported.because(format!(
                "{name} has no revisions, so it takes no anchor; use `{scope}` alone."
            )));
        }
        Ok(anchor.rev.filter(|rev| *rev != self.rev))
    }

    pub fn stale(&self, anchor: Anchor, why: &str) -> Problem {
        let (name, rev) = (self.name(), self.rev);
        Cause::StaleAnchor
            .because(format!(
                "`{anchor}` has no certain place in {name}: {why}. Take a new scope from \
                 the text as it is now, @{rev}."
            ))
            .with("rev", rev.to_string())
    }

    /// The 416 for a scope in a channel of `total` lines or bytes.
    pub fn out_of_range(
        &self,
        scope: impl Display,
        error: &RangeError,
        total: u64,
        unit: &str,
    ) -> Problem {
        let plural = if total == 1 { "" } else { "s" };
        let all = Scope::Range(1, total.max(1) as i64);
        Cause::OutOfRange
            .because(format!(
                "`{scope}` is out of range: {error}. {} has {total} {unit}{plural}, which \
                 `{all}` selects.",
                self.name()
            ))
            .with("total", total)
    }

    /// Some lines, clipped, for a problem to show.
    pub fn excerpt(&self, document: &Document, first: u64, last: u64) -> Result<Excerpt> {
        let (extent, breaks) = (document.extent(), document.breaks());
        let region = Span::Lines(first, last.min(extent.lines)).region(extent);
        let (text, _) =
            self.select_within(document, region, Budget { lines: 12, bytes: 1 << 20 })?;
        let lines = breaks.lines(&text).map(|line| clip(breaks.split(line).0, 0, 300).into());
        Ok(Excerpt { start: first, lines: lines.collect() })
    }
}
