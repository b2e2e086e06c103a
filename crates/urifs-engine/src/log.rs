//! The journal as one caller may see it, and the owner's purge of it.

use std::io;

use urifs_api::{Address, Author, Log, LogRequest, Logged, PurgeRequest, ReceiptEntry};
use urifs_journal::{Operation, State, Step, Stretch};
use urifs_policy::Follow;
use urifs_scheme::{
    Access, Authority, Cause, Channel, Child, Content, Entry, Problem, Reader, Result, Version,
};

use crate::Session;

const ROWS: usize = 20;

impl Session {
    fn may_read(&self, address: &Address) -> bool {
        // Nothing says any more whether models saw a scheme that has been removed.
        let Ok(target) = self.recorded(address) else { return !self.caller().is_model() };
        self.check(&target, Access::Read).is_ok()
            && (target.manifest().authority != Authority::Notebook
                || self.policy.notebook(&address.authority).is_ok())
    }

    /// A confined caller sees an operation only if it may read every URI in it.
    pub(crate) fn sees_operation(&self, operation: &Operation) -> Result<bool> {
        Ok(!self.caller().is_confined()
            || operation.named().all(|address| self.may_read(address))
                && self
                    .engine
                    .journal
                    .steps(operation)?
                    .iter()
                    .flat_map(Step::addresses)
                    .all(|address| self.may_read(&address)))
    }

    fn seen_operation(&self, id: &str) -> Result<Option<Operation>> {
        let found = self
            .engine
            .journal
            .operation(id)?
            .filter(|operation| operation.state != State::Underway);
        found
            .map_or(Ok(None), |operation| Ok(self.sees_operation(&operation)?.then_some(operation)))
    }

    /// By its id, or by the URI that shows it.
    pub(crate) fn operation(&self, op: &str) -> Result<Operation> {
        let id = op.split('#').next().and_then(|uri| uri.rsplit('/').next()).unwrap_or_default();
        self.seen_operation(id)?.ok_or_else(|| {
            Cause::NoEntry.because(format!(
                "There is no operation `{id:.60}` that this caller may see; FIND on log:/// \
                 lists them."
            ))
        })
    }

    /// Those that the caller sees, the latest first. With `uri`, those that touched it or what it holds.
    fn operations(&self, uri: Option<&str>) -> Result<impl Iterator<Item = Result<Operation>>> {
        let spelling = uri.map(|uri| self.spell(uri)).transpose()?;
        let places = spelling.iter().flat_map(|spelling| {
            [Follow::NotLast, Follow::All].map(|follow| self.resolve(spelling, follow))
        });
        let places: Vec<_> =
            places.map(|place| place.map(|place| place.real)).collect::<Result<_>>()?;
        let is_wanted = move |operation: &Operation| {
            let is_inside = |address: &Address| places.iter().any(|place| place.holds(address));
            let may_be_inside =
                operation.named().any(|named| places.iter().any(|place| named.holds(place)));
            let touches = places.is_empty()
                || operation.named().any(is_inside)
                || may_be_inside
                    && self.engine.journal.steps(operation)?.iter().any(|step| is_inside(&step.at));
            Ok(touches && self.sees_operation(operation)?)
        };
        let wanted = move |operation: Operation| {
            is_wanted(&operation).map(|is_wanted| is_wanted.then_some(operation))
        };
        Ok(self
            .engine
            .journal
            .latest()
            .filter_map(move |operation| operation.and_then(&wanted).transpose()))
    }

    fn diff(&self, operation: &Operation) -> Reader {
        Reader::new(Stretch(
            self.engine.journal.tape(operation),
            operation.record.diff.clone().unwrap_or_default(),
        ))
    }

