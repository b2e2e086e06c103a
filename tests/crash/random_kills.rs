//! Kills the daemon at random instants. `URIFS_TEST_KILLS` says how often, and `URIFS_TEST_SEED`
//! picks other changes and instants.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read, Write},
    os::unix::net::UnixStream,
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use urifs_test_support::Http;

use crate::{
    changes::{self, Change, with_all},
    site::{Site, Trial},
};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

/// Does not wait for the answer.
fn send(site: &Site, daemon: &Value, trial: &Trial) -> UnixStream {
    let mut stream = UnixStream::connect(daemon["socket"].as_str().unwrap()).unwrap();
    let (body, caller) = (trial.request.to_string(), site.http.caller.as_ref().unwrap());
    let request = format!(
        "POST /v1/{} HTTP/1.1\r\nHost: urifs\r\nUrifs-Caller: {caller}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        trial.op,
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

fn is_acknowledged(mut stream: UnixStream) -> bool {
    let mut start = [0; 10];
    let is_answered = stream.read_exact(&mut start).is_ok();
    assert!(!is_answered || start == *b"HTTP/1.1 2", "the change was refused");
    is_answered
}

/// Returns when its last thread has ended, and so its locks have.
fn kill(daemon: &Value) {
    let pid = daemon["pid"].as_i64().unwrap() as i32;
    kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
    let is_dead = |status: String| status.contains("State:\tZ") && status.contains("Threads:\t1\n");
    while !fs::read_to_string(format!("/proc/{pid}/status")).map_or(true, is_dead) {
        thread::sleep(Duration::from_micros(200));
    }
}

#[test]
fn every_change_is_whole_or_absent_after_the_daemon_is_killed() {
    macro_rules! named {
        ($($change:ident),*) => { [$((stringify!($change), changes::$change as Change)),*] };
    }
    let (mut site, seed) = (Site::new(), setting("URIFS_TEST_SEED", 1));
    let mut daemon = site.world.status();
    let mut all = with_all!(named).map(|(name, change)| {
        let (trial, start) = (site.arrange(change), Instant::now());
        assert!(is_acknowledged(send(&site, &daemon, &trial)));
        (name, change, start.elapsed(), site.contents())
    });
    let (mut random, mut counts) = (fastrand::Rng::with_seed(seed), BTreeMap::<_, u32>::new());
    for number in 0..setting("URIFS_TEST_KILLS", 36) {
        let (name, change, span, after) = &mut all[random.usize(..all.len())];
        let trial = site.arrange(*change);
        let stream = send(&site, &daemon, &trial);
        thread::sleep(span.mul_f64(random.f64()));
        kill(&daemon);
        let is_acknowledged = is_acknowledged(stream);

        daemon = site.world.status();
        assert!(daemon["pid"].is_number(), "no daemon started: {daemon}");
        let caller = site.http.caller.take();
        site.http = Http::connect(daemon["socket"].as_str().unwrap());
        site.http.caller = caller;
        let context = format!("kill {number} of seed {seed}, in {name}");
        let outcome = site.judge(&trial, after).unwrap_or_else(|why| panic!("{context}: {why}"));
        assert!(outcome.has_landed() || !is_acknowledged, "{context}: it is lost");
        *counts.entry(outcome).or_default() += 1;
        // So the kills keep to the time that the change takes, whatever the machine's load.
        *span = span.mul_f64(if is_acknowledged { 0.7 } else { 1.05 });
    }
    // Not through `eprintln!`, which the harness would hide.
    writeln!(io::stderr(), "after the kills: {counts:?}").unwrap();
}
