//! XML as a stream of tokens with local names. Ignoring namespaces reads the transitional and the
//! strict form alike, under any prefix, and the text of equations and drawings as well.

use std::{borrow::Cow, str::FromStr};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};

use crate::{Error, Stop};

const MAX_DEPTH: usize = 1024;
/// How many tokens are read between questions to `stop`.
const STRIDE: usize = 512;

pub enum Token<'a> {
    Open(&'a str, Attributes<'a>),
    Close(&'a str),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub struct Attributes<'a>(&'a BytesStart<'a>);

impl<'a> Attributes<'a> {
    pub fn get(self, name: &str) -> Option<Cow<'a, str>> {
        let mut all = self.0.attributes();
        // The check for duplicates is quadratic.
        let mut all = all.with_checks(false).map_while(Result::ok);
        let found = all.find(|attribute| attribute.key.local_name().into_inner() == name)?;
        found.normalized_value(XmlVersion::Implicit1_0).ok()
    }

    pub fn parsed<T: FromStr>(self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }
}

/// Hands each token of a part to `take`, and gives the name of the root element.
pub fn walk(
    part: &str,
    xml: &str,
    stop: Stop,
    mut take: impl FnMut(Token),
) -> Result<Option<String>, Error> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::Damaged(format!("its part {part} is not well-formed XML ({cause})"))
    };
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut root, mut depth) = (None, 0_usize);
    for count in 0_usize.. {
        if count % STRIDE == 0 {
            Error::if_stopped(stop)?;
        }
        match reader.read_event().map_err(|error| damaged(&error))? {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(Error::TooLarge(format!(
                    "its elements are nested more than {MAX_DEPTH} deep"
                )));
            }
            Event::Start(tag) => {
                depth += 1;
                let name = tag.local_name().into_inner();
                root.get_or_insert_with(|| name.to_owned());
                take(Token::Open(name, Attributes(&tag)));
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                take(Token::Close(tag.local_name().into_inner()));
            }
            Event::Text(text) => take(Token::Text(&text.xml10_content())),
            Event::CData(text) => take(Token::Text(&text.xml10_content())),
            Event::GeneralRef(name) => match name.resolve_char_ref().ok().flatten() {
                Some(character) => take(Token::Text(character.encode_utf8(&mut [0; 4]))),
                None => take(Token::Text(resolve_predefined_entity(&name).unwrap_or("\u{FFFD}"))),
            },
            Event::Eof if depth > 0 => return Err(damaged(&"it ends too soon")),
            Event::Eof => break,
            _ => {}
        }
    }
    Ok(root)
}
