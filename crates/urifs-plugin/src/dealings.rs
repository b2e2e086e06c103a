//! What passes during one call: the library's questions to the context, and content on loan.

use std::{
    io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    sync::Arc,
};

use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use urifs_scheme::{
    Bytes, Cause, Content, Context, Detached, EntryPath, Progress, Reader, Result,
    wire::{self, Answer, Borrowed, Dial, Exchange, Loans, Message, PlaceAt},
};

use crate::{
    conversation::Party,
    lane::{self, ANSWER, Frame, UNLOADABLE},
};

#[derive(Clone)]
pub(crate) struct Dealings {
    party: Arc<Party>,
    /// What the library may read during this call.
    loans: Arc<Loans>,
    id: u64,
}

/// Tells the library when its content is no longer needed.
struct Loan(Arc<Party>, u64);

impl Drop for Loan {
    fn drop(&mut self) {
        if self.0.process.is_usable() {
            let _ = self.0.call::<()>(&Detached(""), "release", &self.1);
        }
    }
}

impl Exchange for Dealings {
    fn lend(&self, content: &Content) -> Option<u64> {
        Some(self.loans.lend(content))
    }

    fn reclaim(&self, source: u64) -> Option<Content> {
        self.loans.get(source)
    }

    fn borrow(&self, source: u64) -> Content {
        let loan = Loan(self.party.clone(), source);
        let last = Mutex::new(Bytes::new());
        let fetch = move |read| {
            let party = &loan.0;
            if (party.has_gone)() {
                return Err(Cause::Cancelled.because("The caller hung up."));
            }
            let answer = party.call(&Detached(""), "read", &read)?;
            let (size, piece) = answer.ok_or_else(|| party.malformed("no answer to `read`"))?;
            let before = std::mem::replace(&mut *last.lock(), piece.clone());
            if party.secrets.straddle(&before, &piece) {
                Err(party.withheld())
            } else {
                Ok((size, piece))
            }
        };
        Content::Open(Reader::new(Borrowed::new(self.id, source, Box::new(fetch))))
    }

    fn id(&self) -> u64 {
        self.id
    }
}

impl Dealings {
    pub fn new(party: Arc<Party>) -> Self {
        Self { party, loans: Arc::default(), id: wire::unique() }
    }

    /// Gives the frame that ends the call.
    pub fn talk(
        &self,
        context: &dyn Context,
        lane: &UnixStream,
        method: &str,
        request: &Message,
        patience: lane::Patience,
    ) -> io::Result<Frame> {
        lane::send(lane, method, [&request.header, &request.bytes], None, patience)?;
        loop {
            let frame = lane::receive(lane, patience)?;
            if matches!(&*frame.method, ANSWER | UNLOADABLE) {
                return Ok(frame);
            }
            // A library that keeps asking never leaves the socket silent.
            patience()?;
            let mut descriptor = None;
            let reply = self
                .reply(context, &frame, &mut descriptor)
                .or_else(|problem| wire::pack(&Answer::<()>::Problem(problem), self.clone()))?;
            lane::send(
                lane,
                ANSWER,
                [&reply.header, &reply.bytes],
                descriptor.as_ref().map(AsFd::as_fd),
                patience,
            )?;
        }
    }

    fn serve<A: DeserializeOwned, T: Serialize>(
        &self,
        question: &Frame,
        call: impl FnOnce(A) -> Result<T>,
    ) -> Result<Message> {
        let value = call(
            wire::unpack(&question.message, self.clone())
                .map_err(|error| self.party.malformed(error))?,
        )?;
        wire::pack(&Answer::Ok(value), self.clone())
    }

    fn reply(
        &self,
        context: &dyn Context,
        question: &Frame,
        descriptor: &mut Option<OwnedFd>,
    ) -> Result<Message> {
        match &*question.method {
            "entry" => self.serve(question, |path: EntryPath| context.entry(&path)),
            "children" => self.serve(question, |path: EntryPath| context.children(&path)),
            "authorities" => self.serve(question, |()| context.authorities()),
            "edit_batch" => self.serve(question, |batch| context.edit_batch(batch)),
            "note" => self.serve(question, |note| context.note(note)),
            "open" => self.serve(question, |uri: String| context.open(&uri)),
            "place" => self.serve(question, |PlaceAt { path, access }| {
                let place = context.place(&path, access)?;
                *descriptor = Some(place.folder);
                Ok(place.path)
            }),
            "dial" => self.serve(question, |Dial { host, port }| {
                context.dial(&host, port).map(|socket| *descriptor = Some(socket.into()))
            }),
            "variable" => self.serve(question, |name: String| {
                Ok(context.variable(&name).and_then(|value| value.into_string().ok()))
            }),
            "schemes" => self.serve(question, |()| {
                Ok(context
                    .schemes()
                    .into_iter()
                    .map(|manifest| (manifest.clone(), manifest.documentation.clone()))
                    .collect::<Vec<_>>())
            }),
            "progress" => self.serve(question, |progress: Progress| {
                context.progress(Progress {
                    message: self.party.secrets.mask(&progress.message),
                    ..progress
                });
                Ok(())
            }),
            "read" => self.loans.read(
                wire::unpack(&question.message, self.clone())
                    .map_err(|error| self.party.malformed(error))?,
            ),
            other => Err(Cause::Unsupported.because(format!("The context has no call `{other}`."))),
        }
    }
}
