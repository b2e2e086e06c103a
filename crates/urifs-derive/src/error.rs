//! Why a derivation ends without a result.

/// True once the work should end, because its deadline has passed or its caller has hung up. It
/// is asked often, so it should be cheap.
pub type Stop<'a> = &'a dyn Fn() -> bool;

/// The strings are clauses that name the cause, such as "it is encrypted with a password".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Damaged(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("the work was stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn if_stopped(stop: Stop) -> Result<(), Self> {
        if stop() { Err(Self::Stopped) } else { Ok(()) }
    }

    /// For the failure of a library that reports an interruption as it does any other fault.
    pub(crate) fn damaged_or_stopped(clause: String, stop: Stop) -> Self {
        if stop() { Self::Stopped } else { Self::Damaged(clause) }
    }
}
