//! Reduces a page to the operators that place text. Left alone, the library panics on colour spaces
//! that it does not know, runs images as if they were operators, skips the text of `'` and `"`,
//! and confuses a form's fonts with the page's.

use pdf_extract::{
    Dictionary, Document, Object, ObjectId, Stream,
    content::{Content, Operation},
};

/// How far forms may nest, and how far up the page tree resources are looked for.
const MAX_DEPTH: usize = 32;

pub struct Script {
    pub content: Vec<u8>,
    pub fonts: Dictionary,
    /// Whether nothing that might be text had to be left out.
    pub whole: bool,
}

impl Script {
    pub fn of_page(document: &Document, page: ObjectId) -> Self {
        let (operations, fonts, forms) = Default::default();
        let mut reducer = Reducer { document, operations, fonts, forms, whole: true };
        // An operator's operands may be in the stream before it.
        let mut content = Vec::new();
        for id in document.get_page_contents(page) {
            content
                .extend(reducer.unpack(document.get_object(id).and_then(Object::as_stream).ok()));
            content.push(b'\n');
        }
        let lineage = std::iter::successors(document.get_dictionary(page).ok(), |node| {
            entry(document, node, b"Parent")
        });
        let resources =
            lineage.take(MAX_DEPTH).find_map(|node| entry(document, node, b"Resources"));
        reducer.reduce(&content, resources);
        let content = Content { operations: reducer.operations }.encode();
        let whole = reducer.whole && content.is_ok();
        Self { content: content.unwrap_or_default(), fonts: reducer.fonts, whole }
    }
}

struct Reducer<'a> {
    document: &'a Document,
    operations: Vec<Operation>,
    fonts: Dictionary,
    /// The forms being drawn, outermost first.
    forms: Vec<ObjectId>,
    whole: bool,
}

impl<'a> Reducer<'a> {
    fn unpack(&mut self, stream: Option<&Stream>) -> Vec<u8> {
        let content = stream.and_then(|stream| stream.get_plain_content().ok());
        // The library hides corrupt compressed data behind an empty result. An empty stream
        // deflates to 8 bytes, and producers pad it by a few more.
        let content =
            content.filter(|it| !it.is_empty() || stream.is_some_and(|it| it.content.len() <= 16));
        self.whole &= content.is_some();
        content.unwrap_or_default()
    }

    fn reduce(&mut self, content: &[u8], resources: Option<&'a Dictionary>) {
        let decoded = Content::decode_strict(content).or_else(|_| {
            self.whole = false;
            Content::decode(content)
        });
        for Operation { operator, mut operands } in decoded.map_or(Vec::new(), |it| it.operations) {
            match (operator.as_str(), &operands[..]) {
                (
                    "BT" | "ET" | "q" | "Q" | "cm" | "Tc" | "Tw" | "Tz" | "TL" | "Ts" | "Tm" | "Td"
                    | "TD" | "T*" | "Tj" | "TJ",
                    _,
                ) => {
                    self.emit(&operator, operands);
                }
                ("Tf", [Object::Name(name), _]) => {
                    let form = self.forms.last().map_or(0, |form| form.0);
                    let unique = [format!("{form}.").as_bytes(), name].concat();
                    if let Some(font) = self.resource(resources, b"Font", name) {
                        self.fonts.set(unique.clone(), font.clone());
                    }
                    operands[0] = Object::Name(unique);
                    self.emit("Tf", operands);
                }
                ("'" | "\"", [spacing @ .., text]) => {
                    for (operator, space) in ["Tw", "Tc"].into_iter().zip(spacing) {
                        self.emit(operator, vec![space.clone()]);
                    }
                    self.emit("T*", Vec::new());
                    self.emit("Tj", vec![text.clone()]);
                }
                ("Do", [Object::Name(name)]) => _ = self.draw(name, resources),
                _ => {}
            }
        }
    }

    /// Puts a form's operators in place of the call to it.
    fn draw(&mut self, name: &[u8], resources: Option<&'a Dictionary>) -> Option<()> {
        let id = self.resource(resources, b"XObject", name)?.as_reference().ok()?;
        let form = self.document.get_object(id).and_then(Object::as_stream).ok()?;
        if form.dict.get(b"Subtype").and_then(Object::as_name).ok()? != b"Form"
            || self.forms.contains(&id)
        {
            return None;
        }
        if self.forms.len() == MAX_DEPTH {
            self.whole = false;
            return None;
        }
        self.emit("q", Vec::new());
        if let Ok(matrix) = form.dict.get(b"Matrix").and_then(Object::as_array) {
            self.emit("cm", matrix.clone());
        }
        let content = self.unpack(Some(form));
        self.forms.push(id);
        self.reduce(&content, entry(self.document, &form.dict, b"Resources").or(resources));
        self.forms.pop();
        self.emit("Q", Vec::new());
        Some(())
    }

    fn resource(
        &self,
        resources: Option<&'a Dictionary>,
        kind: &[u8],
        name: &[u8],
    ) -> Option<&'a Object> {
        entry(self.document, resources?, kind)?.get(name).ok()
    }

    fn emit(&mut self, operator: &str, operands: Vec<Object>) {
        self.operations.push(Operation::new(operator, operands));
    }
}

fn entry<'a>(document: &'a Document, within: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    within.get_deref(key, document).and_then(Object::as_dict).ok()
}
