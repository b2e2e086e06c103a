//! The rules of stored entries, the same on every database.

use std::sync::Arc;

use urifs_scheme::{
    Applied, Cause, Change, Channel, Child, Content, Entry, EntryPath, Kind, Problem, Result,
    Version,
};

use crate::{ChannelRow, Database, EntryId, EntryRow, Mode, Transaction};

/// A stored channel is read and written whole, so its size is bounded.
const LARGEST_CHANNEL: u64 = 256 << 20;

/// The entries of one authority of one scheme.
#[derive(Clone, Copy, Debug)]
pub struct Space<'a> {
    pub scheme: &'a str,
    pub authority: &'a str,
}

#[derive(Clone)]
pub struct Store(Arc<dyn Database>);

impl Store {
    pub fn new(database: impl Database + 'static) -> Self {
        Self(Arc::new(database))
    }

    pub fn database(&self) -> &dyn Database {
        &*self.0
    }

    pub fn transact<T: Default>(
        &self,
        mode: Mode,
        work: impl Fn(&dyn Transaction) -> Result<T>,
    ) -> Result<T> {
        let mut value = T::default();
        self.0.transact(mode, &mut |tx| work(tx).map(|result| value = result))?;
        Ok(value)
    }

    pub fn authorities(&self, scheme: &str) -> Result<Vec<String>> {
        self.transact(Mode::Read, |tx| tx.authorities(scheme))
    }

    pub fn entry(&self, space: Space, path: &EntryPath) -> Result<Option<Entry>> {
        self.transact(Mode::Read, |tx| {
            let load = |channel: &ChannelRow| tx.blob(&channel.blob).map(Content::from);
            look_up(tx, space, path)?.map(|row| describe(tx, &row, load)).transpose()
        })
    }

    pub fn children(&self, space: Space, path: &EntryPath) -> Result<Vec<Child>> {
        self.transact(Mode::Read, |tx| {
            let Some(folder) = look_up(tx, space, path)? else {
                return Ok(Vec::new());
            };
            let child = |row: EntryRow| {
                describe(tx, &row, |_| Ok(Content::Unprepared))
                    .map(|entry| Child::new(row.name, entry))
            };
            tx.children(folder.id)?.into_iter().map(child).collect()
        })
    }

    /// Rechecks each change's version, and commits all of them or none.
    pub fn apply(&self, space: Space, changes: &[Change]) -> Result<Applied> {
        self.transact(Mode::Durable, |tx| {
            let mut batch =
                Batch { tx, space, version: tx.next_version()?, applied: Applied::default() };
            changes.iter().try_for_each(|change| batch.apply(change))?;
            Ok(batch.applied)
        })
    }
}

fn look_up(tx: &dyn Transaction, space: Space, path: &EntryPath) -> Result<Option<EntryRow>> {
    let mut row = tx.top(space.scheme, space.authority)?;
    for name in path.names() {
        let Some(folder) = row else { break };
        row = tx.child(folder.id, name)?;
    }
    Ok(row)
}

fn version(number: i64) -> Version {
    Version(number.to_string())
}

fn describe(
    tx: &dyn Transaction,
    row: &EntryRow,
    content: impl Fn(&ChannelRow) -> Result<Content>,
) -> Result<Entry> {
    let channel = |row: ChannelRow| {
        Ok(Channel { content: content(&row)?, name: row.name.into(), mimetype: row.mimetype })
    };
    Ok(Entry {
        kind: if row.is_folder { Kind::Folder } else { Kind::Entry },
        version: version(row.version),
        channels: tx.channels(row.id)?.into_iter().map(channel).collect::<Result<_>>()?,
        ..Entry::default()
    })
}

struct Batch<'a> {
    tx: &'a dyn Transaction,
    space: Space<'a>,
    /// The version of all that this batch writes.
    version: i64,
    applied: Applied,
}

