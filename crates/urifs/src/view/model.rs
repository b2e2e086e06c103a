//! The result as a model reads it through MCP: few tokens, and every scope ready to give back.

use std::fmt::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use urifs_api::{
    Action, Address, Found, Heading, Line, Listed, ListedKind, Match, Matches, Outcome, Reading,
    Receipt, ReceiptEntry, RootAccess, Selected, Selection, Sink, Stretch,
};
use urifs_engine::Session;
use urifs_scheme::Result;
use urifs_text::Rev;

use super::{Renderer, Showing, interleave, one_line, skipped_counts};
use crate::wire::Ending;

/// A receipt says no more than this, however much changed.
const RECEIPT_BYTES: usize = 30_000;
const RECEIPT_SCOPES: usize = 20;
const DRY_RUN_WARNINGS: usize = 4;

pub(super) struct Model<'a> {
    session: &'a Session,
    entries_only: bool,
    /// The request is a READ with a scope.
    is_scoped: bool,
    out: String,
    /// A READ's heading and content, which its budget keeps small.
    heading: Option<Heading>,
    text: String,
    bytes: Vec<u8>,
    /// The entry whose rows came last, and its last line that was shown.
    entry: Option<(Address, u64)>,
    ending: Ending,
}

/// `path @rev`
pub(super) fn title(session: &Session, uri: &Address, rev: Option<Rev>) -> String {
    session.name(uri) + &rev.map(|rev| format!(" @{rev}")).unwrap_or_default()
}

/// What follows a row's name in a listing.
pub(super) fn remarks(row: &Listed) -> String {
    let access = row.access.map(|access| match access {
        RootAccess::Rw => "read-write",
        RootAccess::Ro => "read-only",
        RootAccess::Propose => "changes need the owner",
    });
    let remarks = [
        row.link.as_ref().map(|target| format!("-> {}", target.escape_debug())),
        row.name.as_ref().map(|name| format!("{}://{name}/", row.uri.scheme)),
        access.map(String::from),
        (row.available == Some(false)).then(|| "unavailable".into()),
        (!row.channels.is_empty()).then(|| format!("#{}", row.channels.join(" #"))),
        row.summary.clone(),
    ];
    remarks.into_iter().flatten().fold(String::new(), |line, remark| line + "\t" + &remark)
}

pub(super) fn slash(row: &Listed) -> &'static str {
    if row.kind == ListedKind::Folder && !row.uri.path.is_top() { "/" } else { "" }
}

/// `changed 2,3 and 7`
pub(super) fn deed(entry: &ReceiptEntry, is_proposed: bool) -> String {
    let mut deed = if is_proposed { "would be " } else { "" }.to_owned();
    deed += match entry.action {
        Action::Created => "created",
        Action::Changed => "changed",
        Action::Removed => "removed",
        Action::Unchanged => "unchanged",
    };
    entry.changes.iter().take(RECEIPT_SCOPES).for_each(|scope| deed += &format!(" {scope}"));
    if entry.changes.len() > RECEIPT_SCOPES {
        deed += &format!(" and {} more", entry.changes.len() - RECEIPT_SCOPES);
    }
    deed.extend(entry.below.map(|count| format!(" with {count} below")));
    deed.extend(entry.dropped_channels.iter().map(|channel| format!(" without #{channel}")));
    deed.extend(entry.warning.iter().map(|warning| format!(". {warning}")));
    deed
}

/// Each entry's warning after its name, for a dry run, whose diff has no place for them.
pub(super) fn warnings(session: &Session, receipt: &Receipt) -> impl Iterator<Item = String> {
    let entries = receipt.entries.iter();
    entries.filter_map(|entry| {
        entry.warning.as_ref().map(|warning| format!("{}: {warning}", session.name(&entry.uri)))
    })
}

impl<'a> Model<'a> {
    pub fn new(session: &'a Session, entries_only: bool, is_scoped: bool) -> Self {
        Self {
            session,
            entries_only,
            is_scoped,
            out: String::new(),
            heading: None,
            text: String::new(),
            bytes: Vec::new(),
            entry: None,
            ending: Ending::default(),
        }
    }

    fn line(&mut self, line: std::fmt::Arguments) {
        let _ = writeln!(self.out, "{line}");
    }

    /// Starts an entry's rows, unless they have begun. Gives its last line that was shown.
    fn enter(&mut self, uri: &Address, rev: Option<Rev>) -> (Address, u64) {
        self.entry.take().filter(|(current, _)| current == uri).unwrap_or_else(|| {
            self.line(format_args!("{}", title(self.session, uri, rev)));
            (uri.clone(), 0)
        })
    }

    fn reading(&mut self, reading: &Reading) {
        let (Some(heading), content) = (self.heading.take(), std::mem::take(&mut self.text)) else {
            return;
        };
        let title = title(self.session, &heading.uri, heading.rev);
        if reading.is_image {
            let size = self.bytes.len();
            self.line(format_args!("{title} image, {}, {size} bytes", heading.mimetype));
            self.ending.image =
                Some((heading.mimetype.into(), BASE64_STANDARD.encode(&self.bytes)));
            return;
        }
        let span = |Stretch { start, end, total }| match total {
            Some(0) => "0-0 of 0".to_owned(),
            Some(total) => format!("{start}-{end} of {total}"),
            None => format!("{start} to {end}, counted from the end"),
        };
        let Some(((first, breaks), lines)) = heading.text.zip(reading.lines) else {
            let size = reading.bytes.and_then(|bytes| bytes.total).unwrap_or_default();
            // Pages of base64 tell a model nothing, so it gets bytes only by asking for few.
            match reading.bytes.filter(|_| reading.next.is_none() && self.is_scoped) {
                Some(bytes) => self.line(format_args!(
                    "{title} bytes {} as base64\n{}",
                    span(bytes),
                    BASE64_STANDARD.encode(&self.bytes)
                )),
                None => self.line(format_args!(
                    "{title} binary, {}, {size} bytes; the channel #hex shows them",
                    heading.mimetype
                )),
            }
            return;
        };
        self.out.reserve(content.len() * 5 / 4 + 200);
        self.line(format_args!("{title} lines {}", span(lines)));
        for (line, number) in breaks.lines(&content).zip(first..) {
            self.out.extend([itoa::Buffer::new().format(number), "\t", breaks.split(line).0, "\n"]);
        }
        reading.next.iter().for_each(|next| self.line(format_args!("next: {next}")));
    }

