//! The operations and their fields. The comments on fields are their descriptions in the schemas
//! that models read, so they are short.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use urifs_text::Anchor;

use crate::Page;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Read,
    Find,
    Edit,
    Copy,
    Move,
    Delete,
    Undo,
    Log,
    Purge,
    Accept,
    Reject,
    Index,
}

impl Op {
    pub const ALL: [Self; 12] = {
        use Op::*;
        [Read, Find, Edit, Copy, Move, Delete, Undo, Log, Purge, Accept, Reject, Index]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Find => "find",
            Self::Edit => "edit",
            Self::Copy => "copy",
            Self::Move => "move",
            Self::Delete => "delete",
            Self::Undo => "undo",
            Self::Log => "log",
            Self::Purge => "purge",
            Self::Accept => "accept",
            Self::Reject => "reject",
            Self::Index => "index",
        }
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Read | Self::Find | Self::Log | Self::Index)
    }
}

#[derive(Clone, Debug)]
pub enum Request {
    Read(ReadRequest),
    Find(FindRequest),
    Change(ChangeRequest),
    Log(LogRequest),
    Purge(PurgeRequest),
    Reject(ProposalRequest),
    Index(IndexRequest),
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeRequest {
    Edit(EditRequest),
    Copy(TransferRequest),
    Move(TransferRequest),
    Delete(DeleteRequest),
    Undo(UndoRequest),
    Accept(ProposalRequest),
}

/// The fields that every change has.
#[derive(Clone, Debug)]
pub struct Manner {
    pub op: Op,
    pub dry_run: bool,
    pub no_undo: bool,
    pub idempotency_key: Option<String>,
}

impl ChangeRequest {
    pub fn manner(&self) -> Manner {
        macro_rules! of {
            ($($op:ident)*) => { match self { $(Self::$op(request) => Manner {
                op: Op::$op,
                dry_run: request.dry_run,
                no_undo: request.no_undo,
                idempotency_key: request.idempotency_key.clone(),
            },)* } };
        }
        of!(Edit Copy Move Delete Undo Accept)
    }

    /// Each URI or path that it names.
    pub fn uris(&self) -> Vec<&String> {
        match self {
            Self::Edit(edit) => {
                edit.edits.iter().flatten().flat_map(|item| &item.uri).chain(&edit.uri).collect()
            }
            Self::Copy(transfer) | Self::Move(transfer) => vec![&transfer.from, &transfer.to],
            Self::Delete(delete) => vec![&delete.uri],
            Self::Undo(_) | Self::Accept(_) => Vec::new(),
        }
    }
}

/// A value that is written as a string or as a whole number.
#[derive(Clone, Debug, Serialize)]
pub struct Spelled<T>(pub T);

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Spelled<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            serde_json::Value::Number(number) => number.to_string(),
            _ => return Err(de::Error::custom("give a string or a number")),
        };
        text.parse().map(Self).map_err(de::Error::custom)
    }
}

impl<T> JsonSchema for Spelled<T> {
    fn schema_name() -> Cow<'static, str> {
        "Spelled".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "integer"]})
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadRequest {
    /// Path or URI
    pub uri: String,
    /// Lines `7`, `7,20` or `-20,-1`; a region `line,col,line,col`; or a result's `next`
    pub scope: Option<Spelled<Anchor>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Regex,
    Literal,
    Glob,
    Jsonpath,
    Xpath,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindRequest {
    /// Entry, folder or glob, such as `.` or `src/**/*.rs`
    pub uri: String,
    /// More targets
    #[serde(default)]
    pub also: Vec<String>,
    /// Omit to list
    pub pattern: Option<String>,
    #[serde(default)]
    pub dialect: Dialect,
    #[serde(default)]
    pub ignore_case: bool,
    /// Whole words only
    #[serde(default)]
    pub word: bool,
    /// Lines around each match
    #[serde(default)]
    pub context: u32,
    /// One row per entry
    #[serde(default)]
    pub entries_only: bool,
    /// Include ignored files
    #[serde(default)]
    pub all: bool,
    /// Globs to leave out
    #[serde(default)]
    pub exclude: Vec<String>,
    /// Rows `1,50`, or a result's `next`
    pub page: Option<Spelled<Page>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditItem {
    pub uri: Option<String>,
    pub scope: Option<Spelled<Anchor>>,
    pub old: Option<String>,
    pub all: Option<bool>,
    pub content: Option<String>,
    pub content_base64: Option<String>,
    pub overwrite: Option<bool>,
    pub verbatim: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditRequest {
    pub uri: Option<String>,
    /// Lines or region with its revision, as `7,9@REV`; `0` inserts at the top, `-1` at the end
    pub scope: Option<Spelled<Anchor>>,
    /// Exact text that occurs once
    pub old: Option<String>,
    /// Replace each `old`
    pub all: Option<bool>,
    /// New text; empty deletes
    pub content: Option<String>,
    pub content_base64: Option<String>,
    pub overwrite: Option<bool>,
    /// Do not adapt line endings
    pub verbatim: Option<bool>,
    /// Edits of one snapshot that land together
    pub edits: Option<Vec<EditItem>>,
    /// Only show the diff
    #[serde(default)]
    pub dry_run: bool,
    #[serde(default)]
    pub no_undo: bool,
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TransferRequest {
    pub from: String,
    /// Ending in `/` puts the source inside
    pub to: String,
    /// Only this text, as `7,9@REV`
    pub from_scope: Option<Spelled<Anchor>>,
    /// Edit `to` there; `-1` appends
    pub to_scope: Option<Spelled<Anchor>>,
    #[serde(default)]
    pub overwrite: bool,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(default)]
    pub no_undo: bool,
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteRequest {
    pub uri: String,
    /// For a folder that is not empty
    #[serde(default)]
    pub recursive: bool,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(default)]
    pub no_undo: bool,
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoRequest {
    /// A `log:///OP`; omit for your latest change
    pub op: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(default)]
    pub no_undo: bool,
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposalRequest {
    /// The proposal's id, or its `log:///OP`
    pub op: String,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(default)]
    pub no_undo: bool,
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogRequest {
    /// Only this operation
    pub op: Option<String>,
    /// Only those that touched this entry or folder
    pub uri: Option<String>,
    /// Only proposals that are pending
    #[serde(default)]
    pub proposals: bool,
    /// Give each row its diff
    #[serde(default)]
    pub diff: bool,
    /// The most rows
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PurgeRequest {
    /// This operation
    pub op: Option<String>,
    /// Or all that touched this entry or folder
    pub uri: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IndexRequest {
    /// A local folder
    pub uri: String,
    /// Drop its index
    #[serde(default)]
    pub remove: bool,
}
