//! Python's rules of indentation, which its grammar does not enforce.

use tree_sitter::Node;

use crate::{Error, Stop};

/// The columns of an indentation if a tab is 8 wide, and if it is 1. Python wants both to agree.
#[derive(Clone, Copy, PartialEq, Default)]
struct Indent(usize, usize);

impl Indent {
    /// `None` unless the node starts a logical line.
    fn of(node: Node, text: &str) -> Option<Self> {
        let before = text.get(..node.start_byte())?;
        let above = before.trim_end_matches([' ', '\t', '\x0C']);
        let is_continued = above.ends_with("\\\n") || above.ends_with("\\\r\n");
        let widen = |Self(wide, narrow), blank| match blank {
            b' ' => Self(wide + 1, narrow + 1),
            b'\t' => Self(wide / 8 * 8 + 8, narrow + 1),
            _ => Self::default(),
        };
        (above.is_empty() || above.ends_with('\n') && !is_continued)
            .then(|| before[above.len()..].bytes().fold(Self::default(), widen))
    }
}

/// The first fault in a tree that has no errors.
pub fn first_fault(
    module: Node,
    text: &str,
    stop: Stop,
) -> Result<Option<(usize, &'static str)>, Error> {
    const MISSING: &str = "an indented block is missing";
    let mut first = None;
    let mut report =
        |fault: (usize, &'static str)| first = Some(first.map_or(fault, |first| fault.min(first)));
    // Each node that may hold statements, with the indentation of the line that it belongs to.
    let mut pending = vec![(module, Indent::default())];
    while let Some((node, outer)) = pending.pop() {
        let is_block = node.kind() == "block";
        let holds_statements = is_block || node == module;
        if holds_statements {
            Error::if_stopped(stop)?;
        }
        let (mut expected, mut is_empty) = ((!is_block).then_some(outer), true);
        for child in node.named_children(&mut node.walk()).filter(|child| !child.is_extra()) {
            let (at, kind) = (child.start_byte(), child.kind());
            let is_part = kind.ends_with("_clause") || kind.ends_with("_definition");
            is_empty = false;
            if kind == "block" {
                pending.push((child, outer));
            } else if holds_statements || is_part || kind == "decorator" {
                let Some(indent) = Indent::of(child, text) else { continue };
                match *expected.get_or_insert(indent) {
                    _ if is_block && indent.0 <= outer.0 => report((at, MISSING)),
                    expected if expected != indent => {
                        report((at, "the indentation matches no open block"));
                    }
                    _ => {}
                }
                pending.push((child, indent));
            }
        }
        if is_block && is_empty {
            let mut head = std::iter::successors(node.prev_sibling(), Node::prev_sibling);
            let colon = head.find(|token| !token.is_extra());
            report((colon.map_or(node.start_byte(), |colon| colon.end_byte()), MISSING));
        }
    }
    Ok(first)
}
