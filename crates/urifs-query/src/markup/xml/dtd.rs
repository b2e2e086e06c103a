//! The DOCTYPE's internal subset, as far as it changes the document: entities, and attributes'
//! defaults and types.

use std::{ops::Range, rc::Rc};

use foldhash::HashMap;

use super::{Parser, Scanner, with_line_feeds};
use crate::Result;

pub(super) struct Declared {
    pub name: String,
    /// With where it is written.
    pub default: Option<(String, Range<usize>)>,
    /// Its type is not CDATA, so spaces only separate tokens.
    pub is_tokens: bool,
    pub is_id: bool,
}

#[derive(Default)]
pub(super) struct Dtd {
    /// Each one's text, or `None` if it is external. A parameter entity's name has its `%`.
    pub entities: HashMap<String, Option<Rc<str>>>,
    /// By element.
    pub attributes: HashMap<String, Vec<Declared>>,
    /// Some declarations are external, so an unknown entity is no error.
    pub has_unread_part: bool,
}

impl Scanner<'_> {
    /// Passes the rest of a declaration up to one of `ends` that is outside quotes.
    fn skip_to(&mut self, ends: &[u8]) -> Result<()> {
        loop {
            match self.bytes().first() {
                None => return Err(self.expected("`>`")),
                Some(b'"' | b'\'') => _ = self.quoted()?,
                Some(byte) if ends.contains(byte) => return Ok(()),
                Some(_) => self.at += self.rest().ceil_char_boundary(1),
            }
        }
    }

    fn spaced_name(&mut self) -> Result<String> {
        self.skip_spaces();
        let name = self.name()?.to_owned();
        self.skip_spaces();
        Ok(name)
    }

    /// An entity's text, in which only references to characters are replaced as yet.
    fn entity_value(mut self) -> Result<Rc<str>> {
        let mut text = String::new();
        while !self.rest().is_empty() {
            text +=
                &with_line_feeds(self.take(self.rest().find("&#").unwrap_or(self.rest().len())));
            text.extend(self.character_reference()?);
        }
        Ok(text.into())
    }
}

impl Parser<'_, '_, '_> {
    pub(super) fn doctype(&mut self, input: &mut Scanner) -> Result<()> {
        input.spaced_name()?;
        self.dtd.has_unread_part = !matches!(input.bytes(), [b'[' | b'>', ..]);
        input.skip_to(b"[>")?;
        if input.eat("[") {
            self.declarations(input)?;
            input.expect("]")?;
            input.skip_spaces();
        }
        input.expect(">")
    }

    fn declarations(&mut self, input: &mut Scanner) -> Result<()> {
        loop {
            input.skip_spaces();
            self.builder.fuel.burn(16)?;
            match input.bytes() {
                [b'%', ..] => self.parameter_entity(input)?,
                [b'<', b'?', ..] => drop(input.instruction()?),
                [b'<', b'!', b'-', ..] => drop(input.comment()?),
                [b'<', b'!', ..] => {
                    if input.eat("<!ENTITY") {
                        self.entity(input)?;
                    } else if input.eat("<!ATTLIST") {
                        self.attribute_list(input)?;
                    } else if !input.eat("<!ELEMENT") && !input.eat("<!NOTATION") {
                        return Err(input.fault("this is no declaration that a DTD has"));
                    }
                    input.skip_to(b">")?;
                    input.at += 1;
                }
                _ => return Ok(()),
            }
        }
    }

    fn parameter_entity(&mut self, input: &mut Scanner) -> Result<()> {
        let start = input.at;
        input.at += 1;
        let name = format!("%{}", input.name()?);
        input.expect(";")?;
        let Some(text) = self.dtd.entities.get(&name).cloned().flatten() else {
            self.dtd.has_unread_part = true;
            return Ok(());
        };
        self.expand((&name, &text), input.since(start), |parser, inner| {
            parser.declarations(inner)?;
            if inner.rest().is_empty() { Ok(()) } else { Err(inner.expected("a declaration")) }
        })
    }

    fn entity(&mut self, input: &mut Scanner) -> Result<()> {
        input.skip_spaces();
        let name = if input.eat("%") { "%" } else { "" }.to_owned() + &input.spaced_name()?;
        let is_external = input.eat("SYSTEM") || input.eat("PUBLIC");
        let text = if is_external { None } else { Some(input.quoted()?.entity_value()?) };
        // Here and for attributes, the first declaration counts.
        self.dtd.entities.entry(name).or_insert(text);
        Ok(())
    }

    fn attribute_list(&mut self, input: &mut Scanner) -> Result<()> {
        let element = input.spaced_name()?;
        while !input.rest().starts_with('>') {
            let name = input.spaced_name()?;
            let kind =
                if input.rest().starts_with('(') { String::new() } else { input.spaced_name()? };
            if input.eat("(") {
                input.until(")", "this list")?;
                input.skip_spaces();
            }
            let mut default = None;
            if !input.eat("#") || input.spaced_name()? == "FIXED" {
                let mut quoted = input.quoted()?;
                let (start, value) = (quoted.at, self.attribute_value(&mut quoted)?);
                default = Some((value.into_owned(), quoted.since(start)));
                input.skip_spaces();
            }
            let known = self.dtd.attributes.entry(element.clone()).or_default();
            self.builder.fuel.burn(1 + known.len())?;
            if known.iter().all(|declared| declared.name != name) {
                known.push(Declared {
                    name,
                    default,
                    is_tokens: kind != "CDATA",
                    is_id: kind == "ID",
                });
            }
        }
        Ok(())
    }
}
