//! Holds a receipt from outside this process against what the scheme then has. A MOVE must not
//! remove its source on the word of a destination that stored nothing.

use std::{
    collections::{BTreeMap, HashSet},
    io::Write,
};

use urifs_scheme::{Applied, Change, Channel, Entry, Kind, Result};

use super::plan::Batch;
use crate::{Session, entries::dishonest, target::Target};

pub(super) struct Audit<'a> {
    batch: &'a Batch,
    changes: Vec<Change>,
    /// What is being renamed, which is alone in its batch.
    renamed: Option<Likeness>,
}

/// A kind, and each channel's hash.
type Likeness = (Kind, BTreeMap<String, blake3::Hash>);

fn likeness(session: &Session, target: &Target, entry: &Entry) -> Result<Likeness> {
    let hash = |channel: &Channel| {
        let mut hasher = blake3::Hasher::new();
        channel
            .content
            .open()?
            .pieces(0..u64::MAX, |piece| hasher.write_all(piece))
            .map_err(session.unreadable(target))?;
        Ok((channel.name.to_string(), hasher.finalize()))
    };
    Ok((entry.kind.clone(), entry.channels.iter().map(hash).collect::<Result<_>>()?))
}

impl<'a> Audit<'a> {
    pub fn before(session: &Session, batch: &'a Batch, changes: &[Change]) -> Result<Self> {
        let source =
            if let [Change::Rename { path, .. }] = changes { Some(batch.at(path)) } else { None };
        let renamed = source
            .map(|source| likeness(session, &source, &session.require(&source)?))
            .transpose()?;
        Ok(Self { batch, changes: changes.to_vec(), renamed })
    }

    /// Also corrects the receipt's versions to those that were found.
    pub fn after(&self, session: &Session, applied: &mut Applied) -> Result<()> {
        let Self { batch, changes, renamed } = self;
        let above: HashSet<_> =
            changes.iter().flat_map(|change| change.destination().ancestors()).collect();
        applied.folders.retain(|folder| above.contains(folder));
        for (index, change) in changes.iter().enumerate() {
            let target = batch.at(change.destination());
            let found = session.prepare(&target)?;
            let is_so = match (change, &found) {
                (Change::Remove { path, .. }, Some(_)) => changes[index..]
                    .iter()
                    .any(|later| matches!(later, Change::Create { .. }) && later.path() == path),
                // A scheme need not have folders of their own.
                (Change::Remove { .. } | Change::MakeFolder { .. }, None) => true,
                (_, None) => false,
                (Change::MakeFolder { .. }, Some(found)) => found.kind == Kind::Folder,
                (Change::Rename { path, .. }, Some(found)) => {
                    session.prepare(&batch.at(path))?.is_none()
                        && *renamed == Some(likeness(session, &target, found)?)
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
