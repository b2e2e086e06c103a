//! The context that a handler gets, bound to one scheme, one authority and one caller.

mod ways_out;

use std::{
    ffi::OsString,
    net::TcpStream,
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use urifs_scheme::{
    Access, Applied, Category, Cause, Channel, Child, Content, Context, EditBatch, Entry,
    EntryPath, Manifest, Place, Problem, Progress, Result, Settings,
};
use urifs_store::Space;

use crate::{Session, registry::Registered};

pub(crate) struct Bound<'a> {
    session: &'a Session,
    scheme: &'a Registered,
    authority: &'a str,
    settings: Settings,
    deadline: Instant,
    /// The operation that the call is a part of.
    op: Option<&'a str>,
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
        let written = self.policy.rules.schemes.get(&scheme.manifest.name);
        let (settings, timeout) =
            crate::settings(&scheme.manifest, written, &self.caller().variables)?;
        let bound = Bound {
            session: self,
            scheme,
            authority,
            settings,
            deadline: Instant::now() + timeout,
            op: None,
        };
        if !scheme.ready.load(Ordering::Acquire) {
            scheme.handler.ready(&bound)?;
            scheme.ready.store(true, Ordering::Release);
        }
        Ok(bound)
    }
}

impl<'a> Bound<'a> {
    pub fn during(self, op: &'a str) -> Self {
        Self { op: Some(op), ..self }
    }

    /// What each of this context's notes starts with in the journal.
    fn signature(&self) -> String {
        format!("{}\0{}\0", self.scheme.manifest.name, self.authority)
    }

    /// Those of an operation's notes that were made in this scheme and authority.
    pub fn own_notes(&self, notes: &[Vec<u8>]) -> Vec<Content> {
        let signature = self.signature();
        notes
            .iter()
            .filter_map(|note| Some(note.strip_prefix(signature.as_bytes())?.to_vec().into()))
            .collect()
    }
    /// An earlier version of the scheme may have stored channels that this one does not have.
    fn hide_undeclared(&self, entry: &mut Entry) {
        entry.channels.retain(|channel| self.scheme.manifest.channels.contains_key(&*channel.name));
    }

    fn space(&self) -> Space<'_> {
        Space { scheme: &self.scheme.manifest.name, authority: self.authority }
    }
}

impl Context for Bound<'_> {
    fn authority(&self) -> &str {
        self.authority
    }

    fn entry(&self, path: &EntryPath) -> Result<Option<Entry>> {
        let mut entry = self.session.engine.store.entry(self.space(), path)?;
        entry.iter_mut().for_each(|entry| self.hide_undeclared(entry));
        Ok(entry)
    }

    fn children(&self, path: &EntryPath) -> Result<Vec<Child>> {
        let mut children = self.session.engine.store.children(self.space(), path)?;
        children.iter_mut().for_each(|child| self.hide_undeclared(&mut child.entry));
        Ok(children)
    }

    fn authorities(&self) -> Result<Vec<String>> {
        self.session.engine.store.authorities(&self.scheme.manifest.name)
    }

    fn edit_batch(&self, batch: EditBatch) -> Result<Applied> {
        self.session.engine.store.apply(self.space(), &batch.changes)
    }

    fn note(&self, note: Content) -> Result<()> {
        let op =
            self.op.ok_or_else(|| Cause::Unsupported.because("Only `edit_batch` makes notes."))?;
        let bytes =
            note.open()?.range(0..u64::MAX).map_err(|error| Problem::io("read a note", error))?;
        self.session.engine.journal.note(op, &[self.signature().as_bytes(), &bytes].concat())
    }

    fn operations(&self, op: Option<&str>) -> Result<Vec<Child>> {
        self.session.journal_entries(op)
    }

    fn open(&self, uri: &str) -> Result<Channel> {
        self.open_uri(uri)
    }

    fn place(&self, path: &EntryPath, access: Access) -> Result<Place> {
        self.open_place(path, access)
    }

    fn dial(&self, host: &str, port: u16) -> Result<TcpStream> {
        self.connect(host, port)
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn progress(&self, progress: Progress) {
        self.session.requester.progress(progress);
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.deadline)
    }

    fn is_cancelled(&self) -> bool {
        self.session.requester.has_gone()
    }

    fn cancellation(&self) -> Arc<dyn Fn() -> bool + Send + Sync> {
        let requester = self.session.requester.clone();
        Arc::new(move || requester.has_gone())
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
