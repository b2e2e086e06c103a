//! The schemes, by the prefixes that they claim.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::AtomicBool},
};

use urifs_scheme::{Authority, Cause, Handler, Manifest, Result, Scheme};

/// A scheme in use. Requests hold it while they run, so it is closed after the last of them.
pub struct Registered {
    pub manifest: Arc<Manifest>,
    pub(crate) handler: Arc<dyn Handler>,
    /// Its handler runs in another process: it may be slow, and its receipts are not taken on trust.
    pub is_outside: bool,
    /// Its `ready` has succeeded.
    pub(crate) ready: AtomicBool,
}

impl Registered {
    pub fn outside(manifest: Manifest, handler: impl Handler + 'static) -> Arc<Self> {
        Arc::new(Self {
            manifest: manifest.into(),
            handler: Arc::new(handler),
            is_outside: true,
            ready: false.into(),
        })
    }

    /// Whether its paths are those of the local file system.
    pub(crate) fn is_local(&self) -> bool {
        self.manifest.authority == Authority::Root
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        self.handler.close();
    }
}

#[derive(Clone, Default)]
pub struct Registry {
    by_prefix: BTreeMap<String, Arc<Registered>>,
    /// In the order in which they joined.
    all: Vec<Arc<Registered>>,
    /// For the prefixes of schemes that are installed but not in use, why not.
    pub unavailable: BTreeMap<String, String>,
    /// Why it is not known what is installed, if it is not.
    pub fault: Option<String>,
}

impl Registry {
    pub fn new(built_in: impl IntoIterator<Item = Scheme>) -> Result<Self> {
        let mut registry = Self::default();
        for Scheme { manifest, documentation, handler } in built_in {
            let manifest = Manifest::parse(manifest, documentation)?.into();
            registry.add(Arc::new(Registered {
                manifest,
                handler,
                is_outside: false,
                ready: false.into(),
            }))?;
        }
        Ok(registry)
    }

    /// After a refusal the registry is as it was.
    pub fn add(&mut self, joining: Arc<Registered>) -> Result<()> {
        let clash = |holder: &Registered, claim: &str| {
            let (first, second) = (&holder.manifest, &joining.manifest);
            Cause::BadManifest.because(format!(
                "Both `{}` {} and `{}` {} claim {claim}; remove one.",
                first.name, first.version, second.name, second.version
            ))
        };
        if let Some(holder) = self.local().filter(|_| joining.is_local()) {
            return Err(clash(holder, "bare paths"));
        }
        let mut claims = BTreeMap::new();
        for prefix in joining.manifest.prefixes() {
            if let Some(holder) =
                claims.insert(prefix.to_owned(), joining.clone()).as_ref().or(self.get(prefix))
            {
                return Err(clash(holder, &format!("the prefix `{prefix}`")));
            }
        }
        self.by_prefix.append(&mut claims);
        self.all.push(joining);
        Ok(())
    }

    /// The environment variables that a request must carry.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        self.all.iter().flat_map(|scheme| scheme.manifest.variables())
    }

    pub(crate) fn get(&self, prefix: &str) -> Option<&Arc<Registered>> {
        self.by_prefix.get(prefix)
    }

    /// The scheme that takes bare paths.
    pub(crate) fn local(&self) -> Option<&Arc<Registered>> {
        self.all.iter().find(|scheme| scheme.is_local())
    }

    pub fn all(&self) -> &[Arc<Registered>] {
        &self.all
    }
}