impl Batch<'_> {
    fn apply(&mut self, change: &Change) -> Result<()> {
        let left = match change {
            Change::Create { path, entry } => {
                let parent = self.vacancy(path)?;
                self.write(self.tx.insert(parent, path.name(), false, self.version)?, entry)?
            }
            Change::MakeFolder { path, .. } => {
                let parent = self.vacancy(path)?;
                self.tx.insert(parent, path.name(), true, self.version)?;
                version(self.version)
            }
            Change::Splice { path, expected, channel, splices, .. } => {
                let id = self.expect(path, expected)?;
                let row = self.tx.channels(id)?.into_iter().find(|row| row.name == *channel);
                let row = row.ok_or_else(|| Problem::changed(path))?;
                let old = self.tx.blob(&row.blob)?;
                let bounds =
                    splices.iter().flat_map(|splice| [splice.range.start, splice.range.end]);
                if !bounds.chain([old.len() as u64]).is_sorted() {
                    return Err(Cause::Failed
                        .because(format!("The splices of {path} overlap or pass its end.")));
                }
                let splices = splices.iter().map(|splice| {
                    (splice.range.start as usize..splice.range.end as usize, &*splice.bytes)
                });
                let content = urifs_text::splice(&old, splices).into();
                let channels =
                    vec![Channel { name: row.name.into(), mimetype: row.mimetype, content }];
                self.write(id, &Entry { channels, ..Entry::default() })?
            }
            Change::Replace { path, expected, entry } => {
                self.write(self.expect(path, expected)?, entry)?
            }
            Change::Remove { path, expected, below } => {
                for (path, expected) in below.iter().rev() {
                    self.remove(path, expected)?;
                }
                self.remove(path, expected)?;
                Version::default()
            }
            Change::Rename { path, expected, to, replaces } => {
                let id = self.expect(path, expected)?;
                if to.below(path).is_some() {
                    return Err(
                        Cause::IntoItself.because(format!("{path} cannot move into itself."))
                    );
                }
                replaces.iter().try_for_each(|replaced| self.remove(to, replaced))?;
                self.tx.rename(id, self.vacancy(to)?, to.name())?;
                self.tx.set_version(id, self.version)?;
                version(self.version)
            }
        };
        self.applied.versions.push(left);
        Ok(())
    }

    /// The row at `path`, which has the expected version or was changed by this batch.
    fn expect(&self, path: &EntryPath, expected: &Version) -> Result<EntryId> {
        let row = look_up(self.tx, self.space, path)?;
        let row =
            row.filter(|row| version(row.version) == *expected || row.version == self.version);
        row.map(|row| row.id).ok_or_else(|| Problem::changed(path))
    }

    /// Makes the folders above `path`, where nothing may be, and gives the last of them.
    fn vacancy(&mut self, path: &EntryPath) -> Result<EntryId> {
        let Space { scheme, authority } = self.space;
        if self.tx.top(scheme, authority)?.is_none() {
            self.tx.insert_top(scheme, authority, self.version)?;
        }
        let top = self.tx.top(scheme, authority)?.filter(|_| !path.is_top());
        let (mut folder, mut walked) =
            (top.ok_or_else(|| Problem::changed(path))?.id, EntryPath::top());
        for name in path.join("..").names() {
            walked = walked.join(name);
            folder = match self.tx.child(folder, name)? {
                Some(row) if row.is_folder => row.id,
                Some(_) => {
                    return Err(Cause::Exists
                        .because(format!("{walked} is an entry, so nothing can be below it.")));
                }
                None => {
                    self.applied.folders.push(walked.clone());
                    self.tx.insert(folder, name, true, self.version)?
                }
            };
        }
        match self.tx.child(folder, path.name())? {
            Some(_) => Err(Problem::changed(path)),
            None => Ok(folder),
        }
    }

    fn write(&self, id: EntryId, entry: &Entry) -> Result<Version> {
        if entry.kind != Kind::Entry {
            return Err(Cause::Unencodable.because("The store holds only entries and folders."));
        }
        let before = self.tx.channels(id)?;
        for channel in &entry.channels {
            let reader = channel.content.open()?;
            let unreadable = |error| Problem::io("read the content to store", error);
            let too_large = || {
                let limit = LARGEST_CHANNEL >> 20;
                Cause::TooLarge.because(format!(
                    "A stored channel holds at most {limit} MiB; keep this in a file."
                ))
            };
            if reader.size().map_err(unreadable)? > LARGEST_CHANNEL {
                return Err(too_large());
            }
            let bytes = reader.range(0..LARGEST_CHANNEL + 1).map_err(unreadable)?;
            if bytes.len() as u64 > LARGEST_CHANNEL {
                return Err(too_large());
            }
            let blob = blake3::hash(&bytes).into();
            self.tx.put_blob(&blob, &bytes)?;
            let row = ChannelRow {
                name: channel.name.to_string(),
                mimetype: channel.mimetype.clone(),
                blob,
            };
            self.tx.put_channel(id, &row)?;
        }
        before.iter().try_for_each(|channel| self.tx.release_blob(&channel.blob))?;
        self.tx.set_version(id, self.version)?;
        Ok(version(self.version))
    }

    fn remove(&self, path: &EntryPath, expected: &Version) -> Result<()> {
        let id = self.expect(path, expected)?;
        if !self.tx.children(id)?.is_empty() {
            return Err(Problem::changed(path));
        }
        let channels = self.tx.channels(id)?;
        self.tx.delete(id)?;
        channels.iter().try_for_each(|channel| self.tx.release_blob(&channel.blob))
    }
}
