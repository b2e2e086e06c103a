//! The result as the CLI prints it: bare and exact into a pipe, numbered and coloured on a terminal.

mod changes;

use serde::{Deserialize, Serialize};
use serde_json::json;
use urifs_api::{
    Address, Found, Heading, Line, Listed, Match, Matches, Outcome, Selected, Selection, Sink, clip,
};
use urifs_engine::Session;
use urifs_scheme::Result;
use urifs_text::{Position, Rev};

use super::{
    Output, Renderer, Showing, complaint, interleave, model, one_line, printable, skipped_counts,
};
use crate::wire::Ending;

const PATH: &str = "35";
const NUMBER: &str = "32";
const HIT: &str = "1;31";
const DIM: &str = "2";
/// A line that is longer is clipped around its match on a terminal.
const TERMINAL_WIDTH: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TextView {
    pub terminal: bool,
    pub colour: bool,
    /// A person reads standard error.
    pub attended: bool,
    /// grep's `-c`, and whether the counts need names.
    pub count: Option<bool>,
    /// grep's `-Z`.
    pub nul: bool,
}

/// The entry whose rows are being shown.
struct Current {
    uri: Address,
    name: Vec<u8>,
    last_line: u64,
    lines: u64,
}

pub(super) struct Text<'a, 'o> {
    view: &'a TextView,
    session: &'a Session,
    output: Output<'o>,
    entries_only: bool,
    heading: Option<Heading>,
    /// On a terminal: the next line's number, and whether the line before is unfinished.
    numbering: (i64, bool),
    current: Option<Current>,
    has_rows: bool,
}

impl<'a, 'o> Text<'a, 'o> {
    pub fn new(
        view: &'a TextView,
        session: &'a Session,
        output: Output<'o>,
        entries_only: bool,
    ) -> Self {
        Self {
            view,
            session,
            output,
            entries_only,
            heading: None,
            numbering: (1, false),
            current: None,
            has_rows: false,
        }
    }

    /// Writes text that came from an entry or a name.
    fn paint(&mut self, colour: &str, text: &str) -> &mut Output<'o> {
        let text = if self.view.terminal { printable(text) } else { text.into() };
        match self.view.colour && !colour.is_empty() {
            true => self.output.push("\x1B[").push(colour).push("m").push(&text).push("\x1B[0m"),
            false => self.output.push(&text),
        }
    }

    /// With `-0` any name can be told from the next, so it is given as it is.
    fn name(&self, uri: &Address) -> Vec<u8> {
        let raw = self.session.bare_path(uri).filter(|_| self.view.nul && !self.view.terminal);
        raw.map_or_else(|| self.session.name(uri).into(), Vec::from)
    }

    fn path(&mut self, name: &[u8], after: &str) {
        match self.view.terminal {
            true => drop(self.paint(PATH, &String::from_utf8_lossy(name))),
            false => self.output.bytes.extend_from_slice(name),
        }
        self.output.push(if self.view.nul { "\0" } else { after });
    }

    fn end_entry(&mut self) {
        let Some((current, named)) =
            self.current.take().zip(self.view.count.filter(|_| !self.entries_only))
        else {
            return;
        };
        if named {
            self.path(&current.name, ":");
        }
        self.output.number(current.lines).push("\n");
    }

    /// The entry whose rows come now, which is started unless it is the current one.
    fn enter(&mut self, uri: &Address, rev: Option<Rev>) -> Current {
        self.current.take_if(|current| current.uri == *uri).unwrap_or_else(|| {
            self.end_entry();
            let name = self.name(uri);
            if self.entries_only {
                self.path(&name, "\n");
            } else if self.shows_rows() && self.view.terminal {
                self.output.push(if self.has_rows { "\n" } else { "" });
                self.paint(PATH, &model::title(self.session, uri, rev)).push("\n");
                self.has_rows = false;
            }
            Current { uri: uri.clone(), name, last_line: 0, lines: 0 }
        })
    }

    fn shows_rows(&self) -> bool {
        !self.entries_only && self.view.count.is_none()
    }

    /// What comes before a row's text.
    fn start_row(&mut self, name: &[u8], start: Option<Position>) {
        if !self.view.terminal {
            self.path(name, ":");
        }
        match start {
            Some(start) if self.view.terminal => {
                self.paint(NUMBER, &format!("{}:{}", start.line, start.column))
            }
            Some(start) => self.output.number(start.line).push(":").number(start.column),
            None => return,
        }
        .push(":");
    }

    fn row(&mut self, name: &[u8], matches: &Matches, row: &Match) {
        self.start_row(name, Some(row.region.start));
        if self.view.terminal {
            let line = matches.whole(&matches.lines[row.line]);
            self.paint("", &clip(&line[..row.hit.start], row.hit.start, TERMINAL_WIDTH));
            self.paint(HIT, &clip(&line[row.hit.clone()], 0, TERMINAL_WIDTH));
            self.paint("", &clip(&line[row.hit.end..], 0, TERMINAL_WIDTH)).push("\n");
        } else {
            self.output.push(&matches.text(row)).push("\n");
        }
    }

    fn node(&mut self, name: &[u8], selection: &Selection, row: &Selected) {
        self.start_row(name, row.node.as_ref().map(|(region, _)| region.start));
        let text = selection.part(&row.text);
        match &row.node {
            Some((_, locator)) if self.view.terminal => {
                self.paint("", &clip(text, 0, TERMINAL_WIDTH)).push("  ");
                self.paint(DIM, selection.part(locator))
            }
            _ => self.paint("", &one_line(text)),
        }
        .push("\n");
    }

    fn context(&mut self, name: &[u8], line: &Line, text: &str) {
        if self.view.terminal {
            self.paint(NUMBER, &line.number.to_string()).push("-");
            self.paint(DIM, &clip(text, 0, TERMINAL_WIDTH)).push("\n");
        } else {
            self.path(name, "-");
            self.output.number(line.number).push("-").push(text).push("\n");
        }
    }

    fn numbered(&mut self, number: i64) {
        self.paint(DIM, &format!("{number:>6}  "));
    }

    fn found(&mut self, found: &Found) -> String {
        self.end_entry();
        if self.view.count == Some(false) && found.total == 0 {
            self.output.push("0\n");
        }
        let mut notes = String::new();
        if let Some(next) = &found.next {
            notes += &complaint(&format!(
                "{} of {} rows; go on with --page '{next}'",
                found.shown, found.total
            ));
        }
        if let Some(counts) =
            skipped_counts(found).filter(|_| self.view.attended || found.total == 0)
        {
            let advice = if found.total == 0 && found.skipped.ignored > 0 {
                "; --all includes ignored files"
            } else {
                ""
            };
            notes += &complaint(&format!("skipped {counts}{advice}"));
        }
        notes
    }
}

