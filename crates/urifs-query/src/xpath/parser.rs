//! XPath 1.0's grammar, by recursive descent.

use super::{
    axes::Axis,
    functions::Function,
    names::NodeTest,
    syntax::{Arithmetic, Expression, Predicate, Program, Step, Type},
    tokens::{self, Token},
};
use crate::{Error, Result, comparison::Comparison, error::expected, fuel::deeper, markup::Kind};

const DEEPEST: usize = 64;

struct Parser<'p> {
    pattern: &'p str,
    tokens: Vec<(usize, Token<'p>)>,
    next: usize,
    depth: usize,
    program: Program,
}

type Rule<'p> = fn(&mut Parser<'p>) -> Result<Expression>;

pub(crate) fn compile(pattern: &str) -> Result<Program> {
    let program = Program {
        expression: Expression::Root,
        tests: Vec::new(),
        constants: 0,
        has_namespace_axis: false,
    };
    let mut parser =
        Parser { pattern, tokens: tokens::split(pattern)?, next: 0, depth: 0, program };
    let expression = parser.expression()?;
    match parser.peek(0) {
        Token::End => Ok(Program { expression, ..parser.program }),
        _ => Err(parser.expected("an operator or the end")),
    }
}

fn node_type(name: &str) -> Option<NodeTest> {
    Some(match name {
        "node" => NodeTest::Any,
        "text" => NodeTest::Kind(Kind::Text),
        "comment" => NodeTest::Kind(Kind::Comment),
        "processing-instruction" => NodeTest::Kind(Kind::Instruction),
        _ => return None,
    })
}

