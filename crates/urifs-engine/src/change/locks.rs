//! Locks that hold between threads and between processes, and end when their holder does.
//!
//! Each name stands for one byte of the lock file, which the system locks. A change takes its own
//! paths exclusively and the folders above them shared, so that an edit and the move of its folder
//! take turns. Then it takes its entries' keys, which two paths may share. Each of the two sets is
//! taken in order, and paths never after keys, so no two changes wait for each other. Turns, as on an
//! idempotency key or an operation to undo, come before both.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
};

use nix::{
    errno::Errno,
    fcntl::{FcntlArg, fcntl},
};
use urifs_api::Address;
use urifs_scheme::{EntryPath, Problem, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::target::Target;

/// Paths lie below this offset, keys from it on, and all other names from twice it on.
const KEYS: i64 = 1 << 61;
const FILE: &str = "entries.lock";
/// The system's list of locks is linear, so a change with more names than this locks them all.
const MOST: usize = 2000;

pub(super) struct Locks {
    file: File,
    keys: BTreeSet<i64>,
}

fn offset(name: &[&[u8]]) -> i64 {
    (xxh3_64(&name.join(&0)) >> 3) as i64
}

fn failure(error: io::Error) -> Problem {
    Problem::io("lock the entries in urifs' state folder", error)
}

/// Opens or creates a file that is the user's alone, and the folders above it.
pub(super) fn open_private(path: &Path) -> io::Result<File> {
    let open = || {
        File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
    };
    let make_folder =
        || DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path));
    open().or_else(|_| make_folder().and_then(|()| open()))
}

fn range(kind: libc::c_short, start: i64, length: i64) -> libc::flock {
    libc::flock {
        l_type: kind,
        l_whence: libc::SEEK_SET as _,
        l_start: start,
        l_len: length,
        l_pid: 0,
    }
}

fn named(purpose: &str, name: &str) -> i64 {
    2 * KEYS + offset(&[purpose.as_bytes(), name.as_bytes()])
}

impl Locks {
    /// None is held yet.
    pub fn open(state: &Path) -> Result<Self> {
        Ok(Self { file: open_private(&state.join(FILE)).map_err(failure)?, keys: BTreeSet::new() })
    }

    /// Waits until nobody else has a turn on that name.
    pub fn turn(state: &Path, name: &str) -> Result<Self> {
        let locks = Self::open(state)?;
        locks.set(libc::F_WRLCK as _, named("turn", name), 1).map(|()| locks)
    }

    /// Shows that this process is at work on an operation.
    pub fn claim(&self, op: &str) -> Result<()> {
        self.set(libc::F_WRLCK as _, named("claim", op), 1)
    }

    pub fn is_claimed(&self, op: &str) -> bool {
        let mut lock = range(libc::F_WRLCK as _, named("claim", op), 1);
        fcntl(&self.file, FcntlArg::F_OFD_GETLK(&mut lock)).is_err()
            || lock.l_type != libc::F_UNLCK as libc::c_short
    }

    pub fn on_paths(self, written: &[&Target], read: &[&Target]) -> Result<Self> {
        let mut wanted = BTreeMap::new();
        for (target, is_written) in written
            .iter()
            .map(|target| (target, true))
            .chain(read.iter().map(|target| (target, false)))
        {
            let Address { authority, path, .. } = &target.real;
            let at = |path: &EntryPath| {
                offset(&[target.manifest().name.as_bytes(), authority.as_bytes(), path.as_bytes()])
            };
            *wanted.entry(at(path)).or_default() |= is_written;
            for folder in path.ancestors() {
                wanted.entry(at(&folder)).or_default();
            }
        }
        if wanted.len() > MOST {
            self.set(libc::F_WRLCK as _, 0, KEYS)?;
        } else {
            let kind = |exclusive| if exclusive { libc::F_WRLCK } else { libc::F_RDLCK };
            wanted
                .into_iter()
                .try_for_each(|(at, exclusive)| self.set(kind(exclusive) as _, at, 1))?;
        }
        Ok(self)
    }

    /// Keys that are held already stay held, so a change that must plan again does not lose its turn.
    pub fn hold_keys<'k>(&mut self, keys: impl Iterator<Item = &'k str>) -> Result<()> {
        let wanted: BTreeSet<_> = keys.map(|key| KEYS + offset(&[key.as_bytes()])).collect();
        if wanted == self.keys {
            return Ok(());
        }
        if !self.keys.is_empty() {
            self.set(libc::F_UNLCK as _, KEYS, KEYS)?;
        }
        if wanted.len() > MOST {
            self.set(libc::F_WRLCK as _, KEYS, KEYS)?;
        } else {
            wanted.iter().try_for_each(|at| self.set(libc::F_WRLCK as _, *at, 1))?;
        }
        self.keys = wanted;
        Ok(())
    }

    fn set(&self, kind: libc::c_short, start: i64, length: i64) -> Result<()> {
        let lock = range(kind, start, length);
        loop {
            match fcntl(&self.file, FcntlArg::F_OFD_SETLKW(&lock)) {
                Err(Errno::EINTR) => {}
                outcome => return outcome.map(drop).map_err(|error| failure(error.into())),
            }
        }
    }
}
