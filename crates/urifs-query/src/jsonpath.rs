//! JSONPath as RFC 9535 defines it. `jsonpath-rust` parses it, and it is evaluated here, over spans.

mod evaluate;
mod iregexp;
mod lexemes;
mod lower;
mod trail;
mod value;

pub(crate) use lower::compile;
use regex::Regex;

use crate::comparison::Comparison;

pub(crate) struct Program {
    segments: Vec<Segment>,
    /// How many queries inside filters start at `$`.
    absolutes: usize,
}

struct Segment {
    /// `..`
    descends: bool,
    selectors: Vec<Selector>,
}

enum Selector {
    Name(String),
    Wildcard,
    Index(i64),
    Slice { start: Option<i64>, end: Option<i64>, step: i64 },
    Filter(Test),
}

/// A query inside a filter.
struct Path {
    /// If it starts at `$`, its number among those. Its result is the same for every node.
    absolute: Option<usize>,
    segments: Vec<Segment>,
}

enum Test {
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
    Exists(Path),
    Compare(Operand, Comparison, Operand),
    Matches(Operand, Expression),
}

/// The second argument of `match` or `search`.
enum Expression {
    /// `None` if it is not valid, and so matches nothing.
    Fixed(Option<Regex>),
    Computed {
        operand: Operand,
        is_whole: bool,
    },
}

enum Operand {
    Null,
    Boolean(bool),
    /// As it is written.
    Number(String),
    String(String),
    Singular(Path),
    Length(Box<Operand>),
    Count(Path),
    Value(Path),
}
