//! The store's database on embedded SQLite: its connections and transactions.

mod journal;
mod opening;
mod rows;

use std::{path::PathBuf, sync::OnceLock};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use urifs_scheme::{Cause, Problem, Result};

use crate::{Database, Mode, Transaction};

/// Migration N takes a store from format N to N + 1. A released one is never changed.
const MIGRATIONS: &[&str] = &[include_str!("sqlite/1.sql"), include_str!("sqlite/2.sql")];
const IDLE_CONNECTIONS: usize = 2;

pub struct Sqlite {
    path: PathBuf,
    migrations: &'static [&'static str],
    idle: Mutex<Vec<Connection>>,
    /// SQLite's own wait for another writer polls, so this process's writers queue here.
    writer: Mutex<()>,
    /// This process has found the file sound.
    checked: OnceLock<()>,
}

impl Sqlite {
    /// Nothing is opened or created until the first transaction.
    pub fn new(path: PathBuf) -> Self {
        let (idle, writer, checked) = Default::default();
        Self { path, migrations: MIGRATIONS, idle, writer, checked }
    }

    fn with_connection<T>(
        &self,
        writes: bool,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let turn = writes.then(|| self.writer.lock());
        let idle = self.idle.lock().pop();
        let outcome = idle.map_or_else(|| self.connect(), Ok).and_then(|mut connection| {
            let outcome = work(&mut connection);
            let mut idle = self.idle.lock();
            if idle.len() < IDLE_CONNECTIONS {
                idle.push(connection);
            }
            outcome
        });
        // A large operation is many transactions, and others must get in between them.
        turn.into_iter().for_each(parking_lot::MutexGuard::unlock_fair);
        outcome.map_err(|problem| match problem.detail.strip_prefix(STORE) {
            Some(rest) => {
                problem.cause.because(format!("The store {} {rest}", self.path.display()))
            }
            None => problem,
        })
    }
}

impl Database for Sqlite {
    fn transact(
        &self,
        mode: Mode,
        work: &mut dyn FnMut(&dyn Transaction) -> Result<()>,
    ) -> Result<()> {
        let (setting, behavior) = match mode {
            Mode::Read => ("", TransactionBehavior::Deferred),
            Mode::Hasty => ("PRAGMA synchronous = NORMAL", TransactionBehavior::Immediate),
            Mode::Durable => ("PRAGMA synchronous = FULL", TransactionBehavior::Immediate),
        };
        self.with_connection(mode != Mode::Read, |connection| {
            connection.execute_batch(setting).map_err(failure)?;
            let tx = connection.transaction_with_behavior(behavior).map_err(failure)?;
            work(&rows::Rows(&tx))?;
            tx.commit().map_err(failure)
        })
    }

    fn may_be_in_use(&self) -> bool {
        // The last connection to close removes it.
        self.path.with_extension("db-wal").exists()
    }

    fn compact(&self, thoroughly: bool) -> Result<()> {
        let number = |connection: &Connection, sql| {
            connection.query_row(sql, [], |row| row.get::<_, i64>(0))
        };
        let shrink = |connection: &mut Connection| {
            let free = number(connection, "PRAGMA freelist_count")?;
            // Each step of this statement frees one page.
            connection
                .prepare("PRAGMA incremental_vacuum(2048)")?
                .query_map([], |_| Ok(()))?
                .try_for_each(|step| step)?;
            Ok(number(connection, "PRAGMA freelist_count")? < free)
        };
        while self.with_connection(true, |connection| shrink(connection).map_err(failure))? {}
        let empty_log = |connection: &mut Connection| {
            number(connection, "PRAGMA wal_checkpoint(TRUNCATE)").map_err(failure)
        };
        match thoroughly && self.with_connection(true, empty_log)? != 0 {
            true => Err(Cause::Failed.because(
                "Another program is reading the store, whose log still has a copy; try again.",
            )),
            false => Ok(()),
        }
    }

    fn close(&self) {
        self.idle.lock().clear();
    }
}

/// Stands for the file at the start of a problem, where its path is not at hand.
const STORE: &str = "The store file ";

fn damaged(how: &str) -> Problem {
    Cause::Failed.because(format!(
        "{STORE}is damaged ({how}), and is left as it is; restore it from a backup, or \
         move it away to start an empty one."
    ))
}

fn failure(error: rusqlite::Error) -> Problem {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(&error.to_string()),
        Some(ErrorCode::DiskFull) => {
            Cause::NoSpace.because(format!("{STORE}cannot grow, as its disk is full."))
        }
        _ => Cause::Failed.because(format!("{STORE}failed: {error}.")),
    }
}

#[cfg(test)]
mod tests {
    use urifs_scheme::{Change, Entry, EntryPath};

    use super::*;
    use crate::{Space, Store};

    const SPACE: Space = Space { scheme: "note", authority: "default" };
    const WITH_ONE_MORE: &[&str] =
        &[MIGRATIONS[0], MIGRATIONS[1], "ALTER TABLE entries ADD COLUMN later TEXT"];

    fn create(store: &Store, name: &str) -> Result<urifs_scheme::Applied> {
        store.apply(
            SPACE,
            &[Change::Create { path: EntryPath::new(name), entry: Entry::body("kept") }],
        )
    }

    #[test]
    fn an_older_store_is_migrated_whole_and_a_newer_one_is_refused_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let first = Sqlite { migrations: &MIGRATIONS[..1], ..Sqlite::new(path.clone()) };
        create(&Store::new(first), "a").unwrap();

        let later = Store::new(Sqlite { migrations: WITH_ONE_MORE, ..Sqlite::new(path.clone()) });
        let entry = later.entry(SPACE, &EntryPath::new("a")).unwrap().unwrap();
        assert_eq!(entry.channels[0].content.open().unwrap().range(0..99).unwrap(), "kept");
        drop(later);

        let before = std::fs::read(&path).unwrap();
        let refusal = create(&Store::new(Sqlite::new(path.clone())), "b").unwrap_err();
        assert!(refusal.detail.contains("has format 3"), "{refusal}");
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }

    #[test]
    fn equal_content_is_one_blob_that_goes_with_its_last_channel() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let store = Store::new(Sqlite::new(path.clone()));
        let blobs = || -> u32 {
            Connection::open(&path)
                .unwrap()
                .query_row("SELECT count(*) FROM blobs", [], |row| row.get(0))
                .unwrap()
        };
        let created =
            ["a", "b"].map(|name| (name, create(&store, name).unwrap().versions.remove(0)));
        for (name, expected) in created {
            assert_eq!(blobs(), 1);
            store
                .apply(
                    SPACE,
                    &[Change::Remove { path: EntryPath::new(name), expected, below: vec![] }],
                )
                .unwrap();
        }
        assert_eq!(blobs(), 0);
    }

    #[test]
    fn a_batch_with_one_wrong_version_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(Sqlite::new(folder.path().join("store.db")));
        create(&store, "a").unwrap();
        let changes = [
            Change::Create { path: EntryPath::new("b"), entry: Entry::body("new") },
            Change::Remove {
                path: EntryPath::new("a"),
                expected: Default::default(),
                below: vec![],
            },
        ];
        assert_eq!(store.apply(SPACE, &changes).unwrap_err().cause, Cause::Changed);
        let names: Vec<_> =
            store.children(SPACE, &EntryPath::top()).unwrap().into_iter().map(|c| c.name).collect();
        assert_eq!(names, [b"a"]);
    }
}
