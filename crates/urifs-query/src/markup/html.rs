//! HTML as browsers parse it, with scripting off. `html5ever` builds the document but tells no
//! positions, so each token is measured on its way from the tokenizer to the tree builder.

mod document;
mod sink;
mod tag;
mod tokens;

use html5ever::{
    TokenizerResult,
    tokenizer::{BufferQueue, Tokenizer, TokenizerOpts},
};

use self::{
    document::{Data, Document, TOP},
    tokens::Measurer,
};
use super::{Builder, Kind, XML_NAMESPACE};
use crate::{Result, fuel::deeper};

/// Whether to stop is asked between pieces of this size.
const PIECE: usize = 4096;

pub(super) fn parse(builder: &mut Builder) -> Result<()> {
    let (source, queue) = (builder.tree.source, BufferQueue::default());
    let options = TokenizerOpts { discard_bom: false, ..TokenizerOpts::default() };
    let tokenizer = Tokenizer::new(Measurer::new(source, &queue), options);
    let mut fed = 0;
    while fed < source.len() {
        let end = source.ceil_char_boundary(fed + PIECE);
        queue.push_back(source[std::mem::replace(&mut fed, end)..end].into());
        tokenizer.sink.fed.set(fed);
        while !matches!(tokenizer.feed(&queue), TokenizerResult::Done) {}
        tokenizer.sink.check_limits()?;
        builder.fuel.burn(PIECE)?;
    }
    tokenizer.end();
    tokenizer.sink.check_limits()?;

    builder.tree.is_html = true;
    let xml = builder.uri(XML_NAMESPACE);
    builder.tree.bindings.insert("xml".into(), vec![xml]);
    let document = tokenizer.sink.finish();
    let mut copier = Copier {
        builder,
        document: &document,
        names: foldhash::HashMap::default(),
        closed: usize::MAX,
    };
    copier.children(TOP, 0).map(drop)
}

/// Copies the document, whose nodes were moved about while it was built, into document order.
struct Copier<'c, 't, 'f> {
    builder: &'c mut Builder<'t, 'f>,
    document: &'c Document,
    names: foldhash::HashMap<&'c html5ever::QualName, u32>,
    /// Where the first end tag of the elements around this node ends.
    closed: usize,
}

impl<'c> Copier<'c, '_, '_> {
    fn name(&mut self, name: &'c html5ever::QualName) -> u32 {
        *self.names.entry(name).or_insert_with(|| {
            let uri = self.builder.uri(&name.ns);
            match name.prefix.as_ref().filter(|prefix| !prefix.is_empty()) {
                Some(prefix) => self.builder.name(&format!("{prefix}:{}", name.local), uri),
                None => self.builder.name(&name.local, uri),
            }
        })
    }

    /// Gives where the first of them starts, and where the last ends or else `end`.
    fn children(&mut self, parent: usize, mut end: usize) -> Result<(Option<usize>, usize)> {
        let mut start = None::<usize>;
        for child in self.document.children(parent) {
            let span = deeper(|| self.node(child))?;
            start = Some(start.map_or(span.start, |start| start.min(span.start)));
            // The spaces after `</body>` go to whatever is still open, which does not grow by them.
            let is_stray = span.start >= self.closed
                && matches!(&self.document.nodes[child].data, Data::Text(text) if text.trim_ascii().is_empty());
            end = if is_stray { end } else { end.max(span.end) };
        }
        Ok((start, end))
    }

    fn node(&mut self, index: usize) -> Result<std::ops::Range<usize>> {
        let node = &self.document.nodes[index];
        let mut span = node.span();
        match &node.data {
            Data::Document => {}
            Data::Text(text) => self.builder.text(span.clone(), text)?,
            Data::Comment(text) => drop(self.builder.leaf(Kind::Comment, 0, span.clone(), text)?),
            Data::Element(element) => {
                let name = self.name(&element.name);
                let id = self.builder.open(name, span.start)?;
                for (attribute, span) in &element.attributes {
                    let name = self.name(&attribute.name);
                    let id =
                        self.builder.leaf(Kind::Attribute, name, span.clone(), &attribute.value)?;
                    self.builder.tree.ids.extend((&*attribute.name.local == "id").then_some(id));
                }
                // An element whose tags are implied starts and ends with its content, and content that
                // is written after the end tag, as a script after `</body>`, extends it.
                let outer = self.closed;
                self.closed =
                    if element.end == 0 { outer } else { outer.min(element.end as usize) };
                let (first, end) =
                    self.children(index, if span.is_empty() { 0 } else { span.end })?;
                let start = first.filter(|_| span.is_empty()).unwrap_or(span.start);
                span = start..end.max(element.end as usize).max(start);
                self.closed = outer;
                self.builder.tree.nodes[id as usize].start = span.start as u32;
                self.builder.close(span.end);
            }
        }
        Ok(span)
    }
}
