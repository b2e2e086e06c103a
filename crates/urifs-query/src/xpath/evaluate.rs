//! Evaluates an expression to one of the four types, and converts between them.

use std::{borrow::Cow, cell::OnceCell, rc::Rc};

use foldhash::{HashMap, HashSet};

use super::{
    hits::{Nodes, Scalar},
    names::{Matcher, Names},
    numbers,
    syntax::{Arithmetic, Expression, Program, Type},
};
use crate::{
    Error, Fuel, Hits, Result,
    fuel::deeper,
    markup::{Id, ROOT, Tree},
};

pub(super) struct NodeSet<'a> {
    /// In document order.
    pub nodes: Vec<Id>,
    /// Their string-values, once they have been compared with those of other nodes.
    pub strings: OnceCell<HashSet<Cow<'a, str>>>,
}

#[derive(Clone)]
pub(super) enum Value<'a> {
    Nodes(Rc<NodeSet<'a>>),
    Boolean(bool),
    Number(f64),
    String(Cow<'a, str>),
}

impl Value<'_> {
    pub fn of_nodes(nodes: Vec<Id>) -> Self {
        Self::Nodes(Rc::new(NodeSet { nodes, strings: OnceCell::new() }))
    }

    pub fn truth(&self) -> bool {
        match self {
            Self::Nodes(set) => !set.nodes.is_empty(),
            Self::Boolean(truth) => *truth,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::String(string) => !string.is_empty(),
        }
    }

    /// None unless it is a node-set, which the parser sees to.
    pub fn nodes(&self) -> &[Id] {
        if let Self::Nodes(set) = self { &set.nodes } else { &[] }
    }

    pub fn into_nodes(self) -> Vec<Id> {
        let Self::Nodes(set) = self else { return Vec::new() };
        Rc::try_unwrap(set).map_or_else(|shared| shared.nodes.clone(), |own| own.nodes)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub node: Id,
    pub position: usize,
    pub size: usize,
}

pub(super) struct Evaluator<'a> {
    pub tree: &'a Tree<'a>,
    pub fuel: &'a Fuel<'a>,
    /// One for each of the program's node tests.
    pub matchers: Vec<Matcher>,
    constants: Vec<OnceCell<Value<'a>>>,
    /// The elements by their IDs.
    pub ids: OnceCell<HashMap<Cow<'a, str>, Id>>,
}

impl Program {
    pub fn run<'t>(&self, tree: Tree<'t>, fuel: &Fuel) -> Result<Box<dyn Hits + 't>> {
        let (names, mut matchers) = (Names::of(&tree), Vec::new());
        for (at, test) in &self.tests {
            fuel.burn(tree.names.len())?;
            matchers.push(
                names.matcher(&tree, test).map_err(|prefix| unknown_prefix(&tree, *at, prefix))?,
            );
        }
        let constants = (0..self.constants).map(|_| OnceCell::new()).collect();
        let evaluator = Evaluator { tree: &tree, fuel, matchers, constants, ids: OnceCell::new() };
        let value =
            evaluator.value(&self.expression, Context { node: ROOT, position: 1, size: 1 })?;
        if self.expression.kind() != Type::Nodes {
            return Ok(Box::new(Scalar(evaluator.string(value)?.into_owned())));
        }
        let nodes = value.into_nodes();
        drop(evaluator);
        Ok(Box::new(Nodes::new(tree, names, nodes)))
    }
}

fn unknown_prefix(tree: &Tree, at: usize, prefix: &str) -> Error {
    let mut known: Vec<_> = tree
        .bindings
        .keys()
        .filter(|known| !known.is_empty())
        .map(|known| format!("`{known:.30}`"))
        .collect();
    known.sort();
    known.truncate(12);
    let why = format!(
        "the document has no prefix `{prefix:.60}`, only {}; names in its default \
         namespace need none",
        known.join(", ")
    );
    Error::Prefix { at, why }
}

impl<'a> Evaluator<'a> {
    pub fn value(&self, expression: &'a Expression, context: Context) -> Result<Value<'a>> {
        self.fuel.burn(1)?;
        Ok(match expression {
            Expression::String(string) => Value::String(string.into()),
            Expression::Number(number) => Value::Number(*number),
            Expression::Or(_) | Expression::And(_) | Expression::Compare(..) => {
                Value::Boolean(self.holds(expression, context)?)
            }
            Expression::Calculate(first, rest) => {
                let mut result = self.number_of(first, context)?;
                for (operator, operand) in rest {
                    let operand = self.number_of(operand, context)?;
                    match operator {
                        Arithmetic::Add => result += operand,
                        Arithmetic::Subtract => result -= operand,
                        Arithmetic::Multiply => result *= operand,
                        Arithmetic::Divide => result /= operand,
                        Arithmetic::Modulo => result %= operand,
                    }
                }
                Value::Number(result)
            }
            Expression::Call(function, arguments) => {
                deeper(|| self.call(*function, arguments, context))?
            }
            Expression::Constant(index, inner) => match self.constants[*index].get() {
                Some(value) => value.clone(),
                None => self
                    .value(inner, context)
                    .map(|value| self.constants[*index].get_or_init(|| value).clone())?,
            },
            Expression::Root => Value::of_nodes(vec![ROOT]),
            Expression::Context => Value::of_nodes(vec![context.node]),
            Expression::Union(parts) => Value::of_nodes(deeper(|| self.union(parts, context))?),
            Expression::Path(start, steps) => Value::of_nodes(deeper(|| {
                self.follow(steps, self.value(start, context)?.into_nodes())
            })?),
            Expression::Filter(start, predicates) => Value::of_nodes(deeper(|| {
                self.filter(predicates, self.value(start, context)?.into_nodes())
            })?),
        })
    }

    /// The expression as a boolean, for which it need seldom be evaluated to the end.
    pub fn holds(&self, expression: &'a Expression, context: Context) -> Result<bool> {
        let first = |operands: &'a [Expression], wanted: bool| {
            let mut outcomes =
                operands.iter().map(|operand| deeper(|| self.holds(operand, context)));
            outcomes.find(|outcome| *outcome != Ok(!wanted)).unwrap_or(Ok(!wanted))
        };
        match expression {
            Expression::Or(operands) => first(operands, true),
            Expression::And(operands) => first(operands, false),
            Expression::Compare(first, rest) => deeper(|| self.compare(first, rest, context)),
            Expression::Path(..) | Expression::Context => {
                self.any_node(expression, context, &mut |_| Ok(true))
            }
            _ => Ok(self.value(expression, context)?.truth()),
        }
    }

    pub fn string_value(&self, node: Id) -> Result<Cow<'a, str>> {
        let string = self.tree.string_value(node);
        self.fuel.burn((self.tree.after(node) - node) as usize + string.len() / 16)?;
        Ok(string)
    }

    pub fn string(&self, value: Value<'a>) -> Result<Cow<'a, str>> {
        Ok(match value {
            Value::Nodes(set) => {
                return set.nodes.first().map_or(Ok("".into()), |node| self.string_value(*node));
            }
            Value::Boolean(truth) => if truth { "true" } else { "false" }.into(),
            Value::Number(number) => numbers::spell(number).into(),
            Value::String(string) => string,
        })
    }

    pub fn number(&self, value: Value<'a>) -> Result<f64> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Boolean(truth) => Ok(u8::from(truth).into()),
            other => self.string(other).map(|string| numbers::parse(&string)),
        }
    }

    pub fn number_of(&self, expression: &'a Expression, context: Context) -> Result<f64> {
        self.number(deeper(|| self.value(expression, context))?)
    }
}
