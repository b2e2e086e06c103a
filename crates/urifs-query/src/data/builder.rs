//! Adds nodes to a tree in the order of the text.

use std::ops::Range;

use super::{BARE, IN_POOL, Id, Key, Kind, Node, QUOTED, Tree};
use crate::{
    Fuel, Result,
    fuel::check_length,
    pool::{Pool, is_range_of},
};

pub(super) struct Builder<'t, 'f> {
    pub tree: Tree<'t>,
    pub fuel: &'f Fuel<'f>,
    /// The arrays and objects that the next node is inside of.
    open: Vec<Id>,
    /// The next node's.
    pub key: Key,
}

impl<'t, 'f> Builder<'t, 'f> {
    pub fn new(source: &'t str, fuel: &'f Fuel<'f>) -> Result<Self> {
        check_length(source)?;
        let tree = Tree {
            source,
            nodes: Vec::new(),
            pool: Pool::default(),
            roots: Vec::new(),
            tops: Vec::new(),
            first_liberty: None,
        };
        Ok(Self { tree, fuel, open: Vec::new(), key: Key::NONE })
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The kind of the innermost open node.
    pub fn inside(&self) -> Option<Kind> {
        self.open.last().map(|id| self.tree.node(*id).kind())
    }

    pub fn next_id(&self) -> Id {
        self.tree.nodes.len() as Id
    }

    pub fn pooled_key(&mut self, name: &str) -> Key {
        Key(self.tree.pool.add(name) + Key::POOLED)
    }

    /// Makes the next node a member, whose key is written at `at`.
    #[inline]
    pub fn member(&mut self, key: Key, at: usize) {
        self.key = key;
        if self.open.len() == 1 {
            self.tree.tops.push((self.next_id(), at as u32, None));
        }
    }

    #[inline]
    fn push(&mut self, kind: Kind, span: Range<usize>, link: u32) -> Result<Id> {
        let id = self.next_id();
        self.fuel.grow(id as usize, self.open.len(), span.start)?;
        if self.open.is_empty() {
            self.tree.roots.push(id);
        }
        self.tree.nodes.push(Node {
            start: span.start as u32,
            end: span.end as u32,
            key: std::mem::replace(&mut self.key, Key::NONE),
            packed: link << 3 | kind as u32,
        });
        Ok(id)
    }

    /// `null`, `true` or `false`.
    #[inline]
    pub fn word(&mut self, kind: Kind, span: Range<usize>) -> Result<Id> {
        self.push(kind, span, 0)
    }

    /// A string, or a number as JSON spells it.
    #[inline]
    pub fn scalar(&mut self, kind: Kind, span: Range<usize>, text: &str) -> Result<Id> {
        let source = self.tree.source;
        let link = if is_range_of(text, source, span.clone()) {
            BARE
        } else if is_range_of(text, source, span.start + 1..span.end.saturating_sub(1)) {
            QUOTED
        } else {
            self.tree.pool.add(text) + IN_POOL
        };
        self.push(kind, span, link)
    }

    pub fn alias(&mut self, span: Range<usize>, target: Id) -> Result<Id> {
        self.push(Kind::Alias, span, self.tree.resolved(target))
    }

    #[inline]
    pub fn open(&mut self, kind: Kind, start: usize) -> Result<Id> {
        let id = self.push(kind, start..start, 0)?;
        self.open.push(id);
        Ok(id)
    }

    /// Ends the innermost open node.
    #[inline]
    pub fn close(&mut self, end: usize) {
        let after = self.next_id();
        if let Some(id) = self.open.pop() {
            let node = &mut self.tree.nodes[id as usize];
            node.end = node.start.max(end as u32);
            node.packed |= after << 3;
        }
    }
}
