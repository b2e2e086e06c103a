//! Why a path is closed to a caller.

use std::fmt::Display;

use urifs_scheme::{Cause, Problem};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Denial {
    NoRoots,
    OutsideRoots,
    Secret,
    /// A repository's or urifs' own data.
    Internal,
    ReadOnlyRoot,

    RootItself,
}

impl Denial {
    /// `what` is the path as the caller spelled it. Where it really leads is not theirs to know.
    pub fn problem(self, what: impl Display) -> Problem {
        let (cause, why) = match self {
            Self::NoRoots => (
                Cause::OutsideRoots,
                "is out of reach, as this caller has no root; start `urifs mcp` with `--root DIR`",
            ),
            Self::OutsideRoots => (
                Cause::OutsideRoots,
                "is, or leads, outside the roots; FIND on `file://` lists them",
            ),
            Self::Secret => (
                Cause::Secret,
                "is on the list of secrets, which models may not touch; ask the user",
            ),
            Self::Internal => {
                (Cause::Secret, "is git's or urifs' own data, which models may not touch")
            }
            Self::ReadOnlyRoot => (Cause::ReadOnly, "is in a read-only root; write elsewhere"),
            Self::RootItself => (
                Cause::ReadOnly,
                "is or needs a root itself, which its callers cannot create, move or delete",
            ),
        };
        cause.because(format!("{what} {why}."))
    }
}
