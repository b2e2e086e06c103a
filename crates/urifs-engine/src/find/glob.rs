//! Globs over paths, matched a name at a time so that a walk enters only folders that can match.

use globset::{Candidate, GlobBuilder, GlobSet, GlobSetBuilder};
use urifs_match::{NameGlob, alternatives, is_glob, unescape};
use urifs_scheme::{Cause, Child, EntryPath, Kind, Result};

use super::pattern::bad_pattern;
use crate::{Session, target::Target, uri::Spelling};

enum Step {
    /// `**`
    AnyDepth,
    AnyName,
    /// A name that is there literally wins over the glob.
    Name {
        literal: Vec<u8>,
        glob: Option<NameGlob>,
    },
    Accept,
}

pub(super) struct PathGlob {
    /// One run of steps for each alternative, each ending in `Accept`.
    steps: Vec<Step>,
    pub takes_entries: bool,
    pub takes_folders: bool,
    /// What the name of every entry that it takes ends in.
    pub suffix: String,
    /// Its last name ends in no wildcard, as `*.csproj` and `*.{a,b}` do.
    pub spells_ending: bool,
}

/// The steps that a folder's children are held against, and whether only the literal name counts.
pub(super) type Positions = Vec<(usize, bool)>;

impl PathGlob {
    pub fn children() -> Self {
        Self {
            steps: vec![Step::AnyName, Step::Accept],
            takes_entries: true,
            takes_folders: true,
            suffix: String::new(),
            spells_ending: false,
        }
    }

    pub fn all_entries() -> Self {
        Self {
            steps: vec![Step::AnyDepth, Step::AnyName, Step::Accept],
            takes_entries: true,
            takes_folders: false,
            suffix: String::new(),
            spells_ending: false,
        }
    }

    /// Splits a spelling into the part that exists literally and the glob that goes on below it.
    pub fn split(session: &Session, spelling: &Spelling) -> Result<(Spelling, Option<Self>)> {
        let upto =
            |end| Spelling { segments: spelling.segments[..end].to_vec(), ..spelling.clone() };
        let mut globs = spelling
            .segments
            .iter()
            .enumerate()
            .filter(|(_, segment)| segment.glob.as_deref().is_some_and(is_glob));
        let Some((start, _)) = globs.find(|(index, _)| !session.exists(&upto(index + 1))) else {
            return Ok((spelling.clone(), None));
        };
        let rest = spelling.segments[start..]
            .iter()
            .map(|segment| segment.glob.as_deref().filter(|glob| *glob != ".."));
        let rest: Option<Vec<_>> = rest.collect();
        let rest = rest.ok_or_else(|| {
            Cause::BadUri
                .because("After a glob, a path cannot have `..` or a name that is not UTF-8.")
        })?;

        let last = rest.last().filter(|last| **last != ".");
        let suffix = last
            .and_then(|last| last.rsplit(['*', '?', ']', '}', '\\']).next())
            .unwrap_or_default();
        let mut steps = Vec::new();
        for alternative in
            alternatives(&rest.join("/")).map_err(|error| bad_pattern("path's glob", error))?
        {
            for name in alternative.split('/').filter(|name| !matches!(*name, "" | ".")) {
                steps.push(match name {
                    "**" => Step::AnyDepth,
                    _ => {
                        let glob = is_glob(name).then(|| NameGlob::new(name)).transpose();
                        Step::Name {
                            literal: unescape(name).into(),
                            glob: glob.map_err(|error| bad_pattern("path's glob", error))?,
                        }
                    }
                });
            }
            if matches!(steps.last(), Some(Step::AnyDepth)) {
                steps.push(Step::AnyName);
            }
            steps.push(Step::Accept);
        }
        Ok((
            upto(start),
            Some(Self {
                steps,
                takes_entries: !spelling.ends_in_slash,
                takes_folders: spelling.ends_in_slash,
                suffix: suffix.into(),
                spells_ending: last.is_some_and(|last| !last.ends_with(['*', '?'])),
            }),
        ))
    }

    /// The most names that a path which it takes can have.
    pub fn depth(&self) -> usize {
        let crosses = self.steps.iter().any(|step| matches!(step, Step::AnyDepth));
        let runs = self.steps.split(|step| matches!(step, Step::Accept)).map(<[Step]>::len);
        if crosses { usize::MAX } else { runs.max().unwrap_or_default() }
    }