    fn found(&mut self, found: &Found) {
        match (found.shown, found.total) {
            (_, 0) => self.line(format_args!("no rows")),
            (shown, total) if shown < total => self.line(format_args!("{shown} of {total} rows")),
            _ => {}
        }
        if let Some(counts) = skipped_counts(found) {
            let advice = if found.total == 0 && found.skipped.ignored > 0 {
                "; `all` includes ignored files"
            } else {
                ""
            };
            self.line(format_args!("skipped: {counts}{advice}"));
        }
        found
            .skipped
            .failed
            .iter()
            .take(4)
            .for_each(|failure| self.line(format_args!("{}", failure.detail)));
        found.next.iter().for_each(|next| self.line(format_args!("next: {next}")));
    }

    fn receipt(&mut self, receipt: &Receipt) {
        match (&receipt.diff, receipt.status) {
            (_, 304) => self.line(format_args!("304 nothing changed")),
            (_, 202) => self.line(format_args!(
                "202 proposed as log:///{}, which shows its state; nothing changes \
                 until the owner accepts it with `urifs proposals`",
                receipt.op.as_deref().unwrap_or_default()
            )),
            (Some(diff), _) => {
                self.line(format_args!("dry run, nothing changed"));
                warnings(self.session, receipt)
                    .take(DRY_RUN_WARNINGS)
                    .for_each(|warning| self.line(format_args!("{warning}")));
                return self.line(format_args!("{diff}"));
            }
            _ => {}
        }
        for (index, entry) in receipt.entries.iter().enumerate() {
            let mut text = format!(
                "{} {}",
                title(self.session, &entry.uri, entry.rev),
                deed(entry, receipt.status == 202)
            );
            for excerpt in &entry.excerpts {
                text.extend(
                    excerpt
                        .lines
                        .iter()
                        .zip(excerpt.start..)
                        .map(|(line, number)| format!("\n{number}\t{line}")),
                );
            }
            if index > 0 && self.out.len() + text.len() > RECEIPT_BYTES {
                self.line(format_args!("and {} more entries", receipt.entries.len() - index));
                break;
            }
            self.line(format_args!("{text}"));
        }
        let undone: String =
            receipt.undoes.iter().map(|undone| format!(" undid log:///{undone}")).collect();
        receipt
            .op
            .iter()
            .filter(|_| receipt.status != 202)
            .for_each(|op| self.line(format_args!("log:///{op}{undone}")));
    }
}

impl Sink for Model<'_> {
    fn wants_exact_bytes(&self) -> bool {
        false
    }

    fn wants_revs(&self) -> bool {
        true
    }

    fn wants_images(&self) -> bool {
        true
    }

    fn begin(&mut self, heading: &Heading) -> Result<()> {
        self.heading = Some(heading.clone());
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<()> {
        self.text.push_str(text);
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes.extend(bytes);
        Ok(())
    }

    fn listed(&mut self, row: &Listed) -> Result<()> {
        // A root is shown in full, as `.` would not say where it is.
        let name =
            if row.access.is_some() { row.uri.to_string() } else { self.session.name(&row.uri) };
        self.line(format_args!("{name}{}{}", slash(row), remarks(row)));
        Ok(())
    }

    fn matches(&mut self, matches: &Matches, rows: &[Match]) -> Result<()> {
        let (uri, mut shown) = self.enter(&matches.uri, matches.rev);
        interleave(
            matches,
            if self.entries_only { &[] } else { rows },
            &mut shown,
            |showing, _| match showing {
                Showing::Row(row) => {
                    self.line(format_args!("{}\t{}", row.region, matches.text(row)))
                }
                Showing::Context(line) => {
                    self.line(format_args!("{}\t{}", line.number, matches.context_text(line)))
                }
            },
        );
        self.entry = Some((uri, shown));
        Ok(())
    }

    fn selected(&mut self, selection: &Selection, rows: &[Selected]) -> Result<()> {
        self.entry = Some(self.enter(&selection.uri, selection.rev));
        let context = |model: &mut Self, lines: &[Line]| {
            lines.iter().for_each(|line| {
                model.line(format_args!("{}\t{}", line.number, selection.part(&line.range)))
            });
        };
        for row in if self.entries_only { &[] } else { rows } {
            let text = one_line(selection.part(&row.text));
            context(self, &row.before);
            match &row.node {
                Some((region, locator)) => {
                    self.line(format_args!("{region}\t{text}\n\t{}", selection.part(locator)))
                }
                None => self.line(format_args!("{text}")),
            }
            context(self, &row.after);
        }
        Ok(())
    }
}

impl Renderer for Model<'_> {
    fn finish(mut self, outcome: &Outcome) -> (Vec<u8>, Ending) {
        match outcome {
            Outcome::Read(reading) => self.reading(reading),
            Outcome::Found(found) => self.found(found),
            Outcome::Receipt(receipt) => self.receipt(receipt),
            // No tool gives these.
            Outcome::Log(_) | Outcome::Index(_) => {}
        }
        self.out.pop();
        (self.out.into(), self.ending)
    }
}
