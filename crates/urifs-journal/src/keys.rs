//! Idempotency keys, each with the result of its first request.

use urifs_api::{Excerpt, Receipt, ReceiptEntry};
use urifs_scheme::{Cause, Result};
use urifs_store::{JournalRows, KeyRow, Mode};

use crate::{
    Journal, Operation, State,
    operation::{from_json, now, to_json},
    streams::{self, EXCERPTS},
};

/// The lines that an entry of a receipt shows, and its warning, which may quote the text. They are
/// content, so they are kept where a purge erases them.
type Quotes = (Vec<Excerpt>, Option<String>);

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
        operation: Option<&Operation>,
        receipt: &Receipt,
    ) -> Result<()> {
        let (name, request, time) =
            (self.name.clone(), self.request.clone(), now().as_secs() as i64);
        let mut plain = receipt.clone();
        if let Some(operation) = operation.filter(|operation| operation.record.diff.is_some()) {
            let take = |entry: &mut ReceiptEntry| -> Quotes {
                (std::mem::take(&mut entry.excerpts), entry.warning.take())
            };
            let quotes: Vec<_> = plain.entries.iter_mut().map(take).collect();
            if operation.state != State::Underway {
                streams::put(tx, operation.number, EXCERPTS, 0, to_json(&quotes).as_bytes())?;
            }
        }
        let operation = operation.map(|operation| operation.number);
        tx.put_key(&KeyRow { name, request, operation, time, result: to_json(&plain) })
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
            let json =
                row.operation.map(|operation| streams::get(tx, operation, EXCERPTS)).transpose()?;
            let quotes: Vec<Quotes> = json
                .filter(|json| !json.is_empty())
                .map_or(Ok(Vec::new()), |json| from_json(&json))?;
            for (entry, quotes) in receipt.entries.iter_mut().zip(quotes) {
                (entry.excerpts, entry.warning) = quotes;
            }
            Ok(Some(receipt))
        })
    }

    /// Keeps the result of a request that changed nothing.
    pub fn keep_result(&self, key: &Key, receipt: &Receipt) -> Result<()> {
        self.store.transact(Mode::Durable, |tx| key.put(tx, None, receipt))
    }
}
