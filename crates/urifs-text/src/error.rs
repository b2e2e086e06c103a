//! Why a scope or an edit does not fit a text.

use crate::{Nearest, Position, Region};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RangeError {
    #[error("it starts past the end")]
    PastEnd,
    #[error("it starts past the end of line {}, whose last column is {}", .0.line, .0.column)]
    PastLineEnd(Position),
    #[error("it ends before it starts")]
    Inverted,
    #[error("lines and columns start at 1")]
    Zero,
    #[error("`{0}` is a point to insert at; to read there, use `{1}`")]
    Point(&'static str, &'static str),
}

/// `edit` is the index of the edit at fault, among those given.
#[derive(Debug, PartialEq, Eq)]
pub enum EditError {
    Range {
        edit: usize,
        error: RangeError,
    },
    /// `old` does not occur.
    Absent {
        edit: usize,
        nearest: Option<Nearest>,
    },
    /// `old` occurs several times: in these places, and in `more`.
    Ambiguous {
        edit: usize,
        places: Vec<Region>,
        more: bool,
    },
    /// There are more replacements than this.
    TooMany(usize),
    /// Pairs of edits that overlap.
    Overlap(Vec<(usize, usize)>),
    /// The encoding cannot hold this character, or cannot hold the new text at that place.
    Unencodable {
        encoding: &'static str,
        character: Option<char>,
    },
}
