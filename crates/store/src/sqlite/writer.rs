//! Group commit: whatever queued during one sync goes into the next transaction.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::advise;
use super::contents::Contents;
use super::file::{PAGE_BYTES, checkpoint_on_close};
use super::queue::Queue;
use super::receipt::Receipt;
use super::rows::Rows;
use crate::cache::Cache;
use crate::{Change, CommitError, Durability, Error, Key, Object, Op, Record, Write};

/// A transaction takes no further write once it has this many, or this many bytes.
const BATCH_WRITES: usize = 1024;
const BATCH_BYTES: usize = 4 << 20;

/// The writer waits for clients only once this many batches were shared. After a mere burst, nobody comes back.
const CROWDED: u8 = 4;

/// More pages than one write changes apart from those of its record: leaves that split, their parents, the free list.
const PAGES_A_WRITE: usize = 16;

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
    receipt: Receipt,
    /// Released after the connection is closed.
    _lock: File,
    contents: Contents,
    cache: Arc<Cache>,
    failing: Arc<AtomicBool>,
    /// The room that the largest failed transaction needed, which a probe has to find.
    room_wanted: usize,
    batch: Batch,
    /// Without syncs there is nothing to share.
    lingers: bool,
}

impl Writer {
    pub fn new(
        connection: Connection,
        receipt: Receipt,
        lock: File,
        contents: Contents,
        cache: Arc<Cache>,
        failing: Arc<AtomicBool>,
        durability: Durability,
    ) -> Self {
        let lingers = durability == Durability::Synced;
        Self {
            connection,
            receipt,
            _lock: lock,
            contents,
            cache,
            failing,
            room_wanted: 0,
            batch: Batch::default(),
            lingers,
        }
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
                        let _ = reply.send(self.probe());
                    }
                    Job::Close(reply) => {
                        self.flush();
                        // A damaged store stays as it is. If the call fails, the next start reads the log.
                        if self.cache.running().is_ok() {
                            let _ = checkpoint_on_close(&self.connection);
                        }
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
        if self.batch.changes.is_empty() {
            return Ok(());
        }
        let stored = self.transact().map_err(Error::from).and_then(|()| {
            let recorded = self.receipt.record(self.contents.revision);
            // The file has the changes, even if they cannot be acknowledged.
            self.cache.publish(&self.batch.changes);
            Ok(recorded?)
        });
        stored.map_err(|error| self.fail(error))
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

    fn fail(&mut self, error: Error) -> Error {
        let (error, Batch { changes, bytes, .. }) = (advise(error), &self.batch);
        self.room_wanted = self.room_wanted.max(bytes + (PAGES_A_WRITE + changes.len()) * PAGE_BYTES);
        if !self.failing.swap(true, Ordering::Relaxed) {
            tracing::error!(%error, "writes are failing");
        }
        if let Error::Damaged(_) = error {
            self.cache.stop(error.clone());
        }
        error
    }

    /// Only this ends a failure. On a disk that is nearly full, a small write succeeds while others go on failing.
    fn probe(&mut self) -> Result<(), Error> {
        if self.failing.load(Ordering::Relaxed) {
            // Two transactions, since SQLite does not write pages that are free by the commit.
            let fill =
                format!("DROP TABLE IF EXISTS probe; CREATE TABLE probe AS SELECT zeroblob({})", self.room_wanted);
            self.connection.execute_batch(&format!("{fill}; DROP TABLE probe"))?;
            self.receipt.record(self.cache.revision())?;
            self.room_wanted = 0;
            self.failing.store(false, Ordering::Relaxed);
            tracing::info!("writes succeed again");
        }
        Ok(())
    }

    fn transact(&mut self) -> rusqlite::Result<()> {
        let run = |sql| self.connection.prepare_cached(sql)?.execute([]).map(drop);
        let Batch { changes, latest, .. } = &self.batch;
        let mut rows = Rows::new(&self.connection, &mut self.contents)?;
        let stored = run("BEGIN").and_then(|()| {
            for (position, change) in changes.iter().enumerate() {
                // What this batch both writes and replaces never gets a row.
                let had_row = |previous: &&Arc<Object>| previous.revision() < changes[0].revision;
                let lasts = |object: &Object| latest.len() == changes.len() || latest[object.key()] == position;
                let resource = &change.object.key().resource;
                let ends_run = || changes.get(position + 1).is_none_or(|next| next.object.key().resource != *resource);
                change.previous.iter().filter(had_row).try_for_each(|previous| rows.delete(previous))?;
                match change.outcome() {
                    Some(object) if lasts(object) => rows.insert(object)?,
                    None if ends_run() => rows.mark_type(resource, change.revision)?,
                    _ => {}
                }
            }
            run("COMMIT")
        });
        if stored.is_err() {
            rows.undo();
            // It fails if SQLite has rolled back by itself.
            let _ = run("ROLLBACK");
        }
        stored
    }
}
