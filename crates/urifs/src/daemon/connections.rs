//! Serves each connection on a thread of its own.
//!
//! Waking another thread costs more than a small READ does. So the thread that accepts a connection
//! also reads its requests and may run them, which can hold up no other connection.

use std::{
    convert::Infallible,
    future::poll_fn,
    io,
    os::unix::net::{UnixListener, UnixStream},
    pin::Pin,
    sync::Arc,
    thread,
    time::Duration,
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;

use super::{
    Daemon,
    http::{self, Peer},
};
use crate::log;

/// How many threads stay to wait for connections after a burst.
const SPARE: usize = 3;
/// Each has a thread. The request of one more is refused.
const MOST_OPEN: usize = 2000;

pub(super) struct Connections {
    daemon: Arc<Daemon>,
    listener: UnixListener,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    waiting: usize,
    open: usize,
    /// The process is about to end, so no request may be read any more.
    closed: bool,
}

impl Connections {
    pub fn start(daemon: Arc<Daemon>, listener: UnixListener) -> io::Result<Arc<Self>> {
        let connections = Arc::new(Self { daemon, listener, counts: Mutex::default() });
        connections.add_thread(&mut connections.counts.lock())?;
        Ok(connections)
    }

    /// Takes no more connections, if none is open.
    pub fn close(&self) -> bool {
        let mut counts = self.counts.lock();
        counts.closed = counts.open == 0;
        counts.closed
    }

    fn add_thread(self: &Arc<Self>, counts: &mut Counts) -> io::Result<()> {
        let (connections, runtime) =
            (self.clone(), tokio::runtime::Builder::new_current_thread().enable_io().build()?);
        thread::Builder::new().spawn(move || {
            while let Some(stream) = connections.accept() {
                // A client that hangs up or does not speak HTTP has only ended its own connection.
                let _ = runtime.block_on(connections.serve(stream));
                if !connections.release() {
                    break;
                }
            }
        })?;
        counts.waiting += 1;
        Ok(())
    }

    fn accept(self: &Arc<Self>) -> Option<UnixStream> {
        let stream = loop {
            match self.listener.accept() {
                Ok((stream, _)) => break stream,
                // Descriptors have run out, until some request ends.
                Err(_) => thread::sleep(Duration::from_millis(10)),
            }
        };
        let mut counts = self.counts.lock();
        counts.waiting -= 1;
        counts.open += usize::from(!counts.closed);
        if counts.waiting == 0
            && let Err(error) = self.add_thread(&mut counts)
        {
            log::write(
                &self.daemon.service.home,
                &format!("New connections must wait for a thread: {error}."),
            );
        }
        (!counts.closed).then_some(stream)
    }

    /// Counts a connection as over, and says whether its thread is to wait for another.
    fn release(&self) -> bool {
        let mut counts = self.counts.lock();
        counts.open -= 1;
        let stays = counts.waiting < SPARE;
        counts.waiting += usize::from(stays);
        stays
    }

    async fn serve(&self, stream: UnixStream) -> io::Result<()> {
        stream.set_nonblocking(true)?;
        let stream = tokio::net::UnixStream::from_std(stream)?;
        let is_surplus = self.counts.lock().open > MOST_OPEN;
        let peer = Peer::new(stream.peer_cred()?.pid(), is_surplus);
        let peer = &peer;
        let service = service_fn(|request| {
            Box::pin(
                async move { Ok::<_, Infallible>(http::handle(&self.daemon, peer, request).await) },
            )
        });
        let mut connection = http1::Builder::new()
            .keep_alive(!is_surplus)
            .serve_connection(TokioIo::new(stream), service);
        // The socket is closed in one step, so that a request that was not read fails with a reset.
        // If its writing side were shut first, that would look like a crash in the middle of it.
        tokio::select! {
            biased;
            served = poll_fn(|task| connection.poll_without_shutdown(task)) => {
                return served.map_err(io::Error::other);
            }
            () = self.daemon.until_leaving() => {}
        }
        Pin::new(&mut connection).graceful_shutdown();
        poll_fn(|task| connection.poll_without_shutdown(task)).await.map_err(io::Error::other)
    }
}
