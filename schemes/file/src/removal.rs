//! Removes a file or a whole folder so that it can be taken back: one rename sets it aside, and it
//! is erased only when the batch has landed.

use std::os::fd::OwnedFd;

use rustix::{
    fs::{self, Access, AtFlags, Mode},
    io::Errno,
};
use urifs_scheme::{Context, EntryPath, Result, Version};

use crate::spot::{Spot, open_folder};

/// Checks that all is as listed and may be removed. A folder's version changes with its names, so
/// nothing unlisted is there.
pub fn verify(
    context: &dyn Context,
    path: &EntryPath,
    expected: &Version,
    below: &[(EntryPath, Version)],
) -> Result<()> {
    let mut all =
        [(path, expected)].into_iter().chain(below.iter().map(|(path, version)| (path, version)));
    all.try_for_each(|(path, expected)| {
        let spot = Spot::writable(context, path)?;
        fs::accessat(&spot.folder, ".", Access::WRITE_OK, AtFlags::EACCESS)
            .map_err(spot.failure("remove"))?;
        let (entry, folder) =
            (spot.expect(expected)?, fs::fstat(&spot.folder).map_err(spot.failure("remove"))?);
        // In a sticky folder, such as `/tmp`, only an owner may remove a name.
        let owners = [0, folder.st_uid, entry.attributes.owner.unwrap_or_default().0];
        if Mode::from_raw_mode(folder.st_mode).contains(Mode::SVTX)
            && !owners.contains(&rustix::process::geteuid().as_raw())
        {
            return Err(spot.failure("remove")(Errno::PERM));
        }
        Ok(())
    })
}

fn unlink(folder: &OwnedFd, name: &[u8]) -> rustix::io::Result<()> {
    match fs::unlinkat(folder, name, AtFlags::empty()) {
        // Systems differ in what they say of a folder.
        Err(refusal @ (Errno::ISDIR | Errno::PERM)) => {
            fs::unlinkat(folder, name, AtFlags::REMOVEDIR)
                .map_err(|error| if error == Errno::NOTDIR { refusal } else { error })
        }
        Err(Errno::NOENT) => Ok(()),
        outcome => outcome,
    }
}

/// Erases what is left of what was set aside as `aside`, and only what is listed as `below` it.
pub fn erase(spot: &Spot, aside: &[u8], below: &[&EntryPath]) -> rustix::io::Result<()> {
    let mut open: Option<(EntryPath, OwnedFd)> = None;
    for path in below.iter().rev() {
        let parent = path.join("..");
        let handle = match open.take().filter(|(open, _)| *open == parent) {
            Some((_, handle)) => Ok(handle),
            None => {
                let inside = EntryPath::new(parent.below(spot.path).unwrap_or_default());
                inside.names().try_fold(open_folder(&spot.folder, aside)?, open_folder)
            }
        };
        match handle {
            Err(Errno::NOENT) => {}
            handle => unlink(&open.insert((parent, handle?)).1, path.name())?,
        }
    }
    unlink(&spot.folder, aside)
}
