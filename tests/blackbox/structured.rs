//! Random documents of each format that can be queried, with the place where each node was written.

mod csv;
mod json;
mod markup;
mod toml;
mod yaml;

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::sample::Encoding;

const NAMES: [&str; 5] = ["a", "key", "é", "漢字", "😀"];

#[derive(Clone, Debug)]
pub struct Node {
    /// The normalized path and the value. Markup has neither.
    pub path: String,
    pub value: Value,
    pub span: Range<usize>,
}

#[derive(Debug)]
pub struct Document {
    pub text: String,
    pub encoding: Encoding,
    /// Each before its descendants.
    pub nodes: Vec<Node>,
    ending: &'static str,
    rng: Rng,
    /// YAML's anchors so far, each as its node and that node's descendants. An index is a name.
    anchors: Vec<Range<usize>>,
}

impl Document {
    pub fn new(extension: &str, seed: u64) -> Self {
        use Encoding::*;
        let mut document = Self {
            text: String::new(),
            encoding: [Utf8, Utf8WithBom, Utf16Le, Utf16Be][seed as usize / 2 % 4],
            nodes: Vec::new(),
            ending: ["\n", "\r\n"][seed as usize % 2],
            rng: Rng::with_seed(seed),
            anchors: Vec::new(),
        };
        match extension {
            "json" | "jsonc" => document.json(extension == "jsonc"),
            "jsonl" => document.json_lines(),
            "yaml" => document.yaml(),
            "toml" => document.toml(),
            "csv" => document.csv(),
            "xml" => document.xml(),
            "html" => document.html(),
            other => panic!("there is no generator of {other}"),
        }
        document
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.text)
    }

    /// A span as a scope.
    pub fn region(&self, span: &Range<usize>) -> String {
        let position = |at: usize| {
            let lines: Vec<_> = self.text[..at].split('\n').collect();
            format!("{},{}", lines.len(), lines[lines.len() - 1].chars().count() + 1)
        };
        format!("{},{}", position(span.start), position(span.end))
    }

    /// Writes text, with the document's own ending for each LF.
    fn put(&mut self, text: &str) {
        self.text += &text.replace('\n', self.ending);
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn put_any(&mut self, choices: &[&str]) {
        let text = self.pick(choices);
        self.put(text);
    }

    /// Letters that need no quotes and no escapes in any format.
    fn word(&mut self) -> String {
        (0..self.rng.usize(..4))
            .fold("w".into(), |word, _| word + self.pick(&["b", "é", "漢", "😀", "\u{301}"]))
    }

    /// At least `least` different names.
    fn names(&mut self, least: usize) -> Vec<&'static str> {
        let mut names = NAMES;
        self.rng.shuffle(&mut names);
        names[..self.rng.usize(least..=4)].into()
    }

    /// Notes all that `write` writes as one node.
    fn node(&mut self, path: &str, write: impl FnOnce(&mut Self) -> Value) -> Value {
        let (index, start) = (self.nodes.len(), self.text.len());
        self.nodes.push(Node { path: path.into(), value: Value::Null, span: start..start });
        let value = write(self);
        (self.nodes[index].value, self.nodes[index].span.end) = (value.clone(), self.text.len());
        value
    }

    /// A node in one of these spellings, in each of which `@` stands for the same word.
    fn scalar(&mut self, path: &str, spellings: &[(&str, Value)]) -> Value {
        let ((source, value), word) = (self.pick(spellings), self.word());
        self.node(path, |document| {
            document.put(&source.replace('@', &word));
            value.as_str().map(|text| json!(text.replace('@', &word))).unwrap_or(value)
        })
    }

    /// An object of these names, or else an array of as many items. `write` gets each child's
    /// index, name and path.
    fn children(
        &mut self,
        path: &str,
        names: &[&str],
        is_object: bool,
        mut write: impl FnMut(&mut Self, usize, &str, &str) -> Value,
    ) -> Value {
        let children = names.iter().enumerate().map(|(index, name)| {
            let step = if is_object { format!("'{name}'") } else { index.to_string() };
            (*name, write(self, index, name, &format!("{path}[{step}]")))
        });
        if is_object { children.collect() } else { children.map(|(_, value)| value).collect() }
    }

    /// A scalar, or an array or object in brackets.
    fn bracketed(&mut self, path: &str, depth: usize, syntax: &Brackets) -> Value {
        if self.rng.usize(..4) >= depth {
            return self.scalar(path, syntax.scalars);
        }
        let (names, is_object) = (self.names(0), self.rng.bool());
        self.node(path, |document| {
            document.put(if is_object { "{" } else { "[" });
            let value =
                document.children(path, &names, is_object, |document, index, name, path| {
                    document.put(if index > 0 { "," } else { "" });
                    document.put_any(syntax.gaps);
                    if is_object {
                        document.put(&format!("\"{name}\"{}", syntax.colon));
                    }
                    document.bracketed(path, depth - 1, syntax)
                });
            if syntax.has_trailing_commas && !names.is_empty() {
                document.put_any(&["", ","]);
            }
            document.put_any(syntax.gaps);
            document.put(if is_object { "}" } else { "]" });
            value
        })
    }
}

/// How a format writes values in brackets.
struct Brackets<'a> {
    scalars: &'a [(&'a str, Value)],
    /// What may stand before a child and before the closing bracket.
    gaps: &'a [&'a str],
    colon: &'a str,
    has_trailing_commas: bool,
}
