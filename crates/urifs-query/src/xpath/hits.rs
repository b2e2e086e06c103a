//! An expression's result as rows, each node with a path that selects just it.

use std::{fmt::Write, ops::Range};

use foldhash::HashMap;

use super::{names::Names, tokens::local_length};
use crate::{
    Hits,
    markup::{Id, Kind, ROOT, Tree},
};

pub(super) struct Scalar(pub String);

impl Hits for Scalar {
    fn count(&self) -> usize {
        1
    }

    fn span(&self, _: usize) -> Option<Range<usize>> {
        None
    }

    fn locator(&mut self, _: usize, _: &mut String) {}

    fn text(&self, _: usize, _: usize, out: &mut String) {
        out.push_str(&self.0);
    }
}

/// One step of the last path that was spelled. The next path mostly shares it, or goes on to a later
/// sibling, so that all paths together count each node once.
#[derive(Default)]
struct Level {
    node: Id,
    /// The length of the path up to and with this step.
    length: usize,
    /// How often each kind and name occurs among the node's children and properties before `next`.
    counts: HashMap<(Kind, u32), usize>,
    next: Id,
}

/// How a step names the nodes of one kind and name, and the indices of all names that this takes.
struct Spelling {
    test: String,
    names: Vec<u32>,
}

pub(super) struct Nodes<'t> {
    tree: Tree<'t>,
    names: Names,
    nodes: Vec<Id>,
    spellings: HashMap<(Kind, u32), Spelling>,
    path: String,
    /// From the root. Those after `depth` are only kept for their memory.
    levels: Vec<Level>,
    depth: usize,
    way: Vec<Id>,
}

/// XPath has no escapes, so a string with both quotes must be put together.
fn literal(text: &str) -> String {
    match text.contains('\'') {
        true => format!("concat('{}')", text.replace('\'', "',\"'\",'")),
        false => format!("'{text}'"),
    }
}

fn spell(tree: &Tree, names: &Names, node: Id) -> Spelling {
    let (kind, name, index) = (tree.kind(node), &*tree.name(node).qualified, tree.name_index(node));
    let axis = match kind {
        Kind::Text => return Spelling { test: "text()".into(), names: vec![index] },
        Kind::Comment => return Spelling { test: "comment()".into(), names: vec![index] },
        Kind::Instruction => {
            return Spelling {
                test: format!("processing-instruction('{name}')"),
                names: vec![index],
            };
        }
        Kind::Attribute => "@",
        Kind::Namespace => "namespace::",
        Kind::Root | Kind::Element => "",
    };
    let taken = names.taken(tree, kind, name);
    let is_name =
        name.splitn(2, ':').all(|part| !part.is_empty() && local_length(part) == part.len());
    if is_name && taken.contains(&index) {
        return Spelling { test: format!("{axis}{name}"), names: taken };
    }
    let same = (0..)
        .zip(&tree.names)
        .filter(|(_, other)| *other.qualified == *name)
        .map(|(index, _)| index);
    Spelling { test: format!("{axis}*[name()={}]", literal(name)), names: same.collect() }
}

impl<'t> Nodes<'t> {
    pub fn new(tree: Tree<'t>, names: Names, nodes: Vec<Id>) -> Self {
        let (spellings, levels) =
            (HashMap::default(), vec![Level { next: ROOT + 1, ..Level::default() }]);
        Self {
            tree,
            names,
            nodes,
            spellings,
            path: String::new(),
            levels,
            depth: 0,
            way: Vec::new(),
        }
    }

    /// Extends the path by a child or property of the node that it leads to.
    fn enter(&mut self, node: Id) {
        let Self { tree, names, path, .. } = self;
        let (level, kind) = (&mut self.levels[self.depth], tree.kind(node));
        if level.next > node {
            level.counts.clear();
            level.next = level.node + 1;
        }
        while level.next < node {
            *level
                .counts
                .entry((tree.kind(level.next), tree.name_index(level.next)))
                .or_default() += 1;
            level.next = tree.after(level.next);
        }
        let spelling = self
            .spellings
            .entry((kind, tree.name_index(node)))
            .or_insert_with(|| spell(tree, names, node));
        let before: usize =
            spelling.names.iter().filter_map(|name| level.counts.get(&(kind, *name))).sum();
        path.truncate(level.length);
        path.extend(["/", &spelling.test]);
        // A document has one element at its top, and an element one property of a name.
        let is_alone = spelling.names.len() == 1 && !kind.is_child()
            || kind == Kind::Element && level.node == ROOT;
        if !is_alone {
            let _ = write!(path, "[{}]", before + 1);
        }
        self.depth += 1;
        self.levels.resize_with(self.levels.len().max(self.depth + 1), Level::default);
        let level = &mut self.levels[self.depth];
        level.counts.clear();
        (level.node, level.length, level.next) = (node, path.len(), node + 1);
    }
}

impl Hits for Nodes<'_> {
    fn count(&self) -> usize {
        self.nodes.len()
    }

    fn span(&self, index: usize) -> Option<Range<usize>> {
        Some(self.tree.span(self.nodes[index]))
    }

    fn locator(&mut self, index: usize, out: &mut String) {
        let node = self.nodes[index];
        while !(self.levels[self.depth].node..self.tree.after(self.levels[self.depth].node))
            .contains(&node)
        {
            self.depth -= 1;
        }
        let shared = self.levels[self.depth].node;
        self.way.extend(self.tree.upwards(node).take_while(|above| *above != shared));
        while let Some(below) = self.way.pop() {
            self.enter(below);
        }
        out.push_str(if node == ROOT { "/" } else { &self.path[..self.levels[self.depth].length] });
    }

    fn text(&self, index: usize, enough: usize, out: &mut String) {
        let enough = out.len().saturating_add(enough);
        for text in self.tree.texts(self.nodes[index]) {
            out.push_str(text);
            if out.len() > enough {
                break;
            }
        }
    }
}
