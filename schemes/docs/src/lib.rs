//! The `docs` scheme: the built-in manual, the contract, and each scheme's reference page.

use urifs_scheme::{Bytes, Child, Context, Entry, Find, Handler, Prepare, Result, Scheme, summary};

/// Each page's file name and text.
const MANUAL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/manual.rs"));
const SPEC: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/spec.rs"));
const COLLECTIONS: [(&str, &str); 3] = [
    ("schemes", "The reference page of each scheme."),
    ("spec", "The contract: every field, rule and failure."),
    ("urifs", "The manual of urifs."),
];

pub fn scheme() -> Scheme {
    Scheme::new(include_str!("../manifest.toml"), include_str!("../docs/docs.md"), Docs)
}

struct Docs;

impl Handler for Docs {
    fn prepare(&self, context: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
        let Some(pages) = pages(context) else {
            return Ok(None);
        };
        Ok(match &call.path.as_bytes()[1..] {
            [] => Some(Entry::folder()),
            name => pages.into_iter().find(|page| page.name == name).map(|page| page.entry),
        })
    }

    fn find(&self, context: &dyn Context, _: Find) -> Result<Vec<Child>> {
        Ok(pages(context).unwrap_or_default())
    }

    fn authorities(&self, _: &dyn Context) -> Result<Vec<Child>> {
        let collection = |(name, summary): (&str, &str)| {
            Child::new(name, Entry { summary: Some(summary.into()), ..Entry::folder() })
        };
        Ok(COLLECTIONS.map(collection).into())
    }
}

/// The pages of the context's collection, if there is one of that name.
fn pages(context: &dyn Context) -> Option<Vec<Child>> {
    let page = |name: &str, text: &str| {
        Child::new(
            name,
            Entry {
                summary: summary(text),
                ..Entry::body(Bytes::copy_from_slice(text.as_bytes()))
            },
        )
    };
    match context.authority() {
        "urifs" => Some(MANUAL.iter().map(|(name, text)| page(name, text)).collect()),
        "spec" => Some(SPEC.iter().map(|(name, text)| page(name, text)).collect()),
        "schemes" => {
            let schemes = context.schemes();
            Some(
                schemes
                    .iter()
                    .map(|scheme| page(&format!("{}.md", scheme.name), &scheme.documentation))
                    .collect(),
            )
        }
        _ => None,
    }
}
