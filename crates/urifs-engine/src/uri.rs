//! From what a caller wrote to the parts of a URI.
//!
//! The `url` crate is not used here: it drops tabs and trailing spaces, takes `..` before links are
//! known and forgets which characters were escaped, and each of those changes which file is meant.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use urifs_api::{Address, clip, near_names};
use urifs_policy::{Denial, Follow};
use urifs_scheme::{Authority, Cause, EntryPath, Problem, Result};

use crate::{Session, derived::channel_names, registry::Registered};

const LONGEST_URI: usize = 16 << 10;

/// One name of a path.
#[derive(Clone)]
pub(crate) struct Segment {
    pub name: Vec<u8>,
    /// Its reading as a glob, in which what was percent-encoded is escaped. `None` if not UTF-8.
    pub glob: Option<String>,
}

/// A URI taken apart, before any link is followed.
#[derive(Clone)]
pub(crate) struct Spelling {
    pub scheme: Arc<Registered>,
    /// Where the segments start, and the channel.
    pub start: Address,
    pub segments: Vec<Segment>,
    pub ends_in_slash: bool,
    /// It is `SCHEME://` alone.
    pub names_authorities: bool,
    /// It has a `#channel`, even if that is the default.
    pub names_channel: bool,
}

/// Splits `name:rest`, if `name` could be a scheme's.
pub(crate) fn split_prefix(text: &str) -> Option<(String, &str)> {
    let (name, rest) = text.split_once(':')?;
    let valid = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'));
    valid.then(|| (name.to_ascii_lowercase(), rest))
}

pub(crate) fn malformed(uri: &str, why: &str) -> Problem {
    Cause::BadUri.because(format!("`{}` is no URI or path: {why}.", clip(uri, 0, 200)))
}

