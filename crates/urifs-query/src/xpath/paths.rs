//! Location paths. A step from many nodes visits no node twice unless positions count, and a step
//! from one ends as soon as its answer is known.

use super::{
    axes::{self, Axis},
    evaluate::{Context, Evaluator},
    syntax::{Expression, Needs, Predicate, Step},
};
use crate::{Result, fuel::deeper, markup::Id};

/// With up to this many predicates, a step's nodes are judged one by one as they come.
const STREAMED: usize = 4;

type Visit<'v> = &'v mut dyn FnMut(Id) -> Result<bool>;

impl<'a> Evaluator<'a> {
    pub fn in_document_order(&self, nodes: &mut Vec<Id>) -> Result<()> {
        nodes.sort();
        nodes.dedup();
        self.fuel.burn(nodes.len())
    }

    pub fn union(&self, parts: &'a [Expression], context: Context) -> Result<Vec<Id>> {
        let mut nodes = Vec::new();
        for part in parts {
            nodes.extend(self.value(part, context)?.nodes());
            self.in_document_order(&mut nodes)?;
        }
        Ok(nodes)
    }

    /// Those of `nodes` that pass each predicate in turn, with positions in the order given.
    pub fn filter(&self, predicates: &'a [Predicate], mut nodes: Vec<Id>) -> Result<Vec<Id>> {
        for Predicate { expression, last_position, .. } in predicates {
            let (size, mut kept) = (nodes.len(), 0);
            self.fuel.burn(1 + size)?;
            for index in 0..size.min(*last_position) {
                let node = nodes[index];
                nodes[kept] = node;
                kept += usize::from(
                    self.holds(expression, Context { node, position: index + 1, size })?,
                );
            }
            nodes.truncate(kept);
        }
        Ok(nodes)
    }

    #[inline]
    fn any_candidate(
        &self,
        step: &Step,
        node: Id,
        mut visit: impl FnMut(Id) -> Result<bool>,
    ) -> Result<bool> {
        let matcher = &self.matchers[step.test];
        self.fuel.burn(1)?;
        step.axis.any(self.tree, node, |candidate| {
            self.fuel.burn(1)?;
            if matcher.takes(self.tree, candidate) { visit(candidate) } else { Ok(false) }
        })
    }

    fn add_candidates(&self, step: &Step, node: Id, nodes: &mut Vec<Id>) -> Result<()> {
        self.any_candidate(step, node, |candidate| {
            nodes.push(candidate);
            Ok(false)
        })
        .map(drop)
    }

    /// [`axes::any`] of the nodes that a step selects from one.
    fn any_selected(&self, step: &'a Step, node: Id, visit: Visit) -> Result<bool> {
        let predicates = &step.predicates;
        if predicates.len() > STREAMED
            || predicates.iter().any(|predicate| predicate.needs == Needs::Size)
        {
            let mut candidates = Vec::new();
            self.add_candidates(step, node, &mut candidates)?;
            return axes::any(self.filter(predicates, candidates)?, visit);
        }
        let (mut positions, mut found) = ([0; STREAMED], false);
        self.any_candidate(step, node, |node| {
            let mut is_last = false;
            for (predicate, position) in predicates.iter().zip(&mut positions) {
                *position += 1;
                is_last |= *position >= predicate.last_position;
                if !self
                    .holds(&predicate.expression, Context { node, position: *position, size: 0 })?
                {
                    return Ok(is_last);
                }
            }
            found = visit(node)?;
            Ok(found || is_last)
        })?;
        Ok(found)
    }

    /// The nodes that steps lead to from some. Both are in document order.
    pub fn follow(&self, steps: &'a [Step], mut from: Vec<Id>) -> Result<Vec<Id>> {
        for step in steps {
            let (is_positional, mut nodes) = (step.is_positional(), Vec::new());
            if !is_positional && from.len() > 1 {
                step.axis.prune(self.tree, &mut from);
            }
            for node in from {
                if is_positional {
                    self.any_selected(step, node, &mut |selected| {
                        nodes.push(selected);
                        Ok(false)
                    })?;
                } else {
                    self.add_candidates(step, node, &mut nodes)?;
                }
                if nodes.len() > 2 * self.tree.size() as usize {
                    self.in_document_order(&mut nodes)?;
                }
            }
            self.in_document_order(&mut nodes)?;
            from = if is_positional { nodes } else { self.filter(&step.predicates, nodes)? };
        }
        Ok(from)
    }

    fn any_along(&self, steps: &'a [Step], node: Id, visit: Visit) -> Result<bool> {
        deeper(|| match steps {
            [] => visit(node),
            [step] => self.any_selected(step, node, visit),
            // No two nodes have the same child.
            [step, rest @ ..] if step.axis == Axis::Child => {
                self.any_selected(step, node, &mut |child| self.any_along(rest, child, visit))
            }
            [first @ .., last] => axes::any(self.follow(first, vec![node])?, |node| {
                self.any_selected(last, node, visit)
            }),
        })
    }

    /// [`axes::any`] of an expression's nodes, in any order and perhaps with repeats.
    pub fn any_node(
        &self,
        expression: &'a Expression,
        context: Context,
        visit: Visit,
    ) -> Result<bool> {
        match expression {
            Expression::Context => visit(context.node),
            Expression::Path(start, steps) if matches!(**start, Expression::Context) => {
                self.any_along(steps, context.node, visit)
            }
            _ => axes::any(self.value(expression, context)?.nodes().iter().copied(), visit),
        }
    }
}
