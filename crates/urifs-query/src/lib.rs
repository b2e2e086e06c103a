//! Queries by structure that say where each answer is written: JSONPath over JSON, JSON Lines, YAML,
//! TOML and CSV, and XPath over XML and HTML. Text comes in, and byte ranges of it go out.

mod comparison;
mod data;
mod error;
mod format;
mod fuel;
mod jsonpath;
mod markup;
mod pool;
mod query;
mod xpath;

pub use data::top_keys;
pub use error::{Error, Result};
pub use format::{Dialect, Format};
pub use fuel::Fuel;
pub use markup::headings;
pub use query::{Hits, Query};
