//! The files that ignore rules came from. The scheme names them as it reads them, so nothing here
//! knows what they are called. Many lie outside the tree, where only looking shows a change.

use std::path::Path;

use urifs_scheme::EntryPath;

use super::{Descent, Snapshot};
use crate::{status::Stamp, system};

#[derive(PartialEq)]
enum State {
    Absent,
    Folder,
    /// A link that leads nowhere.
    Dangling,
    /// `None` if it had not settled, which then counts as a change.
    File(Option<Stamp>),
}

pub(super) struct Ground {
    pub path: EntryPath,
    /// As the scheme spelled it, where a `..` may follow a link.
    spelled: Box<[u8]>,
    state: State,
    /// It is a file with this one path.
    is_plain: bool,
}

fn state(path: &[u8]) -> State {
    match system::status(None, path, true) {
        Err(_) => system::status(None, path, false).map_or(State::Absent, |_| State::Dangling),
        Ok(status) if status.is_folder => State::Folder,
        Ok(status) => State::File(status.settled()),
    }
}

impl Ground {
    /// To be called before the file is read.
    pub fn new(path: &Path) -> Self {
        let spelled = path.as_os_str().as_encoded_bytes();
        let is_plain = system::status(None, spelled, false)
            .is_ok_and(|status| status.is_file && !status.has_other_ways);
        Self { path: path.into(), spelled: spelled.into(), state: state(spelled), is_plain }
    }

    /// Whether the watch on a folder reports its changes.
    pub fn is_heard_in(&self, folder: &EntryPath) -> bool {
        self.is_plain && *self.spelled == *folder.join(self.path.name()).as_bytes()
    }

    pub fn holds(&self) -> bool {
        self.state != State::File(None) && self.state == state(&self.spelled)
    }
}

/// Whether two listings of a folder were made under the same rules.
pub(super) fn agree(before: &[Ground], now: &[Ground]) -> bool {
    fn present(grounds: &[Ground]) -> impl Iterator<Item = (&[u8], &State)> {
        let all = grounds.iter().map(|ground| (&*ground.spelled, &ground.state));
        all.filter(|(_, state)| **state != State::Absent)
    }
    present(before).all(|(_, state)| *state != State::File(None))
        && present(before).eq(present(now))
}

impl Snapshot {
    pub(super) fn poll_grounds(&mut self) {
        let Self { top, ties, .. } = self;
        for path in &ties.polled {
            let Some(folder) = top.descend(&ties.path, path, Descent::Look) else { continue };
            if folder.grounds.iter().any(|ground| !ground.is_heard_in(path) && !ground.holds()) {
                top.descend(&ties.path, path, Descent::MakeStale);
            }
        }
    }
}
