//! A new file or link under a temporary name, complete before it takes its real one.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    os::fd::{AsFd, OwnedFd},
};

use rustix::fs::{self, AtFlags, Gid, Mode, OFlags, Timespec, Timestamps, Uid};
use rustix::io::Errno;
use urifs_scheme::{Attributes, Cause, Context, EntryPath, Reader};
use xattr::FileExt;

const PREFIX: &str = ".urifs-";
const SUFFIX: &str = ".tmp";
const STRIDE: u64 = 64 << 20;

fn name_for(parts: &[&[u8]]) -> Vec<u8> {
    format!("{PREFIX}{}{SUFFIX}", &blake3::hash(&parts.concat()).to_hex()[..16]).into()
}

/// The name beside `path` that an operation uses, and by which recovery finds what it left.
pub fn name(op: &str, path: &EntryPath) -> Vec<u8> {
    name_for(&[op.as_bytes(), path.as_bytes()])
}

/// A second name that goes with a temporary one.
pub fn spare_name(name: &[u8]) -> Vec<u8> {
    name_for(&[name])
}

/// The name under which recovery keeps an original that it may not put back.
pub fn kept_name(op: &str, path: &EntryPath) -> Vec<u8> {
    let name = String::from_utf8_lossy(path.name());
    format!("{}.before-{op}", &name[..name.floor_char_boundary(200)]).into()
}

pub fn is_name(name: &[u8]) -> bool {
    name.len() == PREFIX.len() + 16 + SUFFIX.len()
        && name.starts_with(PREFIX.as_bytes())
        && name.ends_with(SUFFIX.as_bytes())
}

pub fn discard(folder: &OwnedFd, name: &[u8]) -> rustix::io::Result<()> {
    match fs::unlinkat(folder, name, AtFlags::empty()) {
        // It was never made. A read-only file system says so before it looks.
        Err(Errno::NOENT | Errno::ROFS) => Ok(()),
        outcome => outcome,
    }
}

pub fn create(folder: &OwnedFd, name: &[u8], mode: u32) -> rustix::io::Result<File> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    fs::openat(folder, name, flags, bits(mode)).map(File::from)
}

pub fn bits(mode: u32) -> Mode {
    Mode::from_bits_truncate(mode as _)
}

/// Ends early if the caller hangs up.
pub fn copy(context: &dyn Context, source: &Reader, mut to: &File) -> io::Result<()> {
    let Some(mut file) = source.file() else {
        return source
            .pieces(0..u64::MAX, |piece| to.write_all(piece).and(Ok(check_wanted(context)?)));
    };
    file.rewind()?;
    // The system copies from file to file, and shares the blocks where it can.
    while io::copy(&mut file.take(STRIDE), &mut to)? == STRIDE {
        check_wanted(context)?;
    }
    Ok(())
}

/// Until a batch begins to land, dropping it costs nothing.
pub fn check_wanted(context: &dyn Context) -> urifs_scheme::Result<()> {
    if context.is_cancelled() {
        Err(Cause::Cancelled.because("The caller hung up."))
    } else {
        Ok(())
    }
}

pub fn set_owner(file: impl AsFd, attributes: &Attributes) -> rustix::io::Result<()> {
    let stat = fs::fstat(&file)?;
    match attributes.owner {
        Some((user, group)) if (user, group) != (stat.st_uid, stat.st_gid) => {
            fs::fchown(file, Some(Uid::from_raw(user)), Some(Gid::from_raw(group)))
        }
        _ => Ok(()),
    }
}

/// Gives `to` exactly the extended attributes of `from`, access lists included.
pub fn mirror_extended_attributes(from: &File, to: &File) -> io::Result<()> {
    let names = |file: &File| match file.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        names => names.map(Iterator::collect),
    };
    let wanted = names(from)?;
    for inherited in names(to)?.iter().filter(|name| !wanted.contains(name)) {
        to.remove_xattr(inherited)?;
    }
    for name in wanted {
        let value = from.get_xattr(&name)?;
        if value != to.get_xattr(&name)? {
            to.set_xattr(&name, &value.unwrap_or_default())?;
        }
    }
    Ok(())
}

/// Gives a moved file or folder the attributes of its original. As with `mv`, one whose owner
/// cannot be kept belongs to the caller, and then loses its set-id bits.
pub fn restore(file: impl AsFd, attributes: &Attributes) -> rustix::io::Result<()> {
    let kept = if set_owner(&file, attributes).is_ok() { 0o7777 } else { 0o1777 };
    if let Some(mode) = attributes.mode {
        // File systems such as FAT have no modes to set.
        let _ = fs::fchmod(&file, bits(mode & kept));
    }
    times(attributes).map_or(Ok(()), |times| fs::futimens(file, &times))
}

pub fn restore_link(folder: &OwnedFd, name: &[u8], attributes: &Attributes) {
    // Not every file system keeps these for a link, and nothing reads them.
    if let Some((user, group)) = attributes.owner {
        let _ = fs::chownat(
            folder,
            name,
            Some(Uid::from_raw(user)),
            Some(Gid::from_raw(group)),
            AtFlags::SYMLINK_NOFOLLOW,
        );
    }
    let _ = times(attributes)
        .map(|times| fs::utimensat(folder, name, &times, AtFlags::SYMLINK_NOFOLLOW));
}

fn times(attributes: &Attributes) -> Option<Timestamps> {
    attributes.modified.map(|(seconds, nanoseconds)| Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: fs::UTIME_OMIT },
        last_modification: Timespec { tv_sec: seconds, tv_nsec: nanoseconds.into() },
    })
}
