//! Scopes and anchors as callers write them.

use std::{fmt, num::IntErrorKind, str::FromStr};

use crate::Rev;

/// A point between two characters. Both numbers start at 1, and columns count code points.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    /// A column past every line's end, which is clamped to it.
    pub const LINE_END: u64 = i64::MAX as u64;

    pub const fn new(line: u64, column: u64) -> Self {
        Self { line, column }
    }

    pub const fn line_start(line: u64) -> Self {
        Self::new(line, 1)
    }
}

/// The text between two points.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Region {
    pub start: Position,
    pub end: Position,
}

impl Region {
    pub const fn point(at: Position) -> Self {
        Self { start: at, end: at }
    }

    /// The last line that has a character, or its ending, in the region.
    pub fn last_line(&self) -> u64 {
        self.end.line - u64::from(self.end.column == 1 && self.end.line > self.start.line)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{}", self.start.line, self.start.column, self.end.line)?;
        if self.end.column < Position::LINE_END {
            write!(f, ",{}", self.end.column)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scope {
    /// Lines, or a binary channel's bytes, with both ends included. Negatives count from the end.
    Range(i64, i64),
    Region(Region),
    /// `0`, the point before the first line.
    Start,
    /// `-1`, the point after the last line.
    End,
}

impl Scope {
    pub const ALL: Self = Self::Range(1, -1);
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Range(first, last) if first == last && first > 0 => write!(f, "{first}"),
            Self::Range(first, last) => write!(f, "{first},{last}"),
            Self::Region(region) => region.fmt(f),
            Self::Start => f.write_str("0"),
            Self::End => f.write_str("-1"),
        }
    }
}

/// A scope, and the revision that it was taken from if it names one.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Anchor {
    pub scope: Scope,
    pub rev: Option<Rev>,
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scope.fmt(f)?;
        self.rev.map_or(Ok(()), |rev| write!(f, "@{rev}"))
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScopeError {
    #[error(
        "`{0}` is no scope; write a line (`7`), a range (`7,12` or `-20,-1`) or a \
         region (`7,3,7,9`)"
    )]
    Form(String),
    #[error("`{0}` is no scope; write `{0},-1` for the last lines or `{0},{0}` for that one line")]
    LoneNegative(i64),
    #[error("`{0}` is no revision; copy the 8 characters that follow `@` in a result")]
    Rev(String),
}

impl FromStr for Anchor {
    type Err = ScopeError;

    fn from_str(text: &str) -> Result<Self, ScopeError> {
        let quoted = |text: &str| text.chars().take(60).collect::<String>();
        let (scope, rev) = match unbracket(text).split_once('@') {
            Some((scope, rev)) => {
                let parsed = Rev::parse(rev.trim()).ok_or_else(|| ScopeError::Rev(quoted(rev)))?;
                (unbracket(scope), Some(parsed))
            }
            None => (unbracket(text), None),
        };
        let malformed = || ScopeError::Form(quoted(text));
        let dashed = scope.split_once('-').filter(|(first, last)| {
            !first.is_empty() && !scope.contains(',') && !last.contains('-')
        });
        let numbers: Option<Vec<i64>> = match dashed {
            Some((first, last)) => [first, last].into_iter().map(number).collect(),
            None => scope.splitn(5, ',').map(number).collect(),
        };
        let region = |numbers: [i64; 4]| {
            let [Ok(line), Ok(column), Ok(end_line), Ok(end_column)] = numbers.map(u64::try_from)
            else {
                return Err(malformed());
            };
            let (start, end) = (Position::new(line, column), Position::new(end_line, end_column));
            Ok(Scope::Region(Region { start, end }))
        };
        let scope = match *numbers.ok_or_else(malformed)? {
            [0] => Scope::Start,
            [-1] => Scope::End,
            [line] if line < 0 => return Err(ScopeError::LoneNegative(line)),
            [line] => Scope::Range(line, line),
            [first, last] => Scope::Range(first, last),
            [line, column, end_line] => region([line, column, end_line, i64::MAX])?,
            [line, column, end_line, end_column] => region([line, column, end_line, end_column])?,
            _ => return Err(malformed()),
        };
        Ok(Self { scope, rev })
    }
}

fn unbracket(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')).unwrap_or(text)
}

/// Saturates, because an end past the last line is valid however far past it is.
fn number(text: &str) -> Option<i64> {
    let text = text.trim();
    let digits = text.strip_prefix('-').unwrap_or(text);
    if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    match text.parse::<i64>() {
        Ok(number) => Some(number),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(i64::MAX),
        Err(error) if *error.kind() == IntErrorKind::NegOverflow => Some(i64::MIN),
        Err(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_scope_prints_as_the_plain_one() {
        for (spelling, plain) in [
            ("7", "7"),
            ("7-9", "7,9"),
            ("<7,9>", "7,9"),
            (" 7, 9 ", "7,9"),
            ("<7,9>@k3x9d2ma", "7,9@k3x9d2ma"),
            ("-20,-1", "-20,-1"),
            ("-1,-1", "-1,-1"),
            ("3,1,4", "3,1,4"),
            ("3,1,3,1", "3,1,3,1"),
            ("1,99999999999999999999", "1,9223372036854775807"),
        ] {
            assert_eq!(spelling.parse::<Anchor>().unwrap().to_string(), plain);
        }
    }

    #[test]
    fn text_that_is_no_scope_is_refused() {
        for text in [
            "",
            "x",
            "1,",
            ",1",
            "1,2,3,4,5",
            "1.5",
            "+1",
            "-",
            "1--1",
            "-5",
            "1,-1,2,2",
            "1@",
            "@k3x9d2ma",
            "1@K3X9D2MA",
            "1@short",
        ] {
            assert!(text.parse::<Anchor>().is_err(), "{text}");
        }
    }
}
