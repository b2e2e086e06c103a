//! A folder of files and one of notes for each trial, and the verdict on what a trial left there.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use urifs_test_support::{Http, World};

use crate::changes::Change;

/// Each path or note with its kind, mode and content.
pub type Contents = BTreeMap<String, String>;

pub struct Site {
    pub world: World,
    pub http: Http,
    /// Files that the trial keeps open for writing.
    pub writers: Vec<fs::File>,
    trial: usize,
}

/// A change that is ready to be made.
pub struct Trial {
    pub op: &'static str,
    pub request: Value,
    pub before: Contents,
    /// The journal's latest operation before it.
    latest: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Outcome {
    NotBegun,
    RolledBack,
    /// By recovery.
    Finished,
    /// By its own process.
    Done,
}

impl Outcome {
    pub fn has_landed(self) -> bool {
        self >= Self::Finished
    }
}

pub fn world() -> World {
    World::new(env!("CARGO_BIN_EXE_urifs"))
}

fn add_files(folder: &Path, prefix: &str, all: &mut Contents) {
    for child in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, facts) = (child.path(), child.metadata().unwrap());
        let name = format!("{prefix}{}", child.file_name().display());
        let content = if facts.is_dir() {
            add_files(&path, &format!("{name}/"), all);
            String::new()
        } else if facts.is_symlink() {
            fs::read_link(path).unwrap().display().to_string()
        } else {
            String::from_utf8_lossy(&fs::read(path).unwrap()).into()
        };
        all.insert(name, format!("{:o} {content}", facts.mode()));
    }
}

fn differences(found: &Contents, wanted: &Contents) -> Vec<String> {
    let names = found.keys().chain(wanted.keys().filter(|name| !found.contains_key(*name)));
    names
        .filter(|name| found.get(*name) != wanted.get(*name))
        .map(|name| format!("{name}: {:.80}", format!("{:?}", found.get(name))))
        .take(6)
        .collect()
}

impl Site {
    pub fn new() -> Self {
        let world = world();
        Self { http: world.client(), world, writers: Vec::new(), trial: 0 }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.world.work.join(self.trial.to_string()).join(name)
    }

    pub fn note(&self, name: &str) -> String {
        format!("note://default/{}/{name}", self.trial)
    }

    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        self.world.write(self.file(name), content)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    /// Sets a change up in folders that no trial has used.
    pub fn arrange(&mut self, change: Change) -> Trial {
        let _ = fs::remove_dir_all(self.file(""));
        self.writers.clear();
        self.trial += 1;
        fs::create_dir(self.file("")).unwrap();
        let (op, request) = change(self);
        Trial { op, request, before: self.contents(), latest: self.latest()["op"].take() }
    }

    /// What a change leaves when nothing disturbs it.
    pub fn undisturbed(&mut self, change: Change) -> Contents {
        let trial = self.arrange(change);
        let result = self.http.call(trial.op, trial.request);
        assert!(result["op"].is_string(), "{result}");
        let after = self.contents();
        assert_ne!(after, trial.before);
        after
    }

    pub fn files(&self) -> Contents {
        let mut all = Contents::new();
        add_files(&self.file(""), "", &mut all);
        all
    }

    /// The files are looked at first, so that no request of this function can have mended them.
    pub fn contents(&mut self) -> Contents {
        let (mut all, top) = (self.files(), self.note(""));
        let mut folders = vec![top.clone()];
        while let Some(folder) = folders.pop() {
            let listing = self.http.call("find", json!({"uri": folder}));
            for row in listing["rows"].as_array().into_iter().flatten() {
                let uri = row["uri"].as_str().unwrap();
                let content = if row["kind"] == "folder" {
                    folders.push(uri.into());
                    Value::Null
                } else {
                    self.http.expect(200, "read", json!({"uri": uri}))["content"].take()
                };
                all.insert(uri.replace(&top, "note:"), content.to_string());
            }
        }
        all
    }

    pub fn latest(&mut self) -> Value {
        self.http.expect(200, "log", json!({"limit": 1}))["rows"][0].clone()
    }

    pub fn marks(&self) -> usize {
        fs::read_dir(self.world.home.join("state/underway")).map_or(0, Iterator::count)
    }

    /// Checks that a change is whole or absent, with nothing left over, and that the journal agrees.
    pub fn judge(&mut self, trial: &Trial, after: &Contents) -> Result<Outcome, String> {
        let (marks, found, latest) = (self.marks(), self.contents(), self.latest());
        let outcome = match latest["state"].as_str() {
            _ if latest["op"] == trial.latest => Outcome::NotBegun,
            Some("rolled back") => Outcome::RolledBack,
            Some("done") if latest["note"].is_string() => Outcome::Finished,
            Some("done") => Outcome::Done,
            _ => return Err(format!("it is {}: {}", latest["state"], latest["note"])),
        };
        let wanted = if outcome.has_landed() { after } else { &trial.before };
        if found != *wanted {
            return Err(format!("it is {outcome:?}, but for {:?}", differences(&found, wanted)));
        } else if marks > 0 {
            return Err("a mark is left".into());
        }
        if let Some(op) = trial.request.get("op") {
            let earlier = self.http.expect(200, "log", json!({"op": op}));
            if earlier["rows"][0]["followed_by"].is_string() != outcome.has_landed() {
                return Err(format!("it is {outcome:?}, but it follows {earlier}"));
            }
        }
        Ok(outcome)
    }
}
