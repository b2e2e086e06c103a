//! Changes the end of a file without replacing the file, while another program may be appending.

use std::{
    fs::File,
    io::{self, Seek, Write},
    os::unix::fs::FileExt,
};

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use urifs_scheme::{Bytes, Reader};

/// The bytes from `offset` on were `old` and are to be `new`. What follows `old` was appended
/// since, and is kept.
pub struct Rewrite {
    pub offset: u64,
    pub old: Bytes,
    pub new: Bytes,
}

impl Rewrite {
    /// Gives the rewrite that undoes this one. After a failure the file is as it was.
    pub fn apply(self, file: &File) -> io::Result<Self> {
        let Self { mut offset, old, new } = self;
        let reader = Reader::new(file.try_clone()?);
        let (old_end, new_end) = (offset + old.len() as u64, offset + new.len() as u64);
        if new.len() > old.len() {
            // Appending claims the extra room first. So a full disk fails before any byte has
            // changed, and all later lines of another program land behind that room.
            let landed = append(file, &new[old.len()..])?;
            if old.is_empty() {
                offset = landed;
            } else {
                let arrived = reader.range(old_end..landed)?;
                let write = |bytes: &[u8]| {
                    file.write_all_at(bytes, offset)?;
                    file.write_all_at(&arrived, offset + bytes.len() as u64)
                };
                write(&new)
                    .inspect_err(|_| drop(write(&old).and_then(|()| file.set_len(landed))))?;
            }
        } else {
            file.write_all_at(&new, offset)
                .inspect_err(|_| drop(file.write_all_at(&old, offset)))?;
            let (mut from, mut to) = (old_end, new_end);
            while from > to {
                let arrived = reader.range(from..u64::MAX)?;
                if arrived.is_empty() {
                    file.set_len(to)?;
                    break;
                }
                file.write_all_at(&arrived, to)?;
                (from, to) = (from + arrived.len() as u64, to + arrived.len() as u64);
            }
        }
        Ok(Self { offset, old: new, new: old })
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
