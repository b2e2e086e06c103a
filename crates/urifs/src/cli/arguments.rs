//! The commands and their flags. One definition gives the parser and `--help`.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde_json::Value;

use super::journal::{Log, Verdict};

const SCOPES: &str = "\
Scopes:
  7   7,20   -20,-1    a line, a range, the last 20 lines
  7,3,7,9              a region: line,column to line,column (the end is exclusive)
  0   -1               the points before the first line and after the last
  7,9@k3x9d2ma         an anchor: that scope as it was in that revision";

#[derive(Parser)]
#[command(
    name = "urifs",
    version,
    about = "Read, find, edit, copy and move anything that has a URI",
    after_help = "The manual is built in: urifs find docs://urifs/"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result, or the problem, as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Run the engine in this process
    #[arg(long, global = true)]
    pub no_daemon: bool,
    /// Reach only this folder; may be repeated
    #[arg(long, global = true, value_name = "[NAME=]DIR[:ro|:propose]")]
    pub root: Vec<OsString>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print an entry or a part of it, or list a folder
    #[command(after_help = SCOPES)]
    Read {
        uri: OsString,
        #[arg(allow_hyphen_values = true)]
        scope: Option<String>,
        /// The same as the second argument
        #[arg(
            long = "scope",
            value_name = "SCOPE",
            allow_hyphen_values = true,
            conflicts_with = "scope"
        )]
        scope_flag: Option<String>,
    },
    /// Search an entry, a folder or a glob, or list it
    #[command(
        override_usage = "urifs find URI [PATTERN] [OPTIONS]\n       urifs find -e PATTERN [URI]... [OPTIONS]",
        after_help = "Examples:\n  urifs find . 'fn \\w+'\n  urifs find 'src/**/*.rs' -F 'unwrap()' \
             -C 2\n  urifs find '**/*.toml'"
    )]
    Find(Find),
    /// Create an entry from standard input, byte for byte
    Write {
        uri: OsString,
        /// The text, in place of standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        content: Option<String>,
        /// The bytes, in place of standard input
        #[arg(long, value_name = "BASE64", conflicts_with = "content")]
        content_base64: Option<String>,
        /// Replace an entry that is there and differs
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        manner: Manner,
    },
    /// Replace a scope, or an exact text, with new content
    #[command(after_help = SCOPES)]
    Edit(Edit),
    /// Copy an entry, a folder or a scope, between any two schemes
    #[command(after_help = SCOPES)]
    Copy(Transfer),
    /// Move an entry, a folder or a scope, between any two schemes
    #[command(after_help = SCOPES)]
    Move(Transfer),
    /// Delete an entry, a link or a folder
    Delete {
        uri: OsString,
        /// Delete a folder with all that it holds
        #[arg(short, long)]
        recursive: bool,
        #[command(flatten)]
        manner: Manner,
    },
    /// Take back the latest change under this folder, or the one named. Naming an undo redoes.
    Undo {
        op: Option<String>,
        #[command(flatten)]
        manner: Manner,
    },
    /// Show the journal of changes, or purge content from it
    Log(Log),
    /// Show the changes that wait for your approval, or decide on one
    Proposals {
        #[command(subcommand)]
        verdict: Option<Verdict>,
    },
    /// Index a tree now, so that FIND reads only the files that can match. Large trees get one by themselves.
    Index {
        #[arg(value_name = "DIR")]
        uri: OsString,
        /// Drop its index
        #[arg(long)]
        remove: bool,
    },
    /// Run the JSON request on standard input, and print the JSON result
    Call {
        /// read, find, edit, copy, move, delete, undo, log, purge, accept, reject or index
        op: String,
    },
    /// Serve a model through MCP on standard input and output
    Mcp {
        /// Let the model use this notebook too; may be repeated
        #[arg(long, value_name = "NAME")]
        notebook: Vec<String>,
        /// Let schemes connect to this host for the model; may be repeated
        #[arg(long, value_name = "HOST[:PORT]")]
        allow_host: Vec<String>,
    },
    /// List the schemes in use
    Schemes,
    /// Write, check, install and manage schemes that are dynamic libraries
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Show the daemon's process, socket, version and indexes
    Status,
    /// Stop the daemon once its requests have finished
    Stop,
    /// Run the daemon. Other commands do this for you.
    #[command(hide = true)]
    Daemon,
    /// Print the text of the PDF of that size on standard input. The daemon runs this.
    #[command(hide = true)]
    PdfText { size: u64 },
}

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Write the folder NAME with a working scheme, its page and a test
    New {
        name: String,
        #[arg(long, value_enum, default_value = "rust")]
        lang: Language,
    },
    /// Print a library's manifest and page, without running it
    Inspect {
        #[arg(value_name = "LIB")]
        library: PathBuf,
    },
    /// Run the conformance cases that a library's manifest calls for
    Check {
        /// A library, or a folder to build first
        #[arg(value_name = "LIB")]
        library: PathBuf,
    },
    /// Install or upgrade a library. It will run with your rights.
    Install {
        /// A library, or a folder to build first
        #[arg(value_name = "LIB")]
        library: PathBuf,
        /// Allow an upgrade that has wider capabilities
        #[arg(short, long)]
        yes: bool,
    },
    /// List what is in the plugins' folder, and why any of it is not in use
    List,
    /// Put a plugin back in use
    Enable { name: String },
    /// Take a plugin out of use and keep it
    Disable { name: String },
    /// Delete a plugin. What it has stored stays.
    Remove { name: String },
    /// Run one library for the process that started this one.
    #[command(hide = true)]
    Host,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    C,
}

