//! A parsed expression. There are no variables, so the type of each part is known beforehand.

use super::{axes::Axis, functions::Function, names::NodeTest};
use crate::comparison::Comparison;

pub(crate) struct Program {
    pub(super) expression: Expression,
    /// Each with its offset in the query. Steps refer to them by index.
    pub(super) tests: Vec<(usize, NodeTest)>,
    /// How many [`Expression::Constant`]s there are.
    pub(super) constants: usize,
    pub has_namespace_axis: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Nodes,
    Boolean,
    Number,
    String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

/// Operators of one precedence make one flat list, so that a long query is no deep tree.
pub(super) enum Expression {
    Or(Vec<Expression>),
    And(Vec<Expression>),
    Compare(Box<Expression>, Vec<(Comparison, Expression)>),
    Calculate(Box<Expression>, Vec<(Arithmetic, Expression)>),
    Union(Vec<Expression>),
    Filter(Box<Expression>, Vec<Predicate>),
    Path(Box<Expression>, Vec<Step>),
    Call(Function, Vec<Expression>),
    Root,
    Context,
    String(String),
    Number(f64),
    /// A part of a predicate that is the same for every node, and so is evaluated once.
    Constant(usize, Box<Expression>),
}

pub(super) struct Step {
    pub axis: Axis,
    pub test: usize,
    pub predicates: Vec<Predicate>,
}

impl Step {
    pub fn is_positional(&self) -> bool {
        self.predicates.iter().any(|predicate| predicate.needs >= Needs::Position)
    }
}

/// The most that an expression needs to know of its context.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Needs {
    Nothing,
    Node,
    Position,
    Size,
}

pub(super) struct Predicate {
    pub expression: Expression,
    pub needs: Needs,
    /// It holds at no position after this one.
    pub last_position: usize,
}

impl Expression {
    pub fn kind(&self) -> Type {
        match self {
            Self::Or(_) | Self::And(_) | Self::Compare(..) => Type::Boolean,
            Self::Calculate(..) | Self::Number(_) => Type::Number,
            Self::Union(_) | Self::Filter(..) | Self::Path(..) | Self::Root | Self::Context => {
                Type::Nodes
            }
            Self::String(_) => Type::String,
            Self::Call(function, _) => function.gives(),
            Self::Constant(_, inner) => inner.kind(),
        }
    }

    /// The parts that are evaluated in the same context.
    fn operands(&mut self) -> Vec<&mut Self> {
        fn chain<'e, O>(
            first: &'e mut Expression,
            rest: &'e mut [(O, Expression)],
        ) -> Vec<&'e mut Expression> {
            [first].into_iter().chain(rest.iter_mut().map(|(_, operand)| operand)).collect()
        }
        match self {
            Self::Or(all) | Self::And(all) | Self::Union(all) | Self::Call(_, all) => {
                all.iter_mut().collect()
            }
            Self::Compare(first, rest) => chain(first, rest),
            Self::Calculate(first, rest) => chain(first, rest),
            Self::Filter(start, _) | Self::Path(start, _) => vec![start],
            _ => Vec::new(),
        }
    }

    /// Makes each part that needs no context a constant, counting those in `constants`.
    fn hoist(&mut self, constants: &mut usize) -> Needs {
        let own = match self {
            Self::Root | Self::String(_) | Self::Number(_) => return Needs::Nothing,
            Self::Context | Self::Call(Function::Lang, _) => Needs::Node,
            Self::Call(Function::Position, _) => Needs::Position,
            Self::Call(Function::Last, _) => Needs::Size,
            _ => Needs::Nothing,
        };
        let needs = self
            .operands()
            .into_iter()
            .fold(own, |needs, operand| needs.max(operand.hoist(constants)));
        if needs == Needs::Nothing {
            *self = Self::Constant(*constants, std::mem::replace(self, Self::Root).into());
            *constants += 1;
        }
        needs
    }
}

impl Predicate {
    pub fn new(mut expression: Expression, constants: &mut usize) -> Self {
        if expression.kind() == Type::Number {
            let position = Expression::Call(Function::Position, Vec::new());
            expression =
                Expression::Compare(position.into(), vec![(Comparison::Equal, expression)]);
        }
        let last_position = match &expression {
            Expression::Compare(first, rest) => match (&**first, &rest[..]) {
                (
                    Expression::Call(Function::Position, _),
                    [
                        (
                            Comparison::Equal | Comparison::Less | Comparison::AtMost,
                            Expression::Number(limit),
                        ),
                    ],
                ) => *limit as usize,
                _ => usize::MAX,
            },
            _ => usize::MAX,
        };
        Self { needs: expression.hoist(constants), expression, last_position }
    }
}
