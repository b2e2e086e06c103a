//! XML, and HTML whose tags are all written.

use serde_json::Value;

use super::Document;

impl Document {
    pub(super) fn xml(&mut self) {
        self.put_any(&["", "<?xml version='1.0'?>\n", "<!DOCTYPE a [\n<!ELEMENT a ANY>]>\n"]);
        self.element("a", |document| document.content(3, true));
        self.put_any(&["", "\n"]);
    }

    pub(super) fn html(&mut self) {
        self.put_any(&["", "<!DOCTYPE html>\n"]);
        self.element("html", |document| {
            document.element("head", |_| {});
            document.element("body", |document| document.content(3, false));
        });
    }

    fn leaf(&mut self, spellings: &[&str]) {
        let spelling = self.pick(spellings);
        self.scalar("", &[(spelling, Value::Null)]);
    }

    fn element(&mut self, name: &str, content: impl FnOnce(&mut Self)) {
        self.node("", |document| {
            document.put(&format!("<{name}"));
            for attribute in &["id", "é"][..document.rng.usize(..=2)] {
                let quote = document.pick(&["'", "\""]);
                document.put_any(&[" ", "\n  "]);
                document.put(&format!("{attribute}={quote}"));
                document.leaf(&["@", "@ &amp; >", "@\n@", ""]);
                document.put(quote);
            }
            document.put_any(&[">", " >", "\n>"]);
            content(document);
            document.put(&format!("</{name}>"));
            Value::Null
        });
    }

    fn content(&mut self, depth: usize, is_xml: bool) {
        for _ in 0..self.rng.usize(1..4) {
            // Two texts in a row would be one node.
            if self.rng.bool() {
                let texts = ["@", "\n  ", "@ &lt;\n&#x1F600;", "@<![CDATA[<@>\n]]>"];
                self.leaf(&texts[..3 + usize::from(is_xml)]);
            }
            match (self.rng.usize(..2 + depth), is_xml) {
                (0, _) => self.leaf(&["<!--@-->", "<!-- <a>\n@ -->"]),
                (1, true) => self.leaf(&["<漢/>", "<a\n/>", "<?do @?>"]),
                (1, false) => self.leaf(&["<br>", "<IMG/>"]),
                _ => {
                    let name = self.pick(&["div", "span"]);
                    self.element(name, |document| document.content(depth - 1, is_xml));
                }
            }
        }
    }
}
