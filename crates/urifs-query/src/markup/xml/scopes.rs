//! Which namespace each prefix stands for at the place being parsed.

use std::ops::Range;

use foldhash::HashMap;

use super::{Builder, XML_NAMESPACE};

pub(super) struct Binding {
    pub uri: u32,
    /// Where the namespace's name is written.
    pub span: Range<usize>,
}

/// What a name has come to as an element's and as an attribute's.
type Resolved = [Option<(u64, u32)>; 2];

#[derive(Default)]
pub(super) struct Scopes {
    /// The bindings of each prefix in scope, innermost last.
    bound: HashMap<Box<str>, Vec<Binding>>,
    /// The prefixes in scope, each with the depth of the element that bound it.
    order: Vec<(usize, Box<str>)>,
    /// Rises whenever a binding begins or ends. `resolved` holds for one such epoch.
    epoch: u64,
    resolved: HashMap<Box<str>, Resolved>,
}

impl Scopes {
    pub fn new(builder: &mut Builder) -> Self {
        let mut scopes = Self::default();
        scopes.bind(builder, 0, "xml", XML_NAMESPACE, 0..0);
        scopes
    }

    pub fn bind(
        &mut self,
        builder: &mut Builder,
        depth: usize,
        prefix: &str,
        uri: &str,
        span: Range<usize>,
    ) {
        let uri = builder.uri(uri);
        let anywhere = builder.tree.bindings.entry(prefix.into()).or_default();
        if let Err(at) = anywhere.binary_search(&uri) {
            anywhere.insert(at, uri);
        }
        self.bound.entry(prefix.into()).or_default().push(Binding { uri, span });
        self.order.push((depth, prefix.into()));
        self.epoch += 1;
    }

    /// Ends the bindings of the elements deeper than `depth`.
    #[inline]
    pub fn leave(&mut self, depth: usize) {
        while let Some((_, prefix)) = self.order.pop_if(|(bound_at, _)| *bound_at > depth) {
            self.bound.get_mut(&prefix).map(Vec::pop);
            self.epoch += 1;
        }
    }

    fn binding(&self, prefix: &str) -> Option<&Binding> {
        self.bound.get(prefix)?.last()
    }

    /// Each prefix that stands for a namespace here.
    pub fn in_scope(&self) -> impl Iterator<Item = (&str, &Binding)> {
        let mut seen = foldhash::HashSet::default();
        let prefixes = self
            .order
            .iter()
            .map(|(_, prefix)| &**prefix)
            .filter(move |prefix| seen.insert(*prefix));
        prefixes.filter_map(|prefix| {
            Some((prefix, self.binding(prefix).filter(|binding| binding.uri != 0)?))
        })
    }

    /// The index of a name. With a prefix that nothing declares it is in no namespace.
    #[inline]
    pub fn name(&mut self, builder: &mut Builder, qualified: &str, is_attribute: bool) -> u32 {
        let slot = usize::from(is_attribute);
        if let Some((epoch, name)) = self.resolved.get(qualified).and_then(|known| known[slot])
            && epoch == self.epoch
        {
            return name;
        }
        let prefix =
            qualified.split_once(':').map(|(prefix, _)| prefix).or((!is_attribute).then_some(""));
        let uri = prefix.and_then(|prefix| self.binding(prefix)).map_or(0, |binding| binding.uri);
        let name = builder.name(qualified, uri);
        self.resolved.entry(qualified.into()).or_default()[slot] = Some((self.epoch, name));
        name
    }
}
