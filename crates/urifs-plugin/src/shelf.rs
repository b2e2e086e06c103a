//! The folder of installed libraries, and `installed.json`, which records the user's consent to each.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use urifs_scheme::{Capabilities, Cause, Manifest, Problem, Result};

use crate::Library;

const INDEX: &str = "installed.json";
const FORMAT: u32 = 1;

/// Differs whenever a file has changed; `None` if it is not there.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Stamp(Option<(u64, u64, i64, i64)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(
            fs::metadata(path)
                .ok()
                .map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec())),
        )
    }
}

#[derive(Serialize, Deserialize)]
struct Index {
    format: u32,
    plugins: BTreeMap<String, Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    file: String,
    checksum: String,
    /// While the file has it, a listing need not compute the checksum. Loading always does.
    stamp: Stamp,
    enabled: bool,
    /// Why the loader refused it.
    fault: Option<String>,
    /// What it claims and what was consented to, which hold even while its file cannot be read.
    prefixes: Vec<String>,
    capabilities: Capabilities,
    variables: Vec<String>,
}

/// A file on the shelf.
pub struct Plugin {
    /// The scheme's name; the file's, if it was never installed.
    pub name: String,
    pub path: PathBuf,
    /// `None` if it was never installed.
    pub checksum: Option<String>,
    pub enabled: bool,
    pub prefixes: Vec<String>,
    /// Or why it is not to be run.
    pub library: Result<Library, String>,
}

#[derive(Clone)]
pub struct Shelf(pub PathBuf);

impl Shelf {
    pub fn index_file(&self) -> PathBuf {
        self.0.join(INDEX)
    }

    fn failure(&self) -> impl Fn(io::Error) -> Problem {
        |error| Problem::io(format_args!("use the plugins in {}", self.0.display()), error)
    }

