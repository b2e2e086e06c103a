//! From the parser's tree to one that can only hold well-typed queries (RFC 9535, section 2.4.3).

use std::num::NonZero;

use jsonpath_rust::parser::{errors::JsonPathError, model as parsed, parse_json_path};
use pest::error::{ErrorVariant, InputLocation};

use super::{
    Expression, Operand, Path, Program, Segment, Selector, Test, iregexp,
    lexemes::{self, Lexemes},
};
use crate::{Error, Result, comparison::Comparison, error::expected};

/// The parser backtracks, in exponential time where filters nest in functions.
const MOST_PARSER_CALLS: usize = 4_000_000;

struct Lowering<'p> {
    lexemes: Lexemes<'p>,
    absolutes: usize,
}

pub(crate) fn compile(pattern: &str) -> Result<Program> {
    if !pattern.starts_with('$') {
        return Err(Error::pattern(0, expected("`$`, as in `$.name` or `$..name`", pattern)));
    }
    let lexemes = lexemes::scan(pattern)?;
    pest::set_call_limit(NonZero::new(MOST_PARSER_CALLS));
    stacker::maybe_grow(1 << 20, 8 << 20, || {
        let query =
            parse_json_path(&lexemes.tamed).map_err(|error| refusal(pattern, &lexemes, &error))?;
        let mut lowering = Lowering { lexemes, absolutes: 0 };
        let segments = lowering.segments(query.segments)?;
        Ok(Program { segments, absolutes: lowering.absolutes })
    })
}

fn refusal(pattern: &str, lexemes: &Lexemes, error: &JsonPathError) -> Box<Error> {
    let JsonPathError::PestError(error) = error else {
        // These have no position, but quote the text at fault or name the function.
        let message = error.to_string();
        let quoted = message.split('`').nth(1).and_then(|text| pattern.find(text));
        let at = quoted.or(lexemes.calls.front().copied()).unwrap_or_default();
        return Error::pattern(at, message.trim_start_matches("Invalid json path: "));
    };
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    // What it says it expected is the name of an inner rule, and often misleads.
    let why = match (&error.variant, pattern[at..].chars().next()) {
        (ErrorVariant::CustomError { .. }, _) => {
            "it is too complex; nest fewer filters in functions".into()
        }
        (_, None) => "it ends too early".into(),
        _ => format!("RFC 9535 allows no `{:.20}` here", &pattern[at..]),
    };
    Error::pattern(at, why)
}

fn is_singular(segments: &[Segment]) -> bool {
    segments.iter().all(|segment| {
        !segment.descends
            && matches!(segment.selectors[..], [Selector::Name(_) | Selector::Index(_)])
    })
}

fn negated(test: Test, not: bool) -> Test {
    if not { Test::Not(test.into()) } else { test }
}

