//! One caller's rights.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use urifs_api::{Caller, Root, RootAccess};
use urifs_scheme::{Access, Cause, EntryPath, Place, Problem, Result, Settings};

use crate::{Denial, Secrets, local};

/// A model that could write these could give itself more rights.
const AGENT_CONFIGURATION: [&str; 6] =
    [".mcp.json", ".claude", ".cursor", ".codex", ".gemini", ".vscode"];

/// The user's settings, which hold for all of their callers.
pub struct Rules {
    pub secrets: Secrets,
    /// What is written under each scheme's name.
    pub schemes: BTreeMap<String, Settings>,
    /// The real paths of urifs' own folders, and of the files that hold schemes' secrets.
    pub own_folders: Vec<EntryPath>,
    /// A folder that the user gave over to urifs. It is closed too, except for roots granted in it.
    pub home: Option<EntryPath>,
    /// How long parsing, querying or converting one small entry may take.
    pub timeout: std::time::Duration,
    pub retention: urifs_api::Retention,
    pub index: urifs_api::IndexLimits,
}

pub struct Policy {
    pub caller: Caller,
    pub rules: Arc<Rules>,
    /// Where the roots' own agent configuration really is, as it may be reached through a link.
    configuration: OnceLock<Vec<EntryPath>>,
    /// The request carries out a proposal that the owner has accepted.
    pub is_approved: bool,
    /// The request has been allowed a write that only the owner may approve.
    needs_approval: AtomicBool,
}

impl Policy {
    pub fn new(caller: Caller, rules: Arc<Rules>) -> Self {
        Self {
            caller,
            rules,
            configuration: OnceLock::new(),
            is_approved: false,
            needs_approval: false.into(),
        }
    }

    /// The rights of a proposal's author, once the owner has accepted it.
    pub fn approved(caller: Caller, rules: Arc<Rules>) -> Self {
        Self { is_approved: true, ..Self::new(caller, rules) }
    }

    /// Whether a write that has passed a check so far makes the request a proposal.
    pub fn needs_approval(&self) -> bool {
        self.needs_approval.load(Ordering::Relaxed)
    }

    fn note(&self, needs_approval: bool) {
        self.needs_approval.fetch_or(needs_approval && !self.is_approved, Ordering::Relaxed);
    }

