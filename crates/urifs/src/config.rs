//! `config.toml`. It is read again whenever it has changed, so no setting needs a restart.

use std::{fs, io, os::unix::fs::MetadataExt, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::Deserialize;
use urifs_policy::{Rules, Secrets};
use urifs_scheme::{Cause, Problem, Result};
use urifs_text::Text;

use crate::home::Home;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Written {
    idle_seconds: u64,
    secrets: Option<Vec<String>>,
    extra_secrets: Vec<String>,
}

impl Default for Written {
    fn default() -> Self {
        Self { idle_seconds: 1800, secrets: None, extra_secrets: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Config {
    pub idle: Duration,
    pub rules: Arc<Rules>,
}

/// The file's inode, size and change time, if it exists.
type Stamp = Option<(u64, u64, i64, i64)>;

#[derive(Default)]
pub struct Configs(Mutex<Vec<(Home, Stamp, Config)>>);

impl Configs {
    /// A broken file fails every request. Going on without it would open the secrets that it lists.
    pub fn current(&self, home: &Home) -> Result<Config> {
        let stamp = fs::metadata(home.config_file())
            .ok()
            .map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec()));
        let mut known = self.0.lock();
        if let Some((.., config)) = known.iter().find(|known| known.0 == *home && known.1 == stamp)
        {
            return Ok(config.clone());
        }
        let config = load(home)?;
        known.retain(|known| known.0 != *home);
        known.truncate(7);
        known.insert(0, (home.clone(), stamp, config.clone()));
        Ok(config)
    }
}

fn load(home: &Home) -> Result<Config> {
    let path = home.config_file();
    let invalid =
        |why: &str| Cause::BadConfig.because(format!("{} is not valid: {why}", path.display()));
    let bytes = match fs::read(&path) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Vec::new()
        }
        bytes => {
            bytes.map_err(|error| Problem::io(format_args!("read {}", path.display()), error))?
        }
    };
    let text = Text::decode(&bytes, None).ok_or_else(|| invalid("it is binary."))?;
    let written: Written =
        toml::from_str(text.as_str()).map_err(|error| invalid(&error.to_string()))?;
    let secrets = Secrets::new(written.secrets.as_deref(), &written.extra_secrets)
        .map_err(|problem| invalid(&problem.detail))?;
    let rules = Rules { secrets, own_folders: home.own_folders(), home: home.whole.clone() };
    Ok(Config { idle: Duration::from_secs(written.idle_seconds), rules: Arc::new(rules) })
}
