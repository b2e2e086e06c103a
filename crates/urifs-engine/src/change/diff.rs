//! What a plan does, as a unified diff. A dry run and a proposal show all of it. For the journal it
//! takes time and room for what changed, and no more, however large the entries are.

use std::{
    fmt::Write,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, ChangeTag};
use urifs_api::Caller;
use urifs_scheme::{Entry, Kind};
use urifs_text::{Breaks, Edited, Lines, Text};

use super::plan::{Aim, Plan};
use crate::{
    content::LARGE,
    read::{FRAME, MODEL_BYTES},
    target::Target,
};

/// The lines of context around a hunk.
pub(super) const CONTEXT: u64 = 3;
const JOURNALLED: usize = 256 << 10;
const PROPOSED: usize = 64 << 20;
/// The most that the journal shows on either side of a splice, where lines are long.
const CONTEXT_BYTES: usize = 1000;
const CUT: &str = "… the rest of this change is not shown.\n";

/// Some text, what ends its lines, and the number of its first.
type Passage<'t> = (&'t str, Breaks, u64);

fn whole<'t>(lines: Option<&'t Lines>) -> Passage<'t> {
    lines.map_or(("", Breaks::Lf, 1), |lines| (lines.as_str(), lines.breaks(), lines.first_line()))
}

