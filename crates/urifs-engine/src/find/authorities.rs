//! What `SCHEME://` lists: roots, notebooks, or whatever the handler has.

use urifs_api::{Address, Listed, RootAccess};
use urifs_policy::Follow;
use urifs_scheme::{Authority, EntryPath, Kind, Result};

use crate::{Session, uri::Spelling};

impl Session {
    pub(super) fn authorities(&self, spelling: &Spelling) -> Result<Vec<Listed>> {
        let Spelling { scheme, start, .. } = spelling;
        if scheme.is_local() {
            return Ok(self.roots(spelling));
        }
        let found = scheme.handler.authorities(&self.bind(scheme, "")?)?;
        let mut named: Vec<_> = found
            .into_iter()
            .map(|child| (String::from_utf8_lossy(&child.name).into_owned(), child.entry.summary))
            .collect();
        if scheme.manifest.authority == Authority::Notebook {
            named.extend(self.given_notebooks().into_iter().map(|name| (name, None)));
            named.retain(|(name, _)| self.policy.notebook(name).is_ok());
        }
        named.sort_by(|a, b| a.0.cmp(&b.0));
        named.dedup_by(|a, b| a.0 == b.0);
        let row = |(authority, summary)| Listed {
            summary,
            ..Listed::folder(Address { authority, ..start.clone() })
        };
        Ok(named.into_iter().map(row).collect())
    }

    fn roots(&self, spelling: &Spelling) -> Vec<Listed> {
        let row = |name: Option<&str>, path: &EntryPath, access| {
            let uri = spelling.start.at(path.clone());
            let found = self
                .resolve_address(&spelling.scheme, uri.clone(), Follow::All)
                .and_then(|root| self.prepare(&root));
            let available =
                found.is_ok_and(|entry| entry.is_some_and(|entry| entry.kind == Kind::Folder));
            Listed {
                name: name.map(String::from),
                access: Some(access),
                available: Some(available),
                ..Listed::folder(uri)
            }
        };
        match self.caller().is_confined() {
            true => self
                .caller()
                .roots
                .iter()
                .map(|root| row(Some(&root.name), &root.path, root.access))
                .collect(),
            false => vec![row(None, &EntryPath::top(), RootAccess::Rw)],
        }
    }
}
