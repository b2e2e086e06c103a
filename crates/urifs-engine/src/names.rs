//! The shortest spelling of an address that reads back to it for this caller.

use std::borrow::Cow;

use urifs_api::Address;
use urifs_scheme::Authority;

use crate::{Session, uri::split_prefix};

impl Session {
    /// An address for text output. It is one line of printable UTF-8.
    pub fn name(&self, address: &Address) -> String {
        // A model cannot see the spaces at a name's ends.
        let plain = |path: &&str| {
            !path.contains(char::is_control) && (!self.caller().is_model() || path.trim() == *path)
        };
        if let Some(path) = self
            .bare_path(address)
            .as_deref()
            .and_then(|path| str::from_utf8(path).ok())
            .filter(plain)
        {
            return path.into();
        }
        let scheme = self.registry.get(&address.scheme);
        let in_notebooks =
            scheme.is_some_and(|scheme| scheme.manifest.authority == Authority::Notebook);
        if in_notebooks
            && !address.path.is_top()
            && self.policy.own_notebook().as_ref() == Some(&address.authority)
        {
            return Address { authority: String::new(), ..address.clone() }.to_string();
        }
        address.to_string()
    }

    /// A local file's path with its bytes as they are, relative if it is under the caller's folder.
    pub fn bare_path<'a>(&self, address: &'a Address) -> Option<Cow<'a, [u8]>> {
        let Some(channel) = &address.channel else { return self.bare_entry(address) };
        let path = format!("{}#{channel}", str::from_utf8(&self.bare_entry(address)?).ok()?);
        // A file with that whole name would be meant instead.
        self.spell(&path).ok()?.names_channel.then(|| path.into_bytes().into())
    }

    fn bare_entry<'a>(&self, address: &'a Address) -> Option<Cow<'a, [u8]>> {
        let registry = &self.registry;
        registry.get(&address.scheme).filter(|scheme| scheme.is_local())?;
        let Some(relative) = self.caller().base().and_then(|base| address.path.below(base)) else {
            return Some(address.path.as_bytes().into());
        };
        let prefix = relative.utf8_chunks().next().and_then(|start| split_prefix(start.valid()));
        Some(if relative.is_empty() {
            b".".into()
        } else if relative.starts_with(b"-")
            || prefix.is_some_and(|(prefix, _)| registry.get(&prefix).is_some())
        {
            [b"./", relative].concat().into()
        } else {
            relative.into()
        })
    }
}
