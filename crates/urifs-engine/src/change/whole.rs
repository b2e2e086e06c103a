//! Plans putting a whole entry, link or folder at a path.

use urifs_api::{Action, ReceiptEntry};
use urifs_scheme::{Bytes, Cause, Change, Channel, Content, Entry, Kind, Reader, Result};
use urifs_text::Encoding;

use super::{
    conflicts::unencodable,
    plan::{Plan, Revision},
};
use crate::{Session, entries::charset, target::Target};

impl Session {
    /// Whether `found` already has all that `new` would put there.
    pub(super) fn holds(&self, target: &Target, found: &Entry, new: &Entry) -> Result<bool> {
        if let (Kind::Link { target: old, .. }, Kind::Link { target: new, .. }) =
            (&found.kind, &new.kind)
        {
            return Ok(old == new);
        }
        for channel in new.channels.iter().filter(|_| found.kind == new.kind) {
            let Some(other) = found.channel(&channel.name) else { return Ok(false) };
            let (one, other) = (channel.content.open()?, other.content.open()?);
            if !same_bytes(&one, &other).map_err(self.unreadable(target))? {
                return Ok(false);
            }
        }
        Ok(found.kind == new.kind)
    }

    /// The bytes of a whole text for the target: in the charset that the manifest or the text itself
    /// declares, else UTF-8.
    pub(super) fn encode_for(&self, target: &Target, text: String) -> Result<Bytes> {
        let channel = Channel::new(target.channel().to_owned(), Content::Unprepared);
        let Some(encoding) =
            Encoding::declared(text.as_bytes(), charset(target.manifest(), &channel))
        else {
            return Ok(text.into());
        };
        let refuse = |lost| unencodable(&self.name(&target.shown), encoding.name(), Some(lost));
        encoding.encode_whole(&text).map(Bytes::from).map_err(refuse)
    }

    pub(super) fn occupied(&self, target: &Target, advice: &str) -> urifs_scheme::Problem {
        Cause::Exists
            .because(format!("{} exists and is different; {advice}.", self.name(&target.shown)))
    }
}

fn same_bytes(one: &Reader, other: &Reader) -> std::io::Result<bool> {
    const PIECE: u64 = 1 << 20;
    // A generated file states its size as 0.
    if ![0, other.size()?].contains(&one.size()?) {
        return Ok(false);
    }
    let mut offset = 0;
    loop {
        let piece = one.range(offset..offset + PIECE)?;
        let same = piece == other.range(offset..offset + PIECE)?;
        if !same || (piece.len() as u64) < PIECE {
            return Ok(same);
        }
        offset += PIECE;
    }
}

/// Whether `one` has a channel that `other` lacks.
pub(super) fn has_more_channels(one: &Entry, other: &Entry) -> bool {
    other.kind == Kind::Entry
        && one.channels.iter().any(|channel| other.channel(&channel.name).is_none())
}

/// An entry with just the target's channel.
pub(super) fn entry_for(target: &Target, content: impl Into<Content>) -> Entry {
    Entry { channels: vec![Channel::new(target.channel().to_owned(), content)], ..Entry::default() }
}

impl Plan<'_> {
    /// [`Self::put`] for an entry that the receipt names, with its report.
    pub fn put_named(
        &mut self,
        target: &Target,
        found: Option<&Entry>,
        new: Entry,
        replace: impl FnOnce() -> Result<()>,
    ) -> Result<&mut ReceiptEntry> {
        let channels = found.and_then(|found| {
            found.channel(target.channel()).zip(new.channel(target.channel()).cloned())
        });
        let (kind, action) = (new.kind.clone(), self.put(target, found, new, replace)?);
        let changed = channels.filter(|_| action == Action::Changed);
        let warning = changed
            .and_then(|(before, after)| self.session.breakage(target, before, &after.content));
        let entry = self.report_whole(target, action, &kind);
        entry.warning = warning;
        Ok(entry)
    }

    /// Puts `new` where `found` is, if that is nothing or `replace` agrees.
    pub fn put(
        &mut self,
        target: &Target,
        found: Option<&Entry>,
        new: Entry,
        replace: impl FnOnce() -> Result<()>,
    ) -> Result<Action> {
        let (session, path) = (self.session, target.real.path.clone());
        let name = || session.name(&target.shown);
        match (&new.kind, found) {
            (Kind::Special, _) => {
                return Err(Cause::WrongKind.because(format!(
                    "The source of {} is a FIFO, a socket or a device, which cannot be copied.",
                    name()
                )));
            }
            (Kind::Link { .. }, _) if !target.manifest().links => {
                return Err(Cause::Unencodable.because(format!(
                    "The source of {} is a symbolic link, which that scheme cannot hold.",
                    name()
                )));
            }
            (_, Some(found)) => self.check_kinds(target, found, &new)?,
            (Kind::Entry | Kind::Link { .. }, None) if path.is_top() => {
                return Err(Cause::BadUri
                    .because(format!("{} is a top folder; add a name after it.", name())));
            }
            _ => {}
        }
        let (action, change) = match found {
            Some(found) if session.holds(target, found, &new)? => return Ok(Action::Unchanged),
            Some(found) => {
                replace()?;
                self.show_entries(target, Some(found), Some(&new));
                (
                    Action::Changed,
                    Change::Replace { path, expected: found.version.clone(), entry: new },
                )
            }
            // An authority's top comes with the first thing in it.
            None if path.is_top() => return Ok(Action::Created),
            None => {
                self.show_entries(target, None, Some(&new));
                let change = match new.kind {
                    Kind::Folder => Change::MakeFolder { path, attributes: new.attributes },
                    _ => Change::Create { path, entry: new },
                };
                (Action::Created, change)
            }
        };
        self.add(target, found, change, None).map(|()| action)
    }

    /// Not even `overwrite` puts a folder in an entry's place, or anything in a folder's or a device's.
    pub fn check_kinds(&self, target: &Target, found: &Entry, new: &Entry) -> Result<()> {
        let name = || self.session.name(&target.shown);
        match (found.kind == Kind::Folder, new.kind == Kind::Folder) {
            _ if found.kind == Kind::Special => self.session.own_channel(target, found).map(drop),
            (true, false) => Err(Cause::Exists.because(format!(
                "{} is a folder; name an entry in it, or delete it first.",
                name()
            ))),
            (false, true) => Err(Cause::Exists.because(format!(
                "{} is not a folder; choose another name, or delete it first.",
                name()
            ))),
            _ => Ok(()),
        }
    }

    /// Reports a whole entry, link or folder that the plan leaves at `target`.
    pub fn report_whole(
        &mut self,
        target: &Target,
        action: Action,
        kind: &Kind,
    ) -> &mut ReceiptEntry {
        self.report(
            target,
            action,
            if *kind == Kind::Entry { Revision::Read } else { Revision::None },
        )
    }
}
