//! `#outline`: a line for each heading, symbol or top key, which starts with its scope in the source.

use std::{fmt::Write, ops::Range};

use urifs_derive::{
    Language,
    outline::{self, Heading, Item},
};
use urifs_query::{Format, Fuel};
use urifs_scheme::{Cause, Channel, Result};
use urifs_text::{Lines, Scope, Text};

use super::{Made, PLAIN, XHTML};
use crate::{
    Session,
    content::{LARGE, Snapshot},
    deadline::Deadline,
    entries,
    syntax::{Parsing, Syntax},
    target::Target,
};

const LONGEST_LABEL: usize = 300;

/// A syntax that has an outline.
pub(super) struct Outliner(Syntax);

impl Outliner {
    pub fn of(session: &Session, source: &Target, channel: &Channel) -> Result<Self> {
        let has_outline = |syntax: &Syntax| match syntax {
            Syntax::Data(Format::JsonLines | Format::Csv | Format::Tsv) => false,
            Syntax::Data(Format::Xml) => {
                let mut mimetypes = channel
                    .mimetype
                    .as_deref()
                    .into_iter()
                    .chain(entries::guess(&source.shown.path));
                mimetypes.any(|mimetype| mimetype.starts_with(XHTML))
            }
            _ => true,
        };
        Syntax::of(source, channel).filter(has_outline).map(Self).ok_or_else(|| {
            Cause::WrongKind.because(format!(
                "{} has no `#outline`, which is for Markdown, reStructuredText, HTML, \
                 JSON, YAML, TOML, Rust, C, Python, JavaScript, TypeScript, Go and Java.",
                session.name(&source.shown)
            ))
        })
    }

    /// What starts a comment that runs to the end of its line.
    fn line_comment(&self) -> Option<&'static str> {
        match self.0 {
            Syntax::Code(Language::Python) | Syntax::Data(Format::Yaml | Format::Toml) => Some("#"),
            Syntax::Code(_) | Syntax::Data(Format::Json) => Some("//"),
            _ => None,
        }
    }

    pub fn outline(&self, source: &Snapshot, deadline: &Deadline) -> Result<Made> {
        let (bytes, stop) = (source.whole()?, || deadline.is_over());
        let text = Text::decode(&bytes, source.charset()).ok_or_else(|| source.no_lines())?;
        let (lines, text, fuel) = (&text.lines, text.as_str(), Fuel::new(&stop));
        let items = match self.0 {
            Syntax::Markdown => outline::markdown(text),
            Syntax::RestructuredText => outline::restructured_text(text),
            // Its tree takes some forty times the text's size.
            Syntax::Code(_) if source.size() > LARGE => {
                return Err(Cause::TooLarge.because(format!(
                    "{} is over 32 MiB, the most code that is outlined.",
                    source.name()
                )));
            }
            Syntax::Code(language) => outline::symbols(language, text, &stop)
                .map_err(|error| source.unconvertible(language.name(), error, deadline))?,
            Syntax::Data(format) => data_items(format, text, &fuel).map_err(|error| {
                Parsing { name: &|| source.name(), format, lines, pattern: "", deadline }
                    .problem(&error)
            })?,
        };
        let mut outline = String::new();
        for Item { range, depth, label } in items {
            let label = urifs_api::clip(&label, 0, LONGEST_LABEL).replace(char::is_control, " ");
            let _ = writeln!(
                outline,
                "{}\t{:indent$}{label}",
                scope(lines, range, self.line_comment()),
                "",
                indent = depth.min(32) * 2
            );
        }
        Ok(Made { mimetype: PLAIN, bytes: outline.into() })
    }
}

fn data_items(format: Format, text: &str, fuel: &Fuel) -> urifs_query::Result<Vec<Item>> {
    if matches!(format, Format::Html | Format::Xml) {
        let headings = urifs_query::headings(format, text, fuel)?.into_iter();
        return Ok(outline::sections(
            headings.map(|(start, level, title)| Heading { start, level, title }).collect(),
            text.len(),
        ));
    }
    let keys = urifs_query::top_keys(format, text, fuel)?.into_iter();
    Ok(keys.map(|(range, label)| Item { range, depth: 0, label }).collect())
}

/// Whole lines, unless those hold something else too, which an edit of the scope would then destroy.
fn scope(lines: &Lines, range: Range<usize>, line_comment: Option<&str>) -> Scope {
    let (text, ending, blanks) = (lines.as_str(), char::from(lines.breaks().byte()), [' ', '\t']);
    let starts_line = |at: usize| {
        text[..at].trim_end_matches(blanks).chars().next_back().is_none_or(|last| last == ending)
    };
    let after = text[range.end..].trim_start_matches([' ', '\t', ',', ';']);
    let after = match line_comment.filter(|mark| after.starts_with(mark)) {
        Some(_) => {
            after.trim_start_matches(|c| !matches!(c, '\r' | '\n' | '\u{2028}' | '\u{2029}'))
        }
        None => after,
    };
    let ends_line = after.is_empty() || after.starts_with(ending) || after.starts_with("\r\n");
    let region = lines.region(&range);
    match (starts_line(range.start), starts_line(range.end) && region.end.line > region.start.line)
    {
        (true, true) => Scope::Range(region.start.line as i64, region.end.line as i64 - 1),
        (true, false) if ends_line => {
            Scope::Range(region.start.line as i64, region.end.line as i64)
        }
        _ => Scope::Region(region),
    }
}
