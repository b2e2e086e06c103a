//! References to characters and entities, whose expansion is bounded.

use std::{borrow::Cow, ops::Range, rc::Rc};

use super::{Parser, Scanner};
use crate::{Error, Result, fuel::deeper};

const DEEPEST: usize = 40;

/// What a reference stands for.
enum Meaning<'i> {
    Characters(char, Option<char>),
    /// An internal entity's name and text.
    Entity(&'i str, Rc<str>),
    /// An entity whose text is outside the document. The reference stays, so that the gap shows.
    Itself(&'i str),
}

impl Scanner<'_> {
    /// `&#…;`, if that comes next.
    pub fn character_reference(&mut self) -> Result<Option<char>> {
        let start = self.at;
        if !self.eat("&#") {
            return Ok(None);
        }
        let radix = if self.eat("x") { 16 } else { 10 };
        let digits =
            self.take(self.bytes().iter().take_while(|byte| byte.is_ascii_hexdigit()).count());
        let character = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        // XML 1.1 allows references to controls, and many programs write them in 1.0 too.
        match character.filter(|character| *character != '\0' && self.eat(";")) {
            None => Err(self.fault_at(start, "this is no reference to a character")),
            some => Ok(some),
        }
    }
}

/// The entities of HTML, which XHTML, DocBook and others take from a DTD that is never fetched.
fn well_known(name: &str) -> Option<Meaning<'static>> {
    let (first, second) = *html5ever::data::NAMED_ENTITIES.get(name)?;
    Some(Meaning::Characters(
        char::from_u32(first)?,
        char::from_u32(second).filter(|_| second != 0),
    ))
}

impl Parser<'_, '_, '_> {
    pub(super) fn spend(&mut self, bytes: usize, at: usize) -> Result<()> {
        let exhausted = || {
            Error::limit(
                at,
                "its entities and defaults stand for over 32 MiB and ten times its size",
            )
        };
        self.allowance = self.allowance.checked_sub(bytes).ok_or_else(exhausted)?;
        Ok(())
    }

    fn reference<'i>(&self, input: &mut Scanner<'i>) -> Result<Meaning<'i>> {
        if let Some(character) = input.character_reference()? {
            return Ok(Meaning::Characters(character, None));
        }
        let (start, length) = (input.at, super::name_length(&input.bytes()[1..]));
        if length == 0 || input.bytes().get(length + 1) != Some(&b';') {
            return Err(input.fault("a `&` that starts no reference is written `&amp;`"));
        }
        let written = input.take(length + 2);
        let name = &written[1..=length];
        let character = match (name, self.dtd.entities.get(name)) {
            ("lt", _) => '<',
            ("gt", _) => '>',
            ("amp", _) => '&',
            ("quot", _) => '"',
            ("apos", _) => '\'',
            (_, Some(Some(text))) => return Ok(Meaning::Entity(name, text.clone())),
            (_, Some(None)) => return Ok(Meaning::Itself(written)),
            _ if self.dtd.has_unread_part => {
                return Ok(well_known(&written[1..]).unwrap_or(Meaning::Itself(written)));
            }
            _ => {
                return Err(
                    input.fault_at(start, format!("the entity `{name:.60}` is not declared"))
                );
            }
        };
        Ok(Meaning::Characters(character, None))
    }

    /// Has `parse` read an entity's text, for the reference at `origin`.
    pub(super) fn expand(
        &mut self,
        (name, text): (&str, &str),
        origin: Range<usize>,
        parse: impl FnOnce(&mut Self, &mut Scanner) -> Result<()>,
    ) -> Result<()> {
        if self.expanding.iter().any(|outer| **outer == *name) {
            return Err(Error::syntax(
                origin.start,
                format!("the entity `{name:.60}` refers to itself"),
            ));
        } else if self.expanding.len() == DEEPEST {
            return Err(Error::limit(
                origin.start,
                format!("its entities nest more than {DEEPEST} deep"),
            ));
        }
        self.spend(text.len() + 32, origin.start)?;
        self.builder.fuel.read(text)?;
        self.expanding.push(name.into());
        deeper(|| parse(self, &mut Scanner::of_entity(text, origin)))?;
        self.expanding.pop();
        Ok(())
    }

    pub(super) fn reference_in_content(&mut self, input: &mut Scanner) -> Result<()> {
        let start = input.at;
        let (meaning, span) = (self.reference(input)?, input.since(start));
        match meaning {
            Meaning::Characters(first, second) => {
                [Some(first), second].into_iter().flatten().try_for_each(|character| {
                    self.builder.text(span.clone(), character.encode_utf8(&mut [0; 4]))
                })
            }
            Meaning::Itself(written) => self.builder.text(span, written),
            Meaning::Entity(name, text) => self.expand((name, &text), span, |parser, inner| {
                let (depth, mut attributes) = (parser.builder.depth, Vec::new());
                while !inner.bytes().is_empty() || parser.builder.depth > depth {
                    parser.item(inner, depth, &mut attributes)?;
                }
                Ok(())
            }),
        }
    }

    /// All of `input` as an attribute's value, normalized (XML 1.0, section 3.3.3).
    #[inline]
    pub(super) fn attribute_value<'i>(&mut self, input: &mut Scanner<'i>) -> Result<Cow<'i, str>> {
        let plain = |input: &mut Scanner<'i>| {
            input.take(
                input
                    .bytes()
                    .iter()
                    .take_while(|byte| !matches!(byte, b'&' | b'<' | ..0x20))
                    .count(),
            )
        };
        let mut value = Cow::Borrowed(plain(input));
        while let Some(special) = input.bytes().first() {
            let (start, value) = (input.at, value.to_mut());
            match special {
                b'<' => return Err(input.fault("a `<` in an attribute's value is written `&lt;`")),
                b'&' => match self.reference(input)? {
                    Meaning::Characters(first, second) => {
                        value.extend([Some(first), second].into_iter().flatten())
                    }
                    Meaning::Itself(written) => value.push_str(written),
                    Meaning::Entity(name, text) => {
                        self.expand((name, &text), input.since(start), |parser, inner| {
                            parser.attribute_value(inner).map(|text| value.push_str(&text))
                        })?
                    }
                },
                _ => {
                    input.at += 1 + usize::from(
                        input.origin.is_none() && input.bytes().starts_with(b"\r\n"),
                    );
                    value.push(' ');
                }
            }
            value.push_str(plain(input));
        }
        Ok(value)
    }
}
