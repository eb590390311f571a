//! Reading the tables, and finding out whether they are whole.

use std::num::Wrapping;
use std::ops::ControlFlow;
use std::sync::Arc;

use crdplane_object::Str;
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Row};

use super::file::Format;
use super::rows::{first_row, last_row, revision_of, type_of};
use super::tally::{self, Sum};
use crate::encryption::Unsealed;
use crate::{Error, Key, Keyring, Object, Revision};

#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub(super) id: u32,
    pub(super) tally: Sum,
}

/// What a file holds, short of the objects.
#[derive(Default)]
pub(crate) struct Contents {
    pub revision: Revision,
    /// The id of a type that was empty at start-up is free again.
    pub types: HashMap<Str, Type>,
    pub(super) total: Sum,
    /// What its records are written with.
    pub(super) keyring: Keyring,
}

/// The sums as one write left them.
#[derive(Clone, Copy)]
struct Mark {
    revision: Revision,
    tally: Sum,
    sealed_total: i64,
}

impl Mark {
    /// From a revision, or a row's id, and the two sums.
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { revision: revision_of(row.get(0)?), tally: Wrapping(row.get(1)?), sealed_total: row.get(2)? })
    }

    fn or_later(self, other: Self) -> Self {
        if other.revision > self.revision { other } else { self }
    }
}

impl Contents {
    pub fn read(connection: &Connection, format: Format, keyring: &Keyring) -> Result<Self, Error> {
        let contents = match format {
            Format::First => Self::count(connection),
            Format::Current => Self::read_marks(connection),
        }?;
        Ok(Self { keyring: keyring.clone(), ..contents })
    }

    /// Reads one row of each type.
    fn read_marks(connection: &Connection) -> Result<Self, Error> {
        let mut latest = connection.query_row("SELECT revision, 0, total FROM state", [], Mark::read)?;
        let mut last_below =
            connection.prepare("SELECT id, tally, total FROM objects WHERE id <= ?1 ORDER BY id DESC")?;
        let mut select = connection.prepare("SELECT revision, tally, total, id, resource FROM types")?;
        let (mut contents, mut types) = (Self::default(), select.query([])?);
        while let Some(row) = types.next()? {
            let (mut mark, id, resource) = (Mark::read(row)?, row.get(3)?, row.get::<_, String>(4)?);
            let last = last_below.query_row([last_row(id)], |row| Ok((row.get(0)?, Mark::read(row)?))).optional()?;
            if let Some((_, of_row)) = last.filter(|&(row, _)| type_of(row) == id) {
                mark = mark.or_later(of_row);
                contents.add(resource.into(), Type { id, tally: mark.tally })?;
            }
            latest = latest.or_later(mark);
        }
        if tally::seal(contents.total, latest.revision) != latest.sealed_total {
            return Err(Error::Damaged("its rows are not those that were written".into()));
        }
        Ok(Self { revision: latest.revision, ..contents })
    }

    /// Format 1 has no sums, so everything is read, and checked as far as it can be.
    fn count(connection: &Connection) -> Result<Self, Error> {
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Error::Damaged(verdict.replace('\n', " ")));
        }
        let revision = revision_of(connection.query_row("SELECT revision FROM state", [], |row| row.get(0))?);
        let (mut contents, mut found) = (Self { revision, ..Self::default() }, 0);
        for (id, resource) in names(connection)? {
            let Loaded { objects, tally, .. } = read_type(connection, &resource, id, &Keyring::default())?;
            if let Some(last) = objects.last() {
                found += objects.len() as i64;
                contents.revision = contents.revision.max(last.revision());
                contents.add(resource, Type { id, tally })?;
            }
        }
        if found != connection.query_row("SELECT count(*) FROM objects", [], |row| row.get::<_, i64>(0))? {
            return Err(Error::Damaged("some rows have no type".into()));
        }
        Ok(contents)
    }

    fn add(&mut self, resource: Str, stored: Type) -> Result<(), Error> {
        self.total += stored.tally * tally::weight(&resource);
        match self.types.insert(resource, stored) {
            None => Ok(()),
            Some(_) => Err(Error::Damaged("it has a type twice".into())),
        }
    }
}

