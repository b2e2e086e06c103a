//! Checks each change against what is there, and readies it where no reader sees it.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write},
    os::unix::fs::MetadataExt,
};

use rustix::{
    fs::{self, AtFlags},
    io::Errno,
};
use urifs_scheme::{
    Access, Attributes, Base, Cause, Change, Entry, EntryPath, Kind, Reader, Result, Splice,
    Version,
};

use super::{Batch, Step};
use crate::{
    in_place::Rewrite,
    removal,
    spot::{Spot, describe_at, failure, open_folder},
    system, temporary,
};

/// A write in place holds the old and the new end of the file in memory.
const LARGEST_REWRITE: u64 = 1 << 30;

/// The new bytes of a file that exists.
enum Fill<'a> {
    Spliced(&'a Base, &'a [Splice]),
    Whole(Reader),
}

impl<'a> Batch<'a> {
    pub(super) fn stage(&mut self, change: &'a Change) -> Result<()> {
        temporary::check_wanted(self.context)?;
        match change {
            Change::Create { path, entry } => {
                let (spot, temporary) = (self.vacancy(path)?, temporary::name(self.op, path));
                self.steps.push(Step::Create { path, temporary: temporary.clone() });
                self.write_new(&spot, &temporary, entry)
            }
            Change::MakeFolder { path, attributes } => {
                let spot = self.vacancy(path)?;
                // Its owner must be able to fill it, whatever mode it ends with.
                let mode = attributes.mode.map_or(0o777, |mode| mode & 0o777)
                    & !self.context.umask()
                    | 0o700;
                fs::mkdirat(&spot.folder, spot.name(), temporary::bits(mode))
                    .map_err(spot.failure("create"))?;
                self.steps.push(Step::Folder { path: path.clone(), attributes: Some(attributes) });
                self.durability.renamed(&spot.folder).map_err(spot.failure("create"))
            }
            Change::Splice { path, expected, base, splices, .. } => self.refill(
                &Spot::writable(self.context, path)?,
                expected,
                Fill::Spliced(base, splices),
            ),
            Change::Replace { path, expected, entry } => {
                let spot = Spot::writable(self.context, path)?;
                if spot.expect(expected)?.kind == Kind::Entry
                    && entry.kind == Kind::Entry
                    && !self.moved
                {
                    return self.refill(&spot, expected, Fill::Whole(body(entry)?));
                }
                let temporary = temporary::name(self.op, path);
                self.steps.push(Step::Swap {
                    path,
                    temporary: temporary.clone(),
                    expected: expected.clone(),
                });
                self.write_new(&spot, &temporary, entry)
            }
            Change::Remove { path, expected, below } => {
                removal::verify(self.context, path, expected, below)?;
                self.steps.push(Step::Remove {
                    path,
                    aside: temporary::name(self.op, path),
                    below,
                });
                Ok(())
            }
            Change::Rename { path, expected, to, replaces } => {
                Spot::writable(self.context, path)?.expect(expected)?;
                match replaces {
                    Some(replaced) => drop(Spot::writable(self.context, to)?.expect(replaced)?),
                    None => drop(self.vacancy(to)?),
                }
                self.steps.push(Step::Rename {
                    path,
                    to,
                    replaces: replaces.is_some(),
                    spare: None,
                });
                Ok(())
            }
        }
    }

