//! A working folder, a home and a daemon that belong to one test.

use std::{
    ffi::OsStr,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::{Http, Mcp};

pub struct World {
    binary: PathBuf,
    _folder: tempfile::TempDir,
    /// Holds `work`, `home` and `user`, which is `HOME`.
    pub top: PathBuf,
    /// Where commands run.
    pub work: PathBuf,
    /// `URIFS_HOME`.
    pub home: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).expect("the output is UTF-8")
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {} {}", self.text(), self.stderr))
    }
}

/// Runs a command to its end with this standard input.
pub fn run(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("the command starts");
    let mut stdin = child.stdin.take().expect("it is piped");
    let output = std::thread::scope(|scope| {
        // A command may end without reading its input.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output().expect("the command ends")
    });
    Ran {
        code: output.status.code(),
        stdout: output.stdout,
        stderr: String::from_utf8_lossy(&output.stderr).into(),
    }
}

impl World {
    /// `binary` is `env!("CARGO_BIN_EXE_urifs")`.
    pub fn new(binary: &str) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let top = folder.path().canonicalize().expect("it exists");
        let world = Self {
            binary: binary.into(),
            _folder: folder,
            work: top.join("work"),
            home: top.join("home"),
            top,
        };
        for folder in [&world.work, &world.top.join("user")] {
            fs::create_dir(folder).expect("a new folder");
        }
        world
    }

    /// Any program, in the working folder and with this world's environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.work)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("URIFS_HOME", &self.home).env("HOME", self.top.join("user"));
        command
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }

    pub fn cli(&self, arguments: &[impl AsRef<OsStr>]) -> Ran {
        run(&mut self.command(arguments), b"")
    }

    /// `urifs call OP`
    pub fn call(&self, op: &str, request: Value) -> Value {
        run(&mut self.command(&["call", op]), request.to_string().as_bytes()).json()
    }

    /// `urifs status --json`, which starts the daemon.
    pub fn status(&self) -> Value {
        self.cli(&["status", "--json"]).json()
    }

    /// A connection to the daemon. This process is the caller, so relative paths need a `caller`.
    pub fn http(&self) -> Http {
        Http::connect(self.status()["socket"].as_str().expect("a socket"))
    }

    /// A connection for a client that is in the working folder.
    pub fn client(&self) -> Http {
        let mut http = self.http();
        http.caller =
            Some(json!({"tier": "client", "folder": self.work, "umask": 0o22, "roots": []}));
        http
    }

    /// A connection for a model whose one root, `w`, is the working folder.
    pub fn model(&self) -> Http {
        let (mut http, root) =
            (self.http(), json!({"name": "w", "path": self.work, "access": "rw"}));
        http.caller =
            Some(json!({"tier": "model", "folder": null, "umask": 0o22, "roots": [root]}));
        http
    }

    /// `urifs mcp ARGUMENTS`, initialised.
    pub fn mcp(&self, arguments: &[&str]) -> Mcp {
        Mcp::start(&mut self.command(&[&["mcp"], arguments].concat()), None)
    }

    /// Writes a file under the working folder, with the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.work.join(path);
        fs::create_dir_all(path.parent().expect("a folder"))
            .and_then(|()| fs::write(&path, bytes))
            .expect("the file is written");
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.work.join(path)).expect("the file is there")
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = self.command(&["stop"]).current_dir("/").output();
    }
}