impl<'p> Parser<'p> {
    fn peek(&self, ahead: usize) -> Token<'p> {
        self.tokens.get(self.next + ahead).map_or(Token::End, |(_, token)| *token)
    }

    fn at(&self) -> usize {
        self.tokens.get(self.next).map_or(self.pattern.len(), |(at, _)| *at)
    }

    fn expected(&self, what: &str) -> Box<Error> {
        Error::pattern(self.at(), expected(what, &self.pattern[self.at()..]))
    }

    fn eat(&mut self, mark: &str) -> bool {
        let found = self.peek(0) == Token::Mark(mark);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn expression(&mut self) -> Result<Expression> {
        if self.depth > DEEPEST {
            return Err(Error::pattern(self.at(), format!("it nests more than {DEEPEST} deep")));
        }
        self.depth += 1;
        let and: Rule = |parser| parser.list("and", Self::equality, Expression::And);
        let expression = deeper(|| self.list("or", and, Expression::Or));
        self.depth -= 1;
        expression
    }

    fn list(
        &mut self,
        mark: &str,
        operand: Rule<'p>,
        join: fn(Vec<Expression>) -> Expression,
    ) -> Result<Expression> {
        let mut operands = vec![operand(self)?];
        while self.eat(mark) {
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { join(operands) })
    }

    fn chain<O: Copy>(
        &mut self,
        operators: &[(&str, O)],
        operand: Rule<'p>,
        join: fn(Box<Expression>, Vec<(O, Expression)>) -> Expression,
    ) -> Result<Expression> {
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some((_, operator)) = operators.iter().find(|(mark, _)| self.eat(mark)) {
            rest.push((*operator, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { join(first.into(), rest) })
    }

    fn equality(&mut self) -> Result<Expression> {
        self.chain(
            &[("=", Comparison::Equal), ("!=", Comparison::Unequal)],
            Self::relation,
            Expression::Compare,
        )
    }

    fn relation(&mut self) -> Result<Expression> {
        use Comparison::{AtLeast, AtMost, Greater, Less};
        self.chain(
            &[("<", Less), ("<=", AtMost), (">", Greater), (">=", AtLeast)],
            Self::sum,
            Expression::Compare,
        )
    }

    fn sum(&mut self) -> Result<Expression> {
        self.chain(
            &[("+", Arithmetic::Add), ("-", Arithmetic::Subtract)],
            Self::product,
            Expression::Calculate,
        )
    }

    fn product(&mut self) -> Result<Expression> {
        use Arithmetic::{Divide, Modulo, Multiply};
        self.chain(
            &[("*", Multiply), ("div", Divide), ("mod", Modulo)],
            Self::signed,
            Expression::Calculate,
        )
    }

    fn signed(&mut self) -> Result<Expression> {
        let mut signs = Vec::new();
        while self.eat("-") {
            signs.push((Arithmetic::Multiply, Expression::Number(-1.0)));
        }
        let (at, operand) = (self.at(), self.list("|", Self::path, Expression::Union)?);
        if let Expression::Union(parts) = &operand {
            parts.iter().try_for_each(|part| require_nodes(part, at, "`|` joins"))?;
        }
        Ok(if signs.is_empty() { operand } else { Expression::Calculate(operand.into(), signs) })
    }

    fn path(&mut self) -> Result<Expression> {
        let (at, mut steps) = (self.at(), Vec::new());
        let is_call = |name| self.peek(1) == Token::Mark("(") && node_type(name).is_none();
        let start = match self.peek(0) {
            Token::Mark("/")
                if !matches!(self.peek(1), Token::Name(_) | Token::Mark("@" | "." | "..")) =>
            {
                self.next += 1;
                return Ok(Expression::Root);
            }
            Token::Mark("/" | "//") => Expression::Root,
            Token::Mark("(") | Token::String(_) | Token::Number(_) => self.filter()?,
            Token::Name(name) if is_call(name) => self.filter()?,
            _ => {
                steps.extend(self.step()?);
                Expression::Context
            }
        };
        while let Token::Mark(slashes @ ("/" | "//")) = self.peek(0) {
            require_nodes(&start, at, "a path starts from")?;
            self.next += 1;
            let mut step = self.step()?;
            match &mut step {
                _ if slashes == "/" => {}
                // The same nodes, without a list of every node on the way.
                Some(step) if step.axis == Axis::Child && !step.is_positional() => {
                    step.axis = Axis::Descendant
                }
                _ => steps.push(self.plain_step(Axis::DescendantOrSelf, at, NodeTest::Any)),
            }
            steps.extend(step);
        }
        Ok(if steps.is_empty() { start } else { Expression::Path(start.into(), steps) })
    }

    fn plain_step(&mut self, axis: Axis, at: usize, test: NodeTest) -> Step {
        self.program.tests.push((at, test));
        self.program.has_namespace_axis |= axis == Axis::Namespace;
        Step { axis, test: self.program.tests.len() - 1, predicates: Vec::new() }
    }

    /// `None` for `.`, which leads nowhere.
    fn step(&mut self) -> Result<Option<Step>> {
        let at = self.at();
        let axis = match (self.peek(0), self.peek(1)) {
            _ if self.eat(".") => return Ok(None),
            _ if self.eat("..") => {
                return Ok(Some(self.plain_step(Axis::Parent, at, NodeTest::Any)));
            }
            _ if self.eat("@") => Axis::Attribute,
            (Token::Name(name), Token::Mark("::")) => {
                self.next += 2;
                Axis::named(name)
                    .ok_or_else(|| Error::pattern(at, format!("there is no axis `{name:.60}`")))?
            }
            _ => Axis::Child,
        };
        let (at, test) = (self.at(), self.node_test(axis)?);
        Ok(Some(Step { predicates: self.predicates()?, ..self.plain_step(axis, at, test) }))
    }

    fn node_test(&mut self, axis: Axis) -> Result<NodeTest> {
        let Token::Name(name) = self.peek(0) else {
            return Err(self.expected("a name, `*`, `@` or a test such as `text()`"));
        };
        if self.peek(1) != Token::Mark("(") {
            self.next += 1;
            return Ok(NodeTest::named(axis.principal_kind(), name));
        }
        let no_step =
            || Error::pattern(self.at(), "in XPath 1.0 a function is no step; pass the path to it");
        let mut test = node_type(name).ok_or_else(no_step)?;
        self.next += 2;
        if let (NodeTest::Kind(Kind::Instruction), Token::String(target)) = (&test, self.peek(0)) {
            test = NodeTest::Named(Kind::Instruction, target.into());
            self.next += 1;
        }
        self.expect(")").map(|()| test)
    }

    fn predicates(&mut self) -> Result<Vec<Predicate>> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(Predicate::new(self.expression()?, &mut self.program.constants));
            self.expect("]")?;
        }
        Ok(predicates)
    }

    fn filter(&mut self) -> Result<Expression> {
        let (at, token) = (self.at(), self.peek(0));
        self.next += 1;
        let primary = match token {
            Token::String(string) => Expression::String(string.into()),
            Token::Number(number) => Expression::Number(number),
            Token::Name(name) => self.call(name, at)?,
            _ => self.expression().and_then(|inner| self.expect(")").map(|()| inner))?,
        };
        match self.predicates()? {
            none if none.is_empty() => Ok(primary),
            some => require_nodes(&primary, at, "a predicate filters")
                .map(|()| Expression::Filter(primary.into(), some)),
        }
    }

    fn call(&mut self, name: &str, at: usize) -> Result<Expression> {
        let mut arguments = Vec::new();
        self.expect("(")?;
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.expression()?);
        }
        Function::call(name, arguments).map_err(|why| Error::pattern(at, why))
    }
}

fn require_nodes(expression: &Expression, at: usize, what: &str) -> Result<()> {
    match expression.kind() {
        Type::Nodes => Ok(()),
        _ => Err(Error::pattern(at, format!("{what} nodes, not a string, number or boolean"))),
    }
}