fn write_hunks(diff: &mut String, old: Passage, new: Passage, patience: Duration) {
    let [old_lines, new_lines] =
        [old, new].map(|(text, breaks, _)| breaks.lines(text).collect::<Vec<_>>());
    // Past the deadline the diff is still right, only longer.
    let deadline = Some(Instant::now() + patience);
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, deadline);
    for hunk in similar::group_diff_ops(operations, CONTEXT as usize) {
        let side = |range: fn(&similar::DiffOp) -> Range<usize>, first_line: u64| {
            let start =
                hunk.iter().map(|operation| range(operation).start).min().unwrap_or_default();
            let length: usize = hunk.iter().map(|operation| range(operation).len()).sum();
            format!("{},{length}", first_line as usize + start - usize::from(length == 0))
        };
        let _ = writeln!(
            diff,
            "@@ -{} +{} @@",
            side(similar::DiffOp::old_range, old.2),
            side(similar::DiffOp::new_range, new.2)
        );
        for change in
            hunk.iter().flat_map(|operation| operation.iter_changes(&old_lines, &new_lines))
        {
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

/// A range with its lines and those around them.
fn widened(lines: &Lines, range: &Range<usize>) -> Range<usize> {
    let (text, ending) = (lines.as_str(), lines.breaks().byte());
    let least = text.ceil_char_boundary(range.start.saturating_sub(CONTEXT_BYTES));
    let most = text.floor_char_boundary(range.end + CONTEXT_BYTES);
    let start =
        memchr::memrchr_iter(ending, &text.as_bytes()[least..range.start]).nth(CONTEXT as usize);
    let end = memchr::memchr_iter(ending, &text.as_bytes()[range.end..most]).nth(CONTEXT as usize);
    start.map_or(least, |at| least + at + 1)..end.map_or(most, |at| range.end + at + 1)
}

impl Plan<'_> {
    /// How many more bytes the diff may take.
    fn room(&self) -> usize {
        match self.aim {
            _ if self.diff.ends_with(CUT) => 0,
            Aim::DryRun => usize::MAX,
            Aim::Proposal => PROPOSED.saturating_sub(self.diff.len()).max(1),
            Aim::Change => JOURNALLED.saturating_sub(self.diff.len()).max(1),
            Aim::Rollback => 0,
        }
    }

    /// Whether that much more may be added. If not, the diff says so and ends.
    fn has_room(&mut self, bytes: usize) -> bool {
        let room = self.room();
        if room > 0 && bytes >= room {
            self.diff += CUT;
        }
        bytes < room
    }

    /// Others read the journal, from other folders.
    pub fn label(&self, target: &Target) -> String {
        match self.aim {
            Aim::DryRun => self.session.name(&target.shown),
            _ => match target
                .real
                .path
                .as_str()
                .filter(|path| target.scheme.is_local() && !path.contains(char::is_control))
            {
                Some(path) => path.into(),
                None => target.real.masked().to_string(),
            },
        }
    }

    /// Adds a line that stands for a change that has no diff.
    pub fn describe(&mut self, line: impl FnOnce(&Self) -> String) {
        if self.has_room(1) {
            self.diff += &(line(self) + "\n");
        }
    }

    fn hides(&self, target: &Target) -> bool {
        self.aim == Aim::Change
            && target.scheme.is_local()
            && [&target.real, &target.shown]
                .iter()
                .any(|at| self.session.policy.is_secret(&at.path))
    }

    fn show_names(&mut self, target: &Target, exists: [bool; 2]) {
        let name = self.label(target);
        let [old, new] = [("a", exists[0]), ("b", exists[1])].map(|(side, exists)| match exists {
            false => "/dev/null".into(),
            true if name.starts_with('/') || name.contains("://") => name.clone(),
            true => format!("{side}/{name}"),
        });
        self.describe(|_| format!("--- {old}\n+++ {new}"));
    }

    /// `None` is an entry that does not exist.
    fn show_text(&mut self, target: &Target, old: Option<&Lines>, new: Option<&Lines>) {
        self.show_names(target, [old.is_some(), new.is_some()]);
        let patience = Duration::from_millis(if self.aim == Aim::Change { 20 } else { 2000 });
        write_hunks(&mut self.diff, whole(old), whole(new), patience);
    }

    pub fn show_splices(&mut self, target: &Target, old: &Lines, edited: &Edited) {
        if self.hides(target) {
            return self.describe(|plan| format!("change {}, a secret", plan.label(target)));
        } else if matches!(self.aim, Aim::DryRun | Aim::Proposal) && self.has_room(1) {
            return self.show_text(target, Some(old), Some(&edited.lines));
        }
        self.show_names(target, [true; 2]);
        let mut ranges = edited
            .ranges
            .iter()
            .map(|(before, after)| (widened(old, before), before, after))
            .peekable();
        while let Some((mut before, first, after)) = ranges.next() {
            let mut after =
                after.start - (first.start - before.start)..after.end + (before.end - first.end);
            while let Some((wide, last, placed)) =
                ranges.next_if(|next| next.1.start <= before.end || next.0.start <= before.end)
            {
                (before.end, after.end) = (wide.end, placed.end + (wide.end - last.end));
            }
            if !self.has_room(before.len() + after.len()) {
                break;
            }
            let [old, new] = [(old, before), (&edited.lines, after)].map(|(lines, range)| {
                (&lines.as_str()[range.clone()], lines.breaks(), lines.position(range.start).line)
            });
            write_hunks(&mut self.diff, old, new, Duration::from_millis(20));
        }
    }

    /// Shows one whole entry giving way to another, as text if both are and there is room.
    pub fn show_entries(&mut self, target: &Target, old: Option<&Entry>, new: Option<&Entry>) {
        if !self.has_room(1) {
            return;
        }
        let most = if self.hides(target) { 0 } else { LARGE.min(self.room() as u64 / 2) };
        let bytes = [old, new].map(|entry| {
            let reader = entry
                .filter(|entry| entry.kind == Kind::Entry)?
                .channel(target.channel())?
                .content
                .open()
                .ok()?;
            (reader.size().ok()? < most).then(|| reader.range(0..most).ok())?
        });
        let [before, after] = bytes
            .each_ref()
            .map(|bytes| Text::decode(bytes.as_ref()?, None).map(|text| text.lines));
        if before.is_some() == old.is_some() && after.is_some() == new.is_some() {
            return self.show_text(target, before.as_ref(), after.as_ref());
        }
        let verb = match (old, new) {
            (_, None) => "remove",
            (None, _) => "create",
            _ => "replace",
        };
        let link = match new.map(|new| &new.kind) {
            Some(Kind::Link { target, .. }) => format!(" as a link to {}", target.escape_ascii()),
            _ => String::new(),
        };
        self.describe(|plan| format!("{verb} {}{link}", plan.label(target)));
    }

    /// Cuts a dry run's diff to a model's budget, and says so.
    pub fn fit_diff(&mut self, reader: &Caller) {
        let (room, whole) = (MODEL_BYTES - FRAME, self.diff.len());
        if reader.is_model() && whole > room {
            self.diff.truncate(self.diff.floor_char_boundary(room));
            self.diff +=
                &format!("\n… cut after {room} of {whole} bytes; try fewer edits at once.\n");
        }
    }
}
