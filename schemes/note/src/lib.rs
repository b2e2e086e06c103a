//! The `note` scheme: entries that live in the store. Storing is what a handler does by default,
//! so this one has no code.

use urifs_scheme::{Handler, Scheme};

pub fn scheme() -> Scheme {
    Scheme::new(include_str!("../manifest.toml"), include_str!("../docs/note.md"), Notes)
}

pub struct Notes;

impl Handler for Notes {}