#[derive(Args)]
pub struct Find {
    /// The target and the pattern; with -e, any number of targets. Quote a glob.
    #[arg(value_name = "URI|PATTERN", required_unless_present = "patterns")]
    pub words: Vec<OsString>,
    /// A pattern; of several, any may match
    #[arg(short = 'e', long = "pattern", value_name = "PATTERN", allow_hyphen_values = true)]
    pub patterns: Vec<String>,
    /// regex (the default), literal, glob (whole lines), jsonpath (JSON, YAML, TOML, CSV) or xpath (XML, HTML)
    #[arg(long, value_name = "D")]
    pub dialect: Option<String>,
    /// The same as --dialect literal
    #[arg(short = 'F', long, conflicts_with = "dialect")]
    pub fixed_strings: bool,
    /// Match letters of either case
    #[arg(short, long)]
    pub ignore_case: bool,
    /// Match only whole words
    #[arg(short, long, alias = "word-regexp")]
    pub word: bool,
    /// Print only the entries that match
    #[arg(short = 'l', long, alias = "files-with-matches")]
    pub entries_only: bool,
    /// Print how many lines match in each entry
    #[arg(short, long)]
    pub count: bool,
    /// End each path with a NUL
    #[arg(short = '0', long)]
    pub null: bool,
    /// Print N lines around each match
    #[arg(short = 'C', long, value_name = "N")]
    pub context: Option<u32>,
    /// Include what ignore rules exclude, and .git
    #[arg(long)]
    pub all: bool,
    /// Leave out what this glob matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Rows A to B, or a result's `next`
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    pub page: Option<String>,
}

impl Find {
    pub fn targets(&self) -> &[OsString] {
        if self.patterns.is_empty() { &self.words[..1] } else { &self.words }
    }

    pub fn names_one_file(&self) -> bool {
        matches!(self.targets(), [only] if Path::new(only).is_file())
    }

    /// Why a search whose pattern is itself a path may have found nothing.
    pub fn hint(&self) -> Option<&'static str> {
        match &self.words[..] {
            [_, pattern] if !self.patterns.is_empty() || !Path::new(pattern).exists() => None,
            [target, _] if Path::new(target).is_file() => Some(
                "The pattern is also a file's name. If the shell expanded a glob, put \
                 it in quotes.",
            ),
            [target, _] if !Path::new(target).exists() => {
                Some("The target comes first: urifs find URI PATTERN.")
            }
            _ => None,
        }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct Edit {
    #[arg(required_unless_present = "edits")]
    pub uri: Option<OsString>,
    /// What to replace, or where to insert
    #[arg(long, allow_hyphen_values = true, required_unless_present_any = ["old", "edits"])]
    pub scope: Option<String>,
    /// The exact text to replace, which must occur once
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub old: Option<String>,
    /// Replace each occurrence of --old
    #[arg(long)]
    pub all: bool,
    /// The new text, in place of standard input; '' deletes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub content: Option<String>,
    /// A JSON array of edits that land together
    #[arg(long, value_name = "JSON")]
    pub edits: Option<String>,
    /// Take line endings as they are given
    #[arg(long)]
    pub verbatim: bool,
    #[command(flatten)]
    pub manner: Manner,
}

#[derive(Args)]
pub struct Transfer {
    pub from: OsString,
    /// The destination; one that ends in / is a folder to put the source in
    pub to: OsString,
    /// Carry only this text
    #[arg(long, value_name = "SCOPE", allow_hyphen_values = true)]
    pub from_scope: Option<String>,
    /// Put the text at this place in the destination
    #[arg(long, value_name = "SCOPE", allow_hyphen_values = true)]
    pub to_scope: Option<String>,
    /// Replace a destination that differs, and merge folders
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    pub manner: Manner,
}

#[derive(Args)]
pub struct Manner {
    /// Print the diff and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Keep no content in the journal, as a very large change needs
    #[arg(long)]
    no_undo: bool,
    /// Make the change once, however often it is sent with this key
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

impl Manner {
    /// A change's own fields, with these.
    pub fn with(&self, mut request: Value) -> Value {
        (request["dry_run"], request["no_undo"]) = (self.dry_run.into(), self.no_undo.into());
        request["idempotency_key"] = self.idempotency_key.clone().into();
        request
    }
}
