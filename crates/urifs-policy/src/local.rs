//! Local paths: where they really lead, and how to get there without being led elsewhere.

use std::os::fd::OwnedFd;

use rustix::{
    fs::{self, Mode, OFlags},
    io::Errno,
};
use urifs_scheme::{EntryPath, Place};

/// Linux's own limit on the links in one path.
const MOST_LINKS: usize = 40;

/// A handle that needs no permission to read the folder, where the system has one.
#[cfg(target_os = "linux")]
const HANDLE: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
#[cfg(not(target_os = "linux"))]
const HANDLE: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

/// What to do if the last name is a link.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Follow {
    All,
    NotLast,
}

/// Where an absolute path leads, with `..` taken after links as the system takes it. Names that do
/// not exist stay as they are, so the answer never tells whether something exists. `None` is a loop.
/// `/proc/self`, and so `/dev/stdin`, are those of the process `pid`.
pub fn real_path(path: &[u8], follow: Follow, pid: u32) -> Option<EntryPath> {
    let reversed = |path: &[u8]| -> Vec<Vec<u8>> {
        path.rsplit(|byte| *byte == b'/').filter(|name| !name.is_empty()).map(Vec::from).collect()
    };
    let (mut real, mut pending, mut links) = (EntryPath::top(), reversed(path), 0);
    while let Some(name) = pending.pop() {
        let next = real.join(&name);
        let follows = EntryPath::is_name(&name) && (follow == Follow::All || !pending.is_empty());
        match follows.then(|| read_link(&next, pid)).flatten() {
            Some(_) if links == MOST_LINKS => return None,
            Some(target) => {
                links += 1;
                pending.extend(reversed(&target));
                if target.starts_with(b"/") {
                    real = EntryPath::top();
                }
            }
            _ => real = next,
        }
    }
    Some(real)
}

fn read_link(path: &EntryPath, pid: u32) -> Option<Vec<u8>> {
    let target = fs::readlink(path.as_path(), Vec::new()).ok()?.into_bytes();
    Some(match path.as_bytes() {
        b"/proc/self" | b"/proc/thread-self" => pid.to_string().into(),
        // A descriptor of a pipe or a socket has no path. Like a device, it is never opened.
        path if path.starts_with(b"/proc/")
            && !target.starts_with(b"/")
            && target.ends_with(b"]") =>
        {
            b"/dev/null".into()
        }
        _ => target,
    })
}

/// Opens the deepest existing folder above `path`, through no link.
pub(crate) fn open_above(path: &EntryPath) -> rustix::io::Result<Place> {
    let parent = path.join("..");
    if let Some(folder) = open_at_once(&parent) {
        return Ok(Place { folder, path: parent });
    }
    let mut place = Place { folder: fs::open("/", HANDLE, Mode::empty())?, path: EntryPath::top() };
    for name in parent.names() {
        match fs::openat(&place.folder, name, HANDLE | OFlags::NOFOLLOW, Mode::empty()) {
            Ok(folder) => place = Place { folder, path: place.path.join(name) },
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(place)
}

#[cfg(target_os = "linux")]
fn open_at_once(folder: &EntryPath) -> Option<OwnedFd> {
    fs::openat2(fs::CWD, folder.as_path(), HANDLE, Mode::empty(), fs::ResolveFlags::NO_SYMLINKS)
        .ok()
}

#[cfg(not(target_os = "linux"))]
fn open_at_once(_: &EntryPath) -> Option<OwnedFd> {
    None
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_real_path_agrees_with_the_system_and_is_opened_through_no_link() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(top.join("a/b")).unwrap();
        symlink("a/b", top.join("near")).unwrap();
        symlink(top.join("near"), top.join("far")).unwrap();
        symlink("loop", top.join("loop")).unwrap();
        let real = |path: &str, follow| {
            real_path(top.join(path).as_os_str().as_encoded_bytes(), follow, 0)
        };

        for path in ["near", "far", "far/..", "far/../b/./../../near"] {
            assert_eq!(
                real(path, Follow::All).unwrap().as_path(),
                top.join(path).canonicalize().unwrap()
            );
        }
        assert_eq!(real("far", Follow::NotLast).unwrap().as_path(), top.join("far"));
        assert_eq!(real("far/new/x", Follow::NotLast).unwrap().as_path(), top.join("a/b/new/x"));
        assert_eq!(real("loop", Follow::All), None);
        assert_eq!(open_above(&top.join("near/x").as_path().into()).unwrap().path.as_path(), top);
    }
}
