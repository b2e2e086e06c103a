//! The schemes in use: the built-in ones, and the installed libraries that are enabled and sound.

use std::{path::PathBuf, process::Command, sync::Arc};

use parking_lot::Mutex;
use urifs_engine::{Registered, Registry};
use urifs_plugin::{Bridge, Plugin, Shelf, Stamp};
use urifs_scheme::Result;

/// One more is one more line.
pub fn built_in() -> Result<Registry> {
    Registry::new([
        urifs_scheme_file::scheme(),
        urifs_scheme_note::scheme(),
        urifs_scheme_docs::scheme(),
        urifs_scheme_log::scheme(),
    ])
}

pub struct Schemes {
    built_in: Registry,
    shelf: Shelf,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    /// The files that it was read from, as they were then.
    stamps: Vec<(PathBuf, Stamp)>,
    /// By checksum, so that a library keeps its process while others come and go.
    libraries: Vec<(String, Arc<Registered>)>,
    registry: Arc<Registry>,
}

impl Schemes {
    pub fn new(shelf: Shelf) -> Result<Self> {
        Ok(Self { built_in: built_in()?, shelf, loaded: Mutex::default() })
    }

    /// The registry as the shelf is at this moment, so that no command has to tell the daemon.
    pub fn current(&self) -> Arc<Registry> {
        let mut loaded = self.loaded.lock();
        if loaded.stamps.is_empty()
            || loaded.stamps.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
        {
            *loaded = self.load(&loaded.libraries);
        }
        loaded.registry.clone()
    }

    fn load(&self, earlier: &[(String, Arc<Registered>)]) -> Loaded {
        let (mut registry, mut libraries) = (self.built_in.clone(), Vec::new());
        let mut stamps = vec![(self.shelf.index_file(), Stamp::of(&self.shelf.index_file()))];
        // A damaged index costs the plugins and nothing else.
        let installed = self
            .shelf
            .installed()
            .inspect_err(|problem| registry.fault = Some(problem.detail.clone()));
        for Plugin { name, path, checksum, enabled, prefixes, library } in
            installed.unwrap_or_default()
        {
            stamps.extend(enabled.then(|| (path.clone(), Stamp::of(&path))));
            let checksum = checksum.unwrap_or_default();
            let added = library.and_then(|library| {
                enabled
                    .then_some(())
                    .ok_or(format!("It is disabled; `urifs plugin enable {name}` changes that."))?;
                let kept = earlier
                    .iter()
                    .find(|(known, _)| *known == checksum)
                    .map(|(_, scheme)| scheme.clone());
                let scheme = kept.unwrap_or_else(|| {
                    Registered::outside(
                        library.manifest.clone(),
                        Bridge::new(library, checksum.clone(), self.shelf.clone(), host_command),
                    )
                });
                registry
                    .add(scheme.clone())
                    .map_err(|problem| problem.detail)
                    .map(|()| libraries.push((checksum, scheme)))
            });
            if let Err(why) = added {
                registry
                    .unavailable
                    .extend(prefixes.into_iter().map(|prefix| (prefix, why.clone())));
            }
        }
        Loaded { stamps, libraries, registry: registry.into() }
    }
}

fn host_command() -> Command {
    crate::system::this_program(&["plugin", "host"])
}
