//! Getting at a channel's text, whether it is small enough to hold or has to be streamed.

mod paging;
mod pieces;
mod snapshot;
mod survey;

pub(crate) use paging::Surveys;
pub(crate) use pieces::Pieces;
pub(crate) use snapshot::{Body, Document, Snapshot};
pub(crate) use survey::{Survey, Surveyor};

/// Up to this size a channel is read whole, and its revision comes from its bytes.
pub(crate) const LARGE: u64 = 32 << 20;
/// The most of one channel that an operation holds in memory.
pub(crate) const MOST_HELD: u64 = 1 << 30;
