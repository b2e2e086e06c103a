//! What `spec/` publishes beside the cases is what the code does.

use std::{fs, path::PathBuf};

use serde_json::Value;
use urifs_api::Op;
use urifs_scheme::{Cause, Manifest};

fn spec(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../spec").join(name)
}

#[test]
fn the_schemas_are_those_of_the_types() {
    let requests = Op::ALL.map(|op| (op.name(), op.schema()));
    for (name, schema) in
        requests.into_iter().chain([("manifest", schemars::schema_for!(Manifest).into())])
    {
        let path = spec(&format!("schemas/{name}.json"));
        if std::env::var_os("WRITE_SCHEMAS").is_some() {
            fs::write(&path, format!("{schema:#}\n")).unwrap();
        }
        let published: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert!(
            published == schema,
            "{name}.json is out of date; run this test with WRITE_SCHEMAS=1"
        );
    }
}

#[test]
fn the_table_of_problems_has_each_cause_with_its_status() {
    let page = fs::read_to_string(spec("problems.md")).unwrap();
    let cells =
        page.lines().map(|line| line.split(['|', '`', ' ']).filter(|cell| !cell.is_empty()));
    let listed: Vec<_> =
        cells.filter_map(|mut cells| cells.next()?.parse::<u16>().ok().zip(cells.next())).collect();
    assert_eq!(
        listed,
        Cause::ALL.iter().map(|cause| (cause.status(), cause.slug())).collect::<Vec<_>>()
    );
}

#[test]
fn every_case_is_built_into_the_binary() {
    assert_eq!(
        urifs_conformance::built_in().len(),
        urifs_conformance::load(&spec("conformance")).len()
    );
}
