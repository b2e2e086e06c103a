//! Where a spelling really leads, and whether the caller may go there.

use std::sync::Arc;

use urifs_api::Address;
use urifs_policy::{Follow, real_path};
use urifs_scheme::{Access, Cause, Entry, EntryPath, Kind, Manifest, Result};

use crate::{
    Session,
    derived::Derived,
    registry::Registered,
    uri::{Segment, Spelling, malformed},
};

const MOST_NAMES: usize = 1024;

#[derive(Clone)]
pub(crate) struct Target {
    pub scheme: Arc<Registered>,
    /// What results call it: the caller's spelling, made absolute.
    pub shown: Address,
    /// What handlers, locks and policy go by: the same with links followed.
    pub real: Address,
}

impl Target {
    pub fn manifest(&self) -> &Manifest {
        &self.scheme.manifest
    }

    pub fn channel(&self) -> &str {
        self.real.channel.as_deref().unwrap_or(&self.manifest().default_channel)
    }

    pub fn derived(&self) -> Option<Derived> {
        Derived::named(self.manifest(), self.real.channel.as_deref()?)
    }

    /// Another channel of the same entry, or with `None` its default one.
    pub fn in_channel(&self, name: Option<&str>) -> Self {
        let name = name.filter(|name| *name != self.manifest().default_channel);
        let change =
            |address: &Address| Address { channel: name.map(String::from), ..address.clone() };
        Self { scheme: self.scheme.clone(), shown: change(&self.shown), real: change(&self.real) }
    }

    /// The entry at another real path of the same authority.
    pub fn at(&self, path: EntryPath) -> Self {
        let real = Address { channel: None, ..self.real.at(path) };
        Self { scheme: self.scheme.clone(), shown: real.clone(), real }
    }

    /// What is at a relative path below this, through no link.
    pub fn join(&self, relative: &[u8]) -> Self {
        let join = |address: &Address| address.at(address.path.join(relative));
        Self { scheme: self.scheme.clone(), shown: join(&self.shown), real: join(&self.real) }
    }

    /// The target of a real path that is below this one.
    pub fn descendant(&self, real: &EntryPath) -> Self {
        self.join(real.below(&self.real.path).unwrap_or_default())
    }
}

impl Session {
    /// The target of a URI that COPY, MOVE or DELETE takes from, if the caller may read it.
    pub(crate) fn source(&self, uri: &str, follow: Follow) -> Result<Target> {
        let spelling = self.spell(uri)?;
        let target = self.resolve(&spelling, follow)?;
        if spelling.ends_in_slash {
            self.require_folder(&target, &self.require(&target)?)?;
        }
        Ok(target)
    }

    pub(crate) fn resolve(&self, spelling: &Spelling, follow: Follow) -> Result<Target> {
        let Spelling { scheme, start, segments, .. } = spelling;
        if spelling.names_authorities {
            return Err(malformed(
                &format!("{}://", start.scheme),
                "it names no entry, and only FIND and READ list it",
            ));
        }
        let (mut path, mut as_text) = (start.path.clone(), start.path.clone());
        for Segment { name, .. } in segments {
            if name == b".." && scheme.is_local() {
                path = self.folder_to_leave(scheme, start.at(path))?;
            } else if name == b".." && path.is_top() {
                return Err(malformed(&start.to_string(), "`..` leads above its top"));
            }
            (path, as_text) = (path.join(name), as_text.join(name));
        }
        if path.names().count() > MOST_NAMES {
            return Err(malformed(&start.at(path).to_string(), "it has over 1,024 names"));
        }
        self.resolve_address(scheme, start.at(path.clone()), follow).map_err(|mut problem| {
            // Where a link outside the roots leads is not the caller's to know.
            problem.detail = problem.detail.replacen(
                &self.name(&start.at(path)),
                &self.name(&start.at(as_text)),
                1,
            );
            problem
        })
    }

    /// The real path of the folder that a `..` follows, which after a link is where that leads.
    fn folder_to_leave(&self, scheme: &Arc<Registered>, folder: Address) -> Result<EntryPath> {
        let Ok(target) = self.resolve_address(scheme, folder.clone(), Follow::All) else {
            return Ok(real_path(folder.path.as_bytes(), Follow::All, self.caller().pid)
                .unwrap_or(folder.path));
        };
        self.require_folder(&target, &self.require(&target)?).map(|()| target.real.path)
    }

    /// Refuses what a path treats as a folder, if it is none.
    pub(crate) fn require_folder(&self, target: &Target, entry: &Entry) -> Result<()> {
        match entry.kind {
            Kind::Folder | Kind::Link { to_folder: true, .. } => Ok(()),
            _ => Err(Cause::NoEntry.because(format!(
                "{} is not a folder, so no path goes on after it.",
                self.name(&target.shown)
            ))),
        }
    }

    pub(crate) fn resolve_address(
        &self,
        scheme: &Arc<Registered>,
        shown: Address,
        follow: Follow,
    ) -> Result<Target> {
        // An alias leads to the same entries.
        let real = Address { scheme: scheme.manifest.name.clone(), ..shown.clone() };
        let mut target = Target { scheme: scheme.clone(), real, shown };
        if scheme.is_local() {
            let Some(real) = real_path(target.shown.path.as_bytes(), follow, self.caller().pid)
            else {
                self.check(&target, Access::Read)?;
                let name = self.name(&target.shown);
                return Err(
                    Cause::NoEntry.because(format!("{name} leads into a loop of symbolic links."))
                );
            };
            target.real.path = real;
        }
        self.check(&target, Access::Read)?;
        Ok(target)
    }

    /// Judges an access by the manifest and by the caller's policy.
    pub(crate) fn check(&self, target: &Target, access: Access) -> Result<()> {
        let Manifest { name, writable_by, .. } = target.manifest();
        if access == Access::Write && target.derived().is_some() {
            let (shown, source) =
                (self.name(&target.shown), self.name(&target.in_channel(None).shown));
            return Err(Cause::Unsupported.because(format!(
                "{shown} is derived from {source}, and so is read-only; change that, or \
                 COPY this elsewhere."
            )));
        } else if access == Access::Write && writable_by.is_empty() {
            let shown = self.name(&target.shown);
            return Err(Cause::Unsupported.because(format!(
                "{shown} cannot be changed, as `{name}` is read-only; COPY it elsewhere."
            )));
        } else if access == Access::Write && !writable_by.contains(&self.caller().tier) {
            let shown = self.name(&target.shown);
            return Err(Cause::ReadOnly.because(format!(
                "{shown} is in `{name}`, which this caller's tier may not change."
            )));
        } else if !target.scheme.is_local() {
            return Ok(());
        }
        let spelled = || {
            if target.shown == target.real {
                Ok(())
            } else {
                self.policy.check_names(&target.shown.path, access)
            }
        };
        self.policy
            .check(&target.real.path, access)
            .and_then(|()| spelled())
            .map_err(|denial| denial.problem(self.name(&target.shown)))
    }
}
