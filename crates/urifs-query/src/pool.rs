//! The strings of a tree that its source does not spell out, such as those with escapes.

use std::ops::Range;

#[derive(Default)]
pub(crate) struct Pool {
    text: String,
    ends: Vec<usize>,
}

impl Pool {
    pub fn add(&mut self, string: &str) -> u32 {
        self.text.push_str(string);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    pub fn extend_last(&mut self, string: &str) {
        self.ends.pop();
        self.add(string);
    }

    pub fn get(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start..self.ends[index as usize]]
    }
}

/// Whether `part` is that very range of `source`, and so need not be kept.
#[inline]
pub(crate) fn is_range_of(part: &str, source: &str, range: Range<usize>) -> bool {
    source.as_bytes().get(range).is_some_and(|bytes| std::ptr::eq(bytes, part.as_bytes()))
}
