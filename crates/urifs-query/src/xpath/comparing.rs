//! Comparisons (XPath 1.0, section 3.4). Those of node-sets hold if they do for any of the nodes.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{
    axes,
    evaluate::{Context, Evaluator, NodeSet, Value},
    numbers,
    syntax::{Expression, Type},
};
use crate::{Result, comparison::Comparison, markup::Id};

impl<'a> Evaluator<'a> {
    pub fn compare(
        &self,
        first: &'a Expression,
        rest: &'a [(Comparison, Expression)],
        context: Context,
    ) -> Result<bool> {
        // The usual predicate, as `[@id = 'a']`, needs no set of its nodes.
        if let [(comparison, second)] = rest
            && first.kind() == Type::Nodes
            && matches!(second.kind(), Type::Number | Type::String)
        {
            let right = self.value(second, context)?;
            return self.any_node(first, context, &mut |node| {
                self.compare_node(node, *comparison, &right)
            });
        }
        let mut left = self.value(first, context)?;
        for (comparison, operand) in rest {
            left = Value::Boolean(self.compare_values(
                left,
                *comparison,
                self.value(operand, context)?,
            )?);
        }
        Ok(left.truth())
    }

    fn compare_node(&self, node: Id, comparison: Comparison, right: &Value<'a>) -> Result<bool> {
        self.compare_values(Value::String(self.string_value(node)?), comparison, right.clone())
    }

    fn compare_values(
        &self,
        left: Value<'a>,
        comparison: Comparison,
        right: Value<'a>,
    ) -> Result<bool> {
        let order = match (&left, &right) {
            (Value::Nodes(one), Value::Nodes(other)) => {
                return self.compare_sets(one, comparison, other);
            }
            (_, Value::Nodes(_)) => return self.compare_values(right, comparison.mirrored(), left),
            (Value::Nodes(_), Value::Boolean(truth)) => Some(left.truth().cmp(truth)),
            (Value::Nodes(set), _) => {
                return axes::any(set.nodes.iter().copied(), |node| {
                    self.compare_node(node, comparison, &right)
                });
            }
            (Value::Boolean(_), _) | (_, Value::Boolean(_)) if comparison.is_equality() => {
                Some(left.truth().cmp(&right.truth()))
            }
            (Value::String(one), Value::String(other)) if comparison.is_equality() => {
                self.fuel.read(other)?;
                (one == other).then_some(std::cmp::Ordering::Equal)
            }
            _ => self.number(left)?.partial_cmp(&self.number(right)?),
        };
        Ok(comparison.holds(order))
    }

    /// They are kept with the set, so that a join against a constant one takes linear time.
    fn strings<'s>(&self, set: &'s NodeSet<'a>) -> Result<&'s HashSet<Cow<'a, str>>> {
        if let Some(strings) = set.strings.get() {
            return Ok(strings);
        }
        let strings =
            set.nodes.iter().map(|node| self.string_value(*node)).collect::<Result<_>>()?;
        Ok(set.strings.get_or_init(|| strings))
    }

    fn compare_sets(
        &self,
        one: &NodeSet<'a>,
        comparison: Comparison,
        other: &NodeSet<'a>,
    ) -> Result<bool> {
        if one.nodes.len() > other.nodes.len() {
            return self.compare_sets(other, comparison.mirrored(), one);
        }
        let (few, strings) = (one.nodes.iter().copied(), self.strings(other)?);
        let extreme = |pick: fn(f64, f64) -> f64| {
            self.fuel.burn(4 * strings.len())?;
            Result::Ok(Value::Number(
                strings.iter().map(|string| numbers::parse(string)).fold(f64::NAN, pick),
            ))
        };
        let bound = match comparison {
            Comparison::Equal => {
                return axes::any(few, |node| Ok(strings.contains(&self.string_value(node)?)));
            }
            Comparison::Unequal => {
                return axes::any(few, |node| {
                    Ok(strings.len() > usize::from(strings.contains(&self.string_value(node)?)))
                });
            }
            Comparison::Less | Comparison::AtMost => extreme(f64::max)?,
            Comparison::Greater | Comparison::AtLeast => extreme(f64::min)?,
        };
        axes::any(few, |node| self.compare_node(node, comparison, &bound))
    }
}
