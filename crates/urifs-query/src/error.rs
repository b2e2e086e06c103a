//! Why a text or a query has no answer. Offsets are in bytes.

pub type Result<T> = std::result::Result<T, Box<Error>>;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text is not in its format.
    #[error("{why}")]
    Syntax { at: usize, why: String },
    /// The query is not valid.
    #[error("{why}")]
    Pattern { at: usize, why: String },
    /// The query, at that offset, has a prefix that this document does not declare.
    #[error("{why}")]
    Prefix { at: usize, why: String },
    /// The text passes a limit, at that offset.
    #[error("{why}")]
    Limit { at: usize, why: String },
    /// The answer passes a limit.
    #[error("it selects over {0} nodes")]
    TooMany(usize),
    #[error("it was stopped")]
    Stopped,
}

impl Error {
    #[cold]
    pub(crate) fn syntax(at: usize, why: impl Into<String>) -> Box<Self> {
        Box::new(Self::Syntax { at, why: why.into() })
    }

    #[cold]
    pub(crate) fn pattern(at: usize, why: impl Into<String>) -> Box<Self> {
        Box::new(Self::Pattern { at, why: why.into() })
    }

    #[cold]
    pub(crate) fn limit(at: usize, why: impl Into<String>) -> Box<Self> {
        Box::new(Self::Limit { at, why: why.into() })
    }
}

/// "expected `what`, but found" whatever `rest` starts with.
#[cold]
pub(crate) fn expected(what: &str, rest: &str) -> String {
    match rest.chars().next() {
        None => format!("expected {what}, but the text ends"),
        Some('\r' | '\n') => format!("expected {what}, but the line ends"),
        Some(found) if found.is_ascii_graphic() || found.is_alphanumeric() => {
            format!("expected {what}, but found `{found}`")
        }
        Some(found) => format!("expected {what}, but found U+{:04X}", u32::from(found)),
    }
}