    fn index(&self) -> Result<Index> {
        let bytes = match fs::read(self.index_file()) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(Index { format: FORMAT, plugins: BTreeMap::new() });
            }
            bytes => bytes.map_err(self.failure())?,
        };
        serde_json::from_slice::<Index>(&bytes)
            .ok()
            .filter(|index| index.format <= FORMAT)
            .ok_or_else(|| {
                let path = self.index_file();
                Cause::BadConfig.because(format!(
                    "{} is damaged or from a newer urifs; delete it and install the plugins again.",
                    path.display()
                ))
            })
    }

    /// The environment variables that the enabled plugins declare.
    pub fn variables(&self) -> Vec<String> {
        let records = self.index().into_iter().flat_map(|index| index.plugins.into_values());
        records.filter(|record| record.enabled).flat_map(|record| record.variables).collect()
    }

    pub fn installed(&self) -> Result<Vec<Plugin>> {
        let plugin = |(name, record): (String, Record)| {
            let path = self.0.join(&record.file);
            let library = match record.fault {
                Some(fault) => Err(fault),
                None => verified(&path, record.stamp, &record.checksum),
            };
            Plugin {
                name,
                path,
                checksum: Some(record.checksum),
                enabled: record.enabled,
                prefixes: record.prefixes,
                library,
            }
        };
        Ok(self.index()?.plugins.into_iter().map(plugin).collect())
    }

    /// The installed plugins, and then whatever else was put in the folder.
    pub fn all(&self) -> Result<Vec<Plugin>> {
        let mut all = self.installed()?;
        let mut strays: Vec<_> =
            fs::read_dir(&self.0).into_iter().flatten().flatten().map(|file| file.path()).collect();
        strays.retain(|path| {
            *path != self.index_file() && all.iter().all(|plugin| plugin.path != *path)
        });
        strays.sort();
        all.extend(strays.into_iter().map(|path| {
            Plugin {
                name: path.file_name().unwrap_or_default().to_string_lossy().into(),
                path,
                checksum: None,
                enabled: false,
                prefixes: Vec::new(),
                library: Err(
                    "It was never installed, so it is not run; `urifs plugin install` it if you \
                 trust it."
                        .into(),
                ),
            }
        }));
        Ok(all)
    }

    /// Changes the index while no other process does, and clears away the libraries that it dropped.
    fn update<T>(
        &self,
        change: impl FnOnce(&mut BTreeMap<String, Record>) -> Result<T>,
    ) -> Result<T> {
        let open = || {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&self.0)
                .and_then(|()| File::open(&self.0))
        };
        let folder =
            open().and_then(|folder| folder.lock().map(|()| folder)).map_err(self.failure())?;
        let mut index = self.index()?;
        let before: Vec<_> = index.plugins.values().map(|record| record.file.clone()).collect();
        let value = change(&mut index.plugins)?;
        let json = serde_json::to_vec_pretty(&index).map_err(io::Error::from);
        json.and_then(|json| self.put(INDEX, &json))
            .and_then(|()| folder.sync_all())
            .map_err(self.failure())?;
        for dropped in
            before.iter().filter(|file| index.plugins.values().all(|record| record.file != **file))
        {
            // One that stays is listed as never installed.
            let _ = fs::remove_file(self.0.join(dropped));
        }
        Ok(value)
    }

    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(self.0.join(name)).map(drop).map_err(|error| error.error)
    }

    /// Installs a library, or upgrades the plugin of its name, and says whether it was an upgrade.
    pub fn install(
        &self,
        library: &Library,
        built_in: &[&Manifest],
        may_widen: bool,
    ) -> Result<bool> {
        let manifest = &library.manifest;
        let (name, (bytes, checksum)) = (&manifest.name, library.read().map_err(self.failure())?);
        self.update(|plugins| {
            let built_in = built_in.iter().flat_map(|holder| {
                holder.prefixes().map(|prefix| (prefix, "the built-in scheme", &holder.name))
            });
            let others = plugins.iter().filter(|(holder, _)| *holder != name);
            let others = others.flat_map(|(holder, record)| {
                record.prefixes.iter().map(move |prefix| (&**prefix, "the plugin", holder))
            });
            if let Some((prefix, kind, holder)) = built_in
                .chain(others)
                .find(|(taken, ..)| manifest.prefixes().any(|prefix| prefix == *taken))
            {
                let version = &manifest.version;
                return Err(Cause::Exists.because(format!(
                    "The library `{name}` {version} claims the prefix `{prefix}`, which \
                     {kind} `{holder}` has; rename or remove one."
                )));
            }
            let earlier = plugins.get(name);
            let wider = earlier
                .map(|earlier| manifest.capabilities.beyond(&earlier.capabilities))
                .unwrap_or_default();
            if !wider.is_empty() && !may_widen {
                let wider: Vec<_> =
                    wider.iter().map(|(verb, need)| format!("{verb} {}", need.name)).collect();
                return Err(Cause::NeedsApproval.because(format!(
                    "This version of `{name}` would also {}; give `--yes` to allow that.",
                    wider.join(", ")
                )));
            }
            let file = format!("lib{name}-{}.{}", &checksum[..12], std::env::consts::DLL_EXTENSION);
            self.put(&file, &bytes).map_err(self.failure())?;
            let record = Record {
                stamp: Stamp::of(&self.0.join(&file)),
                file,
                checksum,
                enabled: earlier.is_none_or(|earlier| earlier.enabled),
                fault: None,
                prefixes: manifest.prefixes().map(String::from).collect(),
                capabilities: manifest.capabilities.clone(),
                variables: manifest.variables().collect(),
            };
            Ok(plugins.insert(name.clone(), record).is_some())
        })
    }

    /// Enabling also gives a library that did not load another try.
    pub fn set_enabled(&self, name: &str, enabled: bool) -> Result<()> {
        self.update(|plugins| {
            let missing = absent(name, plugins);
            let record = plugins.get_mut(name).ok_or(missing)?;
            (record.enabled, record.fault) = (enabled, None);
            Ok(())
        })
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.update(|plugins| plugins.remove(name).map(drop).ok_or_else(|| absent(name, plugins)))
    }

    /// Records that the library with this checksum does not load.
    pub(crate) fn blame(&self, checksum: &str, fault: &str) -> Result<()> {
        self.update(|plugins| {
            plugins
                .values_mut()
                .filter(|record| record.checksum == checksum)
                .for_each(|record| record.fault = Some(fault.into()));
            Ok(())
        })
    }
}

fn absent(name: &str, plugins: &BTreeMap<String, Record>) -> Problem {
    let installed = if plugins.is_empty() {
        "none".into()
    } else {
        plugins.keys().cloned().collect::<Vec<_>>().join(", ")
    };
    Cause::NoScheme.because(format!("No plugin is called `{name}`; installed: {installed}."))
}

pub(crate) const CHANGED: &str = "Its file has changed since it was installed, so its checksum differs and it is not \
     run; install it again.";

fn verified(path: &Path, stamp: Stamp, checksum: &str) -> Result<Library, String> {
    let now = Stamp::of(path);
    match Library::open(path) {
        Ok(library) if now == stamp || library.read().is_ok_and(|(_, found)| found == checksum) => {
            Ok(library)
        }
        Err(problem) if now == stamp || now.0.is_none() => Err(problem.detail),
        _ => Err(CHANGED.into()),
    }
}
