//! Copies out the part of a snapshot that can matter to one FIND, as a listing like the scheme's.
//!
//! What matters is not only what can match. All that a FIND would count as skipped stays in too, so
//! that the engine's one walk arrives at the same counts.

use std::{fs::File, sync::Arc};

use urifs_scheme::{Channel, Child, Content, Entry, EntryPath, Kind, Problem, Reader};

use super::{Descent, Digest, Folder, Node, Snapshot, Text, What};
use crate::{Need, corpus::Verdicts, segment::Nature, system};

/// Says of a name in a folder whether it is left out.
pub type Test<'a> = &'a dyn Fn(&EntryPath, &[u8]) -> bool;

/// A caller's policy. Its answers are kept for the next one that has the same key.
pub struct Judge<'a> {
    pub key: String,
    pub denies: Test<'a>,
}

/// What one FIND could take.
pub struct Interest<'a> {
    /// The channel that holds a file's bytes.
    pub channel: &'a str,
    /// Whether that channel is searched for lines, which a binary file has none of.
    pub searches_lines: bool,
    pub need: Option<Need>,
    pub across_lines: bool,
    /// Whether a file of this name could be taken.
    pub names: &'a dyn Fn(&[u8]) -> bool,
    pub takes_folders: bool,
    /// How many names a path below the target may have.
    pub depth: usize,
    pub excludes: Option<Test<'a>>,
    pub judge: Option<Judge<'a>>,
}

struct Picked {
    name: Arc<[u8]>,
    is_ignored: bool,
    shape: Shape,
}

enum Shape {
    File,
    Binary,
    /// `None` leaves its children to the scheme.
    Folder(Option<Vec<Picked>>),
    Link(Arc<[u8]>),
    Special,
}

struct Picking<'a> {
    interest: &'a Interest<'a>,
    verdicts: Option<Verdicts>,
    /// The judge's bit in each node, or none.
    bit: u8,
}

impl Snapshot {
    /// `None` if the path is none of its folders. It must have just caught up.
    pub fn select(&mut self, path: &EntryPath, interest: &Interest) -> Option<Vec<Child>> {
        self.covers(path).then_some(())?;
        let verdicts = interest.need.as_ref().map(|need| {
            loop {
                match self.ties.corpus.verdicts(need, interest.across_lines) {
                    Ok(verdicts) => break verdicts,
                    Err(damaged) => self.drop_segments(&[damaged]),
                }
            }
        });
        let bit = interest.judge.as_ref().map_or(0, |judge| self.bit_of(&judge.key));
        let folder = self.top.descend(&self.ties.path, path, Descent::Look)?;
        let picked = Picking { interest, verdicts, bit }.folder(folder, &Way::Top(path), 1);
        Some(children(picked, path, &interest.channel.into()))
    }

    fn bit_of(&mut self, key: &str) -> u8 {
        let known = self.judges.iter().position(|judge| judge == key);
        1 << known.unwrap_or_else(|| {
            if self.judges.len() == u8::BITS as usize {
                self.judges.clear();
                self.top.drop_digests(&self.ties.path);
                self.top.visit(&self.ties.path, &mut |_, node| (node.judged, node.denied) = (0, 0));
            }
            self.judges.push(key.into());
            self.judges.len() - 1
        })
    }
}

/// A folder's path, which is put together only if a test needs it.
enum Way<'a> {
    Top(&'a EntryPath),
    Below(&'a Way<'a>, &'a [u8], std::cell::OnceCell<EntryPath>),
}

impl Way<'_> {
    fn path(&self) -> &EntryPath {
        match self {
            Self::Top(path) => path,
            Self::Below(above, name, path) => path.get_or_init(|| above.path().join(name)),
        }
    }
}

