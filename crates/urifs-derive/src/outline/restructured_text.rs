//! The section titles of reStructuredText.

use urifs_text::Breaks;

use super::{Heading, Item, sections};

/// Docutils accepts an adornment of this length even under a longer title.
const ALWAYS_LONG_ENOUGH: usize = 4;

/// The character of a title's adornment, and whether it is also above the title.
#[derive(Clone, Copy, PartialEq)]
struct Style {
    mark: u8,
    overlined: bool,
}

pub fn restructured_text(text: &str) -> Vec<Item> {
    let lines: Vec<&str> = Breaks::of(text).lines(text).collect();
    let (mut headings, mut styles) = (Vec::new(), Vec::new());
    let (mut rest, mut start) = (&lines[..], 0);
    // A literal block may be unindented, if each of its lines starts with the same punctuation.
    let mut literal_follows = false;
    while let [first, ..] = rest {
        let quote = first.chars().next().filter(|c| literal_follows && c.is_ascii_punctuation());
        let taken = if let Some(quote) = quote {
            rest.iter().take_while(|line| line.starts_with(quote)).count()
        } else if let Some((style, title)) = title(rest) {
            if !styles.contains(&style) {
                styles.push(style);
            }
            let level = styles.iter().take_while(|known| **known != style).count() + 1;
            headings.push(Heading { start, level, title: title.into() });
            2 + usize::from(style.overlined)
        } else if starts_paragraph(first) {
            rest.iter().take_while(|line| is_flush(line)).count()
        } else {
            1
        };
        let last = rest[taken - 1].trim_end();
        if !last.is_empty() {
            literal_follows = starts_paragraph(last) && last.ends_with("::");
        }
        start += rest[..taken].iter().map(|line| line.len()).sum::<usize>();
        rest = &rest[taken..];
    }
    sections(headings, text.len())
}

/// The title that `lines` start with.
fn title<'a>(lines: &[&'a str]) -> Option<(Style, &'a str)> {
    let (title, under, overlined) = match *lines {
        [over, title, under, ..] if adornment(over).is_some() && over.trim() == under.trim() => {
            (title.trim(), under, true)
        }
        [title, under, ..] if starts_paragraph(title) => (title.trim(), under, false),
        _ => return None,
    };
    let (mark, length) = adornment(under)?;
    let fits = length >= ALWAYS_LONG_ENOUGH || length >= title.chars().count();
    (fits && !title.is_empty()).then_some((Style { mark, overlined }, title))
}

/// The character and the length of a line that repeats one punctuation character.
fn adornment(line: &str) -> Option<(u8, usize)> {
    let line = line.trim_end().as_bytes();
    let mark = *line.first().filter(|mark| mark.is_ascii_punctuation())?;
    line.iter().all(|byte| *byte == mark).then_some((mark, line.len()))
}

fn is_flush(line: &str) -> bool {
    line.starts_with(|c: char| !c.is_whitespace())
}

/// Whether a line is text, rather than a transition, a directive, a list item or a line block.
fn starts_paragraph(line: &str) -> bool {
    let marked = matches!(line.split_whitespace().next(), Some(".." | "*" | "-" | "+" | "|"));
    let rule = adornment(line).is_some_and(|(_, length)| length >= ALWAYS_LONG_ENOUGH);
    is_flush(line) && !marked && !rule
}
