//! The tables, and writing to them.
//!
//! An object's row id is its type's id above its revision. So a type is one range of rows, every write appends to that
//! range, and no index has to be kept. Each row has the [sums](super::tally) as they were once it was written. A
//! deletion leaves them in `types` instead, and a new file in `state`.

use crdplane_object::Str;
use rusqlite::{Connection, ffi, params};

use super::contents::{Contents, Type};
use super::tally::{self, Sum};
use crate::{FORMAT, Object, Revision};

pub(super) const SCHEMA: &str = "
    CREATE TABLE state (revision INTEGER NOT NULL, total INTEGER NOT NULL DEFAULT 0);
    INSERT INTO state (revision) VALUES (0);
    CREATE TABLE types (id INTEGER PRIMARY KEY, resource TEXT NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0, tally INTEGER NOT NULL DEFAULT 0, total INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE objects (id INTEGER PRIMARY KEY, namespace TEXT NOT NULL, name TEXT NOT NULL, record BLOB NOT NULL,
        tally INTEGER NOT NULL DEFAULT 0, total INTEGER NOT NULL DEFAULT 0);";

const REVISION_BITS: u32 = 45;
const LAST_REVISION: i64 = (1 << REVISION_BITS) - 1;
const TYPE_IDS: u32 = 1 << (63 - REVISION_BITS);

pub(super) fn first_row(type_id: u32) -> i64 {
    i64::from(type_id) << REVISION_BITS
}

pub(super) fn last_row(type_id: u32) -> i64 {
    first_row(type_id) | LAST_REVISION
}

pub(super) const fn type_of(row: i64) -> u32 {
    (row >> REVISION_BITS) as u32
}

pub(super) const fn revision_of(row: i64) -> Revision {
    (row & LAST_REVISION).unsigned_abs()
}

fn fault(code: i32, reason: String) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), Some(reason))
}

fn exhausted(what: &str) -> rusqlite::Error {
    fault(ffi::SQLITE_FULL, format!("the format has no more {what}"))
}

fn column(revision: Revision) -> rusqlite::Result<i64> {
    i64::try_from(revision).ok().filter(|&revision| revision <= LAST_REVISION).ok_or_else(|| exhausted("revisions"))
}

/// Adds the sums to a file of format 1, in one transaction. No object's row is rewritten.
pub(super) fn upgrade(connection: &Connection, contents: &mut Contents) -> rusqlite::Result<()> {
    let added = [("state", "total"), ("types", "revision"), ("types", "tally"), ("types", "total")];
    connection.execute_batch(&format!("BEGIN; PRAGMA user_version = {FORMAT}"))?;
    for (table, name) in added.into_iter().chain([("objects", "tally"), ("objects", "total")]) {
        connection.execute_batch(&format!("ALTER TABLE {table} ADD {name} INTEGER NOT NULL DEFAULT 0"))?;
    }
    let (revision, resources) = (contents.revision, Vec::from_iter(contents.types.keys().cloned()));
    let mut rows = Rows::new(connection, contents)?;
    resources.iter().try_for_each(|resource| rows.mark_type(resource, revision))?;
    rows.mark_file(revision)?;
    // With the checkpoint, the file itself names its format.
    connection.execute_batch("COMMIT; PRAGMA wal_checkpoint")
}

