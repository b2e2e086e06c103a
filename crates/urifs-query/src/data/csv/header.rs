//! Finds the header under any title, and refuses to where that might cost records.

use std::collections::HashSet;

use super::{Field, Records, filled};
use crate::{Error, Result, data::number};

/// What a field holds, by the look of it.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Blank,
    Words,
    Year,
    Number,
    /// Or a time.
    Date,
}

impl Shape {
    fn of(field: &Field) -> Self {
        let value = field.value.trim();
        match value.find(|c: char| c.is_ascii_digit()) {
            _ if value.is_empty() => Self::Blank,
            _ if value.len() == 4 && matches!(value.parse(), Ok(1800..2200)) => Self::Year,
            _ if number::as_json(value).is_some() => Self::Number,
            Some(digit) if !value.contains(char::is_alphabetic) => {
                if value[digit..].contains(['-', '/', ':']) { Self::Date } else { Self::Number }
            }
            _ => Self::Words,
        }
    }
}

/// Whether a row has numbers or dates where the rows below do. Years may name columns.
fn is_typed_like(row: &[Field], below: &[Vec<Field>]) -> bool {
    let names_years = !row.iter().any(|field| Shape::of(field) == Shape::Number);
    row.iter().enumerate().any(|(index, field)| {
        let column = below.iter().filter_map(|record| record.get(index)).map(Shape::of);
        let mut column = column.filter(|shape| *shape != Shape::Blank).peekable();
        match Shape::of(field) {
            Shape::Blank | Shape::Words => false,
            Shape::Year if names_years => {
                column.peek().is_some() && column.all(|shape| shape == Shape::Year)
            }
            _ if below.is_empty() => true,
            Shape::Date => column.any(|shape| shape == Shape::Date),
            Shape::Year | Shape::Number => {
                column.any(|shape| matches!(shape, Shape::Year | Shape::Number))
            }
        }
    })
}

/// Whether a row gives each column that is in use a name of its own.
fn names_each_column(row: &[Field], below: &[Vec<Field>]) -> bool {
    let mut seen = HashSet::new();
    row.iter().enumerate().all(|(index, name)| match name.value.trim() {
        "" => below.iter().filter_map(|record| record.get(index)).all(|it| it.is_blank()),
        name => seen.insert(name),
    })
}

impl<'t> Records<'t> {
    /// Reads the header, past any title: comments, lines of one field, or a narrow block that an
    /// empty row ends.
    pub(super) fn header(&mut self, width: usize) -> Result<Vec<Field<'t>>> {
        let (mut header, mut fields) = (Vec::new(), Vec::new());
        let (mut title, mut is_all_comments) = (None, true);
        while self.next_filled(&mut header)? {
            let (mut ahead, mut block) = (self.clone(), filled(&header));
            let is_comment =
                self.text[header[0].span.clone()].starts_with('#') && header.len() != width;
            let is_title = if is_comment {
                ahead.next_filled(&mut fields)?
            } else if block == 1 {
                width > 1 && ahead.next_filled(&mut fields)?
            } else {
                while block < width && ahead.next(&mut fields)? && filled(&fields) > 0 {
                    block = block.max(filled(&fields));
                }
                let is_apart = block < width
                    && ahead.clone().next_filled(&mut fields)?
                    && filled(&fields) > block;
                if is_apart {
                    *self = ahead;
                }
                is_apart
            };
            if !is_title {
                break;
            }
            title.get_or_insert(header[0].span.start);
            is_all_comments &= is_comment;
        }
        if header.len() > 1 && header[1..].iter().all(|name| self.starts_with_space(name)) {
            (self.at, self.is_spaced) = (header[0].span.start, true);
            self.next(&mut header)?;
        }
        let Some(title) = title else { return Ok(header) };
        let below = self.sample();
        let flaw = if is_typed_like(&header, &below) {
            "has numbers or dates, as a record does"
        } else if !is_all_comments && !names_each_column(&header, &below) {
            "has repeated or empty names"
        } else {
            return Ok(header);
        };
        Err(Error::syntax(
            title,
            format!(
                "this is narrower than the table, like a title, but the row that would then be \
                 the header, which starts with `{:.30}`, {flaw}; name each column in the first row",
                header[0].value
            ),
        ))
    }
}
