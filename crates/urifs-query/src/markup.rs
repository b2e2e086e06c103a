//! XPath's data model, which XML and HTML both produce.
//!
//! Nodes lie in one vector in document order: an element, its namespaces, its attributes, and then
//! its descendants. So an axis is a range, and a node-set is sorted numbers.

mod builder;
mod html;
mod xml;

use std::{borrow::Cow, ops::Range};

pub(crate) use xml::{XML_NAMESPACE, is_space, name_length};

use self::builder::Builder;
use crate::{Format, Fuel, Result, pool::Pool};

pub(crate) type Id = u32;
pub(crate) const ROOT: Id = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Kind {
    Root,
    Element,
    Text,
    Comment,
    Instruction,
    Namespace,
    Attribute,
}

const KINDS: [Kind; 8] = {
    use Kind::*;
    [Root, Element, Text, Comment, Instruction, Namespace, Attribute, Attribute]
};

impl Kind {
    /// Whether such a node is among its parent's children.
    pub fn is_child(self) -> bool {
        !matches!(self, Self::Root | Self::Namespace | Self::Attribute)
    }
}

struct Node {
    start: u32,
    end: u32,
    parent: Id,
    /// For the root or an element, the node after its last descendant. For others, 0 if the source
    /// is the value, or else 1 plus the value's index in the pool.
    link: u32,
    /// The kind in three bits, under the index of the name.
    packed: u32,
}

pub(crate) struct Name {
    /// As it is written.
    pub qualified: Box<str>,
    /// Where the local part starts.
    local: usize,
    /// The namespace's index in [`Tree::uris`], which is 0 for none.
    pub uri: u32,
}

impl Name {
    pub fn local(&self) -> &str {
        &self.qualified[self.local..]
    }
}

pub(crate) struct Tree<'t> {
    source: &'t str,
    nodes: Vec<Node>,
    pool: Pool,
    pub is_html: bool,
    /// The first is empty, for nodes that have none.
    pub names: Vec<Name>,
    pub uris: Vec<Box<str>>,
    /// Each prefix with each namespace that it is bound to anywhere. The default's prefix is empty.
    pub bindings: foldhash::HashMap<Box<str>, Vec<u32>>,
    /// The attributes that are IDs.
    pub ids: Vec<Id>,
}

impl<'t> Tree<'t> {
    /// Namespace nodes multiply a document's size, so they are made only for a query that needs them.
    pub fn parse(
        format: Format,
        source: &'t str,
        with_namespaces: bool,
        fuel: &Fuel,
    ) -> Result<Self> {
        let mut builder = Builder::new(source, fuel)?;
        match format {
            Format::Html => html::parse(&mut builder),
            _ => xml::parse(&mut builder, with_namespaces),
        }?;
        builder.close(source.len());
        Ok(builder.tree)
    }

    pub fn size(&self) -> Id {
        self.nodes.len() as Id
    }

    fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn kind(&self, id: Id) -> Kind {
        KINDS[self.node(id).packed as usize & 7]
    }

    /// The index of a node's name.
    pub fn name_index(&self, id: Id) -> u32 {
        self.node(id).packed >> 3
    }

    pub fn name(&self, id: Id) -> &Name {
        &self.names[self.name_index(id) as usize]
    }

    pub fn span(&self, id: Id) -> Range<usize> {
        self.node(id).start as usize..self.node(id).end as usize
    }

    pub fn parent(&self, id: Id) -> Option<Id> {
        (id != ROOT).then(|| self.node(id).parent)
    }

    /// The node itself, and then its ancestors from the nearest.
    pub fn upwards(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |id| self.parent(*id))
    }

    /// The first node that is neither this one nor inside it.
    pub fn after(&self, id: Id) -> Id {
        match self.kind(id) {
            Kind::Root | Kind::Element => self.node(id).link,
            _ => id + 1,
        }
    }

    /// An element's namespaces and attributes.
    pub fn properties(&self, id: Id) -> impl Iterator<Item = Id> {
        (id + 1..self.after(id)).take_while(|id| !self.kind(*id).is_child())
    }

    /// `first` and the nodes after it with the same parent, up to `end`.
    pub fn siblings(&self, first: Id, end: Id) -> impl Iterator<Item = Id> {
        let within = move |id: Id| (id < end).then_some(id);
        std::iter::successors(within(first), move |id| within(self.after(*id)))
            .filter(|id| self.kind(*id).is_child())
    }

    fn own_value(&self, id: Id) -> &str {
        match self.node(id).link {
            0 => &self.source[self.span(id)],
            index => self.pool.get(index - 1),
        }
    }

    /// The pieces of a node's string-value.
    pub fn texts(&self, id: Id) -> impl Iterator<Item = &str> {
        let is_leaf = !matches!(self.kind(id), Kind::Root | Kind::Element);
        let holders =
            (id..self.after(id)).filter(move |id| is_leaf || self.kind(*id) == Kind::Text);
        holders.map(|id| self.own_value(id))
    }

    pub fn string_value(&self, id: Id) -> Cow<'_, str> {
        let mut texts = self.texts(id);
        let first = Cow::Borrowed(texts.next().unwrap_or_default());
        texts.fold(first, |value, text| value + text)
    }
}

/// A page's headings, each as its offset, its level from 1 to 6, and its text. A page that is or
/// declares itself XML is read as such, unless it is not well-formed.
pub fn headings(format: Format, page: &str, fuel: &Fuel) -> Result<Vec<(usize, usize, String)>> {
    let format = if page.starts_with("<?xml") { Format::Xml } else { format };
    let tree = match Tree::parse(format, page, false, fuel) {
        Err(error) if matches!(*error, crate::Error::Syntax { .. }) => {
            Tree::parse(Format::Html, page, false, fuel)?
        }
        parsed => parsed?,
    };
    let heading = |id: Id| match (tree.kind(id), tree.name(id).qualified.as_bytes()) {
        (Kind::Element, [b'h', level @ b'1'..=b'6']) => {
            let words: Vec<_> =
                tree.string_value(id).split_whitespace().take(100).map(String::from).collect();
            Some((tree.span(id).start, usize::from(level - b'0'), words.join(" ")))
        }
        _ => None,
    };
    let mut headings: Vec<_> = (0..tree.size()).filter_map(heading).collect();
    headings.sort_by_key(|heading| heading.0);
    Ok(headings)
}
