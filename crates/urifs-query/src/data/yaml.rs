//! YAML 1.2 with its core schema, and merge keys. A node's span leaves out its anchor and tag, so
//! that they survive an edit of it.

mod spans;

use std::{borrow::Cow, ops::Range};

use foldhash::{HashMap, HashSet};
use granit_parser::{Event, Parser, ScalarStyle, StructureStyle, Tag, options};

use super::{Builder, Id, Key, Kind, number};
use crate::{
    Error, Result,
    fuel::{DEEPEST, check_depth, most_expanded, too_deep},
};

/// What a node comes to with its aliases written out.
#[derive(Clone, Copy, Default)]
struct Bulk {
    bytes: usize,
    height: usize,
}

/// What the next node of a collection is.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Item,
    Key,
    Value,
    /// The value of `<<`.
    Merge,
}

struct Collection {
    id: Id,
    anchor: usize,
    next: Role,
    bulk: Bulk,
    /// The mappings whose members this one takes on.
    merged: Vec<Id>,
}

struct Converter<'b, 't, 'f> {
    builder: &'b mut Builder<'t, 'f>,
    text: &'t str,
    open: Vec<Collection>,
    anchors: HashMap<usize, (Id, Bulk)>,
    /// Where the last node's text ended.
    end: usize,
    expanded: usize,
}

pub(super) fn parse(builder: &mut Builder) -> Result<()> {
    let text = builder.tree.source;
    let mut converter = Converter {
        builder,
        text,
        open: Vec::new(),
        anchors: HashMap::default(),
        end: 0,
        expanded: 0,
    };
    // Our own limit comes first, except in flow collections, which the parser scans ahead in.
    let options = options! { flow_nesting_limit: DEEPEST + 2, block_nesting_limit: DEEPEST + 2 };
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| {
            let at = text.floor_char_boundary(error.marker().byte_offset().unwrap_or_default());
            match error.kind() {
                granit_parser::ErrorKind::RecursionLimitExceeded => too_deep(at),
                _ => Error::syntax(at, error.info()),
            }
        })?;
        let span = span.byte_range().unwrap_or_default();
        converter.event(
            event,
            text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end),
        )?;
    }
    Ok(())
}

/// What a scalar is by the core schema, with its text.
fn resolve<'v>(value: &'v str, is_plain: bool, tag: Option<&Tag>) -> (Kind, Cow<'v, str>) {
    let is_typed = tag.map_or(is_plain, |tag| tag.core_suffix().is_some_and(|core| core != "str"));
    let number = || match value.as_bytes() {
        [b'0', b'x', ..] => number::from_radix(&value[2..], 16).map(Into::into),
        [b'0', b'o', ..] => number::from_radix(&value[2..], 8).map(Into::into),
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => number::as_json(value),
        _ => None,
    };
    match value {
        _ if !is_typed => (Kind::String, value.into()),
        "" | "~" | "null" | "Null" | "NULL" => (Kind::Null, value.into()),
        "true" | "True" | "TRUE" => (Kind::True, value.into()),
        "false" | "False" | "FALSE" => (Kind::False, value.into()),
        _ => number().map_or((Kind::String, value.into()), |number| (Kind::Number, number)),
    }
}

