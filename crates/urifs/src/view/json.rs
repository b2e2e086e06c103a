//! The result as one JSON object, written as it comes: first what is known before the content or
//! the rows, then those, then the outcome.

use std::io;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use urifs_api::{
    Address, Heading, Line, Listed, Match, Matches, Outcome, Selected, Selection, Sink,
};
use urifs_scheme::Result;

use urifs_text::{Region, Rev};

use super::{Output, Renderer};
use crate::wire::Ending;

const ROWS: &str = r#"{"status":200,"rows":["#;

pub(super) struct Json<'a> {
    output: Output<'a>,
    entries_only: bool,
    has_rows: bool,
    /// Up to two bytes that wait for the rest of their base64 group.
    carried: Vec<u8>,
}

pub(super) fn line(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, value);
    bytes.push(b'\n');
    bytes
}

/// Every type here has string keys and a vector takes every write, so this cannot fail.
fn write(bytes: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(bytes, Inert));
}

/// Also escapes the controls U+0080 to U+009F, which JSON allows as they are and a terminal obeys.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        // Each starts with this byte, which most text lacks and which is quick to look for.
        if text.as_bytes().contains(&0xC2) {
            while let Some((at, control)) = text.char_indices().find(|(_, c)| c.is_control()) {
                write!(writer, "{}\\u{:04x}", &text[..at], u32::from(control))?;
                text = &text[at + control.len_utf8()..];
            }
        }
        writer.write_all(text.as_bytes())
    }
}

impl<'a> Json<'a> {
    pub fn new(output: Output<'a>, entries_only: bool) -> Self {
        Self { output, entries_only, has_rows: false, carried: Vec::new() }
    }

    /// Writes a value without its first and last byte: an object's members, or a string's text.
    fn inside(&mut self, value: &(impl Serialize + ?Sized)) {
        let (start, bytes) = (self.output.bytes.len(), &mut self.output.bytes);
        write(bytes, value);
        bytes.pop();
        bytes.remove(start);
    }

    fn start_row(&mut self) {
        self.output.push(if std::mem::replace(&mut self.has_rows, true) { "," } else { ROWS });
    }

    fn region(&mut self, Region { start, end }: Region) {
        self.output.push(r#","region":""#).number(start.line).push(",").number(start.column);
        self.output.push(",").number(end.line).push(",").number(end.column).push("\"");
    }

    fn context<T: Serialize>(
        &mut self,
        before: &[Line],
        after: &[Line],
        text: impl Fn(&Line) -> T,
    ) {
        for (name, lines) in [(r#","before":"#, before), (r#","after":"#, after)] {
            write(&mut self.output.push(name).bytes, &lines.iter().map(&text).collect::<Vec<_>>());
        }
    }
}

/// What each row of an entry starts with.
fn opening(uri: &Address, rev: Option<Rev>) -> Vec<u8> {
    let mut start = br#"{"uri":"#.to_vec();
    write(&mut start, uri);
    start.extend(br#","rev":"#);
    write(&mut start, &rev.map(|rev| rev.to_string()));
    start
}

impl Sink for Json<'_> {
    fn wants_exact_bytes(&self) -> bool {
        false
    }

    fn wants_mimetypes(&self) -> bool {
        true
    }

    fn wants_revs(&self) -> bool {
        true
    }

    fn begin(&mut self, heading: &Heading) -> Result<()> {
        self.output.push(r#"{"status":200,"#);
        self.inside(heading);
        self.output.push(if heading.text.is_some() {
            r#","content":""#
        } else {
            r#","content_base64":""#
        });
        Ok(())
    }

    fn text(&mut self, mut text: &str) -> Result<()> {
        while !text.is_empty() {
            let piece;
            (piece, text) = text.split_at(text.ceil_char_boundary(128 << 10));
            self.inside(piece);
            self.output.flush_if_full()?;
        }
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        bytes.chunks(96 << 10).try_for_each(|piece| {
            self.carried.extend(piece);
            let whole = self.carried.len() / 3 * 3;
            self.output.push(&BASE64_STANDARD.encode(self.carried.drain(..whole))).flush_if_full()
        })
    }

    fn listed(&mut self, row: &Listed) -> Result<()> {
        self.start_row();
        write(&mut self.output.bytes, row);
        self.output.flush_if_full()
    }

    fn matches(&mut self, matches: &Matches, rows: &[Match]) -> Result<()> {
        let start = opening(&matches.uri, matches.rev);
        for row in rows {
            self.start_row();
            self.output.bytes.extend(&start);
            if !self.entries_only {
                self.region(row.region);
                write(&mut self.output.push(r#","text":"#).bytes, &matches.text(row));
            }
            if matches.context > 0 {
                self.context(matches.before(row), matches.after(row), |line| {
                    matches.context_text(line)
                });
            }
            self.output.push("}").flush_if_full()?;
        }
        Ok(())
    }

    fn selected(&mut self, selection: &Selection, rows: &[Selected]) -> Result<()> {
        let start = opening(&selection.uri, selection.rev);
        for row in rows {
            self.start_row();
            self.output.bytes.extend(&start);
            if let Some((region, locator)) = &row.node {
                self.region(*region);
                write(&mut self.output.push(r#","locator":"#).bytes, selection.part(locator));
            }
            if !self.entries_only {
                write(&mut self.output.push(r#","text":"#).bytes, selection.part(&row.text));
            }
            if selection.has_context && row.node.is_some() {
                self.context(&row.before, &row.after, |line| selection.part(&line.range));
            }
            self.output.push("}").flush_if_full()?;
        }
        Ok(())
    }
}

impl Renderer for Json<'_> {
    fn finish(mut self, outcome: &Outcome) -> (Vec<u8>, Ending) {
        match outcome {
            Outcome::Read(_) => {
                self.output.push(&BASE64_STANDARD.encode(&self.carried)).push("\",")
            }
            Outcome::Found(_) => self.output.push(if self.has_rows { "" } else { ROWS }).push("],"),
            Outcome::Receipt(_) | Outcome::Log(_) | Outcome::Index(_) => self.output.push("{"),
        };
        self.inside(outcome);
        self.output.push("}\n");
        (self.output.bytes, Ending::default())
    }
}
