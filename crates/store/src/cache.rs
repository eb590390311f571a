//! The committed state, in memory. One thread at a time publishes to it, in revision order.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crdplane_object::Str;
use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use crate::history::{History, Pack};
use crate::index::Index;
use crate::{Change, Error, HistoryLimits, Key, Object, Revision, Snapshot};

/// How often the histories of types that nobody writes are trimmed.
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

/// How often histories are looked after while they await packing, or the grace keeps more than their limits.
pub(crate) const TIDYING_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) type Observer = Box<dyn Fn(&Arc<Change>) + Send + Sync>;

/// Reads the objects that a type held at start-up.
pub(crate) type Loader = Box<dyn Fn() -> Result<Vec<Arc<Object>>, Error> + Send>;

/// One type.
pub(crate) struct Table {
    pub state: RwLock<State>,
    loaded: AtomicBool,
    loader: Mutex<Option<Loader>>,
}

pub(crate) struct State {
    pub index: Index,
    pub history: History,
}

impl Table {
    fn new(floor: Revision, loader: Option<Loader>) -> Arc<Self> {
        let state = RwLock::new(State { index: Index::default(), history: History::new(floor) });
        Arc::new(Self { state, loaded: loader.is_none().into(), loader: Mutex::new(loader) })
    }

    fn is_loaded(&self) -> bool {
        self.loaded.load(Ordering::Acquire)
    }

    fn load(&self) -> Result<(), Error> {
        let mut loader = self.loader.lock();
        if let Some(load) = &*loader {
            let index = Index::new(load()?);
            self.state.write().index = index;
            *loader = None;
            self.loaded.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// Compresses the history's older changes. Nobody waits for that, as the lock is let go meanwhile.
    fn pack_history(&self, limits: HistoryLimits, now: Instant) {
        let offer = || self.state.write().history.offer(limits, now);
        while let Some(mut changes) = offer() {
            // A served form may have taken a call to a webhook, which each later watcher would have to repeat.
            changes.retain(|change| !change.previous.iter().chain([&change.object]).any(|it| it.has_served_forms()));
            if let Some(pack) = Pack::new(&changes) {
                self.state.write().history.replace(&changes, &pack);
            }
        }
    }

    fn holds_objects(&self) -> bool {
        !self.is_loaded() || self.state.read().index.len() > 0
    }
}

struct Tables {
    by_resource: HashMap<Str, Arc<Table>>,
    /// Where the history of a type without a table begins.
    floor: Revision,
}

struct Publisher {
    observers: Vec<Observer>,
    swept: Instant,
    /// What the histories have been given since then.
    unswept_bytes: usize,
    /// Whether a thread looks after the histories, which it does until they are packed and within their limits.
    tidying: bool,
}

pub(crate) struct Cache {
    this: Weak<Self>,
    tables: RwLock<Tables>,
    /// Moves only under the lock of the table that changes: whoever holds a table has every change up to this one.
    revision: AtomicU64,
    publisher: Mutex<Publisher>,
    limits: RwLock<HistoryLimits>,
    /// The size of all histories. It changes only under the publisher's lock.
    history_bytes: AtomicUsize,
    /// Set for good when the store is closed or found damaged.
    stopped: OnceLock<Error>,
    /// Set while changes may be happening that do not arrive.
    outage: RwLock<Option<Error>>,
}

impl Cache {
    pub fn new(revision: Revision, stored: impl IntoIterator<Item = (Str, Loader)>) -> Arc<Self> {
        let tables = stored.into_iter().map(|(resource, loader)| (resource, Table::new(revision, Some(loader))));
        let publisher = Publisher { observers: Vec::new(), swept: Instant::now(), unswept_bytes: 0, tidying: false };
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            tables: RwLock::new(Tables { by_resource: tables.collect(), floor: revision }),
            revision: revision.into(),
            publisher: Mutex::new(publisher),
            limits: RwLock::default(),
            history_bytes: AtomicUsize::new(0),
            stopped: OnceLock::new(),
            outage: RwLock::new(None),
        })
    }

    pub fn revision(&self) -> Revision {
        self.revision.load(Ordering::Acquire)
    }

    pub fn running(&self) -> Result<(), Error> {
        self.stopped.get().cloned().map_or(Ok(()), Err)
    }

    /// Fails every later call, and every watcher, with `reason`.
    pub fn stop(&self, reason: Error) {
        if self.stopped.set(reason).is_ok() {
            self.wake_all();
        }
    }

    /// Whether a watcher can count on hearing of changes.
    pub fn following(&self) -> Result<(), Error> {
        self.running()?;
        self.outage.read().clone().map_or(Ok(()), Err)
    }

