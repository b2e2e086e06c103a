//! A library's end of the boundary: turns a message into a call of its handler, and that handler's
//! context calls into messages.

#![allow(unsafe_code)]

use std::{
    ffi::{CStr, OsString},
    net::TcpStream,
    os::fd::{FromRawFd, OwnedFd},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Access, Applied, Cause, Channel, Child, Content, Context, EditBatch, Entry, EntryPath, Handler,
    Manifest, Place, Problem, Progress, Reader, Result, Settings,
    abi::RawCall,
    wire::{self, Answer, Borrowed, Call, Dial, Exchange, Loans, Message, PlaceAt},
};

/// What this library has lent. It outlasts calls, until the host releases it.
static LOANS: Loans = Loans::new();

/// The host's call, for as long as it lasts.
struct Open(*mut RawCall);

// SAFETY: the host lets any thread use a call, one at a time, and the mutex around this sees to that.
unsafe impl Send for Open {}

struct Line {
    call: Mutex<Option<Open>>,
    id: u64,
    borrowed: Mutex<Vec<Arc<Borrowed>>>,
}

#[derive(Clone)]
struct Dealings {
    line: Arc<Line>,
    /// A listing's content is left to `prepare`, so that it need not all be released.
    lends: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn malformed(error: serde_json::Error) -> Problem {
    Cause::Failed.because(format!("urifs sent a message that this library cannot read: {error}."))
}

impl Exchange for Dealings {
    fn lend(&self, content: &Content) -> Option<u64> {
        self.lends.then(|| LOANS.lend(content))
    }

    fn reclaim(&self, source: u64) -> Option<Content> {
        LOANS.get(source)
    }

    fn borrow(&self, source: u64) -> Content {
        let dealings = self.clone();
        let fetch = move |read| {
            dealings.exchange(c"read", &read).map(|(size, message, _)| (size, message.bytes))
        };
        let borrowed = Borrowed::new(self.line.id, source, Box::new(fetch));
        lock(&self.line.borrowed).push(borrowed.clone());
        Content::Open(Reader::new(borrowed))
    }

    fn id(&self) -> u64 {
        self.line.id
    }
}

impl Dealings {
    fn exchange<T: DeserializeOwned>(
        &self,
        method: &CStr,
        arguments: &impl Serialize,
    ) -> Result<(T, Message, Option<OwnedFd>)> {
        let Message { header, bytes } = wire::pack(arguments, self.clone())?;
        let (message, descriptor) = {
            let open = lock(&self.line.call);
            let Open(call) = *open
                .as_ref()
                .ok_or_else(|| Cause::Failed.because("A context was used after its call."))?;
            // SAFETY: the call is valid while it is open, and the lock is held until the reply, which
            // lasts until the next question, is copied. The host gives a descriptor away.
            unsafe {
                let reply = ((*call).ask)(
                    call,
                    method.as_ptr(),
                    header.as_ptr(),
                    header.len(),
                    bytes.as_ptr(),
                    bytes.len(),
                );
                (
                    reply.copy(),
                    (reply.descriptor >= 0).then(|| OwnedFd::from_raw_fd(reply.descriptor)),
                )
            }
        };
        let value =
            Result::from(wire::unpack::<Answer<T>>(&message, self.clone()).map_err(malformed)?)?;
        Ok((value, message, descriptor))
    }

    fn ask<T: DeserializeOwned>(&self, method: &CStr, arguments: &impl Serialize) -> Result<T> {
        self.exchange(method, arguments).map(|(value, ..)| value)
    }

    fn ask_for_descriptor<T: DeserializeOwned>(
        &self,
        method: &CStr,
        arguments: &impl Serialize,
    ) -> Result<(T, OwnedFd)> {
        let (value, _, descriptor) = self.exchange(method, arguments)?;
        Ok((
            value,
            descriptor
                .ok_or_else(|| Cause::Failed.because("This library has no descriptors left."))?,
        ))
    }

    /// Runs one method of the handler.
    fn run<A: DeserializeOwned, T: Serialize>(
        &self,
        request: &Message,
        method: impl FnOnce(&dyn Context, A) -> Result<T>,
    ) -> Result<Message> {
        let Call { authority, umask, milliseconds_left, settings, call } =
            wire::unpack(request, self.clone()).map_err(malformed)?;
        let deadline = Instant::now() + Duration::from_millis(milliseconds_left);
        let value = method(&Remote { dealings: self, authority, umask, deadline, settings }, call)?;
        wire::pack(&Answer::Ok(value), self.clone())
    }

