//! Plans edits of parts of one entry's text.

use urifs_api::Action;
use urifs_journal::{Draft, Side};
use urifs_scheme::{Base, Cause, Change, Channel, Content, Result, Splice};
use urifs_text::{Anchor, Edit, Edited, Purpose, Rev, Scope, Span, Text};

use super::{
    conflicts::{conflict, in_edit},
    diff::CONTEXT,
    plan::{Aim, Plan, Revision},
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

        self.add_splices(snapshot, text, base, edited)
    }

    /// `text` is that of the base's range.
    pub(super) fn add_splices(
        &mut self,
        snapshot: &Snapshot,
        text: &Text,
        base: Base,
        edited: Edited,
    ) -> Result<()> {
        self.show_splices(snapshot.target, &text.lines, &edited);
        let splices = edited.splices.iter().map(|(range, bytes)| (range.clone(), &bytes[..]));
        let bytes = urifs_text::splice(text.bytes(), splices);
        let end = base.range.start + bytes.len() as u64;
        let after = Base {
            size: base.size - base.range.end + end,
            range: base.range.start..end,
            hash: blake3::hash(&bytes).into(),
        };
        let draft = self.draft(text, &edited, [base.clone(), after.clone()], &bytes);
        let Edited { splices, shifts, changes, lines, .. } = edited;
        let excerpts = self.excerpts(&lines, &changes);

        let mut warning = None;
        let revision = if base.size.max(after.size) <= LARGE {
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
            let rev = Rev::from_hash(&after.hash);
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
        let offset = |at: usize| base.range.start + at as u64;
        let splices = splices
            .into_iter()
            .map(|(range, bytes)| Splice {
                range: offset(range.start)..offset(range.end),
                bytes: bytes.into(),
            })
            .collect();
        let change = Change::Splice {
            path: snapshot.target.real.path.clone(),
            expected: snapshot.entry.version.clone(),
            channel: snapshot.channel.name.to_string(),
            base,
            splices,
        };
        self.add(snapshot.target, Some(&snapshot.entry), change, draft)?;
        let entry = self.report(snapshot.target, Action::Changed, revision);
        (entry.changes, entry.excerpts, entry.warning) = (changes, excerpts, warning);
        Ok(())
    }

    /// The patch that takes the edit back, or for a proposal the one that makes it.
    fn draft(
        &self,
        text: &Text,
        edited: &Edited,
        [before, after]: [Base; 2],
        bytes: &[u8],
    ) -> Option<Draft> {
        if self.aim == Aim::Rollback {
            return None;
        }
        let mut old = Side { base: before, bytes: text.bytes(), places: Vec::new() };
        let (mut new, mut growth) = (Side { base: after, bytes, places: Vec::new() }, 0);
        for ((range, put), (in_old, in_new)) in edited.splices.iter().zip(&edited.ranges) {
            let start = range.start.saturating_add_signed(growth);
            growth += put.len() as isize - range.len() as isize;
            old.places.push((range.clone(), text.lines.region(in_old)));
            new.places.push((start..start + put.len(), edited.lines.region(in_new)));
        }
        Some(if self.aim == Aim::Proposal { Draft::new(old, new) } else { Draft::new(new, old) })
    }
}
