//! What the system says of a file, and the stamp that stands for its content.

use std::{
    fs::{File, Metadata},
    os::unix::fs::MetadataExt,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

/// Differs after any write that comes once the file [has settled](has_settled).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp([u8; 16]);

/// Seconds and nanoseconds since 1970.
pub type Time = (i64, u32);

pub struct Status {
    pub is_file: bool,
    pub is_folder: bool,
    /// It can be written by another path, which its folder would not hear of.
    pub has_other_ways: bool,
    pub inode: u64,
    pub size: u64,
    pub modified: Time,
    /// No program can put this one back.
    pub changed: Time,
}

impl Status {
    pub fn stamp(&self) -> Stamp {
        let Self { inode, size, modified, changed, .. } = *self;
        let nanoseconds = u64::from(modified.1) << 32 | u64::from(changed.1);
        let parts = [inode, size, modified.0 as u64, changed.0 as u64, nanoseconds];
        Stamp(xxhash_rust::xxh3::xxh3_128(parts.map(u64::to_le_bytes).as_flattened()).to_le_bytes())
    }

    /// How long ago it last changed.
    pub fn age(&self) -> Duration {
        age(self.changed)
    }

    pub fn settling(&self) -> Duration {
        settling(self.changed, self.size)
    }

    /// The stamp, if it vouches for what is read from now on.
    pub fn settled(&self) -> Option<Stamp> {
        self.settling().is_zero().then(|| self.stamp())
    }
}

/// A clock that has been put back gives the distance too.
fn age(changed: Time) -> Duration {
    let changed = Duration::new(changed.0.try_into().unwrap_or_default(), changed.1);
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().abs_diff(changed)
}

/// For how much longer a file's bytes could change while its times stay. The kernel's clock for files
/// ticks at least every 10 ms, some file systems keep whole seconds, and a write sets the times
/// before it copies, which takes up to about a nanosecond a byte.
fn settling(changed: Time, size: u64) -> Duration {
    let tick = Duration::from_millis(if changed.1 == 0 { 2000 } else { 20 });
    (tick + Duration::from_nanos(size)).saturating_sub(age(changed))
}

/// Whether a file's version vouches for what is read of it from now on.
pub fn has_settled(file: &File) -> bool {
    let settling = |file: Metadata| settling((file.ctime(), file.ctime_nsec() as u32), file.len());
    file.metadata().is_ok_and(|file| settling(file).is_zero())
}
