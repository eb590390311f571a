//! The SQLite back end: one file, and one thread that writes to it.

pub(crate) mod contents;
pub(crate) mod file;
mod log;
mod queue;
pub(crate) mod receipt;
mod reseal;
mod rows;
mod tally;
mod writer;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

use self::queue::Queue;
use self::writer::{Job, Writer};
use crate::cache::{Cache, Loader};
use crate::error::RECOVERY;
use crate::{CommitError, Error, Keyring, Object, OpenError, Record, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// A write is on disk before it is acknowledged.
    Synced,
    /// A write survives the process, but a power failure can damage the file.
    Unsynced,
}

pub(crate) struct Sqlite {
    jobs: Arc<Queue<Job>>,
    /// Set by a failed transaction, until a probe succeeds.
    failing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Sqlite {
    pub fn open(path: &Path, durability: Durability, keyring: &Keyring) -> Result<(Arc<Cache>, Self), OpenError> {
        let lock = file::lock(path)?;
        let (connection, contents, receipt) = file::open_for_writing(path, durability, keyring)?;
        let location: Arc<Path> = std::path::absolute(path).map_err(|error| file::unavailable(path, error))?.into();
        let loaders = contents.types.iter().map(|(resource, &stored)| {
            let (path, name, keyring) = (location.clone(), resource.clone(), keyring.clone());
            let load = move || {
                contents::load(&file::connect(&path, file::Access::Read)?, &name, stored, &keyring)
                    .map(|loaded| loaded.objects)
                    .map_err(advise)
            };
            (resource.clone(), Box::new(load) as Loader)
        });
        let cache = Cache::new(contents.revision, loaders);
        let failing = Arc::new(AtomicBool::new(false));
        let jobs = Arc::new(Queue::new());
        let writer = Writer::new(connection, receipt, lock, contents, cache.clone(), failing.clone(), durability);
        let queue = jobs.clone();
        let run = move || {
            let closer = catch_unwind(AssertUnwindSafe(|| writer.run(&queue)));
            queue.close();
            drop(closer);
        };
        let thread = thread::Builder::new().name("store".into()).spawn(run);
        let thread = thread.map_err(|error| file::unavailable(path, error))?;
        Ok((cache, Self { jobs, failing, thread: Some(thread) }))
    }

    async fn ask<T>(&self, job: impl FnOnce(oneshot::Sender<T>) -> Job) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        self.jobs.push(job(reply));
        answer.await.map_err(|_| Error::Closed)
    }

    pub async fn commit(&self, write: Write, next: Option<Record>) -> Result<Arc<Object>, CommitError> {
        self.ask(|reply| Job::Commit(write, next, reply)).await?
    }

    /// After a failure this tries a write as large as the failed one: a server that is not ready may be sent no other.
    pub async fn ready(&self) -> Result<(), Error> {
        if self.failing.load(Ordering::Relaxed) { self.ask(Job::Probe).await? } else { Ok(()) }
    }

    pub async fn close(&self) {
        // The writer answers by dropping the reply.
        let _ = self.ask(Job::Close).await;
    }
}

/// For damage that shows after the start.
fn advise(error: Error) -> Error {
    match error {
        Error::Damaged(reason) => Error::Damaged(format!("{reason}: {RECOVERY}")),
        other => other,
    }
}

/// Waits for the writer, so that the file can be opened again at once.
impl Drop for Sqlite {
    fn drop(&mut self) {
        self.jobs.push(Job::Close(oneshot::channel().0));
        if let Some(writer) = self.thread.take().filter(|writer| writer.thread().id() != thread::current().id()) {
            let _ = writer.join();
        }
    }
}
