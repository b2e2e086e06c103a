//! The JSONPath Compliance Test Suite, which is read from beside the project if it is there.

use std::fs;

use serde_json::{Value, json};

use crate::{fixture::*, query::*};

const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/jsonpath-cts/cts.json");

fn is_right(case: &Value, found: &Value) -> bool {
    if case["invalid_selector"] == true {
        return found["status"] == 400 && found["line"].is_u64() && found["column"].is_u64();
    } else if found["status"] != 200 {
        return false;
    }
    let (values, paths) = (json!(values(found)), json!(column(found, "locator")));
    // Where the order of an object's members matters, a case lists each order that is allowed.
    match case["results"].as_array() {
        Some(results) => (results.iter().enumerate())
            .any(|(at, result)| *result == values && case["results_paths"][at] == paths),
        None => case["result"] == values && case["result_paths"] == paths,
    }
}

#[test]
fn every_case_gives_its_values_and_normalized_paths_or_is_400() {
    let Ok(suite) = fs::read(SUITE) else {
        return skip("there is no ../shared/jsonpath-cts/cts.json");
    };
    let (suite, world): (Value, _) = (serde_json::from_slice(&suite).unwrap(), world());
    let (cases, mut http) = (suite["tests"].as_array().unwrap(), world.client());
    assert_eq!(cases.len(), 703);
    let mut failures = Vec::new();
    for case in cases {
        world.write("a.json", format!("{:#}", case["document"]));
        let found = http.call("find", jsonpath("a.json", string(&case["selector"])));
        if !is_right(case, &found) {
            failures.push(format!("{case}\n    gave {found}"));
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}
