//! Builds a scheme's folder, and finds the library that came of it.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use urifs_plugin::Library;
use urifs_scheme::{Cause, Problem, Result};

/// `path` itself, unless it is a folder.
pub fn library_of(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    let (shown, manifest) = (path.display(), path.join("Cargo.toml").canonicalize());
    let mut built: Vec<PathBuf> = if let Ok(manifest) = manifest {
        let output = run(
            Command::new("cargo")
                .args(["build", "--release", "--message-format=json-render-diagnostics"])
                .stdout(Stdio::piped()),
            path,
        )?;
        let messages = serde_json::Deserializer::from_slice(&output).into_iter::<Value>().flatten();
        let own = messages.filter(|message| {
            message["manifest_path"].as_str().is_some_and(|path| Path::new(path) == manifest)
        });
        own.filter_map(|message| {
            serde_json::from_value::<Vec<PathBuf>>(message["filenames"].clone()).ok()
        })
        .flatten()
        .collect()
    } else if path.join("Makefile").exists() {
        run(Command::new("make").stdout(io::stderr()), path)?;
        fs::read_dir(path).into_iter().flatten().flatten().map(|file| file.path()).collect()
    } else {
        return Err(Cause::BadRequest.because(format!(
            "{shown} has no Cargo.toml or Makefile; give a library, or a folder that `urifs \
             plugin new` made."
        )));
    };
    built.retain(|file| {
        file.extension().is_some_and(|extension| extension == "so" || extension == "dylib")
    });
    if built.len() > 1 {
        built.retain(|file| Library::open(file).is_ok());
    }
    match &built[..] {
        [only] => Ok(only.clone()),
        _ => Err(Cause::BadRequest.because(format!(
            "Building {shown} made {} libraries, not one; a crate needs `crate-type = \
             [\"cdylib\"]`.",
            built.len()
        ))),
    }
}

fn run(command: &mut Command, folder: &Path) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| Problem::io(format_args!("run `{program}`"), error))?;
    let failed = || {
        Cause::Failed
            .because(format!("`{program}` failed in {}; its messages are above.", folder.display()))
    };
    output.status.success().then_some(output.stdout).ok_or_else(failed)
}
