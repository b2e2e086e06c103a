//! The `draft` scheme: stored entries that keep their previous text in a second channel.

use urifs_scheme::{
    Applied, Change, Channel, Child, Context, EditBatch, Entry, Find, Handler, Problem, Result,
};

urifs_scheme::export!(include_str!("../manifest.toml"), include_str!("../docs/scheme.md"), Drafts);

struct Drafts;

impl Handler for Drafts {
    fn find(&self, context: &dyn Context, call: Find) -> Result<Vec<Child>> {
        let length = context.settings()["summary_length"].as_u64().unwrap_or_default();
        let mut children = context.children(&call.path)?;
        for child in &mut children {
            let entry = context.entry(&call.path.join(&child.name))?;
            let Some(body) = entry.as_ref().and_then(|entry| entry.channel("body")) else {
                continue;
            };
            let start = body.content.open()?.range(0..length.saturating_mul(4));
            let start = start.map_err(|error| Problem::io("read a draft", error))?;
            let first = |line: &str| line.chars().take(length as usize).collect();
            child.entry.summary = String::from_utf8_lossy(&start).lines().next().map(first);
        }
        Ok(children)
    }

    fn edit_batch(&self, context: &dyn Context, mut call: EditBatch) -> Result<Applied> {
        let asked = call.changes.len();
        for index in 0..asked {
            let (path, expected) = match &call.changes[index] {
                Change::Splice { path, expected, channel, .. } if channel == "body" => {
                    (path, expected)
                }
                Change::Replace { path, expected, entry }
                    if entry.channel("previous").is_none() =>
                {
                    (path, expected)
                }
                _ => continue,
            };
            let old = context.entry(path)?.and_then(|old| old.channel("body").cloned());
            let channels =
                old.map(|old| Channel::new("previous", old.content)).into_iter().collect();
            let entry = Entry { channels, ..Entry::default() };
            call.changes.push(Change::Replace {
                path: path.clone(),
                expected: expected.clone(),
                entry,
            });
        }
        // The store commits the changes that were asked for and these together.
        let mut applied = context.edit_batch(call)?;
        applied.versions.truncate(asked);
        Ok(applied)
    }
}
