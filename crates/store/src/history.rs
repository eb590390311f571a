//! The recent changes to one type.

mod limits;
mod pack;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use crdplane_object::Str;
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::limits::HistoryLimits;
use self::pack::PACK_BYTES;
pub(crate) use self::pack::{Entry, Pack, Unpacker};
use crate::topic::Topics;
use crate::{Change, ChangeKind, Error, Key, Revision};

/// Every change after `floor`, within one scope.
pub(crate) struct Log {
    changes: VecDeque<Entry>,
    floor: Revision,
    watchers: usize,
    grown: Arc<Notify>,
}

impl Log {
    fn new(floor: Revision, changes: VecDeque<Entry>) -> Self {
        Self { changes, floor, watchers: 0, grown: Arc::default() }
    }

    pub fn since(&self, revision: Revision) -> Result<impl Iterator<Item = &Entry>, Error> {
        if revision < self.floor {
            return Err(Error::Expired { requested: revision, oldest: self.floor });
        }
        Ok(self.changes.range(self.changes.partition_point(|change| change.revision() <= revision)..))
    }

    /// On etcd, one revision can change several keys.
    fn position(&self, key: &Key, revision: Revision) -> Option<usize> {
        let first = self.changes.partition_point(|change| change.revision() < revision);
        let mut changes = self.changes.range(first..).take_while(|change| change.revision() == revision);
        Some(first + changes.position(|change| change.key() == key)?)
    }

    fn forget_oldest(&mut self) -> Option<Entry> {
        let change = self.changes.pop_front()?;
        self.floor = change.revision();
        if self.changes.capacity() > 4 * self.changes.len().max(16) {
            self.changes.shrink_to(2 * self.changes.len());
        }
        Some(change)
    }
}

/// Held by a watcher from taking a batch until it has nothing left to read.
#[derive(Clone, Default)]
pub(crate) struct Busy(Arc<()>);

pub(crate) struct History {
    all: Log,
    /// When each change in `all` was made.
    times: VecDeque<Instant>,
    bytes: usize,
    /// How many changes at the front of `all` have had their turn to be packed.
    offered: usize,
    /// The weight of the updates and deletions behind those.
    unoffered_bytes: usize,
    pub busy: Busy,
    /// When a client last read a part of a backlog, and has to come back for the rest.
    backlog_read: Mutex<Option<Instant>>,
    /// A watched namespace has a log of its own, so other namespaces neither wake its watchers nor expire them.
    namespaces: HashMap<Str, Log>,
    pub topics: Topics,
}

impl History {
    pub fn new(floor: Revision) -> Self {
        Self {
            all: Log::new(floor, VecDeque::new()),
            times: VecDeque::new(),
            bytes: 0,
            offered: 0,
            unoffered_bytes: 0,
            busy: Busy::default(),
            backlog_read: Mutex::default(),
            namespaces: HashMap::default(),
            topics: Topics::default(),
        }
    }

    pub fn log(&self, namespace: Option<&str>) -> &Log {
        namespace.and_then(|namespace| self.namespaces.get(namespace)).unwrap_or(&self.all)
    }

    pub const fn floor(&self) -> Revision {
        self.all.floor
    }

    pub const fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    pub fn is_watched(&self, namespace: &str) -> bool {
        self.all.watchers > 0 || self.namespaces.contains_key(namespace)
    }

    /// Adds to `signals` those of the watchers that have to hear of it.
    pub fn push(&mut self, change: &Arc<Change>, now: Instant, signals: &mut Vec<Arc<Notify>>) {
        self.times.push_back(now);
        self.bytes += change.weight();
        self.unoffered_bytes += if change.kind == ChangeKind::Added { 0 } else { change.weight() };
        for log in self.namespaces.get_mut(&change.key().namespace).into_iter().chain([&mut self.all]) {
            log.changes.push_back(Entry::Whole(change.clone()));
            signals.extend((log.watchers > 0).then(|| log.grown.clone()));
        }
        self.topics.note(change, self.all.floor, signals);
    }

    pub fn note_backlog_read(&self) {
        *self.backlog_read.lock() = Some(Instant::now());
    }

    /// `others` is the size of all other types' histories.
    pub fn trim(&mut self, limits: HistoryLimits, others: usize, now: Instant) {
        let is_recent = |time: Instant| now.duration_since(time) < limits.grace;
        while let Some(&time) = self.times.front() {
            let is_spared = |history: &mut Self| match others + history.bytes {
                total if is_recent(time) => total <= limits.peak_bytes,
                total if total > limits.peak_bytes / 2 => false,
                // The latest change stays whatever its size.
                _ => history.times.len() == 1 || history.backlog_read.get_mut().is_some_and(is_recent),
            };
            let fits = self.bytes <= limits.bytes || is_spared(self);
            if fits && now.duration_since(time) <= limits.age {
                break;
            }
            self.forget_oldest();
        }
        self.times.shrink_to(self.all.changes.capacity());
    }

