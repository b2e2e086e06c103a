//! The one request type and the one result type that the CLI, HTTP and MCP all share, and the
//! caller on whose behalf a request runs.

mod address;
mod caller;
mod index;
mod log;
mod near;
mod outcome;
mod page;
mod parse;
mod request;
mod rows;

pub use address::Address;
pub use caller::{Caller, Root, RootAccess};
pub use index::{IndexLimits, IndexReport, IndexState, Indexed};
pub use log::{Author, Log, Logged, Retention};
pub use near::near_names;
pub use outcome::{
    Action, Excerpt, Failure, Found, Heading, Outcome, ProblemReport, Reading, Receipt,
    ReceiptEntry, Sink, Skipped, Stretch,
};
pub use page::{Page, Resume};
pub use request::{
    ChangeRequest, DeleteRequest, Dialect, EditItem, EditRequest, FindRequest, IndexRequest,
    LogRequest, Manner, Op, ProposalRequest, PurgeRequest, ReadRequest, Request, Spelled,
    TransferRequest, UndoRequest,
};
pub use rows::{Line, Listed, ListedKind, Match, Matches, Selected, Selection, clip};
