//! A document while it is being built, in which nodes can still be moved.

use std::{ops::Range, rc::Rc};

use html5ever::{Attribute, QualName, tendril::StrTendril};

pub(super) struct Element {
    pub name: Rc<QualName>,
    /// Each with where its value is written.
    pub attributes: Box<[(Attribute, Range<usize>)]>,
    /// Where its end tag ends, or 0 if it has none.
    pub end: u32,
}

pub(super) enum Data {
    Document,
    Element(Element),
    Text(StrTendril),
    Comment(StrTendril),
}

/// Its links are indices, with 0 for none: node 0 is only a stand-in. It takes 64 bytes.
pub(super) struct Node {
    pub data: Data,
    /// For an element its start tag, or the point where that is implied.
    span: Range<u32>,
    parent: u32,
    first: u32,
    last: u32,
    before: u32,
    after: u32,
}

impl Node {
    pub fn span(&self) -> Range<usize> {
        self.span.start as usize..self.span.end as usize
    }

    pub fn place(&mut self, span: Range<usize>) {
        self.span = span.start as u32..span.end as u32;
    }
}

pub(super) const TOP: usize = 1;

#[derive(Default)]
pub(super) struct Document {
    pub nodes: Vec<Node>,
}

impl Document {
    pub fn new() -> Self {
        let mut document = Self::default();
        document.add(Data::Document, 0..0);
        document.add(Data::Document, 0..0);
        document
    }

    pub fn add(&mut self, data: Data, span: Range<usize>) -> usize {
        let node = Node { data, span: 0..0, parent: 0, first: 0, last: 0, before: 0, after: 0 };
        self.nodes.push_mut(node).place(span);
        self.nodes.len() - 1
    }

    pub fn element(&mut self, index: usize) -> Option<&mut Element> {
        match &mut self.nodes[index].data {
            Data::Element(element) => Some(element),
            _ => None,
        }
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        Some(self.nodes[index].parent as usize).filter(|parent| *parent != 0)
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let some = |link: u32| (link != 0).then_some(link as usize);
        std::iter::successors(some(self.nodes[parent].first), move |child| {
            some(self.nodes[*child].after)
        })
    }

    /// The child of `parent` that comes before `next`, or else last.
    pub fn before(&self, parent: usize, next: Option<usize>) -> usize {
        next.map_or(self.nodes[parent].last, |next| self.nodes[next].before) as usize
    }

    /// Makes two children of `parent` neighbours. Either may be 0, for the start or the end.
    fn link(&mut self, parent: usize, before: usize, after: usize) {
        *if before == 0 { &mut self.nodes[parent].first } else { &mut self.nodes[before].after } =
            after as u32;
        *if after == 0 { &mut self.nodes[parent].last } else { &mut self.nodes[after].before } =
            before as u32;
    }

    pub fn detach(&mut self, index: usize) {
        let Node { parent, before, after, .. } = self.nodes[index];
        if parent != 0 {
            self.link(parent as usize, before as usize, after as usize);
            self.nodes[index].parent = 0;
        }
    }

    /// Puts a node before `next`, or else last.
    pub fn insert(&mut self, parent: usize, next: Option<usize>, index: usize) {
        self.detach(index);
        self.link(parent, self.before(parent, next), index);
        self.link(parent, index, next.unwrap_or(0));
        self.nodes[index].parent = parent as u32;
    }
}
