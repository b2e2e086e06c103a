//! Measures each token, hands it to the tree builder, and gives its place to the nodes that it made.

use std::{
    cell::{Cell, RefCell},
    hash::{BuildHasher, Hash, Hasher},
    ops::Range,
    rc::Rc,
};

use foldhash::{HashMap, quality::RandomState};
use html5ever::{
    LocalName,
    tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult},
    tree_builder::{TreeBuilder, TreeBuilderOpts},
};

use super::{
    document::{Data, Document, Element, TOP},
    sink::{Hold, Sink},
    tag,
};
use crate::{
    Error, Result,
    fuel::{check_depth, most_expanded},
};

pub(super) struct Measurer<'s> {
    source: &'s str,
    /// What the tokenizer has yet to read of the `fed` bytes.
    queue: &'s BufferQueue,
    pub fed: Cell<usize>,
    /// Where the last token ended.
    end: Cell<usize>,
    /// By their likeness, where the values of the latest formatting elements' attributes are.
    originals: RefCell<HashMap<u64, Box<[Range<usize>]>>>,
    hashing: RandomState,
    /// The size of the elements that have no tag of their own. A few bytes can reopen thousands.
    copied: Cell<usize>,
    builder: TreeBuilder<Rc<Hold>, Sink>,
}

fn unread(queue: &BufferQueue) -> usize {
    queue.pop_front().map_or(0, |front| {
        let length = front.len() + unread(queue);
        queue.push_front(front);
        length
    })
}

/// Whether a tag with that name starts or ends the element.
fn is_named(element: &Element, tag: &str) -> bool {
    let is_heading = |name: &str| matches!(name.as_bytes(), [b'h', b'1'..=b'6']);
    let name = &*element.name.local;
    name.eq_ignore_ascii_case(tag)
        || (name, tag) == ("img", "image")
        || is_heading(name) && is_heading(tag)
}

impl<'s> Measurer<'s> {
    pub fn new(source: &'s str, queue: &'s BufferQueue) -> Self {
        let options = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
        let sink = Sink { document: Document::new().into(), ..Sink::default() };
        Self {
            source,
            queue,
            fed: 0.into(),
            end: 0.into(),
            originals: RefCell::default(),
            hashing: RandomState::default(),
            copied: 0.into(),
            builder: TreeBuilder::new(sink, options),
        }
    }

    /// The tree builder's time grows with the square of the depth, so this cannot wait for the end.
    pub fn check_limits(&self) -> Result<()> {
        if self.has_copied_too_much() {
            let why = "the elements that it reopens stand for over 32 MiB and ten times its size";
            return Err(Error::limit(self.end.get(), why));
        }
        check_depth(self.builder.sink.held.count.get(), self.end.get())
    }

    fn has_copied_too_much(&self) -> bool {
        self.copied.get() > most_expanded(self.source)
    }

    pub fn finish(self) -> Document {
        self.builder.sink.document.take()
    }

    fn measure(&self, token: &Token) -> Range<usize> {
        let mut start = self.end.get();
        let read = || {
            self.source.floor_char_boundary(self.fed.get() - unread(self.queue)).max(self.end.get())
        };
        // Whether text comes after some markup. In raw text that would be its own first characters.
        let is_after = |at: usize, markup: &str, text: &str| {
            self.source[at..].starts_with(markup) && at + markup.len() + text.len() <= read()
        };
        // A `</>` makes no token.
        while matches!(token, Token::CharacterTokens(text) if is_after(start, "</>", text)) {
            start += "</>".len();
        }
        let rest = &self.source[start..];
        let mut span = match token {
            Token::CharacterTokens(text) if is_after(start, "<![CDATA[", text) => start..read(),
            // The tokenizer may have read on to see that a `<` starts no tag.
            Token::CharacterTokens(text) if rest.starts_with(&**text) && !rest.starts_with('&') => {
                start..start + text.len()
            }
            Token::CharacterTokens(_) | Token::NullCharacterToken | Token::EOFToken => {
                start..read()
            }
            _ => {
                let end = read();
                while let Some(b"]]>" | b"</>") = self.source.as_bytes()[start..end].first_chunk() {
                    start += 3;
                }
                start..end
            }
        };
        span.end += usize::from(
            self.source[..span.end].ends_with('\r') && self.source[span.end..].starts_with('\n'),
        );
        self.end.set(span.end);
        span
    }

