//! Reads a PDF in a child process, where a hang, a crash or a want of memory costs only that.

use std::{
    io::{self, Read, Write},
    process::Stdio,
    sync::mpsc::{RecvTimeoutError, channel},
    thread,
    time::Duration,
};

use urifs_derive::{Error, Stop};
use urifs_scheme::{Problem, Result};

use crate::{system, wire::Ending};

/// For the child, beside four times the PDF's size.
const MEMORY: u64 = 2 << 30;
/// The child's exit code when its output says what is wrong with the PDF.
const DAMAGED: u8 = 3;
const PATIENCE: Duration = Duration::from_millis(20);

pub fn read(pdf: &[u8], stop: Stop) -> Result<String, Error> {
    let failed = |error: io::Error| Error::Damaged(format!("its reader could not be run: {error}"));
    let mut command = system::this_program(&["pdf-text", &pdf.len().to_string()]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(failed)?;
    let (mut input, output) = (child.stdin.take(), child.stdout.take());
    let text = thread::scope(|scope| {
        let (sender, receiver) = channel();
        let input = input.as_mut();
        scope.spawn(move || {
            // A child that has died is found out by its status.
            let _ = input.map(|input| input.write_all(pdf));
            sender.send(output.map_or(Ok(String::new()), io::read_to_string))
        });
        loop {
            match receiver.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) if !stop() => {}
                Ok(text) => return Some(text),
                Err(_) => return child.kill().ok().and(None),
            }
        }
    });
    let status = child.wait().map_err(failed)?;
    let text = text.ok_or(Error::Stopped)?.map_err(failed)?;
    match status.code() {
        Some(0) => Ok(text),
        Some(code) if code == i32::from(DAMAGED) => Err(Error::Damaged(text)),
        _ => {
            Err(Error::Damaged(format!("it made its reader crash or run out of memory ({status})")))
        }
    }
}

/// The child's side. Its input stays open after the PDF, and ends only if the parent does.
pub fn serve(size: u64) -> Result<Ending> {
    let (mut pdf, failed) = (Vec::new(), |error| Problem::io("convert a PDF", error));
    system::limit_memory(MEMORY.saturating_add(size.saturating_mul(4)));
    io::stdin().take(size).read_to_end(&mut pdf).map_err(failed)?;
    thread::spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        std::process::exit(2)
    });
    let (exit, text) = urifs_derive::text::pdf(&pdf)
        .map_or_else(|error| (DAMAGED, error.to_string()), |text| (0, text));
    io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()).map_err(failed)?;
    Ok(Ending { exit, ..Ending::default() })
}
