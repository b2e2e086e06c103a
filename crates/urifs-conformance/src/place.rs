//! Where a case's entries live, and how their exact bytes get in and out.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::{Call, values};

/// How a case names its places.
pub(super) const MARKS: [&str; 2] = ["~/", "^/"];

pub struct Place {
    /// Without a trailing slash.
    pub uri: String,
    /// Set if its bytes can be reached without the product.
    folder: Option<PathBuf>,
}

impl Place {
    /// Makes a local folder, whose path must need no escapes.
    pub fn folder(path: PathBuf) -> Self {
        fs::create_dir(&path).expect("a new folder");
        Self { uri: format!("file://{}", path.display()), folder: Some(path) }
    }

    /// The top of an authority, which callers are given as a notebook.
    pub fn authority(scheme: &str, name: &str) -> Self {
        Self { uri: format!("{scheme}://{name}"), folder: None }
    }

    pub(super) fn notebook(&self) -> Option<&str> {
        self.uri.split_once("://").filter(|_| self.folder.is_none()).map(|(_, name)| name)
    }
}

/// Each entry's bytes, and `None` for each empty folder, by place and relative path.
pub(super) struct Entries(BTreeMap<(usize, PathBuf), Option<Vec<u8>>>);

impl Entries {
    pub fn parse(entries: &Map<String, Value>) -> Self {
        let parse = |(uri, content): (&String, &Value)| {
            let place = MARKS.iter().position(|mark| uri.starts_with(mark)).expect("`~/` or `^/`");
            let path: Vec<u8> = percent_decode_str(&uri[2..]).collect();
            let bytes = (!uri.ends_with('/')).then(|| values::bytes(content));
            ((place, OsStr::from_bytes(&path).into()), bytes)
        };
        Self(entries.iter().map(parse).collect())
    }

    pub fn equal(&self, expected: &Self) -> Result<(), String> {
        let mut keys = self.0.keys().chain(expected.0.keys());
        let Some(key) = keys.find(|key| self.0.get(key) != expected.0.get(key)) else {
            return Ok(());
        };
        let [actual, expected] = [self, expected].map(|entries| match entries.0.get(key) {
            None => "absent".into(),
            Some(None) => "an empty folder".into(),
            Some(Some(bytes)) => format!("\"{}\"", values::brief(&bytes.escape_ascii())),
        });
        Err(format!("{}{} is {actual}, expected {expected}", MARKS[key.0], key.1.display()))
    }

    fn write(&self, place: usize, top: &Path) {
        for ((_, path), bytes) in self.0.iter().filter(|((at, _), _)| *at == place) {
            let path = top.join(path);
            match bytes {
                None => fs::create_dir_all(path),
                Some(bytes) => fs::create_dir_all(path.parent().expect("a folder"))
                    .and_then(|()| fs::write(path, bytes)),
            }
            .expect("the entry is written");
        }
    }

    fn gather(&mut self, place: usize, top: &Path, path: PathBuf) {
        let whole = top.join(&path);
        if !whole.is_dir() {
            self.0.insert((place, path), Some(fs::read(whole).expect("a file")));
            return;
        }
        let mut children = fs::read_dir(&whole).expect("a folder").peekable();
        if children.peek().is_none() && whole != top {
            self.0.insert((place, path.clone()), None);
        }
        for child in children {
            self.gather(place, top, path.join(child.expect("a listing").file_name()));
        }
    }
}

/// A place that is no local folder is filled and read by COPY, through a scratch folder in `root`.
pub(super) struct Places<'a> {
    pub all: &'a [Place],
    pub root: &'a Path,
    pub owner: Value,
}

impl Places<'_> {
    pub fn put(&self, entries: &Entries, call: &mut Call) {
        for (index, place) in self.all.iter().enumerate() {
            match &place.folder {
                Some(folder) => entries.write(index, folder),
                None => {
                    let scratch = tempfile::tempdir_in(self.root).expect("a scratch folder");
                    entries.write(index, scratch.path());
                    self.merge(json!(scratch.path()), json!(place.uri), call);
                }
            }
        }
    }

    pub fn entries(&self, call: &mut Call) -> Entries {
        let mut entries = Entries(BTreeMap::new());
        for (index, place) in self.all.iter().enumerate() {
            match &place.folder {
                Some(folder) => entries.gather(index, folder, PathBuf::new()),
                None => {
                    let scratch = tempfile::tempdir_in(self.root).expect("a scratch folder");
                    self.merge(json!(place.uri), json!(scratch.path()), call);
                    entries.gather(index, scratch.path(), PathBuf::new());
                }
            }
        }
        entries
    }

    fn merge(&self, from: Value, to: Value, call: &mut Call) {
        let result = call(&self.owner, "copy", json!({"from": from, "to": to, "overwrite": true}));
        assert!(result["status"].as_u64().is_some_and(|status| status < 400), "{result}");
    }
}
