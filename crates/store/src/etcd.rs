//! The etcd back end: every replica mirrors the whole prefix in its cache.
//!
//! Each write also rewrites one key, the head. A read asks etcd for the head's revision and waits until the cache has
//! it. That makes reads linearizable without progress notifications, which older versions of etcd get wrong.

mod client;
mod conditions;
mod follower;
mod leader;
mod member;
mod position;
pub(crate) mod space;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use self::client::{Fault, PATIENCE, SILENCE};
use self::follower::Follower;
use self::position::Position;
use self::space::{Reading, Space};
use self::wire::{Compare, Operation, Range, Txn};
use crate::cache::Cache;
use crate::{CommitError, Error, EtcdConfig, Keyring, Object, Op, OpenError, Revision, Write};

const REWRITES_IN_FLIGHT: usize = 32;

/// How far a replica has come, or has to.
#[derive(Clone, Copy, Default)]
struct Progress {
    revision: Revision,
    position: Position,
}

/// What etcd still takes, as its refusals of a deletion show.
#[derive(Clone, Copy)]
enum Room {
    Enough,
    ForNoPut,
    /// etcd 3.4, once its database is larger than the quota.
    ForNoTransaction,
}

impl Room {
    const fn less(self) -> Option<Self> {
        match self {
            Self::Enough => Some(Self::ForNoPut),
            Self::ForNoPut => Some(Self::ForNoTransaction),
            Self::ForNoTransaction => None,
        }
    }
}

/// Somebody who wants to know how far this replica has to be.
type Inquiry = oneshot::Sender<Result<Progress, Error>>;

pub(crate) struct Etcd {
    replica: Arc<Replica>,
    tasks: Mutex<JoinSet<()>>,
}

struct Replica {
    space: Space,
    cache: Arc<Cache>,
    /// What the observers have seen too.
    applied: watch::Sender<Progress>,
    /// What etcd last said that it has.
    latest_known: Mutex<Position>,
    inquiries: mpsc::UnboundedSender<Inquiry>,
    lease: AtomicI64,
    leading: watch::Sender<bool>,
}

impl Etcd {
    pub async fn open(
        config: &EtcdConfig,
        keyring: &Keyring,
        leading: watch::Sender<bool>,
    ) -> Result<(Arc<Cache>, Self), OpenError> {
        let (inquiries, inquirers) = mpsc::unbounded_channel();
        let replica = Arc::new(Replica {
            space: Space::open(config, keyring, true).await?,
            cache: Cache::new(0, []),
            applied: watch::Sender::default(),
            latest_known: Mutex::default(),
            inquiries,
            lease: AtomicI64::new(0),
            leading,
        });
        let (follower, stale) = Follower::new(replica.clone()).await.map_err(|error| OpenError::at(config, error))?;
        replica.set_leading(leader::stand(&replica).await.unwrap_or(false));
        let mut tasks = JoinSet::new();
        tasks.spawn(follower.run());
        tasks.spawn(replica.clone().answer_inquiries(inquirers));
        tasks.spawn(leader::keep_standing(replica.clone()));
        if !config.compaction_interval.is_zero() {
            tasks.spawn(leader::keep_compacting(replica.clone(), config.compaction_interval));
        }
        let rewritten = stream::iter(stale.into_iter().map(Ok));
        let rewritten = rewritten.try_for_each_concurrent(REWRITES_IN_FLIGHT, |object| replica.rewrite(object)).await;
        rewritten.map_err(|error| OpenError::at(config, error))?;
        Ok((replica.cache.clone(), Self { replica, tasks: Mutex::new(tasks) }))
    }

    pub async fn sync(&self) -> Result<(), Error> {
        self.replica.sync().await
    }

    pub async fn commit(&self, write: Write) -> Result<Arc<Object>, CommitError> {
        let replica = self.replica.clone();
        tokio::spawn(async move { replica.commit(write).await }).await.map_err(|_| Error::Closed)?
    }

    pub async fn close(&self) {
        let mut tasks = std::mem::take(&mut *self.tasks.lock());
        tasks.shutdown().await;
        leader::resign(&self.replica).await;
    }
}

fn late() -> Error {
    Error::Unavailable("etcd did not answer in time".into())
}

/// etcd's revision falls only when it is restored from a snapshot of its own, without a bump.
fn check_not_before(had: i64, read_at: i64) -> Result<(), Error> {
    if read_at < had {
        return Err(Error::Damaged(format!(
            "etcd went back from revision {had} to {read_at}: restore it with --bump-revision and --mark-compacted, and restart this server"
        )));
    }
    Ok(())
}

impl Replica {
    /// One read of the head answers everybody who asked before it began. When nobody asks, it probes the member.
    async fn answer_inquiries(self: Arc<Self>, mut inquirers: mpsc::UnboundedReceiver<Inquiry>) {
        let mut waiting = Vec::new();
        let mut reachable = true;
        loop {
            let _ = timeout(SILENCE, inquirers.recv_many(&mut waiting, usize::MAX)).await;
            let latest = self.read_latest().await;
            match &latest {
                Err(error @ Error::Damaged(_)) => self.fail(error.clone()),
                Err(error) if reachable => tracing::error!(%error, "etcd cannot be reached"),
                Ok(_) if !reachable => tracing::info!("etcd can be reached again"),
                _ => {}
            }
            if std::mem::replace(&mut reachable, latest.is_ok()) != latest.is_ok() {
                self.cache.set_outage(latest.clone().err());
            }
            for inquiry in waiting.drain(..) {
                let _ = inquiry.send(latest.clone());
            }
        }
    }

