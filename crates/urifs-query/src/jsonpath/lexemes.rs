//! A pass over a query for what the parser's tree lacks: numbers as they are written, and where
//! functions are called. It also names the usual slips, and refuses the white
//! space that the parser would let through.

use std::collections::VecDeque;

use crate::{Error, Result, data::number_length, error::expected};

const DEEPEST: usize = 64;
const FUNCTIONS: [&str; 5] = ["length", "count", "match", "search", "value"];
const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

pub(super) struct Lexemes<'p> {
    /// The query with each long literal number replaced by a short one of the same length, since
    /// the parser takes none past 2^53.
    pub tamed: String,
    /// The literal numbers, in order.
    pub numbers: VecDeque<&'p str>,
    /// The offsets of the functions' names, in order.
    pub calls: VecDeque<usize>,
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !character.is_ascii()
}

fn string_length(rest: &str, quote: char) -> Option<usize> {
    let mut is_escaped = true;
    let end = rest.find(|character| {
        let ends = character == quote && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        ends
    });
    end.map(|end| end + 1)
}

pub(super) fn scan(pattern: &str) -> Result<Lexemes<'_>> {
    let mut lexemes =
        Lexemes { tamed: pattern.into(), numbers: VecDeque::new(), calls: VecDeque::new() };
    // For each open bracket: which, and whether a number there is a literal rather than an index.
    let (mut open, mut at) = (Vec::<(char, bool)>::new(), 0);
    while let Some(first) = pattern[at..].chars().next() {
        let (rest, mut length, depth) = (&pattern[at..], 1, open.len());
        match (first, open.last_mut()) {
            ('\'' | '"', _) => {
                length = string_length(rest, first)
                    .ok_or_else(|| Error::pattern(at, "this quote is never closed"))?;
            }
            ('=' | '!' | '<' | '>', _) if rest[1..].starts_with('=') => length = 2,
            ('=', _) => return Err(Error::pattern(at, "equality is `==`")),
            ('[' | '(', _) if depth == DEEPEST => {
                return Err(Error::pattern(at, format!("it nests more than {DEEPEST} deep")));
            }
            ('[' | '(', _) => open.push((first, first == '(')),
            (']' | ')', _) => drop(open.pop()),
            ('?' | ',', Some(('[', is_filter))) => *is_filter = first == '?',
            ('.', _) if rest[1..].starts_with(BLANKS) => {
                return Err(Error::pattern(at + 1, "no space may follow `.`"));
            }
            ('-' | '0'..='9', Some((_, true)))
                if let Some(end) = number_length(rest.as_bytes()) =>
            {
                length = end;
                lexemes.numbers.push_back(&rest[..end]);
                if end > 15 {
                    lexemes
                        .tamed
                        .replace_range(at..at + end, &["1.", &"0".repeat(end - 2)].concat());
                }
            }
            _ if is_in_name(first) => {
                length = rest.find(|character| !is_in_name(character)).unwrap_or(rest.len());
                lexemes.name(at, rest.split_at(length), pattern[..at].ends_with('.'))?;
            }
            _ => {}
        }
        at += length;
    }
    match open.last() {
        Some(('[', _)) => Err(Error::pattern(at, expected("`]`", ""))),
        Some(_) => Err(Error::pattern(at, expected("`)`", ""))),
        None => Ok(lexemes),
    }
}

impl Lexemes<'_> {
    fn name(&mut self, at: usize, (name, rest): (&str, &str), is_member: bool) -> Result<()> {
        let (end, next) = (at + name.len(), rest.trim_start_matches(BLANKS));
        if is_member && (rest.starts_with('-') || next.starts_with(is_in_name)) {
            return Err(Error::pattern(
                end,
                "a name with a space or `-` goes in brackets, as `['a-b']`",
            ));
        } else if !next.starts_with('(') {
            return Ok(());
        } else if !FUNCTIONS.contains(&name) || is_member {
            let why =
                format!("the functions are {}, and only filters call them", FUNCTIONS.join(", "));
            return Err(Error::pattern(at, why));
        } else if next.len() < rest.len() {
            return Err(Error::pattern(end, "no space may come before a function's `(`"));
        }
        self.calls.push_back(at);
        Ok(())
    }
}
