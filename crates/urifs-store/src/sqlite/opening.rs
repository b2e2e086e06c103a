//! Opens the store's file: private, of a known format, and undamaged.

use std::{
    fs::{self, DirBuilder, File},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    time::Duration,
};

use rusqlite::{Connection, TransactionBehavior, config::DbConfig};
use urifs_scheme::{Cause, Problem, Result};

use super::{Sqlite, failure};
use crate::Database;

/// Marks the file as a urifs store: "urif".
const APPLICATION_ID: i32 = 0x7572_6966;
/// A store of up to this size is checked whole before a process first uses it. In a larger one,
/// damage is found where it is read.
const LARGEST_CHECKED: u64 = 16 << 20;

impl Sqlite {
    pub(super) fn connect(&self) -> Result<Connection> {
        let unopenable =
            |error| Problem::io(format_args!("open the store {}", self.path.display()), error);
        let folder = self.path.parent().unwrap_or(&self.path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unopenable)?;
        let private = || File::options().create(true).append(true).mode(0o600).clone();
        // Openers take turns, as SQLite does not wait when two of them switch a new file to WAL.
        let turn = private().open(self.path.with_extension("lock")).map_err(unopenable)?;
        turn.lock().map_err(unopenable)?;
        // Created here for its mode. An existing file is not opened: closing any descriptor of it
        // would drop the locks that this process's other connections hold.
        match fs::metadata(&self.path).map(|file| file.len()) {
            Err(_) => drop(private().open(&self.path).map_err(unopenable)?),
            // SQLite would take either for a new database, and erase the log.
            Ok(size) if size == 1 || size == 0 && self.may_be_in_use() => {
                return Err(super::damaged("it has been cut short"));
            }
            Ok(_) => {}
        }
        let mut connection = Connection::open(&self.path).map_err(failure)?;
        let format = self.examine(&connection)?;
        for (path, mode) in [(folder, 0o700), (&self.path, 0o600)] {
            if fs::metadata(path).is_ok_and(|found| found.permissions().mode() & 0o077 != 0) {
                fs::set_permissions(path, PermissionsExt::from_mode(mode)).map_err(unopenable)?;
            }
        }
        self.set_up(&mut connection, format).map_err(failure)?;
        Ok(connection)
    }

    /// The file's format version. Nothing is written to a file that this release cannot use.
    fn examine(&self, connection: &Connection) -> Result<usize> {
        connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            .map_err(failure)?;
        connection.busy_timeout(Duration::from_secs(60)).map_err(failure)?;
        let facts = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                     FROM pragma_application_id, pragma_user_version";
        let (application, format, tables): (i32, u32, u32) =
            connection.query_row(facts, [], |row| row.try_into()).map_err(failure)?;
        let (path, known) = (self.path.display(), self.migrations.len());
        if application != APPLICATION_ID && tables > 0 {
            return Err(Cause::Failed
                .because(format!("{path} is another program's database; move it away.")));
        } else if format as usize > known {
            return Err(Cause::Failed.because(format!(
                "The store {path} is from a newer urifs: it has format {format}, and this one \
                 knows formats up to {known}; upgrade urifs."
            )));
        }
        let is_small = || fs::metadata(&self.path).is_ok_and(|file| file.len() <= LARGEST_CHECKED);
        if self.checked.get().is_none() && is_small() {
            let verdict: String = connection
                .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
                .map_err(failure)?;
            if verdict != "ok" {
                return Err(super::damaged(verdict.lines().next_back().unwrap_or_default()));
            }
        }
        self.checked.get_or_init(|| ());
        Ok(format as usize)
    }

    fn set_up(&self, connection: &mut Connection, format: usize) -> rusqlite::Result<()> {
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        connection.set_prepared_statement_cache_capacity(48);
        if format == 0 {
            connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
        }
        // With `secure_delete`, what has been purged is in no free page either.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
             PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY;",
        )?;
        if format < self.migrations.len() {
            let tx = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            self.migrations[format..]
                .iter()
                .try_for_each(|migration| tx.execute_batch(migration))?;
            tx.pragma_update(None, "application_id", APPLICATION_ID)?;
            tx.pragma_update(None, "user_version", self.migrations.len() as u32)?;
            tx.commit()?;
        }
        Ok(())
    }
}
