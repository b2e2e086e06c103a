//! What leaves the journal: the old, the surplus, and content that the owner purges.

use std::time::Duration;

use urifs_api::Retention;
use urifs_scheme::Result;
use urifs_store::Mode;

use crate::{
    Journal, Operation, State,
    journal::load,
    operation::now,
    streams::{PIECE, STEPS, TAPE},
};

/// How many parts one transaction deletes, so that others get their turn.
const AT_ONCE: u32 = 8;
/// Keys outlast their operations by at least this much, however short the journal is.
const KEYS: Duration = Duration::from_secs(86_400);

impl Operation {
    /// Pruning reads the whole journal, so it follows only a large operation or one in many.
    pub fn calls_for_pruning(&self) -> bool {
        self.size >= PIECE as u64 || self.number % 256 == 0
    }

    fn drop_content(&mut self) {
        self.size -= self.record.diff.take().map_or(0, |diff| diff.end.min(self.size));
        self.record.note.get_or_insert("Its content was purged.".into());
        // A parser's warning may quote the text.
        self.record.entries.iter_mut().for_each(|entry| entry.warning = None);
        if self.state == State::Pending {
            self.state = State::Rejected;
        }
    }
}

impl Journal {
    fn delete_streams(&self, operation: i64, first: u32) -> Result<()> {
        while self.store.transact(Mode::Hasty, |tx| tx.delete_parts(operation, first, AT_ONCE))?
            == AT_ONCE as usize
        {}
        Ok(())
    }

    pub(crate) fn delete(&self, operation: i64) -> Result<()> {
        self.delete_streams(operation, TAPE)?;
        self.store.transact(Mode::Hasty, |tx| {
            tx.delete_parts(operation, STEPS, u32::MAX)?;
            tx.delete_operation(operation)
        })
    }

    /// A proposal stays for as long as it is pending.
    pub fn prune(&self, retention: Retention) -> Result<()> {
        let ago = |age: Duration| now().saturating_sub(age).as_secs() as i64;
        let (size, spared) = (
            retention.bytes.min(i64::MAX as u64) as i64,
            [State::Underway, State::Pending].map(State::name),
        );
        let surplus = self
            .store
            .transact(Mode::Read, |tx| tx.surplus_operations(ago(retention.age), size, spared))?;
        surplus.iter().try_for_each(|operation| self.delete(*operation))?;
        self.store
            .transact(Mode::Hasty, |tx| tx.delete_keys_before(ago(retention.age.max(KEYS))))?;
        if surplus.is_empty() { Ok(()) } else { self.store.database().compact(false) }
    }

    /// Erases the content of operations, from the store's files too. Who did what, and where, stays.
    pub fn purge(&self, operations: &mut [Operation]) -> Result<()> {
        for operation in operations {
            let purged = self.store.transact(Mode::Durable, |tx| {
                // It may have been undone, accepted or dropped since it was listed.
                let Some(mut now) = load(tx, &operation.id)? else { return Ok(None) };
                now.drop_content();
                tx.put_operation(&now.row()).map(|_| Some(now))
            })?;
            let Some(purged) = purged else { continue };
            *operation = purged;
            self.delete_streams(operation.number, TAPE)?;
        }
        self.store.database().compact(true)
    }
}
