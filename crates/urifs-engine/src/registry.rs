//! The schemes, by the prefixes that they claim.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::AtomicBool},
};

use urifs_scheme::{Authority, Cause, Handler, Manifest, Result, Scheme};

pub(crate) struct Registered {
    pub manifest: Arc<Manifest>,
    pub handler: Arc<dyn Handler>,
    /// Its `ready` has succeeded.
    pub ready: AtomicBool,
}

impl Registered {
    /// Whether its paths are those of the local file system.
    pub fn is_local(&self) -> bool {
        self.manifest.authority == Authority::Root
    }
}

#[derive(Default)]
pub struct Registry {
    by_prefix: BTreeMap<String, Arc<Registered>>,
    /// In the order in which they joined.
    all: Vec<Arc<Registered>>,
}

impl Registry {
    pub fn new(schemes: impl IntoIterator<Item = Scheme>) -> Result<Self> {
        let mut registry = Self::default();
        schemes.into_iter().try_for_each(|scheme| registry.add(scheme))?;
        Ok(registry)
    }

    fn add(&mut self, scheme: Scheme) -> Result<()> {
        let manifest = Arc::new(Manifest::parse(scheme.manifest, scheme.documentation)?);
        let joining =
            Arc::new(Registered { manifest, handler: scheme.handler, ready: false.into() });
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
        for prefix in joining.manifest.prefixes() {
            if let Some(holder) = self.by_prefix.insert(prefix.into(), joining.clone()) {
                return Err(clash(&holder, &format!("the prefix `{prefix}`")));
            }
        }
        self.all.push(joining);
        Ok(())
    }

    /// The environment variables that a request must carry.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.all
            .iter()
            .flat_map(|scheme| &scheme.manifest.capabilities.variables)
            .map(|need| &*need.name)
    }

    pub(crate) fn get(&self, prefix: &str) -> Option<&Arc<Registered>> {
        self.by_prefix.get(prefix)
    }

    /// The scheme that takes bare paths.
    pub(crate) fn local(&self) -> Option<&Arc<Registered>> {
        self.all.iter().find(|scheme| scheme.is_local())
    }

    pub(crate) fn all(&self) -> &[Arc<Registered>] {
        &self.all
    }
}

impl Drop for Registry {
    /// Every session holds the registry, so no request is in flight by now.
    fn drop(&mut self) {
        self.all.iter().for_each(|scheme| scheme.handler.close());
    }
}