fn decode(uri: &str, escaped: &str) -> Result<Segment> {
    let mut glob = Vec::new();
    for (index, part) in escaped.split('%').enumerate() {
        let (code, plain) =
            if index == 0 { ("", part) } else { part.split_at_checked(2).unwrap_or(("?", "")) };
        if index > 0 {
            let byte = u8::from_str_radix(code, 16).ok().filter(|_| !code.starts_with('+'));
            let byte = byte.ok_or_else(|| {
                malformed(uri, "`%` needs two hex digits after it, and is itself `%25`")
            })?;
            glob.extend(b"*?[]{},\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
        }
        glob.extend(plain.as_bytes());
    }
    let name: Vec<u8> = percent_decode_str(escaped).collect();
    if name.contains(&b'/') || name.contains(&0) {
        return Err(malformed(uri, "a name cannot hold `%2F` or `%00`"));
    }
    Ok(Segment { name, glob: String::from_utf8(glob).ok() })
}

impl Session {
    pub(crate) fn spell(&self, uri: &str) -> Result<Spelling> {
        if uri.is_empty() {
            return Err(Cause::BadUri.because("The URI is empty; `.` is the caller's folder."));
        } else if uri.len() > LONGEST_URI {
            return Err(malformed(uri, "it is longer than 16 KiB"));
        } else if uri.contains('\0') {
            return Err(malformed(uri, "it holds a NUL"));
        }
        match split_prefix(uri) {
            Some((prefix, rest)) => {
                match self.registry.get(&prefix).filter(|scheme| self.sees(scheme)) {
                    Some(scheme) => self.spell_uri(uri, scheme, prefix, rest),
                    // A write to the URI of a plugin that is switched off must not make a file.
                    None if rest.starts_with("//")
                        || self.registry.unavailable.contains_key(&prefix) =>
                    {
                        Err(self.no_scheme(&prefix))
                    }
                    None => self.spell_bare(uri),
                }
            }
            None => self.spell_bare(uri),
        }
    }

    fn no_scheme(&self, prefix: &str) -> Problem {
        if let Some(why) =
            self.registry.unavailable.get(prefix).filter(|_| !self.caller().is_model())
        {
            return Cause::NoScheme
                .because(format!("The scheme `{prefix}` is installed but not in use. {why}"));
        }
        let schemes = self.schemes();
        let known: Vec<_> = schemes.iter().flat_map(|manifest| manifest.prefixes()).collect();
        let mut detail = format!(
            "There is no scheme `{}`; there are {}.",
            clip(prefix, 0, 64),
            known.join(", ")
        );
        detail.extend(self.registry.fault.iter().map(|fault| format!(" {fault}")));
        Cause::NoScheme.because(detail).with("near", near_names(prefix, known))
    }

    fn base(&self, uri: &str) -> Result<EntryPath> {
        self.caller().base().cloned().ok_or_else(|| match self.caller().is_confined() {
            true => Denial::NoRoots.problem(uri),
            false => malformed(uri, "it is relative, and the caller's folder is gone or unknown"),
        })
    }

    fn spell_bare(&self, path: &str) -> Result<Spelling> {
        let scheme =
            self.registry.local().ok_or_else(|| malformed(path, "no scheme takes bare paths"))?;
        let start = if path.starts_with('/') { EntryPath::top() } else { self.base(path)? };
        let spell = |path: &str, channel: Option<&str>| Spelling {
            scheme: scheme.clone(),
            start: Address {
                scheme: scheme.manifest.name.clone(),
                authority: String::new(),
                path: start.clone(),
                channel: channel
                    .filter(|name| *name != scheme.manifest.default_channel)
                    .map(String::from),
            },
            segments: path
                .split('/')
                .map(|name| Segment { name: name.into(), glob: Some(name.into()) })
                .collect(),
            ends_in_slash: path.ends_with('/'),
            names_authorities: false,
            names_channel: channel.is_some(),
        };
        let whole = spell(path, None);
        Ok(match path.rsplit_once('#') {
            Some((rest, name))
                if !rest.is_empty()
                    && channel_names(&scheme.manifest).any(|known| known == name)
                    && !self.exists(&whole) =>
            {
                spell(rest, Some(name))
            }
            _ => whole,
        })
    }

    /// Whether something that the caller may read has exactly this path.
    pub(crate) fn exists(&self, spelling: &Spelling) -> bool {
        self.resolve(spelling, Follow::NotLast)
            .and_then(|target| self.prepare(&target))
            .is_ok_and(|found| found.is_some())
    }

    fn spell_uri(
        &self,
        uri: &str,
        scheme: &Arc<Registered>,
        prefix: String,
        rest: &str,
    ) -> Result<Spelling> {
        let manifest = &scheme.manifest;
        let (rest, channel) = rest.split_once('#').unwrap_or((rest, ""));
        if !channel.is_empty() && !channel_names(manifest).any(|known| known == channel) {
            let (known, channel) =
                (channel_names(manifest).collect::<Vec<_>>().join(", "), clip(channel, 0, 64));
            let detail = format!(
                "`{prefix}` has no channel `{channel}`, only {known}; a `#` in a name is `%23`."
            );
            return Err(Cause::NoChannel
                .because(detail)
                .with("near", near_names(&channel, channel_names(manifest))));
        }
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        let names_authorities = rest == "//";
        let name = || {
            String::from_utf8(decode(uri, authority)?.name)
                .map_err(|_| malformed(uri, "its authority is not UTF-8"))
        };
        let (authority, start) = match manifest.authority {
            _ if names_authorities => (String::new(), EntryPath::top()),
            Authority::Own => (authority.into(), EntryPath::top()),
            Authority::Notebook => (self.policy.notebook(&name()?)?, EntryPath::top()),
            Authority::Root if !rest.starts_with('/') => (String::new(), self.base(uri)?),
            Authority::Root => (String::new(), self.named_root(&prefix, &name()?)?),
        };
        let names_channel = !channel.is_empty();
        let channel =
            Some(channel).filter(|name| !name.is_empty() && *name != manifest.default_channel);
        Ok(Spelling {
            scheme: scheme.clone(),
            start: Address {
                scheme: prefix,
                authority,
                path: start,
                channel: channel.map(String::from),
            },
            segments: path.split('/').map(|name| decode(uri, name)).collect::<Result<_>>()?,
            ends_in_slash: path.ends_with('/'),
            names_authorities,
            names_channel,
        })
    }

    fn named_root(&self, prefix: &str, name: &str) -> Result<EntryPath> {
        let roots = &self.caller().roots;
        match roots.iter().find(|root| root.name == name) {
            Some(root) if !name.is_empty() => Ok(root.path.clone()),
            _ if name.is_empty() || name.eq_ignore_ascii_case("localhost") => Ok(EntryPath::top()),
            _ => Err(Cause::NoEntry
                .because(format!(
                    "There is no root `{name}`; FIND on `{prefix}://` lists them, and \
                     an absolute path has three slashes: `{prefix}:///{name}`."
                ))
                .with("near", near_names(name, roots.iter().map(|root| &*root.name)))),
        }
    }
}
