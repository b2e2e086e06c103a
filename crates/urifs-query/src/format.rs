//! The formats that can be queried, and the dialect of each.

use crate::{Fuel, Result, data, markup};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dialect {
    JsonPath,
    XPath,
}

impl Dialect {
    /// What a text of no known format is tried as.
    pub fn home_format(self) -> Format {
        match self {
            Self::JsonPath => Format::Json,
            Self::XPath => Format::Xml,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Format {
    Json,
    JsonLines,
    Yaml,
    Toml,
    Csv,
    Tsv,
    Xml,
    Html,
}

impl Format {
    pub fn of_mimetype(mimetype: &str) -> Option<Self> {
        let essence = mimetype.split(';').next()?.trim().to_ascii_lowercase();
        let subtype = essence.rsplit(['/', '+']).next()?;
        Some(match subtype.strip_prefix("x-").unwrap_or(subtype) {
            "json" | "jsonc" => Self::Json,
            "jsonl" | "jsonlines" | "ndjson" => Self::JsonLines,
            "yaml" => Self::Yaml,
            "toml" => Self::Toml,
            "csv" => Self::Csv,
            "tab-separated-values" => Self::Tsv,
            "xml" => Self::Xml,
            "html" => Self::Html,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::JsonLines => "JSON Lines",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
            Self::Csv | Self::Tsv => "CSV",
            Self::Xml => "XML",
            Self::Html => "HTML",
        }
    }

    pub fn dialect(self) -> Dialect {
        match self {
            Self::Xml | Self::Html => Dialect::XPath,
            _ => Dialect::JsonPath,
        }
    }

    /// Parses a text only to see that it does. Gives the offset of the first comment or trailing
    /// comma in JSON, which many programs refuse.
    pub fn check(self, text: &str, fuel: &Fuel) -> Result<Option<usize>> {
        match self {
            // Every text is an HTML document.
            Self::Html => Ok(None),
            Self::Xml => markup::Tree::parse(self, text, false, fuel).map(|_| None),
            _ => data::Tree::parse(self, text, fuel).map(|tree| tree.first_liberty),
        }
    }
}
