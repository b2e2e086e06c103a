//! What a dry run shows: a unified diff.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

use similar::{Algorithm, ChangeTag};
use urifs_scheme::{Entry, Kind};
use urifs_text::{Lines, Text};

use super::plan::Plan;
use crate::{
    Session,
    content::LARGE,
    read::{FRAME, MODEL_BYTES},
    target::Target,
};

/// The lines of context around a hunk.
pub(super) const CONTEXT: u64 = 3;

impl Plan<'_> {
    /// Adds a line that stands for a change that has no diff.
    pub fn describe(&mut self, line: impl FnOnce(&Session) -> String) {
        if let Some(diff) = &mut self.diff {
            *diff += &(line(self.session) + "\n");
        }
    }

    /// `None` is an entry that does not exist.
    pub fn show_text(&mut self, target: &Target, old: Option<&Lines>, new: Option<&Lines>) {
        let Some(diff) = &mut self.diff else { return };
        let name = self.session.name(&target.shown);
        let label = |side: &str, lines: Option<&Lines>| match lines {
            None => "/dev/null".into(),
            Some(_) if name.starts_with('/') || name.contains("://") => name.clone(),
            Some(_) => format!("{side}/{name}"),
        };
        *diff += &format!("--- {}\n+++ {}\n", label("a", old), label("b", new));
        let first_line = old.or(new).map_or(1, Lines::first_line) as usize;
        let [old, new] = [old, new].map(|lines| {
            lines.map_or_else(Vec::new, |lines| lines.breaks().lines(lines.as_str()).collect())
        });
        // Past the deadline the diff is still right, only longer.
        let deadline = Instant::now() + Duration::from_secs(2);
        let operations =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
        for hunk in similar::group_diff_ops(operations, CONTEXT as usize) {
            let side = |range: fn(&similar::DiffOp) -> std::ops::Range<usize>| {
                let start =
                    hunk.iter().map(|operation| range(operation).start).min().unwrap_or_default();
                let length: usize = hunk.iter().map(|operation| range(operation).len()).sum();
                format!("{},{length}", first_line + start - usize::from(length == 0))
            };
            let _ = writeln!(
                diff,
                "@@ -{} +{} @@",
                side(similar::DiffOp::old_range),
                side(similar::DiffOp::new_range)
            );
            for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
                let mark = match change.tag() {
                    ChangeTag::Equal => ' ',
                    ChangeTag::Delete => '-',
                    ChangeTag::Insert => '+',
                };
                let line: &str = change.value();
                let end = match line.as_bytes().last() {
                    Some(b'\n') => "",
                    Some(b'\r') => "\n",
                    _ => "\n\\ No newline at end of file\n",
                };
                let _ = write!(diff, "{mark}{line}{end}");
            }
        }
    }

    /// Shows one whole entry giving way to another, as text if both are.
    pub fn show_entries(&mut self, target: &Target, old: Option<&Entry>, new: Option<&Entry>) {
        if self.diff.is_none() {
            return;
        }
        let bytes = [old, new].map(|entry| {
            let reader = entry
                .filter(|entry| entry.kind == Kind::Entry)?
                .channel(target.channel())?
                .content
                .open()
                .ok()?;
            (reader.size().ok()? <= LARGE).then(|| reader.range(0..LARGE).ok())?
        });
        let [before, after] = bytes
            .each_ref()
            .map(|bytes| Text::decode(bytes.as_ref()?, None).map(|text| text.lines));
        if before.is_some() == old.is_some() && after.is_some() == new.is_some() {
            self.show_text(target, before.as_ref(), after.as_ref());
        } else {
            let verb = if new.is_none() {
                "remove"
            } else if old.is_none() {
                "create"
            } else {
                "replace"
            };
            self.describe(|session| format!("{verb} {}", session.name(&target.shown)));
        }
    }
}

/// Cuts a diff to a model's budget, and says so.
pub(super) fn fit(session: &Session, mut diff: String) -> String {
    let (room, whole) = (MODEL_BYTES - FRAME, diff.len());
    if session.caller().is_model() && whole > room {
        diff.truncate(diff.floor_char_boundary(room));
        diff += &format!("\n… cut after {room} of {whole} bytes; try fewer edits at once.\n");
    }
    diff
}
