//! Selects depth first, which gives the RFC's order without ever holding a list between segments.

use std::cell::{Cell, RefCell};

use regex::Regex;

use super::{
    Expression, Operand, Path, Program, Segment, Selector, Test, iregexp,
    trail::{Selection, Trail},
    value::Value,
};
use crate::{
    Error, Fuel, Hits, Result,
    data::{Id, Kind, Tree},
    fuel::deeper,
};

/// Follows a selection down the tree.
pub(super) trait Visitor {
    /// `index` counts the parent's children from 0.
    fn enter(&mut self, _child: Id, _index: usize) {}
    fn leave(&mut self) {}
    /// The node that was entered last is selected.
    fn select(&mut self, node: Id) -> Result<()>;
    fn has_enough(&self) -> bool {
        false
    }
}

/// All that a filter wants to know of a query's nodes.
#[derive(Clone, Copy)]
struct Tally {
    count: usize,
    last: Option<Id>,
    enough: usize,
}

impl Visitor for Tally {
    fn select(&mut self, node: Id) -> Result<()> {
        (self.count, self.last) = (self.count + 1, Some(node));
        Ok(())
    }

    fn has_enough(&self) -> bool {
        self.count >= self.enough
    }
}

struct Evaluator<'a> {
    tree: &'a Tree<'a>,
    fuel: &'a Fuel<'a>,
    root: Id,
    absolutes: Vec<Cell<Option<Tally>>>,
    /// The last expression that came from the document, whether it was to match whole, and its regex.
    computed: RefCell<Option<(&'a str, bool, Option<Regex>)>>,
}

impl Program {
    pub fn run<'t>(&self, tree: Tree<'t>, fuel: &Fuel) -> Result<Box<dyn Hits + 't>> {
        let mut trail = Trail::new(&tree);
        for &root in &tree.roots {
            let absolutes = vec![Cell::new(None); self.absolutes];
            fuel.burn(self.absolutes)?;
            trail.enter(root, 0);
            Evaluator { tree: &tree, fuel, root, absolutes, computed: RefCell::default() }.select(
                &self.segments,
                root,
                &mut trail,
            )?;
            trail.leave();
        }
        Ok(Box::new(Selection { tree, trail }))
    }
}

/// The indices that a slice selects of `length` items (RFC 9535, section 2.3.4.2.2).
fn slice(
    start: Option<i64>,
    end: Option<i64>,
    step: i64,
    length: usize,
) -> impl Iterator<Item = usize> {
    let length = length as i64;
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let bound = |index: i64| if index < 0 { length + index } else { index }.clamp(low, high);
    let (first, beyond) = if step > 0 { (low, high) } else { (high, low) };
    let (first, beyond) = (start.map_or(first, bound), end.map_or(beyond, bound));
    std::iter::successors(Some(first), move |index| Some(index + step))
        .take_while(move |index| (beyond - index) * step.signum() > 0)
        .map(|index| index as usize)
}

impl<'a> Evaluator<'a> {
    fn select(&self, segments: &'a [Segment], node: Id, visitor: &mut impl Visitor) -> Result<()> {
        let Some((segment, rest)) = segments.split_first() else {
            return visitor.select(node);
        };
        if !self.tree.is_container(node) {
            return Ok(());
        }
        deeper(|| {
            for selector in &segment.selectors {
                self.apply(selector, rest, node, visitor)?;
            }
            match segment.descends {
                true => self.among_children(node, segments, visitor, |child| {
                    Ok(self.tree.is_container(child))
                }),
                false => Ok(()),
            }
        })
    }

    fn descend(
        &self,
        (index, child): (usize, Id),
        rest: &'a [Segment],
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        visitor.enter(child, index);
        self.select(rest, child, visitor)?;
        visitor.leave();
        Ok(())
    }

    #[inline]
    fn among_children(
        &self,
        node: Id,
        rest: &'a [Segment],
        visitor: &mut impl Visitor,
        takes: impl Fn(Id) -> Result<bool>,
    ) -> Result<()> {
        for (index, child) in self.tree.children(node).enumerate() {
            self.fuel.burn(1)?;
            if visitor.has_enough() {
                break;
            } else if takes(child)? {
                self.descend((index, child), rest, visitor)?;
            }
        }
        Ok(())
    }

