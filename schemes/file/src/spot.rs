//! A name in an open folder, and what is there. No call here follows a link.

use std::{
    fs::File,
    io,
    os::fd::{AsFd, OwnedFd},
};

use rustix::{
    fs::{self, AtFlags, FileType, Mode, OFlags, Stat},
    io::Errno,
};
use urifs_scheme::{Access, Attributes, Context, Entry, EntryPath, Kind, Problem, Result, Version};

pub struct Spot<'a> {
    pub folder: OwnedFd,
    pub path: &'a EntryPath,
}

impl<'a> Spot<'a> {
    /// `None` if a folder above `path` is missing.
    pub fn find(
        context: &dyn Context,
        path: &'a EntryPath,
        access: Access,
    ) -> Result<Option<Self>> {
        let place = context.place(path, access)?;
        Ok((place.path == path.join("..")).then_some(Self { folder: place.folder, path }))
    }

    /// The spot of a path whose folder was there a moment ago.
    pub fn writable(context: &dyn Context, path: &'a EntryPath) -> Result<Self> {
        Self::find(context, path, Access::Write)?
            .ok_or_else(|| Problem::changed(path.as_path().display()))
    }

    pub fn name(&self) -> &'a [u8] {
        if self.path.is_top() { b"." } else { self.path.name() }
    }

    /// Turns a failed call on this spot into its problem. `verb` completes "Cannot … PATH".
    pub fn failure<E: Into<io::Error>>(&self, verb: &'a str) -> impl Fn(E) -> Problem + use<'a, E> {
        failure(verb, self.path)
    }

    pub fn changed(&self) -> Problem {
        Problem::changed(self.path.as_path().display())
    }

    /// What is here, without channels.
    pub fn describe(&self) -> Result<Option<Entry>> {
        describe_at(&self.folder, self.name()).map_err(self.failure("look at"))
    }

    /// What is here, if it still has that version.
    pub fn expect(&self, expected: &Version) -> Result<Entry> {
        self.describe()?.filter(|entry| entry.version == *expected).ok_or_else(|| self.changed())
    }

    pub fn check_writable(&self) -> Result<()> {
        fs::accessat(&self.folder, self.name(), fs::Access::WRITE_OK, AtFlags::EACCESS)
            .map_err(self.failure("write"))
    }

    /// Opens the regular file here for reading, and describes the very file that was opened.
    pub fn open(&self) -> Result<(File, Entry)> {
        self.open_with(OFlags::RDONLY, "read")
    }

    pub fn open_with(&self, flags: OFlags, verb: &'a str) -> Result<(File, Entry)> {
        let file = open_at(&self.folder, self.name(), flags).map_err(self.failure(verb))?;
        let stat = fs::fstat(&file).map_err(self.failure(verb))?;
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Ok((file.into(), entry(Kind::Entry, &stat))),
            _ => Err(self.changed()),
        }
    }
}

pub fn failure<'a, E: Into<io::Error>>(
    verb: &'a str,
    path: &'a EntryPath,
) -> impl Fn(E) -> Problem + use<'a, E> {
    move |error| Problem::io(format_args!("{verb} {}", path.as_path().display()), error)
}

/// Never waits, even if a FIFO has just taken the name.
pub fn open_at(folder: impl AsFd, name: &[u8], flags: OFlags) -> rustix::io::Result<OwnedFd> {
    let always = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    fs::openat(folder, name, flags | always, Mode::empty())
}

pub fn open_folder(folder: impl AsFd, name: &[u8]) -> rustix::io::Result<OwnedFd> {
    open_at(folder, name, OFlags::RDONLY | OFlags::DIRECTORY)
}

pub fn describe_at(folder: &OwnedFd, name: &[u8]) -> rustix::io::Result<Option<Entry>> {
    let stat = match fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
        Err(Errno::NOENT) => return Ok(None),
        stat => stat?,
    };
    let kind = match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile => Kind::Entry,
        FileType::Directory => Kind::Folder,
        FileType::Symlink => Kind::Link {
            target: fs::readlinkat(folder, name, Vec::new())?.into_bytes(),
            to_folder: fs::statat(folder, name, AtFlags::empty())
                .is_ok_and(|target| FileType::from_raw_mode(target.st_mode).is_dir()),
        },
        _ => Kind::Special,
    };
    Ok(Some(entry(kind, &stat)))
}

// The widths of `Stat`'s fields differ between systems.
#[allow(clippy::unnecessary_cast)]
fn entry(kind: Kind, stat: &Stat) -> Entry {
    let key = format!("{}:{}", stat.st_dev, stat.st_ino);
    // The change time is there because a program can put the modification time back.
    let version = format!(
        "{key}:{}:{}.{}:{}.{}",
        stat.st_size, stat.st_mtime, stat.st_mtime_nsec, stat.st_ctime, stat.st_ctime_nsec
    );
    let attributes = Attributes {
        mode: Some(stat.st_mode as u32 & 0o7777),
        owner: Some((stat.st_uid, stat.st_gid)),
        modified: Some((stat.st_mtime as i64, stat.st_mtime_nsec as u32)),
    };
    Entry { kind, key: Some(key), version: Version(version), attributes, ..Entry::default() }
}

/// Whether two versions differ at most in the change time, which a rename sets.
pub fn same_but_for_a_rename(one: &Version, other: &Version) -> bool {
    one.0.rsplit_once(':').map(|parts| parts.0) == other.0.rsplit_once(':').map(|parts| parts.0)
}
