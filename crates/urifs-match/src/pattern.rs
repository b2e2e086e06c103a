//! `regex`, `literal` and `glob`, which all become one regular expression.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex::{Regex, RegexBuilder};
use regex_syntax::{ParserBuilder, ast, hir::Hir};
use urifs_text::{Breaks, Flat};

use crate::{glob, run::Run};

/// The most memory that a compiled pattern may take.
const COMPILED_LIMIT: usize = 100 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Dialect {
    #[default]
    Regex,
    Literal,
    Glob,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub dialect: Dialect,
    pub ignore_case: bool,
    /// A match must have no word character on either side.
    pub word: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(pub(crate) String);

impl From<regex::Error> for PatternError {
    fn from(error: regex::Error) -> Self {
        Self(error.to_string())
    }
}

/// A compiled pattern. A clone has scratch space of its own, so give one to each thread.
#[derive(Clone)]
pub struct Pattern {
    regex: Regex,
    syntax: Arc<Hir>,
    reach: Reach,
    /// The pattern spells out a CR, so it must see the endings as they are.
    sees_cr: bool,
}

#[derive(Clone)]
enum Reach {
    /// Within a line, with a matcher that skips ahead to the lines that may match.
    LikelyLines(RegexMatcher),
    /// Within a line that has this run.
    WithRun(Run),
    /// Within a line. `\A` and `\z` mean a line's ends, which only trying each line can see.
    EachLine,
    AcrossLines,
}

impl Pattern {
    pub fn new(pattern: &str, options: Options) -> Result<Self, PatternError> {
        let mut source = match options.dialect {
            _ if pattern.is_empty() => return Err(PatternError("it is empty".into())),
            Dialect::Regex => pattern.to_owned(),
            Dialect::Literal => regex::escape(pattern),
            Dialect::Glob => format!("^(?:{})$", glob::translate(pattern, ".", ".*")?),
        };
        // Parsed before it is wrapped, so that `a)(b` stays an error and errors quote the caller.
        let tree = ast::parse::Parser::new()
            .parse(&source)
            .map_err(|error| PatternError(error.to_string()))?;
        let Ok(spelled) = ast::visit(&tree, Spelled::default());
        // Among endings as they are, `$` must still match before a CRLF, and also after its CR.
        for span in spelled.line_ends.into_iter().rev().filter(|_| spelled.cr) {
            source.replace_range(span, "(?:$|(?R:$))");
        }
        if options.word {
            source = format!(r"\b{{start-half}}(?:{source})\b{{end-half}}");
        }
        let regex = RegexBuilder::new(&source)
            .case_insensitive(options.ignore_case)
            .multi_line(true)
            .size_limit(COMPILED_LIMIT)
            .dfa_size_limit(COMPILED_LIMIT)
            .build()?;
        let mut parser =
            ParserBuilder::new().case_insensitive(options.ignore_case).multi_line(true).build();
        let syntax = parser.parse(&source).map_err(|error| PatternError(error.to_string()))?;
        let reach = if spelled.lf {
            Reach::AcrossLines
        } else if let Some(run) = Run::of(&syntax) {
            Reach::WithRun(run)
        } else {
            RegexMatcherBuilder::new()
                .case_insensitive(options.ignore_case)
                .multi_line(true)
                .line_terminator(Some(b'\n'))
                .build(&source)
                .ok()
                .filter(|matcher| matcher.line_terminator().is_some())
                .map_or(Reach::EachLine, Reach::LikelyLines)
        };
        Ok(Self { regex, syntax: syntax.into(), reach, sees_cr: spelled.cr })
    }

    /// The regular expression that it has become.
    pub fn syntax(&self) -> &Hir {
        &self.syntax
    }

    /// Whether a match may span lines, so that a text cannot be searched in pieces.
    pub fn crosses_lines(&self) -> bool {
        matches!(self.reach, Reach::AcrossLines)
    }

    /// Gives the range of each occurrence in `text`, which is whole lines, in order.
    pub fn search<B>(
        &self,
        text: &str,
        breaks: Breaks,
        mut found: impl FnMut(Range<usize>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let flat = match breaks {
            Breaks::Lf if self.sees_cr => Flat::verbatim(text),
            _ => Flat::new(text, breaks),
        };
        let text = &*flat.text;
        if self.crosses_lines() {
            // After the last ending there is no line for an empty match to be on.
            let on_a_line = |at| at < text.len() || !(text.is_empty() || text.ends_with('\n'));
            let mut matches = self.regex.find_iter(text).filter(|hit| on_a_line(hit.start()));
            return matches.try_for_each(|hit| found(flat.original(hit.range())));
        }
        let mut from = 0;
        while let Some(line) = self.next_line(text, from) {
            for hit in self.regex.find_iter(&text[line.clone()]) {
                found(flat.original(line.start + hit.start()..line.start + hit.end()))?;
            }
            from = line.end + 1;
        }
        ControlFlow::Continue(())
    }

    /// The next line at or after `from` that may match, without its LF.
    fn next_line(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let rest = text.as_bytes().get(from..)?;
        let at = match &self.reach {
            Reach::LikelyLines(matcher) => match matcher.find_candidate_line(rest).ok()?? {
                LineMatchKind::Confirmed(at) | LineMatchKind::Candidate(at) => at,
            },
            Reach::WithRun(run) => run.find(rest)?,
            _ => 0,
        };
        let start = memchr::memrchr(b'\n', &rest[..at]).map_or(0, |ending| ending + 1);
        let end = memchr::memchr(b'\n', &rest[at..]).map_or(rest.len(), |ending| at + ending);
        (start < rest.len()).then_some(from + start..from + end)
    }
}

/// Which line-ending characters a pattern spells out, as themselves or as escapes.
#[derive(Default)]
struct Spelled {
    lf: bool,
    cr: bool,
    /// Where its `$`s are.
    line_ends: Vec<Range<usize>>,
    in_negated_class: bool,
}

impl ast::Visitor for Spelled {
    type Output = Self;
    type Err = std::convert::Infallible;

    fn finish(self) -> Result<Self, Self::Err> {
        Ok(self)
    }

    fn visit_pre(&mut self, node: &ast::Ast) -> Result<(), Self::Err> {
        match node {
            ast::Ast::Literal(literal) => {
                self.lf |= literal.c == '\n';
                self.cr |= literal.c == '\r';
            }
            ast::Ast::Assertion(assertion) if assertion.kind == ast::AssertionKind::EndLine => {
                self.line_ends.push(assertion.span.start.offset..assertion.span.end.offset);
            }
            ast::Ast::ClassBracketed(class) => self.in_negated_class = class.negated,
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Result<(), Self::Err> {
        if let ast::ClassSetItem::Literal(literal) = item {
            self.lf |= literal.c == '\n';
            self.cr |= literal.c == '\r' && !self.in_negated_class;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hits(pattern: &str, options: Options, text: &str) -> Vec<(usize, usize)> {
        let mut hits = Vec::new();
        let _ =
            Pattern::new(pattern, options).unwrap().search::<()>(text, Breaks::of(text), |hit| {
                hits.push((hit.start, hit.end));
                ControlFlow::Continue(())
            });
        hits
    }

    #[test]
    fn a_regex_stays_within_a_line_unless_it_spells_a_line_break() {
        let regex = Options::default();
        assert_eq!(hits(r"a\s+b", regex, "a\nb a b\n"), [(4, 7)]);
        assert_eq!(hits(r"[^x]+", regex, "a\r\nb\r\n"), [(0, 1), (3, 4)]);
        assert_eq!(hits(r"a\nb", regex, "a\r\nb\r\n"), [(0, 4)]);
        assert_eq!(hits("a\r\nb", regex, "a\r\nb a\nb"), [(0, 4)]);
        assert_eq!(hits(r"\Ab\z", regex, "a\nb\nc\n"), [(2, 3)]);
    }

    #[test]
    fn line_ends_are_the_texts_own() {
        let regex = Options::default();
        assert_eq!(hits("b$", regex, "a b\r\n"), [(2, 3)]);
        assert_eq!(hits("^b$", regex, "a\rb\r"), [(2, 3)]);
        assert_eq!(hits("a$|a.b", regex, "a\rb\n"), [(0, 3)]);
        assert_eq!(hits("^$", regex, "a\r\n\r\n"), [(3, 3)]);
        assert_eq!(hits("^", regex, ""), []);
        assert_eq!(hits(r"[\r]$", regex, "a\r\nb\n"), [(1, 2)]);
        assert_eq!(hits(r"f$|\rX", regex, "def\r\n"), [(2, 3)]);
    }

    #[test]
    fn literals_globs_and_words_mean_what_they_say() {
        let dialect = |dialect| Options { dialect, ..Options::default() };
        assert_eq!(hits("a.b", dialect(Dialect::Literal), "axb a.b"), [(4, 7)]);
        assert_eq!(hits("? *.rs", dialect(Dialect::Glob), "é a/b.rs\nx y.rs!\n"), [(0, 9)]);
        assert_eq!(
            hits("ab", Options { word: true, ..Options::default() }, "abc ab_ ab"),
            [(8, 10)]
        );
        assert!(Pattern::new("a)(b", Options { word: true, ..Options::default() }).is_err());
    }
}
