//! Changes the end of a file without replacing the file, while another program may be appending.

use std::{
    fs::File,
    io::{self, Seek, Write},
    os::unix::fs::FileExt,
    thread,
    time::Duration,
};

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use urifs_scheme::{Bytes, Problem, Reader};

use crate::system;

/// How long a file with a writer must have stood still before its end is cut off.
const STILL: Duration = Duration::from_millis(100);

/// The bytes from `offset` on were `old` and are to be `new`. What follows `old` was appended
/// since, and is kept.
pub struct Rewrite {
    pub offset: u64,
    pub old: Bytes,
    pub new: Bytes,
    /// Another program may append at any moment.
    pub is_live: bool,
}

impl Rewrite {
    /// Gives the rewrite that undoes this one. After a failure the file is as it was.
    pub fn apply(mut self, file: &File) -> io::Result<Self> {
        let reader = Reader::new(file.try_clone()?);
        let (old, new) = (self.old.len() as u64, self.new.len() as u64);
        let block = (self.is_live && new < old).then(|| system::collapsible_block(file)).flatten();
        // Something must follow the blocks that are taken out.
        let block = block.filter(|block| self.offset % block + new > 0);
        match block {
            _ if old == 0 && new == 0 => {}
            _ if old == 0 => self.offset = append(file, &self.new)?,
            _ if new >= old => self.shift(file, &reader, new - old, 0, 0)?,
            // Cutting the end off would lose a line that arrives just before the cut. Taking whole
            // blocks out of the middle cannot, so the file first grows by what they are too long.
            Some(block) => {
                let hole = (old - new).next_multiple_of(block);
                self.shift(file, &reader, hole - (old - new), self.offset % block, hole)?;
            }
            None => self.truncate(file, &reader)?,
        }
        Ok(Self { old: self.new, new: self.old, ..self })
    }

    /// Grows the file by `room`, writes from `back` bytes before the offset but `hole` bytes further
    /// on, and takes that hole out.
    fn shift(
        &self,
        file: &File,
        reader: &Reader,
        room: u64,
        back: u64,
        hole: u64,
    ) -> io::Result<()> {
        let (start, old_end) = (self.offset - back, self.offset + self.old.len() as u64);
        // Appending claims the room first. So a full disk fails before any byte has changed, and
        // all later lines of another program land behind that room.
        let landed = if room == 0 { old_end } else { append(file, &vec![b'\n'; room as usize])? };
        let (before, arrived) = (reader.range(start..self.offset)?, reader.range(old_end..landed)?);
        let write = |middle: &[u8], at: u64| {
            [&before, middle, &arrived].into_iter().try_fold(at, |at, part| {
                file.write_all_at(part, at).map(|()| at + part.len() as u64)
            })
        };
        let moved = write(&self.new, start + hole)
            .and_then(|_| if hole == 0 { Ok(()) } else { system::collapse(file, start, hole) });
        moved.inspect_err(|_| {
            drop(
                write(&self.old, start)
                    .and_then(|end| if room == 0 { Ok(()) } else { file.set_len(end) }),
            )
        })
    }

    fn truncate(&self, file: &File, reader: &Reader) -> io::Result<()> {
        if self.is_live {
            let size = reader.size()?;
            thread::sleep(STILL);
            if reader.size()? != size {
                return Err(Problem::changed(
                    "The file, which cannot be shortened while it grows,",
                )
                .into());
            }
        }
        file.write_all_at(&self.new, self.offset)
            .inspect_err(|_| drop(file.write_all_at(&self.old, self.offset)))?;
        let (mut from, mut to) =
            (self.offset + self.old.len() as u64, self.offset + self.new.len() as u64);
        loop {
            let arrived = reader.range(from..u64::MAX)?;
            if arrived.is_empty() {
                return file.set_len(to);
            }
            file.write_all_at(&arrived, to)?;
            (from, to) = (from + arrived.len() as u64, to + arrived.len() as u64);
        }
    }
}

/// Appends all of `bytes` or none, and says at which offset they landed.
fn append(mut file: &File, bytes: &[u8]) -> io::Result<u64> {
    let flags = fcntl_getfl(file)?;
    fcntl_setfl(file, flags | OFlags::APPEND)?;
    let written = file.write(bytes);
    fcntl_setfl(file, flags)?;
    let written = written?;
    let landed = file.stream_position()? - written as u64;
    // A short write does not say why, and writing on does.
    let rest = file.write_all_at(&bytes[written..], landed + written as u64);
    rest.inspect_err(|_| drop(file.set_len(landed))).map(|()| landed)
}
