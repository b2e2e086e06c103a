//! Changes the end of a file without replacing the file, while another program may be appending.

mod image;

use std::{
    fs::File,
    io::{self, Seek, Write},
    os::unix::fs::{FileExt, MetadataExt},
    thread,
    time::Duration,
};

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use urifs_scheme::{Bytes, Problem, Reader};

pub use self::image::Image;
use crate::system;

/// How long a file with a writer must have stood still before its end is cut off.
const STILL: Duration = Duration::from_millis(100);

/// What room is claimed with. Whoever follows the file sees only empty lines.
const PADDING: u8 = b'\n';

/// An image has the part of the file that does not change too, if that is no longer than this.
const LONGEST_LEAD: u64 = 64 << 10;

/// Makes an image durable before the write that it describes.
pub type Note<'a> = &'a dyn Fn(Image) -> io::Result<()>;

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
    pub fn apply(mut self, file: &File, note: Note) -> io::Result<Self> {
        let reader = Reader::new(file.try_clone()?);
        let (old, new) = (self.old.len() as u64, self.new.len() as u64);
        let block = (self.is_live && new < old).then(|| system::collapsible_block(file)).flatten();
        // Something must follow the blocks that are taken out.
        let block = block.filter(|block| self.offset % block + new > 0);
        match block {
            _ if old == 0 && new == 0 => {}
            _ if old == 0 => {
                note(Image { start: reader.size()?, ..self.image(file, new, 0)? })?;
                self.offset = append(file, &self.new)?;
            }
            _ if new >= old => shift(file, &reader, self.image(file, new - old, 0)?, note)?,
            // Cutting the end off would lose a line that arrives just before the cut. Taking whole
            // blocks out of the middle cannot, so the file first grows by what they are too long.
            Some(block) => {
                let (hole, start) =
                    ((old - new).next_multiple_of(block), self.offset - self.offset % block);
                let lead = reader.range(start..self.offset)?;
                let [before, written] =
                    [&self.old, &self.new].map(|tail| [&lead[..], tail].concat().into());
                let image =
                    Image { start, before, written, ..self.image(file, hole - (old - new), hole)? };
                shift(file, &reader, image, note)?;
            }
            None => {
                note(self.image(file, 0, 0)?)?;
                self.truncate(file, &reader)?;
            }
        }
        Ok(Self { old: self.new, new: self.old, ..self })
    }

    fn image(&self, file: &File, room: u64, hole: u64) -> io::Result<Image> {
        let (inode, before, written) = (file.metadata()?.ino(), self.old.clone(), self.new.clone());
        let has_lead = !before.is_empty() && self.offset <= LONGEST_LEAD;
        let lead =
            Reader::new(file.try_clone()?).range(0..if has_lead { self.offset } else { 0 })?;
        Ok(Image { inode, start: self.offset, room, hole, lead, before, written })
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

/// Does what an image describes: grows the file, writes, and takes the hole out.
fn shift(file: &File, reader: &Reader, mut image: Image, note: Note) -> io::Result<()> {
    let Image { start, room, hole, .. } = image;
    let end = |image: &Image| start + image.before.len() as u64;
    note(image.clone())?;
    // Appending claims the room first. So a full disk fails before any byte has changed, and all
    // later lines of another program land behind that room.
    let landed = if room == 0 { end(&image) } else { append(file, &vec![PADDING; room as usize])? };
    let arrived = reader.range(end(&image)..landed)?;
    if !arrived.is_empty() {
        [image.before, image.written] =
            [image.before, image.written].map(|bytes| [bytes, arrived.clone()].concat().into());
        // The room is claimed, so the write goes on even if the journal cannot take this.
        let _ = note(image.clone());
    }
    let written = file.write_all_at(&image.written, start + hole);
    let moved =
        written.and_then(|()| if hole == 0 { Ok(()) } else { system::collapse(file, start, hole) });
    moved.inspect_err(|_| {
        let restored = file.write_all_at(&image.before, start);
        drop(restored.and_then(|()| if room == 0 { Ok(()) } else { file.set_len(end(&image)) }));
    })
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
