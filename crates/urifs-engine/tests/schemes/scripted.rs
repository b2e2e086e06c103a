//! A scheme that a case describes. Its handler stores entries, and does what the case adds to that.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU32, Ordering},
};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use urifs_conformance as cases;
use urifs_scheme::{
    Applied, Cause, Change, Channel, Child, Content, Context, EditBatch, Entry, Find, Handler,
    Kind, Prepare, Result, Scheme,
};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Scripted {
    /// Fields that replace those of a minimal manifest; `null` leaves one out.
    manifest: Map<String, Value>,
    documentation: Option<String>,
    /// Entries of the top folder, by name.
    serves: BTreeMap<String, Served>,
    /// The kinds of change that fail, each with its cause.
    refuses: BTreeMap<String, Cause>,
    /// Its receipts are empty, and it changes nothing.
    feigns: bool,
    #[serde(skip)]
    calls: AtomicU32,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Served {
    /// Each channel's content.
    Channels(Map<String, Value>),
    /// A body with its mimetype.
    Typed(String, Value),
    Link(String),
    /// How often it has been prepared.
    Calls,
    /// The value of one of the caller's variables, or nothing.
    Variable(String),
    /// Content by reference, with no version.
    Unversioned,
}

pub fn scheme(description: &Value) -> Scheme {
    let scripted: Scripted = serde_json::from_value(description.clone()).unwrap();
    let minimal = [("name", json!("x")), ("version", json!("1.0.0")), ("api", json!("1.0"))];
    let mut manifest = Map::from_iter(minimal.map(|(name, value)| (name.into(), value)));
    manifest.extend(scripted.manifest.clone());
    manifest.retain(|_, value| !value.is_null());
    let page = scripted.documentation.as_deref().unwrap_or("## Summary\n\nUnder test.\n");
    Scheme::new(toml::to_string(&manifest).unwrap().leak(), page.to_owned().leak(), scripted)
}

impl Scripted {
    fn entry(&self, context: &dyn Context, served: &Served) -> Entry {
        let with = |channels| Entry { channels, ..Entry::default() };
        match served {
            Served::Channels(channels) => with(
                (channels.iter())
                    .map(|(name, content)| Channel::new(name.clone(), cases::bytes(content)))
                    .collect(),
            ),
            Served::Typed(mimetype, content) => with(vec![Channel {
                mimetype: Some(mimetype.clone()),
                ..Channel::new("body", cases::bytes(content))
            }]),
            Served::Link(target) => Entry {
                kind: Kind::Link { target: target.clone().into(), to_folder: false },
                ..Entry::default()
            },
            Served::Calls => {
                Entry::body((self.calls.fetch_add(1, Ordering::Relaxed) + 1).to_string())
            }
            Served::Variable(name) => {
                Entry::body(context.variable(name).unwrap_or_default().into_encoded_bytes())
            }
            Served::Unversioned => {
                with(vec![Channel::new("body", Content::deferred(|| Content::from("").open()))])
            }
        }
    }
}

impl Handler for Scripted {
    fn prepare(&self, context: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
        if call.path.is_top() && !self.serves.is_empty() {
            return Ok(Some(Entry::folder()));
        }
        match call.path.as_str().and_then(|path| self.serves.get(&path[1..])) {
            Some(served) => Ok(Some(self.entry(context, served))),
            None => context.entry(&call.path),
        }
    }

    fn find(&self, context: &dyn Context, call: Find) -> Result<Vec<Child>> {
        let served = self.serves.iter().filter(|_| call.path.is_top());
        let served = served.map(|(name, it)| Child::new(name.clone(), self.entry(context, it)));
        Ok(served.chain(context.children(&call.path)?).collect())
    }

    fn edit_batch(&self, context: &dyn Context, call: EditBatch) -> Result<Applied> {
        let kind = |change: &Change| match change {
            Change::Create { .. } | Change::MakeFolder { .. } => "create",
            Change::Splice { .. } => "splice",
            Change::Replace { .. } => "replace",
            Change::Remove { .. } => "remove",
            Change::Rename { .. } => "rename",
        };
        match call.changes.iter().find_map(|change| self.refuses.get(kind(change))) {
            Some(cause) => Err(cause.because("The handler refuses.")),
            None if self.feigns => Ok(Applied::default()),
            None => context.edit_batch(call),
        }
    }
}
