//! The workspace's schemes that are dynamic libraries, built on demand.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
    sync::OnceLock,
};

use serde_json::Value;

const PACKAGES: [&str; 4] =
    ["urifs-scheme-hello", "urifs-scheme-draft", "urifs-test-memo", "urifs-test-probe"];

/// The library of the scheme `name`, in the profile of the program that asks.
pub fn library(name: &str) -> String {
    static BUILT: OnceLock<Vec<PathBuf>> = OnceLock::new();
    let built = BUILT.get_or_init(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["build", "--message-format=json-render-diagnostics"])
            .args(PACKAGES.iter().flat_map(|package| ["-p", package]));
        cargo
            .args((!cfg!(debug_assertions)).then_some("--release"))
            .current_dir(env!("CARGO_MANIFEST_DIR"));
        let output = cargo.stdin(Stdio::null()).output().expect("cargo runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let messages =
            serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
        let libraries = messages.filter(|message| message["target"]["kind"][0] == "cdylib");
        libraries
            .filter_map(|message| message["filenames"][0].as_str().map(PathBuf::from))
            .collect()
    });
    let path = built
        .iter()
        .find(|path| path.file_stem().is_some_and(|stem| *stem == *format!("lib{name}")));
    path.expect("a library of that name").to_string_lossy().into()
}
