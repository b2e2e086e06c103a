//! A channel's bytes, held or referred to.

use std::{fmt, fs::File, io, ops::Range, os::unix::fs::FileExt, sync::Arc};

use bytes::Bytes;

use crate::{Cause, Result};

/// Bytes that can be read at any offset without holding them all.
pub trait Source: Send + Sync {
    /// How many bytes there are. It may be too low for generated files, such as those in `/proc`.
    fn size(&self) -> io::Result<u64>;

    /// Reads some bytes at `offset`, and none only at the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// The local file that this is, if any, so that the system can do the copying.
    fn file(&self) -> Option<&File> {
        None
    }

    /// All the bytes, if they are in memory already.
    fn held(&self) -> Option<&Bytes> {
        None
    }

    /// If it was lent across a process boundary: by which exchange, and under which number.
    #[doc(hidden)]
    fn loan(&self) -> Option<(u64, u64)> {
        None
    }
}

impl Source for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        FileExt::read_at(self, buffer, offset)
    }

    fn file(&self) -> Option<&File> {
        Some(self)
    }
}

impl Source for Bytes {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        io::Read::read(&mut self.get(offset as usize..).unwrap_or_default(), buffer)
    }

    fn held(&self) -> Option<&Bytes> {
        Some(self)
    }
}

/// What a channel holds.
///
/// ```
/// use urifs_scheme::Content;
///
/// let content = Content::from("one\ntwo\n");
/// assert_eq!(content.open()?.range(4..7)?, "two");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub enum Content {
    /// Bytes that are at hand.
    Open(Reader),
    /// Bytes that are opened only if they are needed.
    Deferred(Arc<dyn Fn() -> Result<Reader> + Send + Sync>),
    /// In a listing: bytes that `prepare` will give.
    #[default]
    Unprepared,
}

impl Content {
    /// Content that `open` gives when it is needed, perhaps on another thread.
    pub fn deferred(open: impl Fn() -> Result<Reader> + Send + Sync + 'static) -> Self {
        Self::Deferred(Arc::new(open))
    }

    /// Makes the bytes readable.
    pub fn open(&self) -> Result<Reader> {
        match self {
            Self::Open(reader) => Ok(reader.clone()),
            Self::Deferred(open) => open(),
            Self::Unprepared => {
                Err(Cause::Failed.because("The handler gave a channel without content."))
            }
        }
    }
}

impl<T: Into<Bytes>> From<T> for Content {
    fn from(bytes: T) -> Self {
        Self::Open(Reader::new(bytes.into()))
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Content")
    }
}

/// An open [`Source`]. Clones share it.
#[derive(Clone)]
pub struct Reader(Arc<dyn Source>);

impl Reader {
    /// Wraps a source, such as a [`File`] or [`Bytes`].
    pub fn new(source: impl Source + 'static) -> Self {
        Self(Arc::new(source))
    }

    /// Fills `buffer` from `offset`, and says how far; it is left short only at the end.
    pub fn fill(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.0.read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    /// The bytes in `range`, or those of them that come before the end.
    pub fn range(&self, range: Range<u64>) -> io::Result<Bytes> {
        if let Some(held) = self.0.held() {
            let clamp = |at: u64| at.min(held.len() as u64) as usize;
            return Ok(held.slice(clamp(range.start)..clamp(range.end)));
        }
        let wanted = range.end - range.start;
        // One byte more than expected, to see the end without growing.
        let mut bytes =
            vec![0; wanted.min(self.0.size()?.saturating_sub(range.start) + 1) as usize];
        let mut filled = 0;
        loop {
            filled += self.fill(&mut bytes[filled..], range.start + filled as u64)?;
            if filled < bytes.len() || filled as u64 == wanted {
                bytes.truncate(filled);
                return Ok(bytes.into());
            }
            bytes.resize(wanted.min(filled as u64 * 2 + 4096) as usize, 0);
        }
    }

    /// Hands the bytes in `range` to `take`, a piece at a time.
    pub fn pieces(
        &self,
        range: Range<u64>,
        mut take: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        const PIECE: u64 = 256 << 10;
        let mut buffer = vec![0; (self.0.size()? + 4096).min(PIECE) as usize];
        let mut offset = range.start;
        while offset < range.end {
            let wanted = (range.end - offset).min(buffer.len() as u64) as usize;
            let filled = self.fill(&mut buffer[..wanted], offset)?;
            take(&buffer[..filled])?;
            if filled < wanted {
                break;
            }
            offset += filled as u64;
        }
        Ok(())
    }
}

impl std::ops::Deref for Reader {
    type Target = dyn Source;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}
