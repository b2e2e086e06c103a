//! Which paragraphs are headings or list items, by their own properties and by their styles'.

use std::collections::HashMap;

use super::xml::{Attributes, Token};

/// Styles may be based on each other in a circle.
const MAX_ANCESTORS: usize = 16;

#[derive(Default)]
pub struct Format {
    /// A paragraph's style, or the style that a style is based on.
    base: Option<String>,
    /// 0 for a top heading, and 9 for body text.
    outline: Option<u8>,
    list: Option<u32>,
    indent: Option<u8>,
}

impl Format {
    pub fn take(&mut self, property: &str, attributes: Attributes) {
        match property {
            "pStyle" | "basedOn" => self.base = attributes.parsed("val"),
            "outlineLvl" => self.outline = attributes.parsed("val"),
            "numId" => self.list = attributes.parsed("val"),
            "ilvl" => self.indent = attributes.parsed("val"),
            _ => {}
        }
    }
}

#[derive(Default)]
pub struct Styles {
    by_id: HashMap<String, Format>,
    open: Option<(String, Format)>,
}

impl Styles {
    pub fn take(&mut self, token: Token) {
        match (token, &mut self.open) {
            (Token::Open("style", attributes), _) => {
                self.open = attributes.parsed("styleId").map(|id| (id, Format::default()));
            }
            (Token::Close("style"), _) => self.by_id.extend(self.open.take()),
            // Word translates the ids of built-in styles, but not their names.
            (Token::Open("name", attributes), Some((_, format))) => {
                format.outline = attributes.get("val").and_then(|name| outline_by_name(&name));
            }
            (Token::Open(name, attributes), Some((_, format))) => format.take(name, attributes),
            _ => {}
        }
    }

    /// The level of a heading, from 1.
    pub fn heading(&self, format: &Format) -> Option<usize> {
        let outline = self.inherited(format, |format| format.outline);
        let outline = outline.or_else(|| outline_by_name(format.base.as_ref()?))?;
        (outline < 9).then_some(usize::from(outline) + 1)
    }

    /// The list that a paragraph is an item of, and its level there from 0.
    pub fn list(&self, format: &Format) -> Option<(u32, u8)> {
        // List 0 takes a paragraph out of its style's list.
        let list = self.inherited(format, |format| format.list).filter(|list| *list != 0)?;
        Some((list, self.inherited(format, |format| format.indent).unwrap_or(0)))
    }

    fn inherited<T>(&self, format: &Format, property: impl Fn(&Format) -> Option<T>) -> Option<T> {
        let lineage = std::iter::successors(Some(format), |it| self.by_id.get(it.base.as_ref()?));
        lineage.take(MAX_ANCESTORS).find_map(property)
    }
}

fn outline_by_name(name: &str) -> Option<u8> {
    match name.to_ascii_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading")?.trim().parse::<u8>().ok()?.checked_sub(1),
    }
}
