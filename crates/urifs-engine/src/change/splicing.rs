//! Plans edits of parts of one entry's text.

use std::ops::Range;

use urifs_api::Action;
use urifs_scheme::{Base, Bytes, Cause, Change, Channel, Content, Result, Splice};
use urifs_text::{Anchor, Edit, Edited, Purpose, Rev, Scope, Span, Text};

use super::{
    conflicts::{conflict, in_edit},
    diff::CONTEXT,
    plan::{Plan, Revision},
};
use crate::{
    Session,
    anchors::Anchors,
    content::{Body, Document, LARGE, MOST_HELD, Snapshot},
    revisions::OwnEdit,
    target::Target,
};

/// One edit of a text, as the caller gave it.
#[derive(Clone, Default)]
pub(super) struct TextEdit {
    /// Its index in the request's `edits`, if the request has them.
    pub index: Option<usize>,
    pub anchor: Option<Anchor>,
    pub old: Option<String>,
    pub all: bool,
    pub content: String,
    pub verbatim: bool,
}

impl Session {
    /// Whether the scheme and the caller's tier allow a write to a part of the target.
    pub(super) fn check_scoped_write(&self, target: &Target, edit: &TextEdit) -> Result<()> {
        self.check(target, urifs_scheme::Access::Write)?;
        let name = || self.name(&target.shown);
        match edit.anchor {
            _ if !target.manifest().text_edit_scopes => Err(Cause::Unsupported
                .because(format!("{} is only ever written whole; give `content` alone.", name()))),
            Some(Anchor { scope: scope @ (Scope::Range(..) | Scope::Region(_)), rev: None })
                if self.caller().is_model() && edit.old.is_none() =>
            {
                Err(Cause::AnchorNeeded.because(format!(
                    "Lines move, so a write to `{scope}` of {} needs its revision: \
                     `{scope}@REV`, with the REV that READ or FIND \
                     showed after the path. Or give `old`.",
                    name()
                )))
            }
            _ => Ok(()),
        }
    }
}

impl Plan<'_> {
    pub fn splice(
        &mut self,
        snapshot: &Snapshot,
        document: &Document,
        edits: &[&TextEdit],
    ) -> Result<()> {
        self.check_mode(snapshot.target, Some(&snapshot.entry))?;
        let mut anchors = Anchors::new(snapshot, document);
        let mut placed = Vec::with_capacity(edits.len());
        for edit in edits {
            let span = edit.anchor.map(|anchor| anchors.span(anchor, Purpose::Write)).transpose();
            let span = span.map_err(|problem| in_edit(edit.index, problem))?;
            placed.push(Edit {
                span,
                old: edit.old.as_deref(),
                all: edit.all,
                content: &edit.content,
                verbatim: edit.verbatim,
            });
        }
        snapshot.remember(document);

        let (window, part);
        let (text, base) = match (document, &snapshot.body) {
            (Document::Held(text), &Body::Held { hash, .. }) => {
                (text, Base { size: snapshot.size(), range: 0..snapshot.size(), hash })
            }
            (Document::Held(_), Body::Large { .. }) => {
                unreachable!("a held document comes from held bytes")
            }
            (Document::Large(survey), _) => {
                let regions = placed.iter().map(|edit| {
                    edit.span.unwrap_or(Span::Lines(1, survey.extent.lines)).region(survey.extent)
                });
                let (first, last) = regions.fold((u64::MAX, 0), |(first, last), at| {
                    (first.min(at.start.line), last.max(at.end.line))
                });
                let (first_line, range) =
                    survey.around(first.saturating_sub(CONTEXT + 1).max(1), last + CONTEXT);
                if range.end - range.start > MOST_HELD {
                    let name = snapshot.name();
                    return Err(Cause::TooLarge.because(format!(
                        "These edits span over 1 GiB of {name}; give each a `scope`, and \
                         send distant ones apart."
                    )));
                }
                window = snapshot.reader.range(range.clone()).map_err(snapshot.unreadable())?;
                part = Text::part(&window, survey.encoding, survey.breaks, first_line);
                (&part, Base { size: snapshot.size(), range, hash: blake3::hash(&window).into() })
            }
        };
        let edited =
            text.edit(&placed).map_err(|error| conflict(snapshot, document, edits, error))?;
        if edited.splices.is_empty() {
            self.report(
                snapshot.target,
                Action::Unchanged,
                Revision::Known { rev: snapshot.rev, lines: None, edit: None },
            );
            return Ok(());
        }
        self.show_text(snapshot.target, Some(&text.lines), Some(&edited.lines));
        self.add_splices(snapshot, text, base, edited)
    }

    fn add_splices(
        &mut self,
        snapshot: &Snapshot,
        text: &Text,
        base: Base,
        edited: Edited,
    ) -> Result<()> {
        let Edited { splices, shifts, changes, lines } = edited;
        let (mut forward, mut backward, mut growth) = (Vec::new(), Vec::new(), 0i64);
        for (range, bytes) in splices {
            let old = Bytes::copy_from_slice(&text.bytes()[range.clone()]);
            let range = base.range.start + range.start as u64..base.range.start + range.end as u64;
            let start = range.start.saturating_add_signed(growth);
            growth += bytes.len() as i64 - old.len() as i64;
            backward.push(Splice { range: start..start + bytes.len() as u64, bytes: old });
            forward.push(Splice { range, bytes: bytes.into() });
        }
        let (size, excerpts) =
            (base.size.saturating_add_signed(growth), self.excerpts(&lines, &changes));

        let mut warning = None;
        let revision = if base.size.max(size) <= LARGE {
            let within = |range: &Range<u64>| range.start as usize..range.end as usize;
            let bytes = urifs_text::splice(
                text.bytes(),
                forward.iter().map(|splice| (within(&splice.range), &*splice.bytes)),
            );
            // New text can change how the whole is read, as a BOM or a first LF does. The splices
            // then say nothing about lines and columns.
            let reread = Text::decode(&bytes, snapshot.charset());
            let same = reread.as_ref().is_some_and(|reread| reread.as_str() == lines.as_str());
            let (was, now) = (
                text.encoding().name(),
                reread.map_or("binary", |reread| reread.encoding().name()),
            );
            warning = (!same && was != now).then(|| {
                format!("It was written as {was}, and its new bytes are taken for {now}.")
            });
            let exact = same && lines.breaks() == text.lines.breaks();
            let rev = Rev::of(&bytes);
            let before =
                Channel { content: Content::from(snapshot.whole()?), ..snapshot.channel.clone() };
            let breakage = self.session.breakage(snapshot.target, &before, &bytes.into());
            warning = warning.into_iter().chain(breakage).reduce(|one, other| one + " " + &other);
            let edit =
                exact.then(|| OwnEdit { from: snapshot.rev, to: rev, shifts: shifts.into() });
            Revision::Known { rev, lines: exact.then_some(lines), edit }
        } else {
            Revision::Read
        };
        let change = |base, splices| Change::Splice {
            path: snapshot.target.real.path.clone(),
            expected: snapshot.entry.version.clone(),
            channel: snapshot.channel.name.to_string(),
            base,
            splices,
        };
        let after = Base { size, range: 0..0, hash: blake3::hash(b"").into() };
        self.add(
            snapshot.target,
            Some(&snapshot.entry),
            change(base, forward),
            Some(change(after, backward)),
        )?;
        let entry = self.report(snapshot.target, Action::Changed, revision);
        (entry.changes, entry.excerpts, entry.warning) = (changes, excerpts, warning);
        Ok(())
    }
}
