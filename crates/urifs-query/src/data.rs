//! The one tree of spans that JSON, JSON Lines, YAML, TOML and CSV all produce.
//!
//! Nodes lie in one vector in the order of the text, each before its descendants, and take 16 bytes.
//! Strings and numbers stay in the source unless it does not spell them out.

mod builder;
mod csv;
mod json;
mod number;
mod toml;
mod write;
mod yaml;

use std::ops::Range;

pub(crate) use number::{compare as compare_numbers, length as number_length};
pub(crate) use write::quote;

use self::builder::Builder;
use crate::{Format, Fuel, Result, pool::Pool};

pub(crate) type Id = u32;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Null,
    False,
    True,
    Number,
    String,
    Array,
    Object,
    Alias,
}

const KINDS: [Kind; 8] = {
    use Kind::*;
    [Null, False, True, Number, String, Array, Object, Alias]
};

/// A member's name: an index in the pool, or else where a JSON string with no escapes starts.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(u32);

impl Key {
    const POOLED: u32 = 1 << 31;
    /// An array's item, or a root.
    const NONE: Self = Self(u32::MAX);
    /// A node that is no child of its parent, and is only there for aliases to refer to.
    const HIDDEN: Self = Self(u32::MAX - 1);
}

/// The `link` of a number or string whose source is its text.
const BARE: u32 = 0;
/// The `link` of a string whose source is its text between quotes.
const QUOTED: u32 = 1;
/// Any other `link` is this plus an index in the pool.
const IN_POOL: u32 = 2;

struct Node {
    start: u32,
    end: u32,
    key: Key,
    /// The kind in three bits, under the link: for an array or object the node after its last
    /// descendant, and for an alias what it stands for.
    packed: u32,
}

impl Node {
    fn kind(&self) -> Kind {
        KINDS[self.packed as usize & 7]
    }

    fn link(&self) -> u32 {
        self.packed >> 3
    }
}

pub(crate) struct Tree<'t> {
    source: &'t str,
    nodes: Vec<Node>,
    pool: Pool,
    /// One for each document.
    pub roots: Vec<Id>,
    /// The roots' members: where each starts with its key, and where it ends if not with its value.
    tops: Vec<(Id, u32, Option<u32>)>,
    /// The first comment or trailing comma in JSON.
    pub first_liberty: Option<usize>,
}

impl<'t> Tree<'t> {
    pub fn parse(format: Format, source: &'t str, fuel: &Fuel) -> Result<Self> {
        let mut builder = Builder::new(source, fuel)?;
        match format {
            Format::JsonLines => json::parse_lines(&mut builder),
            Format::Yaml => yaml::parse(&mut builder),
            Format::Toml => toml::parse(&mut builder),
            Format::Csv => csv::parse(&mut builder, *b",;\t"),
            Format::Tsv => csv::parse(&mut builder, *b"\t,;"),
            Format::Json | Format::Xml | Format::Html => json::parse(&mut builder),
        }?;
        Ok(builder.tree)
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    /// What an alias stands for, or else the node itself.
    fn resolved(&self, id: Id) -> Id {
        if self.node(id).kind() == Kind::Alias { self.node(id).link() } else { id }
    }

    /// Never [`Kind::Alias`]. Only a span and a key are an alias's own.
    pub fn kind(&self, id: Id) -> Kind {
        self.node(self.resolved(id)).kind()
    }

    pub fn is_container(&self, id: Id) -> bool {
        matches!(self.kind(id), Kind::Array | Kind::Object)
    }

    pub fn span(&self, id: Id) -> Range<usize> {
        self.node(id).start as usize..self.node(id).end as usize
    }

    /// A string's value, or a number as JSON spells it.
    pub fn text(&self, id: Id) -> &str {
        let id = self.resolved(id);
        let span = self.span(id);
        match self.node(id).link() {
            BARE => &self.source[span],
            QUOTED => &self.source[span.start + 1..span.end - 1],
            index => self.pool.get(index - IN_POOL),
        }
    }

    /// The name that a member of an object has.
    pub fn key(&self, id: Id) -> Option<&str> {
        match self.node(id).key {
            Key::NONE | Key::HIDDEN => None,
            Key(index) if index >= Key::POOLED => Some(self.pool.get(index - Key::POOLED)),
            Key(start) => {
                let rest = &self.source[start as usize..];
                Some(&rest[..rest.bytes().position(|byte| byte == b'"')?])
            }
        }
    }

    #[inline]
    pub fn has_key(&self, id: Id, name: &str) -> bool {
        // Most keys differ from the name at once, and then their end need not be looked for.
        let first = self.source.as_bytes().get(self.node(id).key.0 as usize);
        first.zip(name.as_bytes().first()).is_none_or(|(one, other)| one == other)
            && self.key(id) == Some(name)
    }

    fn after(&self, id: Id) -> Id {
        match self.node(id).kind() {
            Kind::Array | Kind::Object => self.node(id).link(),
            _ => id + 1,
        }
    }

    /// An array's items or an object's members. Others have none.
    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let id = self.resolved(id);
        let end = self.after(id);
        let within = move |child: Id| (child < end).then_some(child);
        std::iter::successors(within(id + 1), move |child| within(self.after(*child)))
            .filter(|child| self.node(*child).key != Key::HIDDEN)
    }
}

/// The keys at the top of each document, each with the range that holds it and its value.
pub fn top_keys(format: Format, text: &str, fuel: &Fuel) -> Result<Vec<(Range<usize>, String)>> {
    let tree = Tree::parse(format, text, fuel)?;
    let described = |&(id, start, end): &(Id, u32, Option<u32>)| {
        Some((start as usize..end.unwrap_or(tree.node(id).end) as usize, tree.key(id)?.to_owned()))
    };
    let mut keys: Vec<_> = tree.tops.iter().filter_map(described).collect();
    keys.sort_by_key(|(range, _)| range.start);
    Ok(keys)
}
