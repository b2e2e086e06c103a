//! Lists folders through handles, so that a walk can never be led through a link.

use std::{fs::File, os::fd::OwnedFd, sync::Arc};

use rustix::fs::{Dir, FileType, OFlags};
use urifs_scheme::{
    Access, Channel, Child, Content, Context, Entry, EntryPath, Find, Kind, Reader, Result,
};

use crate::{
    rules::Rules,
    spot::{Spot, describe_at, failure, open_at, open_folder},
};

struct Folder {
    handle: OwnedFd,
    path: EntryPath,
}

pub fn start(context: &dyn Context, call: Find) -> Result<Vec<Child>> {
    let missing = || failure("list", &call.path)(std::io::ErrorKind::NotFound);
    let spot = Spot::find(context, &call.path, Access::Read)?.ok_or_else(missing)?;
    let rules = call.ignore_rules.then(|| Rules::above(context, &call.path, &call.witness));
    list(&spot.folder, spot.name(), call.path.clone(), rules, &Arc::new(call.clone()))
}

fn list(
    parent: &OwnedFd,
    name: &[u8],
    path: EntryPath,
    rules: Option<Rules>,
    call: &Arc<Find>,
) -> Result<Vec<Child>> {
    let handle = open_folder(parent, name).map_err(failure("list", &path))?;
    let names = names(&handle).map_err(failure("list", &path))?;
    let has = |wanted: &str| names.iter().any(|(name, _)| name == wanted.as_bytes());
    let rules = rules.map(|rules| rules.enter(&path, has));
    let folder = Arc::new(Folder { handle, path });

    let (mut children, versions) = (Vec::new(), call.versions);
    for (name, file_type) in names {
        if file_type == FileType::RegularFile && !call.takes(&name) {
            continue;
        }
        let path = folder.path.join(&name);
        let entry = match file_type {
            FileType::RegularFile if !versions => Some(Entry::default()),
            FileType::Directory if !versions => Some(Entry::folder()),
            _ => describe_at(&folder.handle, &name).map_err(failure("look at", &path))?,
        };
        let Some(entry) = entry else { continue };
        let mut child = Child::new(name, entry);
        let is_folder = child.entry.kind == Kind::Folder;
        child.ignored = rules.as_ref().is_some_and(|rules| rules.ignore(&path, is_folder));
        let folder = folder.clone();
        if is_folder {
            let (rules, call) = (rules.clone(), call.clone());
            child.below = Some(Box::new(move || {
                list(&folder.handle, path.name(), path.clone(), rules, &call)
            }));
        } else if child.entry.kind == Kind::Entry {
            // With versions the engine may keep a whole tree's entries, and so must not keep every
            // folder open through them.
            let content = match versions {
                true => Content::Unprepared,
                false => Content::deferred(move || {
                    let file = open_at(&folder.handle, path.name(), OFlags::RDONLY);
                    Ok(Reader::new(File::from(file.map_err(failure("read", &path))?)))
                }),
            };
            child.entry.channels = vec![Channel::new("body", content)];
        }
        children.push(child);
    }
    Ok(children)
}

fn names(folder: &OwnedFd) -> rustix::io::Result<Vec<(Vec<u8>, FileType)>> {
    let mut names = Vec::new();
    for found in Dir::read_from(folder)? {
        let found = found?;
        let name = found.file_name().to_bytes();
        if !matches!(name, b"." | b"..") {
            names.push((name.to_vec(), found.file_type()));
        }
    }
    Ok(names)
}
