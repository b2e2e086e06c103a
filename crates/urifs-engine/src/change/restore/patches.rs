//! Finds the places of a patch's hunks in a channel that may have changed since.

use urifs_journal::{Hunk, Patch};
use urifs_scheme::{Base, Bytes, Result};
use urifs_text::{Breaks, Encoding, Rev, Span, Text};

use super::Restorer;
use crate::{
    change::standing::{Standing, patch_standing},
    content::{Body, Document, LARGE, Pieces, Snapshot},
};

impl Restorer<'_, '_> {
    pub(super) fn patch(&mut self, snapshot: &Snapshot, patch: &Patch) -> Result<()> {
        let standing = patch_standing(patch, &snapshot.reader).map_err(snapshot.unreadable())?;
        if standing == Standing::To && snapshot.size() == patch.to.size {
            return Ok(());
        } else if self.operation.record.diff.is_none() {
            return Err(self.operation.irreversible());
        }
        let hunks = patch.load(&self.tape).map_err(snapshot.unreadable())?;
        // A large channel is known by a window, which changes above it have moved by what they added.
        let growth = snapshot.size() as i64 - patch.from.size as i64;
        let moved = |by: i64| {
            Some(
                patch.from.range.start.checked_add_signed(by)?
                    ..patch.from.range.end.checked_add_signed(by)?,
            )
        };
        let has_moved = || {
            let is_window = patch.from.size.max(patch.to.size).max(snapshot.size()) > LARGE;
            moved(growth).filter(|_| is_window).is_some_and(|range| {
                Base { range, ..patch.from.clone() }.holds_in(&snapshot.reader).unwrap_or_default()
            })
        };
        let shift =
            (standing == Standing::From).then_some(0).or_else(|| has_moved().then_some(growth));

        let (window, base) = match &snapshot.body {
            Body::Held { bytes, hash } => (
                bytes.clone(),
                Base { size: snapshot.size(), range: 0..snapshot.size(), hash: *hash },
            ),
            Body::Large { size, .. } => {
                let range = shift.and_then(moved).ok_or_else(|| self.diverged(snapshot.target))?;
                (
                    snapshot.reader.range(range.clone()).map_err(snapshot.unreadable())?,
                    Base { size: *size, range, hash: patch.from.hash },
                )
            }
        };
        let text = match snapshot.document()? {
            Some(Document::Held(text)) => text,
            Some(Document::Large(survey)) => {
                let (mut line, mut buffer) = (1, Vec::new());
                let above = survey.body.start.min(base.range.start)..base.range.start;
                let mut pieces = Pieces::new(&snapshot.reader, survey.encoding, above, &mut buffer);
                while let Some(piece) = pieces.next().map_err(snapshot.unreadable())? {
                    line += survey.breaks.count(survey.encoding.decode(piece.bytes).as_bytes());
                }
                Text::part(&window, survey.encoding, survey.breaks, line)
            }
            // The edit itself may have made it binary.
            None => Text::part(&window, Encoding::UTF_8, Breaks::Lf, 1),
        };

        let starts = match shift {
            Some(by) => hunks
                .iter()
                .map(|(hunk, _)| {
                    Some(hunk.at.checked_add_signed(by)?.checked_sub(base.range.start)? as usize)
                })
                .collect(),
            None => self.relocate(snapshot, &text, patch, &hunks),
        };
        let splice = |(start, (hunk, bytes)): (usize, &(&Hunk, Bytes))| {
            let range = start..start + hunk.text(bytes).len();
            (window.get(range.clone()) == Some(hunk.text(bytes)))
                .then(|| (range, hunk.replacement(bytes).to_vec()))
        };
        let splices: Option<Vec<_>> = starts
            .and_then(|starts: Vec<usize>| starts.into_iter().zip(&hunks).map(splice).collect());
        let splices = splices.filter(|splices| {
            splices.iter().flat_map(|(range, _)| [range.start, range.end]).is_sorted()
        });
        let edited = text.spliced(splices.ok_or_else(|| self.diverged(snapshot.target))?);
        snapshot.remember_text(&text);
        self.plan.add_splices(snapshot, &text, base, edited)
    }

    /// As an anchor is mapped, while the patch's revision is remembered. Failing that, by the text
    /// around each hunk.
    fn relocate(
        &self,
        snapshot: &Snapshot,
        text: &Text,
        patch: &Patch,
        hunks: &[(&Hunk, Bytes)],
    ) -> Option<Vec<usize>> {
        let Body::Held { bytes: whole, .. } = &snapshot.body else { return None };
        // A comparison of lines would pick one of the two.
        if hunks.iter().any(|(hunk, bytes)| hunk.is_doubled(bytes, whole)) {
            return None;
        }
        let as_anchors = || -> Option<Vec<usize>> {
            let then = Rev::from_hash(&patch.from.hash);
            let route = self.session.engine.revisions.route(
                &snapshot.target.real,
                then,
                snapshot.rev,
                &text.lines,
            )?;
            let map = |(hunk, _): &(&Hunk, _)| {
                text.lines
                    .range(route.map(Span::Region(hunk.region)).ok()?.region(route.extent))
                    .ok()
            };
            let ranges: Vec<_> = hunks.iter().map(map).collect::<Option<_>>()?;
            let ranges = ranges
                .iter()
                .flat_map(|range| [range.start, range.end])
                .is_sorted()
                .then(|| text.byte_ranges(ranges.into_iter()))?;
            let start = |(range, (hunk, bytes)): (std::ops::Range<usize>, &(&Hunk, Bytes))| {
                whole[range.start..].starts_with(hunk.text(bytes)).then_some(range.start)
            };
            ranges.into_iter().zip(hunks).map(start).collect()
        };
        as_anchors().or_else(|| {
            hunks.iter().map(|(hunk, bytes)| hunk.find(bytes, patch.from.size, whole)).collect()
        })
    }
}
