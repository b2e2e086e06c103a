//! `urifs plugin` and `urifs schemes`. They work on the shelf itself; the daemon sees each change at
//! its next request.

mod build;
mod check;
mod scaffold;

use serde_json::{Value, json};
use urifs_plugin::{Library, Plugin, Shelf};
use urifs_scheme::{Manifest, Problem, Result};

use super::{arguments::PluginCommand, print};
use crate::{
    caller,
    config::Configs,
    home::Home,
    schemes::{self, Schemes},
    view::{complaint, printable},
    wire::Ending,
};

/// Prints a command's result in one of its two forms.
fn report(json: bool, mut value: Value, text: &str) -> Result<Ending> {
    value
        .as_object_mut()
        .into_iter()
        .for_each(|members| drop(members.shift_insert(0, "status".into(), 200.into())));
    let text = if json {
        format!("{value}\n")
    } else {
        text.lines().map(|line| format!("{}\n", printable(line))).collect()
    };
    print(text.as_bytes()).map(|()| Ending::default())
}

pub fn run(command: PluginCommand, json: bool) -> Result<Ending> {
    let shelf = || Home::from_environment().map(|home| home.shelf());
    let did = |deed: &str, name: &str| {
        report(json, json!({"name": name, "action": deed}), &format!("{deed} {name}"))
    };
    match command {
        PluginCommand::Host => urifs_plugin::host()
            .map(|()| Ending::default())
            .map_err(|error| Problem::io("host a library", error)),
        PluginCommand::New { name, lang } => {
            let next = scaffold::write(&name, lang)?;
            report(
                json,
                json!({"name": name, "action": "created"}),
                &format!("created {name}/; next:\n  {}", next.join("\n  ")),
            )
        }
        PluginCommand::Inspect { library } => {
            let Library { manifest, written, .. } = Library::open(&library)?;
            let text = format!("{}\n\n{}", written.trim_end(), manifest.documentation);
            report(
                json,
                json!({"manifest": manifest, "documentation": manifest.documentation}),
                &text,
            )
        }
        PluginCommand::Check { library } => {
            check::run(&Library::open(&build::library_of(&library)?)?, json)
        }
        PluginCommand::Install { library, yes } => {
            let library = Library::open(&build::library_of(&library)?)?;
            if !json {
                report(json, Value::Null, &describe(&library.manifest))?;
            }
            let deed = if install(&shelf()?, &library, yes)? { "upgraded" } else { "installed" };
            let name = &library.manifest.name;
            report(
                json,
                json!({"name": name, "action": deed, "manifest": library.manifest}),
                &format!("{deed} {name}; see docs://schemes/{name}.md"),
            )
        }
        PluginCommand::Enable { name } => {
            shelf()?.set_enabled(&name, true).and_then(|()| did("enabled", &name))
        }
        PluginCommand::Disable { name } => {
            shelf()?.set_enabled(&name, false).and_then(|()| did("disabled", &name))
        }
        PluginCommand::Remove { name } => {
            shelf()?.remove(&name).and_then(|()| did("removed", &name))
        }
        PluginCommand::List => list(json),
    }
}

/// Installs a library beside the built-in schemes, and says whether it was an upgrade.
fn install(shelf: &Shelf, library: &Library, may_widen: bool) -> Result<bool> {
    let built_in = schemes::built_in()?;
    let manifests: Vec<_> = built_in.all().iter().map(|scheme| &*scheme.manifest).collect();
    shelf.install(library, &manifests, may_widen)
}

/// What the user consents to.
fn describe(manifest: &Manifest) -> String {
    let list = |items: Vec<String>| if items.is_empty() { "none".into() } else { items.join(", ") };
    let mut lines = vec![
        format!(
            "{} {} (scheme API {}): {}",
            manifest.name,
            manifest.version,
            manifest.api,
            manifest.summary()
        ),
        format!("  prefixes: {}", list(manifest.prefixes().map(String::from).collect())),
        format!("  channels: {}", list(manifest.channel_names().map(String::from).collect())),
        format!(
            "  writable by: {}",
            list(
                manifest
                    .writable_by
                    .iter()
                    .map(|tier| format!("{tier:?}").to_lowercase())
                    .collect()
            )
        ),
        format!("  visible to models: {}", if manifest.model_visible { "yes" } else { "no" }),
        format!("  settings: {}", list(manifest.config.keys().cloned().collect())),
        format!(
            "  capabilities:{}",
            if manifest.capabilities.all().next().is_none() { " none" } else { "" }
        ),
    ];
    lines.extend(
        manifest
            .capabilities
            .all()
            .map(|(verb, need)| format!("    {verb} {}: {}", need.name, need.reason)),
    );
    lines.push("It runs with your rights: installing a library is trusting it.".into());
    // Its own words must not be able to pass for further lines.
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

fn list(json: bool) -> Result<Ending> {
    let home = Home::from_environment()?;
    let (registry, rules) =
        (Schemes::new(home.shelf())?.current(), Configs::default().current(&home)?.rules);
    let variables = caller::variables(&home)?;
    let row = |Plugin { name, path, checksum, enabled, prefixes, library }: Plugin| {
        let refused = prefixes.iter().find_map(|prefix| registry.unavailable.get(prefix).cloned());
        let settings = |library: &Library| {
            urifs_engine::settings(&library.manifest, rules.schemes.get(&name), &variables).err()
        };
        let (state, reason) = match &library {
            Err(why) => {
                (if checksum.is_some() { "broken" } else { "not installed" }, Some(why.clone()))
            }
            Ok(_) if !enabled => ("disabled", None),
            Ok(_) if refused.is_some() => ("broken", refused),
            Ok(library) => settings(library)
                .map_or(("enabled", None), |problem| ("misconfigured", Some(problem.detail))),
        };
        let version = library.ok().map(|library| library.manifest.version);
        json!({
            "name": name,
            "version": version,
            "state": state,
            "reason": reason,
            "path": path.to_string_lossy(),
            "checksum": checksum,
        })
    };
    let rows: Vec<_> = home.shelf().all()?.into_iter().map(row).collect();
    let text = table(&rows, &["name", "version", "state", "reason"]);
    report(json, json!({"plugins": rows}), &text)
}

pub fn schemes(json: bool) -> Result<Ending> {
    let registry = Schemes::new(Home::from_environment()?.shelf())?.current();
    let row = |scheme: &std::sync::Arc<urifs_engine::Registered>| {
        let mut row = json!(scheme.manifest);
        row["origin"] = if scheme.is_outside { "plugin" } else { "built-in" }.into();
        row["summary"] = scheme.manifest.summary().into();
        row
    };
    let rows: Vec<_> = registry.all().iter().map(row).collect();
    let text = table(&rows, &["name", "version", "origin", "summary"]);
    report(json, json!({"schemes": rows}), &text)?;
    Ok(registry
        .fault
        .as_deref()
        .map(|fault| Ending { exit: 2, stderr: complaint(fault), image: None })
        .unwrap_or_default())
}

fn table(rows: &[Value], columns: &[&str]) -> String {
    let cell = |row: &Value, column: &str| {
        printable(row[column].as_str().unwrap_or_default()).into_owned()
    };
    let width = |column: &str| {
        rows.iter().map(|row| cell(row, column).chars().count()).max().unwrap_or_default()
    };
    let line = |row| {
        columns
            .iter()
            .map(|column| format!("{:1$}  ", cell(row, column), width(column).min(40)))
            .collect::<String>()
    };
    rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect()
}
