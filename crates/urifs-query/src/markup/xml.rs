//! XML 1.0 with namespaces, as a processor that does not validate and reads nothing external.

mod dtd;
mod elements;
mod references;
mod scanner;
mod scopes;

use std::{borrow::Cow, ops::Range};

pub(crate) use scanner::{is_space, name_length};

use self::{dtd::Dtd, elements::Attribute, scanner::Scanner, scopes::Scopes};
use super::{Builder, Kind};
use crate::{Error, Result, fuel::most_expanded};

pub(crate) const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";

struct Parser<'b, 't, 'f> {
    builder: &'b mut Builder<'t, 'f>,
    scopes: Scopes,
    dtd: Dtd,
    with_namespaces: bool,
    /// The entities that are being expanded, one inside the other.
    expanding: Vec<Box<str>>,
    /// How many more bytes entities and default attributes may stand for.
    allowance: usize,
    /// By the index of a name, the last element that had an attribute of that name.
    last_holder: Vec<u32>,
}

pub(super) fn parse(builder: &mut Builder, with_namespaces: bool) -> Result<()> {
    let source = builder.tree.source;
    let mut parser = Parser {
        scopes: Scopes::new(builder),
        builder,
        dtd: Dtd::default(),
        with_namespaces,
        expanding: Vec::new(),
        allowance: most_expanded(source),
        last_holder: Vec::new(),
    };
    parser.document(&mut Scanner::new(source))?;
    match first_control(source.as_bytes()) {
        Some(at) => {
            Err(Error::syntax(at, format!("XML cannot hold U+{:04X}", source.as_bytes()[at])))
        }
        None => Ok(()),
    }
}

fn first_control(bytes: &[u8]) -> Option<usize> {
    let is_control = |byte: &u8| *byte < 0x20 && !matches!(byte, b'\t' | b'\n' | b'\r');
    // With no early exit inside a block, the compiler takes many bytes at once.
    let block = bytes
        .chunks(256)
        .position(|block| block.iter().fold(false, |any, byte| any | is_control(byte)))?;
    bytes[block * 256..].iter().position(is_control).map(|at| block * 256 + at)
}

/// Text with each line ending as one LF.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

impl Parser<'_, '_, '_> {
    fn document(&mut self, input: &mut Scanner) -> Result<()> {
        input.skip_spaces();
        if input.rest().strip_prefix("<?xml").is_some_and(|rest| rest.starts_with(is_space)) {
            input.until("?>", "the XML declaration")?;
        }
        self.miscellany(input)?;
        if input.eat("<!DOCTYPE") {
            self.doctype(input)?;
            self.miscellany(input)?;
        }
        if !input.rest().starts_with('<') {
            return Err(input.expected("the root element"));
        }
        let mut attributes = Vec::new();
        self.start_tag(input, &mut attributes)?;
        while self.builder.depth > 0 {
            self.item(input, 0, &mut attributes)?;
        }
        self.miscellany(input)?;
        match input.rest() {
            "" => Ok(()),
            _ => Err(input.expected("the end, after the root element")),
        }
    }

    /// What may stand outside the root element.
    fn miscellany(&mut self, input: &mut Scanner) -> Result<()> {
        loop {
            input.skip_spaces();
            match input.rest().as_bytes() {
                [b'<', b'?', ..] => self.instruction(input)?,
                [b'<', b'!', b'-', ..] => self.comment(input)?,
                _ => return Ok(()),
            }
        }
    }

    /// One piece of an element's content. It may close no element at `depth` or above.
    #[inline]
    fn item<'i>(
        &mut self,
        input: &mut Scanner<'i>,
        depth: usize,
        attributes: &mut Vec<Attribute<'i>>,
    ) -> Result<()> {
        match input.bytes() {
            [] => Err(self.unclosed(input)),
            [b'<', b'/', ..] if self.builder.depth == depth => {
                Err(input.fault("this closes an element outside its entity"))
            }
            [b'<', b'/', ..] => self.end_tag(input),
            [b'<', b'?', ..] => self.instruction(input),
            [b'<', b'!', b'[', ..] => {
                let start = input.at;
                input.expect("<![CDATA[")?;
                let text = input.until("]]>", "this CDATA section")?;
                self.builder.text(input.since(start), &with_line_feeds(text))
            }
            [b'<', b'!', ..] => self.comment(input),
            [b'<', ..] => self.start_tag(input, attributes),
            [b'&', ..] => self.reference_in_content(input),
            _ => self.characters(input),
        }
    }

    #[inline]
    fn characters(&mut self, input: &mut Scanner) -> Result<()> {
        let start = input.at;
        // An entity's line endings were settled where it was declared.
        if input.origin.is_none() && (input.eat("\r\n") || input.eat("\r")) {
            return self.builder.text(input.since(start), "\n");
        }
        let text = input.characters()?;
        self.builder.text(input.since(start), text)
    }

    fn comment(&mut self, input: &mut Scanner) -> Result<()> {
        let start = input.at;
        let text = input.comment()?;
        self.leaf(Kind::Comment, "", input.since(start), text)
    }

    fn instruction(&mut self, input: &mut Scanner) -> Result<()> {
        let start = input.at;
        let (target, text) = input.instruction()?;
        self.leaf(Kind::Instruction, target, input.since(start), text)
    }

    fn leaf(&mut self, kind: Kind, name: &str, span: Range<usize>, text: &str) -> Result<()> {
        let name = self.builder.name(name, 0);
        self.builder.leaf(kind, name, span, &with_line_feeds(text)).map(drop)
    }
}