/// Writes rows inside a transaction, in the order of their revisions, and keeps the sums.
pub(crate) struct Rows<'a> {
    connection: &'a Connection,
    insert: rusqlite::CachedStatement<'a>,
    delete: rusqlite::CachedStatement<'a>,
    contents: &'a mut Contents,
    /// What a rollback has to put back. A type that this transaction added was `None`.
    earlier_types: Vec<(Str, Option<Type>)>,
    earlier_total: Sum,
    sealed: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn new(connection: &'a Connection, contents: &'a mut Contents) -> rusqlite::Result<Self> {
        let insert = connection.prepare_cached("INSERT OR FAIL INTO objects VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?;
        let delete = connection.prepare_cached("DELETE FROM objects WHERE id = ?1")?;
        let earlier_total = contents.total;
        Ok(Self { connection, insert, delete, contents, earlier_types: Vec::new(), earlier_total, sealed: Vec::new() })
    }

    fn type_named(&mut self, resource: &Str) -> rusqlite::Result<Type> {
        self.contents.types.get(resource).copied().map_or_else(|| self.add_type(resource), Ok)
    }

    fn add_type(&mut self, resource: &Str) -> rusqlite::Result<Type> {
        // Of the first n + 1 ids, one is free.
        let mut used = vec![false; self.contents.types.len() + 1];
        for stored in self.contents.types.values() {
            if let Some(used) = used.get_mut(stored.id as usize) {
                *used = true;
            }
        }
        let id = (0..TYPE_IDS).zip(used).find(|(_, used)| !used).ok_or_else(|| exhausted("types"))?.0;
        let mut insert =
            self.connection.prepare_cached("INSERT OR REPLACE INTO types (id, resource) VALUES (?1, ?2)")?;
        insert.execute(params![id, resource.as_str()])?;
        let added = Type { id, tally: Sum::default() };
        self.set_type(resource, added);
        Ok(added)
    }

    fn set_type(&mut self, resource: &Str, stored: Type) {
        let earlier = self.contents.types.insert(resource.clone(), stored);
        if self.earlier_types.last().is_none_or(|(last, _)| last != resource) {
            self.earlier_types.push((resource.clone(), earlier));
        }
    }

    /// Counts the object's row in or out, by the `sign`. Returns the row's id and the type's new tally.
    fn count(&mut self, object: &Object, sign: i64) -> rusqlite::Result<(i64, Sum)> {
        let resource = &object.key().resource;
        let mut stored = self.type_named(resource)?;
        let row = first_row(stored.id) | column(object.revision())?;
        let difference = tally::hash(row) * std::num::Wrapping(sign);
        stored.tally += difference;
        self.set_type(resource, stored);
        self.contents.total += difference * tally::weight(resource);
        Ok((row, stored.tally))
    }

    pub fn insert(&mut self, object: &Object) -> rusqlite::Result<()> {
        let ((row, tally), key) = (self.count(object, 1)?, object.key());
        let total = tally::seal(self.contents.total, object.revision());
        let sealed = self.contents.keyring.seal(object, &mut self.sealed);
        sealed.map_err(|error| fault(ffi::SQLITE_IOERR, error.to_string()))?;
        self.insert.execute(params![row, key.namespace.as_str(), key.name.as_str(), self.sealed, tally.0, total])?;
        Ok(())
    }

    pub fn delete(&mut self, object: &Object) -> rusqlite::Result<()> {
        let (row, _) = self.count(object, -1)?;
        match self.delete.execute([row])? {
            1 => Ok(()),
            _ => Err(fault(ffi::SQLITE_CORRUPT, format!("the row of {} is missing", object.key()))),
        }
    }

    /// Stores the sums of a type whose latest change, at `revision`, left no row.
    pub fn mark_type(&mut self, resource: &Str, revision: Revision) -> rusqlite::Result<()> {
        let (Type { id, tally }, total) = (self.type_named(resource)?, tally::seal(self.contents.total, revision));
        let update = "UPDATE types SET revision = ?2, tally = ?3, total = ?4 WHERE id = ?1";
        self.connection.prepare_cached(update)?.execute(params![id, column(revision)?, tally.0, total]).map(drop)
    }

    /// Stores the total of a file that is complete at `revision`, which no row may exceed.
    pub fn mark_file(&mut self, revision: Revision) -> rusqlite::Result<()> {
        let values = [column(revision)?, tally::seal(self.contents.total, revision)];
        self.connection.execute("UPDATE state SET revision = ?1, total = ?2", values).map(drop)
    }

    /// Forgets what a failed transaction did.
    pub fn undo(self) {
        self.contents.total = self.earlier_total;
        for (resource, earlier) in self.earlier_types.into_iter().rev() {
            match earlier {
                Some(stored) => self.contents.types.insert(resource, stored),
                None => self.contents.types.remove(&resource),
            };
        }
    }
}
