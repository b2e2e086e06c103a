//! Which of a FIND's rows are wanted.

use std::{fmt, str::FromStr};

use urifs_scheme::EntryPath;
use urifs_text::{Anchor, Position, Region, Rev, Scope};

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Page {
    /// The first and the last row, from 1.
    Rows(u64, u64),
    After(Resume),
}

/// A result's `next`: the place of its last row. It reads `after:SIZE:TARGET:PLACE:PATH`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Resume {
    /// The most rows that a page has.
    pub size: u64,
    /// The index of the target, among those that the request has.
    pub target: usize,
    /// The entry, from that target.
    pub path: EntryPath,
    /// Where the row's match ended, and in which revision. `None` if a row is a whole entry.
    pub place: Option<(Position, Option<Rev>)>,
    /// A query has its own order. There `place` is where the next row starts, and this is how many
    /// of the entry's rows came before it.
    pub passed: Option<u64>,
}

impl fmt::Display for Resume {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "after:{}:{}:", self.size, self.target)?;
        if let Some((at, rev)) = self.place {
            Anchor { scope: Scope::Region(Region::point(at)), rev }.fmt(f)?;
        }
        self.passed.iter().try_for_each(|passed| write!(f, "+{passed}"))?;
        write!(f, ":{}", self.path)
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(first, last) => write!(f, "{first},{}", i64::try_from(*last).unwrap_or(-1)),
            Self::After(resume) => resume.fmt(f),
        }
    }
}

impl Resume {
    fn parse(text: &str) -> Option<Self> {
        let ["after", size, target, place, path] = text.splitn(5, ':').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (place, passed) = match place.split_once('+') {
            Some((place, passed)) => (place, Some(passed.parse().ok()?)),
            None => (place, None),
        };
        let place = match place.parse() {
            Ok(Anchor { scope: Scope::Region(region), rev }) => Some((region.start, rev)),
            _ if place.is_empty() => None,
            _ => return None,
        };
        let size = size.parse().ok().filter(|size| *size > 0)?;
        Some(Self {
            size,
            target: target.parse().ok()?,
            path: path.to_owned().into(),
            place,
            passed,
        })
    }
}

impl FromStr for Page {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(Anchor { scope: Scope::Range(first @ 0.., last), rev: None })
                if last == -1 || last >= first.max(1) =>
            {
                Ok(Self::Rows(first.max(1) as u64, u64::try_from(last).unwrap_or(u64::MAX)))
            }
            _ => Resume::parse(text)
                .map(Self::After)
                .ok_or("give a range of rows, such as `1,50`, or a result's `next` as it is"),
        }
    }
}
