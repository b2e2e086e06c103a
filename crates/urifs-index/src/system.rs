//! What an index needs of the operating system. Only Linux promises that a write's event is queued
//! before the write returns. Elsewhere there is no watcher, and so every FIND scans.

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(target_os = "linux")]
mod linux;

/// The number of a watch.
pub type Watch = i32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Happening {
    Written,
    /// Its mode, owner, times or number of links.
    Attributes,
    Created {
        is_folder: bool,
    },
    Deleted,
    /// The two ends of a rename, with a number that pairs them.
    Left(u32),
    Came(u32),
    /// Its watch has ended.
    Lost,
}

pub enum Event<'a> {
    /// To a name in a watched folder or, without one, to the watched thing itself.
    At(Watch, Option<&'a [u8]>, Happening),
    /// Events were lost, or something was mounted.
    Anything,
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::{io, os::fd::OwnedFd, path::Path, time::Duration};

    use super::{Event, Watch};
    use crate::status::Status;

    fn unsupported<T>() -> io::Result<T> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "only Linux reports every write in time"))
    }

    pub enum Watcher {}

    impl Watcher {
        pub fn new() -> io::Result<Self> {
            unsupported()
        }

        pub fn add(&self, _: &OwnedFd) -> io::Result<Watch> {
            match *self {}
        }

        pub fn remove(&self, _: Watch) {}

        pub fn drain(&self, _: impl FnMut(Event)) {}

        pub fn wait(&self, _: Duration) -> bool {
            match *self {}
        }
    }

    pub fn open(_: &Path) -> io::Result<OwnedFd> {
        unsupported()
    }

    pub fn status(_: Option<&OwnedFd>, _: &[u8], _: bool) -> io::Result<Status> {
        unsupported()
    }

    pub fn most_watches() -> usize {
        0
    }

    pub fn lower_priority() {}
}
