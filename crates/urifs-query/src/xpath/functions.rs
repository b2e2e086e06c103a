//! The core function library (XPath 1.0, section 4).

use std::{borrow::Cow, ops::RangeInclusive};

use foldhash::HashMap;

use super::{
    evaluate::{Context, Evaluator, Value},
    numbers,
    syntax::{Expression, Type},
};
use crate::{
    Error, Result,
    markup::{Id, Kind, is_space},
};

/// `concat` could otherwise repeat a whole document thousands of times.
const LONGEST_STRING: usize = 1 << 30;

macro_rules! functions {
    ($($variant:ident $name:literal $arity:expr => $gives:ident,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Function { $($variant,)* }

        impl Function {
            fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
                match name { $($name => Some((Self::$variant, $arity)),)* _ => None }
            }

            pub fn gives(self) -> Type {
                match self { $(Self::$variant => Type::$gives,)* }
            }
        }
    };
}

functions! {
    Last "last" 0..=0 => Number,
    Position "position" 0..=0 => Number,
    Count "count" 1..=1 => Number,
    Id "id" 1..=1 => Nodes,
    LocalName "local-name" 0..=1 => String,
    NamespaceUri "namespace-uri" 0..=1 => String,
    Name "name" 0..=1 => String,
    String "string" 0..=1 => String,
    Concat "concat" 2..=usize::MAX => String,
    StartsWith "starts-with" 2..=2 => Boolean,
    Contains "contains" 2..=2 => Boolean,
    SubstringBefore "substring-before" 2..=2 => String,
    SubstringAfter "substring-after" 2..=2 => String,
    Substring "substring" 2..=3 => String,
    StringLength "string-length" 0..=1 => Number,
    NormalizeSpace "normalize-space" 0..=1 => String,
    Translate "translate" 3..=3 => String,
    Boolean "boolean" 1..=1 => Boolean,
    Not "not" 1..=1 => Boolean,
    True "true" 0..=0 => Boolean,
    False "false" 0..=0 => Boolean,
    Lang "lang" 1..=1 => Boolean,
    Number "number" 0..=1 => Number,
    Sum "sum" 1..=1 => Number,
    Floor "floor" 1..=1 => Number,
    Ceiling "ceiling" 1..=1 => Number,
    Round "round" 1..=1 => Number,
}

