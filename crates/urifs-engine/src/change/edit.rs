//! EDIT: checks each edit's form, groups them by entry, and plans each entry against one snapshot.

use std::collections::{HashMap, HashSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use urifs_api::{EditItem, EditRequest, Receipt};
use urifs_policy::Follow;
use urifs_scheme::{Access, Bytes, Cause, Problem, Result};

use super::{
    Intent,
    conflicts::{in_edit, overlap},
    plan::Plan,
    splicing::TextEdit,
    whole::entry_for,
};
use crate::{Session, target::Target};

const MOST_EDITS: usize = 100_000;

enum Form {
    Whole { index: Option<usize>, bytes: Bytes, overwrite: bool },
    Part(TextEdit),
}

impl Form {
    fn index(&self) -> Option<usize> {
        match self {
            Self::Whole { index, .. } | Self::Part(TextEdit { index, .. }) => *index,
        }
    }
}

fn malformed(detail: &str) -> Problem {
    Cause::BadRequest.because(detail)
}

/// The request's edits, each with its index if it is one of `edits`, and with the request's defaults.
fn items(request: EditRequest) -> Result<Vec<(Option<usize>, EditItem)>> {
    let EditRequest {
        uri,
        scope,
        old,
        all,
        content,
        content_base64,
        overwrite,
        verbatim,
        edits,
        ..
    } = request;
    let top = EditItem { uri, scope, old, all, content, content_base64, overwrite, verbatim };
    let Some(edits) = edits else {
        return Ok(vec![(None, top)]);
    };
    if top.scope.is_some()
        || top.old.is_some()
        || top.content.is_some()
        || top.content_base64.is_some()
    {
        return Err(malformed(
            "With `edits`, each `scope`, `old` and `content` goes inside one of them.",
        ));
    } else if edits.is_empty() {
        return Err(malformed("`edits` is empty; give at least one."));
    } else if edits.len() > MOST_EDITS {
        return Err(
            Cause::TooLarge.because(format!("A batch has at most {MOST_EDITS} edits; split it."))
        );
    }
    let with_defaults = |edit: EditItem| EditItem {
        uri: edit.uri.or_else(|| top.uri.clone()),
        all: edit.all.or(top.all.filter(|_| edit.old.is_some())),
        overwrite: edit.overwrite.or(top.overwrite),
        verbatim: edit.verbatim.or(top.verbatim),
        ..edit
    };
    Ok(edits
        .into_iter()
        .enumerate()
        .map(|(index, edit)| (Some(index), with_defaults(edit)))
        .collect())
}

/// `encode` gives the bytes of a whole text.
fn form(
    index: Option<usize>,
    item: EditItem,
    encode: impl FnOnce(String) -> Result<Bytes>,
) -> Result<Form> {
    let is_part = item.scope.is_some() || item.old.is_some();
    let whole = |bytes: Bytes| {
        Ok(Form::Whole { index, bytes, overwrite: item.overwrite.unwrap_or_default() })
    };
    match (item.content, item.content_base64) {
        _ if item.old.as_deref() == Some("") => {
            Err(malformed("`old` is empty; give the text to replace, or a `scope` to insert at."))
        }
        _ if item.all == Some(true) && item.old.is_none() => {
            Err(malformed("`all` replaces each occurrence of `old`, which is missing."))
        }
        (None, None) => Err(malformed("`content` is missing; an empty one deletes the text.")),
        (Some(_), Some(_)) => Err(malformed("Give `content` or `content_base64`, not both.")),
        (None, Some(_)) if is_part => Err(malformed(
            "`content_base64` writes a whole entry; with `scope` or `old`, give `content`.",
        )),
        (None, Some(encoded)) => {
            let bytes = BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], ""));
            whole(
                bytes
                    .map_err(|error| {
                        malformed(&format!("`content_base64` is not base64: {error}"))
                    })?
                    .into(),
            )
        }
        (Some(content), None) if !is_part => whole(encode(content)?),
        (Some(content), None) => Ok(Form::Part(TextEdit {
            index,
            anchor: item.scope.map(|scope| scope.0),
            old: item.old,
            all: item.all.unwrap_or_default(),
            content,
            verbatim: item.verbatim.unwrap_or_default(),
        })),
    }
}

