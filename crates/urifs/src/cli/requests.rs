//! Turns a command into its JSON request. Values are passed on as they were typed, so that the
//! engine finds fault with them in the same words for every front door.

use std::{
    ffi::{OsStr, OsString},
    io::{self, Read},
    os::unix::ffi::OsStrExt,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde_json::{Value, json};
use urifs_api::{Caller, Op};
use urifs_scheme::{Cause, EntryPath, Problem, Result};
use urifs_text::{Encoding, Text};

use super::arguments::{Command, Edit, Find, Transfer};

/// As base64 in JSON, this much stays within the largest request.
const LARGEST_INPUT: u64 = 512 << 20;

pub fn build(command: &Command, caller: &Caller) -> Result<(Op, Bytes)> {
    let uri = |text: &OsString| uri(text, caller);
    let transfer = |Transfer { from, to, from_scope, to_scope, overwrite, manner }: &Transfer| {
        manner.with(json!({
            "from": uri(from),
            "to": uri(to),
            "from_scope": from_scope,
            "to_scope": to_scope,
            "overwrite": overwrite,
        }))
    };
    let (op, mut request) = match command {
        Command::Read { uri: target, scope, scope_flag } => {
            (Op::Read, json!({"uri": uri(target), "scope": scope.as_ref().or(scope_flag.as_ref())}))
        }
        Command::Find(arguments) => (Op::Find, find(arguments, caller)?),
        Command::Write { uri: target, content, content_base64, overwrite, manner } => {
            let mut request = manner.with(json!({
                "uri": uri(target),
                "content": content,
                "content_base64": content_base64,
                "overwrite": overwrite,
            }));
            if content.is_none() && content_base64.is_none() {
                request["content_base64"] = BASE64_STANDARD.encode(input()?).into();
            }
            (Op::Edit, request)
        }
        Command::Edit(arguments) => (Op::Edit, arguments.manner.with(edit(arguments, caller)?)),
        Command::Copy(arguments) => (Op::Copy, transfer(arguments)),
        Command::Move(arguments) => (Op::Move, transfer(arguments)),
        Command::Delete { uri: target, recursive, manner } => {
            (Op::Delete, manner.with(json!({"uri": uri(target), "recursive": recursive})))
        }
        Command::Undo { op, manner } => (Op::Undo, manner.with(json!({"op": op}))),
        Command::Index { uri: folder, remove } => {
            (Op::Index, json!({"uri": uri(folder), "remove": remove}))
        }
        Command::Log(log) => log.request(uri),
        Command::Proposals { verdict } => super::journal::proposals(verdict.as_ref()),
        Command::Call { op } => return Ok((op.parse()?, input_text()?.into())),
        Command::Mcp { .. }
        | Command::Schemes
        | Command::Plugin(_)
        | Command::Status
        | Command::Stop
        | Command::PdfText { .. }
        | Command::Daemon => {
            unreachable!("these make no request")
        }
    };
    request
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    Ok((op, request.to_string().into()))
}

/// JSON cannot hold a path that is not UTF-8, so that goes as a URL, with its globs left as they are.
fn uri(text: &OsStr, caller: &Caller) -> String {
    text.to_str().map(String::from).unwrap_or_else(|| {
        let (bytes, top) = (text.as_bytes(), EntryPath::top());
        let is_url =
            bytes.split(|byte| *byte == b'/').next().is_some_and(|first| first.ends_with(b":"))
                && bytes.windows(3).any(|three| three == b"://");
        let start = match caller.base().unwrap_or(&top) {
            _ if is_url => String::new(),
            _ if bytes.starts_with(b"/") => "file://".into(),
            base => format!("file://{base}/"),
        };
        let kept = |byte: u8| byte.is_ascii() && (is_url || !matches!(byte, b'%' | b'#'));
        bytes.iter().fold(start, |url, byte| {
            if kept(*byte) {
                format!("{url}{}", *byte as char)
            } else {
                format!("{url}%{byte:02X}")
            }
        })
    })
}

fn find(find: &Find, caller: &Caller) -> Result<Value> {
    let mut dialect = find.dialect.as_deref().or(find.fixed_strings.then_some("literal"));
    let pattern = match (&find.patterns[..], &find.words[..]) {
        ([], [_]) => None,
        ([], [_, pattern]) => Some(
            pattern
                .to_str()
                .ok_or_else(|| {
                    Cause::BadPattern
                        .because("A pattern is UTF-8, whatever encoding the entries have.")
                })?
                .to_owned(),
        ),
        ([], words) => {
            return Err(Cause::BadRequest.because(format!(
                "find takes one target and one pattern, not {} arguments. If the shell \
                 expanded a glob, put it in quotes, as in \
                 urifs find '*.rs' PATTERN; for several targets, give the pattern with -e.",
                words.len()
            )));
        }
        ([only], _) => Some(only.clone()),
        (_, _) if !matches!(dialect, None | Some("regex" | "literal")) => {
            return Err(Cause::BadRequest
                .because("Several -e patterns need the dialect `regex` or `literal`."));
        }
        (several, _) => {
            let is_literal = dialect.take() == Some("literal");
            let group = |pattern: &String| {
                format!("(?:{})", if is_literal { regex::escape(pattern) } else { pattern.clone() })
            };
            Some(several.iter().map(group).collect::<Vec<_>>().join("|"))
        }
    };
    if find.count && pattern.is_none() {
        return Err(Cause::BadRequest.because("-c counts matching lines, so it needs a pattern."));
    }
    let mut targets = find.targets().iter().map(|target| uri(target, caller));
    Ok(json!({
        "uri": targets.next().unwrap_or(".".into()),
        "also": targets.collect::<Vec<_>>(),
        "pattern": pattern,
        "dialect": dialect,
        "ignore_case": find.ignore_case,
        "word": find.word,
        "context": find.context,
        "entries_only": find.entries_only,
        "all": find.all,
        "exclude": find.exclude,
        "page": find.page,
    }))
}

fn edit(edit: &Edit, caller: &Caller) -> Result<Value> {
    let edits = edit.edits.as_deref().map(serde_json::from_str::<Value>).transpose();
    let edits = edits
        .map_err(|error| Cause::BadRequest.because(format!("--edits is not JSON: {error}.")))?;
    let mut content = edit.content.clone();
    if content.is_none() && edits.is_none() {
        // A command that failed further up a pipe must not delete the text.
        let empty = || {
            Cause::BadRequest
                .because("Standard input is empty; to delete the text, give --content ''.")
        };
        content = Some(Some(input_text()?).filter(|text| !text.is_empty()).ok_or_else(empty)?);
    }
    let uri = edit.uri.as_ref().map(|target| uri(target, caller));
    let Edit { scope, old, all, verbatim, .. } = edit;
    Ok(json!({
        "uri": uri,
        "scope": scope,
        "old": old,
        "all": all,
        "content": content,
        "edits": edits,
        "verbatim": verbatim,
    }))
}

fn input() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin()
        .lock()
        .take(LARGEST_INPUT + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Problem::io("read standard input", error))?;
    match bytes.len() as u64 {
        ..=LARGEST_INPUT => Ok(bytes),
        _ => Err(Cause::TooLarge
            .because("Standard input is over 512 MiB; `urifs copy` moves content of any size.")),
    }
}

/// Standard input as text. A few lines are too little to tell a legacy encoding by, so it is
/// UTF-8 unless a BOM says otherwise.
fn input_text() -> Result<String> {
    let bytes = input()?;
    let text = Text::decode(&bytes, Some(Encoding::UTF_8.name()))
        .filter(|text| text.encoding().is_valid(text.body()));
    let invalid = || {
        Cause::BadRequest.because(
            "Standard input is not UTF-8 or UTF-16 text; convert it, or store it whole with \
             `urifs write`.",
        )
    };
    text.map(|text| text.as_str().to_owned()).ok_or_else(invalid)
}
