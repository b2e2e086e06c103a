//! The context that a handler gets, bound to one scheme, one authority and one caller.

use std::{ffi::OsString, sync::Arc, sync::atomic::Ordering};

use urifs_scheme::{
    Access, Applied, Category, Cause, Child, Context, EditBatch, Entry, EntryPath, Manifest, Place,
    Result,
};
use urifs_store::Space;

use crate::{Session, registry::Registered};

pub(crate) struct Bound<'a> {
    session: &'a Session,
    scheme: &'a Registered,
    authority: &'a str,
}

impl Session {
    /// The context for a call of a scheme that has entries and is ready.
    pub(crate) fn bind<'a>(
        &'a self,
        scheme: &'a Registered,
        authority: &'a str,
    ) -> Result<Bound<'a>> {
        if scheme.manifest.category == Category::Control {
            let name = &scheme.manifest.name;
            return Err(Cause::Unsupported
                .because(format!("`{name}` has no entries; see docs://schemes/{name}.md.")));
        }
        let bound = Bound { session: self, scheme, authority };
        if !scheme.ready.load(Ordering::Acquire) {
            scheme.handler.ready(&bound)?;
            scheme.ready.store(true, Ordering::Release);
        }
        Ok(bound)
    }
}

impl Bound<'_> {
    fn space(&self) -> Space<'_> {
        Space { scheme: &self.scheme.manifest.name, authority: self.authority }
    }
}

impl Context for Bound<'_> {
    fn authority(&self) -> &str {
        self.authority
    }

    fn entry(&self, path: &EntryPath) -> Result<Option<Entry>> {
        self.session.engine.store.entry(self.space(), path)
    }

    fn children(&self, path: &EntryPath) -> Result<Vec<Child>> {
        self.session.engine.store.children(self.space(), path)
    }

    fn authorities(&self) -> Result<Vec<String>> {
        self.session.engine.store.authorities(&self.scheme.manifest.name)
    }

    fn edit_batch(&self, batch: EditBatch) -> Result<Applied> {
        self.session.engine.store.apply(self.space(), &batch.changes)
    }

    fn place(&self, path: &EntryPath, access: Access) -> Result<Place> {
        if !self.scheme.is_local() {
            let name = &self.scheme.manifest.name;
            return Err(Cause::Permission
                .because(format!("The manifest of `{name}` gives it no local files.")));
        }
        self.session.policy.place(path, access)
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        self.scheme.manifest.capabilities.variables.iter().find(|need| need.name == name)?;
        self.session.caller().variables.get(name).map(OsString::from)
    }

    fn umask(&self) -> u32 {
        self.session.caller().umask
    }

    fn schemes(&self) -> Vec<Arc<Manifest>> {
        self.session.schemes()
    }
}
