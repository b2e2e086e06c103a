//! Asks handlers for entries and listings, and checks what they answer.

use std::borrow::Cow;

use urifs_api::near_names;
use urifs_scheme::{
    Authority, Cause, Channel, Child, Context, Entry, EntryPath, Find, Kind, Manifest, Prepare,
    Problem, Result,
};

use crate::{Session, target::Target};

impl Session {
    /// What is at the target, with its content.
    pub(crate) fn prepare(&self, target: &Target) -> Result<Option<Entry>> {
        let (context, manifest) =
            (self.bind(&target.scheme, &target.real.authority)?, target.manifest());
        let path = &target.real.path;
        let stored = if manifest.volatile { None } else { context.entry(path)? };
        let found = match stored {
            Some(entry) => Some(entry),
            None => target.scheme.handler.prepare(&context, Prepare { path: path.clone() })?,
        };
        let Some(entry) = found.map(Entry::with_version) else {
            return Ok(None);
        };
        validate(manifest, &entry)?;
        if entry.kind == Kind::Entry && entry.version.0.is_empty() {
            return Err(dishonest(manifest, "content by reference with no version"));
        }
        Ok(Some(entry))
    }

    /// The same for reading, where an authority that the caller could fill is there even while empty.
    pub(crate) fn require(&self, target: &Target) -> Result<Entry> {
        let given = || match target.manifest().authority {
            Authority::Notebook => self.given_notebooks().contains(&target.real.authority),
            Authority::Own => !target.manifest().writable_by.is_empty(),
            Authority::Root => false,
        };
        match self.prepare(target)? {
            Some(entry) => Ok(entry),
            None if target.real.path.is_top() && given() => Ok(Entry::folder()),
            None => Err(self.absent(target)),
        }
    }

    pub(crate) fn given_notebooks(&self) -> Vec<String> {
        self.policy
            .own_notebook()
            .into_iter()
            .chain(self.caller().notebooks.iter().cloned())
            .collect()
    }

    /// All of a folder's children, as the handler gave them.
    pub(crate) fn children(&self, folder: &Target) -> Result<Vec<Child>> {
        self.listing(folder, Find { path: folder.real.path.clone(), ..Find::default() })
    }

    /// The handler's answer to `call`, which is about a path in `within`'s authority.
    pub(crate) fn listing(&self, within: &Target, call: Find) -> Result<Vec<Child>> {
        within.scheme.handler.find(&self.bind(&within.scheme, &within.real.authority)?, call)
    }

    /// Whether the caller may read a real path in `folder`'s scheme, given that it may read its parent.
    pub(crate) fn admits(&self, folder: &Target, path: &EntryPath) -> bool {
        !folder.scheme.is_local() || self.policy.admits_child(path)
    }

    /// The 404 for a target, with the names that may have been meant.
    pub(crate) fn absent(&self, target: &Target) -> Problem {
        let near = self.near(target).unwrap_or_default();
        let advice = match &near[..] {
            [] => "FIND lists what there is.".into(),
            near => format!("did you mean {}?", near.join(" or ")),
        };
        Cause::NoEntry
            .because(format!("{} does not exist; {advice}", self.name(&target.shown)))
            .with("near", near)
    }

    /// Names like the first one of the target's path that is missing.
    fn near(&self, target: &Target) -> Option<Vec<String>> {
        let mut missing = target.shown.path.clone();
        let folder = loop {
            let parent = target.shown.at(missing.parent()?);
            let folder =
                self.resolve_address(&target.scheme, parent, urifs_policy::Follow::All).ok()?;
            if self.prepare(&folder).ok()?.is_some() {
                break folder;
            }
            missing = folder.shown.path;
        };
        let children = self.children(&folder).ok()?.into_iter();
        let visible =
            children.filter(|child| self.admits(&folder, &folder.real.path.join(&child.name)));
        let names = visible
            .filter(|child| child.name != missing.name())
            .filter_map(|child| String::from_utf8(child.name).ok());
        let near = near_names(&String::from_utf8_lossy(missing.name()), names);
        Some(near.iter().map(|name| self.name(&folder.join(name.as_bytes()).shown)).collect())
    }
}

pub(crate) fn dishonest(manifest: &Manifest, what: &str) -> Problem {
    Cause::Failed.because(format!(
        "The handler of `{}` gave {what}; report this to its author.",
        manifest.name
    ))
}

pub(crate) fn validate(manifest: &Manifest, entry: &Entry) -> Result<()> {
    let mut channels = entry.channels.iter();
    if let Some(unknown) = channels.find(|channel| !manifest.channels.contains_key(&*channel.name))
    {
        Err(dishonest(
            manifest,
            &format!("the channel `{}`, which its manifest lacks", unknown.name),
        ))
    } else if matches!(entry.kind, Kind::Link { .. }) && !manifest.links {
        Err(dishonest(manifest, "a link, though its manifest has no `links`"))
    } else {
        Ok(())
    }
}

/// The mimetype that a path's extension suggests.
pub(crate) fn guess(path: &EntryPath) -> Option<&'static str> {
    // `mime_guess` lacks these, or takes them for video.
    match &*path.as_path().extension()?.to_str()?.to_ascii_lowercase() {
        "ts" | "mts" | "cts" | "tsx" => Some("text/typescript"),
        "jsonc" | "ipynb" | "har" => Some("application/json"),
        "jsonl" | "ndjson" => Some("application/jsonl"),
        "mdx" => Some("text/mdx"),
        "rst" => Some("text/x-rst"),
        extension => mime_guess::from_ext(extension).first_raw(),
    }
}

/// A channel's mimetype: the handler's, else the extension's, else the manifest's.
pub(crate) fn mimetype(
    manifest: &Manifest,
    path: &EntryPath,
    channel: &Channel,
) -> Cow<'static, str> {
    match (&channel.mimetype, guess(path).filter(|_| channel.name == manifest.default_channel)) {
        (Some(given), _) => given.clone().into(),
        (None, Some(guessed)) => guessed.into(),
        (None, None) => manifest.channels.get(&*channel.name).cloned().unwrap_or_default().into(),
    }
}

/// The charset that the handler, or else the manifest, declares for a channel.
pub(crate) fn charset<'a>(manifest: &'a Manifest, channel: &'a Channel) -> Option<&'a str> {
    charset_in(channel.mimetype.as_ref().or_else(|| manifest.channels.get(&*channel.name))?)
}

pub(crate) fn charset_in(mimetype: &str) -> Option<&str> {
    let mut parameters =
        mimetype.split(';').skip(1).filter_map(|parameter| parameter.split_once('='));
    parameters
        .find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))
        .map(|(_, value)| value.trim().trim_matches('"'))
}
