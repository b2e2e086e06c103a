//! Idempotency keys, each with the result of its first request.

use urifs_api::{Excerpt, Receipt};
use urifs_scheme::{Cause, Result};
use urifs_store::{JournalRows, KeyRow, Mode};

use crate::{
    Journal, Operation,
    operation::{from_json, now, to_json},
    streams::{self, EXCERPTS},
};

pub struct Key {
    /// As the caller gave it.
    pub text: String,
    /// Hashes of the key with its owner, and of the request.
    pub name: String,
    pub request: String,
}

impl Key {
    pub(crate) fn put(
        &self,
        tx: &dyn JournalRows,
        operation: Option<i64>,
        receipt: &Receipt,
    ) -> Result<()> {
        let (name, request, time) =
            (self.name.clone(), self.request.clone(), now().as_secs() as i64);
        tx.put_key(&KeyRow { name, request, operation, time, result: to_json(receipt) })
    }

    /// Excerpts are content, so they are kept where a purge erases them.
    pub(crate) fn put_with_excerpts(
        &self,
        tx: &dyn JournalRows,
        operation: &Operation,
        receipt: &Receipt,
    ) -> Result<()> {
        if operation.record.diff.is_some() {
            let excerpts: Vec<_> = receipt.entries.iter().map(|entry| &entry.excerpts).collect();
            streams::put(tx, operation.number, EXCERPTS, 0, to_json(&excerpts).as_bytes())?;
        }
        self.put(tx, Some(operation.number), receipt)
    }
}

impl Journal {
    /// The result of the first request with this key, if there was one.
    pub fn first_result(&self, key: &Key) -> Result<Option<Receipt>> {
        self.store.transact(Mode::Read, |tx| {
            let Some(row) = tx.key(&key.name)? else { return Ok(None) };
            if row.request != key.request {
                return Err(Cause::KeyReused.because(
                    "This `idempotency_key` was used for another request; give each \
                         change a key of its own.",
                ));
            }
            let mut receipt: Receipt = from_json(row.result.as_bytes())?;
            let excerpts =
                row.operation.map(|operation| streams::get(tx, operation, EXCERPTS)).transpose()?;
            let excerpts: Vec<Vec<Excerpt>> = excerpts
                .filter(|json| !json.is_empty())
                .map_or(Ok(Vec::new()), |json| from_json(&json))?;
            receipt
                .entries
                .iter_mut()
                .zip(excerpts)
                .for_each(|(entry, excerpts)| entry.excerpts = excerpts);
            Ok(Some(receipt))
        })
    }

    /// Keeps the result of a request that changed nothing.
    pub fn keep_result(&self, key: &Key, receipt: &Receipt) -> Result<()> {
        self.store.transact(Mode::Durable, |tx| key.put(tx, None, receipt))
    }
}