impl Session {
    pub(super) fn edit(&self, request: EditRequest, intent: &Intent) -> Result<Receipt> {
        let (mut entries, mut by_uri, mut by_key) =
            (Vec::<(Target, Vec<Form>)>::new(), HashMap::new(), HashMap::new());
        let items = items(request)?;
        let is_batch = items.len() > 1;
        let mut add = |index, mut item: EditItem| {
            let uri = item.uri.take().ok_or_else(|| malformed("`uri` is missing."))?;
            let at = match by_uri.get(&uri) {
                Some(at) => *at,
                None => {
                    let target = self.writable(&uri)?;
                    // Two spellings of one entry must be planned as one.
                    let key = if is_batch {
                        self.prepare(&target)?.and_then(|entry| entry.key)
                    } else {
                        None
                    };
                    let identity = key.map_or_else(
                        || target.real.to_string(),
                        |key| format!("{} {key} {}", target.manifest().name, target.channel()),
                    );
                    let at = *by_key.entry(identity).or_insert(entries.len());
                    if at == entries.len() {
                        entries.push((target, Vec::new()));
                    }
                    *by_uri.entry(uri).or_insert(at)
                }
            };
            let form = form(index, item, |text| self.encode_for(&entries[at].0, text))?;
            if let Form::Part(edit) = &form {
                self.check_scoped_write(&entries[at].0, edit)?;
            }
            entries[at].1.push(form);
            Ok(())
        };
        items.into_iter().try_for_each(|(index, item)| {
            add(index, item).map_err(|problem| in_edit(index, problem))
        })?;
        self.check_nesting(&entries)?;

        let targets: Vec<_> = entries.iter().map(|(target, _)| target).collect();
        self.change(intent, &targets, &[], |plan| {
            entries.iter().try_for_each(|(target, forms)| plan.edit_entry(target, forms))
        })
    }

    fn writable(&self, uri: &str) -> Result<Target> {
        let spelling = self.spell(uri)?;
        let target = self.resolve(&spelling, Follow::All)?;
        self.check(&target, Access::Write)?;
        if spelling.ends_in_slash {
            return Err(Cause::BadUri.because(format!(
                "`{uri}` ends in `/`, so it names a folder; creating an entry makes its folders."
            )));
        }
        Ok(target)
    }

    /// One path of a batch cannot be an entry and also a folder above another.
    fn check_nesting(&self, entries: &[(Target, Vec<Form>)]) -> Result<()> {
        let addresses: HashSet<_> = entries.iter().map(|(target, _)| &target.real).collect();
        let nested = |target: &&Target| {
            target.real.path.ancestors().any(|folder| addresses.contains(&target.real.at(folder)))
        };
        match entries.iter().map(|(target, _)| target).find(nested) {
            Some(target) => Err(Cause::Exists.because(format!(
                "{} would lie below another entry of this batch.",
                self.name(&target.shown)
            ))),
            None => Ok(()),
        }
    }
}

impl Plan<'_> {
    fn edit_entry(&mut self, target: &Target, forms: &[Form]) -> Result<()> {
        let session = self.session;
        let Some(Form::Whole { index, bytes, overwrite }) =
            forms.iter().find(|form| matches!(form, Form::Whole { .. }))
        else {
            let parts = forms
                .iter()
                .filter_map(|form| if let Form::Part(edit) = form { Some(edit) } else { None });
            let about = |problem| in_edit(forms.first().and_then(Form::index), problem);
            let snapshot = session.snapshot(target).map_err(about)?;
            return self.splice(
                &snapshot,
                &snapshot.text().map_err(about)?,
                &parts.collect::<Vec<_>>(),
            );
        };
        let others = forms
            .iter()
            .filter(|form| !matches!(form, Form::Whole { bytes: same, .. } if same == bytes));
        let pairs: Vec<_> = others
            .filter_map(|other| index.zip(other.index()))
            .map(|(a, b)| vec![a.min(b), a.max(b)])
            .collect();
        if !pairs.is_empty() {
            return Err(overlap(&session.name(&target.shown), pairs));
        }
        let replace =
            || match (overwrite, session.caller().is_model() && target.manifest().text_edit_scopes)
            {
                (true, false) => Ok(()),
                (false, false) => Err(session
                    .occupied(target, "set `overwrite` to replace it, or edit a `scope` or `old`")),
                (false, true) => {
                    Err(session.occupied(target, "READ it, then replace the scope `1,-1@REV`"))
                }
                (true, true) => Err(Cause::AnchorNeeded.because(format!(
                    "{} exists, and a model replaces only what it has seen: READ it, then \
                 edit the scope `1,-1@REV`.",
                    session.name(&target.shown)
                ))),
            };
        let put = session.prepare(target).and_then(|found| {
            self.put_named(target, found.as_ref(), entry_for(target, bytes.clone()), replace)
                .map(drop)
        });
        put.map_err(|problem| in_edit(*index, problem))
    }
}
