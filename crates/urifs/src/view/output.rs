//! Gathers output, and passes it on in pieces that are worth a write.

use std::time::{Duration, Instant};

use urifs_scheme::Result;

const PIECE: usize = 256 << 10;
/// A person who waits for rows should not also wait for a piece to fill.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Output<'a> {
    pub bytes: Vec<u8>,
    send: &'a mut dyn FnMut(Vec<u8>) -> Result<()>,
    sent: Instant,
}

impl<'a> Output<'a> {
    pub fn new(send: &'a mut dyn FnMut(Vec<u8>) -> Result<()>) -> Self {
        Self { bytes: Vec::new(), send, sent: Instant::now() }
    }

    pub fn push(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.push(itoa::Buffer::new().format(number))
    }

    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.bytes.len() < PIECE { Ok(()) } else { self.flush(PIECE + PIECE / 8) }
    }

    pub fn flush_if_due(&mut self) -> Result<()> {
        if self.bytes.is_empty() || self.sent.elapsed() < PATIENCE {
            self.flush_if_full()
        } else {
            self.flush(0)
        }
    }

    fn flush(&mut self, capacity: usize) -> Result<()> {
        (self.send)(std::mem::replace(&mut self.bytes, Vec::with_capacity(capacity)))?;
        self.sent = Instant::now();
        Ok(())
    }
}