    /// Makes the folders above `path`, where nothing may be.
    fn vacancy(&mut self, path: &'a EntryPath) -> Result<Spot<'a>> {
        let place = self.context.place(path, Access::Write)?;
        let (mut folder, mut walked) = (place.folder, place.path);
        let missing = EntryPath::new(path.join("..").below(&walked).unwrap_or_default());
        for name in missing.names() {
            walked = walked.join(name);
            match fs::mkdirat(&folder, name, temporary::bits(0o777 & !self.context.umask() | 0o300))
            {
                Ok(()) => {
                    self.steps.push(Step::Folder { path: walked.clone(), attributes: None });
                    self.applied.folders.push(walked.clone());
                }
                Err(Errno::EXIST) => {}
                Err(error) => return Err(failure("create", &walked)(error)),
            }
            self.durability.renamed(&folder).map_err(failure("create", &walked))?;
            if describe_at(&folder, name)
                .is_ok_and(|found| found.is_some_and(|found| found.kind != Kind::Folder))
            {
                let blocker = walked.as_path().display();
                return Err(Cause::Exists
                    .because(format!("{blocker} is not a folder, so nothing can be below it.")));
            }
            folder = open_folder(&folder, name).map_err(failure("enter", &walked))?;
        }
        let spot = Spot { folder, path };
        if spot.describe()?.is_some() { Err(spot.changed()) } else { Ok(spot) }
    }

    /// Writes a file or a link that owes nothing to what may be at the spot.
    fn write_new(&mut self, spot: &Spot, name: &[u8], entry: &Entry) -> Result<()> {
        if let Kind::Link { target, .. } = &entry.kind {
            fs::symlinkat(&target[..], &spot.folder, name).map_err(spot.failure("create"))?;
            if self.moved {
                temporary::restore_link(&spot.folder, name, &entry.attributes);
            }
            return Ok(());
        }
        let source = body(entry)?;
        let mode = entry.attributes.mode.map_or(0o666, |mode| mode & 0o777) & !self.context.umask();
        let mut write = || {
            let file = temporary::create(&spot.folder, name, mode)?;
            temporary::copy(self.context, &source, &file)?;
            if self.moved {
                // As with `mv`, a file system that has no extended attributes is no obstacle.
                let _ = source
                    .file()
                    .map(|original| temporary::mirror_extended_attributes(original, &file));
                temporary::restore(&file, &entry.attributes)?;
            }
            self.durability.wrote(&file, &spot.folder)
        };
        write().map_err(spot.failure("write"))
    }

    /// Gives a file new bytes and keeps all else about it.
    fn refill(&mut self, spot: &Spot<'a>, expected: &Version, fill: Fill) -> Result<()> {
        let (file, entry) = spot.open()?;
        spot.check_writable()?;
        let metadata = file.metadata().map_err(spot.failure("read"))?;
        let reader = Reader::new(file.try_clone().map_err(spot.failure("read"))?);
        let (intact, grown, appends) = match fill {
            Fill::Spliced(base, splices) => (
                base.holds_in(&reader).map_err(spot.failure("read"))?,
                metadata.len() > base.size,
                matches!(splices, [only] if only.range.start == base.size),
            ),
            Fill::Whole(_) => (true, false, false),
        };
        let is_live = grown || system::has_writer(&file);
        let in_place = is_live || appends || metadata.nlink() > 1 || is_mount_point(spot, &file);
        // A log that is being written has a new version every moment. What it gained is kept.
        if !intact || !(entry.version == *expected || grown) {
            return Err(spot.changed());
        }
        if !in_place
            && self.write_twin(spot, &file, &entry, &fill).map_err(spot.failure("write"))?
        {
            return Ok(());
        }

        let (offset, end, new_size) = match &fill {
            Fill::Spliced(base, splices) => {
                (splices.first().map_or(base.size, |first| first.range.start), base.size, 0)
            }
            Fill::Whole(source) => {
                (0, metadata.len(), source.size().map_err(spot.failure("write"))?)
            }
        };
        if (end - offset).max(new_size) > LARGEST_REWRITE {
            return Err(Cause::TooLarge.because(format!(
                "{} must be written in place, as it has another link or writer, and over 1 GiB \
                 of it would move; \
                 change a copy instead.",
                spot.path.as_path().display()
            )));
        }
        let (old, mut new) = (reader.range(offset..end).map_err(spot.failure("read"))?, Vec::new());
        match &fill {
            Fill::Spliced(base, splices) => {
                write_spliced(&file, offset, base.size, splices, &mut new)
            }
            Fill::Whole(source) => source.pieces(0..u64::MAX, |piece| new.write_all(piece)),
        }
        .map_err(spot.failure("write"))?;
        let rewrite = Some(Rewrite { offset, old, new: new.into(), is_live });
        self.steps.push(Step::InPlace { path: spot.path, key: entry.key, rewrite });
        Ok(())
    }

    /// Stages a file that differs from `old` only in its bytes, or says that there cannot be one.
    fn write_twin(
        &mut self,
        spot: &Spot<'a>,
        old: &File,
        entry: &Entry,
        fill: &Fill,
    ) -> io::Result<bool> {
        let name = temporary::name(self.op, spot.path);
        let file = match temporary::create(&spot.folder, &name, 0o600) {
            Err(Errno::ACCESS | Errno::PERM | Errno::ROFS) => return Ok(false),
            created => created?,
        };
        self.steps.push(Step::Swap {
            path: spot.path,
            temporary: name.clone(),
            expected: entry.version.clone(),
        });
        match fill {
            Fill::Spliced(base, splices) => {
                write_spliced(
                    old,
                    0,
                    base.size,
                    splices,
                    &mut BufWriter::with_capacity(64 << 10, &file),
                )?;
            }
            Fill::Whole(source) => temporary::copy(self.context, source, &file)?,
        }
        if inherit(old, &file, &entry.attributes).is_err() {
            fs::unlinkat(&spot.folder, &name[..], AtFlags::empty())?;
            self.steps.pop();
            return Ok(false);
        }
        self.durability.wrote(&file, &spot.folder).map(|()| true)
    }
}

fn body(entry: &Entry) -> Result<Reader> {
    let channel =
        entry.channel("body").ok_or_else(|| Cause::Failed.because("A file needs a `body`."))?;
    channel.content.open()
}

/// In this order, because a write and a change of owner each clear set-id bits and capabilities.
fn inherit(old: &File, new: &File, attributes: &Attributes) -> io::Result<()> {
    temporary::set_owner(new, attributes)?;
    temporary::mirror_extended_attributes(old, new)?;
    Ok(attributes.mode.map_or(Ok(()), |mode| fs::fchmod(new, temporary::bits(mode)))?)
}

/// A file that is mounted over its name, as containers have, cannot be renamed over.
fn is_mount_point(spot: &Spot, file: &File) -> bool {
    system::mount(&spot.folder) != system::mount(file)
}

/// Writes the file's bytes from `from` to `size`, with the splices applied.
fn write_spliced(
    file: &File,
    from: u64,
    size: u64,
    splices: &[Splice],
    out: &mut impl Write,
) -> io::Result<()> {
    let mut old = BufReader::with_capacity((size - from).clamp(1, 256 << 10) as usize, file);
    let mut at = old.seek(SeekFrom::Start(from))?;
    let end = Splice { range: size..size, bytes: Default::default() };
    for splice in splices.iter().chain([&end]) {
        while at < splice.range.start {
            let piece = old.fill_buf()?;
            let length = (splice.range.start - at).min(piece.len() as u64);
            if length == 0 {
                return Err(urifs_scheme::Problem::changed("The file").into());
            }
            out.write_all(&piece[..length as usize])?;
            old.consume(length as usize);
            at += length;
        }
        out.write_all(&splice.bytes)?;
        old.seek_relative((splice.range.end - at) as i64)?;
        at = splice.range.end;
    }
    out.flush()
}
