//! What the tree builder does to the document, and a record of it for the token being handled.

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
    collections::VecDeque,
    ops::Range,
    rc::Rc,
};

use html5ever::{
    Attribute, QualName,
    tendril::StrTendril,
    tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink},
};

use super::document::{Data, Document, Element, TOP};

/// The elements that the tree builder holds on to.
#[derive(Default)]
pub(super) struct Held {
    pub count: Cell<usize>,
    /// Those that it has let go of. It does not report most of the elements that it closes.
    pub released: RefCell<Vec<usize>>,
}

pub(super) struct Hold {
    pub index: usize,
    name: Rc<QualName>,
    takes_html: bool,
    held: Rc<Held>,
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.held.count.update(|count| count - 1);
        self.held.released.borrow_mut().push(self.index);
    }
}

#[derive(Default)]
pub(super) struct Sink {
    pub document: RefCell<Document>,
    pub held: Rc<Held>,
    pub names: RefCell<foldhash::HashSet<Rc<QualName>>>,
    /// The token being handled.
    pub token: RefCell<Range<usize>>,
    pub is_text: Cell<bool>,
    /// Characters that have been handed over and may yet be added, as those in a table are late.
    pub pending: RefCell<VecDeque<(StrTendril, Range<usize>)>>,
    /// The elements that this token has made, or has given attributes from that index on.
    pub touched: RefCell<Vec<(usize, usize)>>,
}

impl Sink {
    fn shared(&self, name: QualName) -> Rc<QualName> {
        let mut names = self.names.borrow_mut();
        names.get(&name).cloned().unwrap_or_else(|| {
            let name = Rc::new(name);
            names.insert(name.clone());
            name
        })
    }

    fn hold(&self, index: usize, name: Rc<QualName>, takes_html: bool) -> Rc<Hold> {
        self.held.count.update(|count| count + 1);
        Rc::new(Hold { index, name, takes_html, held: self.held.clone() })
    }

    fn hold_unnamed(&self, index: usize) -> Rc<Hold> {
        self.hold(
            index,
            self.shared(QualName::new(None, Default::default(), Default::default())),
            false,
        )
    }

    /// Where text that is being added is written.
    fn place(&self, text: &str) -> Range<usize> {
        let mut pending = self.pending.borrow_mut();
        // Late characters come only with a token of another kind, so the earlier ones were dropped.
        if self.is_text.get() {
            let dropped = pending.len().saturating_sub(1);
            pending.drain(..dropped);
        }
        while let Some((rest, span)) = pending.front_mut() {
            let found = if rest.starts_with(text) { Some(0) } else { rest.find(text) };
            let Some(at) = found else {
                pending.pop_front();
                continue;
            };
            // Only where the source is the text can a part of it be told apart.
            let is_verbatim = span.len() == rest.len();
            let place = if is_verbatim {
                span.start + at..span.start + at + text.len()
            } else {
                span.clone()
            };
            rest.pop_front((at + text.len()) as u32);
            span.start = place.end;
            return place;
        }
        self.token.borrow().clone()
    }

    fn insert(&self, parent: usize, next: Option<usize>, child: NodeOrText<Rc<Hold>>) {
        let mut document = self.document.borrow_mut();
        let text = match child {
            NodeOrText::AppendNode(hold) => return document.insert(parent, next, hold.index),
            NodeOrText::AppendText(text) => text,
        };
        let (place, before) = (self.place(&text), document.before(parent, next));
        let node = &mut document.nodes[before];
        let Data::Text(earlier) = &mut node.data else {
            let index = document.add(Data::Text(text), place);
            return document.insert(parent, next, index);
        };
        earlier.push_tendril(&text);
        // The line endings after `</body>` and `</html>` join the body's last text, but those tags do not.
        let span = node.span();
        if place.start <= span.end || !text.trim_ascii().is_empty() {
            node.place(span.start..span.end.max(place.end));
        }
    }

    fn point(&self) -> Range<usize> {
        self.token.borrow().start..self.token.borrow().start
    }
}

impl TreeSink for Sink {
    type Handle = Rc<Hold>;
    type Output = ();
    type ElemName<'a> = &'a QualName;

    fn finish(self) {}

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn get_document(&self) -> Rc<Hold> {
        self.hold_unnamed(TOP)
    }

    fn elem_name<'a>(&'a self, target: &'a Rc<Hold>) -> &'a QualName {
        &target.name
    }

    fn same_node(&self, one: &Rc<Hold>, other: &Rc<Hold>) -> bool {
        one.index == other.index
    }

    fn is_mathml_annotation_xml_integration_point(&self, hold: &Rc<Hold>) -> bool {
        hold.takes_html
    }

    /// A template's content counts as its children, so that a query misses none of it.
    fn get_template_contents(&self, target: &Rc<Hold>) -> Rc<Hold> {
        target.clone()
    }

    fn allow_declarative_shadow_roots(&self, _: &Rc<Hold>) -> bool {
        false
    }

    fn create_element(
        &self,
        name: QualName,
        attributes: Vec<Attribute>,
        flags: ElementFlags,
    ) -> Rc<Hold> {
        let attributes =
            attributes.into_iter().map(|attribute| (attribute, self.point())).collect();
        let name = self.shared(name);
        let element = Element { name: name.clone(), attributes, end: 0 };
        let index = self.document.borrow_mut().add(Data::Element(element), self.point());
        self.touched.borrow_mut().push((index, 0));
        self.hold(index, name, flags.mathml_annotation_xml_integration_point)
    }

    fn create_comment(&self, text: StrTendril) -> Rc<Hold> {
        self.hold_unnamed(
            self.document.borrow_mut().add(Data::Comment(text), self.token.borrow().clone()),
        )
    }

    fn create_pi(&self, _: StrTendril, text: StrTendril) -> Rc<Hold> {
        self.create_comment(text)
    }

    fn add_attrs_if_missing(&self, target: &Rc<Hold>, attributes: Vec<Attribute>) {
        let mut document = self.document.borrow_mut();
        let Some(element) = document.element(target.index) else { return };
        self.touched.borrow_mut().push((target.index, element.attributes.len()));
        let mut all = std::mem::take(&mut element.attributes).into_vec();
        for attribute in attributes {
            if all.iter().all(|(known, _)| known.name != attribute.name) {
                all.push((attribute, self.point()));
            }
        }
        element.attributes = all.into();
    }

    fn append(&self, parent: &Rc<Hold>, child: NodeOrText<Rc<Hold>>) {
        self.insert(parent.index, None, child);
    }

    fn append_before_sibling(&self, sibling: &Rc<Hold>, child: NodeOrText<Rc<Hold>>) {
        self.append_based_on_parent_node(sibling, sibling, child);
    }

    fn append_based_on_parent_node(
        &self,
        sibling: &Rc<Hold>,
        otherwise: &Rc<Hold>,
        child: NodeOrText<Rc<Hold>>,
    ) {
        let parent = self.document.borrow().parent(sibling.index);
        self.insert(parent.unwrap_or(otherwise.index), parent.map(|_| sibling.index), child);
    }

    fn remove_from_parent(&self, target: &Rc<Hold>) {
        self.document.borrow_mut().detach(target.index);
    }

    fn reparent_children(&self, from: &Rc<Hold>, to: &Rc<Hold>) {
        let mut document = self.document.borrow_mut();
        for child in document.children(from.index).collect::<Vec<_>>() {
            document.insert(to.index, None, child);
        }
    }
}
