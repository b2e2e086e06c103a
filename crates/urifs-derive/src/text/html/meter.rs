//! A bound on what the converter writes. Each level of nesting copies, and may indent, all that is
//! inside it, so a small page can ask for gigabytes.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use htmd::{
    Element,
    element_handler::{ElementHandler, HandlerResult, Handlers},
};

use crate::Error;

const MAX_WRITTEN: u64 = 1 << 30;

/// The elements that add to their content, and those that most text is in.
pub const TAGS: [&str; 13] = [
    "a",
    "blockquote",
    "del",
    "div",
    "iframe",
    "img",
    "li",
    "p",
    "s",
    "strike",
    "sub",
    "sup",
    "table",
];

#[derive(Clone, Default)]
pub struct Meter(Arc<AtomicU64>);

impl Meter {
    /// Makes the converter skip the rest of the page.
    pub fn exhaust(&self) {
        self.0.fetch_add(MAX_WRITTEN, Relaxed);
    }

    pub fn check(&self) -> Result<(), Error> {
        match self.is_exhausted() {
            true => {
                Err(Error::TooLarge(format!("converting it writes over {} GiB", MAX_WRITTEN >> 30)))
            }
            false => Ok(()),
        }
    }

    fn is_exhausted(&self) -> bool {
        self.0.load(Relaxed) >= MAX_WRITTEN
    }
}

impl ElementHandler for Meter {
    fn handle(&self, handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
        if self.is_exhausted() {
            return None;
        }
        let result = handlers.fallback(element)?;
        self.0.fetch_add(result.content.len() as u64, Relaxed);
        (!self.is_exhausted()).then_some(result)
    }
}
