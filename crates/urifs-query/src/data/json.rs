//! JSON, also with comments and trailing commas, and JSON Lines.

use std::borrow::Cow;

use super::{Builder, Key, Kind, number};
use crate::{Error, Result, error::expected};

struct Parser<'b, 't, 'f> {
    builder: &'b mut Builder<'t, 'f>,
    text: &'t str,
    at: usize,
}

pub(super) fn parse(builder: &mut Builder) -> Result<()> {
    let mut parser = Parser { text: builder.tree.source, builder, at: 0 };
    parser.value()?;
    match parser.peek()? {
        None => Ok(()),
        Some(b'{' | b'[') => Err(Error::syntax(
            parser.at,
            "a second value starts here; JSON Lines is named `.jsonl` or `.ndjson`",
        )),
        Some(_) => Err(parser.expected("the end")),
    }
}

pub(super) fn parse_lines(builder: &mut Builder) -> Result<()> {
    let (text, breaks) = (builder.tree.source, ['\n', '\r']);
    let mut parser = Parser { text, builder, at: 0 };
    let mut end = parser.peek()?.map_or(0, |_| parser.at);
    parser.builder.open(Kind::Array, end)?;
    // With only its own line in sight, a value that is cut short is not completed by the next.
    let mut ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    while let Some(line_end) = ends.find(|line_end| *line_end >= parser.at) {
        parser.text = &text[..line_end];
        if parser.peek()?.is_some() {
            parser.value()?;
            end = parser.at;
            if parser.peek()?.is_some() {
                return Err(parser.expected("the end of the line"));
            }
        }
        parser.at = text.len() - text[line_end..].trim_start_matches(breaks).len();
    }
    parser.builder.close(end);
    Ok(())
}

impl<'t> Parser<'_, 't, '_> {
    fn expected(&self, what: &str) -> Box<Error> {
        Error::syntax(self.at, expected(what, &self.builder.tree.source[self.at..]))
    }

    /// The next byte after white space and comments.
    #[inline]
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(b'/') => self.comment()?,
                other => return Ok(other.copied()),
            }
        }
    }

    #[cold]
    fn comment(&mut self) -> Result<()> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        self.builder.tree.first_liberty.get_or_insert(start);
        self.at += match rest.as_bytes() {
            [_, b'/', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            [_, b'*', ..] => {
                rest[2..]
                    .find("*/")
                    .ok_or_else(|| Error::syntax(start, "this comment never ends"))?
                    + 4
            }
            _ => return Err(Error::syntax(start, "a comment starts with `//` or `/*`")),
        };
        Ok(())
    }

    fn value(&mut self) -> Result<()> {
        let depth = self.builder.depth();
        loop {
            let mut is_first = self.start_of_value()?;
            while self.builder.depth() > depth && !self.next_child(is_first)? {
                is_first = false;
            }
            if self.builder.depth() == depth {
                return Ok(());
            }
        }
    }

    /// Takes a scalar, or opens an array or object and says so.
    #[inline]
    fn start_of_value(&mut self) -> Result<bool> {
        let (next, start) = (self.peek()?, self.at);
        match next {
            Some(bracket @ (b'{' | b'[')) => {
                self.at += 1;
                let kind = if bracket == b'{' { Kind::Object } else { Kind::Array };
                return self.builder.open(kind, start).map(|_| true);
            }
            Some(b'"') => {
                let string = self.string()?;
                self.builder.scalar(Kind::String, start..self.at, &string)
            }
            Some(b'-' | b'0'..=b'9') => {
                self.at += number::length(&self.text.as_bytes()[start..])
                    .ok_or_else(|| Error::syntax(start, "this is no number as JSON spells them"))?;
                self.builder.scalar(Kind::Number, start..self.at, &self.text[start..self.at])
            }
            _ => {
                let (word, kind) =
                    [("null", Kind::Null), ("true", Kind::True), ("false", Kind::False)]
                        .into_iter()
                        .find(|(word, _)| self.text[start..].starts_with(word))
                        .ok_or_else(|| self.expected("a value"))?;
                self.at += word.len();
                self.builder.word(kind, start..self.at)
            }
        }
        .map(|_| false)
    }

    /// Goes to the next value of the open array or object, or else closes it and gives false.
    #[inline]
    fn next_child(&mut self, is_first: bool) -> Result<bool> {
        let is_object = self.builder.inside() == Some(Kind::Object);
        let closer = Some(if is_object { b'}' } else { b']' });
        let mut next = self.peek()?;
        if !is_first && next != closer {
            if next != Some(b',') {
                return Err(self.expected(if is_object { "`,` or `}`" } else { "`,` or `]`" }));
            }
            let comma = self.at;
            self.at += 1;
            next = self.peek()?;
            if next == closer {
                self.builder.tree.first_liberty.get_or_insert(comma);
            }
        }
        if next == closer {
            self.at += 1;
            self.builder.close(self.at);
            return Ok(false);
        } else if !is_object {
            return Ok(true);
        } else if next != Some(b'"') {
            return Err(self.expected("a name in double quotes"));
        }
        let start = self.at;
        let key = match self.string()? {
            Cow::Borrowed(_) => Key(start as u32 + 1),
            Cow::Owned(name) => self.builder.pooled_key(&name),
        };
        self.builder.member(key, start);
        if self.peek()? != Some(b':') {
            return Err(self.expected("`:`"));
        }
        self.at += 1;
        Ok(true)
    }

    /// The text up to the next quote, backslash or control character.
    #[inline]
    fn plain_run(&mut self) -> &'t str {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let mut end = start;
        // Eight bytes at a time. The lowest flag is exact, and only that one is used.
        while let Some(word) = bytes[end..].first_chunk().map(|chunk| u64::from_le_bytes(*chunk)) {
            let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
            let (quotes, backslashes) = (word ^ (ONES * 0x22), word ^ (ONES * 0x5C));
            let flags =
                (below(word, 0x20) | below(quotes, 1) | below(backslashes, 1)) & (ONES * 0x80);
            end += flags.trailing_zeros() as usize / 8;
            if flags != 0 {
                break;
            }
        }
        while bytes.get(end).is_some_and(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)) {
            end += 1;
        }
        self.at = end;
        &self.text[start..end]
    }

    #[inline]
    fn string(&mut self) -> Result<Cow<'t, str>> {
        self.at += 1;
        let mut string = Cow::Borrowed(self.plain_run());
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b'"') => break,
                Some(b'\\') => string.to_mut().push(self.escape()?),
                _ => return Err(self.expected("`\"` to end the string, or an escape")),
            }
            string.to_mut().push_str(self.plain_run());
        }
        self.at += 1;
        Ok(string)
    }

    fn escape(&mut self) -> Result<char> {
        let (text, start) = (self.text, self.at);
        let unit = |at: usize| {
            let digits =
                text.get(at..at + 6)?.strip_prefix("\\u").filter(|hex| !hex.starts_with('+'))?;
            u16::from_str_radix(digits, 16).ok()
        };
        if let Some(first) = unit(start) {
            // Half of a surrogate pair is valid JSON, but no character.
            let decoded = char::decode_utf16([first, unit(start + 6).unwrap_or_default()]).next();
            let character = decoded.and_then(|decoded| decoded.ok()).unwrap_or('\u{FFFD}');
            self.at += 6 * character.len_utf16();
            return Ok(character);
        }
        self.at += 2;
        Ok(match text.as_bytes().get(start + 1) {
            Some(same @ (b'"' | b'\\' | b'/')) => char::from(*same),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{C}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return Err(Error::syntax(start, "this is no escape; a backslash is `\\\\`")),
        })
    }
}
