//! Runs one request on the engine and answers with its result as shown. The daemon and
//! `--no-daemon` both do exactly this.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bytes::Bytes;
use http_body_util::{
    BodyExt, Full,
    channel::{Channel, Sender},
    combinators::UnsyncBoxBody,
};
use hyper::{StatusCode, header};
use tokio::{runtime::Handle, sync::oneshot};
use urifs_api::{Caller, Op, Request};
use urifs_engine::Engine;
use urifs_scheme::{Cause, Problem, Result};
use urifs_store::{Sqlite, Store};

use crate::{
    config::Configs,
    home::Home,
    log, schemes, system,
    view::{Output, Shown, View},
    wire,
};

pub const STORE: &str = "store.db";

pub type Response = hyper::Response<UnsyncBoxBody<Bytes, std::io::Error>>;

pub struct Service {
    /// Where requests run that may take long or stream.
    pool: Handle,
    pub engine: Arc<Engine>,
    pub configs: Configs,
    pub home: Home,
}

pub struct Job {
    pub op: Op,
    pub request: Bytes,
    pub caller: Caller,
    /// The caller's, which has the service's store but may have another configuration.
    pub home: Home,
    /// `None` for a client of the public API.
    pub view: Option<View>,
}

/// Cancels a request if its caller goes before the answer has begun.
struct Waiting(Option<Arc<AtomicBool>>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.iter().for_each(|cancelled| cancelled.store(true, Ordering::Relaxed));
    }
}

/// A small result goes in one piece, with its status. A large one streams as a 200.
enum Answer {
    Pending(oneshot::Sender<Response>),
    Streaming(Sender<Bytes, std::io::Error>),
    Over,
}

impl Service {
    pub fn new(home: Home) -> Result<Arc<Self>> {
        system::host_engine();
        let store = Store::new(Sqlite::new(home.in_state(STORE)));
        let engine = Engine::new(schemes::registry()?, store, home.in_state("entries.lock"));
        Ok(Arc::new(Self { pool: Handle::current(), engine, configs: Configs::default(), home }))
    }

    /// `busy` is dropped when the work is over, which may be after the answer has begun. A READ
    /// blocks the calling thread, unless its result is large.
    pub async fn answer(self: Arc<Self>, job: Job, busy: impl Send + 'static) -> Response {
        if job.op == Op::Read {
            match self.run(&job, Arc::default(), &mut |_| {
                Err(Cause::Cancelled.because("It must stream."))
            }) {
                Err(problem) if problem.cause == Cause::Cancelled => {}
                outcome => return whole(job.view.as_ref(), self.or_problem(&job, outcome)),
            }
        }
        let (sender, response) = oneshot::channel();
        let (cancelled, view) = (Arc::new(AtomicBool::new(false)), job.view.clone());
        let mut waiting = Waiting(Some(cancelled.clone()));
        let service = self.clone();
        self.pool.spawn_blocking(move || {
            service.work(&job, cancelled, Answer::Pending(sender));
            drop(busy);
        });
        let response = response.await;
        waiting.0 = None;
        response.unwrap_or_else(|_| {
            self.refuse(view.as_ref(), &Cause::Failed.because("The daemon is stopping; try again."))
        })
    }

    fn run(
        &self,
        job: &Job,
        cancelled: Arc<AtomicBool>,
        send: &mut dyn FnMut(Vec<u8>) -> Result<()>,
    ) -> Result<Shown> {
        let run = || {
            let request = Request::parse(job.op, &job.request)?;
            let session = self.engine.session(
                job.caller.clone(),
                self.configs.current(&job.home)?.rules,
                cancelled,
            );
            job.view.as_ref().unwrap_or(&View::Json).show(&session, request, Output::new(send))
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Cause::Failed.because(format!(
                "urifs has a bug ({}); please report this request.",
                message.unwrap_or("a panic")
            )))
        })
    }

    fn or_problem(&self, job: &Job, outcome: Result<Shown>) -> Shown {
        outcome
            .unwrap_or_else(|problem| self.show_problem(job.view.as_ref(), job.op.name(), &problem))
    }

    fn work(&self, job: &Job, cancelled: Arc<AtomicBool>, mut answer: Answer) {
        let view = job.view.as_ref();
        let outcome = self.run(job, cancelled, &mut |bytes| answer.stream(view, bytes));
        let failed = outcome.as_ref().err().cloned();
        let shown = self.or_problem(job, outcome);
        match (answer, failed) {
            (Answer::Pending(sender), _) => drop(sender.send(whole(view, shown))),
            // Half a JSON document must not pass for a whole one.
            (Answer::Streaming(body), Some(problem)) if view.is_none() => {
                body.abort(problem.into())
            }
            (Answer::Streaming(mut body), _) => Handle::current().block_on(async {
                if body.send_data(shown.stdout.into()).await.is_ok() && view.is_some() {
                    let _ = body.send_trailers(shown.ending.fields()).await;
                }
            }),
            (Answer::Over, _) => {}
        }
    }

    fn show_problem(&self, view: Option<&View>, what: &str, problem: &Problem) -> Shown {
        let instance = crate::view::new_instance();
        if problem.cause != Cause::Cancelled {
            // Later lines quote the entry's text, which has no place in a log.
            log::write(
                &self.home,
                &format!(
                    "{instance} {what} {}",
                    problem.to_string().lines().next().unwrap_or_default()
                ),
            );
        }
        view.unwrap_or(&View::Json).problem(problem, &instance)
    }

    /// The answer to a request that is not run.
    pub fn refuse(&self, view: Option<&View>, problem: &Problem) -> Response {
        whole(view, self.show_problem(view, "request", problem))
    }
}

impl Answer {
    fn stream(&mut self, view: Option<&View>, bytes: Vec<u8>) -> Result<()> {
        if let Self::Pending(_) = self
            && let Self::Pending(sender) = std::mem::replace(self, Self::Over)
        {
            let (body, channel) = Channel::new(4);
            let mut response = Response::new(channel.boxed_unsync());
            let (name, value) = if view.is_some() {
                (header::TRAILER, wire::TRAILERS)
            } else {
                (header::CONTENT_TYPE, "application/json")
            };
            response.headers_mut().insert(name, header::HeaderValue::from_static(value));
            if sender.send(response).is_ok() {
                *self = Self::Streaming(body);
            }
        }
        match self {
            Self::Streaming(body) => Handle::current().block_on(body.send_data(bytes.into())).ok(),
            _ => None,
        }
        .ok_or_else(|| Cause::Cancelled.because("The caller hung up."))
    }
}

/// A response with a JSON body.
pub fn respond(status: StatusCode, body: Vec<u8>) -> Response {
    let mut response =
        Response::new(Full::from(body).map_err(|never| match never {}).boxed_unsync());
    let content_type =
        if status.is_success() { "application/json" } else { "application/problem+json" };
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(content_type));
    *response.status_mut() = status;
    response
}

fn whole(view: Option<&View>, shown: Shown) -> Response {
    // An HTTP 304 could have no body.
    let status =
        StatusCode::from_u16(shown.status).ok().filter(|status| *status != 304 && view.is_none());
    let mut response = respond(status.unwrap_or(StatusCode::OK), shown.stdout);
    if view.is_some() {
        *response.headers_mut() = shown.ending.fields();
    }
    response
}
