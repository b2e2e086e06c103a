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

impl Party {
    pub fn malformed(&self, what: impl std::fmt::Display) -> Problem {
        Cause::Failed.because(self.mask(&format!(
            "The library of `{}` sent a malformed message ({what}); report this to its author.",
            self.name
        )))
    }

    pub fn mask(&self, text: &str) -> String {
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
        let holds = |secret: &String| {
            [&answer.header, &answer.bytes]
                .iter()
                .any(|part| memchr::memmem::find(part, secret.as_bytes()).is_some())
        };
        match wire::unpack(&answer, dealings).map_err(|error| self.malformed(error))? {
            // Only the engine may say that the caller has gone, and other members could
            // overwrite a problem's own.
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
                Err(Cause::TimedOut.because(format!(
                    "`{name}` did not answer within {seconds} s; `timeout_seconds` in its \
                     settings allows more.{doubt}"
                )))?;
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
