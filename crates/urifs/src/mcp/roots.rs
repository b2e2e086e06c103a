//! The roots of an MCP session: those given with `--root`, else the client's, else the working folder.

// MCP has deprecated roots, and clients still send them.
#![allow(deprecated)]

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use rmcp::{
    RoleServer,
    model::{InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult},
    service::RequestContext,
};
use tokio::sync::Mutex;
use urifs_api::{Caller, RootAccess};
use urifs_scheme::EntryPath;

use crate::{caller::add_root, home};

const PATIENCE: Duration = Duration::from_secs(10);
const QUESTION: &str = "roots";

pub struct Roots {
    given: Arc<Caller>,
    /// Counts the client's notices that its roots have changed.
    changes: AtomicU64,
    /// The caller as it was after that many notices.
    known: Mutex<Option<(u64, Arc<Caller>)>>,
}

impl Roots {
    pub fn new(given: Caller) -> Self {
        Self { given: Arc::new(given), changes: 0.into(), known: Mutex::default() }
    }

    pub fn forget(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
    }

    /// The caller of one tool call, or the question that the client must answer first.
    pub async fn caller(
        &self,
        context: &RequestContext<RoleServer>,
        answers: Option<InputResponses>,
    ) -> Result<Arc<Caller>, Box<InputRequiredResult>> {
        if !self.given.roots.is_empty() {
            return Ok(self.given.clone());
        }
        let has_roots =
            context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some());
        // Since 2026-07-28 a server may neither ask nor be told of a change, so each call brings the roots.
        if has_roots && context.protocol_version().is_some_and(|version| !version.has_initialize())
        {
            let Some(answer) = answers.and_then(|mut answers| answers.remove(QUESTION)) else {
                let question =
                    (QUESTION.into(), InputRequest::ListRoots(ListRootsRequest::default()));
                return Err(Box::new(InputRequiredResult::from_input_requests([question].into())));
            };
            return Ok(self.with(serde_json::from_value(answer).ok(), true));
        }
        let mut known = self.known.lock().await;
        let changes = self.changes.load(Ordering::SeqCst);
        if let Some((_, caller)) = known.as_ref().filter(|(seen, _)| *seen == changes) {
            return Ok(caller.clone());
        }
        let listed = match has_roots {
            true => tokio::time::timeout(PATIENCE, context.peer.list_roots())
                .await
                .ok()
                .and_then(Result::ok),
            false => None,
        };
        // A client that takes its roots away does not mean to give the working folder instead.
        Ok(known.insert((changes, self.with(listed, changes == 0))).1.clone())
    }

    fn with(&self, listed: Option<ListRootsResult>, may_default: bool) -> Arc<Caller> {
        let (listed, mut caller) =
            (listed.map(|listed| listed.roots).unwrap_or_default(), Caller::clone(&self.given));
        let folders = listed.iter().filter_map(|root| {
            let folder = url::Url::parse(&root.uri)
                .ok()
                .filter(|url| url.scheme() == "file")?
                .to_file_path()
                .ok()?;
            Some((root.name.as_deref(), home::real(&folder)))
        });
        let default = caller
            .folder
            .clone()
            .filter(|_| listed.is_empty() && may_default)
            .map(|folder| (None, folder));
        for (name, folder) in folders.chain(default).filter(|(_, folder)| !is_too_wide(folder)) {
            add_root(&mut caller.roots, name, folder, RootAccess::Rw);
        }
        Arc::new(caller)
    }
}

/// `/`, the home folder and what lies between them are roots only if `--root` says so.
fn is_too_wide(folder: &EntryPath) -> bool {
    folder.is_top()
        || std::env::home_dir().is_some_and(|own| home::real(&own).below(folder).is_some())
}
