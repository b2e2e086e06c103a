//! The one line that stands for a definition.

use tree_sitter::Node;

use super::roles::Roles;
use crate::syntax::{source, trimmed_end};

/// The most characters of a signature that a label shows.
const WIDTH: usize = 120;
/// This many bytes of source fill a label, however deeply they are indented.
const READ: usize = 2048;

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The signature of `definition`, from the start of `whole`, which is it or a wrapper around it.
pub fn label(
    text: &str,
    roles: &Roles,
    keyword: &str,
    whole: Node,
    definition: Node,
    body: Option<Node>,
) -> String {
    let end = match body {
        Some(body) if body.kind() == "interface_type" => body.start_byte() + "interface".len(),
        // The fields of a Rust tuple struct are its signature.
        Some(body) if body.kind() != "ordered_field_declaration_list" => body.start_byte(),
        _ => definition.end_byte(),
    };
    let head = without_remarks(text, roles, whole, end);
    let signature = if body.is_some() { &head } else { before_block(&head) };
    let line =
        one_line(&format!("{keyword} {}", signature.replace("\\\n", " ").replace("\\\r", " ")));
    let line = line.replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.trim_end_matches([' ', ';', ':', ',', '=']);
    let name = name(definition).map_or("", |name| source(text, name));
    let name = clip(&one_line(&name[..name.floor_char_boundary(READ)]), WIDTH / 2);
    let shown = clip(line, WIDTH);
    if has_word(&shown, name.trim_end_matches('…')) {
        return shown;
    }
    let head = clip(line, WIDTH - name.chars().count() - 3);
    format!("{} … {name}", head.trim_end_matches(['…', ' ']))
}

/// The source of `node` up to `end`, less its comments and attributes.
fn without_remarks(text: &str, roles: &Roles, node: Node, end: usize) -> String {
    let (mut kept, mut from, mut cursor) = (String::new(), node.start_byte(), node.walk());
    let piece = |from: usize, to: usize| {
        text.get(from..text.floor_char_boundary(to.min(from + READ))).unwrap_or_default()
    };
    'walk: while cursor.node().start_byte() < end.min(from + READ) && kept.len() < READ {
        let node = cursor.node();
        if roles.is_remark(node) {
            kept.push_str(piece(from, node.start_byte()));
            from = trimmed_end(text, node);
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'walk;
            }
        }
    }
    kept + piece(from, end)
}

/// Cuts a definition with no body in its grammar where a block of lines opens.
fn before_block(source: &str) -> &str {
    let ends_line =
        |at: usize| source[at + 1..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
    let block = source.match_indices(['{', '[']).find(|(at, _)| ends_line(*at));
    block.map_or(source, |(at, _)| &source[..at])
}

fn name(definition: Node) -> Option<Node> {
    fn inner(node: Node) -> Option<Node> {
        let fields = ["name", "declarator", "left", "key"];
        let field = fields.iter().find_map(|field| node.child_by_field_name(field));
        field.or_else(|| node.named_child(0).filter(|_| node.kind() == "parenthesized_declarator"))
    }
    // An `impl` goes by the name of its type.
    let outer = inner(definition).or_else(|| definition.child_by_field_name("type"));
    std::iter::successors(outer, |node| inner(*node))
        .last()
        .filter(|name| !name.kind().ends_with("_pattern"))
}

fn has_word(line: &str, word: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let whole = |at: usize| {
        // The start of a long name is enough to tell it by.
        let long = word.chars().count() >= WIDTH / 2 - 1;
        let runs_on = word.starts_with(in_word) && line[..at].ends_with(in_word);
        !runs_on && (long || !line[at + word.len()..].starts_with(in_word))
    };
    word.is_empty() || line.match_indices(word).any(|(at, _)| whole(at))
}

fn clip(line: &str, width: usize) -> String {
    match line.chars().nth(width) {
        Some(_) => line.chars().take(width - 1).chain(['…']).collect(),
        None => line.into(),
    }
}
