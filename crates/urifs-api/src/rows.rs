//! The rows of a FIND.

use std::{borrow::Cow, ops::Range};

use serde::Serialize;
use urifs_text::{Region, Rev};

use crate::{Address, RootAccess};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ListedKind {
    Entry,
    Folder,
}

/// A row of a listing.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub uri: Address,
    pub kind: ListedKind,
    pub mimetype: Cow<'static, str>,
    /// Empty unless there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// What a symbolic link says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// A root's or a scheme's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<RootAccess>,
    /// Whether a root is there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub available: Option<bool>,
}

impl Listed {
    pub fn folder(uri: Address) -> Self {
        Self {
            uri,
            kind: ListedKind::Folder,
            mimetype: "inode/directory".into(),
            channels: Vec::new(),
            summary: None,
            link: None,
            name: None,
            access: None,
            available: None,
        }
    }
}

/// A line that a row shows, as its match or as context.
#[derive(Clone, Debug)]
pub struct Line {
    pub number: u64,
    /// In [`Matches::text`], without the ending.
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Match {
    pub region: Region,
    /// The index of its first line in [`Matches::lines`].
    pub line: usize,
    /// The part of that line that matched.
    pub hit: Range<usize>,
}

/// Consecutive rows of one entry. Rows share their lines, so many matches in one long line hold it once.
#[derive(Clone, Debug)]
pub struct Matches {
    pub uri: Address,
    pub rev: Option<Rev>,
    pub rows: Vec<Match>,
    /// In order, each once.
    pub lines: Vec<Line>,
    pub text: String,
    /// How many lines around a row are its context.
    pub context: usize,
    /// The most bytes of a line that are shown.
    pub width: usize,
}

impl Matches {
    pub fn whole(&self, line: &Line) -> &str {
        &self.text[line.range.clone()]
    }

    /// A row's line, clipped around the match.
    pub fn text(&self, row: &Match) -> Cow<'_, str> {
        clip(self.whole(&self.lines[row.line]), row.hit.start, self.width)
    }

    pub fn context_text(&self, line: &Line) -> Cow<'_, str> {
        clip(self.whole(line), 0, self.width)
    }

    pub fn before(&self, row: &Match) -> &[Line] {
        &self.lines[row.line.saturating_sub(self.context)..row.line]
    }

    pub fn after(&self, row: &Match) -> &[Line] {
        &self.lines[row.line + 1..self.lines.len().min(row.line + 1 + self.context)]
    }
}

/// A node that a query selected, or a value that it computed. Its ranges are of [`Selection::text`].
#[derive(Clone, Debug, Default)]
pub struct Selected {
    /// A node's place and locator.
    pub node: Option<(Region, Range<usize>)>,
    pub text: Range<usize>,
    pub before: Vec<Line>,
    pub after: Vec<Line>,
}

/// Consecutive rows of a query on one entry.
#[derive(Clone, Debug)]
pub struct Selection {
    pub uri: Address,
    pub rev: Option<Rev>,
    pub rows: Vec<Selected>,
    pub text: String,
    pub has_context: bool,
}

impl Selection {
    pub fn part(&self, range: &Range<usize>) -> &str {
        &self.text[range.clone()]
    }
}

/// At most `width` bytes of `line` from a little before `focus`, with `…` where some are left out.
pub fn clip(line: &str, focus: usize, width: usize) -> Cow<'_, str> {
    if line.len() <= width {
        return line.into();
    }
    let start = line.ceil_char_boundary(focus.saturating_sub(width / 4).min(line.len() - width));
    let end = line.floor_char_boundary(start + width);
    let mark = |cut| if cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len())).into()
}
