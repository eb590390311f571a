//! Keeps the cache equal to etcd, through one watch.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use tonic::Streaming;

use super::client::{RETRY_PAUSE, SILENCE};
use super::position::Position;
use super::space::Contents;
use super::wire::{Event, Watch, WatchRange, WatchReply};
use super::{Progress, Replica, check_not_before};
use crate::{Change, Error, Object};

/// How long a member that owes changes may send nothing. A busy one needs longer to gather many, so the time doubles
/// with each wait that was in vain.
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(64);

/// Why a watch ended.
enum End {
    /// It can go on where it stopped.
    Interrupted,
    /// Changes were compacted away before they arrived, or etcd was restored.
    Gap,
}

pub struct Follower {
    replica: Arc<Replica>,
    /// The cache has everything up to this revision of etcd.
    seen: i64,
    position: Position,
    writes: i64,
    wait: Duration,
}

impl Follower {
    /// Also returns the objects that the keyring would now write differently.
    pub async fn new(replica: Arc<Replica>) -> Result<(Self, Vec<Arc<Object>>), Error> {
        let mut follower = Self { replica, seen: 0, position: Position::default(), writes: 0, wait: FIRST_WAIT };
        let stale = follower.reload().await?;
        Ok((follower, stale))
    }

    pub async fn run(mut self) {
        let mut gap = false;
        loop {
            let outcome = if gap { self.reload().await.map(|_| End::Interrupted) } else { self.follow().await };
            match outcome {
                Ok(end) => gap = matches!(end, End::Gap),
                Err(error @ Error::Unavailable(_)) => tracing::debug!(%error, "cannot follow etcd"),
                Err(error) => return self.replica.fail(error),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn reload(&mut self) -> Result<Vec<Arc<Object>>, Error> {
        let Replica { space, cache, .. } = &*self.replica;
        let Contents { objects, stale, revision, read_at, position, writes } = space.contents().await?;
        check_not_before(self.seen, read_at)?;
        // If only others wrote to etcd meanwhile, the watchers have missed nothing.
        if position.differs_from(self.position) {
            // A restored state is older than the one that it replaces, and must be served as a later one.
            let revision = if revision > cache.revision() { revision } else { space.revision(read_at) };
            check_not_before(space.etcd_revision(cache.revision() + 1), space.etcd_revision(revision))?;
            cache.replace(objects, revision);
        }
        (self.seen, self.position, self.writes) = (read_at, position, writes);
        self.announce();
        Ok(stale)
    }

    fn announce(&self) {
        self.replica
            .applied
            .send_replace(Progress { revision: self.replica.cache.revision(), position: self.position });
    }

    async fn follow(&mut self) -> Result<End, Error> {
        let replica = self.replica.clone();
        let (space, turn) = (&replica.space, *replica.space.client.turn.borrow());
        // The link may have been down because etcd was being restored.
        if !space.was_at(self.seen, self.position).await? {
            return Ok(gap());
        }
        let (key, end) = space.watched();
        let watch = Watch { create: WatchRange { key, end, start_revision: self.seen + 1 } };
        let (mut reply, mut replies) = space.client.open::<WatchReply>("/etcdserverpb.Watch/Watch", watch).await?;
        loop {
            if reply.compact_revision != 0 || !self.apply(&reply.events)? {
                return Ok(gap());
            }
            if reply.canceled {
                return Err(Error::Unavailable(reply.cancel_reason));
            }
            let Some(next) = self.next_reply(&mut replies, turn).await else {
                space.client.give_up(turn);
                return Ok(End::Interrupted);
            };
            reply = next;
        }
    }

    /// Waits for as long as the reply keeps arriving. `None` if another member has to be asked.
    async fn next_reply(&mut self, replies: &mut Streaming<WatchReply>, turn: usize) -> Option<WatchReply> {
        let client = &self.replica.space.client;
        let (member, mut turns) = (client.member(turn), client.turn.subscribe());
        let replaced = async {
            let _ = turns.wait_for(|&now| !client.is_same_member(now, turn)).await.map(drop);
            while member.is_sending(SILENCE) {
                sleep(RETRY_PAUSE).await;
            }
        };
        let (mut replaced, mut message) = (pin!(replaced), pin!(replies.message()));
        loop {
            let is_owed = self.position.is_before(*self.replica.latest_known.lock());
            let next = tokio::select! {
                () = &mut replaced => return None,
                next = member.unless_silent(self.wait, &mut message) => next,
            };
            match next {
                Some(reply) => {
                    self.wait = FIRST_WAIT;
                    return reply.ok()?;
                }
                None if is_owed => {
                    self.wait = LONGEST_WAIT.min(2 * self.wait);
                    return None;
                }
                None => {}
            }
        }
    }

    /// Returns false at the first sign of a missing change.
    ///
    /// The head counts the writes, so this does not rest on etcd's watch being gapless, which at the edge of a
    /// compaction it has not always been.
    fn apply(&mut self, events: &[Event]) -> Result<bool, Error> {
        let replica = self.replica.clone();
        let Replica { space, cache, .. } = &*replica;
        let (head_key, current_key) = (space.head(), space.head_current());
        for events in events.chunk_by(|left, right| left.entry.mod_revision == right.entry.mod_revision) {
            let of_etcd = events[0].entry.mod_revision;
            if of_etcd <= self.seen {
                continue;
            }
            let head = events.iter().map(|event| &event.entry).find(|entry| entry.key == head_key);
            if head.is_some_and(|head| head.version != self.writes + 1 || events.len() == 1) {
                return Ok(false);
            }
            let mut position = Position { head: head.map_or(self.position.head, |_| of_etcd), ..self.position };
            let mut changes = Vec::new();
            for Event { deleted, entry } in events {
                if entry.key == current_key {
                    position.current = if *deleted { 0 } else { of_etcd };
                } else if space.is_among_objects(&entry.key) {
                    position.objects += i64::from(entry.version == 1) - i64::from(*deleted);
                }
                let Some(key) = space.object_key(&entry.key) else { continue };
                let change = match (deleted, cache.get(&key)?) {
                    (false, previous) => {
                        let record = space.unseal(&key, entry)?.record;
                        Change::put(space.object(key, record, entry), previous)
                    }
                    (true, Some(previous)) => {
                        let last = head.filter(|head| !head.value.is_empty());
                        let last = last.map(|head| space.unseal(&key, head)).transpose()?.map(|last| last.record);
                        Change::deletion(previous, last, space.revision(of_etcd))
                    }
                    (true, None) => return Ok(false),
                };
                changes.push(change);
            }
            cache.publish(&changes);
            (self.seen, self.position) = (of_etcd, position);
            self.writes += i64::from(head.is_some());
            self.announce();
        }
        Ok(true)
    }
}

fn gap() -> End {
    tracing::warn!("etcd was compacted or restored past what this replica has: reading everything again");
    End::Gap
}
