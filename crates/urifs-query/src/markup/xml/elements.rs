//! Start and end tags.

use std::{borrow::Cow, ops::Range};

use super::{Kind, Parser, Scanner};
use crate::{Error, Result};

pub(super) struct Attribute<'i> {
    name: Cow<'i, str>,
    value: Cow<'i, str>,
    /// Of the value, without its quotes.
    span: Range<usize>,
    is_id: bool,
}

impl Attribute<'_> {
    /// The prefix that it binds, if it is a namespace declaration and so no attribute in XPath.
    fn declared_prefix(&self) -> Option<&str> {
        let rest = self.name.strip_prefix("xmlns")?;
        rest.strip_prefix(':').or(rest.is_empty().then_some(""))
    }
}

impl Parser<'_, '_, '_> {
    /// `attributes` is only room to work in.
    #[inline]
    pub(super) fn start_tag<'i>(
        &mut self,
        input: &mut Scanner<'i>,
        attributes: &mut Vec<Attribute<'i>>,
    ) -> Result<()> {
        let start = input.at;
        input.at += 1;
        let name = input.name()?;
        attributes.clear();
        while input.skip_spaces() && !matches!(input.bytes(), [b'>' | b'/', ..]) {
            attributes.push(self.attribute(input)?);
        }
        let is_empty = input.eat("/>");
        if !is_empty && !input.eat(">") {
            return Err(input.expected("a space, `>` or `/>`"));
        }
        let span = input.since(start);
        self.apply_declarations(name, attributes, span.start)?;
        self.element(name, attributes, span.start)?;
        if is_empty {
            self.close(span.end);
        }
        Ok(())
    }

    #[inline]
    fn attribute<'i>(&mut self, input: &mut Scanner<'i>) -> Result<Attribute<'i>> {
        let name = input.name()?;
        input.skip_spaces();
        input.expect("=")?;
        input.skip_spaces();
        let mut quoted = input.quoted()?;
        let (start, value) = (quoted.at, self.attribute_value(&mut quoted)?);
        Ok(Attribute {
            name: name.into(),
            value,
            span: quoted.since(start),
            is_id: name == "xml:id",
        })
    }

    /// Gives attributes the defaults and types that the DTD has for them.
    fn apply_declarations(
        &mut self,
        element: &str,
        attributes: &mut Vec<Attribute>,
        at: usize,
    ) -> Result<()> {
        let mut added = 0;
        for declared in self.dtd.attributes.get(element).into_iter().flatten() {
            self.builder.fuel.burn(1 + attributes.len())?;
            let attribute = match (
                attributes.iter().position(|given| given.name == declared.name),
                &declared.default,
            ) {
                (Some(index), _) => &mut attributes[index],
                (None, Some((value, span))) => {
                    added += value.len() + 32;
                    let (name, value) = (declared.name.clone().into(), value.clone().into());
                    attributes.push_mut(Attribute { name, value, span: span.clone(), is_id: false })
                }
                (None, None) => continue,
            };
            attribute.is_id |= declared.is_id;
            if declared.is_tokens && attribute.value.contains(' ') {
                let tokens: Vec<_> =
                    attribute.value.split(' ').filter(|token| !token.is_empty()).collect();
                attribute.value = tokens.join(" ").into();
            }
        }
        self.spend(added, at)
    }

    #[inline]
    fn element(&mut self, name: &str, attributes: &[Attribute], start: usize) -> Result<()> {
        let Self { builder, scopes, last_holder, .. } = self;
        for attribute in attributes {
            if let Some(prefix) = attribute.declared_prefix() {
                scopes.bind(
                    builder,
                    builder.depth + 1,
                    prefix,
                    &attribute.value,
                    attribute.span.clone(),
                );
            }
        }
        let name = scopes.name(builder, name, false);
        let element = builder.open(name, start)?;
        if self.with_namespaces {
            for (prefix, binding) in scopes.in_scope() {
                let (name, uri) =
                    (builder.name(prefix, 0), builder.tree.uris[binding.uri as usize].clone());
                builder.leaf(Kind::Namespace, name, binding.span.clone(), &uri)?;
            }
        }
        for attribute in attributes {
            let name = scopes.name(builder, &attribute.name, true);
            last_holder.resize(builder.tree.names.len(), 0);
            if std::mem::replace(&mut last_holder[name as usize], element) == element {
                let why = format!("this element has `{:.60}` twice", attribute.name);
                return Err(Error::syntax(attribute.span.start, why));
            } else if attribute.declared_prefix().is_none() {
                let id = builder.leaf(
                    Kind::Attribute,
                    name,
                    attribute.span.clone(),
                    &attribute.value,
                )?;
                builder.tree.ids.extend(attribute.is_id.then_some(id));
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn end_tag(&mut self, input: &mut Scanner) -> Result<()> {
        let start = input.at;
        input.at += 2;
        let (name, open) =
            (input.name()?, &*self.builder.tree.name(self.builder.current).qualified);
        if name != open {
            return Err(input
                .fault_at(start, format!("expected `</{open:.60}>`, but found `</{name:.60}>`")));
        }
        input.skip_spaces();
        input.expect(">")?;
        self.close(input.since(start).end);
        Ok(())
    }

    #[inline]
    fn close(&mut self, end: usize) {
        self.builder.close(end);
        self.scopes.leave(self.builder.depth);
    }

    pub(super) fn unclosed(&self, input: &Scanner) -> Box<Error> {
        input.expected(&format!(
            "`</{:.60}>`",
            self.builder.tree.name(self.builder.current).qualified
        ))
    }
}