fn names(connection: &Connection) -> rusqlite::Result<Vec<(u32, Str)>> {
    let mut select = connection.prepare("SELECT id, resource FROM types")?;
    select.query_map([], |row| Ok((row.get(0)?, row.get_ref(1)?.as_str()?.into())))?.collect()
}

struct Found {
    row: i64,
    object: Arc<Object>,
    is_stale: bool,
}

/// The objects of one type.
#[derive(Default)]
pub(crate) struct Loaded {
    pub objects: Vec<Arc<Object>>,
    /// The rows that the keyring would now write differently.
    pub(super) stale: Vec<(i64, Arc<Object>)>,
    tally: Sum,
}

/// Gives `visit` each row of a type, or why it cannot be read.
fn scan(
    connection: &Connection,
    resource: &Str,
    type_id: u32,
    keyring: &Keyring,
    mut visit: impl FnMut(Result<Found, Error>) -> ControlFlow<Error>,
) -> Result<(), Error> {
    let columns = |row: &Row| -> rusqlite::Result<_> {
        let key = Key::new(resource.clone(), row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_str()?);
        let (id, unsealed) = (row.get(0)?, keyring.unseal(&key, row.get_ref(3)?.as_blob()?));
        Ok(unsealed.map(|Unsealed { record, is_stale }| Found {
            row: id,
            object: Arc::new(Object::new(key, record, revision_of(id))),
            is_stale,
        }))
    };
    let query = "SELECT id, namespace, name, record FROM objects WHERE id BETWEEN ?1 AND ?2";
    let mut select = connection.prepare_cached(query)?;
    let mut rows = select.query([first_row(type_id), last_row(type_id)])?;
    while let Some(row) = rows.next()? {
        if let ControlFlow::Break(error) = visit(columns(row).unwrap_or_else(|error| Err(error.into()))) {
            return Err(error);
        }
    }
    Ok(())
}

fn read_type(connection: &Connection, resource: &Str, type_id: u32, keyring: &Keyring) -> Result<Loaded, Error> {
    let mut loaded = Loaded::default();
    scan(connection, resource, type_id, keyring, |found| match found {
        Ok(Found { row, object, is_stale }) => {
            loaded.tally += tally::hash(row);
            loaded.stale.extend(is_stale.then(|| (row, object.clone())));
            loaded.objects.push(object);
            ControlFlow::Continue(())
        }
        Err(error) => ControlFlow::Break(error),
    })?;
    Ok(loaded)
}

/// All objects of a type, or an error.
pub(crate) fn load(connection: &Connection, resource: &Str, stored: Type, keyring: &Keyring) -> Result<Loaded, Error> {
    match read_type(connection, resource, stored.id, keyring)? {
        loaded if loaded.tally == stored.tally => Ok(loaded),
        _ => Err(Error::Damaged(format!("the rows of {resource} are not those that were written"))),
    }
}

/// The latest readable state of each object of a damaged file.
pub(crate) fn salvage(connection: &Connection, keyring: &Keyring) -> Result<Vec<Arc<Object>>, Error> {
    // Without this, SQLite refuses a file that is shorter than its header says.
    connection.execute_batch("PRAGMA writable_schema = ON")?;
    let mut objects = HashMap::default();
    for (id, resource) in names(connection)? {
        let scanned = scan(connection, &resource, id, keyring, |found| {
            if let Err(error @ Error::Undecryptable(_)) = found {
                return ControlFlow::Break(error);
            }
            objects.extend(found.map(|Found { object, .. }| (object.key().clone(), object)));
            ControlFlow::Continue(())
        });
        if let Err(error @ (Error::Unavailable(_) | Error::Undecryptable(_))) = scanned {
            return Err(error);
        }
    }
    Ok(objects.into_values().collect())
}
