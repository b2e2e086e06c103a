//! Turns edits of one text into splices of its bytes.

use std::{cell::OnceCell, collections::HashSet, ops::Range};

use crate::{
    Breaks, EditError, Encoding, Extent, Flat, Lines, Position, Region, Scope, Shift, Span, Text,
    nearest::nearest, occurrences::occurrences,
};

/// How many places of an ambiguous `old`, or pairs of overlapping edits, an error lists.
const LISTED: usize = 1000;
const MOST_REPLACEMENTS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Edit<'a> {
    /// `None` is the whole text.
    pub span: Option<Span>,
    /// Not empty.
    pub old: Option<&'a str>,
    pub all: bool,
    pub content: &'a str,
    pub verbatim: bool,
}

/// Ranges of the old bytes, in order and apart, each with what replaces it.
type Splices = Vec<(Range<usize>, Vec<u8>)>;

pub struct Edited {
    pub splices: Splices,
    /// For each splice, its range in the old text and in the new.
    pub ranges: Vec<(Range<usize>, Range<usize>)>,
    pub shifts: Vec<Shift>,
    /// The scopes that the new text has in `lines`.
    pub changes: Vec<Scope>,
    pub lines: Lines<'static>,
}

/// Applies splices that are in order, apart and inside `bytes`.
pub fn splice<'a>(
    bytes: &[u8],
    splices: impl Iterator<Item = (Range<usize>, &'a [u8])> + Clone,
) -> Vec<u8> {
    let added: usize = splices.clone().map(|(_, new)| new.len()).sum();
    let (mut spliced, mut kept) = (Vec::with_capacity(bytes.len() + added), 0);
    for (range, new) in splices {
        spliced.extend(&bytes[kept..range.start]);
        spliced.extend(new);
        kept = range.end;
    }
    spliced.extend(&bytes[kept..]);
    spliced
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Exact,
    Lines,
    /// New lines before the first.
    Prepended,
    /// New lines after the last.
    Appended,
}

struct Replacement {
    edit: usize,
    range: Range<usize>,
    new: String,
    shape: Shape,
}

impl Replacement {
    fn is_insertion(&self) -> bool {
        self.range.is_empty() && self.shape != Shape::Lines
    }
}

impl Text<'_> {
    /// Plans edits that all address this text as it is now. No splices means no change.
    pub fn edit(&self, edits: &[Edit]) -> Result<Edited, EditError> {
        let extent = self.lines.extent();
        let (mut replacements, mut searches, flat) = (Vec::new(), HashSet::new(), OnceCell::new());
        for (index, edit) in edits.iter().enumerate() {
            if edit.old.is_none() || searches.insert(edit) {
                replacements.extend(place(&self.lines, &flat, extent, index, edit)?);
            }
            if replacements.len() > MOST_REPLACEMENTS {
                return Err(EditError::TooMany(MOST_REPLACEMENTS));
            }
        }
        // Stable, so that insertions at one point keep their order. They precede a range there.
        // The end of a last line that has no ending shares its offset with the point after it.
        replacements.sort_by_key(|replacement| {
            let starts_a_line = replacement.shape == Shape::Appended && !extent.terminated;
            (replacement.range.start, starts_a_line, !replacement.is_insertion())
        });
        let mut replacements = reconcile(replacements)?;
        replacements
            .retain(|replacement| self.as_str()[replacement.range.clone()] != replacement.new);
        let (lines, placed) = assemble(&self.lines, &mut replacements);
        // Edits can cancel out, as those of a line that moves to where it is.
        if lines.as_str() == self.as_str() {
            replacements.clear();
        }

        let mut shifts = Vec::with_capacity(placed.len());
        let mut changes = Vec::with_capacity(placed.len());
        for (replacement, range) in replacements.iter().zip(&placed) {
            // New text can meet a CR or an LF that was there, and no scope splits the CRLF they form.
            let whole = |at: usize| {
                let bytes = lines.as_str().as_bytes();
                at - usize::from(bytes[..at].ends_with(b"\r") && bytes[at..].starts_with(b"\n"))
            };
            let new = lines.region(&(whole(range.start)..whole(range.end)));
            let old = match replacement.shape {
                // The last line is untouched even where it gains an ending.
                Shape::Appended => Region::point(Position::line_start(extent.lines + 1)),
                _ => self.lines.region(&replacement.range),
            };
            shifts.push(Shift { old, new_end: lines.position(range.end) });
            changes.push(
                match replacement.shape != Shape::Exact
                    && !range.is_empty()
                    && new.start.column == 1
                {
                    true => Scope::Range(new.start.line as i64, new.last_line() as i64),
                    false => Scope::Region(new),
                },
            );
        }
        shifts.sort_by_key(|shift| shift.old.start);
        let splices = self.encode(&replacements, &lines)?;
        // With the ending that a last line gains, as the splice has it.
        let sides = |(Replacement { range, new, .. }, placed): (_, Range<usize>)| {
            (range, placed.end - new.len()..placed.end)
        };
        let ranges = replacements.into_iter().zip(placed).map(sides).collect();
        Ok(Edited { splices, ranges, shifts, changes, lines })
    }

    fn encode(&self, replacements: &[Replacement], expected: &Lines) -> Result<Splices, EditError> {
        let encoding = self.encoding();
        let unencodable =
            |character| EditError::Unencodable { encoding: encoding.name(), character };
        let ranges =
            self.byte_ranges(replacements.iter().map(|replacement| replacement.range.clone()));
        let mut splices = Vec::with_capacity(ranges.len());
        for (range, replacement) in ranges.into_iter().zip(replacements) {
            splices.push((
                range,
                encoding.encode(&replacement.new).map_err(|c| unencodable(Some(c)))?,
            ));
        }
        // Legacy encoders write some characters as look-alikes, and a damaged byte can swallow its
        // new neighbour. Either would store other text than was asked for.
        if encoding != Encoding::UTF_8 {
            let bytes =
                splice(self.bytes(), splices.iter().map(|(range, new)| (range.clone(), &new[..])));
            let decoded = encoding.decode(&bytes[self.bom()..]);
            if decoded != expected.as_str() {
                let mut pairs = expected.as_str().chars().zip(decoded.chars());
                let lost = pairs.find(|(wanted, got)| wanted != got).map(|(wanted, _)| wanted);
                return Err(unencodable(lost.filter(|lost| *lost != char::REPLACEMENT_CHARACTER)));
            }
        }
        Ok(splices)
    }
}

