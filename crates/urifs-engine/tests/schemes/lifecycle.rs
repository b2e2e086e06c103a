//! When a handler's `ready` and `close` are called.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use urifs_scheme::{Cause, Context, Entry, Handler, Prepare, Result, Scheme};

use crate::host::Host;

/// Records its calls, and is not ready the first time that it is asked.
#[derive(Clone, Default)]
struct Witness(Arc<Mutex<Vec<&'static str>>>);

impl Handler for Witness {
    fn ready(&self, _: &dyn Context) -> Result<()> {
        let mut calls = self.0.lock();
        calls.push("ready");
        if calls.len() == 1 { Err(Cause::Failed.because("It is starting.")) } else { Ok(()) }
    }

    fn prepare(&self, _: &dyn Context, _: Prepare) -> Result<Option<Entry>> {
        self.0.lock().push("prepare");
        Ok(Some(Entry::body("text")))
    }

    fn close(&self) {
        self.0.lock().push("close");
    }
}

fn start() -> (Host, Witness) {
    let (manifest, witness) = ("name = 'x'\nversion = '1.0.0'\napi = '1.0'", Witness::default());
    (Host::new([Scheme::new(manifest, "## Summary\n\nUnder test.\n", witness.clone())]), witness)
}

fn client() -> Value {
    json!({"tier": "client", "folder": null, "umask": 0o22})
}

#[test]
fn ready_comes_before_any_call_and_is_asked_until_it_succeeds() {
    let (host, witness) = start();
    let read = |uri| host.call(&client(), "read", json!({"uri": uri}))["status"].clone();
    assert_eq!(read("docs://schemes/x.md"), 200);
    assert!(witness.0.lock().is_empty());
    assert_eq!([read("x:///a"), read("x:///a"), read("x:///a")], [502, 200, 200]);
    assert_eq!(*witness.0.lock(), ["ready", "ready", "prepare", "prepare"]);
}

#[test]
fn close_comes_once_when_the_last_request_has_ended() {
    let (host, witness) = start();
    let in_flight = host.session(&client()).unwrap();
    drop(host);
    assert!(witness.0.lock().is_empty());
    drop(in_flight);
    assert_eq!(*witness.0.lock(), ["close"]);
}
