//! The journal: for each operation who made it, its receipt, and the steps that take it back. For a
//! proposal the steps are those that carry it out. Nothing here touches an entry.

mod journal;
mod keys;
mod operation;
mod patch;
mod retention;
mod step;
mod streams;

pub use journal::Journal;
pub use keys::Key;
pub use operation::{Operation, Record, State};
pub use patch::{Draft, Hunk, Patch, Side};
pub use step::{Held, Kept, Step, Thing, Way};
pub use streams::{Stretch, Tape};
