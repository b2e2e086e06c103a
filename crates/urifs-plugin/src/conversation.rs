//! One call of a library: sends it, answers the library's questions from the context, and checks
//! what comes back.

use std::{
    io,
    net::Shutdown,
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};
use urifs_scheme::{
    Bytes, Cause, Content, Context, Detached, EntryPath, Problem, Progress, Reader, Result,
    wire::{self, Answer, Borrowed, Call, Dial, Exchange, Loans, Message, PlaceAt},
};

use crate::{
    lane::{self, ANSWER, Frame, UNLOADABLE},
    process::Process,
};

/// How long a cancelled call has to return before its process counts as hung.
const GRACE: Duration = Duration::from_millis(300);
/// A shorter secret occurs in other text by chance.
const SHORTEST_SOUGHT: usize = 6;

pub(crate) enum Failure {
    Refused(Problem),
    /// The process ended, perhaps through another call that was in it, if `shared`.
    Crashed {
        problem: Problem,
        shared: bool,
    },
    Unloadable(String),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem)
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(problem) | Failure::Crashed { problem, .. } => problem,
            Failure::Unloadable(why) => Cause::Failed.because(why),
        }
    }
}

/// A library's process, as one request deals with it.
pub(crate) struct Party {
    pub process: Arc<Process>,
    pub name: String,
    pub secrets: Vec<String>,
    /// How long each call may take.
    pub allowance: Duration,
}

#[derive(Clone)]
struct Dealings {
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
        let fetch = move |read| {
            let party = &loan.0;
            party
                .call(&Detached(""), "read", &read)?
                .ok_or_else(|| party.malformed("no answer to `read`"))
        };
        Content::Open(Reader::new(Borrowed::new(self.id, source, Box::new(fetch))))
    }

    fn id(&self) -> u64 {
        self.id
    }
}

impl Party {
    fn malformed(&self, what: impl std::fmt::Display) -> Problem {
        Cause::Failed.because(self.mask(&format!(
            "The library of `{}` sent a malformed message ({what}); report this to its author.",
            self.name
        )))
    }

    fn mask(&self, text: &str) -> String {
        let spellings = self
            .secrets
            .iter()
            .flat_map(|secret| [secret.clone(), secret.escape_debug().to_string()]);
        spellings.fold(text.into(), |text, secret| text.replace(&secret, "***"))
    }

    /// The answer with its bytes; `None` if the library leaves the method to its default.
    pub fn call<T: DeserializeOwned>(
        self: &Arc<Self>,
        context: &dyn Context,
        method: &str,
        call: &impl Serialize,
    ) -> Result<Option<(T, Bytes)>, Failure> {
        let dealings = Dealings { party: self.clone(), loans: Arc::default(), id: wire::unique() };
        let (authority, settings) = (context.authority().into(), context.settings().clone());
        let call = Call {
            authority,
            umask: context.umask(),
            milliseconds_left: self.allowance.as_millis() as u64,
            settings,
            call,
        };
        let answer =
            self.converse(context, &dealings, method, &wire::pack(&call, dealings.clone())?)?;
        if answer.header.is_empty() {
            return Ok(None);
        }
        let holds = |secret: &String| {
            [&answer.header, &answer.bytes]
                .iter()
                .any(|part| memchr::memmem::find(part, secret.as_bytes()).is_some())
        };
        match wire::unpack(&answer, dealings).map_err(|error| self.malformed(error))? {
            // Only the engine may say that the caller has gone, and other members could overwrite a problem's own.
            Answer::Problem(Problem { cause: Cause::Cancelled, detail, .. }) => {
                Err(Cause::Failed.because(self.mask(&detail)).into())
            }
            Answer::Problem(Problem { cause, detail, .. }) => {
                Err(cause.because(self.mask(&detail[..detail.floor_char_boundary(4000)])).into())
            }
            Answer::Ok(_)
                if self
                    .secrets
                    .iter()
                    .filter(|secret| secret.len() >= SHORTEST_SOUGHT)
                    .any(holds) =>
            {
                Err(Cause::Failed
                    .because(format!(
                        "The answer of `{}` holds one of its secrets, so it is withheld.",
                        self.name
                    ))
                    .into())
            }
            Answer::Ok(value) => Ok(Some((value, answer.bytes))),
        }
    }

    fn converse(
        &self,
        context: &dyn Context,
        dealings: &Dealings,
        method: &str,
        request: &Message,
    ) -> Result<Message, Failure> {
        let (process, name, deadline) =
            (&self.process, &self.name, Instant::now() + self.allowance);
        let doubt = if method == "edit_batch" {
            " The change may have landed; READ before trying again."
        } else {
            ""
        };
        let patience = || -> io::Result<()> {
            if Instant::now() >= deadline {
                let seconds = self.allowance.as_secs_f64().round();
                Err(Cause::TimedOut.because(format!("`{name}` did not answer within {seconds} s; `timeout_seconds` in its settings allows more.{doubt}")))?;
            } else if context.is_cancelled() && doubt.is_empty() {
                Err(Cause::Cancelled.because("The caller hung up."))?;
            }
            Ok(())
        };
        let (ended, begun) =
            (process.ended.load(Ordering::SeqCst), process.begun.fetch_add(1, Ordering::SeqCst));
        let outcome = process.lane(&patience).and_then(|lane| {
            match dealings.talk(context, &lane, method, request, &patience) {
                Ok(answer) => {
                    process.rest(lane);
                    Ok(answer)
                }
                Err(error) => {
                    process.hung.fetch_or(
                        error.get_ref().is_some_and(|why| why.is::<Problem>()) && !gives_up(&lane),
                        Ordering::Relaxed,
                    );
                    Err(error)
                }
            }
        });
        let shared = begun != ended || process.begun.load(Ordering::SeqCst) != begun + 1;
        process.ended.fetch_add(1, Ordering::SeqCst);
        match outcome.map_err(io::Error::downcast::<Problem>) {
            Ok(Frame { method, message, .. }) if method == ANSWER => Ok(message),
            Ok(Frame { message, .. }) => Err(Failure::Unloadable(format!(
                "The library of `{name}` does not load: {}.",
                String::from_utf8_lossy(&message.header)
            ))),
            Err(Ok(problem)) => Err(problem.into()),
            Err(Err(_)) => {
                let problem = Cause::Failed.because(format!(
                    "The library of `{name}` {}; the next request starts it anew.{doubt}",
                    process.fate()
                ));
                Err(Failure::Crashed { problem, shared })
            }
        }
    }
}

/// Cancels the call on a lane, and says whether the library then returned from it.
fn gives_up(lane: &UnixStream) -> bool {
    let (_, deadline) = (lane.shutdown(Shutdown::Write), Instant::now() + GRACE);
    let patience =
        || if Instant::now() < deadline { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) };
    let mut frames =
        std::iter::repeat_with(|| patience().and_then(|()| lane::receive(lane, &patience)));
    frames
        .find_map(|frame| {
            frame.map_or_else(|error| Some(error.kind() != io::ErrorKind::TimedOut), |_| None)
        })
        .unwrap_or_default()
}

impl Dealings {
    /// Gives the frame that ends the call.
    fn talk(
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
                context
                    .progress(Progress { message: self.party.mask(&progress.message), ..progress });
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
