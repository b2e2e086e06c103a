//! Carries text out of a scope, into a scope, or both.

use urifs_scheme::{Bytes, Cause, Kind, Result};
use urifs_text::{Anchor, Breaks, Extent, Purpose, Scope, Text};

use super::{Transfer, for_extract, is_same};
use crate::{
    anchors::Anchors,
    change::{plan::Plan, splicing::TextEdit, tree::Tree, whole::entry_for},
    content::{Document, MOST_HELD, Snapshot},
};

/// What a scope selects.
enum Piece {
    Text(String),
    /// Bytes that are no text, or that decoding would change.
    Bytes(Bytes),
}

impl Transfer<'_> {
    pub(super) fn text(&self, plan: &mut Plan) -> Result<()> {
        let Self { session, request, from, to, moves } = self;
        let [from_scope, to_scope] = [&request.from_scope, &request.to_scope]
            .map(|scope| scope.as_ref().map(|scope| scope.0));
        let removal = TextEdit { anchor: from_scope, ..TextEdit::default() };
        let mut insertion = TextEdit { anchor: to_scope, ..TextEdit::default() };
        if *moves && from_scope.is_some() {
            session.check_scoped_write(from, &removal)?;
        }
        let (stamp, found) = (session.engine.revisions.stamp(), session.prepare(to)?);
        let source = session.snapshot(from)?;
        let document =
            if *moves || to_scope.is_some() { Some(source.text()?) } else { source.document()? };
        let piece = piece(
            &source,
            document.as_ref(),
            from_scope,
            if *moves { Purpose::Write } else { Purpose::Read },
        )?;
        let same = found.as_ref().is_some_and(|found| is_same((from, &source.entry), (to, found)));

        match (to_scope, found) {
            (Some(_), Some(found)) => {
                session.check_scoped_write(to, &insertion)?;
                let Piece::Text(text) = piece else {
                    let name = source.name();
                    return Err(Cause::Unencodable.because(format!(
                        "That text of {name} has bytes that its encoding does not \
                         allow; carry it to a new entry."
                    )));
                };
                // In a text that has LFs a CR ends no line, so lines must arrive as lines.
                insertion.content = match document.as_ref().map(Document::breaks) {
                    Some(Breaks::Cr) => text.replace('\r', "\n"),
                    _ => text,
                };
                if let Some(document) = document.as_ref().filter(|_| same) {
                    return self.within_one_entry(plan, &source, document, &removal, &insertion);
                }
                let destination = session.snapshot_of(to, found, stamp)?;
                plan.splice(&destination, &destination.text()?, &[&insertion])?;
            }
            (None, _) if same && *moves => {
                return Err(Cause::IntoItself
                    .because(format!("To move text within {}, give `to_scope`.", source.name())));
            }
            (Some(anchor), None)
                if anchor.rev.is_some()
                    || anchor
                        .scope
                        .span(Extent { lines: 0, terminated: true }, Purpose::Write)
                        .is_err() =>
            {
                return Err(session.absent(to));
            }
            (_, found) => {
                let bytes = match piece {
                    _ if from_scope.is_none() => source.channel.content.clone(),
                    Piece::Text(text) => session.encode_for(to, text)?.into(),
                    Piece::Bytes(bytes) => bytes.into(),
                };
                let mut entry = entry_for(to, bytes);
                entry.attributes = for_extract(source.entry.attributes);
                plan.put_named(to, found.as_ref(), entry, || self.may_overwrite(to))?;
            }
        }
        plan.at_source = true;
        match document.filter(|_| *moves) {
            None => Ok(()),
            Some(document) if from_scope.is_some() => plan.splice(&source, &document, &[&removal]),
            Some(_) => self.remove_source(plan, &source),
        }
    }

    fn within_one_entry(
        &self,
        plan: &mut Plan,
        source: &Snapshot,
        document: &Document,
        removal: &TextEdit,
        insertion: &TextEdit,
    ) -> Result<()> {
        if !self.moves {
            return plan.splice(source, document, &[insertion]);
        }
        let mut anchors = Anchors::new(source, document);
        let mut span = |edit: &TextEdit| {
            edit.anchor.map(|anchor| anchors.span(anchor, Purpose::Write)).transpose()
        };
        match (span(removal)?, span(insertion)?) {
            (Some(from), Some(to)) if from != to => {
                plan.splice(source, document, &[removal, insertion])
            }
            _ => self.leave_alone(plan, &Kind::Entry),
        }
    }

    /// Removes an entry all of whose text has gone into another.
    fn remove_source(&self, plan: &mut Plan, source: &Snapshot) -> Result<()> {
        let Self { session, from, .. } = self;
        let named = session.resolve_address(
            &from.scheme,
            from.shown.clone(),
            urifs_policy::Follow::NotLast,
        )?;
        if named.real != from.real {
            return Err(Cause::WrongKind.because(format!(
                "{} is a link, which MOVE never follows; name the entry itself.",
                source.name()
            )));
        } else if source.entry.channels.len() > 1 {
            return Err(Cause::ChannelLoss.because(format!(
                "{} has channels that text cannot carry; COPY it instead.",
                source.name()
            )));
        }
        plan.remove(from, &source.entry, &Tree::new())
    }
}

fn piece(
    source: &Snapshot,
    document: Option<&Document>,
    anchor: Option<Anchor>,
    purpose: Purpose,
) -> Result<Piece> {
    let anchor = anchor.unwrap_or(Anchor { scope: Scope::ALL, rev: None });
    let hold = |range: std::ops::Range<u64>| match range.end - range.start {
        ..=MOST_HELD => source.reader.range(range).map_err(source.unreadable()),
        _ => Err(Cause::TooLarge.because(format!(
            "A scope carries at most 1 GiB; copy {} whole, or in parts.",
            source.name()
        ))),
    };
    let Some(document) = document else {
        return Ok(Piece::Bytes(hold(source.byte_range(anchor)?)?));
    };
    let mut anchors = Anchors::new(source, document);
    // `0` and `-1` select nothing, and the READ's problem says what to use.
    let purpose =
        if matches!(anchor.scope, Scope::Start | Scope::End) { Purpose::Read } else { purpose };
    let region = anchors.span(anchor, purpose)?.region(anchors.extent);
    let (window, part);
    let text = match document {
        Document::Held(text) => text,
        Document::Large(survey) => {
            let (first_line, range) = survey.around(region.start.line, region.end.line);
            window = hold(range)?;
            part = Text::part(&window, survey.encoding, survey.breaks, first_line);
            &part
        }
    };
    let range = text
        .lines
        .range(region)
        .map_err(|error| source.out_of_range(anchor, &error, anchors.extent.lines, "line"))?;
    let selected = &text.as_str()[range.clone()];
    let raw = &text.bytes()[text.byte_ranges([range].into_iter()).remove(0)];
    if selected.contains(char::REPLACEMENT_CHARACTER) && !text.encoding().is_valid(raw) {
        return Ok(Piece::Bytes(Bytes::copy_from_slice(raw)));
    }
    Ok(Piece::Text(selected.into()))
}
