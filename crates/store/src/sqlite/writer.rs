//! Group commit: whatever queued during one sync goes into the next transaction.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::file::failure;
use super::queue::Queue;
use super::rows::{Contents, Rows};
use crate::cache::Cache;
use crate::{Change, CommitError, Durability, Error, Key, Object, Op, Record, Write};

/// A transaction takes no further write once it has this many, or this many bytes.
const BATCH_WRITES: usize = 1024;
const BATCH_BYTES: usize = 4 << 20;

/// The writer waits for clients only once this many batches were shared. After a mere burst, nobody comes back.
const CROWDED: u8 = 4;

type Reply = oneshot::Sender<Result<Arc<Object>, CommitError>>;

pub(super) enum Job {
    /// With the record that at once replaces what it writes, if any.
    Commit(Write, Option<Record>, Reply),
    Probe(oneshot::Sender<Result<(), Error>>),
    Close(oneshot::Sender<()>),
}

#[derive(Default)]
struct Batch {
    changes: Vec<Arc<Change>>,
    /// The position in `changes` of the latest change to each key.
    latest: HashMap<Key, usize>,
    /// Refusals wait for the sync too, since they may rest on an earlier write of the batch.
    replies: Vec<(Reply, Result<Arc<Object>, CommitError>)>,
    bytes: usize,
}

pub(super) struct Writer {
    connection: Connection,
    /// Released after the connection is closed.
    _lock: File,
    contents: Contents,
    cache: Arc<Cache>,
    failing: Arc<AtomicBool>,
    batch: Batch,
    /// Without syncs there is nothing to share.
    lingers: bool,
}

impl Writer {
    pub fn new(
        connection: Connection,
        lock: File,
        contents: Contents,
        cache: Arc<Cache>,
        failing: Arc<AtomicBool>,
        durability: Durability,
    ) -> Self {
        let lingers = durability == Durability::Synced;
        Self { connection, _lock: lock, contents, cache, failing, batch: Batch::default(), lingers }
    }

    /// Returns whoever asked it to close, by which time the file is released.
    pub fn run(mut self, queue: &Queue<Job>) -> oneshot::Sender<()> {
        let mut jobs = Vec::new();
        let (mut clients, mut crowding) = (0, 0_u8);
        loop {
            crowding = if clients > 1 { (crowding + 1).min(2 * CROWDED) } else { crowding.saturating_sub(1) };
            queue.take(&mut jobs, if crowding >= CROWDED { clients } else { 0 });
            clients = jobs.len();
            for job in jobs.drain(..) {
                match job {
                    Job::Commit(write, next, reply) => {
                        if let (Some(written), Some(next)) = (self.add(write, reply), next) {
                            self.add(
                                Write::update(written.key().clone(), written.revision(), next),
                                oneshot::channel().0,
                            );
                        }
                    }
                    Job::Probe(reply) => {
                        self.flush();
                        // A new revision makes it a real write.
                        self.contents.revision += 1;
                        let _ = reply.send(self.persist());
                    }
                    Job::Close(reply) => {
                        self.flush();
                        return reply;
                    }
                }
            }
            let stored = self.store();
            // Counted before the answers, or a client that is back quickly would count twice.
            clients = if self.lingers { clients + queue.len() } else { 0 };
            self.answer(&stored);
        }
    }

    fn add(&mut self, write: Write, reply: Reply) -> Option<Arc<Object>> {
        let Batch { changes, latest, replies, bytes } = &mut self.batch;
        if let Op::Put(record) = &write.op {
            *bytes += record.len();
        }
        let change = write.decide(self.contents.revision + 1, |key| match latest.get(key) {
            Some(&position) => Ok(changes[position].outcome().cloned()),
            None => self.cache.get(key),
        });
        let outcome = change.map(|change| {
            let object = change.object.clone();
            // A revision stays used if its transaction fails, because the log may hold it all the same.
            self.contents.revision = change.revision;
            latest.insert(object.key().clone(), changes.len());
            changes.push(change);
            object
        });
        let written = outcome.as_ref().ok().cloned();
        replies.push((reply, outcome));
        if replies.len() >= BATCH_WRITES || *bytes >= BATCH_BYTES {
            self.flush();
        }
        written
    }

    fn flush(&mut self) {
        let stored = self.store();
        self.answer(&stored);
    }

    fn store(&mut self) -> Result<(), Error> {
        if !self.batch.changes.is_empty() {
            self.persist()?;
            self.cache.publish(&self.batch.changes);
        }
        Ok(())
    }

    fn answer(&mut self, stored: &Result<(), Error>) {
        let Batch { changes, latest, replies, bytes } = &mut self.batch;
        for (reply, outcome) in replies.drain(..) {
            // The caller may have gone.
            let _ = reply.send(stored.clone().map_err(CommitError::from).and(outcome));
        }
        changes.clear();
        latest.clear();
        *bytes = 0;
    }

    fn persist(&mut self) -> Result<(), Error> {
        let stored = self.transact().map_err(failure);
        let was_failing = self.failing.swap(stored.is_err(), Ordering::Relaxed);
        match &stored {
            Err(error) if !was_failing => tracing::error!(%error, "writes are failing"),
            Ok(()) if was_failing => tracing::info!("writes succeed again"),
            _ => {}
        }
        if let Err(error @ Error::Damaged(_)) = &stored {
            self.cache.stop(error.clone());
        }
        stored
    }

    fn transact(&mut self) -> rusqlite::Result<()> {
        let run = |sql| self.connection.prepare_cached(sql)?.execute([]).map(drop);
        let (Batch { changes, latest, .. }, Contents { revision, types }) = (&self.batch, &mut self.contents);
        let mut rows = Rows::new(&self.connection, types)?;
        let stored = run("BEGIN").and_then(|()| {
            // What this batch both writes and replaces never gets a row.
            for (position, change) in changes.iter().enumerate() {
                let had_row = |previous: &&Arc<Object>| previous.revision() < changes[0].revision;
                let lasts = |object: &&Arc<Object>| latest.len() == changes.len() || latest[object.key()] == position;
                change.previous.iter().filter(had_row).try_for_each(|previous| rows.delete(previous))?;
                change.outcome().into_iter().filter(lasts).try_for_each(|object| rows.insert(object))?;
            }
            if changes.last().and_then(|change| change.outcome()).is_none() {
                rows.set_revision(*revision)?;
            }
            run("COMMIT")
        });
        if stored.is_err() {
            let added = std::mem::take(&mut rows.added);
            drop(rows);
            types.retain(|resource, _| !added.contains(resource));
            // It fails if SQLite has rolled back by itself.
            let _ = run("ROLLBACK");
        }
        stored
    }
}
