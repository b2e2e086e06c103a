//! The daemon's life: one per socket, until it is stopped, replaced, orphaned or idle.

mod connections;
mod http;

use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        net::UnixListener,
    },
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};
use urifs_scheme::{Problem, Result};

use self::connections::Connections;
use crate::{
    home::{Home, private_folder},
    log,
    service::Service,
    system, wire,
};

const TICK: Duration = Duration::from_millis(500);
/// How long a reader that has stalled may keep a daemon that is leaving.
const DRAIN: Duration = Duration::from_secs(600);

struct Daemon {
    service: Arc<Service>,
    sandbox: String,
    started: Instant,
    socket: PathBuf,
    /// Held while the socket is this daemon's.
    claim: Mutex<Option<Claim>>,
    leaving: watch::Sender<bool>,
    /// How many requests are in flight, and when the last one ended.
    activity: Mutex<(usize, Instant)>,
}

struct Claim {
    _lock: File,
    inode: u64,
}

/// One request in flight.
struct Busy(Arc<Daemon>);

impl Drop for Busy {
    fn drop(&mut self) {
        let mut activity = self.0.activity.lock();
        *activity = (activity.0 - 1, Instant::now());
    }
}

pub fn run(home: Home) -> Result<()> {
    system::detach();
    system::take_umask();
    std::sync::LazyLock::force(&wire::THIS);

    let failed = |error| Problem::io(format_args!("serve on {}", home.socket().display()), error);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(Duration::from_secs(2))
        .build();
    // Dropping the runtime waits for changes whose callers have hung up.
    let outcome = runtime
        .and_then(|runtime| {
            runtime.block_on(async { serve(Service::new(home.clone(), true)?).await })
        })
        .map_err(failed);
    outcome.inspect_err(|problem| log::write(&home, &problem.detail))
}

async fn serve(service: Arc<Service>) -> io::Result<()> {
    let (lock, socket) = (service.home.turn("daemon.lock")?, service.home.socket());
    // A daemon whose socket was deleted notices within a tick, and one that was killed lets go as it ends.
    let patience = Instant::now() + TICK * 4;
    while let Err(error) = lock.try_lock() {
        match error {
            TryLockError::WouldBlock if Instant::now() < patience => {
                tokio::time::sleep(Duration::from_millis(5)).await
            }
            TryLockError::WouldBlock => return Ok(()),
            TryLockError::Error(error) => return Err(error),
        }
    }
    private_folder(socket.parent().unwrap_or(&socket))?;
    let _ = fs::remove_file(&socket);
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let listener = UnixListener::bind(&socket)?;
    fs::set_permissions(&socket, PermissionsExt::from_mode(0o600))?;
    let claim =
        Mutex::new(Some(Claim { _lock: lock, inode: fs::symlink_metadata(&socket)?.ino() }));
    let (started, sandbox) = (Instant::now(), system::sandbox());
    let daemon = Arc::new(Daemon {
        service,
        sandbox,
        started,
        socket,
        claim,
        leaving: watch::Sender::new(false),
        activity: Mutex::new((0, started)),
    });

    let connections = Connections::start(daemon.clone(), listener)?;
    tokio::select! {
        () = daemon.until_leaving() => {}
        () = daemon.until_unneeded() => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    daemon.leave();
    let deadline = Instant::now() + DRAIN;
    while !connections.close() && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    daemon.service.close();
    Ok(())
}

impl Daemon {
    fn busy(self: &Arc<Self>) -> Busy {
        self.activity.lock().0 += 1;
        Busy(self.clone())
    }

    fn has_socket(&self, claim: &Claim) -> bool {
        fs::symlink_metadata(&self.socket).is_ok_and(|socket| socket.ino() == claim.inode)
    }

    /// Makes way for another daemon at once. The requests in flight still finish here.
    fn leave(&self) {
        if let Some(_claim) = self.claim.lock().take().filter(|claim| self.has_socket(claim)) {
            let _ = fs::remove_file(&self.socket);
        }
        self.leaving.send_replace(true);
    }

    async fn until_leaving(&self) {
        let _ = self.leaving.subscribe().wait_for(|leaving| *leaving).await;
    }

    async fn until_unneeded(&self) {
        let mut tidied = self.started;
        loop {
            tokio::time::sleep(TICK).await;
            // This also ends the process of a plugin that was removed, with no request to do it.
            self.service.schemes.current();
            let (requests, last) = *self.activity.lock();
            let limit = self
                .service
                .configs
                .current(&self.service.home)
                .map_or(DRAIN, |config| config.idle);
            let is_orphan = !self.service.home.run.as_path().exists()
                || self.claim.lock().as_ref().is_none_or(|claim| !self.has_socket(claim));
            if is_orphan || requests == 0 && last.elapsed() >= limit {
                return;
            } else if requests == 0
                && last.elapsed() >= TICK
                && (self.service.engine.indexes.has_updated() | (last > tidied))
            {
                system::release_memory();
                tidied = last;
            }
        }
    }
}
