//! The engine's shared state, and one caller's use of it.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use urifs_api::{Caller, Outcome, Request, Sink};
use urifs_policy::{Policy, Rules};
use urifs_scheme::{Cause, Manifest, Result};
use urifs_store::Store;

use crate::{Registry, registry::Registered, revisions::Revisions};

pub struct Engine {
    pub registry: Registry,
    pub(crate) store: Store,
    pub(crate) revisions: Revisions,
    /// Shared by all processes that use this store.
    pub(crate) lock_file: PathBuf,
}

impl Engine {
    pub fn new(registry: Registry, store: Store, lock_file: PathBuf) -> Arc<Self> {
        Arc::new(Self { registry, store, revisions: Revisions::default(), lock_file })
    }

    /// Setting `cancelled` ends the session's reads and searches early.
    pub fn session(
        self: &Arc<Self>,
        caller: Caller,
        rules: Arc<Rules>,
        cancelled: Arc<AtomicBool>,
    ) -> Session {
        Session { engine: self.clone(), policy: Arc::new(Policy::new(caller, rules)), cancelled }
    }
}

#[derive(Clone)]
pub struct Session {
    pub(crate) engine: Arc<Engine>,
    pub(crate) policy: Arc<Policy>,
    cancelled: Arc<AtomicBool>,
}

impl Session {
    /// Runs a request on this thread, which it blocks.
    pub fn run(&self, request: Request, sink: &mut dyn Sink) -> Result<Outcome> {
        match request {
            Request::Read(request) => self.read(&request, sink),
            Request::Find(request) => self.find(&request, sink).map(Outcome::Found),
            Request::Edit(request) => self.edit(request).map(Outcome::Receipt),
            Request::Copy(request) => self.transfer(&request, false).map(Outcome::Receipt),
            Request::Move(request) => self.transfer(&request, true).map(Outcome::Receipt),
            Request::Delete(request) => self.delete(&request).map(Outcome::Receipt),
        }
    }

    pub fn caller(&self) -> &Caller {
        &self.policy.caller
    }

    /// The manifests of the schemes that the caller sees.
    pub fn schemes(&self) -> Vec<Arc<Manifest>> {
        let visible = self.engine.registry.all().iter().filter(|scheme| self.sees(scheme));
        visible.map(|scheme| scheme.manifest.clone()).collect()
    }

    pub(crate) fn sees(&self, scheme: &Registered) -> bool {
        scheme.manifest.model_visible || !self.caller().is_model()
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        match self.cancelled.load(Ordering::Relaxed) {
            true => Err(Cause::Cancelled.because("The caller hung up.")),
            false => Ok(()),
        }
    }
}
