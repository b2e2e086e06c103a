//! Runs the cases of `spec/conformance` on the real binary, over HTTP, against each writable scheme
//! and each pair of them.

mod published;

use std::path::Path;

use serde_json::{Value, json};
use urifs_scheme::{Authority, Manifest, Scheme};
use urifs_scheme_file::scheme as file;
use urifs_scheme_note::scheme as note;
use urifs_test_support::{
    World,
    cases::{self, Place},
};

/// Runs the cases that have as many places as there are schemes.
fn conforms(schemes: &[Scheme]) {
    let manifests: Vec<_> = (schemes.iter())
        .map(|scheme| Manifest::parse(scheme.manifest, scheme.documentation).unwrap())
        .collect();
    let mut cases =
        cases::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../spec/conformance"));
    cases.retain(|case| {
        case.spans_places == (schemes.len() == 2)
            && manifests.iter().all(|manifest| case.suits(&json!(manifest)))
    });

    let world = World::new(env!("CARGO_BIN_EXE_urifs"));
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
    conforms(&[file()]);
}

#[test]
fn notes_conform() {
    conforms(&[note()]);
}

#[test]
fn files_with_files_conform() {
    conforms(&[file(), file()]);
}

#[test]
fn files_with_notes_conform() {
    conforms(&[file(), note()]);
}

#[test]
fn notes_with_files_conform() {
    conforms(&[note(), file()]);
}

#[test]
fn notes_with_notes_conform() {
    conforms(&[note(), note()]);
}
