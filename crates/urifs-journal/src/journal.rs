//! An operation's life in the store. Only its intent is synced: whatever comes after that can be
//! worked out again from the entries.

use std::collections::HashSet;

use urifs_api::Receipt;
use urifs_scheme::{Cause, Reader, Result};
use urifs_store::{JournalRows, Mode, Store};

use crate::{
    Key, Operation, State, Step, Tape,
    operation::{from_json, to_json},
    streams::{self, NOTES, Recording, STEPS, TAPE},
};

/// How many operations are read at a time.
const PAGE: u32 = 256;

pub struct Journal {
    pub(crate) store: Store,
}

pub(crate) fn load(tx: &dyn JournalRows, id: &str) -> Result<Option<Operation>> {
    tx.operation(id)?.map(Operation::of_row).transpose()
}

/// Tells what came before `operation` that it is now done or undone. An undo closes its operation, and
/// so opens whichever that one had closed, and so on back.
fn follow_through(tx: &dyn JournalRows, operation: &Operation) -> Result<()> {
    let (mut later, mut holds) = (operation.clone(), operation.state != State::Undone);
    while let Some(mut earlier) =
        later.record.follows.as_deref().map_or(Ok(None), |id| load(tx, id))?
    {
        match earlier.state {
            State::Pending => {
                (earlier.state, earlier.record.followed_by) = (State::Accepted, Some(later.id))
            }
            // A proposal stays accepted, and passes on what has become of its acceptance.
            State::Accepted | State::Rejected => {}
            _ => {
                earlier.state = if holds { State::Undone } else { State::Done };
                earlier.record.followed_by = holds.then_some(later.id);
                holds = !holds;
            }
        }
        tx.put_operation(&earlier.row())?;
        later = earlier;
    }
    Ok(())
}

impl Journal {
    pub fn new(store: Store) -> Self {
        Self { store }
    }

    /// Makes an operation durable, in the state that it has. A repeat of `key` then gets `receipt`.
    pub fn begin(
        &self,
        tape: &mut Tape,
        steps: &[Step],
        key: Option<(&Key, &Receipt)>,
    ) -> Result<()> {
        let steps = to_json(&steps);
        tape.operation.size =
            tape.length() + (steps.len() + tape.operation.row().record.len()) as u64;
        let row = tape.operation.row();
        tape.operation.number = self.store.transact(Mode::Durable, |tx| {
            let number = tx.put_operation(&row)?;
            streams::put(tx, number, TAPE, tape.written, &tape.rest)?;
            streams::put(tx, number, STEPS, 0, steps.as_bytes())?;
            if let Some((key, receipt)) = key {
                key.put(tx, Some(&Operation { number, ..tape.operation.clone() }), receipt)?;
            }
            Ok(number)
        })?;
        Ok(())
    }

    /// Stores the state that an operation has come to, with its record.
    pub fn settle(&self, operation: &Operation, key: Option<(&Key, &Receipt)>) -> Result<()> {
        // Nothing but the journal shows that a proposal was rejected.
        let mode = if operation.state == State::Rejected { Mode::Durable } else { Mode::Hasty };
        self.store.transact(mode, |tx| {
            tx.put_operation(&operation.row())?;
            tx.delete_parts(operation.number, NOTES, u32::MAX)?;
            match (operation.state, key) {
                (State::Done, Some((key, receipt))) => key.put(tx, Some(operation), receipt)?,
                (State::RolledBack | State::Interrupted, _) => {
                    tx.delete_keys_of(operation.number)?
                }
                _ => {}
            }
            match operation.state {
                State::Done | State::Undone | State::Accepted => follow_through(tx, operation),
                _ => Ok(()),
            }
        })
    }

    /// Drops an operation that has changed nothing.
    pub fn forget(&self, operation: &Operation) -> Result<()> {
        if operation.number == 0 {
            return Ok(());
        }
        self.store.transact(Mode::Hasty, |tx| tx.delete_keys_of(operation.number))?;
        self.delete(operation.number)
    }

    /// Keeps a handler's note, durably, until its operation is settled.
    pub fn note(&self, id: &str, bytes: &[u8]) -> Result<()> {
        self.store.transact(Mode::Durable, |tx| {
            let number = tx
                .operation(id)?
                .ok_or_else(|| Cause::Failed.because("No change is underway."))?
                .number;
            let stream = tx.last_stream(number)?.map_or(NOTES, |last| NOTES.max(last + 1));
            streams::put(tx, number, stream, 0, bytes)
        })
    }

    pub fn notes(&self, operation: &Operation) -> Result<Vec<Vec<u8>>> {
        self.store.transact(Mode::Read, |tx| {
            let last = tx.last_stream(operation.number)?.unwrap_or_default();
            (NOTES..=last).map(|stream| streams::get(tx, operation.number, stream)).collect()
        })
    }

    pub fn operation(&self, id: &str) -> Result<Option<Operation>> {
        self.store.transact(Mode::Read, |tx| load(tx, id))
    }

    /// An operation whose intent was never completed has none.
    pub fn steps(&self, operation: &Operation) -> Result<Vec<Step>> {
        let json =
            self.store.transact(Mode::Read, |tx| streams::get(tx, operation.number, STEPS))?;
        if json.is_empty() { Ok(Vec::new()) } else { from_json(&json) }
    }

    pub fn tape(&self, operation: &Operation) -> Reader {
        Recording::open(&self.store, operation)
    }

    /// All that are settled, the latest first.
    pub fn latest(&self) -> impl Iterator<Item = Result<Operation>> {
        let mut before = Some(i64::MAX);
        let pages = std::iter::from_fn(move || {
            let number = before.take()?;
            let page = self.store.transact(Mode::Read, |tx| tx.operations_before(number, PAGE));
            before = page.as_ref().ok().and_then(|rows| Some(rows.last()?.number));
            Some(page.map_or_else(
                |problem| vec![Err(problem)],
                |rows| rows.into_iter().map(Operation::of_row).collect(),
            ))
        });
        pages.flatten().filter(|operation| {
            !operation.as_ref().is_ok_and(|operation| operation.state == State::Underway)
        })
    }

    /// An operation with all that undo, redo, propose or accept it, which have the same content.
    pub fn family(&self, operation: &Operation) -> Result<Vec<Operation>> {
        let mut all = self.latest().collect::<Result<Vec<_>>>()?;
        let mut ids = HashSet::from([operation.id.clone()]);
        // Back to where it began, and then on through all that came of that.
        for operation in all.iter().chain(all.iter().rev()) {
            let pair = || operation.record.follows.iter().chain([&operation.id]);
            if pair().any(|id| ids.contains(id)) {
                ids.extend(pair().cloned());
            }
        }
        all.retain(|operation| ids.contains(&operation.id));
        Ok(all)
    }

    /// The earliest first.
    pub fn in_state(&self, state: State) -> Result<Vec<Operation>> {
        let rows = self.store.transact(Mode::Read, |tx| tx.operations_in(state.name()))?;
        rows.into_iter().map(Operation::of_row).collect()
    }
}
