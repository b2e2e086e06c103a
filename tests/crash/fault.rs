//! Runs a request without the daemon, under `fault.c`.

use std::{fs, path::PathBuf, process::Command, sync::OnceLock};

use serde_json::Value;
use urifs_test_support::{Ran, World, run};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Fault {
    Kill,
    Eio,
    Enospc,
}

fn program() -> &'static PathBuf {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("fault");
        // Another run of these tests may be using the last one.
        let new = path.with_extension(std::process::id().to_string());
        let mut cc = Command::new("cc");
        cc.args(["-pthread", "-xc", "-", "-o"]).arg(&new);
        let ran = run(&mut cc, include_bytes!("fault.c"));
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        fs::rename(new, &path).unwrap();
        path
    })
}

impl Fault {
    /// `None` if the request ended before that step, counted from 1. `call` is the command's words.
    pub fn at(self, step: usize, world: &World, call: &[&str], request: &Value) -> Option<Ran> {
        let mut command = world.program(program());
        command.args([format!("{self:?}").to_lowercase(), step.to_string()]);
        command.arg(world.binary()).arg("--no-daemon").args(call);
        let ran = run(&mut command, request.to_string().as_bytes());
        let has_struck = ran.stderr.contains("fault: ");
        assert!(has_struck && ran.code != Some(125) || ran.code == Some(0), "{ran:?}");
        has_struck.then_some(ran)
    }
}
