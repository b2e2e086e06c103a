//! inotify, read directly: a library's own thread could still hold an event when a FIND begins.

use std::{
    fs::File,
    io,
    mem::MaybeUninit,
    os::fd::{AsFd, AsRawFd, OwnedFd},
    path::Path,
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{
        self, AtFlags, FileType, Mode, OFlags, ResolveFlags, StatxAttributes, StatxFlags,
        inotify::{self, CreateFlags, ReadFlags, WatchFlags},
    },
    io::Errno,
};

use super::{Event, Happening, Watch};
use crate::status::Status;

/// The file systems that only this kernel writes to, by their numbers in `statfs(2)`: ext2 to ext4,
/// XFS, Btrfs, tmpfs, F2FS, overlayfs, ZFS and bcachefs.
const LOCAL: [u32; 8] = [
    0xEF53,
    0x5846_5342,
    0x9123_683E,
    0x0102_1994,
    0xF2F5_2010,
    0x794C_7630,
    0x2FC1_2FC1,
    0xCA45_1A4E,
];

pub struct Watcher {
    queue: OwnedFd,
    /// Polling it says whether anything has been mounted since the last time.
    mounts: File,
}

impl Watcher {
    pub fn new() -> io::Result<Self> {
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
        Ok(Self { queue, mounts: File::open("/proc/self/mountinfo")? })
    }

    /// What is watched already keeps its number, and nothing else ever gets that number.
    pub fn add(&self, opened: &OwnedFd) -> io::Result<Watch> {
        if !LOCAL.contains(&(fs::fstatfs(opened)?.f_type as u32)) {
            let why = "its file system does not report every write";
            return Err(io::Error::new(io::ErrorKind::Unsupported, why));
        }
        // `CLOSE_WRITE` is all that a write through a mapping raises.
        let events = WatchFlags::MODIFY
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::ATTRIB
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE;
        match inotify::add_watch(
            &self.queue,
            format!("/proc/self/fd/{}", opened.as_raw_fd()),
            events,
        ) {
            Err(Errno::NOSPC) => Err(io::Error::new(
                io::ErrorKind::Unsupported,
                "no watch is left; raise `fs.inotify.max_user_watches`",
            )),
            watch => Ok(watch?),
        }
    }

    pub fn remove(&self, watch: Watch) {
        // It has gone already if what it watched has.
        let _ = inotify::remove_watch(&self.queue, watch);
    }

    /// Hands over at least the events that were queued before the call.
    pub fn drain(&self, mut take: impl FnMut(Event)) {
        if poll(&mut [PollFd::new(&self.mounts, PollFlags::PRI)], Some(&Timespec::default()))
            != Ok(0)
        {
            take(Event::Anything);
        }
        // Counting the bytes ends the loop while a busy writer goes on.
        let Ok(mut left) = rustix::io::ioctl_fionread(&self.queue) else {
            return take(Event::Anything);
        };
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        while left > 0 || !reader.is_buffer_empty() {
            let event = match reader.next() {
                Ok(event) => event,
                Err(Errno::AGAIN) => return,
                Err(_) => return take(Event::Anything),
            };
            let name = event.file_name().map(|name| name.to_bytes());
            left = left.saturating_sub(16 + name.unwrap_or_default().len() as u64);
            let has = |flags| event.events().intersects(flags);
            let happening = match () {
                () if has(ReadFlags::QUEUE_OVERFLOW) => {
                    take(Event::Anything);
                    continue;
                }
                () if has(ReadFlags::MODIFY | ReadFlags::CLOSE_WRITE) => Happening::Written,
                () if has(ReadFlags::ATTRIB) => Happening::Attributes,
                () if has(ReadFlags::CREATE) => {
                    Happening::Created { is_folder: has(ReadFlags::ISDIR) }
                }
                () if has(ReadFlags::DELETE) => Happening::Deleted,
                () if has(ReadFlags::MOVED_FROM) => Happening::Left(event.cookie()),
                () if has(ReadFlags::MOVED_TO) => Happening::Came(event.cookie()),
                () => Happening::Lost,
            };
            take(Event::At(event.wd(), name, happening));
        }
    }

    /// Says whether there is an event, as soon as there is or the time is up.
    pub fn wait(&self, time: Duration) -> bool {
        let time = time.try_into().unwrap_or_default();
        poll(&mut [PollFd::new(&self.queue, PollFlags::IN)], Some(&time)) != Ok(0)
    }
}

/// Opens a file or a folder for reading, through no link, and never waits.
pub fn open(path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(fs::openat2(fs::CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

/// Describes an absolute path, a name in an open folder or, if that is empty, what is open.
pub fn status(opened: Option<&OwnedFd>, name: &[u8], follow: bool) -> io::Result<Status> {
    let flags = if follow { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW };
    let from = opened.map_or(fs::CWD, AsFd::as_fd);
    let found = fs::statx(from, name, flags | AtFlags::EMPTY_PATH, StatxFlags::BASIC_STATS)?;
    let kind = FileType::from_raw_mode(found.stx_mode.into());
    Ok(Status {
        is_file: kind.is_file(),
        is_folder: kind.is_dir(),
        has_other_ways: found.stx_nlink > 1
            || found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT),
        inode: found.stx_ino,
        size: found.stx_size,
        modified: (found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec),
        changed: (found.stx_ctime.tv_sec, found.stx_ctime.tv_nsec),
    })
}

/// How many watches all of the user's programs may have together.
pub fn most_watches() -> usize {
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
    limit.ok().and_then(|limit| limit.trim().parse().ok()).unwrap_or(8192)
}

/// On Linux this concerns the calling thread alone. Its priority for the disk follows.
pub fn lower_priority() {
    let _ = rustix::process::nice(19);
}
