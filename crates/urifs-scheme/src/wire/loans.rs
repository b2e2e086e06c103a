//! Content that is too large for a message stays with its owner, and the other end reads it in pieces.

use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use bytes::Bytes;

use super::{Message, Read};
use crate::{Cause, Content, Problem, Reader, Result, Source};

/// The most that one `read` gives.
const LARGEST_PIECE: u64 = 4 << 20;

/// A number that nothing else in this process has.
pub fn unique() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// The content that one end has lent.
#[derive(Default)]
pub struct Loans(Mutex<Lent>);

#[derive(Default)]
struct Lent {
    all: BTreeMap<u64, Content>,
    /// Deferred content is opened one at a time, as a tree's may be too much to hold open.
    open: Option<(u64, Reader)>,
}

impl Loans {
    /// No loans.
    pub const fn new() -> Self {
        Self(Mutex::new(Lent { all: BTreeMap::new(), open: None }))
    }

    fn lent(&self) -> std::sync::MutexGuard<'_, Lent> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps content, and gives its number.
    pub fn lend(&self, content: &Content) -> u64 {
        let source = unique();
        self.lent().all.insert(source, content.clone());
        source
    }

    /// The content of that number.
    pub fn get(&self, source: u64) -> Option<Content> {
        self.lent().all.get(&source).cloned()
    }

    /// Lets go of the content of that number.
    pub fn release(&self, source: u64) {
        let mut lent = self.lent();
        let gone = (lent.all.remove(&source), lent.open.take_if(|(open, _)| *open == source));
        drop((lent, gone));
    }

    /// The answer to a [`Read`].
    pub fn read(&self, Read { source, offset, length }: Read) -> Result<Message> {
        let open = self.lent().open.clone().filter(|(open, _)| *open == source);
        let unknown = || Cause::Failed.because("A message refers to content that was not lent.");
        let reader = open.map_or_else(
            || self.get(source).ok_or_else(unknown)?.open(),
            |(_, reader)| Ok(reader),
        )?;
        let _earlier = self.lent().open.replace((source, reader.clone()));
        let unreadable = |error| Problem::io("read lent content", error);
        let bytes = reader
            .range(offset..offset.saturating_add(length.min(LARGEST_PIECE)))
            .map_err(unreadable)?;
        Ok(Message {
            header: format!(r#"{{"ok":{}}}"#, reader.size().map_err(unreadable)?).into(),
            bytes,
        })
    }
}

/// Asks the other end for a piece, and gives the whole size with it.
pub type Fetch = dyn Fn(Read) -> Result<(u64, Bytes)> + Send + Sync;

/// Content that the other end has lent.
pub struct Borrowed {
    exchange: u64,
    source: u64,
    fetch: Box<Fetch>,
    /// The size, and the piece that came last with its offset.
    known: Mutex<Option<(u64, u64, Bytes)>>,
}

impl Borrowed {
    /// A call costs as much as this many bytes do, so a smaller read takes them along.
    const AHEAD: u64 = 1 << 20;

    /// `exchange` is the [`Exchange::id`] under which it can be handed back.
    pub fn new(exchange: u64, source: u64, fetch: Box<Fetch>) -> Arc<Self> {
        Arc::new(Self { exchange, source, fetch, known: Mutex::default() })
    }

    /// Takes all the bytes over, so that they outlast the loan.
    pub fn keep(self: &Arc<Self>) -> io::Result<()> {
        let bytes = Reader::new(self.clone()).range(0..u64::MAX)?;
        *self.known.lock().unwrap_or_else(PoisonError::into_inner) =
            Some((bytes.len() as u64, 0, bytes));
        Ok(())
    }

    /// The size, and as much of `wanted` as one piece has.
    fn piece(&self, wanted: Range<u64>) -> io::Result<(u64, Bytes)> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let serves = |(size, start, bytes): &(u64, u64, Bytes)| {
            wanted.is_empty()
                || wanted.start >= *size
                || (*start..start + bytes.len() as u64).contains(&wanted.start)
        };
        let (size, start, bytes) = match known.take().filter(serves) {
            Some(piece) => piece,
            None => {
                let length = if wanted.is_empty() {
                    0
                } else {
                    (wanted.end - wanted.start).clamp(Self::AHEAD, LARGEST_PIECE)
                };
                let (size, bytes) =
                    (self.fetch)(Read { source: self.source, offset: wanted.start, length })?;
                if bytes.len() as u64 != length.min(size.saturating_sub(wanted.start)) {
                    return Err(Cause::Failed
                        .because("Lent content does not have the size that it states.")
                        .into());
                }
                (size, wanted.start, bytes)
            }
        };
        let within = |at: u64| at.saturating_sub(start).min(bytes.len() as u64) as usize;
        let part = bytes.slice(within(wanted.start)..within(wanted.end));
        *known = Some((size, start, bytes));
        Ok((size, part))
    }
}

impl Source for Arc<Borrowed> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.piece(0..0)?.0)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let (_, bytes) = self.piece(offset..offset + buffer.len() as u64)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }

    fn loan(&self) -> Option<(u64, u64)> {
        Some((self.exchange, self.source))
    }
}
