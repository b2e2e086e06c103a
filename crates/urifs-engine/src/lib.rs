//! READ, FIND, EDIT, COPY, MOVE and DELETE, written once for every scheme. The engine names no
//! scheme and knows no protocol.

mod anchors;
mod change;
mod content;
mod context;
mod entries;
mod find;
mod names;
mod read;
mod registry;
mod revisions;
mod session;
mod uri;
mod walk;

pub use registry::Registry;
pub use session::{Engine, Session};
