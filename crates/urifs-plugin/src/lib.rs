//! Schemes that are dynamic libraries.
//!
//! [`Shelf`] is the folder of installed libraries, and runs none of them. [`Bridge`] is one library
//! as a handler: it starts a child process, which runs [`host`] and loads the library there, so that
//! a crash or a hang costs a request and not the daemon.

mod bridge;
mod conversation;
mod dealings;
mod host;
mod lane;
mod library;
mod process;
mod secrets;
mod shelf;

pub use bridge::Bridge;
pub use host::host;
pub use library::Library;
pub use shelf::{Plugin, Shelf, Stamp};
