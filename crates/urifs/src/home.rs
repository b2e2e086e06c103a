//! Where urifs keeps its configuration, its state and its socket.

use std::{
    env,
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use urifs_plugin::Shelf;
use urifs_scheme::{Cause, EntryPath, Problem, Result};

/// A socket's path must fit `sockaddr_un`, which has 104 bytes on some systems.
const LONGEST_SOCKET: usize = 100;

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Home {
    /// `URIFS_HOME`, which holds the others.
    pub whole: Option<EntryPath>,
    pub config: EntryPath,
    pub state: EntryPath,
    pub run: EntryPath,
}

impl Home {
    pub fn from_environment() -> Result<Self> {
        if let Some(whole) = env::var_os("URIFS_HOME").filter(|value| !value.is_empty()) {
            let whole = std::path::absolute(whole)
                .map_err(|error| Problem::io("find `URIFS_HOME`", error))?;
            let whole = real(&whole);
            return Ok(Self {
                config: whole.clone(),
                state: whole.join("state"),
                run: whole.join("run"),
                whole: Some(whole),
            });
        }
        // XDG says that a relative path is to be ignored.
        let absolute =
            |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let folder = |name, default: &str| {
            let base = absolute(name)
                .or_else(|| Some(env::home_dir().filter(|home| home.is_absolute())?.join(default)));
            let unknown =
                || Cause::BadConfig.because("There is no home folder; set `HOME` or `URIFS_HOME`.");
            base.map(|base| real(&base.join("urifs"))).ok_or_else(unknown)
        };
        let (config, state) =
            (folder("XDG_CONFIG_HOME", ".config")?, folder("XDG_STATE_HOME", ".local/state")?);
        // MCP clients start their servers without `XDG_RUNTIME_DIR`, and must still meet the same daemon.
        let runtime =
            absolute("XDG_RUNTIME_DIR").unwrap_or_else(|| format!("/run/user/{}", user()).into());
        let is_ours = fs::metadata(&runtime).is_ok_and(|metadata| metadata.uid() == user());
        let run = if is_ours { real(&runtime.join("urifs")) } else { state.join("run") };
        Ok(Self { whole: None, config, state, run })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.as_path().join("config.toml")
    }

    pub fn in_state(&self, name: &str) -> PathBuf {
        self.state.as_path().join(name)
    }

    pub fn shelf(&self) -> Shelf {
        Shelf(self.whole.as_ref().unwrap_or(&self.state).as_path().join("plugins"))
    }

    /// In the run folder, unless that path is too long for a socket.
    pub fn socket(&self) -> PathBuf {
        let socket = self.run.as_path().join("daemon.sock");
        if socket.as_os_str().len() <= LONGEST_SOCKET {
            return socket;
        }
        format!("/tmp/urifs-{}/{}.sock", user(), &blake3::hash(self.run.as_bytes()).to_hex()[..32])
            .into()
    }

    /// Opens a file of the run folder that processes lock to take turns.
    pub fn turn(&self, name: &str) -> io::Result<File> {
        private_folder(self.run.as_path())?;
        File::options().create(true).append(true).mode(0o600).open(self.run.as_path().join(name))
    }

    /// The real paths that no model may touch, beside `whole`.
    pub fn own_folders(&self) -> Vec<EntryPath> {
        let socket = self.socket();
        let config =
            if self.whole.is_some() { self.config_file() } else { self.config.as_path().into() };
        let (file, shelf) = (self.config_file(), self.shelf());
        let paths = [
            &*config,
            &*file,
            &*shelf.0,
            self.state.as_path(),
            self.run.as_path(),
            socket.parent().unwrap_or(&socket),
        ];
        paths.map(real).into()
    }
}

pub fn real(path: &Path) -> EntryPath {
    urifs_policy::real_path(
        path.as_os_str().as_encoded_bytes(),
        urifs_policy::Follow::All,
        std::process::id(),
    )
    .unwrap_or_else(|| path.into())
}

pub fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Makes a folder that only this user can enter, and refuses one that somebody else put there.
pub fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let metadata = fs::symlink_metadata(path)?;
    if metadata.uid() != user() {
        return Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            format!("{} belongs to another user", path.display()),
        ));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    Ok(())
}
