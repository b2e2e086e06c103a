//! The path of an entry within its authority.

use std::{cmp::Ordering, ffi::OsStr, fmt, os::unix::ffi::OsStrExt, path::Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

/// All but RFC 3986's path characters. `*` and `!` are escaped too, because a glob and an
/// archive's URI give them a meaning.
pub(crate) const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'$')
    .remove(b'&')
    .remove(b'(')
    .remove(b')')
    .remove(b'+')
    .remove(b',')
    .remove(b';')
    .remove(b'=')
    .remove(b':')
    .remove(b'@');

/// Names of any bytes but NUL and `/`, none of them empty, `.` or `..`. It displays as in a URI,
/// and sorts name by name, so a folder comes right before what it holds.
///
/// ```
/// use urifs_scheme::EntryPath;
///
/// let path = EntryPath::top().join("docs").join("a b.md");
/// assert_eq!(path.as_bytes(), b"/docs/a b.md");
/// assert_eq!(path.to_string(), "/docs/a%20b.md");
/// assert_eq!(EntryPath::new("/docs//../docs/a b.md"), path);
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub struct EntryPath(Vec<u8>);

impl EntryPath {
    /// The authority's top folder, `/`.
    pub fn top() -> Self {
        Self(b"/".into())
    }

    /// Reads a path from the top, with `.` and `..` taken as text alone decides.
    pub fn new(path: impl AsRef<[u8]>) -> Self {
        Self::top().join(path)
    }

    /// Whether these bytes can be one name of a path.
    pub fn is_name(name: &[u8]) -> bool {
        !matches!(name, b"" | b"." | b"..") && !name.iter().any(|byte| matches!(byte, b'/' | 0))
    }

    /// The path of a name, or of a relative path, below this one.
    #[must_use]
    pub fn join(&self, relative: impl AsRef<[u8]>) -> Self {
        let relative = relative.as_ref();
        let mut joined = Vec::with_capacity(self.0.len() + 1 + relative.len());
        joined.extend(self.prefix());
        // One plain name, as for each file of a walk.
        if relative.len() > 2 && !relative.contains(&b'/') {
            joined.push(b'/');
            joined.extend_from_slice(relative);
            return Self(joined);
        }
        for name in relative.split(|byte| *byte == b'/') {
            match name {
                b"" | b"." => {}
                b".." => {
                    joined.truncate(joined.iter().rposition(|byte| *byte == b'/').unwrap_or(0))
                }
                _ => {
                    joined.push(b'/');
                    joined.extend(name);
                }
            }
        }
        if joined.is_empty() { Self::top() } else { Self(joined) }
    }

    /// The bytes that each path below this one starts with, before its `/`.
    fn prefix(&self) -> &[u8] {
        if self.is_top() { b"" } else { &self.0 }
    }

    /// Whether this is `/`.
    pub fn is_top(&self) -> bool {
        self.0.len() == 1
    }

    /// The folder that holds this path; `None` for the top.
    pub fn parent(&self) -> Option<Self> {
        (!self.is_top()).then(|| self.join(".."))
    }

    /// The folders that hold this path, the nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// The last name, which is empty for the top.
    pub fn name(&self) -> &[u8] {
        self.0.rsplit(|byte| *byte == b'/').next().unwrap_or_default()
    }

    /// The names from the top down.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|byte| *byte == b'/').filter(|name| !name.is_empty())
    }

    /// The rest of this path after `folder`: empty if they are equal, `None` if it is elsewhere.
    pub fn below(&self, folder: &Self) -> Option<&[u8]> {
        match self.0.strip_prefix(folder.prefix())? {
            [] => Some(&[]),
            [b'/', rest @ ..] => Some(rest),
            _ => None,
        }
    }

    /// The path with its leading `/`, not escaped.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The path as text, not escaped, if it is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }

    /// The same path in the local file system.
    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }
}

impl Default for EntryPath {
    fn default() -> Self {
        Self::top()
    }
}

impl From<&Path> for EntryPath {
    fn from(path: &Path) -> Self {
        Self::new(path.as_os_str().as_bytes())
    }
}

impl From<String> for EntryPath {
    fn from(escaped: String) -> Self {
        Self::new(percent_decode_str(&escaped).collect::<Vec<u8>>())
    }
}

impl From<EntryPath> for String {
    fn from(path: EntryPath) -> Self {
        path.to_string()
    }
}

impl Ord for EntryPath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.names().cmp(other.names())
    }
}

impl PartialOrd for EntryPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for EntryPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        percent_encode(&self.0, ESCAPED).fmt(f)
    }
}

impl fmt::Debug for EntryPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
