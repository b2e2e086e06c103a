//! The daemon's hold on one child process and its lanes.

use std::{
    fs::File,
    io::{self, Write},
    net::Shutdown,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::ExitStatusExt},
    },
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{host::CLOSING, lane};

/// How often a waiting call looks at its deadline and at its caller.
const TICK: Duration = Duration::from_millis(25);
const IDLE_LANES: usize = 8;

pub(crate) struct Process {
    child: Mutex<Option<Child>>,
    control: Mutex<UnixStream>,
    idle: Mutex<Vec<UnixStream>>,
    /// The library's `ready` has succeeded in it.
    pub ready: AtomicBool,
    /// It has a call that never returned. It takes no more, and is killed when the others are over.
    pub hung: AtomicBool,
    /// How many calls have begun, and how many have ended.
    pub begun: AtomicU64,
    pub ended: AtomicU64,
}

/// A file that no other process can name, so the bytes that were checked are the bytes that run.
fn nameless_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if let Ok(memory) = rustix::fs::memfd_create("urifs-scheme", rustix::fs::MemfdFlags::CLOEXEC) {
        return Ok(memory.into());
    }
    tempfile::tempfile()
}

impl Process {
    /// `command` runs [`crate::host`].
    pub fn start(mut command: Command, library: &[u8]) -> io::Result<Self> {
        let (mut file, (control, theirs)) = (nameless_file()?, UnixStream::pair()?);
        file.write_all(library)?;
        control.set_write_timeout(Some(TICK))?;
        lane::send(&control, "library", [b"", b""], Some(file.as_fd()), &lane::endless)?;
        // What a library prints could hold its secrets, so it goes to no log.
        command
            .env_clear()
            .current_dir("/")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(Self {
            child: Mutex::new(Some(command.spawn()?)),
            control: Mutex::new(control),
            idle: Mutex::default(),
            ready: false.into(),
            hung: false.into(),
            begun: 0.into(),
            ended: 0.into(),
        })
    }

    pub fn is_usable(&self) -> bool {
        !self.hung.load(Ordering::Relaxed) && self.is_running()
    }

    pub fn is_running(&self) -> bool {
        self.child.lock().as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    pub fn lane(&self, patience: lane::Patience) -> io::Result<UnixStream> {
        if let Some(lane) = self.idle.lock().pop() {
            return Ok(lane);
        }
        let (lane, theirs) = UnixStream::pair()?;
        lane.set_read_timeout(Some(TICK))?;
        lane.set_write_timeout(Some(TICK))?;
        lane::send(&self.control.lock(), "lane", [b"", b""], Some(theirs.as_fd()), patience)
            .map(|()| lane)
    }

    /// Takes back a lane whose call was answered.
    pub fn rest(&self, lane: UnixStream) {
        let mut idle = self.idle.lock();
        if idle.len() < IDLE_LANES {
            idle.push(lane);
        }
    }

    /// How the process ended, once a lane has broken.
    pub fn fate(&self) -> String {
        self.hung.store(true, Ordering::Relaxed);
        let status =
            self.child.lock().as_mut().and_then(|child| wait(child, Duration::from_millis(500)));
        match status.map(|status| (status.signal(), status.code())) {
            Some((Some(11), _)) => "crashed with a segmentation fault".into(),
            Some((Some(signal), _)) => format!("crashed with signal {signal}"),
            Some((_, code)) => {
                format!("ended its process with exit code {}", code.unwrap_or_default())
            }
            None => "broke the protocol".into(),
        }
    }
}

fn wait(child: &mut Child, patience: Duration) -> Option<std::process::ExitStatus> {
    let deadline = Instant::now() + patience;
    loop {
        match child.try_wait() {
            Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_millis(2)),
            status => return status.ok().flatten(),
        }
    }
}

impl Drop for Process {
    /// The end of the control socket makes the child call the library's `close` and leave.
    fn drop(&mut self) {
        let Some(mut child) = self.child.get_mut().take() else { return };
        if *self.hung.get_mut() {
            let _ = child.kill();
        }
        let _ = self.control.get_mut().shutdown(Shutdown::Both);
        let _ = thread::Builder::new().spawn(move || {
            if wait(&mut child, CLOSING * 2).is_none() {
                let _ = child.kill().and_then(|()| child.wait());
            }
        });
    }
}
