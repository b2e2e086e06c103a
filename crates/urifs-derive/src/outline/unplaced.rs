//! The syntax errors that may cost an outline symbols.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::{Item, roles::Roles};
use crate::{
    Error, Language, Stop,
    syntax::{source, trimmed_end},
};

/// Text of this many bytes is more than a line's worth, even on one line.
const LONG_LINE: usize = 200;
/// Macros in sound C leave the lines of a signature unplaced, seldom more than these.
const SIGNATURE_LINES: usize = 3;
/// Finding the very line of a fault takes a slow second parse, so it is done only this far in.
const FURTHEST_TRACED: usize = 1 << 20;

/// The outline's last item, if the tree could not place more than about a line of the text.
pub fn notice(
    language: Language,
    tree: &Tree,
    text: &str,
    stop: Stop,
) -> Result<Option<Item>, Error> {
    let Some(mut range) = unplaced(language, tree.root_node(), text) else { return Ok(None) };
    // Recovery may fold many sound lines into the error.
    if range.end <= FURTHEST_TRACED
        && let Some((at, _)) = language.grammar_error(tree, text, stop)?
        && range.contains(&at)
    {
        let start = text[..at].rfind('\n').map_or(0, |ending| ending + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        range = start..start + line.trim_end().len();
    }
    let label = "(symbols may be missing after a syntax error here)".into();
    Ok(Some(Item { range, depth: 0, label }))
}

fn unplaced(language: Language, root: Node, text: &str) -> Option<Range<usize>> {
    let (roles, mut pending) = (Roles::new(language), vec![root]);
    while let Some(node) = pending.pop() {
        let first = pending.len();
        pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
        pending[first..].reverse();
        // A body that is never closed takes in the definitions after it.
        let is_open = roles.of(node).is_none()
            && pending[first..].iter().any(|it| it.is_missing() && it.kind() == "}");
        if !is_open && !node.is_error() {
            continue;
        }
        let held = source(text, node).trim();
        let may_hide = match language {
            Language::C if !is_open => loose_lines(node, &roles) > SIGNATURE_LINES,
            _ => held.len() > LONG_LINE || held.contains('\n'),
        };
        if may_hide {
            let end = trimmed_end(text, node);
            return Some(end - held.len()..end);
        }
    }
    None
}

/// How many lines of an error hold something other than definitions and comments.
fn loose_lines(error: Node, roles: &Roles) -> usize {
    let (mut count, mut next_row) = (0, 0);
    for loose in error.children(&mut error.walk()).filter(|child| roles.of(*child).is_none()) {
        let end = loose.end_position().row + 1;
        count += end.saturating_sub(next_row.max(loose.start_position().row));
        next_row = end;
    }
    count
}
