//! All that the author of a urifs scheme needs.
//!
//! A scheme is a [`Manifest`], a reference page and a [`Handler`]. The handler knows how to get an
//! entry's bytes and how to change them. Scopes, matching, paging, anchors, copying and policy are
//! the engine's. [`export!`] makes a dynamic library of it.
//!
//! ```
//! use urifs_scheme::{Context, Entry, Handler, Manifest, Prepare, Result, Scheme};
//!
//! struct Hello;
//!
//! impl Handler for Hello {
//!     fn prepare(&self, _: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
//!         Ok(Some(Entry::body(format!("Hello, {}\n", call.path))))
//!     }
//! }
//!
//! let manifest = r#"
//!     name = "hello"
//!     version = "1.0.0"
//!     api = "1.0"
//!     volatile = true
//! "#;
//! let scheme = Scheme::new(manifest, "# hello\n\n## Summary\n\nGreets any path.\n", Hello);
//! assert_eq!(Manifest::parse(scheme.manifest, scheme.documentation)?.summary(), "Greets any path.");
//! # Ok::<(), urifs_scheme::Problem>(())
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod abi;
mod capabilities;
mod change;
mod content;
mod context;
mod entry;
#[doc(hidden)]
pub mod guest;
mod handler;
mod manifest;
mod path;
mod problem;
mod recovery;
#[doc(hidden)]
pub mod sources;
#[doc(hidden)]
pub mod wire;

pub use bytes::Bytes;
pub use capabilities::{Capabilities, Need, Setting, SettingType};
pub use change::{Applied, Base, Change, Splice};
pub use content::{Content, Reader, Source};
pub use context::{Access, Context, Detached, Place, Progress, Settings};
pub use entry::{Attributes, Channel, Child, Entry, Kind, Version};
pub use handler::{EditBatch, Find, Handler, Prepare, Scheme, Witness};
pub use manifest::{API, Authority, Category, Manifest, Tier, summary};
pub use path::EntryPath;
pub use problem::{Cause, Problem, Result, panic_message};
pub use recovery::{Fate, Recover, Touched};
