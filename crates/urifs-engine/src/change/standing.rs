//! Which of a step's two ends its entry is at now. It goes by content, as versions do not come back.

use urifs_api::Address;
use urifs_journal::{Patch, Step, Thing, Way};
use urifs_scheme::{Base, Cause, Entry, Kind, Reader, Result};

use crate::{Session, target::Target};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Standing {
    From,
    To,
    /// A rename is at its start, but what it was to replace is not there.
    Between,
    /// Someone has written there since.
    Other,
}

/// Of the two ends of a patch, the one that a channel starts with. More may have been appended.
pub(super) fn patch_standing(patch: &Patch, reader: &Reader) -> std::io::Result<Standing> {
    let size = reader.size()?;
    let mut ends: [(&Base, _); 2] = [(&patch.from, Standing::From), (&patch.to, Standing::To)];
    // One end may be the other's beginning.
    ends.sort_by_key(|(base, _)| std::cmp::Reverse(base.size));
    for (base, standing) in ends {
        if base.size <= size && base.holds_in(reader)? {
            return Ok(standing);
        }
    }
    Ok(Standing::Other)
}

impl Session {
    /// The target at a real address of the journal. No link is followed, and no policy is asked.
    pub(crate) fn recorded(&self, address: &Address) -> Result<Target> {
        let scheme =
            self.registry.get(&address.scheme).filter(|scheme| self.sees(scheme)).ok_or_else(
                || {
                    Cause::NoScheme
                        .because(format!("The scheme `{}` is not in use any more.", address.scheme))
                },
            )?;
        Ok(Target { scheme: scheme.clone(), shown: address.clone(), real: address.clone() })
    }

    /// Whether `found` is `thing`. If it is to trade places with `other`, channels that neither
    /// names do not count.
    pub(super) fn is(
        &self,
        target: &Target,
        found: Option<&Entry>,
        thing: Option<&Thing>,
        other: Option<&Thing>,
    ) -> Result<bool> {
        let (Some(found), Some(thing)) = (found, thing) else {
            return Ok(found.is_none() && thing.is_none());
        };
        match (&found.kind, &thing.kind) {
            (Kind::Link { target: one, .. }, Kind::Link { target: other, .. }) => {
                return Ok(one == other);
            }
            (Kind::Entry, Kind::Entry) if !thing.channels.is_empty() => {}
            (one, other) => return Ok(one == other && *one != Kind::Entry),
        }
        let names = |thing: &Thing, name: &str| thing.channels.iter().any(|held| held.name == name);
        let counts = |name: &str| {
            other.filter(|other| other.kind == Kind::Entry).is_none_or(|other| names(other, name))
        };
        if found
            .channels
            .iter()
            .any(|channel| counts(&channel.name) && !names(thing, &channel.name))
        {
            return Ok(false);
        }
        for held in &thing.channels {
            let Some(channel) = found.channel(&held.name) else { return Ok(false) };
            if !held.is_in(&channel.content.open()?).map_err(self.unreadable(target))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn standing(&self, step: &Step) -> Result<Standing> {
        let target = self.recorded(&step.at)?;
        self.standing_at(step, &target, self.prepare(&target)?.as_ref())
    }

    pub(super) fn standing_at(
        &self,
        step: &Step,
        target: &Target,
        found: Option<&Entry>,
    ) -> Result<Standing> {
        // What was not kept is known by its version, or by its time if it has been put back.
        let is_original = |thing: &Option<Thing>| {
            thing.as_ref().zip(found).is_some_and(|(thing, found)| {
                let is_unread = [&thing.kind, &found.kind] == [&Kind::Entry; 2]
                    && thing.channels.is_empty()
                    && thing.attributes.modified.is_some();
                Some(&found.version) == step.found.as_ref()
                    || is_unread && thing.attributes == found.attributes
            })
        };
        let is = |found, thing: &Option<Thing>, other: &Option<Thing>| {
            self.is(target, found, thing.as_ref(), other.as_ref())
        };
        Ok(match &step.way {
            Way::Put { from, to, .. } if is(found, from, to)? => Standing::From,
            Way::Put { from, to, .. } if is_original(to) || is(found, to, from)? => Standing::To,
            Way::Put { .. } => Standing::Other,
            Way::Splice(patch) => match found.and_then(|found| found.channel(target.channel())) {
                Some(channel) => patch_standing(patch, &channel.content.open()?)
                    .map_err(self.unreadable(target))?,
                None => Standing::Other,
            },
            Way::Rename { to, replaces, leaves } => match self.prepare(&target.at(to.clone()))? {
                None if found.is_some() => {
                    if replaces.is_some() {
                        Standing::Between
                    } else {
                        Standing::From
                    }
                }
                Some(there) if found.is_some() && is(Some(&there), replaces, &None)? => {
                    Standing::From
                }
                Some(_) if is_original(leaves) || is(found, leaves, &None)? => Standing::To,
                _ => Standing::Other,
            },
        })
    }
}
