//! Holds a receipt from outside this process against what the scheme then has. A MOVE must not
//! remove its source on the word of a destination that stored nothing.

use urifs_scheme::{Applied, Change, Entry, EntryPath, Kind, Result};

use super::plan::Batch;
use crate::{Session, entries::dishonest};

impl Batch {
    /// Also corrects the receipt's versions to those that were found.
    pub(super) fn audit(
        &self,
        session: &Session,
        changes: &[Change],
        applied: &mut Applied,
    ) -> Result<()> {
        let left_at = |change: &Change| -> EntryPath {
            if let Change::Rename { to, .. } = change { to } else { change.path() }.clone()
        };
        applied.folders.retain(|folder| {
            changes
                .iter()
                .any(|change| left_at(change).below(folder).is_some_and(|rest| !rest.is_empty()))
        });
        for (index, change) in changes.iter().enumerate() {
            let target = self.at(&left_at(change));
            let found = session.prepare(&target)?;
            let is_so = match (change, &found) {
                (Change::Remove { path, .. }, Some(_)) => changes[index..]
                    .iter()
                    .any(|later| matches!(later, Change::Create { .. }) && later.path() == path),
                // A scheme need not have folders of their own.
                (Change::Remove { .. } | Change::MakeFolder { .. }, None) => true,
                (_, None) => false,
                (Change::MakeFolder { .. }, Some(found)) => found.kind == Kind::Folder,
                (Change::Rename { path, .. }, Some(_)) => {
                    session.prepare(&self.at(path))?.is_none()
                }
                (Change::Create { entry, .. } | Change::Replace { entry, .. }, Some(found)) => {
                    session.holds(&target, found, entry)?
                }
                (Change::Splice { .. }, Some(found)) => {
                    is_spliced(change, found).map_err(session.unreadable(&target))?
                }
            };
            if !is_so {
                let what = format!(
                    "a receipt for a change of {} that it did not make",
                    session.name(&target.shown)
                );
                return Err(dishonest(target.manifest(), &what));
            }
            applied.versions[index] = found.map(|found| found.version).unwrap_or_default();
        }
        Ok(())
    }
}

/// Whether the channel has the size that the splices give it, and their bytes where they belong.
fn is_spliced(change: &Change, found: &Entry) -> std::io::Result<bool> {
    let Change::Splice { channel, base, splices, .. } = change else { return Ok(false) };
    let Some(channel) = found.channel(channel) else { return Ok(false) };
    let (reader, mut growth) = (channel.content.open()?, 0i64);
    for splice in splices {
        let start = splice.range.start.saturating_add_signed(growth);
        if reader.range(start..start + splice.bytes.len() as u64)? != splice.bytes {
            return Ok(false);
        }
        growth += splice.bytes.len() as i64 - (splice.range.end - splice.range.start) as i64;
    }
    Ok(reader.size()? == base.size.saturating_add_signed(growth))
}
