//! A node as compact JSON.

use std::fmt::Write;

use super::{Id, Kind, Tree};
use crate::fuel::deeper;

/// Appends a string between `mark`s, escaped as JSON and JSONPath's normalized paths both do it.
pub(crate) fn quote(mut string: &str, mark: char, out: &mut String) {
    out.push(mark);
    while let Some(at) =
        string.bytes().position(|byte| byte < 0x20 || byte == b'\\' || byte == mark as u8)
    {
        out.extend([&string[..at], "\\"]);
        match string.as_bytes()[at] {
            0x08 => out.push('b'),
            0x0C => out.push('f'),
            b'\n' => out.push('n'),
            b'\r' => out.push('r'),
            b'\t' => out.push('t'),
            control @ ..0x20 => drop(write!(out, "u{control:04x}")),
            same => out.push(same.into()),
        }
        string = &string[at + 1..];
    }
    out.push_str(string);
    out.push(mark);
}

impl Tree<'_> {
    /// It may stop once `out` is longer than `enough`.
    pub fn write(&self, id: Id, enough: usize, out: &mut String) {
        let [open, close] = match self.kind(id) {
            Kind::Null | Kind::Alias => return out.push_str("null"),
            Kind::False => return out.push_str("false"),
            Kind::True => return out.push_str("true"),
            Kind::Number => return out.push_str(self.text(id)),
            Kind::String => return quote(self.text(id), '"', out),
            Kind::Array => ['[', ']'],
            Kind::Object => ['{', '}'],
        };
        out.push(open);
        deeper(|| {
            for (index, child) in self.children(id).enumerate() {
                if out.len() > enough {
                    break;
                }
                out.extend((index > 0).then_some(','));
                if let Some(key) = self.key(child) {
                    quote(key, '"', out);
                    out.push(':');
                }
                self.write(child, enough, out);
            }
        });
        out.push(close);
    }
}
