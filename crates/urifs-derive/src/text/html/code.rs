//! Code blocks and inline code, as their bare text. The converter's own handlers would write the
//! links and emphasis of a highlighter into the code.

use htmd::{
    Element,
    element_handler::{HandlerResult, Handlers},
    node::Node,
};

use super::{as_block, escapes::verbatim};
use crate::text::markup::joined;

pub const BLOCKS: [&str; 4] = ["pre", "listing", "plaintext", "xmp"];

/// What highlighters put before the name of a language in a class.
const LANGUAGE_PREFIXES: [&str; 4] = ["language-", "lang-", "highlight-source-", "highlight-"];

pub fn block(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let code = bare_text(element.node)?;
    let code = code.strip_suffix('\n').unwrap_or(&code);
    let parent = element.node.parent();
    // A fence would cost the table its rows.
    if parent.is_some_and(|it| matches!(it.tag_name(), Some("td" | "th"))) && !code.contains('\n') {
        return Some(as_block(&inline(code)).into());
    }
    let fence = "`".repeat(backticks(code).max(3));
    let language = language(element.node).unwrap_or_default();
    Some(as_block(&format!("{fence}{language}\n{code}\n{fence}")).into())
}

pub fn span(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let children = element.node.children();
    let has = |tag| children.iter().any(|child| child.tag_name() == Some(tag));
    // A block or a link is worth more than the font around it.
    if has("pre") || (has("a") && children.len() == 1) {
        return Some(handlers.walk_children(element.node, element.context));
    }
    Some(bare_text(element.node).map_or_else(|| " ".into(), |code| inline(&code)).into())
}

/// Markdown with each line of its code blocks as inline code, which a table's cell can hold.
pub fn unfenced(markdown: &str) -> String {
    // The open fence, and the width of the list and quote marks before it.
    let mut open: Option<(&str, usize)> = None;
    let mut lines = Vec::new();
    for line in markdown.lines() {
        let bare = line.trim_start_matches(|c: char| c.is_ascii_digit() || " ->.".contains(c));
        let (fence, info) = bare.split_at(bare.len() - bare.trim_start_matches('`').len());
        match open {
            Some((opening, _)) if bare == opening => open = None,
            Some((_, margin)) => {
                let code = line.get(margin..).unwrap_or_default().trim_end();
                lines.extend((!code.is_empty()).then(|| ticked(code)));
            }
            None if fence.len() >= 3 && !info.contains('`') => {
                open = Some((fence, line.len() - bare.len()));
            }
            None => lines.push(line.into()),
        }
    }
    lines.join("\n")
}

/// Spaces at the edges stay outside, where they still part words.
fn inline(code: &str) -> String {
    let space = |present| if present { " " } else { "" };
    let (before, after) =
        (space(code.starts_with(char::is_whitespace)), space(code.ends_with(char::is_whitespace)));
    format!("{before}{}{after}", ticked(&joined(code, " ")))
}

fn ticked(line: &str) -> String {
    let ticks = "`".repeat(backticks(line));
    let pad = if line.starts_with('`') || line.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

/// How many backticks enclose `code`.
fn backticks(code: &str) -> usize {
    code.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1
}

/// The text as a browser lays it out, unless it is blank.
fn bare_text(node: &Node) -> Option<String> {
    fn gather(node: &Node, text: &mut String) {
        let tag = node.tag_name().unwrap_or_default();
        let part = |text: &mut String| {
            if matches!(tag, "div" | "p" | "li" | "tr") && !text.is_empty() && !text.ends_with('\n')
            {
                text.push('\n');
            }
        };
        part(text);
        match (tag, node.text()) {
            ("script" | "style", _) => {}
            ("br", _) => text.push('\n'),
            (_, Some(piece)) => text.push_str(&piece),
            _ => node.children().iter().for_each(|child| gather(&child, text)),
        }
        part(text);
    }
    let mut text = String::new();
    gather(node, &mut text);
    (!text.trim().is_empty()).then(|| verbatim(&text))
}

/// The language that the `<code>` inside a block names, or the block, or a wrapper near it.
fn language(block: &Node) -> Option<String> {
    let inside = std::iter::successors(block.first_child(), Node::next_sibling);
    let code = inside.filter(|child| child.tag_name() == Some("code")).take(1);
    let around = std::iter::successors(Some(block.clone()), Node::parent).take(3);
    code.chain(around).find_map(|node| {
        let (classes, data) =
            (node.attr("class"), node.attr("data-lang").or(node.attr("data-language")));
        let classes = classes.as_deref().unwrap_or_default();
        let named = LANGUAGE_PREFIXES.iter().find_map(|prefix| {
            classes.split_ascii_whitespace().find_map(|class| class.strip_prefix(prefix))
        });
        // Pandoc and rustdoc give the bare name.
        let bare =
            classes.strip_prefix("sourceCode ").or(classes.split(' ').find(|it| *it == "rust"));
        let name = named.or(data.as_deref()).or(bare)?;
        let plain = name.chars().all(|c| c.is_alphanumeric() || "+#-_.".contains(c));
        (plain && !matches!(name, "" | "default" | "none")).then(|| name.to_owned())
    })
}
