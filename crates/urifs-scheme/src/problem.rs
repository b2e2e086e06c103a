//! The one type of failure, which callers get as an RFC 9457 problem.

use std::{fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A value or a [`Problem`].
pub type Result<T, E = Problem> = std::result::Result<T, E>;

macro_rules! causes {
    ($($name:ident = $status:literal $slug:literal $title:literal,)*) => {
        /// Why something failed. Each cause has one status and one stable `type`.
        #[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
        pub enum Cause {
            $(#[doc = $title] #[serde(rename = $slug)] $name,)*
        }

        impl Cause {
            /// Every cause, in the order of their statuses.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The HTTP status.
            pub fn status(self) -> u16 {
                match self { $(Self::$name => $status,)* }
            }

            /// The last part of the problem's `type`.
            pub fn slug(self) -> &'static str {
                match self { $(Self::$name => $slug,)* }
            }

            /// The problem's `title`.
            pub fn title(self) -> &'static str {
                match self { $(Self::$name => $title,)* }
            }
        }
    };
}

causes! {
    BadRequest = 400 "bad-request" "Malformed request",
    BadUri = 400 "bad-uri" "Malformed URI",
    BadScope = 400 "bad-scope" "Malformed scope",
    BadPattern = 400 "bad-pattern" "Malformed pattern",
    BadConfig = 400 "bad-config" "Malformed configuration",
    IntoItself = 400 "into-itself" "The destination is inside the source",
    OutsideRoots = 403 "outside-roots" "Outside the caller's roots",
    Secret = 403 "secret" "Closed to this caller",
    ReadOnly = 403 "read-only" "Read-only for this caller",
    NeedsApproval = 403 "needs-approval" "Only the owner may change this",
    Permission = 403 "permission" "The system denied permission",
    NoEntry = 404 "no-entry" "No such entry",
    NoChannel = 404 "no-channel" "No such channel",
    NoScheme = 404 "no-scheme" "No such scheme",
    NoOperation = 404 "no-operation" "No such operation",
    Unsupported = 405 "unsupported" "The scheme cannot do that",
    Exists = 409 "exists" "Something else is already there",
    StaleAnchor = 409 "stale-anchor" "The anchor no longer has a certain place",
    OldAbsent = 409 "old-absent" "The old text does not occur",
    OldAmbiguous = 409 "old-ambiguous" "The old text occurs more than once",
    Overlap = 409 "overlap" "Edits overlap",
    NotEmpty = 409 "not-empty" "The folder is not empty",
    ChannelLoss = 409 "channel-loss" "The destination cannot hold every channel",
    Changed = 409 "changed" "The entry changed during the operation",
    Diverged = 409 "diverged" "Later changes are in the way",
    Settled = 409 "settled" "The operation is not in a state for that",
    Irreversible = 409 "irreversible" "The journal has no content for the operation",
    OtherStore = 409 "other-store" "The daemon serves another store",
    TooLarge = 413 "too-large" "Over a limit",
    TooLargeToUndo = 413 "too-large-to-undo" "The change could not be undone",
    WrongKind = 415 "wrong-kind" "Wrong kind of content",
    OutOfRange = 416 "out-of-range" "Scope out of range",
    Unencodable = 422 "unencodable" "The destination cannot hold this content",
    Unparsable = 422 "unparsable" "The content is not in its format",
    KeyReused = 422 "key-reused" "The idempotency key belongs to another request",
    AnchorNeeded = 428 "anchor-needed" "An anchor is needed",
    Busy = 429 "busy" "Too many requests at once",
    Cancelled = 499 "cancelled" "The caller hung up",
    Failed = 502 "failed" "A handler or the system failed",
    BadManifest = 502 "bad-manifest" "A scheme's manifest is not valid",
    TimedOut = 504 "timed-out" "The work was not done in time",
    NoSpace = 507 "no-space" "No space left",
}

impl Cause {
    /// A problem with this cause. `detail` is a sentence that says what is wrong and what to do next.
    ///
    /// ```
    /// use urifs_scheme::Cause;
    ///
    /// let problem = Cause::NoEntry.because("There is no ticket 7; FIND lists the open ones.");
    /// assert_eq!(problem.cause.status(), 404);
    /// ```
    pub fn because(self, detail: impl Into<String>) -> Problem {
        Problem { cause: self, detail: detail.into(), members: Box::default() }
    }

    /// Whether the same request may work later.
    pub fn is_retryable(self) -> bool {
        matches!(
            self,
            Self::Changed
                | Self::Busy
                | Self::Cancelled
                | Self::Failed
                | Self::TimedOut
                | Self::NoSpace
        )
    }
}

/// A failure: its cause, a sentence for the caller, and facts for programs.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Problem {
    /// Decides the status and the `type`.
    pub cause: Cause,
    /// What is wrong and what to do next.
    pub detail: String,
    /// RFC 9457's extension members.
    #[serde(default)]
    pub members: Box<Map<String, Value>>,
}

impl Problem {
    /// Adds an extension member.
    #[must_use]
    pub fn with(mut self, member: &str, value: impl Into<Value>) -> Self {
        self.members.insert(member.into(), value.into());
        self
    }

    /// The problem that a failed system call stands for. `action` completes "Cannot …".
    ///
    /// ```
    /// use std::io::ErrorKind;
    /// use urifs_scheme::{Cause, Problem};
    ///
    /// assert_eq!(Problem::io("write /a", ErrorKind::StorageFull).cause, Cause::NoSpace);
    /// ```
    pub fn io(action: impl fmt::Display, error: impl Into<io::Error>) -> Self {
        use io::ErrorKind as Kind;
        let error = match error.into().downcast::<Self>() {
            Ok(problem) => return problem,
            Err(error) => error,
        };
        let cause = match error.kind() {
            Kind::NotFound => Cause::NoEntry,
            Kind::PermissionDenied | Kind::ReadOnlyFilesystem => Cause::Permission,
            Kind::AlreadyExists | Kind::NotADirectory | Kind::IsADirectory => Cause::Exists,
            Kind::DirectoryNotEmpty => Cause::NotEmpty,
            Kind::StorageFull | Kind::QuotaExceeded | Kind::FileTooLarge => Cause::NoSpace,
            Kind::TimedOut => Cause::TimedOut,
            Kind::InvalidFilename => Cause::BadUri,
            _ => Cause::Failed,
        };
        cause.because(format!("Cannot {action}: {error}."))
    }

    /// The problem of a change that finds another version than the one it expects. The engine
    /// answers it by planning the change again.
    pub fn changed(what: impl fmt::Display) -> Self {
        Cause::Changed
            .because(format!("{what} was changed by another program meanwhile; try again."))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.cause.status(), self.detail)
    }
}

impl std::error::Error for Problem {}

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        Self::other(problem)
    }
}

/// What a caught panic said, if that was text.
#[doc(hidden)]
pub fn panic_message(panic: &(dyn std::any::Any + Send)) -> Option<&str> {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied())
}
