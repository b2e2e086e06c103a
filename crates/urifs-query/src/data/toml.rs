//! TOML. A table is written in statements, which need not stand together. Its span is the unbroken
//! run of them that holds its header, or else the first, so that it never covers another's text.

use std::ops::Range;

use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use super::{Builder, Kind, number};
use crate::{Error, Result};

/// The parser cannot be interrupted, and takes some thirty times its input in memory.
const LONGEST: usize = 128 << 20;
/// The parser allows 80 names in a key and 80 values within each other, and these multiply.
const MOST_LEVELS: usize = 80 * 84;
/// The stack that one level takes to convert or to drop, with room to spare in a debug build.
const LEVEL_BYTES: usize = 4 << 10;

type Value<'t> = Spanned<DeValue<'t>>;
type Key<'t> = Spanned<DeString<'t>>;

struct Converter<'b, 't, 'f> {
    builder: &'b mut Builder<'t, 'f>,
    text: &'t str,
    /// Where each header and each key with its value ends, in order.
    ends: Vec<usize>,
}

pub(super) fn parse(builder: &mut Builder) -> Result<()> {
    let text = builder.tree.source;
    if text.len() > LONGEST {
        return Err(Error::limit(0, "TOML is parsed up to 128 MiB"));
    }
    // The parser drops its tables by recursion, also when it fails, so the stack must be there first.
    let levels = memchr::memchr3_iter(b'.', b'[', b'{', text.as_bytes()).take(MOST_LEVELS).count();
    let stack = (64 + levels) * LEVEL_BYTES;
    stacker::maybe_grow(stack, stack, || convert(builder))
}

fn convert(builder: &mut Builder) -> Result<()> {
    let text = builder.tree.source;
    let root = DeTable::parse(text).map_err(|error| {
        Error::syntax(
            text.floor_char_boundary(error.span().unwrap_or_default().start),
            error.message(),
        )
    })?;
    let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
    let mut converter = Converter { builder, text, ends: Vec::new() };
    converter.gather_ends(&root);
    converter.ends.sort_unstable();
    converter.value(&root, None, false).map(drop)
}

/// An array's items or a table's members, in the order of the text.
fn children<'v, 't>(value: &'v Value<'t>) -> Vec<(Option<&'v Key<'t>>, &'v Value<'t>)> {
    let mut children: Vec<_> = match value.get_ref() {
        DeValue::Array(items) => items.iter().map(|item| (None, item)).collect(),
        DeValue::Table(members) => members.iter().map(|(key, value)| (Some(key), value)).collect(),
        _ => Vec::new(),
    };
    children.sort_by_key(|(key, _)| key.map(|key| key.span().start));
    children
}

/// How a value is written.
#[derive(PartialEq)]
enum Form {
    /// In one piece, after `=` or in an array.
    Inline,
    /// As a table under its own header.
    Headed,
    /// Only through its children: an array of tables, or a table that longer keys imply.
    Implied,
}

impl Converter<'_, '_, '_> {
    fn form(&self, value: &Value) -> Form {
        match (value.get_ref(), self.text[value.span()].chars().next()) {
            (DeValue::Table(_), Some('{')) => Form::Inline,
            (DeValue::Table(_), Some('[')) => Form::Headed,
            (DeValue::Table(_), _) => Form::Implied,
            (DeValue::Array(items), _)
                if items.first().is_some_and(|first| self.form(first) == Form::Headed) =>
            {
                Form::Implied
            }
            _ => Form::Inline,
        }
    }

    fn gather_ends(&mut self, value: &Value) {
        if self.form(value) != Form::Implied {
            self.ends.push(value.span().end);
        }
        children(value).into_iter().for_each(|(_, child)| self.gather_ends(child));
    }

    /// Where the dotted key starts whose last part is at `at`.
    fn statement_start(&self, at: usize, is_inline: bool) -> usize {
        if is_inline {
            return at;
        }
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |ending| ending + 1)..at];
        at - line.trim_start().len()
    }

    /// Adds a value, and gives the runs of statements that write it, each with its key.
    fn value(
        &mut self,
        value: &Value,
        key: Option<&Key>,
        is_inline: bool,
    ) -> Result<Vec<Range<usize>>> {
        let (span, form, id) = (value.span(), self.form(value), self.builder.next_id());
        let key_start =
            key.map_or(span.start, |key| self.statement_start(key.span().start, is_inline));
        let statement = key_start..span.end;
        let kind = match value.get_ref() {
            DeValue::Array(_) => Kind::Array,
            DeValue::Table(_) => Kind::Object,
            _ => return self.scalar(value).map(|()| vec![statement]),
        };
        self.builder.open(kind, span.start)?;
        let mut runs = Vec::from_iter((form == Form::Headed).then(|| span.clone()));
        for (key, child) in children(value) {
            if let Some(key) = key {
                let name = self.builder.pooled_key(key.get_ref());
                self.builder.member(name, key.span().start);
            }
            runs.extend(self.value(child, key, is_inline || form == Form::Inline)?);
        }
        let own = match form {
            Form::Inline => {
                runs = vec![statement];
                span
            }
            _ => {
                self.join(&mut runs);
                if let Some(first) = runs.first_mut().filter(|_| is_inline) {
                    first.start = key_start;
                }
                let headed =
                    runs.iter().find(|run| form == Form::Headed && run.contains(&span.start));
                headed.or(runs.first()).cloned().unwrap_or(span)
            }
        };
        self.builder.tree.nodes[id as usize].start = own.start as u32;
        self.builder.close(own.end);
        if self.builder.depth() == 1 {
            self.builder.tree.tops.pop();
            let tops = runs.iter().map(|run| (id, run.start as u32, Some(run.end as u32)));
            self.builder.tree.tops.extend(tops);
        }
        Ok(runs)
    }

    /// Merges the runs that no other statement comes between.
    fn join(&self, runs: &mut Vec<Range<usize>>) {
        let ended_by = |at: usize| self.ends.partition_point(|end| *end <= at);
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let touches = ended_by(run.end) == ended_by(next.start);
            if touches {
                run.end = next.end;
            }
            touches
        });
    }

    fn scalar(&mut self, value: &Value) -> Result<()> {
        let span = value.span();
        let number = match value.get_ref() {
            DeValue::Boolean(truth) => {
                return self
                    .builder
                    .word(if *truth { Kind::True } else { Kind::False }, span)
                    .map(drop);
            }
            // As in YAML, a string's value does not depend on the line endings of its file.
            DeValue::String(_)
                if let source = &self.text[span.clone()]
                    && source.contains('\r')
                    && let Ok(again) = DeValue::parse(&source.replace("\r\n", "\n"))
                    && let Some(string) = again.get_ref().as_str() =>
            {
                return self.builder.scalar(Kind::String, span, string).map(drop);
            }
            DeValue::String(string) => {
                return self.builder.scalar(Kind::String, span, string).map(drop);
            }
            DeValue::Integer(whole) if whole.radix() != 10 => {
                let wrong = || Error::syntax(span.start, "this number has no digits, or too many");
                Some(number::from_radix(whole.as_str(), whole.radix()).ok_or_else(wrong)?.into())
            }
            DeValue::Integer(whole) => number::as_json(whole.as_str()),
            DeValue::Float(float) => number::as_json(float.as_str()),
            _ => None,
        };
        match number {
            Some(number) => self.builder.scalar(Kind::Number, span, &number),
            // JSON has no dates, `inf` or `nan`.
            None => self.builder.scalar(Kind::String, span.clone(), &self.text[span]),
        }
        .map(drop)
    }
}
