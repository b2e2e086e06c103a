//! The headings of Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use urifs_text::{Breaks, Flat};

use super::{Heading, Item, sections};

pub fn markdown(text: &str) -> Vec<Item> {
    let flat = Flat::new(text, Breaks::of(text));
    let skipped = front_matter(&flat.text).unwrap_or(0);
    // Without tables, a rule under a table would make a heading of all its rows.
    let parser = Parser::new_ext(&flat.text[skipped..], Options::ENABLE_TABLES);
    let (mut headings, mut open) = (Vec::new(), None::<Heading>);
    for (event, range) in parser.into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                let line = Breaks::Lf.line_start(&flat.text, skipped + range.start);
                let start = flat.original(line..line).start;
                open = Some(Heading { start, level: level as usize, title: String::new() });
            }
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            (Event::Text(piece) | Event::Code(piece), Some(open)) => open.title.push_str(&piece),
            (Event::SoftBreak | Event::HardBreak, Some(open)) => open.title.push(' '),
            _ => {}
        }
    }
    sections(headings, text.len())
}

/// The length of YAML or TOML front matter. The parser's own option would also take any two rules
/// further down for it, and hide the headings between them.
fn front_matter(text: &str) -> Option<usize> {
    let mut lines = Breaks::Lf.lines(text).peekable();
    let opening = lines.next()?;
    let closings: &[&str] = match opening.trim_end() {
        "---" if !lines.peek()?.trim().is_empty() => &["---", "..."],
        "+++" => &["+++"],
        _ => return None,
    };
    let mut length = opening.len();
    lines.find_map(|line| {
        length += line.len();
        closings.contains(&line.trim_end()).then_some(length)
    })
}
