//! What urifs derives from a document: its readable text, its outline, and its first syntax
//! error. Nothing here does I/O.

mod error;
mod language;
pub mod outline;
mod syntax;
pub mod text;

pub use error::{Error, Stop};
pub use language::Language;
