//! Splits a query into tokens (XPath 1.0, section 3.7).

use super::numbers;
use crate::{
    Error, Result,
    error::expected,
    markup::{is_space, name_length},
};

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Token<'p> {
    /// Punctuation or an operator, such as `//`, `<=` or `div`.
    Mark(&'p str),
    /// `name`, `prefix:name`, `prefix:*` or `*`.
    Name(&'p str),
    String(&'p str),
    Number(f64),
    End,
}

/// Longer ones come before their beginnings.
const MARKS: [&str; 20] = [
    "//", "..", "::", "!=", "<=", ">=", "/", ".", "(", ")", "[", "]", "@", ",", "|", "+", "-", "=",
    "<", ">",
];

/// The length of the name without a colon that `text` starts with.
pub(super) fn local_length(text: &str) -> usize {
    let name = &text[..name_length(text.as_bytes())];
    name.find(':').unwrap_or(name.len())
}

fn name(rest: &str) -> usize {
    let length = local_length(rest);
    match rest[length..].strip_prefix(':') {
        Some(local) if local.starts_with('*') => length + 2,
        Some(local) if local_length(local) > 0 => length + 1 + local_length(local),
        _ => length,
    }
}

/// Each token with its offset. The last is [`Token::End`].
pub(super) fn split(pattern: &str) -> Result<Vec<(usize, Token<'_>)>> {
    let (mut tokens, mut rest) = (Vec::new(), pattern.trim_start_matches(is_space));
    while let Some(first) = rest.chars().next() {
        let at = pattern.len() - rest.len();
        // Only here are `*`, `div` and the like operators rather than names.
        let follows_operand = tokens.last().is_some_and(|(_, last)| match last {
            Token::Mark(mark) => matches!(*mark, ")" | "]" | "." | ".."),
            _ => true,
        });
        let operator = ["*", "and", "or", "div", "mod"].into_iter().filter(|_| follows_operand);
        let (length, token) = match (numbers::length(rest), first) {
            (length @ 1.., _) => (length, Token::Number(numbers::parse(&rest[..length]))),
            (_, '"' | '\'') => {
                let unclosed = || Error::pattern(at, "this quote is never closed");
                let length = rest[1..].find(first).ok_or_else(unclosed)?;
                (length + 2, Token::String(&rest[1..=length]))
            }
            _ if let Some(mark) = operator.chain(MARKS).find(|mark| rest.starts_with(mark)) => {
                (mark.len(), Token::Mark(mark))
            }
            (_, '*') => (1, Token::Name("*")),
            (_, '$') => {
                return Err(Error::pattern(at, "no variables are defined; `$` starts a JSONPath"));
            }
            _ if local_length(rest) > 0 => (name(rest), Token::Name(&rest[..name(rest)])),
            _ => return Err(Error::pattern(at, expected("a name, a value or an operator", rest))),
        };
        tokens.push((at, token));
        rest = rest[length..].trim_start_matches(is_space);
    }
    tokens.push((pattern.len(), Token::End));
    Ok(tokens)
}
