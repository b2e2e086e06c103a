//! What is noted before a write in place, so that one that a crash tore can be put back.

use std::{fs::File, io::Write, os::unix::fs::MetadataExt};

use rustix::fs::OFlags;
use urifs_scheme::{Bytes, EntryPath, Kind, Reader, Result};

use super::{PADDING, Rewrite};
use crate::{spot::Spot, system, temporary};

/// From `start` on the file has `before`. It grows by `room` bytes of padding, and `written` goes over
/// both from `hole` bytes further on. In the end the file has just `written` there.
#[derive(Clone)]
pub struct Image {
    pub inode: u64,
    pub start: u64,
    pub room: u64,
    pub hole: u64,
    /// The file's first bytes, which only a copy of the original needs.
    pub lead: Bytes,
    pub before: Bytes,
    pub written: Bytes,
}

/// What a file has become of an image.
#[derive(PartialEq, Debug)]
enum Found {
    /// It is as before or as after, perhaps with more appended.
    Whole,
    Torn,
    /// Someone else has written over it.
    Foreign,
}

impl Image {
    pub fn to_note(&self, path: &EntryPath) -> Bytes {
        let Self { inode, start, room, hole, lead, before, written } = self;
        let head =
            format!("{inode} {start} {room} {hole} {} {} {path}\n", lead.len(), before.len());
        [head.as_bytes(), lead, before, written].concat().into()
    }

    pub fn from_note(mut note: Bytes) -> Option<(EntryPath, Self)> {
        let head = note.split_to(note.iter().position(|byte| *byte == b'\n')? + 1);
        let mut fields = str::from_utf8(&head).ok()?.split_ascii_whitespace();
        let [inode, start, room, hole, lead, before] =
            std::array::from_fn(|_| fields.next()?.parse::<u64>().ok());
        let [lead, before] =
            [lead?, before?].map(|length| note.split_to(note.len().min(length as usize)));
        let (inode, start, room, hole) = (inode?, start?, room?, hole?);
        let image = Self { inode, start, room, hole, lead, before, written: note };
        Some((fields.next()?.to_owned().into(), image))
    }

    fn length(&self) -> usize {
        self.before.len() + self.room as usize
    }

    /// `now` is what the file has in the image's range.
    fn judge(&self, now: &[u8]) -> Found {
        let is_ours = |(at, byte): (usize, &u8)| {
            byte == self.before.get(at).unwrap_or(&PADDING)
                || at.checked_sub(self.hole as usize).and_then(|at| self.written.get(at))
                    == Some(byte)
        };
        let is_on_the_way = now.len() >= self.before.len() && now.iter().enumerate().all(is_ours);
        let is_yet_to_shrink =
            is_on_the_way && self.written.len() < self.length() && now.len() == self.length();
        if now == self.before || now.starts_with(&self.written) && !is_yet_to_shrink {
            Found::Whole
        } else if is_on_the_way {
            Found::Torn
        } else if now.starts_with(&self.before) {
            Found::Whole
        } else {
            Found::Foreign
        }
    }

    /// Puts a torn file back as it was. If someone has written over it, the original is saved as
    /// `kept` instead, and this says so.
    pub fn mend(&self, spot: &Spot, kept: &[u8]) -> Result<bool> {
        if spot.describe()?.is_none_or(|found| found.kind != Kind::Entry) {
            return Ok(false);
        }
        let (file, entry) = spot.open()?;
        let (is_same, is_live) =
            (file.metadata().is_ok_and(|file| file.ino() == self.inode), system::has_writer(&file));
        let (reader, failed) = (Reader::new(file), spot.failure("recover"));
        let now = reader.range(self.start..self.start + self.length() as u64).map_err(&failed)?;
        match self.judge(&now) {
            Found::Torn if is_same => {
                // With no note of its own, a second crash must find the same image again. So the
                // way that first adds padding is taken only for a log that has gone on growing.
                let (file, _) = spot.open_with(OFlags::RDWR, "recover")?;
                let has_grown = reader.size().map_err(&failed)? > self.start + now.len() as u64;
                let is_live = is_live && has_grown && system::collapsible_block(&file).is_some();
                let back =
                    Rewrite { offset: self.start, old: now, new: self.before.clone(), is_live };
                back.apply(&file, &|_| Ok(()))
                    .and_then(|_| file.sync_all())
                    .map_err(failed)
                    .map(|()| false)
            }
            // Its process may have died before the sync.
            Found::Whole => {
                reader.file().map_or(Ok(()), File::sync_all).map_err(failed).map(|()| false)
            }
            Found::Foreign if is_same => {
                let save = || {
                    temporary::discard(&spot.folder, kept)?;
                    let mut copy = temporary::create(
                        &spot.folder,
                        kept,
                        entry.attributes.mode.unwrap_or(0o600) & 0o666,
                    )?;
                    let known = self.start.min(self.lead.len() as u64);
                    copy.write_all(&self.lead[..known as usize])?;
                    reader.pieces(known..self.start, |piece| copy.write_all(piece))?;
                    copy.write_all(&self.before).and_then(|()| copy.sync_all())
                };
                save().map_err(failed).map(|()| true)
            }
            _ => Ok(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn image(before: &'static str, room: u64, written: &'static str) -> Image {
        let [lead, before, written] = ["a line\n", before, written].map(Bytes::from);
        Image { inode: 1, start: 7, room, hole: 0, lead, before, written }
    }

    #[test]
    fn each_moment_of_a_write_that_grows_is_told_from_its_two_ends() {
        let image = image("b\nc\n", 2, "xyz\nc\n");
        for (now, found) in [
            ("b\nc\n", Found::Whole),
            ("b\nc\nd\n", Found::Whole),
            ("b\nc\n\n", Found::Torn),
            ("b\nc\n\n\n", Found::Torn),
            ("xyz\n\n\n", Found::Torn),
            ("xyz\nc\n", Found::Whole),
            ("other\n", Found::Foreign),
        ] {
            assert_eq!(image.judge(now.as_bytes()), found, "{now:?}");
        }
    }

    #[test]
    fn a_write_that_shrinks_is_torn_until_the_file_is_cut() {
        let image = image("long\nc\n", 0, "x\nc\n");
        for (now, found) in [
            ("x\nng\nc\n", Found::Torn),
            ("x\nc\n\nc\n", Found::Torn),
            ("x\nc\n", Found::Whole),
            ("x\nc\nnew", Found::Whole),
        ] {
            assert_eq!(image.judge(now.as_bytes()), found, "{now:?}");
        }
    }

    #[test]
    fn a_note_gives_its_image_back() {
        let path = EntryPath::new(b"/a b\n\xFF");
        let (read_path, read) = Image::from_note(image("b\n", 2, "xyz\n").to_note(&path)).unwrap();
        assert_eq!(
            (read_path, read.start, read.room, &*read.before, &*read.written),
            (path, 7, 2, &b"b\n"[..], &b"xyz\n"[..])
        );
    }
}
