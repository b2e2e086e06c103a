//! Remembers large local trees, so that a FIND opens only the files that can match.
//!
//! An index never decides a result. It gives the engine a listing from which the files that cannot
//! matter have been left out, and whatever it is not sure of stays in.

mod corpus;
mod disk;
mod grams;
mod indexes;
mod keeper;
mod need;
mod origin;
mod segment;
mod snapshot;
mod status;
mod system;
mod tree;
mod update;

pub use indexes::Indexes;
pub use need::Need;
pub use origin::Origin;
pub use snapshot::{Interest, Judge};
pub use status::has_settled;
