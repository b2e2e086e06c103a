//! Gathers what the engine streams into one JSON result.

use serde_json::{Value, json};
use urifs_api::{Heading, Listed, Match, Matches, Outcome, Sink};
use urifs_scheme::Result;

#[derive(Default)]
pub struct Collected {
    heading: Value,
    content: Vec<u8>,
    rows: Vec<Value>,
}

impl Collected {
    pub fn finish(self, outcome: &Outcome) -> Value {
        let content = String::from_utf8_lossy(&self.content);
        let own = json!({"status": outcome.status(), "content": content, "rows": self.rows});
        let parts = [own, self.heading, json!(outcome)];
        parts.iter().filter_map(Value::as_object).flat_map(Clone::clone).collect()
    }
}

impl Sink for Collected {
    fn selected(&mut self, _: &urifs_api::Selection, _: &[urifs_api::Selected]) -> Result<()> {
        unreachable!("these tests make no queries")
    }
    fn wants_exact_bytes(&self) -> bool {
        false
    }

    fn wants_revs(&self) -> bool {
        true
    }

    fn begin(&mut self, heading: &Heading) -> Result<()> {
        self.heading = json!(heading);
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<()> {
        self.bytes(text.as_bytes())
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.content.extend(bytes);
        Ok(())
    }

    fn listed(&mut self, row: &Listed) -> Result<()> {
        self.rows.push(json!(row));
        Ok(())
    }

    fn matches(&mut self, matches: &Matches, rows: &[Match]) -> Result<()> {
        self.rows.extend(rows.iter().map(|row| {
            json!({
                "uri": matches.uri,
                "rev": matches.rev.map(|rev| rev.to_string()),
                "region": row.region.to_string(),
                "text": matches.text(row),
            })
        }));
        Ok(())
    }
}