impl Lowering<'_> {
    fn all<A, B>(&mut self, parts: Vec<A>, lower: fn(&mut Self, A) -> Result<B>) -> Result<Vec<B>> {
        parts.into_iter().map(|part| lower(self, part)).collect()
    }

    fn segments(&mut self, segments: Vec<parsed::Segment>) -> Result<Vec<Segment>> {
        self.all(segments, Self::segment)
    }

    fn segment(&mut self, segment: parsed::Segment) -> Result<Segment> {
        let selectors = match segment {
            parsed::Segment::Descendant(inner) => {
                return Ok(Segment { descends: true, ..self.segment(*inner)? });
            }
            parsed::Segment::Selector(selector) => vec![selector],
            parsed::Segment::Selectors(selectors) => selectors,
        };
        Ok(Segment { descends: false, selectors: self.all(selectors, Self::selector)? })
    }

    fn selector(&mut self, selector: parsed::Selector) -> Result<Selector> {
        Ok(match selector {
            parsed::Selector::Name(name) => Selector::Name(name),
            parsed::Selector::Wildcard => Selector::Wildcard,
            parsed::Selector::Index(index) => Selector::Index(index),
            parsed::Selector::Slice(start, end, step) => {
                Selector::Slice { start, end, step: step.unwrap_or(1) }
            }
            parsed::Selector::Filter(filter) => Selector::Filter(self.filter(filter)?),
        })
    }

    fn path(&mut self, is_absolute: bool, segments: Vec<Segment>) -> Path {
        self.absolutes += usize::from(is_absolute);
        Path { absolute: is_absolute.then(|| self.absolutes - 1), segments }
    }

    /// A query's path, or else the function that it is.
    fn query(
        &mut self,
        test: parsed::Test,
    ) -> Result<std::result::Result<Path, parsed::TestFunction>> {
        let (is_absolute, segments) = match test {
            parsed::Test::RelQuery(segments) => (false, segments),
            parsed::Test::AbsQuery(query) => (true, query.segments),
            parsed::Test::Function(function) => return Ok(Err(*function)),
        };
        let segments = self.segments(segments)?;
        Ok(Ok(self.path(is_absolute, segments)))
    }

    fn filter(&mut self, filter: parsed::Filter) -> Result<Test> {
        use parsed::{Filter, FilterAtom};
        Ok(match filter {
            Filter::Or(filters) => Test::Any(self.all(filters, Self::filter)?),
            Filter::And(filters) => Test::All(self.all(filters, Self::filter)?),
            Filter::Atom(FilterAtom::Filter { expr, not }) => negated(self.filter(*expr)?, not),
            Filter::Atom(FilterAtom::Comparison(comparison)) => self.comparison(*comparison)?,
            Filter::Atom(FilterAtom::Test { expr, not }) => match self.query(*expr)? {
                Ok(path) => negated(Test::Exists(path), not),
                Err(function) => negated(self.logical_function(function)?, not),
            },
        })
    }

    fn comparison(&mut self, comparison: parsed::Comparison) -> Result<Test> {
        let (left, comparison, right) = match comparison {
            parsed::Comparison::Eq(left, right) => (left, Comparison::Equal, right),
            parsed::Comparison::Ne(left, right) => (left, Comparison::Unequal, right),
            parsed::Comparison::Lt(left, right) => (left, Comparison::Less, right),
            parsed::Comparison::Lte(left, right) => (left, Comparison::AtMost, right),
            parsed::Comparison::Gt(left, right) => (left, Comparison::Greater, right),
            parsed::Comparison::Gte(left, right) => (left, Comparison::AtLeast, right),
        };
        Ok(Test::Compare(self.comparable(left)?, comparison, self.comparable(right)?))
    }

    fn comparable(&mut self, comparable: parsed::Comparable) -> Result<Operand> {
        use parsed::{Comparable, SingularQuery, SingularQuerySegment};
        let (is_absolute, steps) = match comparable {
            Comparable::Literal(literal) => return Ok(self.literal(literal)),
            Comparable::Function(function) => return self.value_function(function),
            Comparable::SingularQuery(SingularQuery::Current(steps)) => (false, steps),
            Comparable::SingularQuery(SingularQuery::Root(steps)) => (true, steps),
        };
        let selectors = steps.into_iter().map(|step| match step {
            SingularQuerySegment::Index(index) => Selector::Index(index),
            SingularQuerySegment::Name(name) => Selector::Name(name),
        });
        let segments =
            selectors.map(|selector| Segment { descends: false, selectors: vec![selector] });
        Ok(Operand::Singular(self.path(is_absolute, segments.collect())))
    }

    fn literal(&mut self, literal: parsed::Literal) -> Operand {
        match literal {
            parsed::Literal::Int(_) | parsed::Literal::Float(_) => {
                Operand::Number(self.lexemes.numbers.pop_front().unwrap_or("0").into())
            }
            parsed::Literal::String(string) => Operand::String(string),
            parsed::Literal::Bool(truth) => Operand::Boolean(truth),
            parsed::Literal::Null => Operand::Null,
        }
    }

    fn logical_function(&mut self, function: parsed::TestFunction) -> Result<Test> {
        let at = self.lexemes.calls.pop_front().unwrap_or_default();
        let (subject, expression, is_whole) = match function {
            parsed::TestFunction::Match(subject, expression) => (subject, expression, true),
            parsed::TestFunction::Search(subject, expression) => (subject, expression, false),
            _ => {
                return Err(Error::pattern(
                    at,
                    "this function gives a value, which must be compared",
                ));
            }
        };
        let subject = self.value_argument(subject, at)?;
        let expression = match self.value_argument(expression, at)? {
            Operand::String(source) => Expression::Fixed(
                iregexp::compile(&source, is_whole).map_err(|why| Error::pattern(at, why))?,
            ),
            operand => Expression::Computed { operand, is_whole },
        };
        Ok(Test::Matches(subject, expression))
    }

    fn value_function(&mut self, function: parsed::TestFunction) -> Result<Operand> {
        let at = self.lexemes.calls.pop_front().unwrap_or_default();
        Ok(match function {
            parsed::TestFunction::Length(argument) => {
                Operand::Length(self.value_argument(*argument, at)?.into())
            }
            parsed::TestFunction::Count(argument) => {
                Operand::Count(self.nodes_argument(argument, at)?)
            }
            parsed::TestFunction::Value(argument) => {
                Operand::Value(self.nodes_argument(argument, at)?)
            }
            _ => return Err(Error::pattern(at, "this function is a test, and has no value")),
        })
    }

    fn value_argument(&mut self, argument: parsed::FnArg, call: usize) -> Result<Operand> {
        match argument {
            parsed::FnArg::Literal(literal) => return Ok(self.literal(literal)),
            parsed::FnArg::Test(test) => match self.query(*test)? {
                Ok(path) if is_singular(&path.segments) => return Ok(Operand::Singular(path)),
                Err(function) => return self.value_function(function),
                Ok(_) => {}
            },
            parsed::FnArg::Filter(_) => {}
        }
        Err(Error::pattern(call, "this function takes single values, such as `@.name`"))
    }

    fn nodes_argument(&mut self, argument: parsed::FnArg, call: usize) -> Result<Path> {
        match argument {
            parsed::FnArg::Test(test) if let Ok(path) = self.query((*test).clone())? => Ok(path),
            _ => Err(Error::pattern(call, "this function takes a query, such as `@.*`")),
        }
    }
}
