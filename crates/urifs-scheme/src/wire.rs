//! Calls as messages that cross a process boundary: a JSON header beside raw bytes. Both ends of the
//! boundary use this module, and `spec/protocol.md` describes the result.
//!
//! Serde gives a type no context, and content must go into the message's bytes. So [`pack`] and
//! [`unpack`] leave those bytes where the serde code of [`Content`] finds them, in a thread-local.

mod loans;

use std::{cell::RefCell, rc::Rc};

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::loans::{Borrowed, Loans, unique};
use crate::{Access, Cause, Content, EntryPath, Problem, Result, Settings};

/// Larger content is lent, and read in pieces.
const LARGEST_INLINE: usize = 256 << 10;
const FULLEST_MESSAGE: usize = 16 << 20;

/// What crosses in one direction.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// JSON.
    pub header: Bytes,
    /// What the header refers to.
    pub bytes: Bytes,
}

/// The header of a call of a handler, around its own fields.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Call<T> {
    pub authority: String,
    pub umask: u32,
    pub milliseconds_left: u64,
    pub settings: Settings,
    pub call: T,
}

/// The header of every answer.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Answer<T> {
    Ok(T),
    Problem(Problem),
}

impl<T> From<Result<T>> for Answer<T> {
    fn from(result: Result<T>) -> Self {
        result.map_or_else(Self::Problem, Self::Ok)
    }
}

impl<T> From<Answer<T>> for Result<T> {
    fn from(answer: Answer<T>) -> Self {
        match answer {
            Answer::Ok(value) => Ok(value),
            Answer::Problem(problem) => Err(problem),
        }
    }
}

/// Asks for a piece of lent content. The answer is its whole size, with the piece as the bytes.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Read {
    pub source: u64,
    pub offset: u64,
    pub length: u64,
}

/// The arguments of the context's `place`.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct PlaceAt {
    pub path: EntryPath,
    pub access: Access,
}

/// The arguments of the context's `dial`.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Dial {
    pub host: String,
    pub port: u16,
}

/// Content as a header has it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Written {
    Unprepared,
    /// All of the message's bytes.
    Bytes,
    /// An offset and a length in them.
    Slice(usize, usize),
    /// Lent by the sender.
    Source(u64),
    /// Lent by the receiver, and handed back.
    Yours(u64),
}

/// One end's dealings in content that is too large for a message.
pub trait Exchange {
    /// Keeps content until the other end has read it, or says that it is not to be sent.
    fn lend(&self, content: &Content) -> Option<u64>;
    /// What this end lent.
    fn reclaim(&self, source: u64) -> Option<Content>;
    /// What the other end lent.
    fn borrow(&self, source: u64) -> Content;
    /// Tells this exchange's loans from those of any other.
    fn id(&self) -> u64;
}

struct Table {
    exchange: Rc<dyn Exchange>,
    received: Bytes,
    packed: Vec<u8>,
}

thread_local!(static TABLE: RefCell<Option<Table>> = const { RefCell::new(None) });

fn with_table<T>(
    exchange: impl Exchange + 'static,
    received: Bytes,
    work: impl FnOnce() -> T,
) -> (T, Vec<u8>) {
    let outer =
        TABLE.replace(Some(Table { exchange: Rc::new(exchange), received, packed: Vec::new() }));
    let value = work();
    (value, TABLE.replace(outer).map(|table| table.packed).unwrap_or_default())
}

/// Turns a value into a message.
pub fn pack(value: &impl Serialize, exchange: impl Exchange + 'static) -> Result<Message> {
    let (header, bytes) = with_table(exchange, Bytes::new(), || serde_json::to_vec(value));
    let header = header
        .map_err(|error| Cause::Failed.because(format!("A message cannot be written: {error}.")))?;
    Ok(Message { header: header.into(), bytes: bytes.into() })
}

/// Turns a message into a value, or says what is wrong with it.
pub fn unpack<T: de::DeserializeOwned>(
    message: &Message,
    exchange: impl Exchange + 'static,
) -> serde_json::Result<T> {
    with_table(exchange, message.bytes.clone(), || serde_json::from_slice(&message.header)).0
}

const OUTSIDE: &str = "content is only ever part of a message";

impl Table {
    fn inline(&mut self, bytes: &[u8]) -> Written {
        self.packed.extend(bytes);
        Written::Slice(self.packed.len() - bytes.len(), bytes.len())
    }
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = TABLE.with_borrow_mut(|table| {
            let table = table.as_mut()?;
            let reader = if let Self::Open(reader) = self { Some(reader) } else { None };
            let fits = |held: &&Bytes| {
                held.len() <= LARGEST_INLINE && table.packed.len() < FULLEST_MESSAGE
            };
            Some(
                match (
                    reader.and_then(|reader| reader.held()).filter(fits),
                    reader.and_then(|reader| reader.loan()),
                ) {
                    _ if matches!(self, Self::Unprepared) => Written::Unprepared,
                    (Some(held), _) => table.inline(held),
                    (_, Some((exchange, source))) if exchange == table.exchange.id() => {
                        Written::Yours(source)
                    }
                    _ => table.exchange.lend(self).map_or(Written::Unprepared, Written::Source),
                },
            )
        });
        written.ok_or_else(|| serde::ser::Error::custom(OUTSIDE))?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Written::deserialize(deserializer)?;
        let table = TABLE.with_borrow(|table| {
            table.as_ref().map(|table| (table.exchange.clone(), table.received.clone()))
        });
        let (exchange, bytes) = table.ok_or_else(|| de::Error::custom(OUTSIDE))?;
        let content = match written {
            Written::Unprepared => Some(Self::Unprepared),
            Written::Bytes => Some(bytes.into()),
            Written::Slice(start, length) => start
                .checked_add(length)
                .filter(|end| *end <= bytes.len())
                .map(|end| bytes.slice(start..end).into()),
            Written::Source(source) => Some(exchange.borrow(source)),
            Written::Yours(source) => exchange.reclaim(source),
        };
        content.ok_or_else(|| {
            de::Error::custom("content refers to bytes or a source that are not there")
        })
    }
}

/// A splice's bytes, which are always in the message.
pub(crate) mod inline {
    use super::*;

    pub fn serialize<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        let written =
            TABLE.with_borrow_mut(|table| table.as_mut().map(|table| table.inline(bytes)));
        written.ok_or_else(|| serde::ser::Error::custom(OUTSIDE))?.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        let held = Content::deserialize(deserializer)?
            .open()
            .ok()
            .and_then(|reader| reader.held().cloned());
        held.ok_or_else(|| de::Error::custom("a splice's bytes must be in the message"))
    }
}

/// A name of any bytes, escaped as in a URI.
pub(crate) mod escaped {
    use super::*;

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&percent_encoding::percent_encode(bytes, crate::path::ESCAPED))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        Ok(percent_encoding::percent_decode_str(&String::deserialize(deserializer)?).collect())
    }
}
