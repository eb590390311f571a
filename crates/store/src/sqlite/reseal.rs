//! Brings a file into the form that the keyring prescribes, and leaves no trace of the earlier one.
//!
//! A file that has ever had a keyring has the table `encryption`, with the fingerprint of the one that it is in step
//! with. So a start with the same keys reads no record, and one with a wrong key is refused before anything is served.

use rusqlite::{Connection, OptionalExtension, params};

use super::contents::{self, Contents};
use crate::Error;

/// In step with no keyring, so that the next start takes the work up again.
const UNFINISHED: &[u8] = b"unfinished";

fn recorded(connection: &Connection) -> rusqlite::Result<Vec<u8>> {
    let has_table = "SELECT 1 FROM sqlite_schema WHERE name = 'encryption'";
    if connection.query_row(has_table, [], |_| Ok(())).optional()?.is_none() {
        return Ok(Vec::new());
    }
    connection.query_row("SELECT fingerprint FROM encryption", [], |row| row.get(0))
}

pub(super) fn record(connection: &Connection, fingerprint: &[u8]) -> rusqlite::Result<()> {
    connection.execute_batch("CREATE TABLE IF NOT EXISTS encryption (id INTEGER PRIMARY KEY, fingerprint BLOB)")?;
    connection.execute("REPLACE INTO encryption VALUES (0, ?1)", [fingerprint]).map(drop)
}

/// Rows keep their ids, so objects keep their revisions. If one cannot be read, nothing is changed.
pub(super) fn bring_in_step(connection: &Connection, contents: &Contents) -> Result<(), Error> {
    let (keyring, fingerprint) = (&contents.keyring, contents.keyring.fingerprint());
    if recorded(connection)? == fingerprint {
        return Ok(());
    }
    let (transaction, mut sealed, mut count) = (connection.unchecked_transaction()?, Vec::new(), 0);
    for (resource, &stored) in &contents.types {
        let stale = contents::load(connection, resource, stored, keyring)?.stale;
        count += stale.len();
        for (id, object) in stale {
            keyring.seal(&object, &mut sealed)?;
            connection.prepare_cached("UPDATE objects SET record = ?2 WHERE id = ?1")?.execute(params![id, sealed])?;
        }
    }
    record(connection, UNFINISHED)?;
    transaction.commit()?;

    // Free pages and the log still hold what was replaced or deleted.
    connection.execute_batch("VACUUM")?;
    if connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))? {
        return Err(Error::Unavailable("another program reads the store, so its old content cannot be erased".into()));
    }
    record(connection, &fingerprint)?;
    tracing::info!(objects = count, "rewrote the store for the encryption configuration");
    Ok(())
}
