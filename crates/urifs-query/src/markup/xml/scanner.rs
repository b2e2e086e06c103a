//! XML's tokens, in the document or in an entity's text.

use std::ops::Range;

use crate::{Error, Result, error::expected};

pub(crate) fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n')
}

/// The length of the name that `bytes` start with. Every character beyond ASCII counts as a letter.
#[inline]
pub(crate) fn name_length(bytes: &[u8]) -> usize {
    const IN_NAME: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte < 0x80 {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'-' | b'.');
            byte += 1;
        }
        table
    };
    match bytes.first() {
        Some(b'0'..=b'9' | b'-' | b'.') => 0,
        _ => bytes.iter().take_while(|byte| IN_NAME[**byte as usize]).count(),
    }
}

pub(super) struct Scanner<'i> {
    text: &'i str,
    pub at: usize,
    /// If the text is an entity's: the reference in the document that stands for all of it.
    pub origin: Option<Range<usize>>,
}

impl<'i> Scanner<'i> {
    pub fn new(text: &'i str) -> Self {
        Self { text, at: 0, origin: None }
    }

    pub fn of_entity(text: &'i str, origin: Range<usize>) -> Self {
        Self { text, at: 0, origin: Some(origin) }
    }

    pub fn rest(&self) -> &'i str {
        &self.text[self.at..]
    }

    #[inline]
    pub fn bytes(&self) -> &'i [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Where in the document the text from `start` up to here is.
    #[inline]
    pub fn since(&self, start: usize) -> Range<usize> {
        self.origin.clone().unwrap_or(start..self.at)
    }

    pub fn fault_at(&self, at: usize, why: impl Into<String>) -> Box<Error> {
        match &self.origin {
            Some(origin) => {
                Error::syntax(origin.start, format!("in this entity's text, {}", why.into()))
            }
            None => Error::syntax(at, why),
        }
    }

    pub fn fault(&self, why: impl Into<String>) -> Box<Error> {
        self.fault_at(self.at, why)
    }

    pub fn expected(&self, what: &str) -> Box<Error> {
        self.fault(expected(what, self.rest()))
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> &'i str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.bytes().starts_with(token.as_bytes());
        self.at += if found { token.len() } else { 0 };
        found
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Says whether there were any.
    #[inline]
    pub fn skip_spaces(&mut self) -> bool {
        let count = self.bytes().iter().take_while(|byte| is_space(char::from(**byte))).count();
        self.at += count;
        count > 0
    }

    #[inline]
    pub fn name(&mut self) -> Result<&'i str> {
        match name_length(self.bytes()) {
            0 => Err(self.expected("a name")),
            length => Ok(self.take(length)),
        }
    }

    /// The text before `end`, which is passed too.
    pub fn until(&mut self, end: &str, what: &str) -> Result<&'i str> {
        let length = self
            .rest()
            .find(end)
            .ok_or_else(|| self.fault(format!("{what} is never closed by `{end}`")))?;
        Ok(&self.take(length + end.len())[..length])
    }

    /// A scanner over the text between quotes.
    #[inline]
    pub fn quoted(&mut self) -> Result<Self> {
        let [quote @ (b'"' | b'\''), rest @ ..] = self.bytes() else {
            return Err(self.expected("a value in quotes"));
        };
        let length =
            memchr::memchr(*quote, rest).ok_or_else(|| self.fault("this quote is never closed"))?;
        let inner = Self {
            text: &self.text[..self.at + 1 + length],
            at: self.at + 1,
            origin: self.origin.clone(),
        };
        self.at += length + 2;
        Ok(inner)
    }

    /// At least one character of content, and those after it up to markup, a reference or a CR.
    #[inline]
    pub fn characters(&mut self) -> Result<&'i str> {
        let bytes = self.bytes();
        let length =
            memchr::memchr3(b'<', b'&', b'\r', &bytes[1..]).map_or(bytes.len(), |at| at + 1);
        let mut closers = memchr::memchr_iter(b'>', &bytes[..length]);
        match closers.find(|at| bytes[..*at].ends_with(b"]]")) {
            Some(at) => Err(self.fault_at(self.at + at - 2, "`]]>` only ends a CDATA section")),
            None => Ok(self.take(length)),
        }
    }

    pub fn comment(&mut self) -> Result<&'i str> {
        self.expect("<!--")?;
        let text = self.until("--", "this comment")?;
        match self.eat(">") {
            true => Ok(text),
            false => Err(self.fault_at(self.at - 2, "a comment cannot hold `--`")),
        }
    }

    /// A processing instruction's target and text.
    pub fn instruction(&mut self) -> Result<(&'i str, &'i str)> {
        let start = self.at;
        self.expect("<?")?;
        let target = self.name()?;
        if target.eq_ignore_ascii_case("xml") {
            return Err(self.fault_at(start, "an XML declaration belongs at the very start"));
        } else if !self.skip_spaces() {
            return self.expect("?>").map(|()| (target, ""));
        }
        Ok((target, self.until("?>", "this processing instruction")?))
    }
}
