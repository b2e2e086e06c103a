//! `status` and `stop`.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use urifs_scheme::{Cause, Result};

use super::print;
use crate::{
    link::Link,
    log, system,
    view::{complaint, index_line, printable},
    wire::{Ending, VERSION},
};

/// How long `stop` waits for the requests in flight.
const PATIENCE: Duration = Duration::from_secs(10);

pub async fn status(link: &Link, starts: bool, json: bool) -> Result<Ending> {
    let status = match link.control("status", starts).await? {
        Some(status) => status,
        None if starts => {
            let (socket, log) = (link.home().socket(), link.home().in_state(log::FILE));
            return Err(Cause::Failed.because(format!(
                "No daemon could be started on {}, so each command runs the engine itself; see {}.",
                socket.display(),
                log.display()
            )));
        }
        None => {
            json!({
                "status": 200,
                "pid": null,
                "socket": link.home().socket().to_string_lossy(),
                "version": VERSION,
                "indexes": [],
            })
        }
    };
    let line = |(name, value): (&String, &Value)| match value {
        Value::Array(indexes) => {
            indexes.iter().map(|index| format!("{:<15} {}\n", "index", index_line(index))).collect()
        }
        _ => format!(
            "{name:<15} {}\n",
            printable(&value.as_str().map_or(value.to_string(), String::from))
        ),
    };
    let lines =
        status.as_object().into_iter().flatten().filter(|(name, _)| *name != "status").map(line);
    print(if json { format!("{status}\n") } else { lines.collect() }.as_bytes())
        .map(|()| Ending::default())
}

pub async fn stop(link: &Link, json: bool) -> Result<Ending> {
    let pid = link
        .control("stop", false)
        .await?
        .and_then(|status| i32::try_from(status["pid"].as_i64()?).ok());
    let (deadline, mut ending) = (Instant::now() + PATIENCE, Ending::default());
    while pid.is_some_and(|pid| !system::has_ended(pid)) && ending.stderr.is_empty() {
        tokio::time::sleep(Duration::from_millis(2)).await;
        if Instant::now() > deadline {
            ending.stderr =
                complaint("The daemon takes no more requests, and ends when those in flight have.");
        }
    }
    let text = match pid {
        _ if json => json!({"status": 200, "pid": pid}).to_string(),
        Some(pid) => format!("stopped {pid}"),
        None => "no daemon is running".into(),
    };
    print((text + "\n").as_bytes()).map(|()| ending)
}
