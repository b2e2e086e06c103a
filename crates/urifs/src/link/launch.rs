//! Connects to the daemon, and starts it if there is none.

use std::{
    io,
    os::unix::net::UnixStream,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use hyper_util::rt::TokioIo;

use super::Connection;
use crate::{
    home::{self, Home},
    wire,
};

const PATIENCE: Duration = Duration::from_secs(20);
/// The daemon gets no others, so it cannot come to depend on who started it.
const FOLDER_VARIABLES: [&str; 4] =
    ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"];

/// `None` if there is no daemon and none can be had, as in a sandbox that forbids sockets.
pub(super) async fn connect(home: &Home, starts: bool) -> Option<Connection> {
    let stream = match UnixStream::connect(home.socket()) {
        Ok(stream) => stream,
        Err(error) if starts && error.kind() != io::ErrorKind::PermissionDenied => {
            let home = home.clone();
            tokio::task::spawn_blocking(move || start(&home)).await.ok()?.ok()?
        }
        Err(_) => return None,
    };
    stream.set_nonblocking(true).ok()?;
    let stream = tokio::net::UnixStream::from_std(stream).ok()?;
    // Under `/tmp`, another user could have made the socket.
    stream.peer_cred().ok().filter(|peer| peer.uid() == home::user())?;
    // Until the socket is known to be writable, hyper holds a request back and yet counts it as
    // sent. A daemon that left in that time would seem to have ended in the middle of it.
    stream.writable().await.ok()?;
    let (connection, driver) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.ok()?;
    tokio::spawn(driver);
    Some(connection)
}

/// Commands that find no daemon take turns here, so the first starts one and the others find it.
fn start(home: &Home) -> io::Result<UnixStream> {
    let (turn, socket) = (home.turn("start.lock")?, home.socket());
    turn.lock()?;
    if let Ok(stream) = UnixStream::connect(&socket) {
        return Ok(stream);
    }
    let mut command = Command::new(wire::THIS.0.as_ref().ok_or(io::ErrorKind::NotFound)?);
    command
        .arg("daemon")
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .env_clear();
    command.envs(
        FOLDER_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))),
    );
    command.envs(home.whole.as_ref().map(|whole| ("URIFS_HOME", whole.as_path())));
    let (mut daemon, deadline) = (command.spawn()?, Instant::now() + PATIENCE);
    loop {
        let gave_up = daemon.try_wait()?.is_some() || Instant::now() > deadline;
        let connected = UnixStream::connect(&socket);
        if connected.is_ok() || gave_up {
            // A long-lived command must collect the daemon when it ends.
            thread::spawn(move || daemon.wait());
            return connected;
        }
        thread::sleep(Duration::from_micros(500));
    }
}
