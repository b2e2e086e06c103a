//! `config.toml`. It is read again whenever it has changed, so no setting needs a restart.

use std::{collections::BTreeMap, fs, io, num::NonZero, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::Deserialize;
use urifs_api::{IndexLimits, Retention};
use urifs_plugin::Stamp;
use urifs_policy::{Rules, Secrets};
use urifs_scheme::{Cause, Problem, Result, Settings};
use urifs_text::Text;

use crate::home::{Home, real};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Written {
    idle_seconds: u64,
    timeout_seconds: NonZero<u64>,
    request_seconds: NonZero<u64>,
    journal: Journal,
    index: Index,
    secrets: Option<Vec<String>>,
    extra_secrets: Vec<String>,
    schemes: BTreeMap<String, Settings>,
}

impl Default for Written {
    fn default() -> Self {
        Self {
            idle_seconds: 1800,
            timeout_seconds: const { NonZero::new(20).unwrap() },
            request_seconds: const { NonZero::new(3600).unwrap() },
            journal: Journal::default(),
            index: Index::default(),
            secrets: None,
            extra_secrets: Vec::new(),
            schemes: BTreeMap::new(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Journal {
    days: Option<u32>,
    mebibytes: Option<u32>,
    mebibytes_each: Option<u32>,
}

impl Journal {
    fn retention(&self) -> Retention {
        let (usual, bytes) = (Retention::default(), |mebibytes| u64::from(mebibytes) << 20);
        Retention {
            age: self.days.map_or(usual.age, |days| Duration::from_secs(u64::from(days) * 86_400)),
            bytes: self.mebibytes.map_or(usual.bytes, bytes),
            bytes_each: self.mebibytes_each.map_or(usual.bytes_each, bytes),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Index {
    mebibytes: Option<u32>,
    watches: Option<usize>,
}

impl Index {
    fn limits(&self) -> IndexLimits {
        let bytes =
            self.mebibytes.map_or(IndexLimits::default().bytes, |most| u64::from(most) << 20);
        IndexLimits { bytes, watches: self.watches }
    }
}

#[derive(Clone)]
pub struct Config {
    /// How long a request may work.
    pub request: Duration,
    pub idle: Duration,
    pub rules: Arc<Rules>,
}

#[derive(Default)]
pub struct Configs(Mutex<Vec<(Home, Stamp, Config)>>);

impl Configs {
    /// A broken file fails every request. Going on without it would open the secrets that it lists.
    pub fn current(&self, home: &Home) -> Result<Config> {
        let stamp = Stamp::of(&home.config_file());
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
    // Not the parser's own text, which quotes the line and so any secret that was put there.
    let mut written: Written = toml::from_str(text.as_str()).map_err(|error| {
        let line = text
            .lines
            .position(text.as_str().floor_char_boundary(error.span().unwrap_or_default().start))
            .line;
        invalid(&format!("line {line}: {}.", error.message()))
    })?;
    let mut own_folders = home.own_folders();
    let secret_files = written
        .schemes
        .values_mut()
        .flat_map(Settings::values_mut)
        .filter_map(|value| value.get_mut("file"));
    for file in secret_files.filter(|file| file.is_string()) {
        let named = file.as_str().unwrap_or_default();
        let in_home =
            named.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = in_home.unwrap_or_else(|| home.config.as_path().join(named));
        own_folders.push(real(&path));
        *file = path.to_string_lossy().into();
    }
    let secrets = Secrets::new(written.secrets.as_deref(), &written.extra_secrets)
        .map_err(|problem| invalid(&problem.detail))?;
    let timeout = Duration::from_secs(written.timeout_seconds.get());
    let rules = Rules {
        secrets,
        schemes: written.schemes,
        own_folders,
        home: home.whole.clone(),
        timeout,
        retention: written.journal.retention(),
        index: written.index.limits(),
    };
    let [idle, request] =
        [written.idle_seconds, written.request_seconds.get()].map(Duration::from_secs);
    Ok(Config { idle, request, rules: Arc::new(rules) })
}