impl Picking<'_> {
    fn folder(&self, folder: &mut Folder, way: &Way, depth: usize) -> Vec<Picked> {
        let mut picked = Vec::new();
        let verdicts = self
            .verdicts
            .as_ref()
            .filter(|_| self.interest.excludes.is_none() && !self.interest.takes_folders);
        if folder
            .digest
            .as_ref()
            .zip(verdicts)
            .is_some_and(|(digest, all)| digest.rules_out(all, self.bit))
        {
            return picked;
        }
        for node in &mut folder.children {
            if let Some(shape) = self.node(node, way, depth) {
                picked.push(Picked { name: node.name.clone(), is_ignored: node.is_ignored, shape });
            }
        }
        if verdicts.is_some()
            && folder.digest.as_ref().is_none_or(|digest| digest.doubted & self.bit != 0)
        {
            folder.digest = Digest::of(folder);
        }
        picked
    }

    #[inline(always)]
    fn node(&self, node: &mut Node, way: &Way, depth: usize) -> Option<Shape> {
        let interest = self.interest;
        match &mut node.what {
            What::File(text, _) => {
                let known = if let Text::Indexed(known) = *text { Some(known) } else { None };
                let may_match =
                    known.zip(self.verdicts.as_ref()).is_none_or(|(known, all)| all.admit(known));
                let is_kept = node.is_like_glob
                    || (may_match || self.is_left_out(node, way)) && (interest.names)(&node.name);
                let is_binary = known.is_some_and(|known| known.nature == Nature::Binary);
                is_kept.then_some(if is_binary && interest.searches_lines {
                    Shape::Binary
                } else {
                    Shape::File
                })
            }
            What::Folder(inner) => {
                let inside = (depth < interest.depth).then(|| {
                    self.folder(inner, &Way::Below(way, &node.name, Default::default()), depth + 1)
                });
                let is_kept = inside.as_ref().is_some_and(|inside| !inside.is_empty())
                    || interest.takes_folders
                    || node.is_like_glob
                    || self.is_left_out(node, way);
                is_kept.then_some(Shape::Folder(inside))
            }
            What::Unwatched => Some(Shape::Folder(None)),
            What::Link(target) => Some(Shape::Link(target.clone())),
            What::Special => Some(Shape::Special),
            What::Gone => None,
        }
    }

    #[inline(always)]
    fn is_left_out(&self, node: &mut Node, way: &Way) -> bool {
        if node.judged & self.bit != self.bit
            && let Some(judge) = &self.interest.judge
        {
            node.judged |= self.bit;
            node.denied |= self.bit * u8::from((judge.denies)(way.path(), &node.name));
        }
        node.denied & self.bit != 0
            || self.interest.excludes.is_some_and(|excludes| excludes(way.path(), &node.name))
    }
}

/// A folder's children are made only when the walk comes to it.
fn children(picked: Vec<Picked>, folder: &EntryPath, channel: &Arc<str>) -> Vec<Child> {
    let child = |Picked { name, is_ignored, shape }| {
        let (path, mut child) = (folder.join(&name), Child::new(&*name, Entry::default()));
        let with = |content| vec![Channel::new(channel.to_string(), content)];
        match shape {
            Shape::File => child.entry.channels = with(Content::deferred(move || open(&path))),
            // It is as binary as the file, which then need not be opened.
            Shape::Binary => child.entry.channels = with(Content::from("\0")),
            Shape::Special => child.entry.kind = Kind::Special,
            // What it leads to can change with no event here.
            Shape::Link(target) => {
                let to_folder = path.as_path().is_dir();
                child.entry.kind = Kind::Link { target: target.to_vec(), to_folder };
            }
            Shape::Folder(inside) => {
                let channel = channel.clone();
                child.entry.kind = Kind::Folder;
                child.below = inside
                    .map(|inside| Box::new(move || Ok(children(inside, &path, &channel))) as _);
            }
        }
        Child { ignored: is_ignored, ..child }
    };
    picked.into_iter().map(child).collect()
}

fn open(path: &EntryPath) -> urifs_scheme::Result<Reader> {
    let failed = |error| Problem::io(format_args!("read {}", path.as_path().display()), error);
    Ok(Reader::new(File::from(system::open(path.as_path()).map_err(failed)?)))
}
