//! Which separator a text has.

use super::{Field, Records};
use crate::{Error, Result};

/// The first records under one separator.
struct Reading<'t> {
    separator: u8,
    sample: Vec<Vec<Field<'t>>>,
    /// The most usual number of fields, and how many records have it.
    width: usize,
    regular: usize,
}

impl<'t> Reading<'t> {
    fn of(records: &Records<'t>) -> Self {
        let sample = records.sample();
        let mut widths: Vec<_> = sample.iter().map(Vec::len).collect();
        widths.sort_unstable();
        let counts = widths.chunk_by(usize::eq).map(|same| (same.len(), same[0]));
        let (regular, width) = counts.max().unwrap_or_default();
        Self { separator: records.separator, sample, width, regular }
    }

    fn splits_first_record(&self) -> bool {
        self.sample.first().is_some_and(|first| first.len() > 1)
    }

    /// Whether the rival's separator is only where values have it anyway: in quotes, in a number,
    /// as punctuation or as padding.
    fn explains(&self, rival: &Self, text: &str) -> bool {
        let is_explained = |field: &[u8], at: usize| {
            let (before, after) = (field[..at].last(), field.get(at + 1));
            match field[at] {
                b'\t' => {
                    field[..at].trim_ascii_end().is_empty()
                        || field[at..].trim_ascii_start().is_empty()
                }
                b',' if before.is_some_and(u8::is_ascii_digit) => {
                    after.is_some_and(|after| after.is_ascii_digit() || *after == b' ')
                }
                _ => after == Some(&b' '),
            }
        };
        let fields = self.sample.iter().flatten().map(|field| text[field.span.clone()].as_bytes());
        (self.width >= rival.width || self.splits_first_record())
            && fields.filter(|field| !field.starts_with(b"\"")).all(|field| {
                // One tab stands for its run, which keeps this linear.
                let repeats = |at: usize| field[at] == b'\t' && field[..at].ends_with(b"\t");
                (0..field.len()).all(|at| {
                    field[at] != rival.separator || repeats(at) || is_explained(field, at)
                })
            })
    }
}

/// The records under the separator that makes the most regular table, and that table's width.
/// The first of `separators` is the one that the format is named for.
pub(super) fn choose(text: &str, separators: [u8; 3]) -> Result<(Records<'_>, usize)> {
    let records = |separator, at| Records { text, at, separator, is_spaced: false };
    // Excel reads and writes this line.
    if let [b's', b'e', b'p', b'=', separator @ ..0x80, b'\r' | b'\n', ..] = *text.as_bytes() {
        return Ok((records(separator, 6), Reading::of(&records(separator, 6)).width));
    }
    let readings = separators.map(|separator| Reading::of(&records(separator, 0)));
    let tables = || readings.iter().filter(|reading| reading.width > 1);
    let most = tables().map(|reading| reading.regular).max();
    let tied = || tables().filter(|reading| Some(reading.regular) == most);
    let merit = |reading: &Reading| {
        let is_tab = reading.separator == b'\t';
        let mut rivals = tied().filter(|rival| rival.separator != reading.separator);
        (
            is_tab && separators[0] == b'\t',
            rivals.all(|rival| reading.explains(rival, text)),
            is_tab,
            reading.width,
            reading.splits_first_record(),
        )
    };
    let mut ranked: Vec<_> = tied().map(|reading| (merit(reading), reading)).collect();
    ranked.sort_by_key(|(merit, _)| *merit);
    match ranked[..] {
        [.., (second, _), (first, best)] if first == second => Err(Error::syntax(
            best.sample[0][0].span.start,
            "commas and semicolons make equally good tables; name the separator in a first \
             line `sep=,` or `sep=;`",
        )),
        [.., (_, best)] => Ok((records(best.separator, 0), best.width)),
        // Most rows may be short of fields while the header has them all.
        [] => {
            let first = text.trim_start().lines().next().unwrap_or_default().as_bytes();
            let in_header = separators.into_iter().find(|separator| first.contains(separator));
            Ok((records(in_header.unwrap_or(separators[0]), 0), 1))
        }
    }
}