    fn dispatch(&self, handler: &dyn Handler, method: &[u8], request: &Message) -> Result<Message> {
        let listing = Self { lends: false, ..self.clone() };
        match method {
            b"prepare" => self.run(request, |context, call| {
                Ok(handler.prepare(context, call)?.map(Entry::with_version))
            }),
            b"find" => listing.run(request, |context, call| handler.find(context, call)),
            b"authorities" => listing.run(request, |context, ()| handler.authorities(context)),
            b"edit_batch" => self.run(request, |context, call| handler.edit_batch(context, call)),
            b"check_batch" => self.run(request, |context, call| handler.check_batch(context, call)),
            b"recover" => self.run(request, |context, call| handler.recover(context, call)),
            b"ready" => self.run(request, |context, ()| handler.ready(context)),
            b"read" => {
                LOANS.read(wire::unpack::<Call<_>>(request, self.clone()).map_err(malformed)?.call)
            }
            b"release" => self.run(request, |_, source| {
                LOANS.release(source);
                Ok(())
            }),
            b"close" => {
                handler.close();
                Ok(Message::default())
            }
            // No answer leaves a method to its default.
            _ => Ok(Message::default()),
        }
    }
}

/// Answers one call of the host. [`export!`](crate::export) calls this.
///
/// # Safety
/// `call` is as `urifs_scheme.h` describes it, until this returns.
pub unsafe fn serve(call: *mut RawCall, handler: impl FnOnce() -> &'static dyn Handler) {
    // SAFETY: the caller's promise.
    let (method, request) =
        unsafe { (CStr::from_ptr((*call).method).to_bytes(), (*call).request.copy()) };
    let line = Arc::new(Line {
        call: Mutex::new(Some(Open(call))),
        id: wire::unique(),
        borrowed: Mutex::default(),
    });
    let dealings = Dealings { line: line.clone(), lends: true };
    let outcome = catch_unwind(AssertUnwindSafe(|| dealings.dispatch(handler(), method, &request)))
        .unwrap_or_else(|panic| {
            let text = crate::panic_message(&*panic);
            Err(Cause::Failed.because(format!(
                "The scheme's handler panicked ({}); report this to its author.",
                text.unwrap_or("no message")
            )))
        });
    // A handler may keep content that it was given, and the loan ends with the call.
    let borrowed = std::mem::take(&mut *lock(&line.borrowed));
    let kept = borrowed
        .iter()
        .filter(|borrowed| Arc::strong_count(borrowed) > 1)
        .try_for_each(Borrowed::keep);
    let outcome =
        kept.map_err(|error| Problem::io("keep the content of a call", error)).and(outcome);
    let Message { header, bytes } = outcome
        .or_else(|problem| wire::pack(&Answer::<()>::Problem(problem), dealings))
        .unwrap_or_default();
    *lock(&line.call) = None;
    if !header.is_empty() {
        // SAFETY: the caller's promise; and no other thread has the call any more.
        unsafe {
            ((*call).answer)(call, header.as_ptr(), header.len(), bytes.as_ptr(), bytes.len())
        }
    }
}

struct Remote<'a> {
    dealings: &'a Dealings,
    authority: String,
    umask: u32,
    deadline: Instant,
    settings: Settings,
}

impl Context for Remote<'_> {
    fn authority(&self) -> &str {
        &self.authority
    }

    fn entry(&self, path: &EntryPath) -> Result<Option<Entry>> {
        self.dealings.ask(c"entry", path)
    }

    fn children(&self, path: &EntryPath) -> Result<Vec<Child>> {
        self.dealings.ask(c"children", path)
    }

    fn authorities(&self) -> Result<Vec<String>> {
        self.dealings.ask(c"authorities", &())
    }

    fn edit_batch(&self, batch: EditBatch) -> Result<Applied> {
        self.dealings.ask(c"edit_batch", &batch)
    }

    fn note(&self, note: Content) -> Result<()> {
        self.dealings.ask(c"note", &note)
    }

    fn open(&self, uri: &str) -> Result<Channel> {
        self.dealings.ask(c"open", &uri)
    }

    fn place(&self, path: &EntryPath, access: Access) -> Result<Place> {
        let (path, folder) =
            self.dealings.ask_for_descriptor(c"place", &PlaceAt { path: path.clone(), access })?;
        Ok(Place { folder, path })
    }

    fn dial(&self, host: &str, port: u16) -> Result<TcpStream> {
        self.dealings
            .ask_for_descriptor(c"dial", &Dial { host: host.into(), port })
            .map(|((), socket)| socket.into())
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        self.dealings.ask::<Option<String>>(c"variable", &name).ok()?.map(OsString::from)
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn umask(&self) -> u32 {
        self.umask
    }

    fn schemes(&self) -> Vec<Arc<Manifest>> {
        let schemes: Vec<(Manifest, String)> =
            self.dealings.ask(c"schemes", &()).unwrap_or_default();
        schemes
            .into_iter()
            .map(|(manifest, documentation)| Manifest { documentation, ..manifest }.into())
            .collect()
    }

    fn progress(&self, progress: Progress) {
        // A call that has been cancelled has nobody to tell.
        let _ = self.dealings.ask::<()>(c"progress", &progress);
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.deadline)
    }

    fn is_cancelled(&self) -> bool {
        // SAFETY: the call is valid while it is open, and the lock is held.
        lock(&self.dealings.line.call)
            .as_ref()
            .is_none_or(|Open(call)| unsafe { ((**call).is_cancelled)(*call) != 0 })
    }
}
