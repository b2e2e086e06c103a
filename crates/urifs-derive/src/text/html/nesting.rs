//! A dry run of the HTML parser, which refuses pages that would take it quadratic time or memory.
//! The converter's own run cannot be watched or interrupted.

use std::{borrow::Cow, cell::Cell, rc::Rc};

use html5ever::{
    Attribute, ParseOpts, QualName, local_name, ns, parse_document,
    tendril::{StrTendril, TendrilSink},
    tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeBuilderOpts, TreeSink},
};

use crate::{Error, Stop};

pub const MAX_DEPTH: usize = 4096;
/// The parser copies unclosed formatting elements into each later paragraph. Elements may weigh
/// this many times the page, and this much more.
const MAX_GROWTH: (usize, usize) = (4, 1 << 20);
/// Each tag may cost a walk of all open elements, so the pieces between checks are small.
const PIECE: usize = 2048;

pub fn too_deep() -> Error {
    Error::TooLarge(format!("its elements are nested more than {MAX_DEPTH} deep"))
}

pub fn check(html: &str, stop: Stop) -> Result<(), Error> {
    let tally = Tally::default();
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let mut parser = parse_document(&tally, ParseOpts { tree_builder, ..Default::default() });
    let mut rest = html;
    while !rest.is_empty() {
        Error::if_stopped(stop)?;
        let piece;
        (piece, rest) = rest.split_at(rest.ceil_char_boundary(PIECE));
        parser.process(piece.into());
        if Rc::strong_count(&tally.held) > MAX_DEPTH {
            return Err(too_deep());
        }
        if tally.weight.get() > html.len() * MAX_GROWTH.0 + MAX_GROWTH.1 {
            return Err(Error::TooLarge(
                "its unclosed tags multiply into too many elements".into(),
            ));
        }
    }
    Ok(())
}

/// Builds no tree, so the only elements alive are those that the parser holds open.
#[derive(Default)]
struct Tally {
    /// Has one more owner for each element alive.
    held: Rc<()>,
    /// The elements ever made, with the lengths of their attributes.
    weight: Cell<usize>,
}

struct Held {
    name: QualName,
    integration_point: bool,
    _counted: Rc<()>,
}

type Handle = Rc<Held>;

impl Tally {
    fn hold(&self, name: QualName, integration_point: bool) -> Handle {
        Rc::new(Held { name, integration_point, _counted: Rc::clone(&self.held) })
    }

    fn nameless(&self) -> Handle {
        self.hold(QualName::new(None, ns!(), local_name!("")), false)
    }
}

impl TreeSink for &Tally {
    type Handle = Handle;
    type Output = ();
    type ElemName<'a>
        = &'a QualName
    where
        Self: 'a;

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, flags: ElementFlags) -> Handle {
        let attributes: usize = attrs.iter().map(|attribute| 1 + attribute.value.len()).sum();
        self.weight.set(self.weight.get() + 1 + attributes);
        self.hold(name, flags.mathml_annotation_xml_integration_point)
    }

    fn elem_name<'a>(&'a self, target: &'a Handle) -> &'a QualName {
        &target.name
    }

    fn same_node(&self, one: &Handle, other: &Handle) -> bool {
        Rc::ptr_eq(one, other)
    }

    fn is_mathml_annotation_xml_integration_point(&self, handle: &Handle) -> bool {
        handle.integration_point
    }

    fn get_document(&self) -> Handle {
        self.nameless()
    }

    fn get_template_contents(&self, _: &Handle) -> Handle {
        self.nameless()
    }

    fn create_comment(&self, _: StrTendril) -> Handle {
        self.nameless()
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Handle {
        self.nameless()
    }

    fn finish(self) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn append(&self, _: &Handle, _: NodeOrText<Handle>) {}
    fn append_based_on_parent_node(&self, _: &Handle, _: &Handle, _: NodeOrText<Handle>) {}
    fn append_before_sibling(&self, _: &Handle, _: NodeOrText<Handle>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn add_attrs_if_missing(&self, _: &Handle, _: Vec<Attribute>) {}
    fn remove_from_parent(&self, _: &Handle) {}
    fn reparent_children(&self, _: &Handle, _: &Handle) {}
}
