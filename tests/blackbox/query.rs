//! Requests by structure, and the values of their rows.

use serde_json::{Value, json};

use crate::fixture::column;

pub fn jsonpath(uri: &str, pattern: &str) -> Value {
    json!({"uri": uri, "pattern": pattern, "dialect": "jsonpath"})
}

pub fn xpath(uri: &str, pattern: &str) -> Value {
    json!({"uri": uri, "pattern": pattern, "dialect": "xpath"})
}

/// A request with one more field.
pub fn with(mut request: Value, field: &str, value: impl Into<Value>) -> Value {
    request[field] = value.into();
    request
}

/// Each row's `text`, parsed as JSON.
pub fn values(found: &Value) -> Vec<Value> {
    column(found, "text").into_iter().map(|text| serde_json::from_str(text).unwrap()).collect()
}
