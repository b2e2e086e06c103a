//! The requests of `log` and `proposals`.

use std::ffi::{OsStr, OsString};

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use urifs_api::Op;

use super::arguments::Manner;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Log {
    #[command(subcommand)]
    command: Option<LogCommand>,
    /// Only this operation, with its diff; or only those that touched this entry or folder
    #[arg(value_name = "OP|URI")]
    subject: Option<OsString>,
    /// Show up to this many, the latest first [default: 20]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Show each one's diff
    #[arg(short = 'p', long)]
    diff: bool,
}

#[derive(Subcommand)]
enum LogCommand {
    /// Erase the content kept for an operation, or for all that touched an entry or folder
    Purge {
        #[arg(value_name = "OP|URI")]
        subject: OsString,
    },
}

#[derive(Subcommand)]
pub enum Verdict {
    /// Make a proposed change, in the entries as they are now
    Accept {
        op: String,
        #[command(flatten)]
        manner: Manner,
    },
    /// Turn a proposed change down
    Reject { op: String },
}

/// A file that is named like an operation is `./NAME`.
fn as_op(subject: &OsStr) -> Option<&str> {
    subject.to_str().filter(|text| {
        text.starts_with("log:/")
            || text.len() == 21 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

impl Log {
    pub fn request(&self, uri: impl Fn(&OsString) -> String) -> (Op, Value) {
        let about = |subject: Option<&OsString>| {
            let op = subject.and_then(|subject| as_op(subject));
            json!({"op": op, "uri": subject.filter(|_| op.is_none()).map(&uri)})
        };
        if let Some(LogCommand::Purge { subject }) = &self.command {
            return (Op::Purge, about(Some(subject)));
        }
        let mut request = about(self.subject.as_ref());
        (request["diff"], request["limit"]) =
            (json!(self.diff || request["op"].is_string()), json!(self.limit));
        (Op::Log, request)
    }
}

pub fn proposals(verdict: Option<&Verdict>) -> (Op, Value) {
    match verdict {
        None => (Op::Log, json!({"proposals": true, "diff": true})),
        Some(Verdict::Accept { op, manner }) => (Op::Accept, manner.with(json!({"op": op}))),
        Some(Verdict::Reject { op }) => (Op::Reject, json!({"op": op})),
    }
}
