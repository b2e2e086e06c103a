//! Which paths each watch stands for, and how many watches the process may take.

use std::{
    io,
    os::fd::OwnedFd,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use foldhash::HashMap;
use urifs_scheme::EntryPath;

use crate::system::{self, Watch, Watcher};

/// The watches of all trees.
static TAKEN: AtomicUsize = AtomicUsize::new(0);

pub struct Watches {
    pub watcher: Arc<Watcher>,
    /// Hard links, and a folder that is mounted twice, give one watch several paths.
    paths: HashMap<Watch, Vec<EntryPath>>,
    most: usize,
}

impl Watches {
    /// Without `most`, half of the system's limit is left to editors and build tools.
    pub fn new(most: Option<usize>) -> io::Result<Self> {
        let most = most.unwrap_or_else(|| system::most_watches() / 2);
        Ok(Self { watcher: Watcher::new()?.into(), paths: HashMap::default(), most })
    }

    pub fn add(&mut self, opened: &OwnedFd, path: &EntryPath) -> io::Result<Watch> {
        let watch = self.watcher.add(opened)?;
        if !self.paths.contains_key(&watch) {
            if TAKEN.load(Relaxed) >= self.most {
                self.watcher.remove(watch);
                return Err(io::Error::new(
                    io::ErrorKind::Unsupported,
                    "no watch is left; raise `watches` under `[index]` in config.toml",
                ));
            }
            TAKEN.fetch_add(1, Relaxed);
        }
        self.paths.entry(watch).or_insert_with(|| Vec::with_capacity(1)).push(path.clone());
        Ok(watch)
    }

    /// Whether what is open is what the watch was set on. An inode's number would not tell, since
    /// a new folder often gets that of one just deleted.
    pub fn is_on(&self, watch: Watch, opened: &OwnedFd) -> bool {
        let found = self.watcher.add(opened).ok();
        found
            .filter(|found| !self.paths.contains_key(found))
            .inspect(|new| self.watcher.remove(*new));
        found == Some(watch) && self.paths.contains_key(&watch)
    }

    pub fn remove(&mut self, watch: Watch, path: &EntryPath) {
        let Some(paths) = self.paths.get_mut(&watch) else { return };
        paths.iter().position(|known| known == path).map(|at| paths.swap_remove(at));
        if paths.is_empty() {
            self.paths.remove(&watch);
            self.watcher.remove(watch);
            TAKEN.fetch_sub(1, Relaxed);
        }
    }

    pub fn paths(&self, watch: Watch) -> &[EntryPath] {
        self.paths.get(&watch).map_or(&[], Vec::as_slice)
    }
}

impl Drop for Watches {
    fn drop(&mut self) {
        TAKEN.fetch_sub(self.paths.len(), Relaxed);
    }
}
