//! The HTTP API on the daemon's socket.

use std::sync::{Arc, OnceLock};

use http_body_util::{BodyExt, Limited};
use hyper::{Method, Request, StatusCode, body::Incoming, header};
use serde_json::json;

use urifs_api::{Caller, Op};
use urifs_scheme::{Cause, Result};

use super::Daemon;
use crate::{
    answer::{Response, respond},
    log,
    service::{Job, STORE},
    system,
    wire::{self, Build, Client},
};

/// Base64 makes this 768 MiB of content.
const LARGEST_REQUEST: usize = 1 << 30;

/// The process at the other end of a connection.
pub(super) struct Peer {
    pid: Option<i32>,
    caller: OnceLock<Caller>,
    /// Its connection is one too many.
    is_surplus: bool,
}

impl Peer {
    pub fn new(pid: Option<i32>, is_surplus: bool) -> Self {
        Self { pid, caller: OnceLock::new(), is_surplus }
    }
}

pub(super) async fn handle(
    daemon: &Arc<Daemon>,
    peer: &Peer,
    request: Request<Incoming>,
) -> Response {
    let (path, headers) = (request.uri().path(), request.headers());
    let build = wire::from_header::<Build>(headers, wire::BUILD).ok().flatten();
    let client = wire::from_header::<Client>(headers, wire::CLIENT);
    let same_sandbox = !matches!(&client, Ok(Some(client)) if client.sandbox != daemon.sandbox);
    if path == "/v1/stop" && request.method() == Method::POST {
        daemon.leave();
        return status(daemon);
    } else if same_sandbox && build.is_some_and(|build| build > wire::THIS.1) {
        daemon.leave();
        return respond(wire::REPLACE_ME, Vec::new());
    } else if path == "/v1/status" || path == "/healthz" {
        daemon.service.recover_unasked();
        return status(daemon);
    }
    // A header that this daemon cannot read comes from an older command.
    let Some(client) = client.ok().filter(|_| same_sandbox) else {
        return respond(wire::DO_IT_YOURSELF, Vec::new());
    };
    let (busy, view) = (daemon.busy(), client.as_ref().map(|client| client.view.clone()));
    match job(daemon, peer, client, request).await {
        Ok(job) => daemon.service.clone().answer(job, busy).await,
        Err(problem) => daemon.service.refuse(view.as_ref(), &problem),
    }
}

async fn job(
    daemon: &Daemon,
    peer: &Peer,
    client: Option<Client>,
    request: Request<Incoming>,
) -> Result<Job> {
    let (head, body) = request.into_parts();
    let too_large =
        || Cause::TooLarge.because("A request is at most 1 GiB; COPY moves content of any size.");
    let declared = head
        .headers
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if declared.is_some_and(|length| length > LARGEST_REQUEST as u64) {
        return Err(too_large());
    } else if peer.is_surplus {
        return Err(Cause::Busy
            .because("The daemon has too many open connections; close some, and try again."));
    }
    let request =
        Limited::new(body, LARGEST_REQUEST).collect().await.map_err(|_| too_large())?.to_bytes();
    let op: Op = head.uri.path().trim_start_matches("/v1/").parse()?;
    if head.method != Method::POST {
        return Err(Cause::Unsupported
            .because(format!("Send the request as JSON with `POST /v1/{}`.", op.name())));
    }
    let service = &daemon.service;
    let (home, view) = client
        .map_or_else(|| (service.home.clone(), None), |client| (client.home, Some(client.view)));
    if home.state != service.home.state {
        let (theirs, ours) = (home.in_state(STORE), service.home.in_state(STORE));
        return Err(Cause::OtherStore.because(format!(
            "The daemon serves the store {}, not {}; `urifs stop` it, or use \
             `--no-daemon` or another `URIFS_HOME`.",
            ours.display(),
            theirs.display()
        )));
    }
    let own = || {
        peer.caller
            .get_or_init(|| system::peer(peer.pid, service.schemes.current().variables()))
            .clone()
    };
    let caller = wire::from_header(&head.headers, wire::CALLER)?.unwrap_or_else(own);
    Ok(Job { op, request, caller, home, view })
}

fn status(daemon: &Daemon) -> Response {
    let home = &daemon.service.home;
    let status = json!({
        "status": 200,
        "pid": std::process::id(),
        "socket": daemon.socket.to_string_lossy(),
        "version": wire::VERSION,
        "store": home.in_state(STORE).to_string_lossy(),
        "log": home.in_state(log::FILE).to_string_lossy(),
        "uptime_seconds": daemon.started.elapsed().as_secs(),
        "indexes": daemon.service.engine.indexes.list(),
    });
    respond(StatusCode::OK, format!("{status}\n").into())
}
