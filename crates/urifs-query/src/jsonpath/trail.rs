//! The selected nodes with the ways that led to them. Through an alias there are several ways to one
//! node, so a node alone does not give its path.

use std::{fmt::Write, ops::Range};

use super::evaluate::Visitor;
use crate::{
    Error, Hits, Result,
    data::{Id, Tree, quote},
};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Step {
    /// The step before, or `NONE` at a root.
    before: u32,
    node: Id,
    index: u32,
}

pub(super) struct Trail {
    /// Only those on the way to a hit, shared between hits.
    steps: Vec<Step>,
    hits: Vec<u32>,
    /// The way to where the selection is now: each node with its index.
    way: Vec<(Id, u32)>,
    /// The steps for as much of `way` as has any.
    kept: Vec<u32>,
    most: usize,
}

impl Trail {
    pub fn new(tree: &Tree) -> Self {
        // `$..*..*..*` selects each node many times over.
        let most = (16 << 20) + tree.size() * 4;
        Self { steps: Vec::new(), hits: Vec::new(), way: Vec::new(), kept: Vec::new(), most }
    }
}

impl Visitor for Trail {
    fn enter(&mut self, child: Id, index: usize) {
        self.way.push((child, index as u32));
    }

    fn leave(&mut self) {
        self.way.pop();
        self.kept.truncate(self.way.len());
    }

    fn select(&mut self, _: Id) -> Result<()> {
        if self.steps.len() > self.most {
            return Err(Error::TooMany(self.hits.len()).into());
        }
        for &(node, index) in &self.way[self.kept.len()..] {
            self.steps.push(Step {
                before: self.kept.last().copied().unwrap_or(NONE),
                node,
                index,
            });
            self.kept.push(self.steps.len() as u32 - 1);
        }
        self.hits.extend(self.kept.last());
        Ok(())
    }
}

pub(super) struct Selection<'t> {
    pub tree: Tree<'t>,
    pub trail: Trail,
}

impl Selection<'_> {
    fn node(&self, index: usize) -> Id {
        self.trail.steps[self.trail.hits[index] as usize].node
    }
}

impl Hits for Selection<'_> {
    fn count(&self) -> usize {
        self.trail.hits.len()
    }

    fn span(&self, index: usize) -> Option<Range<usize>> {
        Some(self.tree.span(self.node(index)))
    }

    /// The normalized path (RFC 9535, section 2.7).
    fn locator(&mut self, index: usize, out: &mut String) {
        let Trail { steps, hits, kept: way, .. } = &mut self.trail;
        let before =
            |step: &u32| Some(steps[*step as usize].before).filter(|before| *before != NONE);
        way.clear();
        way.extend(std::iter::successors(Some(hits[index]), before));
        out.push('$');
        for step in way.iter().rev().skip(1).map(|step| steps[*step as usize]) {
            out.push('[');
            match self.tree.key(step.node) {
                Some(name) => quote(name, '\'', out),
                None => drop(write!(out, "{}", step.index)),
            }
            out.push(']');
        }
    }

    fn text(&self, index: usize, enough: usize, out: &mut String) {
        self.tree.write(self.node(index), out.len().saturating_add(enough), out);
    }
}
