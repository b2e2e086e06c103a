//! The engine and the SQLite store with schemes that exist only here: what each manifest field
//! does, and what becomes of a handler that fails or lies.

mod host;
mod lifecycle;
mod results;
mod scripted;

use std::path::Path;

use urifs_conformance::{self as cases, Place};

use crate::host::Host;

fn check(folder: &str) {
    let cases = cases::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    cases::check_all(&cases, |case| {
        let host = Host::new(case.schemes.iter().map(scripted::scheme));
        let places = [Place::folder(host.root.join("place"))];
        case.run(&host.root, &places, &mut |caller, op, request| host.call(caller, op, request))
    });
}

#[test]
fn each_manifest_field_has_its_effect() {
    check("../../spec/conformance/manifest");
}

#[test]
fn a_handler_that_fails_or_lies_loses_nothing() {
    check("tests/schemes");
}
