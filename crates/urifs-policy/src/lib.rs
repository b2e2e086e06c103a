//! What a caller may touch: roots, secrets and notebooks.
//!
//! A local path is judged in three steps. [`real_path`] follows its links, [`Policy::check`] judges
//! where it really leads, and [`Policy::place`] opens that real path without following any link. So
//! a link that is swapped in after the check is never taken, neither out of a root nor to a secret
//! inside one.

mod denial;
mod local;
mod policy;
mod secrets;

pub use denial::Denial;
pub use local::{Follow, real_path};
pub use policy::{Policy, Rules};
pub use secrets::Secrets;
