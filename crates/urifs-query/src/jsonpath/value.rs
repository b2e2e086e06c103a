//! The values of filters, and how they compare (RFC 9535, section 2.3.5.2.2).

use std::{borrow::Cow, cmp::Ordering, collections::BTreeMap};

use crate::{
    Fuel, Result,
    data::{Id, Kind, Tree, compare_numbers},
    fuel::deeper,
};

pub(super) enum Value<'a> {
    Nothing,
    Null,
    Boolean(bool),
    Number(Cow<'a, str>),
    String(&'a str),
    Container(Id),
}

impl<'a> Value<'a> {
    pub fn of(tree: &'a Tree, id: Id) -> Self {
        match tree.kind(id) {
            Kind::Null | Kind::Alias => Self::Null,
            Kind::False => Self::Boolean(false),
            Kind::True => Self::Boolean(true),
            Kind::Number => Self::Number(tree.text(id).into()),
            Kind::String => Self::String(tree.text(id)),
            Kind::Array | Kind::Object => Self::Container(id),
        }
    }

    pub fn count(count: usize) -> Self {
        Self::Number(count.to_string().into())
    }

    /// `None` if they differ and neither is less.
    pub fn order(&self, other: &Self, tree: &Tree, fuel: &Fuel) -> Result<Option<Ordering>> {
        let are_equal = match (self, other) {
            (Self::Number(one), Self::Number(other)) => {
                return fuel
                    .burn(4 + (one.len() + other.len()) / 4)
                    .map(|()| Some(compare_numbers(one, other)));
            }
            // UTF-8 sorts as code points do.
            (Self::String(one), Self::String(other)) => {
                return fuel.read(one).map(|()| Some(one.cmp(other)));
            }
            (Self::Nothing, Self::Nothing) | (Self::Null, Self::Null) => true,
            (Self::Boolean(one), Self::Boolean(other)) => one == other,
            (Self::Container(one), Self::Container(other)) => {
                deeper(|| are_alike(tree, *one, *other, fuel))?
            }
            _ => false,
        };
        Ok(are_equal.then_some(Ordering::Equal))
    }
}

fn are_alike(tree: &Tree, one: Id, other: Id, fuel: &Fuel) -> Result<bool> {
    if tree.kind(one) != tree.kind(other) {
        return Ok(false);
    }
    // Of members with one name the last counts, as it does for most programs.
    let children = |id: Id| -> Vec<_> {
        let named = tree.children(id).map(|child| (tree.key(child), child));
        match tree.kind(id) {
            Kind::Object => named.collect::<BTreeMap<_, _>>().into_iter().collect(),
            _ => named.collect(),
        }
    };
    let (ones, others) = (children(one), children(other));
    fuel.burn(4 * (1 + ones.len() + others.len()))?;
    if ones.len() != others.len() {
        return Ok(false);
    }
    for ((name, one), (other_name, other)) in ones.into_iter().zip(others) {
        let order = || Value::of(tree, one).order(&Value::of(tree, other), tree, fuel);
        if name != other_name || order()? != Some(Ordering::Equal) {
            return Ok(false);
        }
    }
    Ok(true)
}
