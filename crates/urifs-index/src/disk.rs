//! The folder in which indexes are kept. Each tree has a folder in it, named by its path's hash, with
//! that path in a file and its segments. Nothing is synced or locked: every part is checked when it
//! is used, and one that is missing is made again.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use urifs_scheme::EntryPath;

/// The file that names a tree. Its modification time is the tree's last use.
const LABEL: &str = "tree";
const SEGMENT: &str = "grams";
const RETIRED: &str = "retired";

/// The folder of one tree.
#[derive(Clone, PartialEq, Eq)]
pub struct Drawer(PathBuf);

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path())
}

fn private() -> fs::OpenOptions {
    File::options().mode(0o600).create(true).write(true).clone()
}

impl Drawer {
    pub fn of(home: &Path, tree: &EntryPath) -> Self {
        Self(home.join(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(tree.as_bytes()))))
    }

    pub fn all(home: &Path) -> Vec<Self> {
        files_in(home).map(Self).collect()
    }

    fn home(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    /// Makes the drawer if need be, and marks it as just used.
    pub fn label(&self, tree: &EntryPath) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let mut label = private().open(self.0.join(LABEL))?;
        label.write_all(tree.as_bytes())?;
        label.set_len(tree.as_bytes().len() as u64)
    }

    /// `None` if the label is damaged.
    pub fn tree(&self) -> Option<EntryPath> {
        let tree = EntryPath::new(fs::read(self.0.join(LABEL)).ok()?);
        (Self::of(self.home(), &tree) == *self).then_some(tree)
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }

    pub fn size(&self) -> u64 {
        files_in(&self.0).filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Removes other drawers, the longest unused first, until all take no more than `most` bytes.
    /// If that cannot be enough, it removes none and says so.
    pub fn make_room(&self, most: u64) -> bool {
        let Some(mut room) = most.checked_sub(self.size()) else { return false };
        let mut others = Self::all(self.home());
        others.retain(|other| other != self);
        others.sort_by_cached_key(|other| {
            other.0.join(LABEL).metadata().and_then(|label| label.modified()).ok()
        });
        for other in others.iter().rev() {
            match room.checked_sub(other.size()) {
                Some(left) => room = left,
                None => other.remove(),
            }
        }
        true
    }

    /// The oldest first.
    pub fn segments(&self) -> Vec<PathBuf> {
        let is_segment = |file: &PathBuf| file.extension().is_some_and(|kind| kind == SEGMENT);
        let mut segments: Vec<_> = files_in(&self.0).filter(is_segment).collect();
        segments.sort_unstable();
        segments
    }

    pub fn new_segment(&self) -> io::Result<(PathBuf, File)> {
        loop {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
            let path = self.0.join(format!("{now:020}.{SEGMENT}"));
            match private().create_new(true).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return Ok((path, file?)),
            }
        }
    }
}

pub fn remove_segment(segment: &Path) {
    for file in [segment, &segment.with_extension(RETIRED)] {
        let _ = fs::remove_file(file);
    }
}

/// The records of a segment whose files were written to, even if their stamps do not show it.
pub fn retired(segment: &Path) -> Vec<u16> {
    let bytes = fs::read(segment.with_extension(RETIRED)).unwrap_or_default();
    bytes.as_chunks().0.iter().map(|record| u16::from_le_bytes(*record)).collect()
}

pub fn retire(segment: &Path, record: u16) {
    let file = private().append(true).open(segment.with_extension(RETIRED));
    // Open, the segment still serves this process.
    if file.and_then(|mut file| file.write_all(&record.to_le_bytes())).is_err() {
        remove_segment(segment);
    }
}
