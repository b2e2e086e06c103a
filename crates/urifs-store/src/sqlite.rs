//! The store's database on embedded SQLite: its file, format version, connections and transactions.

mod rows;

use std::{
    fs::{DirBuilder, File},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::PathBuf,
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use urifs_scheme::{Cause, Problem, Result};

use crate::{Database, Transaction};

/// Migration N takes a store from format N to N + 1. A released one is never changed.
const MIGRATIONS: &[&str] = &[include_str!("sqlite/1.sql")];
/// Marks the file as a urifs store: "urif".
const APPLICATION_ID: i32 = 0x7572_6966;
const IDLE_CONNECTIONS: usize = 2;

pub struct Sqlite {
    path: PathBuf,
    migrations: &'static [&'static str],
    idle: Mutex<Vec<Connection>>,
    /// SQLite's own wait for another writer polls, so this process's writers queue here.
    writer: Mutex<()>,
}

impl Sqlite {
    /// Nothing is opened or created until the first transaction.
    pub fn new(path: PathBuf) -> Self {
        Self { path, migrations: MIGRATIONS, idle: Mutex::default(), writer: Mutex::default() }
    }

    fn connect(&self) -> Result<Connection> {
        let unopenable =
            |error| Problem::io(format_args!("open the store {}", self.path.display()), error);
        if let Some(folder) = self.path.parent() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unopenable)?;
        }
        let private = || File::options().create(true).append(true).mode(0o600).clone();
        // Openers take turns, as SQLite does not wait when two of them switch a new file to WAL.
        let turn = private().open(self.path.with_extension("lock")).map_err(unopenable)?;
        turn.lock().map_err(unopenable)?;
        // Created here for its mode. An existing file is not opened: closing any descriptor of it
        // would drop the locks that this process's other connections hold.
        if !self.path.exists() {
            private().open(&self.path).map_err(unopenable)?;
        }
        let mut connection = Connection::open(&self.path).map_err(failure)?;
        connection.busy_timeout(Duration::from_secs(60)).map_err(failure)?;
        connection.set_prepared_statement_cache_capacity(32);
        let format = self.format(&connection)?;
        connection
            .execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
                            PRAGMA journal_size_limit = 8388608;",
            )
            .map_err(failure)?;
        if format < self.migrations.len() {
            self.migrate(&mut connection, format).map_err(failure)?;
        }
        Ok(connection)
    }

    /// The file's format version. Nothing is written to a file that this release cannot use.
    fn format(&self, connection: &Connection) -> Result<usize> {
        let facts = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                     FROM pragma_application_id, pragma_user_version";
        let (application, format, tables): (i32, u32, u32) =
            connection.query_row(facts, [], |row| row.try_into()).map_err(failure)?;
        let (path, known) = (self.path.display(), self.migrations.len());
        if application != APPLICATION_ID && tables > 0 {
            Err(Cause::Failed
                .because(format!("{path} is another program's database; move it away.")))
        } else if format as usize > known {
            Err(Cause::Failed.because(format!(
                "The store {path} has format {format}, and this urifs knows formats up \
                 to {known}; upgrade urifs."
            )))
        } else {
            Ok(format as usize)
        }
    }

    fn migrate(&self, connection: &mut Connection, from: usize) -> rusqlite::Result<()> {
        let tx = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        self.migrations[from..].iter().try_for_each(|migration| tx.execute_batch(migration))?;
        tx.pragma_update(None, "application_id", APPLICATION_ID)?;
        tx.pragma_update(None, "user_version", self.migrations.len() as u32)?;
        tx.commit()
    }
}

impl Database for Sqlite {
    fn transact(
        &self,
        writes: bool,
        work: &mut dyn FnMut(&dyn Transaction) -> Result<()>,
    ) -> Result<()> {
        let _turn = writes.then(|| self.writer.lock());
        let idle = self.idle.lock().pop();
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        let behavior =
            if writes { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
        let outcome =
            connection.transaction_with_behavior(behavior).map_err(failure).and_then(|tx| {
                work(&rows::Rows(&tx))?;
                tx.commit().map_err(failure)
            });
        let mut idle = self.idle.lock();
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(connection);
        }
        outcome
    }
}

fn failure(error: rusqlite::Error) -> Problem {
    let cause = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => Cause::NoSpace,
        _ => Cause::Failed,
    };
    cause.because(format!("The store failed: {error}."))
}

#[cfg(test)]
mod tests {
    use urifs_scheme::{Change, Entry, EntryPath};

    use super::*;
    use crate::{Space, Store};

    const SPACE: Space = Space { scheme: "note", authority: "default" };
    const WITH_A_SECOND: &[&str] = &[MIGRATIONS[0], "ALTER TABLE entries ADD COLUMN later TEXT"];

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
        create(&Store::new(Sqlite::new(path.clone())), "a").unwrap();

        let later = Store::new(Sqlite { migrations: WITH_A_SECOND, ..Sqlite::new(path.clone()) });
        let entry = later.entry(SPACE, &EntryPath::new("a")).unwrap().unwrap();
        assert_eq!(entry.channels[0].content.open().unwrap().range(0..99).unwrap(), "kept");
        drop(later);

        let before = std::fs::read(&path).unwrap();
        let refusal = create(&Store::new(Sqlite::new(path.clone())), "b").unwrap_err();
        assert!(refusal.detail.contains("has format 2"), "{refusal}");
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
