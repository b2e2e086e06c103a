//! The names that are closed to models.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};
use urifs_scheme::{Cause, Result};

const DEFAULT: &[&str] = &[
    ".env",
    ".env.*",
    "!.env*.example",
    "!.env*.sample",
    "!.env*.template",
    "*.env",
    ".envrc",
    "*.pem",
    "*.key",
    "id_rsa*",
    "id_dsa*",
    "id_ecdsa*",
    "id_ed25519*",
    ".ssh/",
    ".aws/",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
];

/// Patterns as in `.gitignore`, in any letter case.
pub struct Secrets {
    matcher: Gitignore,
    /// Those that the user has given.
    pub(crate) patterns: (Option<Vec<String>>, Vec<String>),
}

impl Secrets {
    /// `list` replaces the default one, and `extra` adds to either.
    pub fn new(list: Option<&[String]>, extra: &[String]) -> Result<Self> {
        let invalid = |error| {
            Cause::BadConfig.because(format!("A pattern for secrets is not valid: {error}."))
        };
        let mut builder = GitignoreBuilder::new("");
        builder.case_insensitive(true).map_err(invalid)?.allow_unclosed_class(false);
        let default = if list.is_some() { &[] } else { DEFAULT };
        for pattern in default
            .iter()
            .copied()
            .chain(list.into_iter().flatten().chain(extra).map(String::as_str))
        {
            builder.add_line(None, pattern).map_err(invalid)?;
        }
        Ok(Self {
            matcher: builder.build().map_err(invalid)?,
            patterns: (list.map(Vec::from), extra.into()),
        })
    }

    /// Whether the last name of this path, which is relative to a root, is a secret's.
    pub(crate) fn names(&self, relative: &[u8]) -> bool {
        self.matcher.matched(OsStr::from_bytes(relative), true).is_ignore()
    }

    /// Whether a pattern for folders alone, such as `.ssh/`, has this name.
    pub(crate) fn names_folder(&self, name: &[u8]) -> bool {
        matches!(self.matcher.matched(OsStr::from_bytes(name), true), Match::Ignore(glob) if glob.is_only_dir())
    }
}
