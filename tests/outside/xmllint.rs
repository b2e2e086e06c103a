//! XPath against `xmllint`: the same nodes in the same order, and the same scalars.

#[path = "../../crates/urifs-query/tests/xpath/cases.rs"]
mod cases;

use std::fs;

use cases::{Answer, Case, Node, PREFIXES};
use serde_json::{Value, json};
use urifs_test_support::{Http, World, outside, run};

const AXES: &str = "ancestor ancestor-or-self attribute child descendant descendant-or-self \
    following following-sibling namespace parent preceding preceding-sibling self";

const FUNCTIONS: &str = "last position count id local-name namespace-uri name string concat \
    starts-with contains substring-before substring-after substring string-length normalize-space \
    translate boolean not true false lang number sum floor ceiling round";

fn by_urifs(world: &World, client: &mut Http, case: &Case) -> Answer {
    let path = world.write(case.document.file_name().unwrap(), fs::read(&case.document).unwrap());
    let result =
        client.call("find", json!({"uri": path, "pattern": case.expression, "dialect": "xpath"}));
    if result["status"] == 400 {
        return Answer::Refused;
    }
    let string = |value: &Value| value.as_str().unwrap().to_owned();
    let node = |row: &Value| Node { locator: string(&row["locator"]), text: string(&row["text"]) };
    match &result["rows"].as_array().unwrap_or_else(|| panic!("{result}"))[..] {
        [row] if row["region"].is_null() => Answer::Scalar(string(&row["text"])),
        rows => Answer::Nodes(rows.iter().map(node).collect()),
    }
}

/// An expression's value as a string, unless `xmllint` refuses it.
fn by_xmllint(world: &World, case: &Case, expression: &str) -> Option<String> {
    let mut command = world.program(outside("XMLLINT"));
    match case.document.extension().unwrap() == "html" {
        true => command.args(["--nonet", "--html"]),
        // These make its tree the one of XPath's data model.
        false => command.args(["--nonet", "--noent", "--dtdattr", "--nocdata"]),
    };
    let expression = format!("string({expression})");
    let outside_quotes: String = expression.split('\'').step_by(2).collect();
    if !PREFIXES.iter().any(|(prefix, _)| outside_quotes.contains(&format!("{prefix}:"))) {
        let ran = run(command.args(["--xpath", &expression]).arg(&case.document), b"");
        return ran.text().strip_suffix('\n').filter(|_| ran.code == Some(0)).map(String::from);
    }
    // Only its shell can bind prefixes, and that shows only short strings as they are.
    let bindings = PREFIXES.map(|(prefix, uri)| format!("setns {prefix}={uri}\n")).concat();
    let script = format!("{bindings}xpath {expression}\n");
    let ran = run(command.arg("--shell").arg(&case.document), script.as_bytes());
    Some(ran.text().split_once("Object is a string : ")?.1.lines().next()?.into())
}

fn compare(world: &World, case: &Case, ours: &Answer) -> Result<(), String> {
    let expect = |question: &str, expected: Option<&str>| match by_xmllint(world, case, question) {
        theirs if theirs.as_deref() == expected => Ok(()),
        theirs => Err(format!("for {question} xmllint gives {theirs:?}, not {expected:?}")),
    };
    let (expression, count) = (&case.expression, format!("count({})", case.expression));
    let nodes = match ours {
        Answer::Refused => return expect(expression, None),
        Answer::Scalar(text) => return expect(expression, Some(text)).and(expect(&count, None)),
        Answer::Nodes(nodes) => nodes,
    };
    expect(&count, Some(&nodes.len().to_string()))?;
    for (node, position) in nodes.iter().zip(1..) {
        // The order of an element's namespace nodes is left to each implementation.
        let (theirs, size) = match node.locator.contains("namespace::") {
            true => (format!("({expression})"), nodes.len()),
            false => (format!("({expression})[{position}]"), 1),
        };
        let path = node.path();
        let is_same = format!("count({path}) = 1 and count({theirs} | {path}) = {size}");
        expect(&is_same, Some("true"))?;
        expect(&path, Some(&node.text))?;
    }
    Ok(())
}

#[test]
fn xmllint_agrees_over_every_axis_and_function_except_where_a_case_says_why() {
    let world = World::new(env!("CARGO_BIN_EXE_urifs"));
    let mut client = world.client();
    let cases = cases::load(&["library.xml", "namespaces.xml", "dtd.xml", "page.html"]);
    let mut agreed = cases::check("xmllint", &cases, |case| {
        let ours = by_urifs(&world, &mut client, case);
        let verdict = compare(&world, case, &ours);
        (ours, verdict)
    });
    agreed.sort();
    agreed.dedup();
    assert!(agreed.len() >= 300);
    let axes = AXES.split(' ').map(|axis| format!("{axis}::"));
    for word in axes.chain(FUNCTIONS.split(' ').map(|function| format!("{function}("))) {
        let is_in = |expression: &&str| {
            let is_in_name = |character: char| character.is_alphabetic() || character == '-';
            expression.match_indices(&word).any(|(at, _)| !expression[..at].ends_with(is_in_name))
        };
        assert!(agreed.iter().any(is_in), "no case that agrees has `{word}`");
    }
}
