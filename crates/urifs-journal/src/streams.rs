//! An operation's bytes. They are stored in pieces, so that none is held whole and a large operation
//! does not keep others from the store.

use std::{io, ops::Range};

use parking_lot::Mutex;
use urifs_scheme::{Bytes, Cause, Reader, Result, Source};
use urifs_store::{JournalRows, Mode, Store};

use crate::{Journal, Operation};

pub(crate) const STEPS: u32 = 0;
/// The tape: all content that is kept, one after the other.
pub(crate) const TAPE: u32 = 1;
/// The lines that its receipt showed, for a repeat with the same idempotency key.
pub(crate) const EXCERPTS: u32 = 2;
/// Each of the handlers' notes is a stream from this one on.
pub(crate) const NOTES: u32 = 3;
pub(crate) const PIECE: usize = 1 << 20;

pub(crate) fn put(
    tx: &dyn JournalRows,
    operation: i64,
    stream: u32,
    first: u32,
    bytes: &[u8],
) -> Result<()> {
    bytes
        .chunks(PIECE)
        .zip(first..)
        .try_for_each(|(bytes, piece)| tx.put_part(operation, stream, piece, bytes))
}

pub(crate) fn get(tx: &dyn JournalRows, operation: i64, stream: u32) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() % PIECE == 0
        && let Some(piece) = tx.part(operation, stream, (bytes.len() / PIECE) as u32)?
    {
        bytes.extend(piece);
    }
    Ok(bytes)
}

/// An operation that is being written. [`Journal::begin`] writes the last piece.
pub struct Tape<'j> {
    journal: &'j Journal,
    pub operation: Operation,
    pub(crate) written: u32,
    pub(crate) rest: Vec<u8>,
}

impl<'j> Tape<'j> {
    pub fn new(journal: &'j Journal, operation: Operation) -> Self {
        Self { journal, operation, written: 0, rest: Vec::new() }
    }

    pub fn length(&self) -> u64 {
        u64::from(self.written) * PIECE as u64 + self.rest.len() as u64
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        let start = self.length();
        for piece in bytes.chunks(PIECE) {
            self.rest.extend_from_slice(piece);
            if self.rest.len() >= PIECE {
                let row = self.operation.row();
                self.operation.number = self.journal.store.transact(Mode::Hasty, |tx| {
                    let number = if row.number == 0 { tx.put_operation(&row)? } else { row.number };
                    tx.put_part(number, TAPE, self.written, &self.rest[..PIECE]).map(|()| number)
                })?;
                self.rest.drain(..PIECE);
                self.written += 1;
            }
        }
        Ok(start..self.length())
    }
}

/// A stored tape.
pub(crate) struct Recording {
    store: Store,
    operation: i64,
    length: u64,
    /// The piece that was read last, with its number.
    last: Mutex<Option<(u32, Bytes)>>,
}

impl Recording {
    pub fn open(store: &Store, operation: &Operation) -> Reader {
        // The diff is the last thing on it.
        let length = operation.record.diff.as_ref().map_or(0, |diff| diff.end);
        Reader::new(Self {
            store: store.clone(),
            operation: operation.number,
            length,
            last: Mutex::default(),
        })
    }
}

impl Source for Recording {
    fn size(&self) -> io::Result<u64> {
        Ok(self.length)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if offset >= self.length {
            return Ok(0);
        }
        let (piece, mut last) = ((offset / PIECE as u64) as u32, self.last.lock());
        let bytes = match last.take().filter(|(known, _)| *known == piece) {
            Some((_, bytes)) => bytes,
            None => {
                let gone =
                    || Cause::Irreversible.because("The journal no longer has this content.");
                self.store
                    .transact(Mode::Read, |tx| tx.part(self.operation, TAPE, piece))?
                    .ok_or_else(gone)?
                    .into()
            }
        };
        last.insert((piece, bytes)).1.read_at(buffer, offset % PIECE as u64)
    }
}

/// A range of a tape.
pub struct Stretch(pub Reader, pub Range<u64>);

impl Source for Stretch {
    fn size(&self) -> io::Result<u64> {
        Ok(self.1.end - self.1.start)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = self.size()?.saturating_sub(offset).min(buffer.len() as u64);
        if length == 0 {
            Ok(0)
        } else {
            self.0.read_at(&mut buffer[..length as usize], self.1.start + offset)
        }
    }
}
