//! The `index` operation, and the engine's side of an index: how it lists and decodes.

use std::{io, sync::Arc};

use urifs_api::{Caller, IndexLimits, IndexReport, IndexRequest};
use urifs_index::Origin;
use urifs_policy::{Follow, Policy};
use urifs_scheme::{Cause, Child, EntryPath, Find, Problem, Reader, Result, Witness};
use urifs_text::Text;

use crate::{
    Session,
    content::{LARGE, Pieces, Surveyor},
    target::Target,
};

/// The owner, with one caller's environment, in the scheme of local files.
struct Owner {
    session: Session,
    local: Target,
    outlook: String,
}

impl Session {
    /// `None` unless the target is in the scheme of local files.
    pub(crate) fn origin(&self, target: &Target) -> Option<Arc<dyn Origin>> {
        let caller = self.caller();
        let declared = target.manifest().variables();
        let variables =
            declared.filter_map(|name| Some((name.clone(), caller.variables.get(&name)?.clone())));
        let owner =
            Caller { variables: variables.collect(), ..Caller::client(None, caller.umask, 0) };
        target.scheme.is_local().then(|| {
            let outlook = format!("{:?}", owner.variables);
            let policy = Policy::new(owner, self.policy.rules.clone()).into();
            // The caller's registry would keep plugins running that have since been removed.
            let session = Self { policy, registry: Arc::default(), ..self.regardless() };
            Arc::new(Owner { session, local: target.in_channel(None), outlook }) as _
        })
    }

    pub(crate) fn index(&self, request: &IndexRequest) -> Result<IndexReport> {
        if self.caller().is_model() {
            return Err(
                Cause::Secret.because("Only the owner manages indexes; FIND builds one by itself.")
            );
        }
        let target = self.resolve(&self.spell(&request.uri)?, Follow::All)?;
        let (name, path, indexes) =
            (self.name(&target.shown), &target.real.path, &self.engine.indexes);
        let refusal = |why: &str| {
            Cause::Unsupported.because(format!("{name} cannot be indexed: {why}. FIND scans it."))
        };
        let origin = self.origin(&target).ok_or_else(|| refusal("it is no local folder"))?;
        let index = if request.remove {
            let none = || {
                Cause::NoEntry
                    .because(format!("{name} has no index of its own; `urifs status` lists them."))
            };
            indexes.remove(path).ok_or_else(none)?
        } else if self.require(&target)?.kind != urifs_scheme::Kind::Folder {
            return Err(Cause::WrongKind
                .because(format!("{name} is no folder; index the folder that holds it.")));
        } else if origin.limits().bytes == 0 {
            return Err(refusal("`mebibytes` under `[index]` in config.toml is 0"));
        } else if origin.is_private(path) {
            return Err(refusal("it holds secrets, or urifs' own files"));
        } else {
            let goes_on = |progress| {
                self.requester.progress(progress);
                !self.requester.has_gone()
            };
            indexes.build(path, &origin, &goes_on).map_err(|error| match error.kind() {
                io::ErrorKind::Unsupported => refusal(&error.to_string()),
                _ => Problem::io(format_args!("index {name}"), error),
            })?
        };
        self.check_cancelled().map(|()| IndexReport { status: 200, index })
    }
}

impl Origin for Owner {
    fn outlook(&self) -> &str {
        &self.outlook
    }

    fn list(&self, folder: &EntryPath, witness: Witness) -> Result<Vec<Child>> {
        let call = Find { path: folder.clone(), ignore_rules: true, witness, ..Find::default() };
        self.session.listing(&self.local, call)
    }

    fn text(&self, file: &Reader, take: &mut dyn FnMut(&str)) -> io::Result<bool> {
        let (size, manifest) = (file.size()?, self.local.manifest());
        let charset = manifest
            .channels
            .get(&manifest.default_channel)
            .and_then(|mimetype| crate::entries::charset_in(mimetype));
        if size <= LARGE {
            return Ok(Text::decode(&file.range(0..size)?, charset)
                .map(|text| take(text.as_str()))
                .is_some());
        }
        let Some(survey) = (Surveyor { session: &self.session, reader: file, pattern: None })
            .survey(size, charset)?
        else {
            return Ok(false);
        };
        let mut buffer = Vec::new();
        let mut pieces = Pieces::new(file, survey.encoding, survey.body, &mut buffer);
        while let Some(piece) = pieces.next()? {
            take(&survey.encoding.decode(piece.bytes));
        }
        Ok(true)
    }

    fn is_private(&self, path: &EntryPath) -> bool {
        let policy = &self.session.policy;
        policy.is_secret(path)
            || policy.rules.own_folders.iter().any(|own| path.below(own).is_some())
    }

    fn limits(&self) -> IndexLimits {
        self.session.policy.rules.index
    }
}
