//! Expands what a case writes in short: places, bound values, bytes and repeated text.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Place, place::MARKS};

pub(super) struct Bindings<'a> {
    places: &'a [Place],
    values: BTreeMap<String, String>,
}

impl<'a> Bindings<'a> {
    pub fn new(places: &'a [Place]) -> Self {
        Self { places, values: BTreeMap::new() }
    }

    pub fn bind(&mut self, name: &str, value: &str) {
        self.values.insert(format!("${{{name}}}"), value.into());
    }

    pub fn fill(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(fields) => repeated(value).map(Value::from).unwrap_or_else(|| {
                fields.iter().map(|(name, value)| (name, self.fill(value))).collect()
            }),
            _ => value.clone(),
        }
    }

    fn text(&self, text: &str) -> String {
        let placed = (MARKS.iter().zip(self.places))
            .find_map(|(mark, place)| Some(format!("{}/{}", place.uri, text.strip_prefix(mark)?)));
        let text = placed.unwrap_or_else(|| text.into());
        self.values.iter().fold(text, |text, (name, value)| text.replace(name, value))
    }
}

/// The text of `{"$repeat": [TEXT, FIRST, LAST]}`.
fn repeated(value: &Value) -> Option<String> {
    let (text, first, last): (String, u64, u64) =
        serde_json::from_value(value.get("$repeat")?.clone()).expect("a text and two numbers");
    Some((first..=last).map(|number| text.replace('#', &number.to_string())).collect())
}

/// The bytes that a case gives as an entry's content.
pub fn bytes(content: &Value) -> Vec<u8> {
    match (content, content["$hex"].as_str()) {
        (Value::String(text), _) => text.as_bytes().into(),
        (Value::Array(parts), _) => parts.iter().flat_map(bytes).collect(),
        (_, Some(hex)) => (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).expect("two hex digits"))
            .collect(),
        _ => repeated(content).expect("a text, a list, `$hex` or `$repeat`").into(),
    }
}

/// As much of a value as a report has room for.
pub(super) fn brief(value: &impl ToString) -> String {
    value.to_string().chars().take(700).collect()
}
