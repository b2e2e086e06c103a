//! `urifs plugin check`: runs a library on an engine and a store of its own, through the
//! conformance cases that its manifest calls for.

use serde_json::{Value, json};
use urifs_api::ProblemReport;
use urifs_conformance::{Call, Place};
use urifs_plugin::Library;
use urifs_scheme::{Category, Manifest, Problem, Result, Tier};

use crate::{
    caller,
    home::{self, Home},
    service::{Job, Service},
    view,
    wire::Ending,
};

/// How many entries of a listing are read, if the manifest has no examples.
const SAMPLED: usize = 5;

pub fn run(library: &Library, json: bool) -> Result<Ending> {
    let (manifest, own) = (&library.manifest, Home::from_environment()?);
    let scratch =
        tempfile::tempdir().map_err(|error| Problem::io("make a scratch folder", error))?;
    let top = home::real(scratch.path());
    // The user's settings apply, and nothing else of theirs.
    let home =
        Home { whole: None, config: own.config, state: top.join("state"), run: top.join("run") };
    super::install(&home.shelf(), library, true)?;
    let (service, owner) =
        (Service::new(home.clone(), false)?, caller::this_process(&home, &[] as &[&str])?);
    let mut call = |caller: &Value, op: &str, request: Value| {
        let mut caller = serde_json::from_value(caller.clone()).unwrap_or_else(|_| owner.clone());
        caller.variables.clone_from(&owner.variables);
        let op = match op.parse() {
            Ok(op) => op,
            Err(problem) => return json!(ProblemReport::new(&problem, &view::new_instance())),
        };
        let (job, mut output) = (
            Job { op, request: request.to_string().into(), caller, home: home.clone(), view: None },
            Vec::new(),
        );
        let outcome = service.run(&job, std::sync::Arc::new(()), |_, _| true, &mut |bytes| {
            output.extend(bytes);
            Ok(())
        });
        output.extend(service.or_problem(&job, outcome).stdout);
        serde_json::from_slice(&output).unwrap_or_default()
    };
    // A case that goes wrong says why in the report.
    std::panic::set_hook(Box::new(|_| {}));

    let work = top.join("work");
    std::fs::create_dir(work.as_path())
        .map_err(|error| Problem::io("make a scratch folder", error))?;
    let mut results = reading(manifest, &work.to_string(), &mut call);
    if manifest.category == Category::Data
        && manifest.writable_by.contains(&Tier::Client)
        && results.iter().all(|(_, result)| result.is_ok())
    {
        let mut authorities =
            (1..).map(|number| format!("urifs-check-{}-{number}", std::process::id()));
        let mut cases = urifs_conformance::built_in();
        cases.retain(|case| case.suits(&json!(manifest)));
        results.extend(urifs_conformance::run_all(&cases, |case| {
            let places = authorities
                .by_ref()
                .take(1 + usize::from(case.spans_places))
                .map(|name| Place::authority(&manifest.name, &name));
            let places: Vec<_> = places.collect();
            let outcome = case.run(work.as_path(), &places, &mut call);
            places.iter().for_each(|place| {
                drop(call(&Value::Null, "delete", json!({"uri": place.uri, "recursive": true})))
            });
            outcome
        }));
    }

    let failures: Vec<_> = results
        .iter()
        .filter_map(|(name, result)| Some(format!("{name}\n    {}", result.as_ref().err()?)))
        .collect();
    let passed = results.len() - failures.len();
    let text = failures.iter().map(|failure| format!("FAILED {failure}\n")).collect::<String>()
        + &format!("{}: {passed} passed, {} failed", manifest.name, failures.len());
    super::report(
        json,
        json!({"name": manifest.name, "passed": passed, "failures": failures}),
        &text,
    )?;
    Ok(Ending { exit: if failures.is_empty() { 0 } else { 2 }, ..Ending::default() })
}

/// The cases for any scheme: it starts, and what it already has can be read in every way.
fn reading(manifest: &Manifest, work: &str, call: &mut Call) -> Vec<(String, Result<(), String>)> {
    let mut call = |op: &str, request| call(&Value::Null, op, request);
    let mut results = Vec::new();
    let mut expect = |name: String, result: &Value, holds: bool| {
        results.push((
            name,
            if holds {
                Ok(())
            } else {
                Err(format!("It gave {}", urifs_api::clip(&result.to_string(), 0, 600)))
            },
        ));
    };
    let name = &manifest.name;
    let missing = call("read", json!({"uri": format!("{name}://urifs-check/no/such/entry")}));
    expect(
        "a path that may not exist is answered, not failed".into(),
        &missing,
        missing["status"].as_u64().is_some_and(|status| status < 500)
            && !missing["type"].as_str().is_some_and(|cause| cause.ends_with("bad-config")),
    );
    if manifest.category == Category::Control {
        return results;
    }
    let authorities = call("find", json!({"uri": format!("{name}://")}));
    expect("its authorities are listed".into(), &authorities, authorities["status"] == 200);
    let mut uris = manifest.examples.clone();
    for authority in authorities["rows"].as_array().into_iter().flatten().take(if uris.is_empty() {
        SAMPLED
    } else {
        0
    }) {
        let listing =
            call("find", json!({"uri": authority["uri"], "page": format!("1,{SAMPLED}")}));
        expect(format!("{} is listed", authority["uri"]), &listing, listing["status"] == 200);
        let entries =
            listing["rows"].as_array().into_iter().flatten().filter(|row| row["kind"] == "entry");
        uris.extend(entries.filter_map(|row| row["uri"].as_str().map(String::from)));
    }
    for (index, uri) in uris.iter().enumerate() {
        let (whole, copy) =
            (call("read", json!({"uri": uri})), format!("file://{work}/copy{index}"));
        expect(format!("{uri} is read"), &whole, whole["status"] == 200);
        if whole["status"] != 200 || whole["rows"].is_array() {
            continue;
        }
        let copied = call("copy", json!({"from": uri, "to": copy}));
        expect(format!("{uri} is copied to a file"), &copied, copied["status"] == 201);
        let (first, found) = (
            call("read", json!({"uri": uri, "scope": "1,1"})),
            call("find", json!({"uri": uri, "pattern": "^"})),
        );
        expect(format!("{uri} takes a scope"), &first, first["status"] == 200);
        expect(
            format!("{uri} is searched"),
            &found,
            found["status"] == 200 && found["skipped"]["unreadable"] == 0,
        );
    }
    results
}
