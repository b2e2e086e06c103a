//! The `file` scheme: local files and folders.

mod batch;
mod durability;
mod in_place;
mod listing;
mod recovery;
mod removal;
mod rules;
mod spot;
mod system;
mod temporary;

use urifs_scheme::{
    Access, Applied, Change, Channel, Child, Content, Context, EditBatch, Entry, EntryPath, Find,
    Handler, Kind, Prepare, Reader, Recover, Result, Scheme,
};

use crate::spot::Spot;

pub fn scheme() -> Scheme {
    Scheme::new(include_str!("../manifest.toml"), include_str!("../docs/file.md"), Files)
}

struct Files;

impl Handler for Files {
    fn prepare(&self, context: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
        let Some(spot) = Spot::find(context, &call.path, Access::Read)? else {
            return Ok(None);
        };
        let mut entry = match spot.describe()? {
            Some(entry) if entry.kind == Kind::Entry => entry,
            other => return Ok(other),
        };
        let content = match spot.open() {
            Ok((file, opened)) => {
                entry = opened;
                Content::Open(Reader::new(file))
            }
            // A file that cannot be read can still be moved or deleted.
            Err(problem) => Content::deferred(move || Err(problem.clone())),
        };
        entry.channels = vec![Channel::new("body", content)];
        Ok(Some(entry))
    }

    fn find(&self, context: &dyn Context, call: Find) -> Result<Vec<Child>> {
        listing::start(context, call)
    }

    fn check_batch(&self, context: &dyn Context, call: EditBatch) -> Result<()> {
        call.changes.iter().try_for_each(|change| match change {
            Change::Splice { path, .. } => Spot::writable(context, path)?.check_writable(),
            Change::Remove { path, expected, below } => {
                removal::verify(context, path, expected, below)
            }
            _ => Ok(()),
        })
    }

    fn edit_batch(&self, context: &dyn Context, call: EditBatch) -> Result<Applied> {
        batch::apply(context, &call)
    }

    fn recover(&self, context: &dyn Context, call: Recover) -> Result<Vec<EntryPath>> {
        recovery::recover(context, &call)
    }
}