    /// Gives a start tag's place to its element, which is the last that it made.
    fn place_start_tag(&self, name: &str, span: Range<usize>) {
        let (mut document, mut touched) =
            (self.builder.sink.document.borrow_mut(), self.builder.sink.touched.borrow_mut());
        let own = touched.pop_if(|(index, _)| {
            document.element(*index).is_some_and(|element| is_named(element, name))
        });
        let Some((index, first)) = own else { return };
        // A second `<body>` only adds attributes.
        if document.nodes[index].span().start == span.start {
            document.nodes[index].place(span.clone());
        }
        let mut written = tag::attributes(self.source, span);
        let Some(element) = document.element(index) else { return };
        for (attribute, span) in &mut element.attributes[first..] {
            let is_own = |name: &str| {
                let local = attribute
                    .name
                    .prefix
                    .as_ref()
                    .and(name.split_once(':'))
                    .map_or(name, |(_, local)| local);
                local.replace('\0', "\u{FFFD}").eq_ignore_ascii_case(&attribute.name.local)
            };
            if let Some((_, value)) =
                written.find(|(name, _)| **name == *attribute.name.local || is_own(name))
            {
                *span = value;
            }
        }
        if let Some(likeness) = self.likeness(element) {
            let spans = element.attributes.iter().map(|(_, span)| span.clone());
            self.originals.borrow_mut().insert(likeness, spans.collect());
        }
    }

    /// The tree builder reopens formatting elements as copies, whose attributes are the original's.
    fn place_copies(&self) {
        let mut document = self.builder.sink.document.borrow_mut();
        for (index, _) in self.builder.sink.touched.borrow_mut().drain(..) {
            let Some(copy) = document.element(index) else { continue };
            let sizes = copy.attributes.iter().map(|(attribute, _)| 32 + attribute.value.len());
            self.copied.update(|copied| copied + 32 + sizes.sum::<usize>());
            let originals = self.originals.borrow();
            let spans = self.likeness(copy).and_then(|likeness| originals.get(&likeness));
            for ((_, span), original) in copy.attributes.iter_mut().zip(spans.into_iter().flatten())
            {
                *span = original.clone();
            }
        }
    }

    /// A hash of the name and attributes, if the element has some and may be reopened.
    fn likeness(&self, element: &Element) -> Option<u64> {
        let is_formatting = matches!(
            &*element.name.local,
            "a" | "b"
                | "big"
                | "code"
                | "em"
                | "font"
                | "i"
                | "nobr"
                | "s"
                | "small"
                | "strike"
                | "strong"
                | "tt"
                | "u"
        );
        (is_formatting && !element.attributes.is_empty()).then(|| {
            let mut hasher = self.hashing.build_hasher();
            for (attribute, _) in &element.attributes {
                (&*element.name.local, &*attribute.name.local, &*attribute.value).hash(&mut hasher);
            }
            hasher.finish()
        })
    }

    fn place_end_tag(&self, name: &LocalName, end: usize) {
        let (mut document, mut closed) =
            (self.builder.sink.document.borrow_mut(), self.builder.sink.held.released.borrow_mut());
        // The tree builder never lets go of these.
        if matches!(&**name, "html" | "head" | "body") {
            let html = document
                .children(TOP)
                .find(|child| matches!(document.nodes[*child].data, Data::Element(_)));
            closed.extend(
                html.into_iter().flat_map(|html| document.children(html).take(64).chain([html])),
            );
        }
        for index in closed.iter() {
            // A `</head>` that comes in the body closes nothing.
            let is_late = &**name == "head" && document.nodes[*index..].iter().any(|node| {
                matches!(&node.data, Data::Element(element) if &*element.name.local == "body")
            });
            if let Some(element) =
                document.element(*index).filter(|element| is_named(element, name) && !is_late)
            {
                element.end = end as u32;
            }
        }
    }
}

impl TokenSink for Measurer<'_> {
    type Handle = Rc<Hold>;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Rc<Hold>> {
        let sink = &self.builder.sink;
        if matches!(token, Token::ParseError(_)) || self.has_copied_too_much() {
            return TokenSinkResult::Continue;
        }
        let span = self.measure(&token);
        sink.is_text.set(matches!(token, Token::CharacterTokens(_) | Token::NullCharacterToken));
        // A table's characters wait for the next token that is neither text nor a DOCTYPE.
        let settles_text = !sink.is_text.get() && !matches!(token, Token::DoctypeToken(_));
        let mut tag = None;
        match &token {
            Token::CharacterTokens(text) => {
                sink.pending.borrow_mut().push_back((text.clone(), span.clone()))
            }
            Token::TagToken(token) => tag = Some((token.kind, token.name.clone())),
            _ => {}
        }
        // What text implies starts at its first word, since the spaces before that may be dropped.
        sink.token.replace(span.end - self.source[span.clone()].trim_ascii_start().len()..span.end);
        sink.held.released.borrow_mut().clear();
        let outcome = self.builder.process_token(token, line);
        // A script is handed back to be run, so it is still held though it has been closed.
        if let TokenSinkResult::Script(script) = &outcome {
            sink.held.released.borrow_mut().push(script.index);
        }
        match tag {
            Some((TagKind::StartTag, name)) => self.place_start_tag(&name, span),
            Some((TagKind::EndTag, name)) => self.place_end_tag(&name, span.end),
            None => {}
        }
        self.place_copies();
        if settles_text {
            sink.pending.borrow_mut().clear();
        }
        outcome
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}
