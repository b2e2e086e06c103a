//! Which format or language a channel is in, and what is said when its text is not.

mod breakage;

use urifs_derive::Language;
use urifs_query::{Error, Format};
use urifs_scheme::{Cause, Channel, Problem};
use urifs_text::{Lines, Position};

use crate::{deadline::Deadline, entries, target::Target};

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Data(Format),
    Code(Language),
    Markdown,
    RestructuredText,
}

impl Syntax {
    fn of_mimetype(mimetype: &str) -> Option<Self> {
        match mimetype.split(';').next()?.trim() {
            "text/markdown" | "text/x-markdown" | "text/mdx" => Some(Self::Markdown),
            "text/x-rst" | "text/prs.fallenstein.rst" => Some(Self::RestructuredText),
            _ => Format::of_mimetype(mimetype).map(Self::Data),
        }
    }

    /// By the handler's mimetype, else by the extension, else by the manifest's mimetype. Servers
    /// send many formats as plain text, so a mimetype that names none does not decide.
    pub fn of(target: &Target, channel: &Channel) -> Option<Self> {
        let (manifest, path) = (target.manifest(), &target.shown.path);
        let by_extension = || {
            let language = Language::of_extension(path.as_path().extension()?.to_str()?);
            language.map(Self::Code).or_else(|| Self::of_mimetype(entries::guess(path)?))
        };
        (channel.mimetype.as_deref().and_then(Self::of_mimetype))
            .or_else(|| target.real.channel.is_none().then(by_extension)?)
            .or_else(|| Self::of_mimetype(&entries::mimetype(manifest, path, channel)))
    }
}

/// The position of an offset that a parser gave, which may lie inside a line ending.
fn position(lines: &Lines, at: usize) -> Position {
    let text = lines.as_str();
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    lines.position(before.len() - usize::from(before.ends_with('\r') && after.starts_with('\n')))
}

/// `line 3, column 5: expected a value`
fn fault(at: Position, why: &str) -> String {
    format!(
        "line {}, column {}: {}",
        at.line,
        at.column,
        urifs_api::clip(why.trim_end_matches('.'), 0, 300)
    )
}

fn placed(problem: Problem, at: Position) -> Problem {
    problem.with("line", at.line).with("column", at.column)
}

pub(crate) fn bad_query(pattern: &str, at: usize, why: &str) -> Problem {
    let at = position(&Lines::whole(pattern.into()), at);
    placed(
        Cause::BadPattern.because(format!("The pattern is not valid at {}.", fault(at, why))),
        at,
    )
}

/// A text that is being parsed, and perhaps queried.
pub(crate) struct Parsing<'a> {
    pub name: &'a dyn Fn() -> String,
    pub format: Format,
    pub lines: &'a Lines<'a>,
    /// Empty if there is no query.
    pub pattern: &'a str,
    pub deadline: &'a Deadline<'a>,
}

impl Parsing<'_> {
    pub fn problem(&self, error: &Error) -> Problem {
        let (name, format) = ((self.name)(), self.format.name());
        let in_text = |cause: Cause, verdict: &str, at: usize, why: &str| {
            let at = position(self.lines, at);
            placed(cause.because(format!("{name} {verdict} {format} at {}.", fault(at, why))), at)
        };
        match error {
            Error::Syntax { at, why } => in_text(Cause::Unparsable, "is not valid", *at, why),
            Error::Limit { at, why } => in_text(Cause::TooLarge, "passes a limit for", *at, why),
            Error::Pattern { at, why } | Error::Prefix { at, why } => {
                bad_query(self.pattern, *at, why)
            }
            Error::TooMany(_) => {
                Cause::TooLarge.because(format!("In {name} {error}; narrow the query."))
            }
            Error::Stopped => self.deadline.problem(
                &format!("The work on {name}"),
                "a query with less nesting of filters or of `//` and `..` is quicker",
            ),
        }
    }
}
