//! The definitions in source code, from one walk of its syntax tree.

use tree_sitter::Node;
use urifs_text::Breaks;

use super::{
    Item,
    label::label,
    roles::{Role, Roles},
    unplaced,
};
use crate::{
    Error, Language, Stop,
    syntax::{self, source, trimmed_end},
};

/// How many nodes are visited between questions to `stop`.
const STRIDE: usize = 256;

/// In order, and then a notice of any syntax error that may hide some.
pub fn symbols(language: Language, text: &str, stop: Stop) -> Result<Vec<Item>, Error> {
    let text = &*syntax::with_line_feeds(text);
    let tree = syntax::parse(language.parser(), text, stop)?;
    let roles = Roles::new(language);
    let mut walk = Walk { text, roles, pending: Vec::new(), lead: None, items: Vec::new() };
    walk.enter(tree.root_node(), Place::default());
    while !walk.pending.is_empty() {
        Error::if_stopped(stop)?;
        for _ in 0..STRIDE {
            let Some((node, place)) = walk.pending.pop() else { break };
            walk.visit(node, place);
        }
    }
    walk.items.extend(unplaced::notice(language, &tree, text, stop)?);
    Ok(walk.items)
}

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    depth: usize,
    /// The outermost wrapper that holds nothing but this node.
    whole: Option<Node<'a>>,
    /// The keyword that this node shares with others, as in Go's `type (…)`.
    keyword: &'a str,
}

/// A run of comments and attributes that may belong to the next definition.
#[derive(Clone, Copy)]
struct Lead {
    start: usize,
    end: usize,
    /// An attribute or a Rust doc comment applies across blank lines.
    binding: bool,
}

struct Walk<'a> {
    text: &'a str,
    roles: Roles,
    /// The nodes yet to visit, last first. Nesting has no bound, so this is not the call stack.
    pending: Vec<(Node<'a>, Place<'a>)>,
    lead: Option<Lead>,
    items: Vec<Item>,
}

impl<'a> Walk<'a> {
    fn enter(&mut self, node: Node<'a>, place: Place<'a>) {
        let first = self.pending.len();
        self.pending.extend(node.children(&mut node.walk()).map(|child| (child, place)));
        self.pending[first..].reverse();
    }

    fn visit(&mut self, node: Node<'a>, place: Place<'a>) {
        match self.roles.of(node) {
            None => self.lead = None,
            Some(Role::Comment | Role::Attribute) => self.extend_lead(node),
            Some(Role::Group) => self.enter(node, Place { whole: None, ..place }),
            Some(Role::Wrapper) => self.unwrap(node, place),
            Some(role) => {
                self.define(node, role, place);
                self.lead = None;
            }
        }
    }

    fn unwrap(&mut self, wrapper: Node<'a>, place: Place<'a>) {
        let mut cursor = wrapper.walk();
        // A parenthesis counts, so that a group of one is still a group.
        let mut inside = wrapper.children(&mut cursor).filter(|child| {
            (child.is_named() || child.kind() == "(") && !self.roles.is_remark(*child)
        });
        match (inside.next(), inside.next()) {
            (Some(sole), None) if self.roles.of(sole) != Some(Role::Group) => {
                self.pending.push((sole, Place { whole: place.whole.or(Some(wrapper)), ..place }));
            }
            _ => {
                let keyword = wrapper.child(0).filter(|first| !first.is_named());
                let keyword = keyword.map_or("", |keyword| source(self.text, keyword));
                self.enter(wrapper, Place { whole: None, keyword, ..place });
            }
        }
    }

    fn extend_lead(&mut self, node: Node) {
        let (start, end) = (node.start_byte(), trimmed_end(self.text, node));
        let binding = self.roles.of(node) == Some(Role::Attribute)
            || node.child_by_field_name("outer").is_some();
        let before = self.text.get(..start).unwrap_or_default().trim_end_matches([' ', '\t']);
        let own_line = before.is_empty() || before.ends_with('\n');
        self.lead = match self.lead_up_to(start) {
            // Rust's `//!` describes what is around it.
            _ if node.child_by_field_name("inner").is_some() => None,
            Some(lead) => Some(Lead { end, binding: binding || lead.binding, ..lead }),
            None => (binding || own_line).then_some(Lead { start, end, binding }),
        };
    }

    fn lead_up_to(&self, start: usize) -> Option<Lead> {
        let lead = self.lead?;
        let gap = self.text.as_bytes().get(lead.end..start)?;
        (lead.binding || Breaks::Lf.count(gap) < 2).then_some(lead)
    }

    fn define(&mut self, node: Node<'a>, role: Role, place: Place<'a>) {
        let field = |name| node.child_by_field_name(name);
        let value = field("value").or_else(|| field("right"));
        let (body, has_members) = match role {
            Role::Variable | Role::Holder => value.map_or((None, false), |value| {
                (body(value), self.roles.of(value) == Some(Role::Container))
            }),
            _ => (body(node), role == Role::Container),
        };
        let listed = match role {
            Role::Variable => {
                !value.is_some_and(|value| source(self.text, value).starts_with("require("))
            }
            Role::Holder => body.is_some_and(|body| !has_members || self.holds_code(body)),
            Role::Specifier => body.is_some(),
            Role::Constant => {
                let name = field("left").map_or("", |name| source(self.text, name));
                place.depth == 0 && is_in_capitals(name)
            }
            _ => true,
        };
        if !listed {
            return;
        }
        let whole = place.whole.unwrap_or(node);
        let start = self.lead_up_to(whole.start_byte()).map_or(whole.start_byte(), |it| it.start);
        // Some grammars leave the semicolon outside the definition that it ends.
        let semicolon = self.pending.last().filter(|(next, _)| next.kind() == ";");
        let end = trimmed_end(self.text, semicolon.map_or(whole, |(next, _)| *next)).max(start);
        let label = label(self.text, &self.roles, place.keyword, whole, node, body);
        self.items.push(Item { range: start..end, depth: place.depth, label });
        if let Some(body) = body.filter(|_| has_members) {
            let place = Place { depth: place.depth + 1, ..Place::default() };
            self.enter(body, place);
            // Python's grammar puts the comments on a first member before the body.
            let mut cursor = node.walk();
            let head: Vec<_> = node.children(&mut cursor).take_while(|it| *it != body).collect();
            let before = head.into_iter().rev();
            let comments = before.take_while(|node| self.roles.of(*node) == Some(Role::Comment));
            self.pending.extend(comments.map(|comment| (comment, place)));
        }
    }

    /// Whether the members of a class or an object are more than data.
    fn holds_code(&self, body: Node) -> bool {
        body.named_children(&mut body.walk()).any(|member| {
            let value = member.child_by_field_name("value").unwrap_or(member);
            self.roles.of(value) == Some(Role::Symbol)
        })
    }
}

fn body(node: Node) -> Option<Node> {
    match node.kind() {
        "object" => Some(node),
        "type_spec" => node.child_by_field_name("type").filter(|it| it.kind() == "interface_type"),
        _ => node.child_by_field_name("body"),
    }
}

fn is_in_capitals(name: &str) -> bool {
    name.contains(char::is_uppercase)
        && name.chars().all(|c| c == '_' || c.is_uppercase() || c.is_ascii_digit())
}