impl Converter<'_, '_, '_> {
    fn role(&self) -> Role {
        self.open.last().map_or(Role::Item, |collection| collection.next)
    }

    fn event(&mut self, event: Event, span: Range<usize>) -> Result<()> {
        let role = self.role();
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let span = spans::scalar(self.text, self.end, span, &style);
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let value = if span.is_empty() { "" } else { &value };
                // Most keys need no node.
                if role == Role::Key && anchor_id == 0 {
                    self.end = span.end;
                    self.key(value, span.start, is_plain);
                    return self.add_bulk(Bulk { bytes: value.len(), height: 0 });
                }
                self.hide_unless_child();
                let (kind, text) = resolve(value, is_plain, tag.as_deref());
                let id = self.builder.scalar(kind, span, &text)?;
                self.finish(id, anchor_id, Bulk { bytes: value.len() + 8, height: 0 })
            }
            Event::Alias { anchor_id, .. } => {
                let circular = || {
                    Error::syntax(span.start, "this alias is inside the node that it stands for")
                };
                let (target, bulk) = *self.anchors.get(&anchor_id).ok_or_else(circular)?;
                self.expanded += bulk.bytes;
                if self.expanded > most_expanded(self.text) {
                    return Err(Error::limit(
                        span.start,
                        "its aliases stand for over 32 MiB and ten times its size",
                    ));
                }
                check_depth(self.open.len() + bulk.height, span.start)?;
                self.hide_unless_child();
                let id = self.builder.alias(span, target)?;
                self.finish(id, 0, bulk)
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                let is_value = matches!(role, Role::Value | Role::Merge);
                let dash = (style == StructureStyle::Block && is_value)
                    .then(|| spans::first_dash(self.text, self.end));
                self.open(Kind::Array, dash.flatten().unwrap_or(span.start), anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => self.open(Kind::Object, span.start, anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(span),
            _ => Ok(()),
        }
    }

    fn hide_unless_child(&mut self) {
        if matches!(self.role(), Role::Key | Role::Merge) {
            self.builder.member(Key::HIDDEN, self.end);
        }
    }

    fn key(&mut self, name: &str, at: usize, is_plain: bool) {
        let Some(mapping) = self.open.last_mut() else { return };
        mapping.next = if is_plain && name == "<<" { Role::Merge } else { Role::Value };
        if mapping.next == Role::Value {
            let key = self.builder.pooled_key(name);
            self.builder.member(key, at);
        }
    }

    fn open(&mut self, kind: Kind, start: usize, anchor: usize) -> Result<()> {
        self.hide_unless_child();
        let (id, next) = (
            self.builder.open(kind, start)?,
            if kind == Kind::Array { Role::Item } else { Role::Key },
        );
        self.open.push(Collection {
            id,
            anchor,
            next,
            bulk: Bulk { bytes: 8, height: 1 },
            merged: Vec::new(),
        });
        self.end = start;
        Ok(())
    }

    fn close(&mut self, span: Range<usize>) -> Result<()> {
        let Some(collection) = self.open.pop() else { return Ok(()) };
        self.merge(&collection)?;
        // Where a block collection ends, the parser is already at whatever follows its comments.
        self.builder.close(if span.is_empty() { self.end } else { span.end });
        self.finish(collection.id, collection.anchor, collection.bulk)
    }

    /// Adds the merged members that a mapping does not have itself, each with the span of its source.
    fn merge(&mut self, mapping: &Collection) -> Result<()> {
        if mapping.merged.is_empty() {
            return Ok(());
        }
        let tree = &self.builder.tree;
        let within = |id: Id| (id < self.builder.next_id()).then_some(id);
        let own = std::iter::successors(within(mapping.id + 1), |id| within(tree.after(*id)));
        let mut names: HashSet<_> = own.filter_map(|id| tree.key(id)).collect();
        let members = mapping.merged.iter().flat_map(|source| tree.children(*source));
        let added: Vec<_> =
            members.filter(|id| tree.key(*id).is_some_and(|name| names.insert(name))).collect();
        for id in added {
            self.builder.key = self.builder.tree.node(id).key;
            self.builder.alias(self.builder.tree.span(id), id)?;
        }
        Ok(())
    }

    fn add_bulk(&mut self, bulk: Bulk) -> Result<()> {
        if let Some(Collection { bulk: sum, .. }) = self.open.last_mut() {
            *sum = Bulk { bytes: sum.bytes + bulk.bytes, height: sum.height.max(bulk.height + 1) };
        }
        self.builder.fuel.burn(16)
    }

    /// Gives a complete node its role in the collection around it.
    fn finish(&mut self, id: Id, anchor: usize, bulk: Bulk) -> Result<()> {
        let (tree, role) = (&self.builder.tree, self.role());
        let span = tree.span(id);
        self.end = span.end;
        self.anchors.extend((anchor != 0).then_some((anchor, (id, bulk))));
        match (role, self.open.last_mut()) {
            (Role::Key, _) => {
                // JSON's names are strings, so any other key goes by its source.
                let name = match tree.kind(id) {
                    Kind::String => tree.text(id).to_owned(),
                    _ => self.text[tree.span(tree.resolved(id))].to_owned(),
                };
                self.key(&name, span.start, false);
            }
            (Role::Merge, Some(mapping)) => {
                let sources = if tree.kind(id) == Kind::Array {
                    tree.children(id).collect()
                } else {
                    vec![id]
                };
                if sources.iter().any(|source| tree.kind(*source) != Kind::Object) {
                    return Err(Error::syntax(
                        span.start,
                        "`<<` takes a mapping or a list of mappings",
                    ));
                }
                mapping.merged.extend(sources);
                mapping.next = Role::Key;
            }
            (Role::Value, Some(mapping)) => mapping.next = Role::Key,
            _ => {}
        }
        self.add_bulk(bulk)
    }
}