    fn forget_oldest(&mut self) {
        self.times.pop_front();
        let Some(change) = self.all.forget_oldest() else { return };
        self.bytes -= change.weight();
        match self.offered.checked_sub(1) {
            Some(offered) => self.offered = offered,
            None if change.kind() == ChangeKind::Added => {}
            None => self.unoffered_bytes -= change.weight(),
        }
        if let Some(log) = self.namespaces.get_mut(&change.key().namespace) {
            log.forget_oldest();
        }
    }

    /// Whether time alone will let it shrink.
    pub const fn is_untidy(&self, limits: HistoryLimits) -> bool {
        self.unoffered_bytes >= PACK_BYTES || self.bytes > limits.bytes
    }

    /// The changes for the next pack, once there are enough that are old enough. Each is offered once.
    ///
    /// A creation keeps no memory alive until its object is replaced, so it is packed with the change that does that.
    pub fn offer(&mut self, limits: HistoryLimits, now: Instant) -> Option<Vec<Arc<Change>>> {
        if self.unoffered_bytes < PACK_BYTES {
            return None;
        }
        // Watchers share the work of serving a change only while it is whole.
        let age = if Arc::strong_count(&self.busy.0) > 1 { limits.grace } else { limits.packed_after };
        let old = self.times.partition_point(|&time| now.duration_since(time) >= age);
        let (mut changes, mut weight, mut written) = (Vec::new(), 0, 0);
        for position in self.offered..old {
            let Some(change) = self.all.changes[position].whole() else { continue };
            let Some(previous) = &change.previous else { continue };
            let earlier = self.all.position(previous.key(), previous.revision()).map(|at| &self.all.changes[at]);
            changes.extend(earlier.and_then(Entry::whole).filter(|it| it.kind == ChangeKind::Added).cloned());
            changes.push(change.clone());
            weight += change.weight();
            written += change.object.size();
            if weight.max(written) >= PACK_BYTES {
                (self.offered, self.unoffered_bytes) = (position + 1, self.unoffered_bytes - weight);
                return Some(changes);
            }
        }
        None
    }

    /// Lets `pack` stand for those of its `changes` that are still kept.
    pub fn replace(&mut self, changes: &[Arc<Change>], pack: &Arc<Pack>) {
        for (index, change) in changes.iter().enumerate() {
            for log in self.namespaces.get_mut(&change.key().namespace).into_iter().chain([&mut self.all]) {
                if let Some(position) = log.position(change.key(), change.revision) {
                    log.changes[position] = Entry::Packed(pack.clone(), index);
                }
            }
        }
    }

    /// Forgets everything up to `revision`.
    pub fn restart(&mut self, revision: Revision) {
        while self.all.changes.front().is_some_and(|change| change.revision() <= revision) {
            self.forget_oldest();
        }
        for log in self.namespaces.values_mut().chain([&mut self.all]) {
            log.floor = revision.max(log.floor);
        }
        self.topics.restart(revision);
        self.wake_all();
    }

    pub fn wake_all(&self) {
        self.namespaces.values().chain([&self.all]).for_each(|log| log.grown.notify_waiters());
        self.topics.wake_all();
    }

    /// Returns the signal that the watcher waits on.
    pub fn subscribe(&mut self, namespace: Option<&str>) -> Arc<Notify> {
        let log = match namespace {
            None => &mut self.all,
            Some(namespace) => self.namespaces.entry(namespace.into()).or_insert_with(|| {
                let own = self.all.changes.iter().filter(|change| change.key().namespace == namespace);
                Log::new(self.all.floor, own.cloned().collect())
            }),
        };
        log.watchers += 1;
        log.grown.clone()
    }

    pub fn unsubscribe(&mut self, namespace: Option<&str>) {
        let Some(namespace) = namespace else { return self.all.watchers -= 1 };
        if let Some(log) = self.namespaces.get_mut(namespace) {
            log.watchers -= 1;
            if log.watchers == 0 {
                self.namespaces.remove(namespace);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;
    use crate::{Object, Record};

    #[test]
    fn a_busy_watcher_puts_off_packing_for_the_grace() {
        let (limits, written) = (HistoryLimits::default(), Instant::now());
        let record = Record::new(&value!({"spec": "x".repeat(PACK_BYTES)}));
        let object = |revision| Arc::new(Object::new(Key::new("foos", "", "a"), record.clone(), revision));
        let mut history = History::new(1);
        for revision in 2..=3 {
            history.push(&Change::put(object(revision), Some(object(revision - 1))), written, &mut Vec::new());
        }
        assert!(history.offer(limits, written).is_none());

        let busy = history.busy.clone();
        assert!(history.offer(limits, written + limits.packed_after).is_none());
        assert_eq!(history.offer(limits, written + limits.grace).unwrap()[0].revision, 2);
        drop(busy);
        assert_eq!(history.offer(limits, written + limits.packed_after).unwrap()[0].revision, 3);
    }
}