/// The ranges that one edit replaces, and the text for each. `whole` keeps the flat form of the whole
/// text for the next edit.
fn place<'t>(
    lines: &'t Lines,
    whole: &OnceCell<Flat<'t>>,
    extent: Extent,
    index: usize,
    edit: &Edit,
) -> Result<Vec<Replacement>, EditError> {
    let (text, breaks) = (lines.as_str(), lines.breaks());
    let range = match edit.span {
        Some(span) => lines
            .range(span.region(extent))
            .map_err(|error| EditError::Range { edit: index, error })?,
        None => 0..text.len(),
    };
    let mut endings = Endings { text, breaks, known: None };
    let mut replace = |range: Range<usize>, shape| {
        let new = endings.fit(edit, range.clone(), shape, extent.terminated);
        Replacement { edit: index, range, new, shape }
    };
    let Some(old) = edit.old else {
        let shape = match edit.span {
            Some(Span::Region(_)) => Shape::Exact,
            Some(Span::Start) if !text.is_empty() => Shape::Prepended,
            Some(Span::Start | Span::End) => Shape::Appended,
            Some(Span::Lines(..)) | None => Shape::Lines,
        };
        return Ok(vec![replace(range, shape)]);
    };
    let most = if edit.all { MOST_REPLACEMENTS + 1 } else { LISTED + 1 };
    let part = OnceCell::new();
    let flat = if edit.span.is_none() { whole } else { &part };
    let found =
        occurrences(&text[range.clone()], flat, breaks, old, edit.verbatim, !edit.all, most);
    let found = found.into_iter().map(|found| range.start + found.start..range.start + found.end);
    match found.len() {
        0 => Err(EditError::Absent { edit: index, nearest: nearest(lines, range.clone(), old) }),
        count if count == 1 || edit.all => {
            Ok(found.map(|found| replace(found, Shape::Exact)).collect())
        }
        count => {
            let places = found.take(LISTED).map(|found| lines.region(&found)).collect();
            Err(EditError::Ambiguous { edit: index, places, more: count > LISTED })
        }
    }
}

/// The line endings in use at places of a text, asked for in order.
struct Endings<'a> {
    text: &'a str,
    breaks: Breaks,
    /// The last answer, and the offset before which it holds.
    known: Option<(&'a str, usize)>,
}

