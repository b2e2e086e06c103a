//! Adds nodes to a tree in document order.

use std::ops::Range;

use foldhash::HashMap;

use super::{Id, Kind, Name, Node, ROOT, Tree};
use crate::{
    Fuel, Result,
    fuel::check_length,
    pool::{Pool, is_range_of},
};

pub(super) struct Builder<'t, 'f> {
    pub tree: Tree<'t>,
    pub fuel: &'f Fuel<'f>,
    /// The innermost open element, or the root.
    pub current: Id,
    pub depth: usize,
    names: HashMap<(Box<str>, u32), u32>,
    uris: HashMap<Box<str>, u32>,
}

impl<'t, 'f> Builder<'t, 'f> {
    pub fn new(source: &'t str, fuel: &'f Fuel<'f>) -> Result<Self> {
        check_length(source)?;
        let tree = Tree {
            source,
            nodes: Vec::new(),
            pool: Pool::default(),
            is_html: false,
            names: Vec::new(),
            uris: Vec::new(),
            bindings: HashMap::default(),
            ids: Vec::new(),
        };
        let mut builder = Self {
            tree,
            fuel,
            current: ROOT,
            depth: 0,
            names: HashMap::default(),
            uris: HashMap::default(),
        };
        let uri = builder.uri("");
        let name = builder.name("", uri);
        builder.push(Kind::Root, name, 0..0, 0)?;
        Ok(builder)
    }

    pub fn uri(&mut self, uri: &str) -> u32 {
        let known = &mut self.tree.uris;
        *self.uris.entry(uri.into()).or_insert_with(|| {
            known.push(uri.into());
            known.len() as u32 - 1
        })
    }

    /// Outside a namespace a colon is only a part of the name.
    pub fn name(&mut self, qualified: &str, uri: u32) -> u32 {
        let known = &mut self.tree.names;
        *self.names.entry((qualified.into(), uri)).or_insert_with(|| {
            let local = qualified.find(':').filter(|_| uri != 0).map_or(0, |colon| colon + 1);
            known.push(Name { qualified: qualified.into(), local, uri });
            known.len() as u32 - 1
        })
    }

    #[inline]
    fn push(&mut self, kind: Kind, name: u32, span: Range<usize>, link: u32) -> Result<Id> {
        let id = self.tree.size();
        self.fuel.grow(id as usize, self.depth, span.start)?;
        let (start, end, packed) = (span.start as u32, span.end as u32, name << 3 | kind as u32);
        self.tree.nodes.push(Node { start, end, parent: self.current, link, packed });
        Ok(id)
    }

    #[inline]
    pub fn open(&mut self, name: u32, start: usize) -> Result<Id> {
        self.current = self.push(Kind::Element, name, start..start, 0)?;
        self.depth += 1;
        Ok(self.current)
    }

    #[inline]
    pub fn close(&mut self, end: usize) {
        let after = self.tree.size();
        let node = &mut self.tree.nodes[self.current as usize];
        (node.end, node.link) = (node.start.max(end as u32), after);
        (self.current, self.depth) = (node.parent, self.depth.saturating_sub(1));
    }

    /// A node with a value of its own.
    #[inline]
    pub fn leaf(&mut self, kind: Kind, name: u32, span: Range<usize>, value: &str) -> Result<Id> {
        let is_verbatim = is_range_of(value, self.tree.source, span.clone());
        let link = if is_verbatim { 0 } else { self.tree.pool.add(value) + 1 };
        self.push(kind, name, span, link)
    }

    /// Adds to the text node that came last, if one did: in XPath no two are neighbours.
    #[inline]
    pub fn text(&mut self, span: Range<usize>, value: &str) -> Result<()> {
        let (last, tree) = (self.tree.size() - 1, &mut self.tree);
        if tree.kind(last) != Kind::Text || tree.node(last).parent != self.current {
            return if value.is_empty() {
                Ok(())
            } else {
                self.leaf(Kind::Text, 0, span, value).map(drop)
            };
        }
        let (before, node) = (&tree.source[tree.span(last)], &mut tree.nodes[last as usize]);
        if node.link == 0 {
            node.link = tree.pool.add(before) + 1;
        }
        tree.pool.extend_last(value);
        node.end = node.end.max(span.end as u32);
        self.fuel.read(value)
    }
}
