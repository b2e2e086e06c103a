//! One flow of paragraphs and tables: the body, a header, or all the footnotes.

use super::{
    numbering::Numbering,
    package::{MAX_INFLATED, Relations},
    paragraph::{Paragraph, note_mark},
    styles::Styles,
    xml::{Attributes, Token},
};
use crate::{
    Error,
    text::markup::{self, MAX_SPANNED, joined},
};

/// Elements that hold deleted text, former properties, tab stops or phonetic guides.
const SKIPPED: [&str; 9] = [
    "del",
    "moveFrom",
    "pPrChange",
    "tcPrChange",
    "trPrChange",
    "rPrChange",
    "tabs",
    "tabLst",
    "rt",
];

/// Finished blocks of Markdown.
#[derive(Default)]
struct Blocks {
    text: String,
    ends_in_item: bool,
}

impl Blocks {
    fn push(&mut self, block: &str, is_item: bool) {
        if block.is_empty() {
            return;
        }
        if !self.text.is_empty() {
            self.text += if is_item && self.ends_in_item { "\n" } else { "\n\n" };
        }
        self.text += block;
        self.ends_in_item = is_item;
    }
}

enum Frame {
    /// With the blocks of its text boxes, which follow it.
    Paragraph(Paragraph, Blocks),
    Table(Vec<Vec<String>>),
    /// With the number of columns that it spans.
    Cell(Blocks, usize),
    /// With what comes before its text.
    Note(Blocks, String),
}

pub struct Story<'a> {
    styles: &'a Styles,
    numbering: &'a mut Numbering,
    relations: &'a Relations,
    done: Blocks,
    open: Vec<Frame>,
    /// How many open elements are being skipped.
    skipping: usize,
    /// How many runs of text there have been, now and at the start of each open choice of forms.
    runs: usize,
    choices: Vec<usize>,
    /// The bytes of link targets. One long target may be used many times.
    linked: usize,
}

impl<'a> Story<'a> {
    pub fn new(styles: &'a Styles, numbering: &'a mut Numbering, relations: &'a Relations) -> Self {
        let (done, open, choices) = Default::default();
        Self { styles, numbering, relations, done, open, skipping: 0, runs: 0, choices, linked: 0 }
    }

    pub fn finish(self) -> Result<String, Error> {
        match self.linked > MAX_INFLATED {
            true => {
                Err(Error::TooLarge(format!("its links come to over {} MiB", MAX_INFLATED >> 20)))
            }
            false => Ok(self.done.text),
        }
    }

    pub fn take(&mut self, token: Token) {
        match token {
            Token::Open(name, _) if self.skipping > 0 || self.skips(name) => self.skipping += 1,
            Token::Close(_) if self.skipping > 0 => self.skipping -= 1,
            _ if self.skipping > 0 || self.linked > MAX_INFLATED => {}
            Token::Open("AlternateContent", _) => self.choices.push(self.runs),
            Token::Close("AlternateContent") => _ = self.choices.pop(),
            Token::Open("p", _) => {
                self.open.push(Frame::Paragraph(Paragraph::default(), Blocks::default()))
            }
            Token::Open("tbl", _) => self.open.push(Frame::Table(Vec::new())),
            Token::Open("tc", _) => self.open.push(Frame::Cell(Blocks::default(), 1)),
            Token::Open(kind @ ("footnote" | "endnote" | "comment"), attributes) => {
                let mark = note_mark(kind, attributes).unwrap_or_default();
                let author = attributes.get("author").map(|author| format!("({author}) "));
                self.open.push(Frame::Note(
                    Blocks::default(),
                    format!("{mark}: {}", author.unwrap_or_default()),
                ));
            }
            Token::Close("p" | "tbl" | "tc" | "footnote" | "endnote" | "comment") => self.close(),
            Token::Open("altChunk", _) => {
                self.blocks().push("(An embedded document here is not shown.)", false)
            }
            _ => self.pass_on(token),
        }
    }

    /// Of the forms that a text box or a symbol is stored in, the first with any text is read.
    fn skips(&self, name: &str) -> bool {
        let already_read = || self.choices.last().is_some_and(|runs| *runs < self.runs);
        SKIPPED.contains(&name) || (matches!(name, "Choice" | "Fallback") && already_read())
    }

    fn pass_on(&mut self, token: Token) {
        let columns = |given: Attributes| given.parsed("val").unwrap_or(0).min(MAX_SPANNED);
        self.runs += usize::from(matches!(token, Token::Open("t", _)));
        match (self.open.last_mut(), token) {
            (Some(Frame::Paragraph(paragraph, _)), token) => {
                self.linked += paragraph.take(token, self.relations)
            }
            (Some(Frame::Table(rows)), Token::Open("tr", _)) => rows.push(Vec::new()),
            (Some(Frame::Table(rows)), Token::Open("gridBefore", given)) => {
                if let Some(row) = rows.last_mut().filter(|row| row.is_empty()) {
                    row.resize(columns(given), String::new());
                }
            }
            (Some(Frame::Cell(_, span)), Token::Open("gridSpan", given)) => *span = columns(given),
            _ => {}
        }
    }

    fn close(&mut self) {
        match self.open.pop() {
            Some(Frame::Paragraph(paragraph, boxes)) => {
                let (block, is_item) = self.render(&paragraph);
                self.blocks().push(&block, is_item);
                self.blocks().push(&boxes.text, false);
            }
            Some(Frame::Table(rows)) => self.blocks().push(&markup::table(rows), false),
            Some(Frame::Cell(cell, span)) => {
                if let Some(Frame::Table(rows)) = self.open.last_mut()
                    && let Some(row) = rows.last_mut()
                {
                    markup::push_cell(row, cell.text, span);
                } else {
                    self.blocks().push(&cell.text, false);
                }
            }
            // The rules above the notes of a page are stored as notes with no text.
            Some(Frame::Note(note, lead)) if !note.text.is_empty() => {
                self.blocks().push(&(lead + note.text.trim_start()), true);
            }
            _ => {}
        }
    }

    /// The paragraph as a block, and whether it is a list item.
    fn render(&mut self, paragraph: &Paragraph) -> (String, bool) {
        let text = paragraph.text.trim_end().trim_start_matches('\n');
        let heading = self.styles.heading(&paragraph.format);
        // A numbered heading or an empty item takes a number too.
        let list = self.styles.list(&paragraph.format);
        let marker = list.map(|(list, level)| self.numbering.next_marker(list, level));
        match (heading, marker) {
            _ if text.is_empty() => (String::new(), false),
            (Some(level), _) => {
                (format!("{} {}", "#".repeat(level.min(6)), joined(text, " ")), false)
            }
            (None, Some(marker)) => (marker + text, true),
            (None, None) => (text.into(), false),
        }
    }

    /// Where a finished block goes.
    fn blocks(&mut self) -> &mut Blocks {
        let innermost = self.open.iter_mut().rev().find_map(|frame| match frame {
            Frame::Paragraph(_, blocks) | Frame::Cell(blocks, _) | Frame::Note(blocks, _) => {
                Some(blocks)
            }
            Frame::Table(_) => None,
        });
        innermost.unwrap_or(&mut self.done)
    }
}
