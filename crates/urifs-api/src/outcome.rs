//! What an operation gives back. Content and rows go to a [`Sink`] as they are found, so that no
//! result has to fit in memory, and the [`Outcome`] follows them.

use std::{borrow::Cow, fmt::Display};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};
use urifs_scheme::{Problem, Result};
use urifs_text::{Anchor, Breaks, Rev, Scope};

use crate::{Address, IndexReport, Listed, Log, Match, Matches, Page, Selected, Selection};

/// Takes a result's content or rows. An error from it ends the operation.
pub trait Sink {
    /// Whether an unscoped READ should give the bytes as they are stored, and nothing else.
    fn wants_exact_bytes(&self) -> bool;
    /// Whether revisions and locators are shown. If not, they are neither computed nor remembered.
    fn wants_revs(&self) -> bool;
    /// Whether a listing's rows need their mimetypes.
    fn wants_mimetypes(&self) -> bool {
        false
    }
    /// Whether a model's READ of an image should give the whole image.
    fn wants_images(&self) -> bool {
        false
    }

    /// Comes once, before a READ's text or bytes.
    fn begin(&mut self, heading: &Heading) -> Result<()>;
    /// A piece of text, which splits no line ending.
    fn text(&mut self, text: &str) -> Result<()>;
    fn bytes(&mut self, bytes: &[u8]) -> Result<()>;

    fn listed(&mut self, row: &Listed) -> Result<()>;
    /// `rows` are some of `matches.rows`.
    fn matches(&mut self, matches: &Matches, rows: &[Match]) -> Result<()>;
    /// `rows` are some of `selection.rows`.
    fn selected(&mut self, selection: &Selection, rows: &[Selected]) -> Result<()>;
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Read(Reading),
    Found(Found),
    Receipt(Receipt),
    Log(Log),
    Index(IndexReport),
}

impl Outcome {
    pub fn status(&self) -> u16 {
        match self {
            Self::Receipt(receipt) => receipt.status,
            _ => 200,
        }
    }
}

fn spelled<T: Display, S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
    value.as_ref().map(T::to_string).serialize(serializer)
}

/// What is known of a READ before its content.
#[derive(Clone, Debug, Serialize)]
pub struct Heading {
    pub uri: Address,
    pub channel: String,
    pub mimetype: Cow<'static, str>,
    pub rev: Option<Rev>,
    /// The number of the first line and what ends lines, or `None` if bytes follow.
    #[serde(skip)]
    pub text: Option<(i64, Breaks)>,
}

/// The lines or bytes that a result holds, with both ends included.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Stretch {
    pub start: i64,
    pub end: i64,
    pub total: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Reading {
    pub lines: Option<Stretch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<Stretch>,
    pub next: Option<Anchor>,
    /// The bytes were a whole image of the heading's mimetype.
    #[serde(skip)]
    pub is_image: bool,
}

#[derive(Debug, Serialize)]
pub struct Found {
    pub total: u64,
    /// How many rows the sink was given.
    #[serde(skip)]
    pub shown: u64,
    #[serde(serialize_with = "spelled")]
    pub next: Option<Page>,
    pub skipped: Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub uri: String,
    pub detail: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Skipped {
    pub ignored: u64,
    pub links: u64,
    pub binary: u64,
    pub denied: u64,
    pub unreadable: u64,
    pub unparsable: u64,
    /// The first few that could not be read or parsed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<Failure>,
}

impl Skipped {
    pub fn counts(&self) -> [(&'static str, u64); 6] {
        [
            ("ignored", self.ignored),
            ("links", self.links),
            ("binary", self.binary),
            ("denied", self.denied),
            ("unreadable", self.unreadable),
            ("unparsable", self.unparsable),
        ]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Created,
    Changed,
    Removed,
    Unchanged,
}

/// Some consecutive lines, for showing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub start: u64,
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReceiptEntry {
    pub uri: Address,
    pub action: Action,
    pub rev: Option<Rev>,
    /// The scopes that the new text has.
    pub changes: Vec<Scope>,
    /// For a folder, how many entries, links and folders below it the operation covered, if it listed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub below: Option<usize>,
    /// The source's channels that a copy does not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped_channels: Vec<String>,
    /// Says so if the entry no longer parses, or will no longer be read as it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// The first of the changed lines.
    #[serde(skip)]
    pub excerpts: Vec<Excerpt>,
}

impl ReceiptEntry {
    pub fn new(uri: Address, action: Action) -> Self {
        Self {
            uri,
            action,
            rev: None,
            changes: Vec::new(),
            below: None,
            dropped_channels: Vec::new(),
            warning: None,
            excerpts: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub status: u16,
    /// `None` if nothing changed.
    pub op: Option<String>,
    /// The operation that an undo takes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undoes: Option<String>,
    pub entries: Vec<ReceiptEntry>,
    /// Only after a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// A problem as RFC 9457 spells it.
#[derive(Debug, Serialize)]
pub struct ProblemReport<'a> {
    r#type: String,
    title: &'static str,
    status: u16,
    detail: &'a str,
    instance: &'a str,
    retryable: bool,
    #[serde(flatten)]
    members: &'a Map<String, Value>,
}

impl<'a> ProblemReport<'a> {
    pub fn new(problem: &'a Problem, instance: &'a str) -> Self {
        Self {
            r#type: format!("urn:urifs:problem:{}", problem.cause.slug()),
            title: problem.cause.title(),
            status: problem.cause.status(),
            detail: &problem.detail,
            instance,
            retryable: problem.cause.is_retryable(),
            members: &problem.members,
        }
    }
}
