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
mod settings;
mod target;
mod uri;
mod walk;

pub use registry::{Registered, Registry};
pub use session::{Engine, Requester, Session};
pub use settings::settings;