    /// Whether it takes an entry of this name in some folder.
    pub fn could_take(&self, name: &[u8]) -> bool {
        self.steps.windows(2).any(|steps| match steps {
            [Step::Name { literal, glob }, Step::Accept] => {
                literal == name || glob.as_ref().is_some_and(|glob| glob.matches(name))
            }
            [_, last] => matches!(last, Step::Accept),
            _ => false,
        })
    }

    /// The first step of each alternative.
    pub fn start(&self) -> Vec<usize> {
        (0..self.steps.len())
            .filter(|at| *at == 0 || matches!(self.steps[at - 1], Step::Accept))
            .collect()
    }

    /// The positions in a folder that was reached with `steps` and has these sorted children.
    pub fn inside(&self, steps: &[usize], children: &[Child]) -> Positions {
        let mut positions = Positions::new();
        for &first in steps {
            // `**` may stand for no folder at all.
            let last =
                (first..).find(|at| !matches!(self.steps[*at], Step::AnyDepth)).unwrap_or(first);
            positions.extend((first..=last).map(|at| match &self.steps[at] {
                Step::Name { literal, .. } => {
                    let found = children.binary_search_by(|child| child.name.cmp(literal)).ok();
                    // An entry cannot be what a path goes on through.
                    let serves = |found: usize| {
                        children[found].entry.kind != Kind::Entry
                            || matches!(self.steps[at + 1], Step::Accept)
                    };
                    (at, found.is_some_and(serves))
                }
                _ => (at, false),
            }));
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// Whether a child matches the whole glob. For a folder, `below` gets the steps that go on in it.
    pub fn advance(
        &self,
        positions: &Positions,
        name: &[u8],
        mut below: Option<&mut Vec<usize>>,
    ) -> bool {
        let mut accepted = false;
        for &(at, only_literal) in positions {
            let next = match &self.steps[at] {
                Step::AnyDepth => at,
                Step::AnyName => at + 1,
                Step::Name { literal, .. } if literal == name => at + 1,
                Step::Name { glob: Some(glob), .. } if !only_literal && glob.matches(name) => {
                    at + 1
                }
                Step::Name { .. } | Step::Accept => continue,
            };
            match (&self.steps[next], &mut below) {
                (Step::Accept, _) => accepted = true,
                (_, Some(below)) => below.push(next),
                (_, None) => {}
            }
        }
        accepted
    }
}

/// The request's `exclude`. A glob without a `/` stands for a name at any depth.
pub(super) struct Exclusions {
    names: GlobSet,
    /// These start from the target, or from the caller's folder, or are absolute.
    paths: GlobSet,
    has_absolute: bool,
}

impl Exclusions {
    pub fn new(globs: &[String]) -> Result<Self> {
        let invalid = |error| bad_pattern("glob in `exclude`", error);
        let (mut names, mut paths) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for glob in globs.iter().map(|glob| glob.trim_end_matches('/')) {
            let set = if glob.contains('/') { &mut paths } else { &mut names };
            set.add(
                GlobBuilder::new(glob.trim_start_matches("./"))
                    .literal_separator(true)
                    .build()
                    .map_err(invalid)?,
            );
        }
        Ok(Self {
            names: names.build().map_err(invalid)?,
            paths: paths.build().map_err(invalid)?,
            has_absolute: globs.iter().any(|glob| glob.starts_with('/')),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.paths.is_empty()
    }

    /// Whether a name at a real path below `base` is excluded.
    pub fn exclude(
        &self,
        session: &Session,
        base: &Target,
        name: &[u8],
        path: impl FnOnce() -> EntryPath,
    ) -> bool {
        let has =
            |set: &GlobSet, bytes: &[u8]| set.is_match_candidate(&Candidate::from_bytes(bytes));
        !self.names.is_empty() && has(&self.names, name)
            || !self.paths.is_empty() && {
                let shown = base.descendant(&path()).shown.path;
                let callers = session.caller().base().filter(|_| base.scheme.is_local());
                let relatives = callers
                    .into_iter()
                    .chain([&base.shown.path])
                    .filter_map(|folder| shown.below(folder));
                // `**/name/**` must not match a folder above all of those.
                let absolute = self.has_absolute.then(|| shown.as_bytes());
                relatives.chain(absolute).any(|bytes| has(&self.paths, bytes))
            }
    }
}
