//! The formats that can be queried, and the dialect of each.

use crate::{Error, Fuel, Result, data, markup};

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

    /// JSON or XML, if a text that starts so may be an object, an array or a document.
    pub fn of_head(head: &str) -> Option<Self> {
        /// A fault this near the end may be a token that was cut.
        const TOKEN: usize = 256;
        let format = match head.trim_start().as_bytes().first()? {
            b'{' | b'[' => Self::Json,
            b'<' => Self::Xml,
            _ => return None,
        };
        match format.check(head, &Fuel::new(&|| false)).map_err(|error| *error) {
            // What never ends or is never closed is blamed where it starts.
            Err(Error::Syntax { at, why }) if at + TOKEN < head.len() && !why.contains("never") => {
                None
            }
            _ => Some(format),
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
