//! Raised, lowered and struck text, which would say something else if it were plain.

use htmd::{
    Element,
    element_handler::{HandlerResult, Handlers},
};

use super::as_block;

pub const TAGS: [&str; 5] = ["sup", "sub", "del", "s", "strike"];

pub fn mark(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(element.node, element.context);
    let (text, is_blocks) = (content.trim(), content.trim().contains("\n\n"));
    if text.is_empty() {
        return Some(content.into());
    }
    let (open, close) = match element.node.tag_name() {
        Some("sup") => ("<sup>", "</sup>"),
        Some("sub") => ("<sub>", "</sub>"),
        _ if is_blocks || content.starts_with("\n\n") => {
            return Some(as_block(&format!("<del>\n\n{text}\n\n</del>")).into());
        }
        _ => ("~~", "~~"),
    };
    let before = &content[..content.len() - content.trim_start().len()];
    let after = &content[content.trim_end().len()..];
    Some(format!("{before}{open}{text}{close}{after}").into())
}
