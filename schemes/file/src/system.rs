//! What only some systems can do, each with the portable way beside it.

use std::{fs::File, os::fd::OwnedFd};

use rustix::{
    fs::{self, AtFlags, RenameFlags},
    io::{Errno, Result},
};

/// Renames unless something is at `to`.
pub fn rename_to_vacancy(from: &OwnedFd, name: &[u8], to: &OwnedFd, new_name: &[u8]) -> Result<()> {
    match fs::renameat_with(from, name, to, new_name, RenameFlags::NOREPLACE) {
        // Network file systems lack the flag.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            match fs::statat(to, new_name, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(_) => Err(Errno::EXIST),
                Err(_) => fs::renameat(from, name, to, new_name),
            }
        }
        outcome => outcome,
    }
}

/// Gives `name` to what is at `temporary`, atomically, and `temporary` to what had `name`.
pub fn exchange(folder: &OwnedFd, temporary: &[u8], name: &[u8]) -> Result<()> {
    match fs::renameat_with(folder, temporary, folder, name, RenameFlags::EXCHANGE) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            let spare = crate::temporary::spare_name(temporary);
            fs::linkat(folder, name, folder, &spare[..], AtFlags::empty())?;
            let swapped = fs::renameat(folder, temporary, folder, name);
            match swapped {
                Ok(()) => fs::renameat(folder, &spare[..], folder, temporary),
                Err(_) => fs::unlinkat(folder, &spare[..], AtFlags::empty()).and(swapped),
            }
        }
        outcome => outcome,
    }
}

/// Whether one call can sync a whole file system.
pub const SYNCS_FILE_SYSTEMS: bool = cfg!(target_os = "linux");

pub fn sync_file_system(member: &OwnedFd) -> Result<()> {
    #[cfg(target_os = "linux")]
    return fs::syncfs(member);
    #[cfg(not(target_os = "linux"))]
    return fs::fsync(member);
}

/// Whether some process may have the file open for writing. Linux grants a read lease only if none
/// has; where it refuses for another reason, writing in place is the choice that loses nothing.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn has_writer(file: &File) -> bool {
    use std::os::fd::AsRawFd;
    /// Not in `libc` for every target; it is 10 on all that Rust supports.
    const F_SETSIG: libc::c_int = 10;
    // SAFETY: the descriptor is open for as long as `file` is borrowed, and these commands take an
    // integer and touch no memory.
    let control = |command, argument: libc::c_int| unsafe {
        libc::fcntl(file.as_raw_fd(), command, argument) == 0
    };
    // A writer that arrives during the lease signals its holder. SIGIO would end this process,
    // while SIGURG is ignored.
    !(control(F_SETSIG, libc::SIGURG)
        && control(libc::F_SETLEASE, libc::F_RDLCK)
        && control(libc::F_SETLEASE, libc::F_UNLCK))
}

#[cfg(not(target_os = "linux"))]
pub fn has_writer(_: &File) -> bool {
    false
}

/// Tells mounts apart. Devices alone do not, since a bind mount keeps its device.
pub fn mount(member: impl std::os::fd::AsFd) -> Option<u64> {
    #[cfg(target_os = "linux")]
    return fs::statx(member, "", AtFlags::EMPTY_PATH, fs::StatxFlags::MNT_ID)
        .ok()
        .map(|facts| facts.stx_mnt_id);
    #[cfg(not(target_os = "linux"))]
    return fs::fstat(member).ok().map(|facts| facts.st_dev as u64);
}

/// The unit in which [`collapse`] works, if the file's file system has it, as ext4 and XFS do.
pub fn collapsible_block(file: &File) -> Option<u64> {
    let block = fs::fstatvfs(file).ok()?.f_bsize;
    // A range past the end is invalid where the call exists, and so does nothing.
    let probe = collapse(file, 1 << 40, block).err()?;
    (probe.kind() == std::io::ErrorKind::InvalidInput && block > 0).then_some(block)
}

/// Takes whole blocks out of the middle of a file, in one step that no append can fall into.
pub fn collapse(file: &File, offset: u64, length: u64) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(fs::fallocate(file, fs::FallocateFlags::COLLAPSE_RANGE, offset, length)?);
    #[cfg(not(target_os = "linux"))]
    return Err(std::io::ErrorKind::Unsupported.into());
}
