//! The SQL behind each call of [`JournalRows`].

use rusqlite::{Row, params};
use urifs_scheme::Result;

use super::rows::Rows;
use crate::{JournalRows, KeyRow, OperationRow};

fn operation(row: &Row) -> rusqlite::Result<OperationRow> {
    Ok(OperationRow {
        number: row.get(0)?,
        id: row.get(1)?,
        time: row.get(2)?,
        state: row.get(3)?,
        size: row.get(4)?,
        record: row.get(5)?,
    })
}

impl JournalRows for Rows<'_> {
    fn put_operation(&self, row: &OperationRow) -> Result<i64> {
        let sql = "INSERT INTO operations VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (number) DO UPDATE SET state = ?4, size = ?5, record = ?6
                   RETURNING number";
        self.one(sql, params![row.number, row.id, row.time, row.state, row.size, row.record])
    }

    fn operation(&self, id: &str) -> Result<Option<OperationRow>> {
        Ok(self.all("SELECT * FROM operations WHERE id = ?", [id], operation)?.pop())
    }

    fn operations_before(&self, number: i64, most: u32) -> Result<Vec<OperationRow>> {
        let sql = "SELECT * FROM operations WHERE number < ? ORDER BY number DESC LIMIT ?";
        self.all(sql, params![number, most], operation)
    }

    fn operations_in(&self, state: &str) -> Result<Vec<OperationRow>> {
        let sql = "SELECT * FROM operations WHERE state <> 'done' AND state = ? ORDER BY number";
        self.all(sql, [state], operation)
    }

    fn surplus_operations(&self, time: i64, size: i64, spared: [&str; 2]) -> Result<Vec<i64>> {
        let sql = "SELECT number FROM (
                       SELECT number, time, sum(size) OVER (ORDER BY number DESC) - size AS later
                       FROM operations WHERE state NOT IN (?3, ?4))
                   WHERE time < ?1 OR later > ?2 ORDER BY number";
        self.all(sql, params![time, size, spared[0], spared[1]], |row| row.get(0))
    }

    fn delete_operation(&self, number: i64) -> Result<()> {
        self.execute("DELETE FROM operations WHERE number = ?", [number])
    }

    fn put_part(&self, operation: i64, stream: u32, piece: u32, bytes: &[u8]) -> Result<()> {
        self.execute(
            "INSERT INTO parts VALUES (?, ?, ?, ?)",
            params![operation, stream, piece, bytes],
        )
    }

    fn part(&self, operation: i64, stream: u32, piece: u32) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM parts WHERE operation = ? AND stream = ? AND piece = ?";
        Ok(self.all(sql, params![operation, stream, piece], |row| row.get(0))?.pop())
    }

    fn last_stream(&self, operation: i64) -> Result<Option<u32>> {
        self.one("SELECT max(stream) FROM parts WHERE operation = ?", [operation])
    }

    fn delete_parts(&self, operation: i64, first_stream: u32, most: u32) -> Result<usize> {
        let sql = "DELETE FROM parts WHERE rowid IN
                       (SELECT rowid FROM parts WHERE operation = ? AND stream >= ? LIMIT ?)
                   RETURNING 1";
        self.all(sql, params![operation, first_stream, most], |_| Ok(())).map(|rows| rows.len())
    }

    fn key(&self, name: &str) -> Result<Option<KeyRow>> {
        let read = |row: &Row| {
            let (name, request, operation, time, result) = row.try_into()?;
            Ok(KeyRow { name, request, operation, time, result })
        };
        Ok(self.all("SELECT * FROM keys WHERE name = ?", [name], read)?.pop())
    }

    fn put_key(&self, row: &KeyRow) -> Result<()> {
        let values = params![row.name, row.request, row.operation, row.time, row.result];
        self.execute("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?)", values)
    }

    fn delete_keys_of(&self, operation: i64) -> Result<()> {
        self.execute("DELETE FROM keys WHERE operation = ?", [operation])
    }

    fn delete_keys_before(&self, time: i64) -> Result<()> {
        self.execute("DELETE FROM keys WHERE time < ?", [time])
    }
}
