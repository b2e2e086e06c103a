//! Runs conformance cases against anything that answers requests. `spec/conformance/README.md`
//! has their format.

mod expectation;
mod place;
mod values;

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

pub use place::Place;
use place::{Entries, Places};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use values::Bindings;
pub use values::bytes;

/// Gives the result of an operation for a caller: `(caller, op, request)`.
pub type Call<'a> = dyn FnMut(&Value, &str, Value) -> Value + 'a;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Topic {
    #[serde(default)]
    needs: Vec<String>,
    cases: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    name: String,
    /// Whether it names the second place.
    #[serde(skip)]
    pub spans_places: bool,
    #[serde(skip)]
    has_model: bool,
    #[serde(skip)]
    has_rev: bool,
    #[serde(default)]
    needs: Vec<String>,
    /// The schemes that it registers.
    #[serde(default)]
    pub schemes: Vec<Value>,
    #[serde(default)]
    given: Map<String, Value>,
    steps: Vec<Step>,
    then: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Step {
    Request(String, Value, Value),
    Setting(Setting),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Setting {
    As(Map<String, Value>),
    Put(Map<String, Value>),
}

macro_rules! topics {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../cases/", $name, ".json")))),*] };
}

/// The cases for any scheme that can be written.
pub fn built_in() -> Vec<Case> {
    let topics = topics!(
        "anchors" "batches" "channels" "copy" "delete" "edits" "encodings" "find" "globs" "move"
        "names" "paging" "problems" "queries" "scopes" "undo"
    );
    topics.into_iter().flat_map(|(name, json)| parse(name, json)).collect()
}

/// The cases of each JSON file in a folder.
pub fn load(folder: &Path) -> Vec<Case> {
    let files = fs::read_dir(folder).expect("a folder of cases");
    let mut files: Vec<_> = files.map(|file| file.expect("a listing").path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    let topic = |file: &Path| {
        parse(
            &file.file_stem().unwrap_or_default().to_string_lossy(),
            &fs::read_to_string(file).expect("a readable file"),
        )
    };
    files.iter().flat_map(|file| topic(file)).collect()
}

fn parse(title: &str, json: &str) -> Vec<Case> {
    let topic: Topic =
        serde_json::from_str(json).unwrap_or_else(|error| panic!("{title}: {error}"));
    let case = |(name, source): (String, Value)| {
        let (name, text) = (format!("{title}: {name}"), source.to_string());
        let mut case: Case =
            serde_json::from_value(source).unwrap_or_else(|error| panic!("{name}: {error}"));
        case.needs.extend_from_slice(&topic.needs);
        Case {
            name,
            spans_places: text.contains("\"^/"),
            has_model: text.contains(r#""tier":"model""#),
            has_rev: text.contains(r#""rev""#) || text.contains(r#""next":"=>"#),
            ..case
        }
    };
    topic.cases.into_iter().map(case).collect()
}

/// Each case's name, and what went wrong in it. `CASE=text` keeps those with that text in their name.
pub fn run_all(
    cases: &[Case],
    mut run: impl FnMut(&Case) -> Result<(), String>,
) -> Vec<(String, Result<(), String>)> {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let outcome = |case: &Case| {
        let outcome = catch_unwind(AssertUnwindSafe(|| run(case)));
        let why = |panic: Box<dyn std::any::Any + Send>| {
            panic.downcast::<String>().map_or("it panicked".into(), |why| values::brief(&why))
        };
        (case.name.clone(), outcome.unwrap_or_else(|panic| Err(why(panic))))
    };
    cases.iter().filter(|case| case.name.contains(&wanted)).map(outcome).collect()
}

/// Runs every case, and then panics with all that failed.
pub fn check_all(cases: &[Case], run: impl FnMut(&Case) -> Result<(), String>) {
    assert!(!cases.is_empty(), "there are no cases");
    let failures: Vec<_> = run_all(cases, run)
        .into_iter()
        .filter_map(|(name, outcome)| Some(format!("{name}\n    {}", outcome.err()?)))
        .collect();
    let (failed, all) = (failures.len(), cases.len());
    assert!(failed == 0, "{failed} of {all} cases failed:\n\n{}\n", failures.join("\n\n"));
}

impl Case {
    /// Whether a scheme with this manifest has each trait that the case needs.
    pub fn suits(&self, manifest: &Value) -> bool {
        let has = |field: &str| manifest[field] == true;
        let serves_models = has("model_visible")
            && manifest["writable_by"]
                .as_array()
                .is_some_and(|tiers| tiers.contains(&"model".into()));
        (has("line_anchors") || has("text_edit_scopes") || !self.has_rev)
            && (serves_models || !self.has_model)
            && self.needs.iter().all(|need| has(need))
    }

    /// `places` stand for `~/` and `^/`, and are empty. `root` holds those that are local folders.
    pub fn run(&self, root: &Path, places: &[Place], call: &mut Call) -> Result<(), String> {
        let mut bindings = Bindings::new(places);
        let mut caller = json!({
            "tier": "client",
            "folder": null,
            "umask": 0o22,
            "roots": [{"name": "w", "path": root, "access": "rw"}],
            "notebooks": places.iter().filter_map(Place::notebook).collect::<Vec<_>>(),
        });
        let places = Places { all: places, root, owner: caller.clone() };
        let mut entries = Entries::parse(&self.given);
        places.put(&entries, call);
        for (step, number) in self.steps.iter().zip(1..) {
            match step {
                Step::Setting(Setting::As(fields)) => {
                    fields.iter().for_each(|(name, value)| caller[name] = value.clone());
                }
                Step::Setting(Setting::Put(written)) => {
                    places.put(&Entries::parse(written), call);
                    entries = places.entries(call);
                }
                Step::Request(op, request, expected) => {
                    let request = bindings.fill(request);
                    let result = call(&caller, op, request.clone());
                    let failed = |why| {
                        let [request, result] = [&request, &result].map(values::brief);
                        format!("step {number}, {op} {request}\n    {why}\n    in {result}")
                    };
                    expectation::check(expected, &result, &mut bindings).map_err(failed)?;
                    let before = std::mem::replace(&mut entries, places.entries(call));
                    if !may_change(op, &request, &result) {
                        entries.equal(&before).map_err(failed)?;
                    }
                }
            }
        }
        let expected = Entries::parse(self.then.as_ref().unwrap_or(&self.given));
        entries.equal(&expected).map_err(|why| format!("afterwards, {why}"))
    }
}

fn may_change(op: &str, request: &Value, result: &Value) -> bool {
    // A MOVE that cannot tell what is left of its source keeps the destination, and says so.
    let kept = result["detail"].as_str().is_some_and(|detail| detail.ends_with("was kept."));
    let landed = result["status"] == 200 || result["status"] == 201 || kept;
    landed && !matches!(op, "read" | "find") && request["dry_run"] != true
}
