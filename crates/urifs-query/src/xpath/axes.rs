//! The thirteen axes (XPath 1.0, section 2.2).

use foldhash::HashSet;

use crate::{
    Result,
    markup::{Id, Kind, Tree},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

/// Whether `visit` gives true for any node. It is not called again once it has.
#[inline]
pub(super) fn any(
    nodes: impl IntoIterator<Item = Id>,
    mut visit: impl FnMut(Id) -> Result<bool>,
) -> Result<bool> {
    for node in nodes {
        if visit(node)? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Axis {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "ancestor" => Self::Ancestor,
            "ancestor-or-self" => Self::AncestorOrSelf,
            "attribute" => Self::Attribute,
            "child" => Self::Child,
            "descendant" => Self::Descendant,
            "descendant-or-self" => Self::DescendantOrSelf,
            "following" => Self::Following,
            "following-sibling" => Self::FollowingSibling,
            "namespace" => Self::Namespace,
            "parent" => Self::Parent,
            "preceding" => Self::Preceding,
            "preceding-sibling" => Self::PrecedingSibling,
            "self" => Self::Itself,
            _ => return None,
        })
    }

    /// The kind of node that a name selects on it.
    pub fn principal_kind(self) -> Kind {
        match self {
            Self::Attribute => Kind::Attribute,
            Self::Namespace => Kind::Namespace,
            _ => Kind::Element,
        }
    }

    /// [`any`] of the nodes on this axis, nearest first.
    #[inline]
    pub fn any(self, tree: &Tree, node: Id, visit: impl FnMut(Id) -> Result<bool>) -> Result<bool> {
        let (end, is_child) = (tree.after(node), |id: &Id| tree.kind(*id).is_child());
        let parent = || tree.parent(node).filter(|_| is_child(&node));
        match self {
            Self::Itself => any([node], visit),
            Self::Parent => any(tree.parent(node), visit),
            Self::Ancestor => any(tree.upwards(node).skip(1), visit),
            Self::AncestorOrSelf => any(tree.upwards(node), visit),
            Self::Attribute | Self::Namespace => any(
                tree.properties(node).filter(|id| tree.kind(*id) == self.principal_kind()),
                visit,
            ),
            Self::Child => any(tree.siblings(node + 1, end), visit),
            Self::Descendant => any((node + 1..end).filter(is_child), visit),
            Self::DescendantOrSelf => {
                any([node].into_iter().chain((node + 1..end).filter(is_child)), visit)
            }
            Self::Following => any((end..tree.size()).filter(is_child), visit),
            Self::Preceding => {
                any((0..node).rev().filter(|id| is_child(id) && tree.after(*id) <= node), visit)
            }
            Self::FollowingSibling => {
                any(tree.siblings(end, parent().map_or(end, |parent| tree.after(parent))), visit)
            }
            Self::PrecedingSibling => {
                let Some(parent) = parent() else { return Ok(false) };
                // The node just before a child is the last descendant of its sibling.
                let before = |id: &Id| {
                    tree.upwards(id - 1).take_while(|id| *id != parent).last().filter(is_child)
                };
                any(std::iter::successors(before(&node), before), visit)
            }
        }
    }

    /// Drops those of some nodes in document order whose axis holds nothing that the others' do not.
    pub fn prune(self, tree: &Tree, nodes: &mut Vec<Id>) {
        let mut parents = HashSet::default();
        let is_new_family =
            |node: &Id| tree.kind(*node).is_child() && parents.insert(tree.parent(*node));
        match self {
            Self::Descendant | Self::DescendantOrSelf => {
                let mut covered = 0;
                nodes.retain(|node| {
                    let is_outside = *node >= covered;
                    covered = covered.max(tree.after(*node));
                    is_outside || !tree.kind(*node).is_child()
                });
            }
            Self::Following => {
                *nodes = Vec::from_iter(nodes.iter().copied().min_by_key(|node| tree.after(*node)))
            }
            Self::Preceding => *nodes = Vec::from_iter(nodes.pop()),
            Self::FollowingSibling => nodes.retain(is_new_family),
            Self::PrecedingSibling => {
                nodes.reverse();
                nodes.retain(is_new_family);
            }
            _ => {}
        }
    }
}
