//! CSV with each separator, quotes, titles and empty rows.

use serde_json::json;

use super::Document;

impl Document {
    pub(super) fn csv(&mut self) {
        let (separator, header, records) =
            (self.pick(&[",", ";", "\t"]), self.names(2), self.names(1));
        let spellings = [
            ("@", json!("@")),
            (" 007 ", json!(" 007 ")),
            ("", json!("")),
            (r#""@,;""@""""#, json!(r#"@,;"@""#)),
            ("\"@\n@\"", json!(format!("@{}@", self.ending))),
        ];
        self.put_any(&["", "", "\n", "Title 😀\n\n"]);
        self.put(&(header.join(separator) + "\n"));
        self.node("$", |document| {
            document.children("$", &records, false, |document, index, _, path| {
                if index > 0 {
                    document.put_any(&["\n", "\n", "\n\n", &format!("\n{separator}\n")]);
                }
                document.node(path, |document| {
                    document.children(path, &header, true, |document, index, _, path| {
                        document.put(if index > 0 { separator } else { "" });
                        // A record of empty fields would be an empty row.
                        document.scalar(path, &spellings[..if index == 1 { 2 } else { 5 }])
                    })
                })
            })
        });
        self.put_any(&["", "\n", "\n\n"]);
    }
}
