//! FIND: lists or searches each target in turn, and counts all that it leaves out.

mod authorities;
mod candidates;
mod glob;
mod narrowing;
mod pager;
mod parallel;
mod pattern;
mod query;
mod rows;
mod scan;
mod search;

use urifs_api::{FindRequest, Found, Listed, ListedKind, Outcome, Page, Sink, Spelled};

use urifs_policy::Follow;
use urifs_scheme::{Cause, Entry, EntryPath, Kind, Result};
use urifs_text::{Anchor, Scope};

use self::{
    candidates::{Candidates, Coverage, Tally},
    glob::{Exclusions, PathGlob},
    pager::{Pager, Wanted},
    pattern::Compiled,
    query::Querier,
    scan::Scanner,
    search::{Finding, Search, Searcher},
};
use crate::{Session, entries, target::Target, uri::Spelling};

const MOST_CONTEXT: u32 = 10_000;
/// With this much, one row of the widest lines still fits a model's budget.
const MOST_MODEL_CONTEXT: u32 = 40;

/// One FIND while it runs.
struct Finder<'a> {
    session: &'a Session,
    request: &'a FindRequest,
    pattern: Option<&'a Compiled>,
    exclusions: &'a Exclusions,
    wanted: &'a Wanted,
    pager: Pager<'a>,
    tally: Tally,
}

impl Session {
    pub(crate) fn find(&self, request: &FindRequest, sink: &mut dyn Sink) -> Result<Found> {
        let most_context = if self.caller().is_model() { MOST_MODEL_CONTEXT } else { MOST_CONTEXT };
        if request.context > most_context {
            return Err(Cause::TooLarge.because(format!(
                "`context` is at most {most_context}; READ the lines around a row instead."
            )));
        }
        let wanted = Wanted::new(self, request, sink);
        let pattern = request
            .pattern
            .as_deref()
            .map(|pattern| pattern::compile(pattern, request))
            .transpose()?;
        let exclusions = Exclusions::new(&request.exclude)?;
        let mut finder = Finder {
            session: self,
            request,
            pattern: pattern.as_ref(),
            exclusions: &exclusions,
            wanted: &wanted,
            pager: Pager::new(self, &wanted, sink),
            tally: Tally::default(),
        };
        for uri in [&request.uri].into_iter().chain(&request.also) {
            match self.spell(uri).and_then(|spelling| finder.spelling(&spelling)) {
                // As with grep, one of several targets that cannot be read does not stop the others.
                Err(problem)
                    if !request.also.is_empty()
                        && matches!(problem.cause.status(), 403 | 404 | 415 | 422) =>
                {
                    finder.tally.fail(uri.clone(), &problem);
                }
                outcome => outcome?,
            }
            finder.pager.next_target();
        }
        Ok(finder.pager.finish(finder.tally.finish()))
    }

    /// The READ of a folder. A range of lines is a range of its rows.
    pub(crate) fn list(
        &self,
        uri: &str,
        scope: Option<Anchor>,
        sink: &mut dyn Sink,
    ) -> Result<Outcome> {
        let (first, last) = match scope {
            None => (1, u64::MAX),
            Some(Anchor { scope: Scope::Range(first @ 1.., last), rev: None })
                if last >= first || last == -1 =>
            {
                (first as u64, last as u64)
            }
            Some(_) => {
                return Err(Cause::WrongKind.because(format!(
                    "{uri} is a folder, whose only scopes are rows such as `1,50`."
                )));
            }
        };
        let page = Some(Spelled(Page::Rows(first, last)));
        let found =
            self.find(&FindRequest { uri: uri.into(), page, ..FindRequest::default() }, sink)?;
        // As a range, it serves as a READ's `scope` and as a FIND's `page`.
        let rest = first + found.shown;
        let next = found.next.as_ref().filter(|_| rest <= last).map(|_| Page::Rows(rest, last));
        Ok(Outcome::Found(Found { next, ..found }))
    }
}

impl<'a> Finder<'a> {
    fn candidates<'b>(&self, base: &'b Target, glob: &'b PathGlob) -> Result<Candidates<'b>>
    where
        'a: 'b,
    {
        let Self { session, exclusions, pattern, request, .. } = *self;
        Candidates::new(Coverage {
            session,
            base,
            glob,
            exclusions,
            ignore_rules: !request.all,
            pattern,
        })
    }

