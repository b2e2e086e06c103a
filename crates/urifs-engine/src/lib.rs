//! READ, FIND, EDIT, COPY, MOVE and DELETE, written once for every scheme. The engine names no
//! scheme and knows no protocol.

mod anchors;
mod bounded;
mod change;
mod content;
mod context;
mod deadline;
mod derived;
mod entries;
mod find;
mod index;
mod log;
mod names;
mod read;
mod registry;
mod revisions;
mod session;
mod settings;
mod syntax;
mod target;
mod uri;
mod walk;

pub use derived::ReadPdf;
pub use registry::{Registered, Registry};
pub use session::{Engine, Requester, Session};
pub use settings::settings;

/// How many threads one request keeps busy. Asking the system takes as long as a small search.
static CORES: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
    std::thread::available_parallelism().map_or(1, usize::from).min(16)
});
