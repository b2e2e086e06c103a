//! The daemon's log: a line for each failed request, found by the problem's `instance`.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    time::{SystemTime, UNIX_EPOCH},
};

use crate::home::{Home, private_folder};

pub const FILE: &str = "daemon.log";
/// At this size the log becomes `daemon.log.1`, in place of the one before.
const LARGEST: u64 = 4 << 20;

/// A log that cannot be written must not fail the request that it is about.
pub fn write(home: &Home, line: &str) {
    let path = home.in_state(FILE);
    let open = || File::options().create(true).append(true).mode(0o600).open(&path);
    let Ok(mut file) =
        open().or_else(|_| private_folder(home.state.as_path()).and_then(|()| open()))
    else {
        return;
    };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let _ = file.write_all(
        format!("{:.3} {}\n", now.as_secs_f64(), crate::view::printable(line)).as_bytes(),
    );
    if file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST) {
        let _ = fs::rename(&path, path.with_extension("log.1"));
    }
}