    fn apply(
        &self,
        selector: &'a Selector,
        rest: &'a [Segment],
        node: Id,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        let (tree, is_array) = (self.tree, self.tree.kind(node) == Kind::Array);
        self.fuel.burn(1)?;
        let (start, end, step) = match *selector {
            Selector::Wildcard => return self.among_children(node, rest, visitor, |_| Ok(true)),
            Selector::Filter(ref test) => {
                return self.among_children(node, rest, visitor, |child| self.test(test, child));
            }
            Selector::Name(ref name) if !is_array => {
                return self
                    .among_children(node, rest, visitor, |child| Ok(tree.has_key(child, name)));
            }
            Selector::Index(index @ 0..) if is_array => {
                let found = tree.children(node).enumerate().take(index as usize + 1).last();
                self.fuel.burn(found.map_or(0, |(walked, _)| walked))?;
                let found = found.filter(|(at, _)| *at == index as usize);
                return found.map_or(Ok(()), |found| self.descend(found, rest, visitor));
            }
            Selector::Index(index) if is_array => (Some(index), Some(index - 1), -1),
            Selector::Slice { start, end, step } if is_array => (start, end, step),
            _ => return Ok(()),
        };
        let items: Vec<_> = tree.children(node).collect();
        self.fuel.burn(items.len())?;
        slice(start, end, step, items.len())
            .try_for_each(|index| self.descend((index, items[index]), rest, visitor))
    }

    /// The count may stop once it is `enough`.
    fn tally(&self, path: &'a Path, current: Id, enough: usize) -> Result<Tally> {
        let known = path.absolute.map(|index| &self.absolutes[index]);
        if let Some(tally) = known.and_then(Cell::get) {
            return Ok(tally);
        }
        let mut tally = Tally { count: 0, last: None, enough };
        self.select(&path.segments, known.map_or(current, |_| self.root), &mut tally)?;
        known.inspect(|known| known.set(Some(tally)));
        Ok(tally)
    }

    fn test(&self, test: &'a Test, current: Id) -> Result<bool> {
        self.fuel.burn(1)?;
        let first = |tests: &'a [Test], wanted: bool| {
            let mut outcomes = tests.iter().map(|test| deeper(|| self.test(test, current)));
            outcomes.find(|outcome| *outcome != Ok(!wanted)).unwrap_or(Ok(!wanted))
        };
        match test {
            Test::Any(tests) => first(tests, true),
            Test::All(tests) => first(tests, false),
            Test::Not(test) => self.test(test, current).map(|holds| !holds),
            Test::Exists(path) => Ok(self.tally(path, current, 1)?.count > 0),
            Test::Compare(left, comparison, right) => {
                let (left, right) = (self.value(left, current)?, self.value(right, current)?);
                Ok(comparison.holds(left.order(&right, self.tree, self.fuel)?))
            }
            Test::Matches(subject, expression) => match self.value(subject, current)? {
                Value::String(subject) => self.matches(subject, expression, current),
                _ => Ok(false),
            },
        }
    }

    fn matches(&self, subject: &str, expression: &'a Expression, current: Id) -> Result<bool> {
        self.fuel.burn(4 + subject.len())?;
        let is_match =
            |regex: &Option<Regex>| regex.as_ref().is_some_and(|regex| regex.is_match(subject));
        let (source, is_whole) = match expression {
            Expression::Fixed(regex) => return Ok(is_match(regex)),
            Expression::Computed { operand, is_whole } => match self.value(operand, current)? {
                Value::String(source) => (source, *is_whole),
                _ => return Ok(false),
            },
        };
        let mut computed = self.computed.borrow_mut();
        if computed.as_ref().is_none_or(|known| (known.0, known.1) != (source, is_whole)) {
            self.fuel.burn(usize::MAX)?;
            let regex = iregexp::compile(source, is_whole)
                .map_err(|why| Error::limit(self.tree.span(current).start, why))?;
            *computed = Some((source, is_whole, regex));
        }
        Ok(computed.as_ref().is_some_and(|known| is_match(&known.2)))
    }

    fn value(&self, operand: &'a Operand, current: Id) -> Result<Value<'a>> {
        let of = |node: Option<Id>| node.map_or(Value::Nothing, |node| Value::of(self.tree, node));
        Ok(match operand {
            Operand::Null => Value::Null,
            Operand::Boolean(truth) => Value::Boolean(*truth),
            Operand::Number(number) => Value::Number(number.into()),
            Operand::String(string) => Value::String(string),
            // Of members with one name the last counts.
            Operand::Singular(path) => of(self.tally(path, current, usize::MAX)?.last),
            Operand::Count(path) => Value::count(self.tally(path, current, usize::MAX)?.count),
            Operand::Value(path) => {
                let tally = self.tally(path, current, 2)?;
                of(tally.last.filter(|_| tally.count == 1))
            }
            Operand::Length(operand) => {
                let length = match self.value(operand, current)? {
                    Value::String(string) => string.chars().count(),
                    Value::Container(node) => self.tree.children(node).count(),
                    _ => return Ok(Value::Nothing),
                };
                self.fuel.burn(length)?;
                Value::count(length)
            }
        })
    }
}
