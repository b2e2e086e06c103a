//! Runs one request on the engine and answers with its result as shown. The daemon and
//! `--no-daemon` both do exactly this.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use tokio::{runtime::Handle, sync::Semaphore};
use urifs_api::{Caller, Op, Request};
use urifs_engine::{Engine, Requester, Session};
use urifs_scheme::{Cause, Problem, Result};
use urifs_store::{Sqlite, Store};

use crate::{
    answer::{Answer, Response, whole},
    config::Configs,
    home::Home,
    log,
    schemes::Schemes,
    system,
    view::{Output, Shown, View, complaint},
};

pub const STORE: &str = "store.db";
/// How many requests may be at work at once, beside small READs. The pool has a thread for each.
const MOST_AT_WORK: usize = 400;

pub struct Service {
    /// Where requests run that may take long or stream.
    pool: Handle,
    places: Arc<Semaphore>,
    pub engine: Arc<Engine>,
    pub schemes: Schemes,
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

/// A connection's own thread, which would not notice a hang-up while it worked.
struct InPlace;

impl Requester for InPlace {
    fn can_wait(&self) -> bool {
        false
    }
}

/// Ends an attempt that turns out to need a thread of its own.
fn not_here() -> Problem {
    Cause::Cancelled.because("It needs a thread of its own.")
}

impl Service {
    pub fn new(home: Home, is_resident: bool) -> Result<Arc<Self>> {
        system::host_engine();
        let engine = Engine::new(
            Store::new(Sqlite::new(home.in_state(STORE))),
            home.state.as_path().into(),
            crate::pdf::read,
            is_resident,
        );
        Ok(Arc::new(Self {
            pool: Handle::current(),
            places: Arc::new(Semaphore::new(MOST_AT_WORK)),
            engine,
            schemes: Schemes::new(home.shelf())?,
            configs: Configs::default(),
            home,
        }))
    }

    /// `busy` is dropped when the work is over, which may be after the answer has begun. A plain
    /// READ blocks the calling thread, unless its result is large.
    pub async fn answer(self: Arc<Self>, job: Job, busy: impl Send + 'static) -> Response {
        let view = job.view.clone();
        if job.op == Op::Read {
            match self.run(
                &job,
                Arc::new(InPlace),
                Session::is_plain_read,
                &mut |_| Err(not_here()),
            ) {
                Err(problem) if problem.cause == Cause::Cancelled => {}
                outcome => return whole(view.is_some(), self.or_problem(&job, outcome)),
            }
        }
        let Ok(place) = self.places.clone().try_acquire_owned() else {
            let detail = format!(
                "{MOST_AT_WORK} requests are at work, which is the limit; try again when \
                 some have ended."
            );
            return self.refuse(view.as_ref(), &Cause::Busy.because(detail));
        };
        let allowed =
            self.configs.current(&job.home).map_or(Duration::MAX, |config| config.request);
        let (answer, response) = Answer::new(view.is_some(), allowed);
        let (service, answer) = (self.clone(), Arc::new(answer));
        self.pool.spawn_blocking(move || {
            let outcome =
                service.run(&job, answer.clone(), |_, _| true, &mut |bytes| answer.output(bytes));
            let outcome = outcome.map_err(|problem| match problem.cause {
                Cause::Cancelled if answer.is_overdue() => Cause::TimedOut.because(format!(
                    "The request did not end within {} s; ask for less at once, or \
                     raise `request_seconds`.",
                    allowed.as_secs()
                )),
                _ => problem,
            });
            let failure = outcome.as_ref().err().cloned();
            answer.finish(service.or_problem(&job, outcome), failure);
            drop((busy, place));
        });
        response.await.unwrap_or_else(|_| {
            self.refuse(view.as_ref(), &Cause::Failed.because("The daemon is stopping; try again."))
        })
    }

    /// Runs a job on this thread, if it `suits`. `send` takes all of its output but the last piece.
    pub fn run(
        &self,
        job: &Job,
        requester: Arc<dyn Requester>,
        suits: fn(&Session, &Request) -> bool,
        send: &mut dyn FnMut(Vec<u8>) -> Result<()>,
    ) -> Result<Shown> {
        let run = || {
            let (request, rules) =
                (Request::parse(job.op, &job.request)?, self.configs.current(&job.home)?.rules);
            let session =
                self.engine.session(self.schemes.current(), job.caller.clone(), rules, requester);
            if !suits(&session, &request) {
                return Err(not_here());
            }
            let reports = self.recover(&session);
            let mut shown = job.view.as_ref().unwrap_or(&View::Json).show(
                &session,
                request,
                Output::new(send),
            )?;
            shown.ending.stderr.extend(reports.iter().map(|report| complaint(report)));
            Ok(shown)
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            let message = urifs_scheme::panic_message(&*panic);
            Err(Cause::Failed.because(format!(
                "urifs has a bug ({}); please report this request.",
                message.unwrap_or("a panic")
            )))
        })
    }

    fn recover(&self, session: &Session) -> Vec<String> {
        let reports = session.recover();
        reports.iter().for_each(|report| log::write(&self.home, report));
        reports
    }

    /// Settles what crashes have left, for a command that runs no request.
    pub fn recover_unasked(&self) {
        if let Ok(config) = self.configs.current(&self.home) {
            let nobody = Caller::client(None, 0o077, std::process::id());
            self.recover(&self.engine.session(
                self.schemes.current(),
                nobody,
                config.rules,
                Arc::new(()),
            ));
        }
    }

    pub fn close(&self) {
        let closed = self
            .configs
            .current(&self.home)
            .and_then(|config| self.engine.close(config.rules.retention));
        closed.err().iter().for_each(|problem| log::write(&self.home, &problem.detail));
    }

    pub fn or_problem(&self, job: &Job, outcome: Result<Shown>) -> Shown {
        outcome
            .unwrap_or_else(|problem| self.show_problem(job.view.as_ref(), job.op.name(), &problem))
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
        whole(view.is_some(), self.show_problem(view, "request", problem))
    }
}
