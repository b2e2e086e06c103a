//! Keeps a scheme's secrets out of what its library says.

use urifs_scheme::{EntryPath, Manifest, Settings};

/// A shorter secret occurs in other text by chance.
const SHORTEST_SOUGHT: usize = 6;

/// Each secret as it is, and as JSON, Rust's `{:?}` and a URI spell it.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(manifest: &Manifest, settings: &Settings) -> Self {
        let secrets = manifest
            .config
            .iter()
            .filter(|(_, setting)| setting.secret)
            .filter_map(|(name, _)| settings.get(name));
        let spellings = secrets
            .filter_map(|value| Some((value.as_str()?, value.to_string())))
            .flat_map(|(text, json)| {
                let in_uri = EntryPath::new(text).to_string()[1..].to_owned();
                [
                    text.to_owned(),
                    json[1..json.len() - 1].to_owned(),
                    text.escape_debug().to_string(),
                    in_uri,
                ]
            });
        let mut spellings: Vec<_> = spellings.filter(|spelling| !spelling.is_empty()).collect();
        spellings.dedup();
        Self(spellings)
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, secret| text.replace(secret, "***"))
    }

    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        let mut sought = self.0.iter().filter(|secret| secret.len() >= SHORTEST_SOUGHT);
        sought.any(|secret| memchr::memmem::find(bytes, secret.as_bytes()).is_some())
    }

    /// Whether one begins in `before` and ends in `after`.
    pub fn straddle(&self, before: &[u8], after: &[u8]) -> bool {
        let reach = self.0.iter().map(String::len).max().unwrap_or_default();
        self.occur_in(
            &[&before[before.len().saturating_sub(reach)..], &after[..after.len().min(reach)]]
                .concat(),
        )
    }
}
