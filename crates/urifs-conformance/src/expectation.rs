//! Compares a result with the part of it that a step expects.

use serde_json::{Value, json};

use super::values::{Bindings, brief};

pub(super) fn check(
    expected: &Value,
    result: &Value,
    bindings: &mut Bindings,
) -> Result<(), String> {
    let mut expected = match bindings.fill(expected) {
        Value::Number(status) => json!({"status": status}),
        fields => fields,
    };
    if expected["status"].is_null() {
        expected["status"] = 200.into();
    }
    compare("", &expected, result, bindings)?;
    check_form(result)
}

/// What holds for every result, whatever the step expects.
fn check_form(result: &Value) -> Result<(), String> {
    let is_text = |member: &&str| result[member].as_str().is_some_and(|text| !text.is_empty());
    let is_problem = ["type", "title", "detail", "instance"].iter().all(is_text)
        && result["retryable"].is_boolean();
    let is_rev =
        |rev: &str| rev.len() == 8 && rev.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'z'));
    if result["status"].as_u64() >= Some(400) && !is_problem {
        Err("it lacks a member of a problem".into())
    } else if !result["rev"].as_str().is_none_or(is_rev) {
        Err("`rev` is not 8 characters of [0-9a-z]".into())
    } else {
        Ok(())
    }
}

fn compare(
    at: &str,
    expected: &Value,
    actual: &Value,
    bindings: &mut Bindings,
) -> Result<(), String> {
    let differs = || format!("`{at}` is {}, expected {}", brief(actual), brief(expected));
    match (expected, actual) {
        (Value::Object(fields), _) => {
            fields.iter().try_for_each(|(name, expected)| match name.strip_prefix('$') {
                Some(test) => passes(test, expected, actual).then_some(()).ok_or_else(differs),
                None if !actual.is_object() => Err(differs()),
                None => compare(&format!("{at}/{name}"), expected, &actual[name], bindings),
            })
        }
        (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
            expected.iter().zip(actual).enumerate().try_for_each(|(index, (expected, actual))| {
                compare(&format!("{at}/{index}"), expected, actual, bindings)
            })
        }
        (Value::String(expected), Value::String(actual)) if expected.starts_with("=>") => {
            bindings.bind(&expected[2..], actual);
            Ok(())
        }
        _ if expected == actual => Ok(()),
        _ => Err(differs()),
    }
}

fn passes(test: &str, argument: &Value, actual: &Value) -> bool {
    let text = actual.as_str().map_or_else(|| actual.to_string(), String::from);
    let mut occurs = (argument.as_array().into_iter().flatten())
        .map(|part| text.contains(part.as_str().expect("a text")));
    let size = actual.as_array().map_or(text.len(), Vec::len) as u64;
    match test {
        "has" if argument.is_array() => occurs.all(|found| found),
        "lacks" if argument.is_array() => !occurs.any(|found| found),
        "not" => actual != argument,
        "size" => *argument == size,
        "at_most" => Some(size) <= argument.as_u64(),
        _ => panic!("`${test}` of {argument} is no test"),
    }
}
