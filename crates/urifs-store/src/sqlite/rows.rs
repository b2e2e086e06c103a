//! The SQL behind each call of a [`Transaction`].

use rusqlite::{Connection, Params, Row, params};
use urifs_scheme::Result;

use super::failure;
use crate::{BlobId, ChannelRow, EntryId, EntryRow, Transaction};

pub(super) struct Rows<'a>(pub &'a Connection);

impl Rows<'_> {
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.0
            .prepare_cached(sql)
            .and_then(|mut statement| statement.execute(params))
            .map(drop)
            .map_err(failure)
    }

    pub fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.0
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_map(params, read)?.collect())
            .map_err(failure)
    }

    pub fn one<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        let value = self.all(sql, params, |row| row.get(0))?.pop();
        value.ok_or_else(|| super::damaged("a row that it needs is missing"))
    }
}

fn entry(row: &Row) -> rusqlite::Result<EntryRow> {
    Ok(EntryRow {
        id: EntryId(row.get(0)?),
        name: row.get(1)?,
        is_folder: row.get(2)?,
        version: row.get(3)?,
    })
}

impl Transaction for Rows<'_> {
    fn next_version(&self) -> Result<i64> {
        self.one("UPDATE counter SET version = version + 1 RETURNING version", [])
    }

    fn authorities(&self, scheme: &str) -> Result<Vec<String>> {
        self.all("SELECT authority FROM authorities WHERE scheme = ?", [scheme], |row| row.get(0))
    }

    fn top(&self, scheme: &str, authority: &str) -> Result<Option<EntryRow>> {
        let sql = "SELECT id, name, is_folder, version FROM authorities JOIN entries ON id = top
                   WHERE scheme = ? AND authority = ?";
        Ok(self.all(sql, [scheme, authority], entry)?.pop())
    }

    fn insert_top(&self, scheme: &str, authority: &str, version: i64) -> Result<()> {
        let sql = "INSERT INTO entries (name, is_folder, version) VALUES (x'', 1, ?) RETURNING id";
        let top: i64 = self.one(sql, [version])?;
        self.execute("INSERT INTO authorities VALUES (?, ?, ?)", params![scheme, authority, top])
    }

    fn child(&self, parent: EntryId, name: &[u8]) -> Result<Option<EntryRow>> {
        let sql = "SELECT id, name, is_folder, version FROM entries WHERE parent = ? AND name = ?";
        Ok(self.all(sql, params![parent.0, name], entry)?.pop())
    }

    fn children(&self, parent: EntryId) -> Result<Vec<EntryRow>> {
        self.all(
            "SELECT id, name, is_folder, version FROM entries WHERE parent = ?",
            [parent.0],
            entry,
        )
    }

    fn insert(
        &self,
        parent: EntryId,
        name: &[u8],
        is_folder: bool,
        version: i64,
    ) -> Result<EntryId> {
        let sql = "INSERT INTO entries (parent, name, is_folder, version) VALUES (?, ?, ?, ?) \
             RETURNING id";
        self.one(sql, params![parent.0, name, is_folder, version]).map(EntryId)
    }

    fn rename(&self, entry: EntryId, parent: EntryId, name: &[u8]) -> Result<()> {
        self.execute(
            "UPDATE entries SET parent = ?, name = ? WHERE id = ?",
            params![parent.0, name, entry.0],
        )
    }

    fn set_version(&self, entry: EntryId, version: i64) -> Result<()> {
        self.execute("UPDATE entries SET version = ? WHERE id = ?", [version, entry.0])
    }

    fn delete(&self, entry: EntryId) -> Result<()> {
        self.execute("DELETE FROM entries WHERE id = ?", [entry.0])
    }

    fn channels(&self, entry: EntryId) -> Result<Vec<ChannelRow>> {
        self.all(
            "SELECT name, mimetype, blob FROM channels WHERE entry = ? ORDER BY name",
            [entry.0],
            |row| Ok(ChannelRow { name: row.get(0)?, mimetype: row.get(1)?, blob: row.get(2)? }),
        )
    }

    fn put_channel(&self, entry: EntryId, channel: &ChannelRow) -> Result<()> {
        let values = params![entry.0, channel.name, channel.mimetype, channel.blob];
        self.execute("INSERT OR REPLACE INTO channels VALUES (?, ?, ?, ?)", values)
    }

    fn blob(&self, id: &BlobId) -> Result<Vec<u8>> {
        self.one("SELECT bytes FROM blobs WHERE hash = ?", [id])
    }

    fn put_blob(&self, id: &BlobId, bytes: &[u8]) -> Result<()> {
        self.execute("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING", params![id, bytes])
    }

    fn release_blob(&self, id: &BlobId) -> Result<()> {
        let sql = "DELETE FROM blobs WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM channels WHERE \
             blob = ?1)";
        self.execute(sql, [id])
    }
}
