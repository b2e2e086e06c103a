//! Runs the cases of `spec/conformance` on the real binary, over HTTP, against each writable scheme
//! and each pair of them.

mod published;

use serde_json::{Value, json};
use urifs_conformance::{self as cases, Place};
use urifs_scheme::{Authority, Manifest};
use urifs_test_support::{World, library};

/// Runs the cases that have as many places as there are schemes.
fn conforms(schemes: &[&str]) {
    let world = World::new(env!("CARGO_BIN_EXE_urifs"));
    if schemes.contains(&"memo") {
        assert_eq!(world.cli(&["plugin", "install", &library("memo")]).code, Some(0));
    }
    let listed = world.cli(&["schemes", "--json"]).json();
    let manifest = |name: &&str| -> Manifest {
        let mut row = listed["schemes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["name"] == *name)
            .unwrap()
            .clone();
        row.as_object_mut().unwrap().retain(|field, _| field != "origin" && field != "summary");
        serde_json::from_value(row).unwrap()
    };
    let manifests: Vec<_> = schemes.iter().map(manifest).collect();
    let mut cases = cases::built_in();
    cases.retain(|case| {
        case.spans_places == (schemes.len() == 2)
            && manifests.iter().all(|manifest| case.suits(&json!(manifest)))
    });

    let mut http = world.http();
    let mut call = |caller: &Value, op: &str, request| {
        http.caller = Some(caller.clone());
        http.call(op, request)
    };
    let mut names = (1..).map(|number| format!("place{number}"));
    cases::check_all(&cases, |case| {
        let place = |(manifest, name): (&Manifest, String)| match manifest.authority {
            Authority::Root => Place::folder(world.work.join(name)),
            _ => Place::authority(&manifest.name, &name),
        };
        let places: Vec<_> = manifests.iter().zip(&mut names).map(place).collect();
        case.run(&world.work, &places, &mut call)
    });
}

#[test]
fn files_conform() {
    conforms(&["file"]);
}

#[test]
fn notes_conform() {
    conforms(&["note"]);
}

#[test]
fn files_with_files_conform() {
    conforms(&["file", "file"]);
}

#[test]
fn files_with_notes_conform() {
    conforms(&["file", "note"]);
}

#[test]
fn notes_with_files_conform() {
    conforms(&["note", "file"]);
}

#[test]
fn notes_with_notes_conform() {
    conforms(&["note", "note"]);
}

#[test]
fn notes_as_a_library_conform() {
    conforms(&["memo"]);
}

#[test]
fn notes_as_a_library_conform_with_files_and_with_themselves() {
    [["memo", "memo"], ["file", "memo"], ["memo", "file"]].iter().for_each(|pair| conforms(pair));
}
