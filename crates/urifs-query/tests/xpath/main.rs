//! XPath against `sxd-xpath`. `tests/outside` runs the same cases against `xmllint`.

mod cases;

use std::fs;

use cases::{Answer, Case, Node, PREFIXES};
use sxd_document::dom::Document;
use sxd_xpath::{Context, Factory, Value, nodeset};
use urifs_query::{Dialect, Format, Fuel, Query};

fn by_urifs(source: &str, expression: &str) -> Answer {
    let run = |query: Query| query.run(Format::Xml, source, &Fuel::new(&|| false));
    let Ok(mut hits) = Query::new(Dialect::XPath, expression).and_then(run) else {
        return Answer::Refused;
    };
    let mut nodes = Vec::new();
    for index in 0..hits.count() {
        let (mut locator, mut text) = (String::new(), String::new());
        hits.text(index, usize::MAX, &mut text);
        if hits.span(index).is_none() {
            return Answer::Scalar(text);
        }
        hits.locator(index, &mut locator);
        nodes.push(Node { locator, text });
    }
    Answer::Nodes(nodes)
}

fn by_sxd<'d>(document: &Document<'d>, expression: &str) -> Option<Value<'d>> {
    let mut context = Context::new();
    context.set_namespace("xml", "http://www.w3.org/XML/1998/namespace");
    PREFIXES.iter().for_each(|(prefix, uri)| context.set_namespace(prefix, uri));
    // It panics at a prefix that is not bound.
    let evaluate =
        || Factory::new().build(expression).ok()??.evaluate(&context, document.root()).ok();
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(evaluate)).ok()?
}

/// What must be in the same order. That of an element's attributes is left to each implementation,
/// and `sxd-xpath` gives namespace nodes none.
fn places(nodes: Vec<nodeset::Node>) -> Vec<nodeset::Node> {
    let ordered = nodes.into_iter().filter(|node| node.namespace().is_none());
    ordered.map(|node| node.attribute().and(node.parent()).unwrap_or(node)).collect()
}

fn compare(document: &Document, case: &Case, ours: &Answer) -> Result<(), String> {
    let theirs = by_sxd(document, &case.expression);
    let agrees = match (ours, &theirs) {
        (Answer::Refused, None) => true,
        (Answer::Nodes(ours), Some(Value::Nodeset(theirs))) => {
            let locate = |node: &Node| match by_sxd(document, &node.path())? {
                Value::Nodeset(set) if set.size() == 1 => {
                    set.document_order_first().filter(|found| found.string_value() == node.text)
                }
                _ => None,
            };
            ours.iter().map(locate).collect::<Option<Vec<_>>>().is_some_and(|ours| {
                ours.len() == theirs.size()
                    && ours.iter().all(|node| theirs.contains(*node))
                    && places(ours) == places(theirs.document_order())
            })
        }
        (_, Some(Value::Nodeset(_))) => false,
        (Answer::Scalar(ours), Some(theirs)) => *ours == theirs.string(),
        _ => false,
    };
    if agrees { Ok(()) } else { Err(format!("sxd gives {:.300}", format!("{theirs:?}"))) }
}

/// It reads neither a DTD's declarations nor HTML, so it is not asked about those documents.
#[test]
fn sxd_xpath_agrees_except_where_the_recommendation_is_against_it() {
    let cases = cases::load(&["library.xml", "namespaces.xml"]);
    let agreed = cases::check("sxd", &cases, |case| {
        let source = fs::read_to_string(&case.document).unwrap();
        let package = sxd_document::parser::parse(&source).unwrap();
        let ours = by_urifs(&source, &case.expression);
        let verdict = compare(&package.as_document(), case, &ours);
        (ours, verdict)
    });
    assert!(agreed.len() >= 300);
}
