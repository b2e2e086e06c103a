//! Receipts, diffs and the journal, as the CLI prints them.

use urifs_api::{Log, Logged, Receipt, ReceiptEntry};
use urifs_scheme::Tier;
use urifs_text::Breaks;

use super::{DIM, PATH, Text};
use crate::view::{complaint, model, printable};

const OP: &str = "33";
/// How many of an operation's entries the journal's list shows, unless it shows the diff too.
const ENTRIES: usize = 10;

impl Text<'_, '_> {
    fn diff(&mut self, diff: &str) {
        for line in Breaks::Lf.lines(diff) {
            let colour = match line.as_bytes()[0] {
                b'+' => "32",
                b'-' => "31",
                b'@' => "36",
                _ => "",
            };
            let (line, ending) = Breaks::Lf.split(line);
            let ending = if self.view.terminal { "\n" } else { ending };
            self.paint(colour, line).push(ending);
        }
    }

    fn entry(&mut self, entry: &ReceiptEntry, is_proposed: bool) {
        self.paint(PATH, &model::title(self.session, &entry.uri, entry.rev)).push(" ");
        self.paint("", &model::deed(entry, is_proposed)).push("\n");
        for excerpt in entry.excerpts.iter().filter(|_| self.view.terminal) {
            for (line, number) in excerpt.lines.iter().zip(excerpt.start as i64..) {
                self.numbered(number);
                self.paint("32", line).push("\n");
            }
        }
    }

    /// Gives what belongs on standard error.
    pub(super) fn receipt(&mut self, receipt: &Receipt) -> String {
        if let Some(diff) = &receipt.diff {
            self.diff(diff);
            return model::warnings(self.session, receipt)
                .map(|warning| complaint(&warning))
                .collect();
        }
        receipt.entries.iter().for_each(|entry| self.entry(entry, receipt.status == 202));
        let remark = match (&receipt.op, &receipt.undoes) {
            (Some(op), _) if receipt.status == 202 => format!(
                "202 proposed as log:///{op}; `urifs proposals accept {op}` makes the change"
            ),
            (Some(op), Some(undone)) => format!("undid {undone}; `urifs undo {op}` redoes it"),
            (None, Some(undone)) => format!("all was as before {undone} already"),
            _ => return String::new(),
        };
        self.output.push(&remark).push("\n");
        String::new()
    }

    fn logged(&mut self, row: &Logged) {
        let tier = if row.caller.tier == Tier::Model { "model" } else { "client" };
        let author = row
            .caller
            .name
            .as_deref()
            .map_or(format!("pid {}", row.caller.pid), |name| printable(name).into());
        let mut line =
            format!(" {} {} by {tier} {author}: {}", row.time, row.operation.name(), row.state);
        line.extend(row.followed_by.iter().map(|later| format!(" by {later}")));
        line.extend(row.follows.iter().map(|earlier| format!(", of {earlier}")));
        line += if row.kept { "" } else { ", without content" };
        self.paint(OP, &row.op).push(&line).push("\n");
        let shown = if row.diff.is_some() { usize::MAX } else { ENTRIES };
        for entry in row.entries.iter().take(shown) {
            self.output.push("    ");
            self.entry(entry, matches!(row.state, "pending" | "rejected"));
        }
        let more =
            (row.entries.len() > shown).then(|| format!("and {} more", row.entries.len() - shown));
        for remark in more.iter().chain(&row.note) {
            self.output.push("    ");
            self.paint(DIM, remark).push("\n");
        }
        if let Some(diff) = &row.diff {
            self.diff(diff);
            self.output.push("\n");
        }
    }

    /// Gives what belongs on standard error.
    pub(super) fn log(&mut self, log: &Log) -> String {
        log.rows.iter().for_each(|row| self.logged(row));
        match (log.rows.is_empty() && self.view.attended, log.more) {
            (true, _) => complaint("there are none"),
            (_, true) => complaint("there are earlier ones; -n shows more"),
            _ => String::new(),
        }
    }
}
