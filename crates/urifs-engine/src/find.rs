//! FIND: lists or searches each target in turn, and counts all that it leaves out.

mod authorities;
mod candidates;
mod glob;
mod pager;
mod parallel;
mod rows;
mod scan;

use urifs_api::{Dialect, FindRequest, Found, Listed, ListedKind, Outcome, Page, Sink, Spelled};
use urifs_match::{Options, Pattern};
use urifs_policy::Follow;
use urifs_scheme::{Cause, Entry, Kind, Problem, Result};
use urifs_text::{Anchor, Scope};

use self::{
    candidates::{Candidates, Tally},
    glob::{Exclusions, PathGlob},
    pager::{Pager, Wanted},
    scan::{Finding, Scanner},
};
use crate::{Session, entries, target::Target, uri::Spelling};

const LONGEST_PATTERN: usize = 1 << 20;
const MOST_CONTEXT: u32 = 10_000;
/// With this much, one row of the widest lines still fits a model's budget.
const MOST_MODEL_CONTEXT: u32 = 40;

/// One FIND while it runs.
struct Finder<'a> {
    session: &'a Session,
    request: &'a FindRequest,
    pattern: Option<Pattern>,
    exclusions: Exclusions,
    wanted: &'a Wanted,
    pager: Pager<'a>,
    tally: Tally,
}

pub(crate) fn bad_pattern(what: &str, error: impl std::fmt::Display) -> Problem {
    let error = error.to_string();
    // The parser quotes the pattern before it says what is wrong.
    let error =
        if error.len() > 600 { error.lines().next_back().unwrap_or_default() } else { &error };
    Cause::BadPattern
        .because(format!("The {what} is not valid: {}", urifs_api::clip(error, 0, 600)))
}

impl Session {
    pub(crate) fn find(&self, request: &FindRequest, sink: &mut dyn Sink) -> Result<Found> {
        let most_context = if self.caller().is_model() { MOST_MODEL_CONTEXT } else { MOST_CONTEXT };
        if request.context > most_context {
            return Err(Cause::TooLarge.because(format!(
                "`context` is at most {most_context}; READ the lines around a row instead."
            )));
        }
        let wanted = Wanted::new(self, request, sink.wants_revs());
        let mut finder = Finder {
            session: self,
            request,
            pattern: request
                .pattern
                .as_deref()
                .map(|pattern| compile(pattern, request))
                .transpose()?,
            exclusions: Exclusions::new(&request.exclude)?,
            wanted: &wanted,
            pager: Pager::new(self, &wanted, sink),
            tally: Tally::default(),
        };
        for uri in [&request.uri].into_iter().chain(&request.also) {
            match self.spell(uri).and_then(|spelling| finder.spelling(&spelling)) {
                // As with grep, one of several targets that cannot be read does not stop the others.
                Err(problem)
                    if !request.also.is_empty()
                        && matches!(problem.cause.status(), 403 | 404 | 415) =>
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

fn compile(pattern: &str, request: &FindRequest) -> Result<Pattern> {
    if pattern.len() > LONGEST_PATTERN {
        return Err(Cause::TooLarge.because("A pattern is at most 1 MiB; search for a part of it."));
    }
    let dialect = match request.dialect {
        Dialect::Regex => urifs_match::Dialect::Regex,
        Dialect::Literal => urifs_match::Dialect::Literal,
        Dialect::Glob => urifs_match::Dialect::Glob,
    };
    let options = Options { dialect, ignore_case: request.ignore_case, word: request.word };
    Pattern::new(pattern, options).map_err(|error| {
        let mut problem = bad_pattern("pattern", error);
        let advise = request.dialect != Dialect::Literal && !pattern.is_empty();
        problem.detail +=
            if advise { "\nThe dialect `literal` takes a pattern as plain text." } else { "." };
        problem
    })
}

impl Finder<'_> {
    fn spelling(&mut self, spelling: &Spelling) -> Result<()> {
        if !spelling.names_authorities {
            let (base, glob) = PathGlob::split(self.session, spelling)?;
            return self.target(&self.session.resolve(&base, Follow::All)?, glob);
        }
        for row in self.session.authorities(spelling)? {
            if self.pattern.is_none() {
                self.pager.listed(urifs_scheme::EntryPath::top(), || row)?;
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
        let Self { session, wanted, pager, tally, .. } = self;
        let entry = session.require(base)?;
        if glob.is_some() {
            session.require_folder(base, &entry)?;
        }
        let scanner = self
            .pattern
            .clone()
            .map(|pattern| Scanner::new(session, base, pager.target(), pattern, wanted));
        let mut take = |finding| {
            match finding {
                Finding::Rows(rows) => pager.matches(rows)?,
                Finding::Passed(count) => pager.pass(count),
                Finding::Binary => tally.skipped.binary += 1,
                Finding::Failed(uri, problem) => tally.fail(uri, &problem),
            }
            Ok(())
        };
        if entry.kind != Kind::Folder {
            return match scanner {
                Some(mut scanner) => {
                    scanner.scan(&base.real.path, session.channel(base, &entry)?, &mut take)
                }
                None => pager.listed(urifs_scheme::EntryPath::top(), || listed(base, entry)),
            };
        }
        let glob = glob.unwrap_or_else(|| {
            if scanner.is_some() { PathGlob::all_entries() } else { PathGlob::children() }
        });
        let mut candidates = Candidates::new(
            session,
            base,
            &glob,
            &self.exclusions,
            !self.request.all,
            scanner.is_some(),
        )?;
        match scanner {
            Some(scanner) => parallel::search(&mut candidates, &scanner, &mut take)?,
            None => {
                while let Some((path, entry)) = candidates.next()? {
                    let relative = urifs_scheme::EntryPath::new(
                        path.below(&base.real.path).unwrap_or_default(),
                    );
                    pager.listed(relative, || listed(&base.descendant(&path), entry))?;
                }
            }
        }
        tally.merge(candidates.tally);
        Ok(())
    }
}

fn listed(target: &Target, entry: Entry) -> Listed {
    let mut row = Listed { summary: entry.summary.clone(), ..Listed::folder(target.shown.clone()) };
    if let Kind::Link { target, .. } = &entry.kind {
        row.link = Some(String::from_utf8_lossy(target).into());
    }
    if matches!(entry.kind, Kind::Folder | Kind::Link { to_folder: true, .. }) {
        row.uri.channel = None;
        return row;
    }
    row.kind = ListedKind::Entry;
    row.mimetype = match (&entry.kind, entry.channel(target.channel())) {
        (Kind::Link { .. }, _) => "inode/symlink".into(),
        (_, Some(channel)) => entries::mimetype(target.manifest(), &target.shown.path, channel),
        (_, None) => "application/octet-stream".into(),
    };
    if entry.channels.len() > 1 {
        row.channels = entry.channels.iter().map(|channel| channel.name.to_string()).collect();
    }
    row
}
