//! TOML with headers, arrays of tables, dotted keys and inline tables.

use serde_json::{Value, json};

use super::{Brackets, Document};

impl Document {
    pub(super) fn toml(&mut self) {
        self.put_any(&["", "# 😀\n\n"]);
        self.node("$", |document| document.table("$", "", 2));
        self.put_any(&["", "\n", " # é\n\n# [a]\n"]);
    }

    fn next_statement(&mut self) {
        self.put_any(&["\n", "\n\n", " # a = 'é'\n", "\n# [😀]\n  "]);
    }

    /// A table's statements, and then its tables, whose headers start with `prefix`.
    fn table(&mut self, path: &str, prefix: &str, depth: usize) -> Value {
        let names = self.names(1);
        let plain = if depth == 0 { names.len() } else { self.rng.usize(..=names.len()) };
        self.children(path, &names, true, |document, index, name, path| {
            if index > 0 {
                document.next_statement();
            }
            let key = format!("{prefix}\"{name}\"");
            let headed = |document: &mut Self, path: &str, header: String| {
                document.node(path, |document| {
                    document.put(&header);
                    document.next_statement();
                    document.table(path, &format!("{key}."), depth - 1)
                })
            };
            let several = document.names(1);
            match (index < plain, document.rng.usize(..3)) {
                (true, 0) => document.node(path, |document| {
                    document.children(path, &several, true, |document, index, inner, path| {
                        if index > 0 {
                            document.next_statement();
                        }
                        document.statement(path, &format!("'{name}' . '{inner}'"))
                    })
                }),
                (true, _) => document.statement(path, &format!("'{name}'")),
                (false, 0) => document.node(path, |document| {
                    document.children(path, &several, false, |document, index, _, path| {
                        if index > 0 {
                            document.next_statement();
                        }
                        headed(document, path, format!("[[{key}]]"))
                    })
                }),
                (false, _) => headed(document, path, format!("[ {key} ]")),
            }
        })
    }

    fn statement(&mut self, path: &str, key: &str) -> Value {
        let scalars = &[
            (r#""@\t""#, json!("@\t")),
            (r"'@\ # '", json!(r"@\ # ")),
            ("\"\"\"\n@ \\\n  @\"\"\"", json!("@ @")),
            ("1_000", json!(1000)),
            ("+0.5", json!(0.5)),
            ("false", json!(false)),
            ("1979-05-27 07:32:00Z", json!("1979-05-27 07:32:00Z")),
        ];
        self.put(&format!("{key} = "));
        let gaps = &["", " ", "\n  ", " # ] é\n"];
        self.bracketed(path, 2, &Brackets { scalars, gaps, colon: "=", has_trailing_commas: true })
    }
}
