//! This crate's own text, which `urifs plugin new` writes beside a new scheme so that it builds
//! with no registry entry for this crate.

macro_rules! sources {
    ($($path:literal,)*) => {
        /// Each file's path under `src/`, and its text.
        pub const SOURCES: &[(&str, &str)] = &[$(($path, include_str!($path))),*];
    };
}

sources! {
    "abi.rs", "capabilities.rs", "change.rs", "content.rs", "context.rs", "entry.rs", "guest.rs",
    "handler.rs", "lib.rs", "manifest.rs", "path.rs", "problem.rs", "recovery.rs", "sources.rs",
    "wire.rs", "wire/loans.rs",
}
