//! The XPath expressions on which urifs is compared with `xmllint` and with `sxd-xpath`.
//!
//! Each document in `data` has a file of cases, with an expression on each line. Lines that are
//! indented by a tab belong to the expression above them:
//!
//! - `xmllint: WHY` or `sxd: WHY` says that this oracle differs. `WHY` starts with the section of the
//!   XPath 1.0 recommendation that is against it, or with `default namespace` for urifs's own rule.
//! - `gives: ANSWER` is the right answer, which must be given wherever `xmllint` differs: a scalar,
//!   the nodes' locators with ` | ` between them, or `refused`.

use std::{fs, path::PathBuf};

/// The prefixes of `namespaces.xml`, which an oracle has to be told.
pub const PREFIXES: [(&str, &str); 3] = [("a", "urn:a"), ("b", "urn:b"), ("c", "urn:c")];

pub struct Case {
    pub document: PathBuf,
    pub expression: String,
    notes: Vec<(String, String)>,
}

#[derive(Debug)]
pub enum Answer {
    Refused,
    Scalar(String),
    Nodes(Vec<Node>),
}

#[derive(Debug)]
pub struct Node {
    pub locator: String,
    pub text: String,
}

impl Node {
    /// The locator for an oracle, which knows neither the document's prefixes nor its default
    /// namespace. The documents spell each namespace in one way.
    pub fn path(&self) -> String {
        let step = |step: &str| {
            let (test, position) = step.split_at(step.find('[').unwrap_or(step.len()));
            match test.strip_prefix('@') {
                _ if test.is_empty() || test.contains('(') || test.contains("::") => step.into(),
                Some(name) => format!("@*[name()='{name}']"),
                None => format!("*[name()='{test}']{position}"),
            }
        };
        self.locator.split('/').map(step).collect::<Vec<_>>().join("/")
    }
}

impl Answer {
    fn spelled(&self) -> String {
        match self {
            Self::Refused => "refused".into(),
            Self::Scalar(text) => text.clone(),
            Self::Nodes(nodes) => {
                nodes.iter().map(|node| &*node.locator).collect::<Vec<_>>().join(" | ")
            }
        }
    }
}

impl Case {
    fn note(&self, key: &str) -> Option<&str> {
        self.notes.iter().find(|note| note.0 == key).map(|note| &*note.1)
    }

    /// What is amiss, given our answer and how the oracle's differs from it.
    fn fault(&self, oracle: &str, ours: &Answer, difference: Option<&str>) -> Option<String> {
        let (spelled, gives) = (ours.spelled(), self.note("gives"));
        let is_cited =
            |why: &str| why.starts_with("section ") || why.starts_with("default namespace");
        Some(match (self.note(oracle), difference) {
            _ if gives.is_some_and(|right| right != spelled) => format!("urifs gives {spelled}"),
            _ if gives.is_none() && self.note("xmllint").is_some() => "it lacks `gives`".into(),
            (None, Some(difference)) => format!("urifs gives {spelled}, but {difference}"),
            (Some(_), None) => format!("{oracle} no longer differs"),
            (Some(why), _) if !is_cited(why) => "it cites nothing".into(),
            _ => return None,
        })
    }
}

pub fn load(documents: &[&str]) -> Vec<Case> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../urifs-query/tests/xpath/data");
    let mut cases = Vec::<Case>::new();
    for document in documents.iter().map(|name| folder.join(name)) {
        let lines = fs::read_to_string(document.with_extension("cases")).unwrap();
        for line in lines.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.strip_prefix('\t').map(|note| note.split_once(": ").unwrap()) {
                Some((key, note)) => {
                    cases.last_mut().unwrap().notes.push((key.into(), note.into()))
                }
                None => cases.push(Case {
                    document: document.clone(),
                    expression: line.into(),
                    notes: Vec::new(),
                }),
            }
        }
    }
    cases
}

/// Fails unless the oracle differs on just the cases that say so. `compare` gives our answer, and
/// what the oracle has instead. The result is the valid expressions on which the two agree.
pub fn check<'c>(
    oracle: &str,
    cases: &'c [Case],
    mut compare: impl FnMut(&Case) -> (Answer, Result<(), String>),
) -> Vec<&'c str> {
    let (mut agreed, mut faults, mut differing) = (Vec::new(), String::new(), 0);
    for case in cases {
        let (ours, verdict) = compare(case);
        match (&ours, &verdict) {
            (_, Err(_)) => differing += 1,
            (Answer::Refused, _) => {}
            _ => agreed.push(&*case.expression),
        }
        if let Some(fault) = case.fault(oracle, &ours, verdict.err().as_deref()) {
            faults += &format!("{}\n\t{fault}\n", case.expression);
        }
    }
    println!(
        "{oracle}: of {} cases, {} agree on a value and {differing} differ",
        cases.len(),
        agreed.len()
    );
    assert!(faults.is_empty(), "\n{faults}");
    agreed
}
