//! A scheme's settings: what the user wrote, checked against its manifest, with defaults and secrets.

use std::{collections::BTreeMap, time::Duration};

use serde_json::Value;
use urifs_api::near_names;
use urifs_scheme::{Cause, Manifest, Reader, Result, Settings};
use urifs_text::Text;

/// A setting of every scheme, which is the engine's own.
const TIMEOUT: &str = "timeout_seconds";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_SECRET: u64 = 64 << 10;

/// The settings, and how long a call may take. No problem quotes a value, which could be a secret.
pub fn settings(
    manifest: &Manifest,
    written: Option<&Settings>,
    variables: &BTreeMap<String, String>,
) -> Result<(Settings, Duration)> {
    let scheme = &manifest.name;
    let fault = |name: &str, why: &str| {
        Cause::BadConfig
            .because(format!("`{name}` under `[schemes.{scheme}]` in config.toml {why}."))
    };
    let mut names = written.into_iter().flat_map(Settings::keys);
    if let Some(unknown) =
        names.find(|name| *name != TIMEOUT && !manifest.config.contains_key(*name))
    {
        let known: Vec<_> = manifest.config.keys().map(String::as_str).chain([TIMEOUT]).collect();
        return Err(fault(unknown, &format!("is no setting; there are {}", known.join(", ")))
            .with("near", near_names(unknown, known)));
    }
    let given = |name: &str| written.and_then(|written| written.get(name));
    let timeout = given(TIMEOUT).map_or(Ok(DEFAULT_TIMEOUT), |seconds| {
        let seconds = seconds.as_f64().filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
        seconds
            .map(Duration::from_secs_f64)
            .ok_or_else(|| fault(TIMEOUT, "must be a number above 0, up to 86400"))
    })?;

    let mut settings = Settings::new();
    for (name, setting) in &manifest.config {
        let variable = manifest.variable_for(name);
        let ways = format!("set `{variable}`, or write `{name} = {{ file = \"PATH\" }}`");
        let value = match (
            given(name),
            variables.get(&variable).filter(|value| setting.secret && !value.is_empty()),
        ) {
            (Some(value), _) if setting.secret && !value["file"].is_string() => {
                return Err(fault(
                    name,
                    &format!("is a secret, which does not belong there; {ways}"),
                ));
            }
            (_, Some(secret)) => Some(secret.clone().into()),
            (Some(value), None) if setting.secret => Some(
                secret_in(value["file"].as_str().unwrap_or_default())
                    .map_err(|why| fault(name, &why))?,
            ),
            (Some(value), None) if !setting.r#type.admits(value) => {
                return Err(fault(
                    name,
                    &format!("must be of the type {:?}", setting.r#type).to_lowercase(),
                ));
            }
            (value, None) => value.or(setting.default.as_ref()).cloned(),
        };
        match value {
            Some(value) => drop(settings.insert(name.clone(), value)),
            None if setting.required && setting.secret => {
                return Err(fault(name, &format!("is required; {ways}")));
            }
            None if setting.required => return Err(fault(name, "is required")),
            None => {}
        }
    }
    Ok((settings, timeout))
}

fn secret_in(path: &str) -> Result<Value, String> {
    let read = || match std::fs::metadata(path)?.is_file() {
        true => Reader::new(std::fs::File::open(path)?).range(0..LARGEST_SECRET + 1),
        false => Err(std::io::ErrorKind::InvalidInput.into()),
    };
    let bytes = read()
        .map_err(|error: std::io::Error| format!("names {path}, which cannot be read: {error}"))?;
    let text = Text::decode(&bytes, None)
        .filter(|text| !text.as_str().trim().is_empty() && bytes.len() as u64 <= LARGEST_SECRET);
    Ok(text
        .ok_or_else(|| format!("names {path}, which must hold up to 64 KiB of text"))?
        .as_str()
        .trim()
        .into())
}
