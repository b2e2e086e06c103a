//! The dialects of FIND: what a pattern matches in a decoded text.

mod glob;
mod pattern;
mod run;

pub use glob::{NameGlob, alternatives, is_glob, unescape};
pub use pattern::{Dialect, Options, Pattern, PatternError};
