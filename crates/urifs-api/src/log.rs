//! The journal as callers see it.

use std::time::Duration;

use serde::Serialize;
use urifs_scheme::Tier;

use crate::{Address, Op, ReceiptEntry};

#[derive(Debug, Serialize)]
pub struct Log {
    pub status: u16,
    pub rows: Vec<Logged>,
    /// The `limit` left earlier ones out.
    pub more: bool,
}

#[derive(Debug, Serialize)]
pub struct Author {
    pub tier: Tier,
    pub pid: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// One change or proposal.
#[derive(Debug, Serialize)]
pub struct Logged {
    pub op: String,
    /// As RFC 3339 has it, in UTC.
    pub time: String,
    pub operation: Op,
    pub state: &'static str,
    pub caller: Author,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Address>,
    pub entries: Vec<ReceiptEntry>,
    /// The operation that it undoes, or the proposal that it accepts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    /// The operation that has undone or accepted it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub followed_by: Option<String>,
    /// Whether the journal has its content, without which it has no diff and cannot be undone.
    pub kept: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// How much the journal keeps.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub age: Duration,
    /// Of the whole journal, but for its oldest operation.
    pub bytes: u64,
    /// Of the content that one operation keeps.
    pub bytes_each: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { age: Duration::from_secs(30 * 86_400), bytes: 3 << 30, bytes_each: 1 << 30 }
    }
}
