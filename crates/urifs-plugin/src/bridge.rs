//! An installed library as a handler.

use std::{
    process::Command,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use urifs_scheme::{
    Applied, Cause, Child, Context, EditBatch, Entry, EntryPath, Find, Handler, Prepare, Problem,
    Recover, Result,
};

use crate::{
    Library, Shelf,
    conversation::{Failure, Party},
    process::Process,
    secrets::Secrets,
    shelf::CHANGED,
};

/// What a library does with a method that it does not answer.
struct Defaults;

impl Handler for Defaults {}

pub struct Bridge {
    library: Library,
    checksum: String,
    shelf: Shelf,
    command: fn() -> Command,
    /// Started on first use, and again after a crash or a hang.
    process: Mutex<Option<Arc<Process>>>,
}

impl Bridge {
    /// `command` makes a process that runs [`crate::host`].
    pub fn new(library: Library, checksum: String, shelf: Shelf, command: fn() -> Command) -> Self {
        Self { library, checksum, shelf, command, process: Mutex::default() }
    }

    fn start(&self) -> Result<Arc<Process>> {
        let name = &self.library.manifest.name;
        let failed = |error| Problem {
            cause: Cause::Failed,
            ..Problem::io(format_args!("start the library of `{name}`"), error)
        };
        match self.library.read().map_err(failed)? {
            (bytes, checksum) if checksum == self.checksum => {
                Process::start((self.command)(), &bytes).map(Arc::new).map_err(failed)
            }
            _ => Err(Cause::Failed.because(format!("`{name}` is broken. {CHANGED}"))),
        }
    }

    fn shared(&self) -> Result<Arc<Process>> {
        let mut process = self.process.lock();
        let usable = process.take().filter(|process| process.is_usable());
        Ok(process.insert(usable.map_or_else(|| self.start(), Ok)?).clone())
    }

    fn attempt<T: DeserializeOwned>(
        &self,
        process: Arc<Process>,
        context: &dyn Context,
        method: &str,
        call: &impl Serialize,
    ) -> Result<Option<T>, Failure> {
        let manifest = &self.library.manifest;
        let allowance = context
            .deadline()
            .map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let party = Arc::new(Party {
            process,
            name: manifest.name.clone(),
            secrets: Secrets::new(manifest, context.settings()),
            has_gone: context.cancellation(),
            allowance: allowance.min(Duration::from_secs(86_400)),
        });
        if !party.process.ready.load(Ordering::Acquire) {
            party.call::<()>(context, "ready", &())?;
            party.process.ready.store(true, Ordering::Release);
        }
        Ok(party.call(context, method, call)?.map(|(value, _)| value))
    }

    fn call<A: Serialize, T: DeserializeOwned>(
        &self,
        context: &dyn Context,
        method: &str,
        call: A,
        default: impl FnOnce(A) -> Result<T>,
    ) -> Result<T> {
        let outcome = match self.attempt(self.shared()?, context, method, &call) {
            // Any of the calls that were in the process may be at fault. Each gets one of its own,
            // so that only that one fails. A change is never made twice.
            Err(Failure::Crashed { shared: true, .. }) if method != "edit_batch" => {
                self.attempt(self.start()?, context, method, &call)
            }
            outcome => outcome,
        };
        // A process that hangs is killed as soon as its other calls are over.
        drop(self.process.lock().take_if(|process| process.hung.load(Ordering::Relaxed)));
        if let Err(Failure::Unloadable(why)) = &outcome {
            self.shelf.blame(&self.checksum, why)?;
        }
        outcome?.map_or_else(|| default(call), Ok)
    }
}

/// `ready` is asked in each new process, and `close` when one ends.
impl Handler for Bridge {
    fn prepare(&self, context: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
        self.call(context, "prepare", call, |call| Defaults.prepare(context, call))
    }

    fn find(&self, context: &dyn Context, call: Find) -> Result<Vec<Child>> {
        self.call(context, "find", call, |call| Defaults.find(context, call))
    }

    fn authorities(&self, context: &dyn Context) -> Result<Vec<Child>> {
        self.call(context, "authorities", (), |()| Defaults.authorities(context))
    }

    fn edit_batch(&self, context: &dyn Context, call: EditBatch) -> Result<Applied> {
        self.call(context, "edit_batch", call, |call| Defaults.edit_batch(context, call))
    }

    fn recover(&self, context: &dyn Context, call: Recover) -> Result<Vec<EntryPath>> {
        self.call(context, "recover", call, |call| Defaults.recover(context, call))
    }

    fn check_batch(&self, context: &dyn Context, call: EditBatch) -> Result<()> {
        self.call(context, "check_batch", call, |call| Defaults.check_batch(context, call))
    }
}
