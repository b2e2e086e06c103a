//! JSON, JSON with comments, and JSON Lines.

use serde_json::{Value, json};

use super::{Brackets, Document};

impl Document {
    pub(super) fn json(&mut self, is_lenient: bool) {
        let gaps = ["", " ", "\n", "\n\t", " /* 😀 ] */ ", " // \"é\",\n"];
        let gaps = &gaps[..if is_lenient { 6 } else { 4 }];
        self.put_any(gaps);
        self.json_value("$", 4, gaps, is_lenient);
        self.put_any(gaps);
    }

    pub(super) fn json_lines(&mut self) {
        let lines = self.names(1);
        self.put_any(&["", "\n"]);
        self.node("$", |document| {
            document.children("$", &lines, false, |document, index, _, path| {
                if index > 0 {
                    document.put_any(&["\n", " \n", "\n\n", "\n \n  "]);
                }
                document.json_value(path, 3, &["", " "], false)
            })
        });
        self.put_any(&["", "\n", "\n\n"]);
    }

    fn json_value(&mut self, path: &str, depth: usize, gaps: &[&str], commas: bool) -> Value {
        let scalars = &[
            (r#""@""#, json!("@")),
            (r#""@ // \"\n\u00e9\ud83d\ude00""#, json!("@ // \"\né😀")),
            (r#""""#, json!("")),
            ("-12", json!(-12)),
            ("1.50e1", json!(15.0)),
            ("true", json!(true)),
            ("null", json!(null)),
        ];
        let syntax = Brackets { scalars, gaps, colon: " :", has_trailing_commas: commas };
        self.bracketed(path, depth, &syntax)
    }
}
