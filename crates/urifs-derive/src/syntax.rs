//! Parses source code, and finds its first syntax error.

mod indentation;

use std::{
    borrow::Cow,
    ops::ControlFlow,
    sync::{Arc, OnceLock},
};

use tree_sitter::{LogType, Node, ParseOptions, ParseState, Parser, Point, Tree};
use urifs_text::{Breaks, Flat};

use crate::{Error, Language, Stop};

/// The most characters of an unexpected token that a clause quotes.
const QUOTED: usize = 40;

/// The text with the same offsets and with lines that end in LF, as the grammars expect.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    match Breaks::of(text) {
        Breaks::Cr => Flat::new(text, Breaks::Cr).text,
        Breaks::Lf => text.into(),
    }
}

pub fn parse(mut parser: Parser, text: &str, stop: Stop) -> Result<Tree, Error> {
    /// The progress callback runs between tokens, so the input itself has to end a huge one.
    const PIECE: usize = 64 * 1024;
    if u32::try_from(text.len()).is_err() {
        return Err(Error::TooLarge("it is over 4 GiB".into()));
    }
    let mut read = |at: usize, _| match text.as_bytes().get(at..) {
        Some(rest) if !stop() => &rest[..rest.len().min(PIECE)],
        _ => &[],
    };
    let mut progress =
        |_: &ParseState| if stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser
        .parse_with_options(&mut read, None, Some(options))
        .filter(|_| !stop())
        .ok_or(Error::Stopped)
}

pub fn source<'a>(text: &'a str, node: Node) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

/// The end of a node without the line ending that macros and comments include.
pub fn trimmed_end(text: &str, node: Node) -> usize {
    node.start_byte() + source(text, node).trim_end().len()
}

impl Language {
    pub(crate) fn parser(self) -> Parser {
        let mut parser = Parser::new();
        parser.set_language(&self.grammar()).expect("the grammars fit this tree-sitter");
        parser
    }

    /// The first syntax error, as a byte offset and a clause such as "`}` is missing".
    pub fn first_error(self, text: &str, stop: Stop) -> Result<Option<(usize, String)>, Error> {
        let text = &*with_line_feeds(text);
        let tree = parse(self.parser(), text, stop)?;
        if self == Self::Python && !tree.root_node().has_error() {
            let fault = indentation::first_fault(tree.root_node(), text, stop)?;
            return Ok(fault.map(|(at, clause)| (at, clause.into())));
        }
        // A line comment takes in the CR of a CRLF, and what is missing after it would split the two.
        let splits = |at: usize| text[..at].ends_with('\r') && text[at..].starts_with('\n');
        let fault = self.grammar_error(&tree, text, stop)?;
        Ok(fault.map(|(at, clause)| (at - usize::from(splits(at)), clause)))
    }

    /// The first error in the tree of a text.
    pub(crate) fn grammar_error(
        self,
        tree: &Tree,
        text: &str,
        stop: Stop,
    ) -> Result<Option<(usize, String)>, Error> {
        let mut fault = tree.root_node();
        if !fault.has_error() {
            return Ok(None);
        }
        while !fault.is_error()
            && let Some(child) = fault.children(&mut fault.walk()).find(Node::has_error)
        {
            fault = child;
        }
        if fault.is_missing() {
            let clause = match fault.is_named() {
                true => format!("the {} is missing", fault.kind().replace('_', " ")),
                false => format!("`{}` is missing", fault.kind()),
            };
            return Ok(Some((fault.start_byte(), clause)));
        }
        let after = self.dead_end(text, stop)?.unwrap_or(fault.start_byte());
        let start = text.len() - text[text.floor_char_boundary(after)..].trim_start().len();
        Ok(Some(if start < text.len() {
            unexpected(tree, text, start)
        } else {
            unfinished(fault, text)
        }))
    }

    /// The end of the last token that the parser could accept. The tree does not say: recovery
    /// may fold hundreds of sound lines into one error node. So this parses again and reads the
    /// parser's log up to the first recovery.
    fn dead_end(self, text: &str, stop: Stop) -> Result<Option<usize>, Error> {
        let found = Arc::new(OnceLock::new());
        let (report, mut furthest) = (Arc::clone(&found), Point::default());
        let mut parser = self.parser();
        parser.set_logger(Some(Box::new(move |kind, line| match kind {
            LogType::Parse if line.starts_with("resume version") => _ = report.set(furthest),
            LogType::Parse => furthest = furthest.max(logged_point(line).unwrap_or_default()),
            LogType::Lex => {}
        })));
        _ = parse(parser, text, &|| found.get().is_some() || stop());
        Error::if_stopped(stop)?;
        Ok(found.get().map(|point| {
            let line: usize = Breaks::Lf.lines(text).take(point.row).map(str::len).sum();
            line + point.column
        }))
    }
}

fn logged_point(line: &str) -> Option<Point> {
    let (_, point) = line.strip_prefix("process version")?.split_once("row:")?;
    let (row, column) = point.split_once(", col:")?;
    Some(Point::new(row.parse().ok()?, column.parse().ok()?))
}

/// Blames the innermost bracket that is still open at the end of the text, if there is one.
fn unfinished(fault: Node, text: &str) -> (usize, String) {
    let mut open = Vec::new();
    for token in fault.children(&mut fault.walk()) {
        match token.kind() {
            "(" | "[" | "{" => open.push(token),
            ")" | "]" | "}" => _ = open.pop(),
            _ => {}
        }
    }
    match open.last() {
        Some(bracket) => (bracket.start_byte(), format!("`{}` is never closed", bracket.kind())),
        None => (text.trim_end().len(), "the end of the text is unexpected".into()),
    }
}

/// Names the token at `start`.
fn unexpected(tree: &Tree, text: &str, start: usize) -> (usize, String) {
    let node = tree.root_node().descendant_for_byte_range(start, start + 1);
    let token = node.filter(|node| node.child_count() == 0);
    let token = &text[start..text.ceil_char_boundary(token.map_or(start + 1, |it| it.end_byte()))];
    let quoted: String = token.chars().take_while(|c| !c.is_whitespace()).take(QUOTED).collect();
    (start, format!("`{quoted}` is unexpected"))
}
