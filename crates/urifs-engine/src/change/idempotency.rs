//! A request with an `idempotency_key` is carried out once.

use serde_json::{Value, json};
use urifs_api::{ChangeRequest, Manner, Receipt};
use urifs_journal::Key;
use urifs_scheme::{Cause, Result};

use super::locks::Locks;
use crate::{Session, uri::split_prefix};

const LONGEST: usize = 1024;

fn hash(value: &Value) -> String {
    blake3::hash(value.to_string().as_bytes()).to_hex().to_string()
}

/// So that a request is still the same one after a release has added fields.
fn drop_defaults(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_defaults),
        Value::Object(fields) => fields.retain(|_, value| {
            drop_defaults(value);
            !matches!(value, Value::Null | Value::Bool(false))
        }),
        _ => {}
    }
}

impl Session {
    /// A dry run neither uses up its key nor repeats a result.
    pub(super) fn key(&self, request: &ChangeRequest, manner: &Manner) -> Result<Option<Key>> {
        let Some(text) = manner.idempotency_key.clone().filter(|_| !manner.dry_run) else {
            return Ok(None);
        };
        if !(1..=LONGEST).contains(&text.len()) {
            return Err(Cause::BadRequest
                .because(format!("An `idempotency_key` has 1 to {LONGEST} bytes.")));
        }
        let is_absolute = |uri: &&String| {
            uri.starts_with('/') || split_prefix(uri).is_some_and(|(_, rest)| rest.starts_with('/'))
        };
        let caller = self.caller();
        let is_relative = !request.uris().iter().all(is_absolute)
            || matches!(request, ChangeRequest::Undo(undo) if undo.op.is_none());
        let mut fields = json!([request, caller.base().filter(|_| is_relative)]);
        drop_defaults(&mut fields);
        let roots: Vec<_> = caller.roots.iter().map(|root| &root.path).collect();
        Ok(Some(Key {
            name: hash(&json!([caller.tier, roots, text])),
            request: hash(&fields),
            text,
        }))
    }

    /// A failure is not kept, so the same request may be tried again.
    pub(super) fn once(
        &self,
        key: Option<Key>,
        change: impl FnOnce(Option<&Key>) -> Result<Receipt>,
    ) -> Result<Receipt> {
        let Some(key) = key else { return change(None) };
        let (journal, _turn) = (&self.engine.journal, Locks::turn(&self.engine.state, &key.name)?);
        self.recover_all().1?;
        if let Some(receipt) = journal.first_result(&key)? {
            return Ok(receipt);
        }
        let receipt = change(Some(&key))?;
        if receipt.op.is_none() {
            journal.keep_result(&key, &receipt)?;
        }
        Ok(receipt)
    }
}
