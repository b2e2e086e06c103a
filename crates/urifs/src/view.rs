//! How a result is shown: as JSON, as text for a pipe or a terminal, or as text for a model.

mod json;
mod model;
mod output;
mod text;

use std::{borrow::Cow, hash::BuildHasher};

pub use output::Output;
use serde::{Deserialize, Serialize};
pub use text::TextView;
use urifs_api::{Found, Line, Match, Matches, Outcome, ProblemReport, Request, Sink};
use urifs_engine::Session;
use urifs_scheme::{Problem, Result};

use crate::wire::Ending;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum View {
    Json,
    Text(TextView),
    Model,
}

/// The end of a result, and how its command ends.
pub struct Shown {
    pub status: u16,
    pub stdout: Vec<u8>,
    pub ending: Ending,
}

/// A sink that also shows the outcome that follows the content or the rows.
trait Renderer: Sink {
    /// Gives the output that has not been sent yet, and what else there is to show.
    fn finish(self, outcome: &Outcome) -> (Vec<u8>, Ending);
}

impl View {
    pub fn show(&self, session: &Session, request: Request, output: Output) -> Result<Shown> {
        let entries_only = matches!(&request, Request::Find(find) if find.entries_only);
        let is_scoped = matches!(&request, Request::Read(read) if read.scope.is_some());
        let shown = match self {
            Self::Json => run(session, request, json::Json::new(output, entries_only)),
            Self::Text(view) => {
                run(session, request, text::Text::new(view, session, output, entries_only))
            }
            Self::Model => {
                run(session, request, model::Model::new(session, entries_only, is_scoped))
            }
        };
        // For a model, no rows or some unreadable entries are an answer like any other.
        shown.map(|shown| {
            if matches!(self, Self::Model) {
                Shown { ending: Ending { image: shown.ending.image, ..Ending::default() }, ..shown }
            } else {
                shown
            }
        })
    }

    pub fn problem(&self, problem: &Problem, instance: &str) -> Shown {
        let (stdout, stderr) = match self {
            Self::Json => (json::line(&ProblemReport::new(problem, instance)), String::new()),
            Self::Text(_) => (Vec::new(), complaint(&problem.to_string())),
            Self::Model => (problem.to_string().into(), String::new()),
        };
        Shown {
            status: problem.cause.status(),
            stdout,
            ending: Ending { exit: 2, stderr, image: None },
        }
    }
}

fn run(session: &Session, request: Request, mut renderer: impl Renderer) -> Result<Shown> {
    let is_find = matches!(request, Request::Find(_));
    let outcome = session.run(request, &mut renderer)?;
    let (stdout, mut ending) = renderer.finish(&outcome);
    if let Outcome::Found(Found { shown, skipped, .. }) = &outcome {
        let failures = skipped.unreadable + skipped.unparsable;
        ending.stderr.extend(skipped.failed.iter().map(|failure| complaint(&failure.detail)));
        if failures > skipped.failed.len() as u64 {
            ending.stderr += &complaint(&format!(
                "{} more could not be read or parsed.",
                failures - skipped.failed.len() as u64
            ));
        }
        ending.exit = if failures > 0 { 2 } else { u8::from(is_find && *shown == 0) };
    }
    Ok(Shown { status: outcome.status(), stdout, ending })
}

/// A name for one request, which its problem and its line in the log share.
pub fn new_instance() -> String {
    format!("urn:urifs:request:{:016x}", random())
}

pub fn random() -> u64 {
    std::hash::RandomState::new().hash_one(std::process::id())
}

/// A message for standard error.
pub fn complaint(message: &str) -> String {
    let lines: Vec<_> = message.lines().map(printable).collect();
    format!("urifs: {}\n", lines.join("\n"))
}

/// Text that a terminal shows and does not obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        c != '\t' && c.is_control()
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(acts) {
        return text.into();
    }
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// An index, from its JSON, as one line.
pub fn index_line(index: &serde_json::Value) -> String {
    let [path, state] =
        ["path", "state"].map(|name| printable(index[name].as_str().unwrap_or_default()));
    let mebibytes = index["bytes"].as_f64().unwrap_or_default() / f64::from(1 << 20);
    let count = |name, what| {
        index[name]
            .as_u64()
            .filter(|count| *count > 0)
            .map(|count| format!(", {count} {what}"))
            .unwrap_or_default()
    };
    format!(
        "{path}: {state}, {mebibytes:.1} MiB{}{}",
        count("files", "files"),
        count("scanned", "of them not indexed")
    )
}

/// A query's text as one line, as every row is.
fn one_line(text: &str) -> Cow<'_, str> {
    match memchr::memchr2(b'\r', b'\n', text.as_bytes()) {
        Some(_) => text.replace('\r', "\\r").replace('\n', "\\n").into(),
        None => text.into(),
    }
}

/// `2 ignored, 1 binary`, if anything was left out.
fn skipped_counts(found: &Found) -> Option<String> {
    let counts = found.skipped.counts().into_iter().filter(|(_, count)| *count > 0);
    let counts: Vec<_> = counts.map(|(reason, count)| format!("{count} {reason}")).collect();
    (!counts.is_empty()).then(|| counts.join(", "))
}

enum Showing<'a> {
    Row(&'a Match),
    Context(&'a Line),
}

/// Rows with their context between them, each line of context once. `shown` is the number of the
/// entry's last line that has been shown, or 0. The flag says that lines were left out just before.
fn interleave<'a>(
    matches: &'a Matches,
    rows: &'a [Match],
    shown: &mut u64,
    mut show: impl FnMut(Showing<'a>, bool),
) {
    for (index, row) in rows.iter().enumerate() {
        let next = rows.get(index + 1).map_or(u64::MAX, |next| next.region.start.line);
        let before = matches.before(row).iter().map(|line| (line.number, Showing::Context(line)));
        let after = matches
            .after(row)
            .iter()
            .filter(|line| line.number < next)
            .map(|line| (line.number, Showing::Context(line)));
        for (number, showing) in
            before.chain([(row.region.start.line, Showing::Row(row))]).chain(after)
        {
            if number > *shown || matches!(showing, Showing::Row(_)) {
                show(showing, number > *shown + 1 || *shown == 0);
                *shown = number.max(*shown);
            }
        }
    }
}
