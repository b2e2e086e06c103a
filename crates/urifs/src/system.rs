//! What the binary needs of the operating system, with the portable way beside each Linux one.

use std::{collections::BTreeMap, fs, os::unix::process::CommandExt, path::Path, process::Command};

use rustix::process::{self, Pid, Resource};
use urifs_api::Caller;

/// Gives the process's umask and clears it, since each request brings its own.
#[allow(clippy::useless_conversion)] // `mode_t` is narrower on some systems.
pub fn take_umask() -> u32 {
    process::umask(rustix::fs::Mode::empty()).bits().into()
}

/// Equal for two processes that see the same files with the same rights.
pub fn sandbox() -> String {
    let mut groups: Vec<_> =
        process::getgroups().unwrap_or_default().iter().map(|group| group.as_raw()).collect();
    groups.push(process::getegid().as_raw());
    groups.sort_unstable();
    groups.dedup();
    let top = rustix::fs::stat("/").map(|top| (top.st_dev, top.st_ino)).ok();
    #[allow(unused_mut)]
    let mut marks = format!(
        "{} {groups:?} {top:?} {:?}",
        crate::home::user(),
        process::getrlimit(Resource::Fsize).current
    );
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{Mode, OFlags, open, readlinkat};
        marks +=
            if rustix::thread::no_new_privs().unwrap_or_default() { " no_new_privs " } else { " " };
        if let Ok(folder) = open("/proc/self/ns", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
            for namespace in ["mnt", "user", "net", "pid", "ipc", "uts", "cgroup"] {
                marks += &readlinkat(&folder, namespace, Vec::new())
                    .unwrap_or_default()
                    .to_string_lossy();
            }
        }
    }
    marks
}

/// The caller that a plain HTTP client is, as far as the system tells. Elsewhere than on Linux it
/// has no folder, and so gives absolute paths.
pub fn peer(pid: Option<i32>, declared: impl Iterator<Item = String>) -> Caller {
    let file = |name| Some(format!("/proc/{}/{name}", pid?));
    let folder =
        file("cwd").and_then(|link| fs::read_link(link).ok()).filter(|folder| folder.is_dir());
    let status = file("status").and_then(|path| fs::read(path).ok()).unwrap_or_default();
    let umask = String::from_utf8_lossy(&status)
        .lines()
        .find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
    let environment = file("environ").and_then(|path| fs::read(path).ok()).unwrap_or_default();
    let all: BTreeMap<_, _> = environment
        .split(|byte| *byte == 0)
        .filter_map(|pair| str::from_utf8(pair).ok()?.split_once('='))
        .collect();
    let variables = declared
        .filter_map(|name| all.get(&*name).map(|value| (name, (*value).to_owned())))
        .collect();
    Caller {
        variables,
        ..Caller::client(
            folder.map(|folder| folder.as_path().into()),
            umask.unwrap_or(0o077),
            pid.unwrap_or_default().unsigned_abs(),
        )
    }
}

/// Whether a process is over, even if nobody has collected it yet.
pub fn has_ended(pid: i32) -> bool {
    let is_zombie =
        |stat: String| stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with('Z'));
    Pid::from_raw(pid).is_none_or(|pid| process::test_kill_process(pid).is_err())
        || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(is_zombie)
}

/// This very binary where the system can name it, even after an upgrade has replaced its file.
pub fn this_program(arguments: &[&str]) -> Command {
    let running = Some(Path::new("/proc/self/exe")).filter(|path| path.exists());
    let mut command =
        Command::new(running.or(crate::wire::THIS.0.as_deref()).unwrap_or(Path::new("urifs")));
    command.arg0("urifs").args(arguments);
    command
}

/// Makes this process end, and leave no core dump, rather than take more memory than this.
pub fn limit_memory(bytes: u64) {
    for (resource, most) in [(Resource::Data, bytes), (Resource::Core, 0)] {
        let mut limit = process::getrlimit(resource);
        limit.current = Some(limit.current.map_or(most, |current| current.min(most)));
        let _ = process::setrlimit(resource, limit);
    }
}

/// Readies a process to run the engine.
#[allow(unsafe_code)]
pub fn host_engine() {
    // A batch holds each of its entries open.
    let mut files = process::getrlimit(Resource::Nofile);
    files.current = files.maximum;
    let _ = process::setrlimit(Resource::Nofile, files);
    // SAFETY: ignoring a signal installs no code. A write past `ulimit -f` then fails like any other.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Cuts the daemon loose from the command that started it. A pipe that it kept open would make
/// whoever reads that command's output wait for ever.
#[allow(unsafe_code)]
pub fn detach() {
    let _ = process::setsid();
    let listed = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let inherited: Vec<i32> =
        listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in inherited.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: this runs before the daemon has opened anything, so no Rust value owns one of
        // these. The listing's own descriptor is closed by now, which `close` only reports.
        unsafe { libc::close(descriptor) };
    }
}

/// Gives freed memory back to the system. glibc would keep it for a next large request.
#[allow(unsafe_code)]
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        libc::malloc_trim(0)
    };
}
