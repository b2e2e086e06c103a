//! Removes a file or a whole folder so that it can be taken back: one rename sets it aside, and it
//! is erased only when the batch has landed.

use std::os::fd::OwnedFd;

use rustix::fs::{self, Access, AtFlags, Mode};
use urifs_scheme::{Context, EntryPath, Kind, Result, Version};

use crate::spot::{Spot, open_folder};

/// Checks that all is as listed and may be removed, and says which of the paths are folders: first
/// `path`, then those `below`. A folder's version changes with its names, so nothing unlisted is there.
pub fn verify(
    context: &dyn Context,
    path: &EntryPath,
    expected: &Version,
    below: &[(EntryPath, Version)],
) -> Result<Vec<bool>> {
    let all =
        [(path, expected)].into_iter().chain(below.iter().map(|(path, version)| (path, version)));
    all.map(|(path, expected)| {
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
            return Err(spot.failure("remove")(rustix::io::Errno::PERM));
        }
        Ok(entry.kind == Kind::Folder)
    })
    .collect()
}

/// Erases what was set aside as `aside`, and only what is listed.
pub fn erase(
    spot: &Spot,
    aside: &[u8],
    below: &[(EntryPath, Version)],
    folders: &[bool],
) -> rustix::io::Result<()> {
    let flags = |is_folder| if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
    let mut open: Option<(EntryPath, OwnedFd)> = None;
    for ((path, _), is_folder) in below.iter().zip(&folders[1..]).rev() {
        let parent = path.join("..");
        let handle = match open.take().filter(|(open, _)| *open == parent) {
            Some((_, handle)) => handle,
            None => {
                let inside = EntryPath::new(parent.below(spot.path).unwrap_or_default());
                inside.names().try_fold(open_folder(&spot.folder, aside)?, open_folder)?
            }
        };
        fs::unlinkat(&handle, path.name(), flags(*is_folder))?;
        open = Some((parent, handle));
    }
    fs::unlinkat(&spot.folder, aside, flags(folders[0]))
}