impl Function {
    /// A call with all its arguments, or why there can be none.
    pub fn call(
        name: &str,
        mut arguments: Vec<Expression>,
    ) -> std::result::Result<Expression, String> {
        let (function, arity) =
            Self::named(name).ok_or_else(|| format!("XPath 1.0 has no function `{name:.60}`"))?;
        if !arity.contains(&arguments.len()) {
            return Err(format!("`{name}` does not take {} arguments", arguments.len()));
        } else if arguments.is_empty() && arity.contains(&1) {
            arguments.push(Expression::Context);
        }
        match function {
            Self::Count | Self::Sum | Self::LocalName | Self::NamespaceUri | Self::Name
                if arguments[0].kind() != Type::Nodes =>
            {
                Err(format!("`{name}` takes nodes, not a string, number or boolean"))
            }
            _ => Ok(Expression::Call(function, arguments)),
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

fn translate(text: &str, from: &str, to: &str) -> String {
    let (mut replacements, mut to) = (HashMap::default(), to.chars());
    for character in from.chars() {
        replacements.entry(character).or_insert(to.next());
    }
    text.chars()
        .filter_map(|character| replacements.get(&character).copied().unwrap_or(Some(character)))
        .collect()
}

impl<'a> Evaluator<'a> {
    pub fn call(
        &self,
        function: Function,
        arguments: &'a [Expression],
        context: Context,
    ) -> Result<Value<'a>> {
        let value = |index: usize| self.value(&arguments[index], context);
        let string = |index: usize| {
            let string = self.string(value(index)?)?;
            self.fuel.burn(string.len() / 2).map(|()| string)
        };
        let number = |index: usize| self.number_of(&arguments[index], context);
        let name =
            || value(0).map(|set| self.tree.name(set.nodes().first().copied().unwrap_or_default()));
        let owned = |string: &str| Value::String(string.to_owned().into());
        Ok(match function {
            Function::Last => Value::Number(context.size as f64),
            Function::Position => Value::Number(context.position as f64),
            Function::Count => Value::Number(value(0)?.nodes().len() as f64),
            Function::Id => Value::of_nodes(self.identified(value(0)?)?),
            Function::LocalName => Value::String(name()?.local().into()),
            Function::NamespaceUri => {
                Value::String(Cow::Borrowed(&self.tree.uris[name()?.uri as usize]))
            }
            Function::Name => Value::String(Cow::Borrowed(&name()?.qualified)),
            Function::String => Value::String(string(0)?),
            Function::Concat => {
                let mut whole = String::new();
                for index in 0..arguments.len() {
                    whole += &string(index)?;
                    if whole.len() > LONGEST_STRING {
                        return Err(Error::limit(
                            0,
                            "the query makes a string of over 1 GiB of it",
                        ));
                    }
                }
                Value::String(whole.into())
            }
            Function::StartsWith => Value::Boolean(string(0)?.starts_with(&*string(1)?)),
            Function::Contains => Value::Boolean(string(0)?.contains(&*string(1)?)),
            Function::SubstringBefore => {
                owned(string(0)?.split_once(&*string(1)?).unwrap_or_default().0)
            }
            Function::SubstringAfter => {
                owned(string(0)?.split_once(&*string(1)?).unwrap_or_default().1)
            }
            Function::Substring => {
                let (text, start) = (string(0)?, numbers::round(number(1)?));
                let end = if arguments.len() == 3 {
                    start + numbers::round(number(2)?)
                } else {
                    f64::INFINITY
                };
                let inside = text
                    .chars()
                    .zip(1u32..)
                    .filter(|(_, at)| (start..end).contains(&f64::from(*at)));
                Value::String(inside.map(|(character, _)| character).collect())
            }
            Function::StringLength => Value::Number(string(0)?.chars().count() as f64),
            Function::NormalizeSpace => {
                Value::String(words(&string(0)?).collect::<Vec<_>>().join(" ").into())
            }
            Function::Translate => {
                Value::String(translate(&string(0)?, &string(1)?, &string(2)?).into())
            }
            Function::Boolean => Value::Boolean(self.holds(&arguments[0], context)?),
            Function::Not => Value::Boolean(!self.holds(&arguments[0], context)?),
            Function::True | Function::False => Value::Boolean(function == Function::True),
            Function::Lang => Value::Boolean(self.is_in_language(context.node, &string(0)?)?),
            Function::Number => Value::Number(number(0)?),
            Function::Sum => {
                let add = |sum, node: &Id| {
                    self.string_value(*node).map(|string| sum + numbers::parse(&string))
                };
                Value::Number(value(0)?.nodes().iter().try_fold(0.0, add)?)
            }
            Function::Floor => Value::Number(number(0)?.floor()),
            Function::Ceiling => Value::Number(number(0)?.ceil()),
            Function::Round => Value::Number(numbers::round(number(0)?)),
        })
    }

    fn identified(&self, argument: Value<'a>) -> Result<Vec<Id>> {
        let (tree, mut nodes) = (self.tree, Vec::new());
        // In reverse, so that of two elements with one ID the first has it.
        let ids = self.ids.get_or_init(|| {
            tree.ids
                .iter()
                .rev()
                .filter_map(|id| Some((tree.string_value(*id), tree.parent(*id)?)))
                .collect()
        });
        let mut add = |list: Cow<str>| nodes.extend(words(&list).filter_map(|id| ids.get(id)));
        match argument {
            Value::Nodes(set) => {
                set.nodes.iter().try_for_each(|node| self.string_value(*node).map(&mut add))?
            }
            other => add(self.string(other)?),
        }
        self.in_document_order(&mut nodes).map(|()| nodes)
    }

    fn is_in_language(&self, node: Id, wanted: &str) -> Result<bool> {
        let (tree, name) = (self.tree, if self.tree.is_html { "lang" } else { "xml:lang" });
        let mut visited = 0;
        let attributes =
            tree.upwards(node).inspect(|_| visited += 4).flat_map(|node| tree.properties(node));
        let declared = attributes
            .into_iter()
            .find(|id| tree.kind(*id) == Kind::Attribute && *tree.name(*id).qualified == *name);
        self.fuel.burn(visited)?;
        let language = declared.map(|id| tree.string_value(id));
        let parts = language.as_ref().and_then(|language| language.split_at_checked(wanted.len()));
        Ok(parts.is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'))
        }))
    }
}