    pub(crate) fn log(&self, request: &LogRequest) -> Result<Log> {
        if self.caller().is_model() {
            return Err(Cause::Unsupported
                .because("A model reads the journal with READ and FIND, at log:///."));
        }
        let most = request.limit.unwrap_or(if request.proposals { usize::MAX } else { ROWS });
        let is_wanted =
            |operation: &Operation| !request.proposals || operation.state == State::Pending;
        let mut operations = match &request.op {
            Some(op) => vec![self.operation(op)?],
            None => {
                let all = self
                    .operations(request.uri.as_deref())?
                    .filter(|operation| operation.as_ref().map_or(true, is_wanted));
                all.take(most.saturating_add(1)).collect::<Result<_>>()?
            }
        };
        let more = operations.len() > most;
        operations.truncate(most);
        let row = |operation: &Operation| {
            let diff = request.diff.then(|| self.diff(operation).range(0..u64::MAX)).transpose()?;
            Ok(Logged {
                diff: diff.map(|diff| String::from_utf8_lossy(&diff).into()),
                ..logged(operation)
            })
        };
        let rows = operations
            .iter()
            .map(row)
            .collect::<io::Result<_>>()
            .map_err(|error| Problem::io("read the journal", error))?;
        Ok(Log { status: 200, rows, more })
    }

    pub(crate) fn purge(&self, request: &PurgeRequest) -> Result<Log> {
        if self.caller().is_confined() {
            return Err(Cause::NeedsApproval.because(
                "Only the owner purges the journal, with `urifs log purge` and no root.",
            ));
        }
        let mut operations = match (&request.op, &request.uri) {
            (Some(op), None) => self.engine.journal.family(&self.operation(op)?)?,
            (None, Some(uri)) => self.operations(Some(uri))?.collect::<Result<_>>()?,
            _ => return Err(Cause::BadRequest.because("Give either `op` or `uri`.")),
        };
        self.engine.journal.purge(&mut operations).map(|()| rows_of(&operations))
    }

    /// The entries of the scheme that serves the journal.
    pub(crate) fn journal_entries(&self, op: Option<&str>) -> Result<Vec<Child>> {
        let child = |operation: Operation| {
            let row = logged(&operation);
            let first = row.entries.first().map(|entry| self.name(&entry.uri)).unwrap_or_default();
            let others = if row.entries.len() > 1 {
                format!(" and {} more", row.entries.len() - 1)
            } else {
                String::new()
            };
            let body = serde_json::to_string_pretty(&row).unwrap_or_default() + "\n";
            let entry = Entry {
                summary: Some(format!(
                    "{} {} {first}{others}: {}",
                    row.time,
                    row.operation.name(),
                    row.state
                )),
                version: Version(blake3::hash(body.as_bytes()).to_hex().to_string()),
                channels: vec![
                    Channel::new("body", body),
                    Channel::new("diff", Content::Open(self.diff(&operation))),
                ],
                ..Entry::default()
            };
            Child::new(operation.id, entry)
        };
        match op {
            Some(op) => Ok(self.seen_operation(op)?.into_iter().map(child).collect()),
            None => self.operations(None)?.map(|operation| operation.map(child)).collect(),
        }
    }
}

pub(crate) fn rows_of(operations: &[Operation]) -> Log {
    Log { status: 200, rows: operations.iter().map(logged).collect(), more: false }
}

fn logged(Operation { id, time, state, record, .. }: &Operation) -> Logged {
    let masked = |entry: &ReceiptEntry| ReceiptEntry { uri: entry.uri.masked(), ..entry.clone() };
    Logged {
        op: id.clone(),
        time: jiff::Timestamp::from_second(*time).unwrap_or_default().to_string(),
        operation: record.operation,
        state: state.name(),
        caller: Author {
            tier: record.caller.tier,
            pid: record.caller.pid,
            name: record.caller.author.clone(),
        },
        from: record.from.as_ref().map(Address::masked),
        entries: record.entries.iter().map(masked).collect(),
        follows: record.follows.clone(),
        followed_by: record.followed_by.clone(),
        kept: record.diff.is_some(),
        note: record.note.clone(),
        diff: None,
    }
}
