//! One call of a library: sends it, waits no longer than it may take, and checks what comes back.

use std::{
    io,
    net::Shutdown,
    os::unix::net::UnixStream,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};
use urifs_scheme::{
    Bytes, Cause, Context, Problem, Result,
    wire::{self, Answer, Call, Message},
};

use crate::{
    dealings::Dealings,
    lane::{self, ANSWER, Frame},
    process::Process,
    secrets::Secrets,
};

/// How long a cancelled call has to return before its process counts as hung.
const GRACE: Duration = Duration::from_millis(300);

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
    pub secrets: Secrets,
    pub has_gone: Arc<dyn Fn() -> bool + Send + Sync>,
    /// How long each call may take.
    pub allowance: Duration,
}

impl Party {
    pub fn malformed(&self, what: impl std::fmt::Display) -> Problem {
        Cause::Failed.because(self.secrets.mask(&format!(
            "The library of `{}` sent a malformed message ({what}); report this to its author.",
            self.name
        )))
    }

    pub fn withheld(&self) -> Problem {
        Cause::Failed.because(format!(
            "The answer of `{}` holds one of its secrets, so it is withheld.",
            self.name
        ))
    }

    /// The answer with its bytes; `None` if the library leaves the method to its default.
    pub fn call<T: DeserializeOwned>(
        self: &Arc<Self>,
        context: &dyn Context,
        method: &str,
        call: &impl Serialize,
    ) -> Result<Option<(T, Bytes)>, Failure> {
        let dealings = Dealings::new(self.clone());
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
        match wire::unpack(&answer, dealings).map_err(|error| self.malformed(error))? {
            // Only the engine may say that the caller has gone, and other members could overwrite
            // a problem's own.
            Answer::Problem(Problem { cause, detail, .. }) => {
                let (cause, detail) = (
                    if cause == Cause::Cancelled { Cause::Failed } else { cause },
                    self.secrets.mask(&detail),
                );
                Err(cause.because(&detail[..detail.floor_char_boundary(4000)]).into())
            }
            Answer::Ok(_)
                if self.secrets.occur_in(&answer.header)
                    || self.secrets.occur_in(&answer.bytes) =>
            {
                Err(self.withheld().into())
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
            // A process that the library forked can keep the lane open after a crash.
            if !process.is_running() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            } else if Instant::now() >= deadline {
                let seconds = self.allowance.as_secs_f64().round();
                Err(Cause::TimedOut.because(format!(
                    "`{name}` did not answer within {seconds} s; `timeout_seconds` in its \
                     settings allows more.{doubt}"
                )))?;
            } else if (self.has_gone)() && !matches!(method, "edit_batch" | "release") {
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

/// Cancels the call on a lane, and says whether the library then returned from it and left nothing
/// on loan that only a new process would be rid of.
fn gives_up(lane: &UnixStream) -> bool {
    let (_, deadline) = (lane.shutdown(Shutdown::Write), Instant::now() + GRACE);
    let patience =
        || if Instant::now() < deadline { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) };
    loop {
        match patience().and_then(|()| lane::receive(lane, &patience)) {
            Ok(late) if memchr::memmem::find(&late.message.header, b"\"source\"").is_some() => {
                return false;
            }
            Ok(_) => {}
            Err(error) => return error.kind() != io::ErrorKind::TimedOut,
        }
    }
}