    fn roots_of<'a>(&'a self, path: &'a EntryPath) -> impl Iterator<Item = (&'a Root, &'a [u8])> {
        self.caller.roots.iter().filter_map(|root| Some((root, path.below(&root.path)?)))
    }

    /// Of two grants of one folder, the stricter counts.
    fn innermost<'a>(&'a self, path: &'a EntryPath) -> Option<&'a Root> {
        self.roots_of(path)
            .min_by_key(|(root, rest)| {
                (rest.len(), root.access == RootAccess::Rw, root.access != RootAccess::Ro)
            })
            .map(|(root, _)| root)
    }

    /// Judges a real path.
    pub fn check(&self, path: &EntryPath, access: Access) -> Result<(), Denial> {
        self.judge(path, access).map(|needs_approval| self.note(needs_approval))
    }

    /// If the access is allowed, whether it needs the owner's approval.
    fn judge(&self, path: &EntryPath, access: Access) -> Result<bool, Denial> {
        if !self.caller.is_confined() {
            return Ok(false);
        }
        let unreachable =
            if self.caller.roots.is_empty() { Denial::NoRoots } else { Denial::OutsideRoots };
        let root = self.innermost(path).ok_or(unreachable)?;
        let configures = self.judge_names(path, access)?;
        match (access, root.access) {
            (Access::Read, _) => Ok(false),
            (_, RootAccess::Ro) => Err(Denial::ReadOnlyRoot),
            (_, RootAccess::Propose) => Ok(true),
            _ => Ok(configures || self.caller.is_model() && self.is_linked_configuration(path)),
        }
    }

    fn is_linked_configuration(&self, path: &EntryPath) -> bool {
        let find = || {
            let named = self.caller.roots.iter().flat_map(|root| {
                AGENT_CONFIGURATION.iter().chain(&[".git"]).map(|name| root.path.join(name))
            });
            named
                .filter_map(|path| {
                    local::real_path(path.as_bytes(), local::Follow::All, self.caller.pid)
                })
                .collect()
        };
        self.configuration.get_or_init(find).iter().any(|real| path.below(real).is_some())
    }

    /// Judges a path by its names alone. This holds for a link's own path too, so a link called
    /// `.env` is closed wherever it leads.
    pub fn check_names(&self, path: &EntryPath, access: Access) -> Result<(), Denial> {
        self.judge_names(path, access).map(|needs_approval| self.note(needs_approval))
    }

    fn judge_names(&self, path: &EntryPath, access: Access) -> Result<bool, Denial> {
        if !self.caller.is_model() {
            return Ok(false);
        }
        if path.names().any(is_git) || self.is_own(path) {
            return Err(Denial::Internal);
        }
        let secrets = &self.rules.secrets;
        let mut relatives: Vec<_> =
            self.roots_of(path).map(|(root, rest)| (Some(root), rest)).collect();
        if relatives.is_empty() {
            relatives.push((None, path.name()));
        }
        let mut configures = false;
        for (root, relative) in relatives {
            let ends =
                relative.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(at, _)| at);
            let mut prefixes =
                ends.chain([relative.len()]).filter(|end| *end > 0).map(|end| &relative[..end]);
            // A root that is called `prod.env` is no secret, but one inside `.ssh/` is.
            if prefixes.any(|prefix| secrets.names(prefix))
                || root.is_some_and(|root| root.path.names().any(|name| secrets.names_folder(name)))
            {
                return Err(Denial::Secret);
            }
            let mut names =
                relative.split(|byte| *byte == b'/').chain(root.map(|root| root.path.name()));
            configures |= access == Access::Write && names.any(configures_an_agent);
        }
        Ok(configures)
    }

    /// Whether a path has the name of a secret, for any caller and under any root.
    pub fn is_secret(&self, path: &EntryPath) -> bool {
        let secrets = &self.rules.secrets;
        secrets.names(path.name())
            || path.names().any(|name| secrets.names_folder(name))
            || self
                .roots_of(path)
                .map(|(_, relative)| relative)
                .chain(self.caller.base().and_then(|base| path.below(base)))
                .any(|relative| secrets.names(relative))
    }

    /// Whether `path` may be read, given that its folder may. This is [`Self::check`] without the
    /// work that the folder's check has done.
    pub fn admits_child(&self, path: &EntryPath) -> bool {
        !self.caller.is_model()
            || !(is_git(path.name())
                || self.is_own(path)
                || self.roots_of(path).any(|(_, relative)| self.rules.secrets.names(relative)))
    }

    /// Equal for policies that admit the same children. `None` if it admits all.
    pub fn admission_key(&self) -> Option<String> {
        let Rules { secrets, own_folders, home, .. } = &*self.rules;
        let (roots, secrets) = (&self.caller.roots, &secrets.patterns);
        self.caller.is_model().then(|| format!("{roots:?}{secrets:?}{own_folders:?}{home:?}"))
    }

    fn is_own(&self, path: &EntryPath) -> bool {
        let granted_in = |home: &EntryPath| {
            self.roots_of(path)
                .any(|(root, _)| root.path != *home && root.path.below(home).is_some())
        };
        let home =
            self.rules.home.iter().filter(|home| path.below(home).is_some() && !granted_in(home));
        self.rules.own_folders.iter().chain(home).any(|folder| path.below(folder).is_some())
    }

    /// Judges taking a real path away, by deleting or moving it.
    pub fn check_removal(&self, path: &EntryPath) -> Result<(), Denial> {
        self.check(path, Access::Write)?;
        if self.caller.roots.iter().any(|root| root.path == *path) {
            Err(Denial::RootItself)
        } else {
            Ok(())
        }
    }

    /// Judges a real path, and opens the way to it.
    pub fn place(&self, path: &EntryPath, access: Access) -> Result<Place> {
        let shown = path.as_path().display();
        if self.judge(path, access).map_err(|denial| denial.problem(&shown))? && !self.is_approved {
            return Err(Cause::NeedsApproval
                .because(format!("Only the owner may approve a change of {shown}.")));
        }
        let place = local::open_above(path)
            .map_err(|error| Problem::io(format_args!("reach {shown}"), error))?;
        // The handler is about to change this folder, or to make the missing ones in it.
        if access == Access::Write
            && self.caller.is_confined()
            && self.judge(&place.path, access).is_err()
        {
            return Err(Denial::RootItself.problem(shown));
        }
        Ok(place)
    }

    /// The notebook that `note:///` stands for. A model with no root has none.
    pub fn own_notebook(&self) -> Option<String> {
        if !self.caller.is_model() {
            return Some("default".into());
        }
        let path = &self.caller.roots.first()?.path;
        let label = path
            .name()
            .iter()
            .filter(|byte| is_notebook_byte(byte))
            .take(24)
            .map(|byte| char::from(*byte));
        Some(format!(
            "{}-{}",
            label.collect::<String>(),
            &blake3::hash(path.as_bytes()).to_hex()[..16]
        ))
    }

    /// The notebook that an authority names, if the caller may use it.
    pub fn notebook(&self, authority: &str) -> Result<String> {
        if authority.len() > 128
            || !authority.as_bytes().iter().all(is_notebook_byte)
            || matches!(authority, "." | "..")
        {
            return Err(Cause::BadUri
                .because("A notebook's name is up to 128 letters, digits, `.`, `_` and `-`."));
        }
        let own = self.own_notebook();
        if authority.is_empty() {
            own.ok_or_else(|| Denial::NoRoots.problem("A notebook"))
        } else if !self.caller.is_model()
            || own.iter().chain(&self.caller.notebooks).any(|name| name == authority)
        {
            Ok(authority.into())
        } else {
            Err(Cause::Secret.because(format!(
                "The notebook `{authority}` was not granted with `--notebook {authority}`; \
                 for this project's own, write three slashes after the scheme."
            )))
        }
    }
}

fn is_notebook_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-')
}

fn is_git(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(b".git")
}

fn configures_an_agent(name: &[u8]) -> bool {
    AGENT_CONFIGURATION.iter().any(|listed| name.eq_ignore_ascii_case(listed.as_bytes()))
}
