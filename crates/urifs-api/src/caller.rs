//! Who asks. A request carries all of this, so nothing depends on who started the daemon.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use urifs_scheme::{EntryPath, Tier};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RootAccess {
    Rw,
    Ro,
    /// Changes need the owner's approval.
    Propose,
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Root {
    pub name: String,
    /// Its real path, fixed when it is granted, so that a link put there later leads nowhere.
    pub path: EntryPath,
    pub access: RootAccess,
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Caller {
    pub tier: Tier,
    /// The working folder, if it has one.
    pub folder: Option<EntryPath>,
    pub umask: u32,
    /// The process that `/proc/self` stands for.
    #[serde(default)]
    pub pid: u32,
    #[serde(default)]
    pub roots: Vec<Root>,
    /// The notebooks that a model may use besides its own.
    #[serde(default)]
    pub notebooks: Vec<String>,
    /// The hosts, as `HOST` or `HOST:PORT`, that schemes may dial for a model.
    #[serde(default)]
    pub hosts: Vec<String>,
    /// Tells one model from another with the same roots, as for `undo`. Each `urifs mcp` has its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// The environment variables that schemes declare.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
}

impl Caller {
    /// The user's own program, working in `folder`.
    pub fn client(folder: Option<EntryPath>, umask: u32, pid: u32) -> Self {
        Self {
            tier: Tier::Client,
            folder,
            umask,
            pid,
            roots: Vec::new(),
            notebooks: Vec::new(),
            hosts: Vec::new(),
            author: None,
            variables: BTreeMap::new(),
        }
    }

    pub fn is_model(&self) -> bool {
        self.tier == Tier::Model
    }

    /// Whether it reaches only its roots.
    pub fn is_confined(&self) -> bool {
        self.is_model() || !self.roots.is_empty()
    }

    /// The folder that relative paths start from.
    pub fn base(&self) -> Option<&EntryPath> {
        if self.is_confined() {
            self.roots.first().map(|root| &root.path)
        } else {
            self.folder.as_ref()
        }
    }
}
