//! Input for a decompressor that fails once the work should end. Watching the output would not do,
//! as a stream of empty blocks has none.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use crate::Stop;

/// Deflate expands this much input to at most about 8 MiB.
const PIECE: usize = 8 * 1024;

pub struct Watched<'a> {
    bytes: Cursor<&'a [u8]>,
    stop: Stop<'a>,
}

impl<'a> Watched<'a> {
    pub fn buffered(bytes: &'a [u8], stop: Stop<'a>) -> BufReader<Self> {
        BufReader::with_capacity(PIECE, Self { bytes: Cursor::new(bytes), stop })
    }
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.stop)() {
            return Err(io::Error::other("stopped"));
        }
        let length = buffer.len().min(PIECE);
        self.bytes.read(&mut buffer[..length])
    }
}

impl Seek for Watched<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}
