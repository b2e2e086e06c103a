//! Node tests, and which names of one document each of them takes.
//!
//! A query has no declarations of its own. A prefix stands for each namespace that the document
//! binds it to, and an element's name without one for no namespace and each default namespace.

use foldhash::HashMap;

use crate::markup::{Id, Kind, Tree};

pub(super) enum NodeTest {
    Any,
    Kind(Kind),
    /// The name may have a prefix, and after one may be `*`.
    Named(Kind, Box<str>),
}

impl NodeTest {
    pub fn named(kind: Kind, name: &str) -> Self {
        if name == "*" { Self::Kind(kind) } else { Self::Named(kind, name.into()) }
    }
}

/// A node test for one document.
pub(super) struct Matcher {
    kind: Option<Kind>,
    /// The indices of the names, in order.
    names: Option<Vec<u32>>,
}

impl Matcher {
    #[inline]
    pub fn takes(&self, tree: &Tree, node: Id) -> bool {
        self.kind.is_none_or(|kind| tree.kind(node) == kind)
            && self
                .names
                .as_ref()
                .is_none_or(|names| names.binary_search(&tree.name_index(node)).is_ok())
    }
}

/// A document's names by what follows their last colon, in lower case.
pub(super) struct Names(HashMap<String, Vec<u32>>);

fn ending(name: &str) -> String {
    name.rsplit(':').next().unwrap_or_default().to_ascii_lowercase()
}

impl Names {
    pub fn of(tree: &Tree) -> Self {
        let mut names = HashMap::<_, Vec<_>>::default();
        for (name, index) in tree.names.iter().zip(0..) {
            names.entry(ending(&name.qualified)).or_default().push(index);
        }
        Self(names)
    }

    /// The indices of the names that `test` takes among nodes of a kind, in order.
    pub fn taken(&self, tree: &Tree, kind: Kind, test: &str) -> Vec<u32> {
        let (prefix, local) =
            test.split_once(':').map_or((None, test), |(prefix, local)| (Some(prefix), local));
        let uris = prefix
            .or((kind == Kind::Element).then_some(""))
            .and_then(|prefix| tree.bindings.get(prefix));
        let takes = |index: &u32| {
            let name = &tree.names[*index as usize];
            // HTML has no prefixes, and XML may have some that nothing declares.
            let is_as_written = || match test.strip_suffix('*') {
                Some(start) => name.qualified.starts_with(start),
                None => {
                    *name.qualified == *test
                        || tree.is_html && name.qualified.eq_ignore_ascii_case(test)
                }
            };
            match tree.is_html || name.uri == 0 {
                true => is_as_written(),
                false => {
                    uris.is_some_and(|uris| uris.binary_search(&name.uri).is_ok())
                        && ["*", name.local()].contains(&local)
                }
            }
        };
        match local {
            "*" => (0..tree.names.len() as u32).filter(takes).collect(),
            _ => self.0.get(&ending(test)).into_iter().flatten().copied().filter(takes).collect(),
        }
    }

    /// Fails with a prefix that the document knows nothing of.
    pub fn matcher<'q>(&self, tree: &Tree, test: &'q NodeTest) -> Result<Matcher, &'q str> {
        let (kind, name) = match test {
            NodeTest::Any => return Ok(Matcher { kind: None, names: None }),
            NodeTest::Kind(kind) => return Ok(Matcher { kind: Some(*kind), names: None }),
            NodeTest::Named(kind, name) => (*kind, name),
        };
        let is_unknown = |prefix: &&str| {
            !tree.is_html
                && kind != Kind::Instruction
                && !tree.bindings.contains_key(*prefix)
                && self.taken(tree, kind, &format!("{prefix}:*")).is_empty()
        };
        match name.split_once(':').map(|(prefix, _)| prefix).filter(is_unknown) {
            Some(prefix) => Err(prefix),
            None => Ok(Matcher { kind: Some(kind), names: Some(self.taken(tree, kind, name)) }),
        }
    }
}
