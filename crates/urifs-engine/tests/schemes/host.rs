//! An engine in this process, with `file`, `docs` and the schemes under test.

use std::{fs, path::PathBuf, sync::Arc};

use serde_json::{Value, json};
use urifs_api::{ProblemReport, Request};
use urifs_engine::{Engine, Registry, Session};
use urifs_policy::{Rules, Secrets};
use urifs_scheme::{Result, Scheme};
use urifs_store::{Sqlite, Store};

use crate::results::Collected;

pub struct Host {
    /// If the schemes were refused, that problem answers every request.
    engine: Result<(Arc<Engine>, Arc<Registry>)>,
    /// An empty folder for files.
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Host {
    pub fn new(schemes: impl IntoIterator<Item = Scheme>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let root = top.join("root");
        fs::create_dir(&root).unwrap();
        let built_in = [urifs_scheme_file::scheme(), urifs_scheme_docs::scheme()];
        let engine = Registry::new(built_in.into_iter().chain(schemes)).map(|registry| {
            let store = Store::new(Sqlite::new(top.join("store.db")));
            (
                Engine::new(store, top.join("state"), |pdf, _| urifs_derive::text::pdf(pdf), false),
                registry.into(),
            )
        });
        Self { engine, root, _folder: folder }
    }

    pub fn session(&self, caller: &Value) -> Result<Session> {
        let rules = Rules {
            index: Default::default(),
            timeout: std::time::Duration::from_secs(20),
            secrets: Secrets::new(None, &[])?,
            schemes: Default::default(),
            own_folders: Vec::new(),
            home: None,
            retention: Default::default(),
        };
        let caller = serde_json::from_value(caller.clone()).unwrap();
        let (engine, registry) = self.engine.clone()?;
        Ok(engine.session(registry, caller, rules.into(), Arc::new(())))
    }

    pub fn call(&self, caller: &Value, op: &str, request: Value) -> Value {
        let result = self.session(caller).and_then(|session| {
            if op == "schemes" {
                let named = session.schemes().into_iter().map(|it| (it.name.clone(), json!(it)));
                return Ok(named.chain([("status".into(), 200.into())]).collect());
            }
            let request = Request::parse(op.parse()?, request.to_string().as_bytes())?;
            let mut collected = Collected::default();
            let outcome = session.run(request, &mut collected)?;
            Ok(collected.finish(&outcome))
        });
        result.unwrap_or_else(|problem| json!(ProblemReport::new(&problem, "urn:test")))
    }
}
