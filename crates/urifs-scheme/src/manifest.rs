//! What a scheme declares about itself. The engine names no scheme and goes by this alone.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Capabilities, Cause, Result, Setting};

/// The major and minor version of the scheme API that this crate implements.
pub const API: (u32, u32) = (1, 0);

/// How far a caller is trusted.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// The user's own programs.
    #[default]
    Client,
    /// A language model.
    Model,
}

/// What a scheme's entries are.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// Ordinary entries.
    #[default]
    Data,
    /// Records that are created and appended to, and never changed or removed.
    Logging,
    /// No entries at all.
    Control,
}

/// What the authority of a scheme's URIs names.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Authority {
    /// Whatever the handler takes it for.
    #[default]
    Own,
    /// One of the caller's roots. Paths are those of the local file system, and bare paths belong
    /// to this scheme. Only one scheme may say so.
    Root,
    /// A notebook, of which each caller has a default one.
    Notebook,
}

/// A scheme's declaration, written in TOML.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The prefix of its URIs.
    pub name: String,
    /// Further prefixes.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The scheme's own version.
    pub version: String,
    /// The scheme API that it was built for, as `MAJOR.MINOR`.
    pub api: String,
    /// Each channel's name and default mimetype.
    #[serde(default = "one_channel")]
    pub channels: BTreeMap<String, String>,
    /// The channel that a URI without `#channel` means.
    #[serde(default = "body")]
    pub default_channel: String,
    /// What its entries are.
    #[serde(default)]
    pub category: Category,
    /// What its authorities are.
    #[serde(default)]
    pub authority: Authority,
    /// The tiers that may change entries. Empty means read-only.
    #[serde(default)]
    pub writable_by: Vec<Tier>,
    /// `prepare` runs on every request. Otherwise a stored entry serves until the handler drops it.
    #[serde(default)]
    pub volatile: bool,
    /// Whether models see the scheme at all.
    #[serde(default = "yes")]
    pub model_visible: bool,
    /// A mark for clients, never shown to a model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub glyph: Option<String>,
    /// It publishes `rev` and takes anchors.
    #[serde(default = "yes")]
    pub line_anchors: bool,
    /// It takes scoped edits, and so anchors. Otherwise only whole entries are written.
    #[serde(default)]
    pub text_edit_scopes: bool,
    /// It can hold symbolic links.
    #[serde(default)]
    pub links: bool,
    /// What it uses outside its own entries.
    #[serde(default)]
    pub capabilities: Capabilities,
    /// The settings that it takes, by name.
    #[serde(default)]
    pub config: BTreeMap<String, Setting>,
    /// URIs of entries that it has, which `urifs plugin check` reads.
    #[serde(default)]
    pub examples: Vec<String>,
    /// Its reference page, in Markdown, with a `## Summary`. It is given beside the TOML.
    #[serde(skip)]
    pub documentation: String,
}

fn yes() -> bool {
    true
}

fn body() -> String {
    "body".into()
}

fn one_channel() -> BTreeMap<String, String> {
    [(body(), "text/plain".into())].into()
}

impl Manifest {
    /// Reads and checks a manifest and its reference page.
    pub fn parse(toml: &str, documentation: &str) -> Result<Self> {
        let invalid =
            |error| Cause::BadManifest.because(format!("The manifest is not valid: {error}"));
        let fields: toml::Table = toml.trim_start_matches('\u{FEFF}').parse().map_err(invalid)?;
        // Before its other fields, which a later API may have more of.
        if let Some(api) =
            fields.get("api").and_then(toml::Value::as_str).filter(|api| !is_served(api))
        {
            let name = fields.get("name").and_then(toml::Value::as_str).unwrap_or_default();
            return Err(Cause::BadManifest.because(format!(
                "The manifest of `{name}` asks for scheme API {api}, and this urifs has \
                 {}.{}; upgrade the older of the two.",
                API.0, API.1
            )));
        }
        let mut manifest: Self = fields.try_into().map_err(invalid)?;
        manifest.documentation = documentation.into();
        match manifest.fault() {
            Some(fault) => {
                Err(Cause::BadManifest
                    .because(format!("The manifest of `{}` {fault}.", manifest.name)))
            }
            None => Ok(manifest),
        }
    }

    fn fault(&self) -> Option<String> {
        if let Some(name) = self
            .prefixes()
            .chain(self.channel_names())
            .chain(self.config.keys().map(String::as_str))
            .find(|name| !is_word(name))
        {
            Some(format!(
                "has the name `{name}`; start with a lower-case letter, then use those, \
                 digits and `+-._`"
            ))
        } else if let Some(name) = self.prefixes().find(|name| name.contains('_')) {
            Some(format!("has the prefix `{name}`, but a URI's scheme cannot hold `_`"))
        } else if !self.channels.contains_key(&self.default_channel) {
            Some(format!(
                "has the `default_channel` `{}`, which is not in `channels`",
                self.default_channel
            ))
        } else if let Some((name, fault)) =
            self.config.iter().find_map(|(name, setting)| Some((name, setting.fault()?)))
        {
            Some(format!("has the setting `{name}`, which {fault}"))
        } else if let Some((_, need)) =
            self.capabilities.all().find(|(_, need)| need.reason.trim().is_empty())
        {
            Some(format!("gives no reason for using `{}`", need.name))
        } else if self.summary().is_empty() {
            Some("has no text under an exact `## Summary` in its documentation".into())
        } else {
            None
        }
    }

    /// The name and the aliases.
    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    /// The names of its channels.
    pub fn channel_names(&self) -> impl Iterator<Item = &str> {
        self.channels.keys().map(String::as_str)
    }

    /// The environment variable that gives a secret setting, such as `URIFS_TICKETS_TOKEN`.
    pub fn variable_for(&self, setting: &str) -> String {
        format!("URIFS_{}_{setting}", self.name).to_uppercase().replace(['-', '.', '+'], "_")
    }

    /// The environment variables that a request must carry for it.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        let secrets = self
            .config
            .iter()
            .filter(|(_, setting)| setting.secret)
            .map(|(name, _)| self.variable_for(name));
        self.capabilities.variables.iter().map(|need| need.name.clone()).chain(secrets)
    }

    /// Whether results carry `rev` and requests may carry anchors.
    pub fn has_anchors(&self) -> bool {
        self.line_anchors || self.text_edit_scopes
    }

    /// The summary of its reference page.
    pub fn summary(&self) -> String {
        summary(&self.documentation).unwrap_or_default()
    }
}

fn is_served(api: &str) -> bool {
    let numbers =
        api.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
    numbers.is_some_and(|(major, minor): (u32, u32)| major == API.0 && (0..=API.1).contains(&minor))
}

fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '+' | '-' | '.' | '_'))
}

/// The first paragraph under a page's `## Summary`, as one line.
///
/// ```
/// let page = "# Notes\n\n## Summary\n\nEntries that\nlive in the store.\n\nMore.\n";
/// assert_eq!(urifs_scheme::summary(page).unwrap(), "Entries that live in the store.");
/// ```
pub fn summary(page: &str) -> Option<String> {
    let below = page.lines().map(str::trim).skip_while(|line| *line != "## Summary").skip(1);
    let paragraph = below.skip_while(|line| line.is_empty());
    let lines: Vec<_> =
        paragraph.take_while(|line| !line.is_empty() && !line.starts_with('#')).collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}
