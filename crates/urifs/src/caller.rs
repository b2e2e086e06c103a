//! This process as a caller: its folder, umask, environment and roots.

use std::{collections::BTreeMap, env, ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use urifs_api::{Caller, Root, RootAccess};
use urifs_scheme::{Cause, EntryPath, Problem, Result};

use crate::{
    home::{self, Home},
    schemes, system,
};

/// `roots` are the values of `--root`.
pub fn this_process(home: &Home, roots: &[impl AsRef<OsStr>]) -> Result<Caller> {
    let folder = env::current_dir().ok().map(|folder| folder.as_path().into());
    let mut caller = Caller::client(folder, system::take_umask(), std::process::id());
    caller.variables = variables(home)?;
    for root in roots {
        let (name, path, access) = parse_root(root.as_ref().as_bytes())?;
        if name.is_some_and(|name| caller.roots.iter().any(|root| root.name == name)) {
            return Err(Cause::BadRequest.because(format!(
                "Two roots are named `{}`; rename one.",
                name.unwrap_or_default()
            )));
        }
        add_root(&mut caller.roots, name, path, access);
    }
    Ok(caller)
}

/// The environment variables that schemes declare.
pub fn variables(home: &Home) -> Result<BTreeMap<String, String>> {
    let declared: Vec<_> =
        schemes::built_in()?.variables().chain(home.shelf().variables()).collect();
    Ok(declared
        .into_iter()
        .filter_map(|name| env::var(&name).ok().map(|value| (name, value)))
        .collect())
}

/// A root without a name gets its folder's, with a number if that is taken.
pub fn add_root(roots: &mut Vec<Root>, name: Option<&str>, path: EntryPath, access: RootAccess) {
    let wanted = name.map_or_else(|| String::from_utf8_lossy(path.name()), Into::into);
    let mut names = (1..)
        .map(|number| if number == 1 { wanted.to_string() } else { format!("{wanted}-{number}") });
    let name = names.find(|name| roots.iter().all(|root| root.name != *name)).unwrap_or_default();
    roots.push(Root { name, path, access });
}

/// `[NAME=]DIR[:ro|:propose]`. A folder that has the whole text as its name wins over a `NAME=`.
fn parse_root(text: &[u8]) -> Result<(Option<&str>, EntryPath, RootAccess)> {
    let path = |bytes| Path::new(OsStr::from_bytes(bytes));
    let suffixes =
        [(":ro", RootAccess::Ro), (":propose", RootAccess::Propose), (":rw", RootAccess::Rw)];
    let stripped = suffixes
        .into_iter()
        .find_map(|(suffix, access)| Some((text.strip_suffix(suffix.as_bytes())?, access)));
    let (rest, access) = stripped.unwrap_or((text, RootAccess::Rw));
    let named =
        rest.iter().position(|byte| *byte == b'=').filter(|_| !path(rest).is_dir()).and_then(
            |at| {
                let name = str::from_utf8(&rest[..at])
                    .ok()
                    .filter(|name| !name.is_empty() && !name.contains('/'))?;
                Some((Some(name), &rest[at + 1..]))
            },
        );
    let (name, folder) = named.unwrap_or((None, rest));
    // MCP clients start servers without a shell, so nothing has expanded a `~`.
    let in_home = path(folder)
        .strip_prefix("~")
        .ok()
        .filter(|_| !path(folder).exists())
        .and_then(|rest| Some(env::home_dir()?.join(rest)));
    let shown = path(text).display();
    let folder = std::path::absolute(in_home.as_deref().unwrap_or(path(folder)));
    let folder = folder.map_err(|error| Problem {
        cause: Cause::BadRequest,
        ..Problem::io(format_args!("use the root `{shown}`"), error)
    })?;
    if folder.exists() && !folder.is_dir() {
        return Err(Cause::BadRequest.because(format!("The root `{shown}` is not a folder.")));
    }
    Ok((name, home::real(&folder), access))
}