    /// An outage ends the watches, so that their clients turn to another replica.
    #[cfg(feature = "etcd")]
    pub fn set_outage(&self, outage: Option<Error>) {
        *self.outage.write() = outage;
        self.wake_all();
    }

    fn wake_all(&self) {
        self.tables.read().by_resource.values().for_each(|table| table.state.read().history.wake_all());
    }

    pub fn table(&self, resource: &str) -> Arc<Table> {
        if let Some(table) = self.tables.read().by_resource.get(resource) {
            return table.clone();
        }
        let Tables { by_resource, floor } = &mut *self.tables.write();
        by_resource.entry(resource.into()).or_insert_with(|| Table::new(*floor, None)).clone()
    }

    pub fn is_loaded(&self, resource: &str) -> bool {
        self.tables.read().by_resource.get(resource).is_none_or(|table| table.is_loaded())
    }

    /// The table with its objects, which may have to be read from disk.
    pub fn loaded(&self, resource: &str) -> Result<Arc<Table>, Error> {
        self.running()?;
        let table = self.table(resource);
        if !table.is_loaded()
            && let Err(error) = table.load()
        {
            // Derived state would take a type that cannot be read for an empty one, so nothing may go on.
            tracing::error!(%error, resource, "cannot read a stored type");
            self.stop(error.clone());
            return Err(error);
        }
        Ok(table)
    }

    pub fn get(&self, key: &Key) -> Result<Option<Arc<Object>>, Error> {
        Ok(self.loaded(&key.resource)?.state.read().index.get(key).cloned())
    }

    pub fn list(
        &self,
        resource: &str,
        namespace: Option<&str>,
        at: Option<Revision>,
        after: Option<&Key>,
    ) -> Result<Snapshot, Error> {
        let table = self.loaded(resource)?;
        let state = table.state.read();
        let current = self.revision();
        let revision = at.unwrap_or(current);
        if revision > current {
            return Err(Error::TooNew { requested: revision, current });
        }
        let since = state.history.log(namespace).since(revision)?;
        if at.is_some() {
            state.history.note_backlog_read();
        }
        Ok(Snapshot::new(&state.index, revision, since, namespace, after))
    }

    pub fn resources(&self) -> Vec<Str> {
        let tables = self.tables.read();
        let holding = tables.by_resource.iter().filter(|(_, table)| table.holds_objects());
        let mut resources: Vec<_> = holding.map(|(resource, _)| resource.clone()).collect();
        resources.sort_unstable();
        resources
    }

    pub fn observe(&self, observer: Observer) {
        self.publisher.lock().observers.push(observer);
    }

    /// Observers usually hold the store, which would never be freed.
    pub fn drop_observers(&self) {
        let observers = std::mem::take(&mut self.publisher.lock().observers);
        drop(observers);
    }

    pub fn limit_history(&self, limits: HistoryLimits) {
        *self.limits.write() = limits;
    }

    pub fn limits(&self) -> HistoryLimits {
        *self.limits.read()
    }

    pub fn history_bytes(&self) -> usize {
        self.history_bytes.load(Ordering::Relaxed)
    }

    /// Makes committed changes readable, tells the observers, and then wakes the watchers.
    ///
    /// On etcd, one revision can change several keys. Those changes must come in one call, and become readable together.
    pub fn publish(&self, changes: &[Arc<Change>]) {
        let mut publisher = self.publisher.lock();
        let (limits, now) = (self.limits(), Instant::now());
        let (mut signals, mut is_untidy) = (Vec::new(), false);
        for together in changes.chunk_by(|left, right| left.revision == right.revision) {
            for (index, change) in together.iter().enumerate() {
                let table = self.table(&change.key().resource);
                let mut state = table.state.write();
                match change.outcome() {
                    Some(object) => state.index.put(object.clone()),
                    None => state.index.remove(change.key()),
                }
                let others = self.history_bytes().saturating_sub(state.history.bytes());
                state.history.push(change, now, &mut signals);
                state.history.trim(limits, others, now);
                self.history_bytes.store(others + state.history.bytes(), Ordering::Relaxed);
                is_untidy |= state.history.is_untidy(limits);
                if index + 1 == together.len() {
                    self.revision.store(change.revision, Ordering::Release);
                }
                publisher.unswept_bytes += change.weight();
            }
            together.iter().for_each(|change| publisher.announce(change));
        }
        signals.sort_unstable_by_key(Arc::as_ptr);
        signals.dedup_by_key(|signal| Arc::as_ptr(signal));
        signals.iter().for_each(|signal| signal.notify_waiters());
        let Publisher { swept, unswept_bytes, tidying, .. } = &mut *publisher;
        if now.duration_since(*swept) > SWEEP_INTERVAL.min(limits.age) || *unswept_bytes > limits.slack() {
            (*swept, *unswept_bytes) = (now, 0);
            self.sweep(limits, now);
        }
        if !*tidying && (is_untidy || self.history_bytes() > limits.total_bytes) {
            let cache = self.this.clone();
            let tidy = move || {
                while cache.upgrade().is_some_and(|cache| cache.tidy()) {
                    thread::sleep(TIDYING_INTERVAL);
                }
            };
            *tidying = thread::Builder::new().name("history".into()).spawn(tidy).is_ok();
        }
    }

