//! Gets a batch onto the disk with few syncs.

use std::{
    collections::{HashMap, hash_map},
    fs::File,
    io,
    os::fd::OwnedFd,
};

use rustix::{fs, io::Errno};

use crate::{spot::open_folder, system};

/// From this many changes on, syncing each file system once is quicker than syncing each file.
const MANY: usize = 24;

pub struct Durability {
    wholesale: bool,
    /// The folders to sync, by device and inode; when wholesale, one for each device.
    folders: HashMap<(u64, u64), OwnedFd>,
}

impl Durability {
    pub fn new(changes: usize) -> Self {
        Self { wholesale: system::SYNCS_FILE_SYSTEMS && changes >= MANY, folders: HashMap::new() }
    }

    /// Notes that `file`, in `folder`, was written.
    pub fn wrote(&mut self, file: &File, folder: &OwnedFd) -> io::Result<()> {
        if self.wholesale { self.renamed(folder) } else { file.sync_all() }
    }

    /// Notes that a name in `folder` came or went.
    // The widths of `Stat`'s fields differ between systems.
    #[allow(clippy::unnecessary_cast)]
    pub fn renamed(&mut self, folder: &OwnedFd) -> io::Result<()> {
        let stat = fs::fstat(folder)?;
        let inode = if self.wholesale { 0 } else { stat.st_ino as u64 };
        if let hash_map::Entry::Vacant(vacant) = self.folders.entry((stat.st_dev as u64, inode)) {
            match open_folder(folder, b".") {
                // A folder that may be written but not read cannot be synced.
                Err(Errno::ACCESS) => {}
                opened => drop(vacant.insert(opened?)),
            }
        }
        Ok(())
    }

    /// Makes the bytes that were written durable, before any of them takes a real name.
    pub fn settle_bytes(&self) -> io::Result<()> {
        if self.wholesale { self.settle() } else { Ok(()) }
    }

    pub fn settle(&self) -> io::Result<()> {
        for folder in self.folders.values() {
            match if self.wholesale { system::sync_file_system(folder) } else { fs::fsync(folder) }
            {
                // Some file systems have nothing to sync in a folder, and say so this way.
                Err(Errno::INVAL | Errno::NOTSUP) => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
