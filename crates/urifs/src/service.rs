//! Runs one request on the engine and answers with its result as shown. The daemon and
//! `--no-daemon` both do exactly this.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use axum::body::Body;
use bytes::Bytes;
use http_body_util::channel::{Channel, Sender};
use hyper::{Response, StatusCode, header};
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

pub struct Service {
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
    Pending(oneshot::Sender<Response<Body>>),
    Streaming(Sender<Bytes, Problem>),
    Over,
}

impl Service {
    pub fn new(home: Home) -> Result<Arc<Self>> {
        system::host_engine();
        let store = Store::new(Sqlite::new(home.in_state(STORE)));
        let engine = Engine::new(schemes::registry()?, store, home.in_state("entries.lock"));
        Ok(Arc::new(Self { engine, configs: Configs::default(), home }))
    }

    /// `busy` is dropped when the work is over, which may be after the answer has begun.
    pub async fn answer(self: Arc<Self>, job: Job, busy: impl Send + 'static) -> Response<Body> {
        let (sender, response) = oneshot::channel();
        let (cancelled, view) = (Arc::new(AtomicBool::new(false)), job.view.clone());
        let mut waiting = Waiting(Some(cancelled.clone()));
        let service = self.clone();
        tokio::task::spawn_blocking(move || {
            service.work(&job, cancelled, Answer::Pending(sender));
            drop(busy);
        });
        let response = response.await;
        waiting.0 = None;
        response.unwrap_or_else(|_| {
            self.refuse(view.as_ref(), &Cause::Failed.because("The daemon is stopping; try again."))
        })
    }

    fn work(&self, job: &Job, cancelled: Arc<AtomicBool>, mut answer: Answer) {
        let view = job.view.as_ref();
        let mut send = |bytes: Vec<u8>| answer.stream(view, bytes);
        let run = || {
            let request = Request::parse(job.op, &job.request)?;
            let session = self.engine.session(
                job.caller.clone(),
                self.configs.current(&job.home)?.rules,
                cancelled,
            );
            view.unwrap_or(&View::Json).show(&session, request, Output::new(&mut send))
        };
        let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Cause::Failed.because(format!(
                "urifs has a bug ({}); please report this request.",
                message.unwrap_or("a panic")
            )))
        });
        let failed = outcome.as_ref().err().cloned();
        let shown =
            outcome.unwrap_or_else(|problem| self.show_problem(view, job.op.name(), &problem));
        match (answer, failed) {
            (Answer::Pending(sender), _) => drop(sender.send(whole(view, shown))),
            // Half a JSON document must not pass for a whole one.
            (Answer::Streaming(body), Some(problem)) if view.is_none() => body.abort(problem),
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
    pub fn refuse(&self, view: Option<&View>, problem: &Problem) -> Response<Body> {
        whole(view, self.show_problem(view, "request", problem))
    }
}

impl Answer {
    fn stream(&mut self, view: Option<&View>, bytes: Vec<u8>) -> Result<()> {
        if let Self::Pending(_) = self
            && let Self::Pending(sender) = std::mem::replace(self, Self::Over)
        {
            let (body, channel) = Channel::new(4);
            let mut response = Response::new(Body::new(channel));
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

fn whole(view: Option<&View>, shown: Shown) -> Response<Body> {
    let mut response = Response::new(shown.stdout.into());
    if view.is_some() {
        *response.headers_mut() = shown.ending.fields();
        return response;
    }
    // An HTTP 304 could have no body.
    *response.status_mut() = StatusCode::from_u16(shown.status)
        .ok()
        .filter(|status| *status != 304)
        .unwrap_or(StatusCode::OK);
    let content_type =
        if shown.status >= 400 { "application/problem+json" } else { "application/json" };
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(content_type));
    response
}
