//! Clears up after a batch that a crash cut short. A temporary name follows from the operation and
//! the path, and what is under it is either the original or new content that never landed.

use std::collections::BTreeMap;

use rustix::fs;
use urifs_scheme::{
    Access, Context, Entry, EntryPath, Fate, Kind, Problem, Recover, Result, Touched,
};

use crate::{
    durability::Durability,
    in_place::Image,
    removal,
    spot::{Spot, describe_at, open_folder, same_but_for_a_rename},
    system::{exchange, rename_to_vacancy},
    temporary,
};

/// Gives the paths at which originals were kept.
pub fn recover(context: &dyn Context, call: &Recover) -> Result<Vec<EntryPath>> {
    let (mut kept, mut durability) = (Vec::new(), Durability::new(call.touched.len()));
    // Of several writes to one file, only the last can have been cut short.
    let mut images = BTreeMap::new();
    for note in &call.notes {
        let note =
            note.open()?.range(0..u64::MAX).map_err(|error| Problem::io("read a note", error))?;
        images.extend(Image::from_note(note));
    }
    for (path, image) in &images {
        if let Some(spot) = Spot::find(context, path, Access::Write)? {
            let name = temporary::kept_name(&call.op, path);
            kept.extend(image.mend(&spot, &name)?.then(|| path.join("..").join(name)));
        }
    }
    for (index, touched) in call.touched.iter().enumerate().rev() {
        let Some(spot) = Spot::find(context, &touched.path, Access::Write)? else { continue };
        let below = call.touched[index + 1..].iter().map(|below| &below.path);
        let below = below.take_while(|below| below.below(&touched.path).is_some());
        kept.extend(settle(&spot, &call.op, touched, below)?);
        durability.renamed(&spot.folder).map_err(spot.failure("sync"))?;
    }
    durability.settle().map_err(|error| Problem::io("sync the recovery to disk", error))?;
    Ok(kept)
}

fn settle<'p>(
    spot: &Spot,
    op: &str,
    touched: &Touched,
    below: impl Iterator<Item = &'p EntryPath>,
) -> Result<Option<EntryPath>> {
    let (name, failed) = (temporary::name(op, spot.path), spot.failure("recover"));
    temporary::discard(&spot.folder, &temporary::spare_name(&name)).map_err(&failed)?;
    if let (Fate::Finish, Some(attributes)) = (touched.fate, &touched.moved_folder) {
        open_folder(&spot.folder, spot.name())
            .and_then(|folder| temporary::restore(folder, attributes))
            .map_err(&failed)?;
    }
    let Some(left) = describe_at(&spot.folder, &name).map_err(&failed)? else { return Ok(None) };
    // Only an original is ever a folder, whose version changes as it is erased.
    let is_original = |left: &Entry| {
        left.kind == Kind::Folder
            || touched
                .found
                .as_ref()
                .is_some_and(|found| same_but_for_a_rename(&left.version, found))
    };
    let there = spot.describe()?.map(|there| there.kind);
    // A folder in the original's place is someone else's, and so is all that it holds.
    let is_taken = touched.fate == Fate::TakeBack && there == Some(Kind::Folder);
    match if is_taken { Fate::KeepBoth } else { touched.fate } {
        _ if !is_original(&left) => temporary::discard(&spot.folder, &name),
        Fate::Finish => removal::erase(spot, &name, &below.collect::<Vec<_>>()).or_else(|error| {
            // As after any removal that fails halfway, the rest must not stay hidden.
            rename_to_vacancy(&spot.folder, &name, &spot.folder, spot.name()).and(Err(error))
        }),
        Fate::TakeBack if there.is_none() => {
            rename_to_vacancy(&spot.folder, &name, &spot.folder, spot.name())
        }
        Fate::TakeBack => exchange(&spot.folder, &name, spot.name())
            .and_then(|()| temporary::discard(&spot.folder, &name)),
        Fate::KeepBoth => {
            let kept = temporary::kept_name(op, spot.path);
            fs::renameat(&spot.folder, &name[..], &spot.folder, &kept[..]).map_err(failed)?;
            return Ok(Some(spot.path.join("..").join(kept)));
        }
    }
    .map_err(failed)?;
    Ok(None)
}
