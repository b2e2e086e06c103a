//! The response to one request while it is being worked out, on other threads than its connection's.

use std::{
    io,
    time::{Duration, Instant},
};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{StatusCode, body::Frame, header};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use urifs_engine::Requester;
use urifs_scheme::{Cause, Problem, Progress, Result};

use crate::{
    view::Shown,
    wire::{self, Event},
};

pub type Response = hyper::Response<UnsyncBoxBody<Bytes, io::Error>>;

/// News of progress comes no more often than this.
const PACE: Duration = Duration::from_millis(50);

pub struct Answer {
    state: Mutex<State>,
    /// It is for one of urifs' own commands, which takes [`Event`]s.
    framed: bool,

    told: Mutex<Option<Instant>>,
    /// When its time is up. That moves on for as long as it waits for its reader.
    deadline: Mutex<Instant>,
}

/// A small result goes in one piece, with its status. A large one streams as a 200.
enum State {
    Pending(oneshot::Sender<Response>),
    Streaming(mpsc::Sender<io::Result<Frame<Bytes>>>),
    Over,
}

impl Answer {
    pub fn new(framed: bool, allowed: Duration) -> (Self, oneshot::Receiver<Response>) {
        let (sender, response) = oneshot::channel();
        let deadline =
            Mutex::new(Instant::now() + allowed.min(Duration::from_secs(u32::MAX.into())));
        (
            Self {
                state: Mutex::new(State::Pending(sender)),
                framed,
                told: Mutex::default(),
                deadline,
            },
            response,
        )
    }

    pub fn is_overdue(&self) -> bool {
        *self.deadline.lock() < Instant::now()
    }

    pub fn output(&self, bytes: Vec<u8>) -> Result<()> {
        self.stream(if self.framed {
            Event::Output(bytes.into()).frame()
        } else {
            [Bytes::new(), bytes.into()]
        })
    }

    fn stream(&self, parts: [Bytes; 2]) -> Result<()> {
        let mut state = self.state.lock();
        *state = match std::mem::replace(&mut *state, State::Over) {
            State::Pending(sender) => {
                let (body, channel) = mpsc::channel(8);
                let mut response =
                    Response::new(StreamBody::new(ReceiverStream::new(channel)).boxed_unsync());
                response
                    .headers_mut()
                    .insert(header::CONTENT_TYPE, content_type(self.framed, StatusCode::OK));
                sender.send(response).map_or(State::Over, |()| State::Streaming(body))
            }
            other => other,
        };
        let start = Instant::now();
        let sent = match &*state {
            State::Streaming(body) => parts
                .into_iter()
                .all(|part| part.is_empty() || body.blocking_send(Ok(Frame::data(part))).is_ok()),
            _ => false,
        };

        *self.deadline.lock() += start.elapsed();
        sent.then_some(()).ok_or_else(|| Cause::Cancelled.because("The caller hung up."))
    }

    /// `failure` is the problem that `shown` shows, if it shows one.
    pub fn finish(&self, shown: Shown, failure: Option<Problem>) {
        let state = std::mem::replace(&mut *self.state.lock(), State::Over);
        match (state, failure) {
            (State::Pending(sender), _) => drop(sender.send(whole(self.framed, shown))),
            // Half a JSON document must not pass for a whole one.
            (State::Streaming(body), Some(problem)) if !self.framed => {
                drop(body.blocking_send(Err(problem.into())))
            }
            (State::Streaming(body), _) => {
                drop(body.blocking_send(Ok(Frame::data(last_bytes(self.framed, shown).into()))))
            }
            (State::Over, _) => {}
        }
    }
}

impl Requester for Answer {
    fn has_gone(&self) -> bool {
        // Whoever holds the lock is sending, and finds out for itself.
        self.state.try_lock().is_some_and(|state| match &*state {
            State::Pending(sender) => sender.is_closed() || self.is_overdue(),
            State::Streaming(body) => body.is_closed() || self.is_overdue(),
            State::Over => true,
        })
    }

    fn progress(&self, progress: Progress) {
        let mut told = self.told.lock();
        // News is dropped for a reader that has stalled, so that it holds up no call's deadline.
        let has_room = self
            .state
            .try_lock()
            .is_some_and(|state| !matches!(&*state, State::Streaming(body) if body.capacity() < 2));
        if self.framed
            && has_room
            && (told.is_none_or(|told| told.elapsed() >= PACE)
                || progress.total == Some(progress.done))
        {
            *told = Some(Instant::now());
            // A caller that has gone is noticed by `has_gone`.
            let _ = self.stream(Event::Progress(progress).frame());
        }
    }
}

fn last_bytes(framed: bool, shown: Shown) -> Vec<u8> {
    match framed {
        true => [Event::Output(shown.stdout.into()).frame(), Event::Ending(shown.ending).frame()]
            .as_flattened()
            .concat(),
        false => shown.stdout,
    }
}

fn content_type(framed: bool, status: StatusCode) -> header::HeaderValue {
    header::HeaderValue::from_static(match (framed, status.is_success()) {
        (true, _) => wire::EVENTS,
        (false, true) => "application/json",
        (false, false) => "application/problem+json",
    })
}

/// A response with a JSON body.
pub fn respond(status: StatusCode, body: Vec<u8>) -> Response {
    let mut response =
        Response::new(Full::from(body).map_err(|never| match never {}).boxed_unsync());
    response.headers_mut().insert(header::CONTENT_TYPE, content_type(false, status));
    *response.status_mut() = status;
    response
}

pub fn whole(framed: bool, shown: Shown) -> Response {
    // An HTTP 304 could have no body.
    let status = StatusCode::from_u16(shown.status)
        .ok()
        .filter(|status| *status != 304 && !framed)
        .unwrap_or(StatusCode::OK);
    let mut response = respond(status, last_bytes(framed, shown));
    response.headers_mut().insert(header::CONTENT_TYPE, content_type(framed, status));
    response
}
