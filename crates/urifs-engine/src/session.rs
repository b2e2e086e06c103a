//! The engine's shared state, and one caller's use of it.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use urifs_api::{Caller, Outcome, Request, Retention, Sink};
use urifs_index::Indexes;
use urifs_journal::Journal;
use urifs_policy::{Policy, Rules};
use urifs_scheme::{Cause, Manifest, Progress, Result};
use urifs_store::Store;

use crate::{
    ReadPdf, Registry, content::Surveys, derived::Derivations, log::rows_of, registry::Registered,
    revisions::Revisions,
};

/// Whoever waits for a request's result.
pub trait Requester: Send + Sync {
    /// Once true, reads and searches end early, and no change begins.
    fn has_gone(&self) -> bool {
        false
    }

    /// If not, a request that comes to slow work ends as cancelled, to be run again elsewhere.
    fn can_wait(&self) -> bool {
        true
    }

    fn progress(&self, _progress: Progress) {}
}

/// A requester that waits to the end and wants no news.
impl Requester for () {}

pub struct Engine {
    pub(crate) store: Store,
    pub(crate) revisions: Revisions,
    pub(crate) derivations: Derivations,
    pub(crate) journal: Journal,
    pub(crate) surveys: Surveys,
    pub indexes: Arc<Indexes>,
    /// The folder for locks and marks, which all processes that use this store share.
    pub(crate) state: PathBuf,
    /// This process has asked the store for operations that are underway.
    pub(crate) first_look: OnceLock<()>,
}

impl Engine {
    /// One that `is_resident` serves many requests, and so keeps indexes of large trees.
    pub fn new(store: Store, state: PathBuf, read_pdf: ReadPdf, is_resident: bool) -> Arc<Self> {
        let (derivations, journal) = (Derivations::new(read_pdf), Journal::new(store.clone()));
        let (revisions, surveys, first_look) = Default::default();
        let indexes = Indexes::new(state.join("index"), is_resident);
        Arc::new(Self {
            store,
            revisions,
            derivations,
            journal,
            surveys,
            indexes,
            state,
            first_look,
        })
    }

    /// Drops what the journal has kept for long enough, and lets go of the store.
    pub fn close(&self, retention: Retention) -> Result<()> {
        self.indexes.close();
        let database = self.store.database();
        let pruned = if database.may_be_in_use() { self.journal.prune(retention) } else { Ok(()) };
        database.close();
        pruned
    }

    /// A session keeps its registry, whatever is installed or removed meanwhile.
    pub fn session(
        self: &Arc<Self>,
        registry: Arc<Registry>,
        caller: Caller,
        rules: Arc<Rules>,
        requester: Arc<dyn Requester>,
    ) -> Session {
        Session {
            engine: self.clone(),
            registry,
            policy: Arc::new(Policy::new(caller, rules)),
            requester,
            depth: 0,
        }
    }
}

#[derive(Clone)]
pub struct Session {
    pub(crate) engine: Arc<Engine>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) requester: Arc<dyn Requester>,
    /// How many handlers' `open` calls this is inside of.
    pub(crate) depth: u8,
}

impl Session {
    /// Runs a request on this thread, which it blocks.
    pub fn run(&self, request: Request, sink: &mut dyn Sink) -> Result<Outcome> {
        match request {
            Request::Read(request) => self.read(&request, sink),
            Request::Find(request) => self.find(&request, sink).map(Outcome::Found),
            Request::Change(request) => self.run_change(request).map(Outcome::Receipt),
            Request::Index(request) => self.index(&request).map(Outcome::Index),
            Request::Log(request) => self.log(&request).map(Outcome::Log),
            Request::Purge(request) => self.purge(&request).map(Outcome::Log),
            Request::Reject(request) => {
                self.reject(&request.op).map(|rejected| Outcome::Log(rows_of(&[rejected])))
            }
        }
    }

    /// Whether a request is a READ that is cheap to begin twice: no other process has a part in it,
    /// and no stored content has to be loaded.
    pub fn is_plain_read(&self, request: &Request) -> bool {
        let Request::Read(read) = request else { return false };
        let scheme =
            crate::uri::split_prefix(&read.uri).and_then(|(prefix, _)| self.registry.get(&prefix));
        scheme.is_none_or(|scheme| !scheme.is_outside && scheme.manifest.volatile)
    }

    pub fn caller(&self) -> &Caller {
        &self.policy.caller
    }

    /// The manifests of the schemes that the caller sees.
    pub fn schemes(&self) -> Vec<Arc<Manifest>> {
        let visible = self.registry.all().iter().filter(|scheme| self.sees(scheme));
        visible.map(|scheme| scheme.manifest.clone()).collect()
    }

    /// The same session for work that must be finished whether or not anyone waits.
    pub(crate) fn regardless(&self) -> Self {
        Self { requester: Arc::new(()), ..self.clone() }
    }

    pub(crate) fn sees(&self, scheme: &Registered) -> bool {
        scheme.manifest.model_visible || !self.caller().is_model()
    }

    pub(crate) fn begin_slow_work(&self) -> Result<()> {
        match self.requester.can_wait() {
            true => self.check_cancelled(),
            false => Err(Cause::Cancelled.because("The request needs more time.")),
        }
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        match self.requester.has_gone() {
            true => Err(Cause::Cancelled.because("The caller hung up.")),
            false => Ok(()),
        }
    }
}
