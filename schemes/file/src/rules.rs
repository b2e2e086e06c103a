//! Git's ignore rules and `.ignore` files, ranked as ripgrep ranks them.
//!
//! `ignore`'s own walker is not used because it opens by path, reads the daemon's environment
//! instead of the caller's, and cannot say what it left out.

use std::{
    fs::File,
    io::Read,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use urifs_scheme::{Context, EntryPath, Witness};

use crate::temporary;

const LARGEST_RULE_FILE: u64 = 16 << 20;

/// The rules in force in one folder. Each list has the outermost folder's first.
#[derive(Clone)]
pub struct Rules {
    plain: Vec<Arc<Gitignore>>,
    /// `None` outside a repository, where git's rules do not count.
    git: Option<Vec<Arc<Gitignore>>>,
    global: Option<Arc<Path>>,
    witness: Witness,
}

impl Rules {
    /// The rules that the folders above `path` bring.
    pub fn above(context: &dyn Context, path: &EntryPath, witness: &Witness) -> Self {
        let global =
            global_file(context, witness).inspect(|file| witness.note(file)).map(Arc::from);
        let none = Self { plain: Vec::new(), git: None, global, witness: witness.clone() };
        let folders: Vec<_> = path.ancestors().collect();
        folders.iter().rfold(none, |rules, folder| {
            rules.enter(folder, |name| {
                let path = folder.as_path().join(name);
                witness.note(&path);
                path.symlink_metadata().is_ok()
            })
        })
    }

    /// The rules inside `folder`, of which `has` says whether it holds a name.
    pub fn enter(mut self, folder: &EntryPath, has: impl Fn(&str) -> bool) -> Self {
        let (folder, witness) = (folder.as_path(), &self.witness);
        let found = |name| has(name).then(|| folder.join(name)).inspect(|path| witness.note(path));
        // A link may lead only to other rules. Otherwise a model could test guesses at a secret's
        // lines by which files they hide.
        let is_rules = |file: &PathBuf| file.as_os_str().as_encoded_bytes().ends_with(b"ignore");
        let own = |name| load(folder, &found(name)?.canonicalize().ok().filter(is_rules)?, witness);
        if found(".git").or_else(|| found(".jj")).is_some() {
            let files = [
                self.global.as_deref().map(Path::to_owned),
                Some(git_folder(folder, witness).join("info/exclude")),
            ];
            self.git = Some(
                files.iter().flatten().filter_map(|file| load(folder, file, witness)).collect(),
            );
        }
        if let Some(git) = &mut self.git {
            git.extend(own(".gitignore"));
        }
        self.plain.extend(own(".ignore"));
        self
    }

    pub fn ignore(&self, path: &EntryPath, is_folder: bool) -> bool {
        let ranked = self.git.iter().flatten().chain(&self.plain).rev();
        let mut verdicts = ranked.map(|rules| rules.matched(path.as_path(), is_folder));
        path.name() == b".git"
            || temporary::is_name(path.name())
            || verdicts
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore())
    }
}

/// A file's text, or nothing if it cannot be read. Rules that are missed only widen a search.
fn read(path: &Path, witness: &Witness) -> Option<String> {
    witness.note(path);
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
        .open(path)
        .ok()?;
    let mut bytes = Vec::new();
    file.metadata().ok().filter(|metadata| metadata.is_file())?;
    file.take(LARGEST_RULE_FILE).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').to_owned())
}

fn load(folder: &Path, file: &Path, witness: &Witness) -> Option<Arc<Gitignore>> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in read(file, witness)?.lines() {
        // Git passes over a line that is no pattern, and keeps the others.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok().filter(|rules| !rules.is_empty()).map(Arc::new)
}

/// The folder that holds a repository's `info/`. A worktree's or submodule's `.git` is a file that points on.
fn git_folder(top: &Path, witness: &Witness) -> PathBuf {
    let dot_git = top.join(".git");
    let Some(own) = read(&dot_git, witness)
        .and_then(|text| Some(top.join(text.strip_prefix("gitdir:")?.trim())))
    else {
        return dot_git;
    };
    read(&own.join("commondir"), witness).map(|common| own.join(common.trim())).unwrap_or(own)
}

/// The caller's `core.excludesFile`, or git's default for it.
fn global_file(context: &dyn Context, witness: &Witness) -> Option<PathBuf> {
    let variable =
        |name| context.variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = variable("HOME");
    let xdg = variable("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
    let configs = match variable("GIT_CONFIG_GLOBAL") {
        Some(only) => [Some(only), None],
        None => [
            home.as_ref().map(|home| home.join(".gitconfig")),
            xdg.as_ref().map(|xdg| xdg.join("git/config")),
        ],
    };
    let named = configs.iter().flatten().find_map(|config| {
        let text = read(config, witness)?;
        let mut settings = text.lines().rev().filter_map(|line| line.split_once('='));
        let (_, value) =
            settings.find(|(key, _)| key.trim().eq_ignore_ascii_case("excludesfile"))?;
        let value = value.trim().trim_matches('"');
        Some(
            value
                .strip_prefix("~/")
                .zip(home.as_ref())
                .map_or(value.into(), |(rest, home)| home.join(rest)),
        )
    });
    named.or_else(|| Some(xdg?.join("git/ignore")))
}