impl<'a> Endings<'a> {
    /// The ending of the line that holds `at`, else that of the line before, else LF.
    fn at(&mut self, at: usize) -> &'a str {
        if let Some((ending, _)) = self.known.filter(|(_, until)| at < *until) {
            return ending;
        }
        let until = self.breaks.line_end(self.text, at);
        let ending =
            match self.breaks.split(&self.text[..self.breaks.line_start(self.text, until)]).1 {
                "" => "\n",
                ending => ending,
            };
        self.known = Some((ending, until));
        ending
    }

    /// The edit's content with the endings of the place that it replaces. The Nth bare LF takes
    /// the Nth replaced ending, so lines written back unchanged keep their own.
    fn fit(&mut self, edit: &Edit, range: Range<usize>, shape: Shape, terminated: bool) -> String {
        let replaced = &self.text[range.clone()];
        let last = self.breaks.split(replaced).1;
        let endings = self.breaks.lines(replaced).map(|line| self.breaks.split(line).1);
        let endings: Vec<_> = endings.filter(|ending| !ending.is_empty()).collect();
        let mut new = String::with_capacity(edit.content.len() + 2);
        let mut lines = Breaks::Lf.lines(edit.content).enumerate().peekable();
        while let Some((index, line)) = lines.next() {
            let (line, ending) = Breaks::Lf.split(line);
            new.push_str(line);
            new.push_str(match endings.get(index).or(endings.last()) {
                // One LF would stop every CR of the text from ending a line.
                _ if ending.is_empty()
                    || edit.verbatim
                    || ending != "\n" && self.breaks == Breaks::Lf =>
                {
                    ending
                }
                _ if lines.peek().is_none() && !last.is_empty() => last,
                Some(replaced) => replaced,
                None => self.at(range.start),
            });
        }
        if !new.is_empty() && !new.ends_with(['\n', self.breaks.byte().into()]) {
            new.push_str(match shape {
                Shape::Lines => last,
                Shape::Prepended => self.at(range.start),
                Shape::Appended if terminated && !self.text.is_empty() => self.at(range.start),
                Shape::Appended | Shape::Exact => "",
            });
        }
        new
    }
}

/// Drops repeats of a replacement, and refuses every other overlap.
fn reconcile(sorted: Vec<Replacement>) -> Result<Vec<Replacement>, EditError> {
    let mut kept: Vec<Replacement> = Vec::with_capacity(sorted.len());
    let (mut open, mut pairs) = (Vec::<usize>::new(), Vec::new());
    for next in sorted {
        open.retain(|index| {
            kept[*index].range.end > next.range.start || kept[*index].range == next.range
        });
        if open.iter().any(|index| kept[*index].range == next.range && kept[*index].new == next.new)
        {
            continue;
        }
        let edits = open.iter().map(|index| kept[*index].edit);
        pairs.extend(edits.map(|edit| (edit.min(next.edit), edit.max(next.edit))));
        if pairs.len() > LISTED {
            break;
        }
        if !next.is_insertion() {
            open.push(kept.len());
        }
        kept.push(next);
    }
    pairs.sort_unstable();
    pairs.dedup();
    if pairs.is_empty() { Ok(kept) } else { Err(EditError::Overlap(pairs)) }
}

/// The new text, and where each replacement's own text lies in it. Appended lines get an ending
/// before them here, because whether they need one depends on the other replacements.
fn assemble(old: &Lines, replacements: &mut [Replacement]) -> (Lines<'static>, Vec<Range<usize>>) {
    let (text, breaks) = (old.as_str(), old.breaks());
    let added: usize = replacements.iter().map(|replacement| replacement.new.len() + 2).sum();
    let (mut new, mut kept) = (String::with_capacity(text.len() + added), 0);
    let mut placed = Vec::with_capacity(replacements.len());
    for replacement in replacements {
        new.push_str(&text[kept..replacement.range.start]);
        kept = replacement.range.end;
        let open = !new.is_empty() && !new.ends_with(['\n', breaks.byte().into()]);
        let joint = match replacement.shape {
            Shape::Appended if open => Endings { text, breaks, known: None }.at(kept),
            _ => "",
        };
        placed.push(new.len() + joint.len()..new.len() + joint.len() + replacement.new.len());
        replacement.new.insert_str(0, joint);
        new.push_str(&replacement.new);
    }
    new.push_str(&text[kept..]);
    let lines = match old.first_line() {
        1 => Lines::whole(new.into()),
        first => Lines::new(new.into(), breaks, first),
    };
    (lines, placed)
}
