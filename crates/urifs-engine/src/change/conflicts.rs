//! What a caller is told when an edit does not fit the text, so that the next try can be right.

use urifs_api::clip;
use urifs_scheme::{Cause, Problem};
use urifs_text::{EditError, Nearest, Region, Scope};

use super::splicing::TextEdit;
use crate::{
    anchors::with_excerpt,
    content::{Document, Snapshot},
};

/// How many places or pairs a sentence names. The problem's members have them all.
const NAMED: usize = 20;

/// Says which of a batch's edits a problem is about.
pub(super) fn in_edit(index: Option<usize>, mut problem: Problem) -> Problem {
    let Some(index) = index else { return problem };
    problem.detail = format!("edits[{index}]: {}", problem.detail);
    problem.with("edit", index)
}

pub(super) fn conflict(
    snapshot: &Snapshot,
    document: &Document,
    edits: &[&TextEdit],
    error: EditError,
) -> Problem {
    let (name, rev) = (snapshot.name(), snapshot.rev);
    let within = |edit: usize| {
        edits[edit].anchor.map_or(name.clone(), |anchor| format!("`{anchor}` of {name}"))
    };
    let (edit, problem) = match error {
        EditError::Range { edit, error } => {
            let scope = edits[edit].anchor.map_or(Scope::ALL, |anchor| anchor.scope);
            (Some(edit), snapshot.out_of_range(scope, &error, document.extent().lines, "line"))
        }
        EditError::Absent { edit, nearest: None } => {
            let detail = format!(
                "`old` does not occur in {}, nor does anything like it; READ the text \
                 and copy it exactly.",
                within(edit)
            );
            (Some(edit), Cause::OldAbsent.because(detail))
        }
        EditError::Absent { edit, nearest: Some(Nearest { region, at, expected, found }) } => {
            let detail = format!(
                "`old` does not occur in {}. The nearest text is at `{region}@{rev}`; at \
                 line {}, column {} it has {} where `old` has {}. \
                 Copy it exactly, or edit by scope.",
                within(edit),
                at.line,
                at.column,
                spell(found),
                spell(expected)
            );
            let problem = Cause::OldAbsent.because(detail).with("nearest", region.to_string());
            let excerpt = snapshot.excerpt(
                document,
                region.start.line.max(at.line.saturating_sub(5)),
                region.last_line(),
            );
            (Some(edit), excerpt.map_or(problem.clone(), |excerpt| with_excerpt(problem, &excerpt)))
        }
        EditError::Ambiguous { edit, places, more } => {
            let places: Vec<_> = places.iter().map(Region::to_string).collect();
            let (count, over) = (places.len(), if more { "over " } else { "" });
            let detail = format!(
                "`old` occurs {over}{count} times in {}, at {}{}. Make it longer, give \
                 one of these as `scope` with `@{rev}`, or set `all`.",
                within(edit),
                places[..count.min(NAMED)].join(" and "),
                if count > NAMED { " and more" } else { "" }
            );
            (Some(edit), Cause::OldAmbiguous.because(detail).with("places", places))
        }
        EditError::Overlap(pairs) if edits[0].index.is_none() => {
            let detail = format!(
                "The destination lies within the text that moves in {name}; choose one outside it."
            );
            (pairs.first().map(|pair| pair.0), Cause::Overlap.because(detail))
        }
        EditError::Overlap(pairs) => {
            let index = |edit: usize| edits[edit].index.unwrap_or(edit);
            (
                None,
                overlap(&name, pairs.into_iter().map(|(a, b)| vec![index(a), index(b)]).collect()),
            )
        }
        EditError::TooMany(most) => {
            return Cause::TooLarge.because(format!(
                "That is over {most} replacements in {name}; take a `scope` at a time."
            ));
        }
        EditError::Unencodable { encoding, character } => {
            return unencodable(&name, encoding, character);
        }
    };
    in_edit(edit.and_then(|edit| edits[edit].index), problem.with("rev", rev.to_string()))
}

/// The 422 for new text that an entry's encoding cannot hold.
pub(super) fn unencodable(name: &str, encoding: &str, character: Option<char>) -> Problem {
    let what =
        character.map_or("this text beside the damaged bytes there".into(), |c| spell(Some(c)));
    Cause::Unencodable.because(format!(
        "{name} is in {encoding}, which cannot hold {what}; use other text, or convert \
         the file first."
    ))
}

/// The 409 for pairs of a batch's edits, by their indexes.
pub(super) fn overlap(name: &str, pairs: Vec<Vec<usize>>) -> Problem {
    let named: Vec<_> =
        pairs.iter().map(|pair| format!("edits[{}] and edits[{}]", pair[0], pair[1])).collect();
    let detail = format!(
        "These overlap in {name}: {}. Merge each pair into one edit.",
        clip(&named.join("; "), 0, 2000)
    );
    Cause::Overlap.because(detail).with("pairs", pairs)
}

/// Names a character so that one that cannot be seen is recognised.
fn spell(character: Option<char>) -> String {
    let Some(c) = character else { return "nothing more".into() };
    let name = match c {
        '\t' => "a tab".into(),
        ' ' => "a space".into(),
        '\u{A0}' => "a no-break space".into(),
        '\n' => "a line ending".into(),
        _ => format!("`{}`", c.escape_debug()),
    };
    format!("{name} (U+{:04X})", u32::from(c))
}