    /// Packs older changes and frees what the grace kept, although nobody writes. Returns whether more is to come.
    fn tidy(&self) -> bool {
        let (limits, now) = (self.limits(), Instant::now());
        self.untidy_tables(limits).iter().for_each(|table| table.pack_history(limits, now));
        let mut publisher = self.publisher.lock();
        self.sweep(limits, Instant::now());
        publisher.tidying = !self.untidy_tables(limits).is_empty() || self.history_bytes() > limits.total_bytes;
        publisher.tidying
    }

    fn untidy_tables(&self, limits: HistoryLimits) -> Vec<Arc<Table>> {
        let tables = self.tables.read();
        tables.by_resource.values().filter(|table| table.state.read().history.is_untidy(limits)).cloned().collect()
    }

    /// Jumps to `objects` at `revision` in one step. Watchers expire, and observers are told the difference.
    #[cfg(feature = "etcd")]
    pub fn replace(&self, objects: Vec<Arc<Object>>, revision: Revision) {
        let publisher = self.publisher.lock();
        let mut by_type = HashMap::<Str, Vec<_>>::default();
        objects.into_iter().for_each(|object| by_type.entry(object.key().resource.clone()).or_default().push(object));
        let mut changes = Vec::new();
        {
            let Tables { by_resource, floor } = &mut *self.tables.write();
            *floor = revision;
            for resource in by_type.keys() {
                by_resource.entry(resource.clone()).or_insert_with(|| Table::new(revision, None));
            }
            let mut states: Vec<_> =
                by_resource.iter().map(|(resource, table)| (resource, table.state.write())).collect();
            for (resource, state) in &mut states {
                let old =
                    std::mem::replace(&mut state.index, Index::new(by_type.remove(*resource).unwrap_or_default()));
                changes.extend(difference(&old, &state.index, revision));
                state.history.restart(revision);
            }
            self.revision.store(revision, Ordering::Release);
        }
        changes.sort_by_key(|change| (change.outcome().is_some(), change.revision));
        changes.iter().for_each(|change| publisher.announce(change));
    }

    /// Trims every history, and forgets the types that have nothing left.
    fn sweep(&self, limits: HistoryLimits, now: Instant) {
        let Tables { by_resource, floor } = &mut *self.tables.write();
        let sizes: Vec<_> = by_resource.values().map(|table| table.state.read().history.bytes()).collect();
        let mut total: usize = sizes.iter().sum();
        let limits = limits.shared_among(sizes);
        by_resource.retain(|_, table| {
            let mut state = table.state.write();
            let others = total - state.history.bytes();
            state.history.trim(limits, others, now);
            total = others + state.history.bytes();
            drop(state);
            let history_floor = Some(table.state.read()).filter(|state| state.history.is_empty());
            let Some(history_floor) = history_floor.map(|state| state.history.floor()) else { return true };
            let used = table.holds_objects() || Arc::strong_count(table) > 1;
            if !used {
                *floor = history_floor.max(*floor);
            }
            used
        });
        self.history_bytes.store(total, Ordering::Relaxed);
    }
}

/// The changes that turn `old` into `new`. An object with another uid is another object.
#[cfg(feature = "etcd")]
fn difference(old: &Index, new: &Index, revision: Revision) -> Vec<Arc<Change>> {
    let counterpart = |object: &Object, index: &Index| {
        let same =
            |other: &&Arc<Object>| other.revision() == object.revision() || other.meta().uid == object.meta().uid;
        index.get(object.key()).filter(same).cloned()
    };
    let all = |index: &Index| Snapshot::new(index, revision, std::iter::empty(), None, None);
    let gone = all(old).filter(|object| counterpart(object, new).is_none());
    let written = all(new).filter_map(|object| match counterpart(&object, old) {
        Some(previous) if previous.revision() == object.revision() => None,
        previous => Some(Change::put(object, previous)),
    });
    gone.map(|object| Change::deletion(object, None, revision)).chain(written).collect()
}

impl Publisher {
    fn announce(&self, change: &Arc<Change>) {
        for observer in &self.observers {
            if catch_unwind(AssertUnwindSafe(|| observer(change))).is_err() {
                tracing::error!(key = %change.object.key(), "an observer of the store panicked");
            }
        }
    }
}
