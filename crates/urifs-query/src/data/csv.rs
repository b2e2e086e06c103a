//! CSV as an array of records by header, with whichever separator it has.

mod header;
mod separator;

use std::{borrow::Cow, ops::Range};

use super::{Builder, Kind};
use crate::{Error, Result};

/// How many records decide the separator and the table's width.
const SAMPLED: usize = 64;

struct Field<'t> {
    /// With its quotes.
    span: Range<usize>,
    value: Cow<'t, str>,
}

impl Field<'_> {
    fn is_blank(&self) -> bool {
        self.value.trim().is_empty()
    }
}

#[derive(Clone)]
struct Records<'t> {
    text: &'t str,
    at: usize,
    separator: u8,
    /// Spaces before a field are not part of it, as in `a, b, c`.
    is_spaced: bool,
}

/// How many fields there are up to the last that is not blank.
fn filled(fields: &[Field]) -> usize {
    fields.iter().rposition(|field| !field.is_blank()).map_or(0, |last| last + 1)
}

impl<'t> Records<'t> {
    fn ends_field(&self, at: usize) -> bool {
        let ends = |byte: &u8| *byte == self.separator || matches!(byte, b'\r' | b'\n');
        self.text.as_bytes().get(at).is_none_or(ends)
    }

    fn starts_with_space(&self, field: &Field) -> bool {
        self.text[field.span.clone()].starts_with(' ')
    }

    fn quoted(&self) -> Result<Field<'t>> {
        let (start, mut end) = (self.at, self.at);
        // A doubled quote reads as the end of one quoted run and the start of the next.
        while self.text.as_bytes().get(end) == Some(&b'"') {
            let unclosed = || Error::syntax(start, "this quote is never closed");
            end += self.text[end + 1..].find('"').ok_or_else(unclosed)? + 2;
        }
        if !self.ends_field(end) {
            return Err(Error::syntax(
                end,
                "text follows a closing quote; a quote inside a field is `\"\"`",
            ));
        }
        let inner = &self.text[start + 1..end - 1];
        let value =
            if inner.contains('"') { inner.replace("\"\"", "\"").into() } else { inner.into() };
        Ok(Field { span: start..end, value })
    }

    fn field(&self) -> Result<Field<'t>> {
        match self.text[self.at..].starts_with('"').then(|| self.quoted()) {
            // Many programs that write tabs quote nothing, so there a quote may be just a quote.
            Some(Err(_)) if self.separator == b'\t' => {}
            Some(quoted) => return quoted,
            None => {}
        }
        let end = (self.at..).find(|at| self.ends_field(*at)).unwrap_or(self.at);
        Ok(Field { span: self.at..end, value: self.text[self.at..end].into() })
    }

    /// Reads the next record, even an empty one, and says whether there was one.
    fn next(&mut self, fields: &mut Vec<Field<'t>>) -> Result<bool> {
        fields.clear();
        if self.at >= self.text.len() {
            return Ok(false);
        }
        loop {
            while self.is_spaced && self.text[self.at..].starts_with(' ') {
                self.at += 1;
            }
            let end = fields.push_mut(self.field()?).span.end;
            self.at =
                self.text.len().min(end + 1 + usize::from(self.text[end..].starts_with("\r\n")));
            if self.text.as_bytes().get(end) != Some(&self.separator) {
                return Ok(true);
            }
        }
    }

    /// The same, passing over empty rows.
    fn next_filled(&mut self, fields: &mut Vec<Field<'t>>) -> Result<bool> {
        while self.next(fields)? {
            if filled(fields) > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next records, up to any fault.
    fn sample(&self) -> Vec<Vec<Field<'t>>> {
        let mut ahead = self.clone();
        let record = || {
            let mut fields = Vec::new();
            ahead.next_filled(&mut fields).ok()?.then_some(fields)
        };
        std::iter::from_fn(record).take(SAMPLED).collect()
    }
}

pub(super) fn parse(builder: &mut Builder, separators: [u8; 3]) -> Result<()> {
    let (mut records, width) = separator::choose(builder.tree.source, separators)?;
    let header = records.header(width)?;
    let keys: Vec<_> = header.iter().map(|name| builder.pooled_key(&name.value)).collect();
    let (mut fields, mut end) = (Vec::new(), records.at);
    let mut has_record = records.next_filled(&mut fields)?;
    builder.open(Kind::Array, fields.first().map_or(end, |first| first.span.start))?;
    let named = filled(&header);
    while has_record {
        let count = filled(&fields);
        if count > keys.len() {
            let names: Vec<_> =
                header.iter().take(3).map(|name| format!("`{:.30}`", name.value)).collect();
            return Err(Error::syntax(
                fields[keys.len()].span.start,
                format!(
                    "this row has {count} fields, but the header, which starts with {}, \
                     has {}; a field that holds {:?} needs quotes",
                    names.join(", "),
                    keys.len(),
                    char::from(records.separator)
                ),
            ));
        }
        builder.open(Kind::Object, fields[0].span.start)?;
        // Spreadsheets pad rows with empty fields that have no name.
        for (field, key) in fields.iter().zip(&keys).take(named.max(count)) {
            builder.member(*key, field.span.start);
            builder.scalar(Kind::String, field.span.clone(), &field.value)?;
        }
        end = fields[fields.len() - 1].span.end;
        builder.close(end);
        has_record = records.next_filled(&mut fields)?;
    }
    builder.close(end);
    Ok(())
}
