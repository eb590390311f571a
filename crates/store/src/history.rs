//! The recent changes to one type.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_object::Str;
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::topic::Topics;
use crate::{Error, Object, Record, Revision};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

/// A committed write.
#[derive(Debug)]
pub struct Change {
    pub revision: Revision,
    pub kind: ChangeKind,
    /// The new state. For a deletion, the final state with the deletion's revision.
    pub object: Arc<Object>,
    pub previous: Option<Arc<Object>>,
}

impl Change {
    pub(crate) fn put(object: Arc<Object>, previous: Option<Arc<Object>>) -> Arc<Self> {
        let kind = if previous.is_some() { ChangeKind::Modified } else { ChangeKind::Added };
        Arc::new(Self { revision: object.revision(), kind, object, previous })
    }

    pub(crate) fn deletion(previous: Arc<Object>, last: Option<Record>, revision: Revision) -> Arc<Self> {
        let object = match last {
            Some(record) => Object::new(previous.key().clone(), record, revision),
            None => previous.at(revision),
        };
        Arc::new(Self { revision, kind: ChangeKind::Deleted, object: Arc::new(object), previous: Some(previous) })
    }

    /// What the key holds afterwards.
    pub(crate) fn outcome(&self) -> Option<&Arc<Object>> {
        (self.kind != ChangeKind::Deleted).then_some(&self.object)
    }

    /// The memory that only the history keeps alive.
    pub(crate) fn weight(&self) -> usize {
        const ENTRY: usize = 96;
        let last = if self.kind == ChangeKind::Deleted { size(&self.object) } else { 0 };
        ENTRY + self.previous.as_deref().map_or(0, size) + last
    }
}

/// The memory that an object takes.
pub(crate) fn size(object: &Object) -> usize {
    size_of::<Object>() + object.as_json().len()
}

/// How much history is kept for watches and continued lists.
#[derive(Clone, Copy, Debug)]
pub struct HistoryLimits {
    pub age: Duration,
    /// For one type.
    pub bytes: usize,
    /// For all types. Past it, those with the most give way.
    pub total_bytes: usize,
    /// A change this young is kept past those two sizes, and so is a backlog that a client read from this recently.
    pub grace: Duration,
    /// For all types, with what the grace keeps. A backlog may take half, and writes wait before it is reached.
    pub peak_bytes: usize,
}

impl HistoryLimits {
    /// From this size on, writes to the types that have much history wait.
    pub(crate) const fn crowded(self) -> usize {
        self.peak_bytes / 3 * 2
    }

    /// From this size on, all writes that add to the history wait.
    pub(crate) const fn full(self) -> usize {
        self.peak_bytes / 6 * 5
    }

    /// How much the histories may grow before their sum is looked at again.
    pub(crate) const fn slack(self) -> usize {
        self.total_bytes / 8
    }

    /// The limits for one type under which histories of these `sizes` fit together, with slack.
    pub(crate) fn shared_among(self, mut sizes: Vec<usize>) -> Self {
        sizes.sort_unstable();
        let mut room = self.total_bytes - self.slack();
        for (index, &size) in sizes.iter().enumerate() {
            let share = room / (sizes.len() - index);
            if size > share {
                return Self { bytes: share.min(self.bytes), ..self };
            }
            room -= size;
        }
        self
    }
}

impl Default for HistoryLimits {
    fn default() -> Self {
        Self {
            age: Duration::from_secs(300),
            bytes: 16 << 20,
            total_bytes: 64 << 20,
            grace: Duration::from_secs(10),
            peak_bytes: 384 << 20,
        }
    }
}

/// Every change after `floor`, within one scope.
pub(crate) struct Log {
    changes: VecDeque<Arc<Change>>,
    floor: Revision,
    watchers: usize,
    grown: Arc<Notify>,
}

impl Log {
    fn new(floor: Revision, changes: VecDeque<Arc<Change>>) -> Self {
        Self { changes, floor, watchers: 0, grown: Arc::default() }
    }

    pub fn since(&self, revision: Revision) -> Result<impl Iterator<Item = &Arc<Change>>, Error> {
        if revision < self.floor {
            return Err(Error::Expired { requested: revision, oldest: self.floor });
        }
        Ok(self.changes.range(self.changes.partition_point(|change| change.revision <= revision)..))
    }

    fn forget_oldest(&mut self) -> Option<Arc<Change>> {
        let change = self.changes.pop_front()?;
        self.floor = change.revision;
        if self.changes.capacity() > 4 * self.changes.len().max(16) {
            self.changes.shrink_to(2 * self.changes.len());
        }
        Some(change)
    }
}

pub(crate) struct History {
    all: Log,
    /// When each change in `all` was made.
    times: VecDeque<Instant>,
    bytes: usize,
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
        for log in self.namespaces.get_mut(&change.object.key().namespace).into_iter().chain([&mut self.all]) {
            log.changes.push_back(change.clone());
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
        if let Some(log) = self.namespaces.get_mut(&change.object.key().namespace) {
            log.forget_oldest();
        }
    }

    /// Forgets everything up to `revision`.
    pub fn restart(&mut self, revision: Revision) {
        while self.all.changes.front().is_some_and(|change| change.revision <= revision) {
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
                let own = self.all.changes.iter().filter(|change| change.object.key().namespace == namespace);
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
