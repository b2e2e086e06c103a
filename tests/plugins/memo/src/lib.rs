//! The handler of `note`, unchanged, as a library under another prefix.

urifs_scheme::export!(
    include_str!("../manifest.toml"),
    "## Summary\n\nNotes, as a library.\n",
    urifs_scheme_note::Notes
);
