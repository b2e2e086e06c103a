//! A request's pattern, compiled in its dialect.

use urifs_api::{Dialect, FindRequest};
use urifs_match::{Options, Pattern};
use urifs_query::{Error, Query};
use urifs_scheme::{Cause, Problem, Result};

use crate::syntax::bad_query;

const LONGEST: usize = 1 << 20;

pub(super) enum Compiled {
    Lines(Pattern),
    Query(Query),
}

pub(super) fn bad_pattern(what: &str, error: impl std::fmt::Display) -> Problem {
    let error = error.to_string();
    // The parser quotes the pattern before it says what is wrong.
    let error =
        if error.len() > 600 { error.lines().next_back().unwrap_or_default() } else { &error };
    Cause::BadPattern
        .because(format!("The {what} is not valid: {}", urifs_api::clip(error, 0, 600)))
}

pub(super) fn compile(pattern: &str, request: &FindRequest) -> Result<Compiled> {
    if pattern.len() > LONGEST {
        return Err(Cause::TooLarge.because("A pattern is at most 1 MiB; search for a part of it."));
    }
    let dialect = match request.dialect {
        Dialect::Regex => urifs_match::Dialect::Regex,
        Dialect::Literal => urifs_match::Dialect::Literal,
        Dialect::Glob => urifs_match::Dialect::Glob,
        Dialect::Jsonpath => return query(urifs_query::Dialect::JsonPath, pattern, request),
        Dialect::Xpath => return query(urifs_query::Dialect::XPath, pattern, request),
    };
    let options = Options { dialect, ignore_case: request.ignore_case, word: request.word };
    Pattern::new(pattern, options).map(Compiled::Lines).map_err(|error| {
        let mut problem = bad_pattern("pattern", error);
        let advise = request.dialect != Dialect::Literal && !pattern.is_empty();
        problem.detail +=
            if advise { "\nThe dialect `literal` takes a pattern as plain text." } else { "." };
        problem
    })
}

fn query(dialect: urifs_query::Dialect, pattern: &str, request: &FindRequest) -> Result<Compiled> {
    if request.ignore_case || request.word {
        return Err(Cause::BadRequest.because(
            "`ignore_case` and `word` are for matching lines; a query has `search(@, \
             '(?i)…')` or `translate()`.",
        ));
    }
    Query::new(dialect, pattern).map(Compiled::Query).map_err(|error| match *error {
        Error::Pattern { at, why } => bad_query(pattern, at, &why),
        other => bad_pattern("pattern", other),
    })
}