    fn spelling(&mut self, spelling: &Spelling) -> Result<()> {
        if !spelling.names_authorities {
            let (base, glob) = PathGlob::split(self.session, spelling)?;
            return self.target(&self.session.resolve(&base, Follow::All)?, glob);
        }
        for row in self.session.authorities(spelling)? {
            if self.pattern.is_none() {
                self.pager.listed(EntryPath::top(), || row)?;
            } else if row.available != Some(false) {
                self.target(
                    &self.session.resolve_address(&spelling.scheme, row.uri, Follow::All)?,
                    None,
                )?;
            }
            self.pager.next_target();
        }
        Ok(())
    }

    fn target(&mut self, base: &Target, glob: Option<PathGlob>) -> Result<()> {
        let entry = self.session.require(base)?;
        if glob.is_some() {
            self.session.require_folder(base, &entry)?;
        }
        let search = Search {
            session: self.session,
            base,
            target: self.pager.target(),
            wanted: self.wanted,
        };
        match self.pattern {
            None => self.list(base, entry, glob),
            Some(Compiled::Lines(pattern)) => {
                self.search(base, entry, glob, Scanner::new(search, pattern.clone()))
            }
            Some(Compiled::Query(query)) => {
                let pattern = self.request.pattern.as_deref().unwrap_or_default();
                let is_picked = glob.as_ref().is_some_and(|glob| glob.spells_ending);
                self.search(base, entry, glob, Querier { search, query, pattern, is_picked })
            }
        }
    }

    fn list(&mut self, base: &Target, entry: Entry, glob: Option<PathGlob>) -> Result<()> {
        if entry.kind != Kind::Folder {
            return self
                .pager
                .listed(EntryPath::top(), || listed(base.clone(), entry, self.wanted));
        }
        let glob = glob.unwrap_or_else(PathGlob::children);
        let mut candidates = self.candidates(base, &glob)?;
        while let Some((path, entry)) = candidates.next()? {
            let relative = EntryPath::new(path.below(&base.real.path).unwrap_or_default());
            self.pager.listed(relative, || listed(base.descendant(&path), entry, self.wanted))?;
        }
        self.tally.merge(candidates.finish());
        Ok(())
    }

    fn search(
        &mut self,
        base: &Target,
        entry: Entry,
        glob: Option<PathGlob>,
        mut searcher: impl Searcher,
    ) -> Result<()> {
        let glob = glob.unwrap_or_else(PathGlob::all_entries);
        let candidates = (entry.kind == Kind::Folder).then(|| self.candidates(base, &glob));
        let Self { wanted, pager, tally, .. } = self;
        let mut take = |finding| {
            match finding {
                Finding::Rows(rows) => pager.matches(rows)?,
                Finding::Nodes(nodes) => pager.nodes(nodes)?,
                Finding::Passed(count) => pager.pass(count),
                Finding::Binary => tally.skipped.binary += 1,
                Finding::Failed(uri, problem) => tally.fail(uri, &problem),
            }
            Ok(())
        };
        let Some(mut candidates) = candidates.transpose()? else {
            return searcher.named(entry, &mut take);
        };
        parallel::search(&mut candidates, &searcher, wanted, &mut take)?;
        tally.merge(candidates.finish());
        Ok(())
    }
}

fn listed(target: Target, entry: Entry, wanted: &Wanted) -> Listed {
    let is_folder = matches!(entry.kind, Kind::Folder | Kind::Link { to_folder: true, .. });
    let mimetype = match (&entry.kind, entry.channel(target.channel())) {
        _ if is_folder || !wanted.mimetypes => None,
        (Kind::Link { .. }, _) => Some("inode/symlink".into()),
        (_, Some(channel)) => {
            Some(entries::mimetype(target.manifest(), &target.shown.path, channel))
        }
        (_, None) if target.derived().is_some() => Some("text/plain".into()),
        (_, None) => Some("application/octet-stream".into()),
    };
    let mut row = Listed { summary: entry.summary, ..Listed::folder(target.shown) };
    if let Kind::Link { target, .. } = &entry.kind {
        row.link = Some(String::from_utf8_lossy(target).into());
    }
    if is_folder {
        row.uri.channel = None;
        return row;
    }
    row.kind = ListedKind::Entry;
    row.mimetype = mimetype.unwrap_or_default();
    if entry.channels.len() > 1 {
        row.channels = entry.channels.iter().map(|channel| channel.name.to_string()).collect();
    }
    row
}
