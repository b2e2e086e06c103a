//! The names that were created since the snapshot last looked.
//!
//! An event tells the name that was written to, and not the file. A new name may be a hard link to a
//! file that is indexed under another. Looking at it shows that. If it goes first, only a sweep can.

use foldhash::HashMap;
use urifs_scheme::EntryPath;

use crate::system::Happening;

const MOST: usize = 100_000;

#[derive(Default)]
struct Newcomer {
    was_written: bool,
    /// That counts once the events up to then are in, which may show that it was another's name.
    was_seen: bool,
    /// The name that it had before its last move.
    came_from: Option<EntryPath>,
}

#[derive(Default)]
pub(super) struct Newcomers {
    all: HashMap<EntryPath, Newcomer>,
    /// Those that have left a name and not yet come to another, by the rename's number.
    moving: HashMap<u32, (EntryPath, Newcomer)>,
}

impl Newcomers {
    /// Says whether a write may now have gone to any file. `is_known` says that the snapshot has
    /// something at this path.
    pub fn follow(&mut self, path: EntryPath, happening: Happening, is_known: bool) -> bool {
        let displaced = match happening {
            // Writes in a new folder raise no event until it is watched.
            Happening::Created { is_folder } => {
                self.all.insert(path, Newcomer { was_written: is_folder, ..Newcomer::default() })
            }
            Happening::Written => {
                let newcomer = self.all.get_mut(&path).map(|newcomer| newcomer.was_written = true);
                // Otherwise it went through a descriptor whose name has gone.
                return newcomer.is_none() && !is_known;
            }
            Happening::Deleted => self.all.remove(&path),
            Happening::Left(rename) => {
                self.moving.extend(self.all.remove_entry(&path).map(|moving| (rename, moving)));
                None
            }
            Happening::Came(rename) => match self.moving.remove(&rename) {
                // An exchange of two names shows as a move there and a move back.
                Some((from, newcomer)) if newcomer.came_from.as_ref() == Some(&path) => {
                    self.all.insert(from, Newcomer { came_from: None, ..newcomer })
                }
                Some((from, newcomer)) => {
                    let moved = Newcomer { came_from: Some(from), was_seen: false, ..newcomer };
                    self.all.insert(path, moved)
                }
                None => self.all.remove(&path),
            },
            Happening::Attributes | Happening::Lost => None,
        };
        displaced.is_some_and(|newcomer| newcomer.was_written)
    }

    /// Says the same once all events so far are in.
    pub fn settle(&mut self) -> bool {
        let has_left = std::mem::take(&mut self.moving).values().any(|(_, gone)| gone.was_written);
        let overflows = self.all.len() > MOST;
        self.all.retain(|_, newcomer| !newcomer.was_seen && !overflows);
        self.all.shrink_to(self.all.len() * 4);
        has_left || overflows
    }

    pub fn see_all(&mut self) {
        self.all.values_mut().for_each(|newcomer| newcomer.was_seen = true);
    }
}