    async fn read_latest(&self) -> Result<Progress, Error> {
        let had = *self.applied.borrow();
        let Reading { position, read_at, .. } = self.space.read_latest().await?;
        check_not_before(self.space.etcd_revision(had.revision), read_at)?;
        *self.latest_known.lock() = position;
        // If etcd was restored to an earlier state, the cache must first be replaced.
        Ok(Progress { revision: had.revision + Revision::from(position.is_before(had.position)), position })
    }

    async fn sync(&self) -> Result<(), Error> {
        let (inquiry, answer) = oneshot::channel();
        self.inquiries.send(inquiry).map_err(|_| Error::Closed)?;
        let latest = timeout(PATIENCE, answer).await.map_err(|_| late())?.map_err(|_| Error::Closed)??;
        self.reach(latest).await
    }

    async fn reach(&self, goal: Progress) -> Result<(), Error> {
        let mut applied = self.applied.subscribe();
        let is_there =
            |applied: &Progress| applied.revision >= goal.revision && !applied.position.is_before(goal.position);
        let reached = timeout(PATIENCE, applied.wait_for(is_there)).await.is_ok();
        self.cache.running()?;
        if reached { Ok(()) } else { Err(late()) }
    }

    /// Stores an object again as it is, and so with the key that writes now.
    async fn rewrite(&self, mut object: Arc<Object>) -> Result<(), Error> {
        loop {
            match self.commit(Write::update(object.key().clone(), object.revision(), object.record())).await {
                // The replica that came first may still write with the old key.
                Err(CommitError::Conflict) => match self.cache.get(object.key())? {
                    Some(newer) => object = newer,
                    None => return Ok(()),
                },
                Ok(_) | Err(CommitError::NotFound) => return Ok(()),
                Err(error) => return Err(Error::Unavailable(format!("cannot rewrite {}: {error}", object.key()))),
            }
        }
    }

    /// Judges the write by the cache, and has etcd confirm that the keys it rests on are as the cache has them.
    async fn commit(&self, write: Write) -> Result<Arc<Object>, CommitError> {
        let deadline = Instant::now() + PATIENCE;
        let (mut synced, mut room) = (false, Room::Enough);
        let value = match &write.op {
            Op::Put(record) | Op::Delete(Some(record)) => {
                self.space.seal(&Object::new(write.key.clone(), record.clone(), 0))?.into()
            }
            Op::Delete(None) => Bytes::new(),
        };
        loop {
            let (had, mut read) = (*self.applied.borrow(), Vec::new());
            let checked = write.check(|key| {
                let found = self.cache.get(key)?;
                read.push((key.clone(), found.as_ref().map_or(0, |object| object.revision())));
                Ok(found)
            });
            match checked {
                Ok(previous) => {
                    let when = conditions::unchanged(&self.space, &read, had);
                    match self.send(&write, &value, when, had.position, room).await {
                        Ok(Some(revision)) => {
                            let revision = self.space.revision(revision);
                            self.reach(Progress { revision, ..Progress::default() }).await?;
                            return Ok(write.apply(revision, previous)?.object.clone());
                        }
                        Ok(None) => room = Room::Enough,
                        Err(fault) if fault.is_no_space() && matches!(write.op, Op::Delete(_)) => {
                            room = room.less().ok_or(fault)?;
                        }
                        Err(fault) => return Err(fault.into()),
                    }
                }
                Err(refusal) if synced => return Err(refusal),
                Err(_) => {}
            }
            if Instant::now() > deadline {
                return Err(late().into());
            }
            self.sync().await?;
            synced = true;
        }
    }

    /// Returns the write's revision if it was made.
    async fn send(
        &self,
        write: &Write,
        value: &Bytes,
        when: Vec<Compare>,
        position: Position,
        room: Room,
    ) -> Result<Option<i64>, Fault> {
        let client = &self.space.client;
        let without_head = || [self.space.head_current(), self.space.path(&write.key)].map(Range::of);
        match room {
            Room::Enough => client.txn(Txn { when, then: self.operations(write, value.clone(), position) }).await,
            Room::ForNoPut => client.txn(Txn { when, then: without_head().map(Operation::delete).into() }).await,
            // The write was judged anew after the refusal, and until the alarm is ended by hand nothing can be put.
            Room::ForNoTransaction => {
                let [head_current, object] = without_head();
                client.delete(head_current).await?;
                client.delete(object).await
            }
        }
    }

    /// A deletion has no value in etcd, so its final state travels in the head.
    fn operations(&self, write: &Write, value: Bytes, position: Position) -> Vec<Operation> {
        let (path, head) = (self.space.path(&write.key), self.space.head());
        let mut operations = match &write.op {
            Op::Put(_) => vec![Operation::put(path, value), Operation::put(head, "")],
            Op::Delete(_) => vec![
                Operation::delete(Range::of(path)),
                Operation::put(head, value),
                Operation::put(self.space.last_deletion(&write.key.resource), ""),
            ],
        };
        operations.extend(position.is_counted().then(|| Operation::put(self.space.head_current(), "")));
        operations
    }

    fn set_leading(&self, leading: bool) {
        let leading = leading && self.cache.running().is_ok();
        if self.leading.send_if_modified(|current| std::mem::replace(current, leading) != leading) {
            tracing::info!(leading, "this replica's role changed");
        }
    }

    /// Stops for good, and leaves the lead to others.
    fn fail(&self, error: Error) {
        if self.cache.running().is_ok() {
            tracing::error!(%error, "this replica has stopped serving");
        }
        self.cache.stop(error);
        self.set_leading(false);
    }
}
