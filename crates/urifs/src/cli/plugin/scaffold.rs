//! `urifs plugin new`: the `hello` example under another name, with all that it needs to build.

use std::{fs, io::Write, path::Path};

use urifs_scheme::{Cause, Problem, Result, sources::SOURCES};

use crate::{cli::arguments::Language, schemes, wire::VERSION};

macro_rules! example {
    ($folder:literal: $($file:literal),*) => {
        [$(($file, include_str!(concat!("../../../templates/", $folder, "/", $file)))),*]
    };
}

/// Writes the folder `name`, and gives the commands to run next.
pub fn write(name: &str, language: Language) -> Result<Vec<String>> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    if !is_plain || name.len() > 64 {
        return Err(Cause::BadRequest.because(format!(
            "`{name}` cannot be a scheme's name; start with a lower-case letter, then use \
             those, digits and `-`."
        )));
    } else if schemes::built_in()?
        .all()
        .iter()
        .any(|scheme| scheme.manifest.prefixes().any(|prefix| prefix == name))
    {
        return Err(Cause::Exists.because(format!(
            "The built-in scheme `{name}` has that prefix; choose another name."
        )));
    }
    let folder = Path::new(name);
    if folder.symlink_metadata().is_ok()
        && !fs::read_dir(folder).is_ok_and(|mut files| files.next().is_none())
    {
        return Err(Cause::Exists.because(format!(
            "{name} exists and is not an empty folder; choose another name or place."
        )));
    }
    // The example's one path is `/hello` under every name.
    let renamed = |(file, text): (&str, &str)| {
        (
            file.to_owned(),
            text.split("/hello")
                .map(|part| part.replace("hello", name))
                .collect::<Vec<_>>()
                .join("/hello"),
        )
    };
    let files: Vec<(String, String)> = match language {
        Language::C => {
            let own = example!("c": "Makefile", "scheme.c").map(renamed);
            own.into_iter()
                .chain(
                    example!("c": "urifs_scheme.h").map(|(file, text)| (file.into(), text.into())),
                )
                .collect()
        }
        Language::Rust => {
            let own =
                example!("rust": "manifest.toml", "docs/scheme.md", "src/lib.rs").map(renamed);
            let sdk = SOURCES
                .iter()
                .map(|(file, text)| (format!("urifs-scheme/src/{file}"), (*text).to_owned()));
            let build = [
                ("Cargo.toml", package(name)),
                ("urifs-scheme/Cargo.toml", sdk_package()),
                (".gitignore", "/target/\n".into()),
            ];
            own.into_iter()
                .chain(sdk)
                .chain(build.map(|(file, text)| (file.into(), text)))
                .collect()
        }
    };
    for (file, text) in files {
        let path = folder.join(file);
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::File::create_new(&path)?.write_all(text.as_bytes()))
        };
        write().map_err(|error| Problem::io(format_args!("write {}", path.display()), error))?;
    }
    Ok(vec![format!("urifs plugin install {name}"), format!("urifs read {name}://example/hello")])
}

fn package(name: &str) -> String {
    let library = name.replace('-', "_");
    format!(
        r#"[package]
name = "urifs-scheme-{name}"
version = "0.1.0"
edition = "2024"

[lib]
name = "{library}"
crate-type = ["cdylib"]

[dependencies]
urifs-scheme = {{ path = "urifs-scheme" }}

# This makes it build inside another project's folder too.
[workspace]
"#
    )
}

fn sdk_package() -> String {
    format!(
        r#"[package]
name = "urifs-scheme"
version = "{VERSION}"
edition = "2024"
rust-version = "{}"
license = "MIT OR Apache-2.0"

[dependencies]
blake3 = "1.8"
bytes = "1"
percent-encoding = "2"
schemars = "1"
serde = {{ version = "1", features = ["derive", "rc"] }}
serde_json = "1"
toml = "1"
"#,
        env!("CARGO_PKG_RUST_VERSION")
    )
}
