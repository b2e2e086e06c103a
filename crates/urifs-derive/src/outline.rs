//! The parts of a text that a reader may want to go to: sections and symbols.

mod label;
mod markdown;
mod restructured_text;
mod roles;
mod symbols;
mod unplaced;

use std::ops::Range;

pub use markdown::markdown;
pub use restructured_text::restructured_text;
pub use symbols::symbols;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Item {
    /// The bytes of a heading's whole section or of a symbol's whole definition.
    pub range: Range<usize>,
    /// 0 at the top.
    pub depth: usize,
    /// One line.
    pub label: String,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Heading {
    pub start: usize,
    /// 1 at the top.
    pub level: usize,
    pub title: String,
}

/// Headings in order, as sections of a text of that length. A section runs to the next heading of
/// the same or a higher level. All have depth 0, as the `#`s of a label show its level.
pub fn sections(headings: Vec<Heading>, length: usize) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::with_capacity(headings.len());
    let mut open: Vec<(usize, usize)> = Vec::new();
    for Heading { start, level, title } in headings {
        while let Some((_, index)) = open.pop_if(|(outer, _)| *outer >= level) {
            items[index].range.end = start;
        }
        open.push((level, items.len()));
        let label = label::one_line(&format!("{} {title}", "#".repeat(level)));
        items.push(Item { range: start..length, depth: 0, label });
    }
    items
}
