//! What a scheme declares that it uses outside its own entries, and the settings that it takes.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Something outside that a scheme uses.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Need {
    /// Which one.
    pub name: String,
    /// Why, for the user to read.
    pub reason: String,
}

/// The context gives a handler only what is declared here, and only if the caller may have it too.
#[derive(Clone, PartialEq, Eq, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Capabilities {
    /// Hosts to dial: `HOST`, `HOST:PORT` or `*`.
    pub hosts: Vec<Need>,
    /// Folders to read: absolute, from `~`, or relative to the caller's folder.
    pub folders: Vec<Need>,
    /// Folders to change too.
    pub writable_folders: Vec<Need>,
    /// Other schemes whose entries it opens.
    pub schemes: Vec<Need>,
    /// The caller's environment variables that it asks for.
    pub variables: Vec<Need>,
}

impl Capabilities {
    /// Each need, after what it lets the scheme do.
    pub fn all(&self) -> impl Iterator<Item = (&'static str, &Need)> {
        let kinds = [
            ("connect to", &self.hosts),
            ("read the folder", &self.folders),
            ("change the folder", &self.writable_folders),
            ("read the scheme", &self.schemes),
            ("read the variable", &self.variables),
        ];
        kinds.into_iter().flat_map(|(verb, needs)| needs.iter().map(move |need| (verb, need)))
    }

    /// The needs that `earlier` did not have.
    pub fn beyond(&self, earlier: &Self) -> Vec<(&'static str, &Need)> {
        let had: BTreeSet<_> = earlier.all().map(|(verb, need)| (verb, &need.name)).collect();
        self.all().filter(|(verb, need)| !had.contains(&(*verb, &need.name))).collect()
    }
}

/// What a setting holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SettingType {
    /// Text.
    String,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// `true` or `false`.
    Boolean,
}

impl SettingType {
    /// Whether a value is of this type.
    pub fn admits(self, value: &Value) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Integer => value.is_i64(),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
        }
    }
}

/// One setting of a scheme.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// What it holds.
    pub r#type: SettingType,
    /// What it is for, for the user to read.
    #[serde(default)]
    pub description: String,
    /// Its value if the user gives none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// The scheme cannot work without it.
    #[serde(default)]
    pub required: bool,
    /// It is a string that comes from the environment or a file, and is never shown.
    #[serde(default)]
    pub secret: bool,
}

impl Setting {
    pub(crate) fn fault(&self) -> Option<&'static str> {
        if self.secret && (self.r#type != SettingType::String || self.default.is_some()) {
            Some("is a secret, so it must be a string with no default")
        } else if self.default.as_ref().is_some_and(|default| !self.r#type.admits(default)) {
            Some("has a default of another type")
        } else {
            None
        }
    }
}
