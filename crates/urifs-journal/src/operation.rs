//! One entry of the journal.

use std::{
    ops::Range,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use urifs_api::{Address, Caller, Op, ReceiptEntry};
use urifs_scheme::{Cause, Problem, Result};
use urifs_store::OperationRow;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum State {
    /// Its intent is written, and its process is at work or has died.
    Underway,
    Done,
    Undone,
    /// It was cut short, and nothing of it is left.
    RolledBack,
    /// It was cut short, and some of it may be left. It can be undone.
    Interrupted,
    /// A proposal that waits for the owner.
    Pending,
    Accepted,
    Rejected,
}

impl State {
    const NAMES: [(Self, &str); 8] = [
        (Self::Underway, "underway"),
        (Self::Done, "done"),
        (Self::Undone, "undone"),
        (Self::RolledBack, "rolled back"),
        (Self::Interrupted, "interrupted"),
        (Self::Pending, "pending"),
        (Self::Accepted, "accepted"),
        (Self::Rejected, "rejected"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn is_proposal(self) -> bool {
        matches!(self, Self::Pending | Self::Accepted | Self::Rejected)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub operation: Op,
    /// Without its environment, which may hold credentials.
    pub caller: Caller,
    /// Those of the receipt, at their real addresses.
    pub entries: Vec<ReceiptEntry>,
    /// The source of a COPY or MOVE, also in what follows one.
    pub from: Option<Address>,
    /// The operation that it undoes, or the proposal that it accepts.
    pub follows: Option<String>,
    /// The operation that has undone or accepted it.
    pub followed_by: Option<String>,
    /// Where its diff is on its tape. Without one, none of its content is kept.
    pub diff: Option<Range<u64>>,
    /// What a reader should know, such as how it was recovered.
    pub note: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Operation {
    /// It sorts by time, and no other operation has it.
    pub id: String,
    /// Seconds since 1970.
    pub time: i64,
    pub state: State,
    pub record: Record,
    pub(crate) number: i64,
    pub(crate) size: u64,
}

pub(crate) fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// Every type of the journal has string keys, so this cannot fail.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(crate) fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|error| Cause::Failed.because(format!("The journal is damaged: {error}.")))
}

impl Operation {
    pub fn new(record: Record) -> Self {
        let now = now();
        let id = format!("{:013x}{:08x}", now.as_micros(), fastrand::u32(..));
        Self { id, time: now.as_secs() as i64, state: State::Underway, record, number: 0, size: 0 }
    }

    /// The bytes that it takes in the store.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn undoes(&self) -> Option<String> {
        self.record.follows.clone().filter(|_| self.record.operation == Op::Undo)
    }

    /// The addresses in its record. Its steps have those inside folders too.
    pub fn named(&self) -> impl Iterator<Item = &Address> {
        self.record.entries.iter().map(|entry| &entry.uri).chain(&self.record.from)
    }

    /// The problem of needing content that the journal does not have.
    pub fn irreversible(&self) -> Problem {
        Cause::Irreversible.because(format!(
            "The journal has no content for log:///{}, which was made with `no_undo` or \
             has been purged; `op` names another operation.",
            self.id
        ))
    }

    pub(crate) fn of_row(row: OperationRow) -> Result<Self> {
        let OperationRow { number, id, time, state, size, record } = row;
        let state = State::NAMES
            .into_iter()
            .find(|(_, name)| *name == state)
            .map_or(State::Interrupted, |known| known.0);
        Ok(Self {
            id,
            time,
            state,
            record: from_json(record.as_bytes())?,
            number,
            size: size as u64,
        })
    }

    pub(crate) fn row(&self) -> OperationRow {
        let (id, state, record) =
            (self.id.clone(), self.state.name().into(), to_json(&self.record));
        OperationRow {
            number: self.number,
            id,
            time: self.time,
            state,
            size: self.size as i64,
            record,
        }
    }
}
