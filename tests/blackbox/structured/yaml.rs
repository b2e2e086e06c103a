//! YAML in block and flow style, with anchors, tags, block scalars and comments.

use serde_json::{Value, json};

use super::{Brackets, Document, Node};

impl Document {
    pub(super) fn yaml(&mut self) {
        self.put_any(&["", "---\n", "# 😀\n\n", "%YAML 1.2\n--- # é\n"]);
        let is_mapping = self.rng.bool();
        self.block("$", 0, 3, is_mapping);
        self.put_any(&["", "\n", "\n# é\n", "\n...\n"]);
    }

    /// Ends a line and indents the next.
    fn next_line(&mut self, indent: usize) {
        // After a block scalar's last line, a comment would be more of its text.
        if !self.text.ends_with("last") {
            self.put_any(&["", "", "  ", " # - é: 😀"]);
        }
        self.put_any(&["\n", "\n", "\n\n", "\n# - 漢\n"]);
        self.put(&" ".repeat(indent));
    }

    fn block(&mut self, path: &str, indent: usize, depth: usize, is_mapping: bool) -> Value {
        let names = self.names(1);
        self.node(path, |document| {
            document.children(path, &names, is_mapping, |document, index, name, path| {
                if index > 0 {
                    document.next_line(indent);
                }
                let start = if is_mapping { document.pick(&["@:", "'@':", "@ :"]) } else { "-" };
                document.put(&start.replace('@', name));
                if !document.anchors.is_empty() && document.rng.usize(..6) == 0 {
                    return document.alias(path);
                }
                let (first, is_anchored) = (document.nodes.len(), document.rng.usize(..4) == 0);
                let at = document.text.len();
                // It is named once it is complete, after the anchors inside it.
                document.put(if is_anchored { " &000" } else { "" });
                let value = document.block_child(path, indent, depth, is_mapping, is_anchored);
                if is_anchored {
                    let name = format!("{:03}", document.anchors.len());
                    document.text.replace_range(at + 2..at + 5, &name);
                    document.anchors.push(first..document.nodes.len());
                }
                value
            })
        })
    }

    fn block_child(
        &mut self,
        path: &str,
        indent: usize,
        depth: usize,
        in_mapping: bool,
        is_anchored: bool,
    ) -> Value {
        let (next, is_mapping) = (format!("\n{}", " ".repeat(indent + 2)), self.rng.bool());
        match self.rng.usize(..4 + depth) {
            0 => {
                self.put_any(&[" ", " !!str "]);
                let spellings = [
                    (&*format!("|-{next}@{next}  # @\n{next}last"), json!("@\n  # @\n\nlast")),
                    (&format!(">- # é{next}@{next}last"), json!("@ last")),
                    (&format!("|2-{next} @{next}last"), json!(" @\nlast")),
                    (&format!("@{next}@"), json!("@ @")),
                    (&format!("\"@{next}@\""), json!("@ @")),
                ];
                self.scalar(path, &spellings)
            }
            1 => self.scalar(path, &[("", json!(null))]),
            2..4 => {
                let scalars = &[
                    ("@", json!("@")),
                    ("'@'' # '", json!("@' # ")),
                    (r#""@\n\u00e9""#, json!("@\né")),
                    ("no", json!("no")),
                    ("0x1F", json!(31)),
                    ("True", json!(true)),
                    ("~", json!(null)),
                ];
                let gaps = &[" ", " ", &next, &format!(" # ] é{next}")];
                self.put(" ");
                let syntax = Brackets { scalars, gaps, colon: ": ", has_trailing_commas: true };
                self.bracketed(path, 2, &syntax)
            }
            _ => {
                let is_flush = in_mapping && !is_mapping && self.rng.bool();
                let indent = indent + if is_flush { 0 } else { 2 };
                match !in_mapping && !is_anchored && self.rng.bool() {
                    true => self.put(" "),
                    false => self.next_line(indent),
                }
                self.block(path, indent, depth - 1, is_mapping)
            }
        }
    }

    /// What is reached through an alias stays where it is written.
    fn alias(&mut self, path: &str) -> Value {
        let name = self.rng.usize(..self.anchors.len());
        let anchored = self.nodes[self.anchors[name].clone()].to_vec();
        let (top, below) = anchored.split_first().unwrap();
        self.put(" ");
        let value = self.node(path, |document| {
            document.put(&format!("*{name:03}"));
            top.value.clone()
        });
        let moved =
            |node: &Node| Node { path: node.path.replacen(&top.path, path, 1), ..node.clone() };
        self.nodes.extend(below.iter().map(moved));
        value
    }
}