impl Sink for Text<'_, '_> {
    fn wants_exact_bytes(&self) -> bool {
        !self.view.terminal
    }

    fn wants_revs(&self) -> bool {
        self.view.terminal
    }

    fn begin(&mut self, heading: &Heading) -> Result<()> {
        if self.view.terminal {
            self.paint(PATH, &model::title(self.session, &heading.uri, heading.rev)).push("\n");
            self.numbering.0 = heading.text.map_or(1, |(first, _)| first);
            self.heading = Some(heading.clone());
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<()> {
        let Some((_, breaks)) = self.heading.as_ref().and_then(|heading| heading.text) else {
            return self.bytes(text.as_bytes());
        };
        for (line, ending) in breaks.lines(text).map(|line| breaks.split(line)) {
            let (number, unfinished) = self.numbering;
            if !unfinished {
                self.numbered(number);
            }
            self.numbering = (number + i64::from(!ending.is_empty()), ending.is_empty());
            self.paint("", line).push(if ending.is_empty() { "" } else { "\n" }).flush_if_full()?;
        }
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        bytes.chunks(256 << 10).filter(|_| !self.view.terminal).try_for_each(|piece| {
            self.output.bytes.extend_from_slice(piece);
            self.output.flush_if_full()
        })
    }

    fn listed(&mut self, row: &Listed) -> Result<()> {
        let name =
            if row.access.is_some() { row.uri.to_string().into() } else { self.name(&row.uri) };
        if self.view.terminal {
            self.paint(
                if model::slash(row).is_empty() { "" } else { "1;34" },
                &String::from_utf8_lossy(&name),
            )
            .push(model::slash(row));
            self.paint(DIM, &model::remarks(row)).push("\n");
        } else {
            self.path(&name, "\n");
        }
        self.output.flush_if_due()
    }

    fn matches(&mut self, matches: &Matches, rows: &[Match]) -> Result<()> {
        let mut current = self.enter(&matches.uri, matches.rev);
        let mut outcome = Ok(());
        if self.shows_rows() {
            interleave(matches, rows, &mut current.last_line, |showing, after_gap| {
                if std::mem::replace(&mut self.has_rows, true) && after_gap && matches.context > 0 {
                    self.output.push("--\n");
                }
                if outcome.is_ok() {
                    match showing {
                        Showing::Row(row) => self.row(&current.name, matches, row),
                        Showing::Context(line) => {
                            self.context(&current.name, line, matches.whole(line))
                        }
                    }
                    outcome = self.output.flush_if_full();
                }
            });
        } else {
            for row in rows {
                current.lines += u64::from(
                    std::mem::replace(&mut current.last_line, row.region.start.line)
                        < row.region.start.line,
                );
            }
        }
        self.current = Some(current);
        outcome.and_then(|()| self.output.flush_if_due())
    }

    fn selected(&mut self, selection: &Selection, rows: &[Selected]) -> Result<()> {
        let mut current = self.enter(&selection.uri, selection.rev);
        current.lines += rows.len() as u64;
        for row in if self.shows_rows() { rows } else { &[] } {
            if std::mem::replace(&mut self.has_rows, true) && selection.has_context {
                self.output.push("--\n");
            }
            row.before
                .iter()
                .for_each(|line| self.context(&current.name, line, selection.part(&line.range)));
            self.node(&current.name, selection, row);
            row.after
                .iter()
                .for_each(|line| self.context(&current.name, line, selection.part(&line.range)));
        }
        self.current = Some(current);
        self.output.flush_if_due()
    }
}

impl Renderer for Text<'_, '_> {
    fn finish(mut self, outcome: &Outcome) -> (Vec<u8>, Ending) {
        let mut notes = String::new();
        match outcome {
            Outcome::Read(reading) => {
                match (self.heading.take(), reading.bytes.and_then(|bytes| bytes.total)) {
                    (Some(heading), Some(size)) => {
                        self.paint(
                            DIM,
                            &format!(
                                "binary, {}, {size} bytes; pipe or redirect the output to get them",
                                heading.mimetype
                            ),
                        )
                        .push("\n");
                    }
                    _ => drop(self.output.push(if self.numbering.1 { "\n" } else { "" })),
                }
            }
            Outcome::Found(found) => notes = self.found(found),
            Outcome::Receipt(receipt) => notes = self.receipt(receipt),
            Outcome::Log(log) => notes = self.log(log),
            Outcome::Index(report) => {
                self.output.push(&super::index_line(&json!(report))).push("\n");
            }
        }
        (self.output.bytes, Ending { stderr: notes, ..Ending::default() })
    }
}
