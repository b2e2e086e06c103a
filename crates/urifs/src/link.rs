//! A command's way to the engine: through the daemon, or in this process where that is asked for
//! or where no daemon can act for it.

mod launch;

use std::{
    error::Error,
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{HeaderMap, Request, client::conn::http1::SendRequest, header};
use parking_lot::Mutex;
use urifs_api::{Caller, Op};
use urifs_scheme::{Cause, Problem, Result};

use crate::{
    answer::Response,
    home::Home,
    service::{Job, Service},
    system,
    view::View,
    wire::{self, Client, Ending, Event, Events},
};

/// How often a request is offered to daemons that turn out to be leaving.
const OFFERS: usize = 8;

type Connection = SendRequest<Full<Bytes>>;

pub struct Link {
    client: Client,
    /// Those of every request.
    headers: HeaderMap,
    uses_daemon: AtomicBool,
    idle: Mutex<Vec<Connection>>,
    own: OnceLock<Result<Arc<Service>>>,
}

impl Link {
    pub fn new(home: Home, view: View, uses_daemon: bool) -> Result<Self> {
        let client = Client { home, sandbox: system::sandbox(), view };
        let headers = HeaderMap::from_iter([
            (header::HOST, header::HeaderValue::from_static("urifs")),
            (header::HeaderName::from_static(wire::BUILD), wire::to_header(&wire::THIS.1)?),
            (header::HeaderName::from_static(wire::CLIENT), wire::to_header(&client)?),
        ]);
        Ok(Self {
            client,
            headers,
            uses_daemon: uses_daemon.into(),
            idle: Mutex::default(),
            own: OnceLock::new(),
        })
    }

    /// Runs a request, and hands its output and its progress to `take` as they come.
    pub async fn call(
        &self,
        op: Op,
        request: Bytes,
        caller: &Caller,
        mut take: impl FnMut(Event) -> Result<()>,
    ) -> Result<Ending> {
        let mut served = None;
        if self.uses_daemon.load(Ordering::Relaxed) {
            served = self
                .offer(op.name(), request.clone(), Some(caller), op.is_read_only(), true)
                .await?;
        }
        let (connection, response) =
            match served.filter(|(_, response)| response.status() != wire::DO_IT_YOURSELF) {
                Some((connection, response)) => (Some(connection), response),
                None => {
                    // For good, so that this process's anchors are all remembered in one place.
                    self.uses_daemon.store(false, Ordering::Relaxed);
                    let Client { home, view, .. } = &self.client;
                    let is_mcp = matches!(view, View::Model);
                    let service =
                        self.own.get_or_init(|| Service::new(home.clone(), is_mcp)).clone()?;
                    let job = Job {
                        op,
                        request,
                        caller: caller.clone(),
                        home: home.clone(),
                        view: Some(view.clone()),
                    };
                    (None, service.answer(job, ()).await)
                }
            };
        let (mut ending, mut body, mut events) = (None, response.into_body(), Events::default());
        while let Some(Ok(frame)) = body.frame().await {
            let mut data = frame.into_data().unwrap_or_default();
            while let Some(event) = events.next(&mut data) {
                match event {
                    Event::Ending(last) => ending = Some(last),
                    event => take(event)?,
                }
            }
        }
        self.idle.lock().extend(connection);
        ending.ok_or_else(|| {
            Cause::Failed.because("The daemon ended before the result was complete; try again.")
        })
    }

    /// The daemon's answer to `status` or `stop`; `None` if there is no daemon and none is to start.
    pub async fn control(&self, what: &str, starts: bool) -> Result<Option<serde_json::Value>> {
        let Some((_connection, response)) =
            self.offer(what, Bytes::new(), None, true, starts).await?
        else {
            return Ok(None);
        };
        let body = response
            .into_body()
            .collect()
            .await
            .ok()
            .and_then(|body| serde_json::from_slice(&body.to_bytes()).ok());
        body.map(Some).ok_or_else(|| Cause::Failed.because("The daemon's answer is not JSON."))
    }

    pub fn home(&self) -> &Home {
        &self.client.home
    }

    /// Sends a request until a daemon takes it. `None` means that there is none.
    async fn offer(
        &self,
        what: &str,
        body: Bytes,
        caller: Option<&Caller>,
        repeatable: bool,
        starts: bool,
    ) -> Result<Option<(Connection, Response)>> {
        let mut failure = "it kept leaving".to_owned();
        for _ in 0..OFFERS {
            let idle = self.idle.lock().pop();
            let mut connection = match idle {
                Some(connection) => connection,
                None => match launch::connect(&self.client.home, starts).await {
                    Some(connection) => connection,
                    None => return Ok(None),
                },
            };
            if connection.ready().await.is_err() {
                self.idle.lock().clear();
                continue;
            }
            match expecting_soon(connection.try_send_request(self.request(
                what,
                body.clone(),
                caller,
            )?))
            .await
            {
                Ok(response) if response.status() == wire::REPLACE_ME => {}
                Ok(response) => {
                    return Ok(Some((
                        connection,
                        response.map(|body| body.map_err(io::Error::other).boxed_unsync()),
                    )));
                }
                Err(error)
                    if repeatable || error.message().is_some() || was_unread(error.error()) =>
                {
                    failure = error.error().to_string()
                }
                Err(_) => {
                    return Err(Cause::Failed.because(
                        "The daemon ended during this change, which may have landed; \
                         READ, or see `urifs log`, before trying again.",
                    ));
                }
            }
        }
        Err(Cause::Failed
            .because(format!("No daemon took the request ({failure}); try `--no-daemon`.")))
    }

    fn request(
        &self,
        what: &str,
        body: Bytes,
        caller: Option<&Caller>,
    ) -> Result<Request<Full<Bytes>>> {
        let request = Request::post(format!("/v1/{what}")).body(Full::new(body));
        let mut request =
            request.map_err(|error| Problem::io("build the request", io::Error::other(error)))?;
        request.headers_mut().clone_from(&self.headers);
        if let Some(caller) = caller {
            request.headers_mut().insert(wire::CALLER, wire::to_header(caller)?);
        }
        Ok(request)
    }
}

/// Stays awake for as long as a small request takes, because being woken takes about as long again.
async fn expecting_soon<T>(answer: impl Future<Output = T>) -> T {
    let (mut answer, asked) = (std::pin::pin!(answer), Instant::now());
    while asked.elapsed() < Duration::from_micros(150) {
        tokio::select! {
            biased;
            answer = &mut answer => return answer,
            // The daemon may need this very core.
            () = tokio::task::yield_now() => std::thread::yield_now(),
        }
    }
    answer.await
}

/// A Unix socket that is closed before or with unread bytes fails in these two ways. One that was
/// read to the end and then closed does not, and only then can the request have run.
fn was_unread(error: &hyper::Error) -> bool {
    let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
    let cause = causes.find_map(|cause| cause.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| {
        matches!(cause.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset)
    })
}
