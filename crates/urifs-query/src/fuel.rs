//! What keeps parsing and evaluating within bounds of time, stack and memory.

use std::cell::Cell;

use crate::{Error, Result};

/// Offsets and node numbers are 32 bits, less some for flags.
const LONGEST_TEXT: usize = 1 << 30;
const MOST_NODES: usize = 1 << 27;
pub(crate) const DEEPEST: usize = 4096;
/// About a millisecond of work.
const TANK: usize = 1 << 16;

/// Counts work, and now and then asks whether it should end.
pub struct Fuel<'a> {
    left: Cell<usize>,
    stop: &'a dyn Fn() -> bool,
}

impl<'a> Fuel<'a> {
    pub fn new(stop: &'a dyn Fn() -> bool) -> Self {
        Self { left: TANK.into(), stop }
    }

    /// One unit is about the work of visiting a node, or of reading 16 bytes.
    #[inline]
    pub(crate) fn burn(&self, units: usize) -> Result<()> {
        match self.left.get().checked_sub(units) {
            Some(left) => self.left.set(left),
            None if (self.stop)() => return Err(Error::Stopped.into()),
            None => self.left.set(TANK),
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn read(&self, text: &str) -> Result<()> {
        self.burn(1 + text.len() / 16)
    }

    /// Allows a tree that has `nodes` one more, inside `depth` others, for the text at `at`.
    #[inline]
    pub(crate) fn grow(&self, nodes: usize, depth: usize, at: usize) -> Result<()> {
        if nodes >= MOST_NODES {
            return Err(Error::limit(at, "it has over 134 million nodes"));
        }
        check_depth(depth, at)?;
        self.burn(2)
    }
}

#[inline]
pub(crate) fn check_depth(depth: usize, at: usize) -> Result<()> {
    if depth > DEEPEST { Err(too_deep(at)) } else { Ok(()) }
}

pub(crate) fn too_deep(at: usize) -> Box<Error> {
    Error::limit(at, format!("it nests more than {DEEPEST} deep"))
}

/// Runs one level of a recursion, on a new stack if this one is nearly used up.
#[inline]
pub(crate) fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}

/// How much text a document's references may stand for. A few lines of them can stand for terabytes.
pub(crate) fn most_expanded(text: &str) -> usize {
    (32 << 20) + text.len() * 10
}

pub(crate) fn check_length(text: &str) -> Result<()> {
    match text.len() > LONGEST_TEXT {
        true => Err(Error::limit(0, "its text is over 1 GiB")),
        false => Ok(()),
    }
}
