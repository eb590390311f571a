use std::path::Path;
use std::sync::Arc;

use crdplane_object::Str;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::cache::Cache;
#[cfg(feature = "etcd")]
use crate::etcd::Etcd;
use crate::pace::Pace;
use crate::sqlite::Sqlite;
use crate::{
    Change, CommitError, Durability, Error, EtcdConfig, FIRST_REVISION, HistoryLimits, Key, Keyring, Object, OpenError,
    Record, Revision, Snapshot, Watcher, Write,
};

/// A handle on the objects of one control plane. Clones share everything.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    cache: Arc<Cache>,
    backend: Backend,
    pace: Pace,
    leading: watch::Sender<bool>,
}

enum Backend {
    /// The lock orders the writes.
    Memory(Mutex<()>),
    Sqlite(Sqlite),
    #[cfg(feature = "etcd")]
    Etcd(Etcd),
}

impl Store {
    pub fn memory() -> Self {
        Self::new(Cache::new(FIRST_REVISION, []), Backend::Memory(Mutex::new(())), watch::Sender::new(true))
    }

    /// Opens the file, or creates it and its folder. A type's objects are read when first needed.
    ///
    /// Here and in etcd, what `keyring` would write differently is rewritten before this returns.
    pub fn sqlite(path: impl AsRef<Path>, durability: Durability, keyring: &Keyring) -> Result<Self, OpenError> {
        let (cache, sqlite) = Sqlite::open(path.as_ref(), durability, keyring)?;
        Ok(Self::new(cache, Backend::Sqlite(sqlite), watch::Sender::new(true)))
    }

    /// Joins the replicas that share the prefix. Everything under it has been read when this returns.
    #[cfg(feature = "etcd")]
    pub async fn etcd(config: &EtcdConfig, keyring: &Keyring) -> Result<Self, OpenError> {
        let leading = watch::Sender::new(false);
        let (cache, etcd) = Etcd::open(config, keyring, leading.clone()).await?;
        Ok(Self::new(cache, Backend::Etcd(etcd), leading))
    }

    #[cfg(not(feature = "etcd"))]
    pub async fn etcd(_: &EtcdConfig, _: &Keyring) -> Result<Self, OpenError> {
        Err(OpenError::BuiltWithoutEtcd)
    }

    fn new(cache: Arc<Cache>, backend: Backend, leading: watch::Sender<bool>) -> Self {
        Self(Arc::new(Inner { cache, backend, pace: Pace::default(), leading }))
    }

    /// Waits until this replica has every write that any replica has acknowledged, and returns its revision.
    pub async fn sync(&self) -> Result<Revision, Error> {
        self.0.cache.running()?;
        #[cfg(feature = "etcd")]
        if let Backend::Etcd(etcd) = &self.0.backend {
            etcd.sync().await?;
        }
        Ok(self.revision())
    }

    /// Keeps the first read of a large type off the runtime's threads.
    async fn prepare_read(&self, resource: &str) -> Result<(), Error> {
        if !self.0.cache.is_loaded(resource) {
            let (cache, resource) = (self.0.cache.clone(), Str::from(resource));
            tokio::task::spawn_blocking(move || cache.loaded(&resource)).await.map_err(|_| Error::Closed)??;
        }
        self.sync().await.map(drop)
    }

    pub async fn get(&self, key: &Key) -> Result<Option<Arc<Object>>, Error> {
        self.prepare_read(&key.resource).await?;
        self.0.cache.get(key)
    }

    /// The objects whose keys come `after` one, as they are now or were exactly `at` a revision.
    pub async fn list(
        &self,
        resource: &str,
        namespace: Option<&str>,
        at: Option<Revision>,
        after: Option<&Key>,
    ) -> Result<Snapshot, Error> {
        self.prepare_read(resource).await?;
        self.0.cache.list(resource, namespace, at, after)
    }

    /// Returns once the write is durable, readable and observed. Dropping the future does not undo half of it.
    ///
    /// A deletion returns the object's final state at the deletion's revision.
    pub async fn commit(&self, write: Write) -> Result<Arc<Object>, CommitError> {
        let cache = &self.0.cache;
        let _room = self.0.pace.admit(cache, &write).await?;
        match &self.0.backend {
            Backend::Memory(order) => {
                let _order = order.lock();
                let change = write.decide(cache.revision() + 1, |key| cache.get(key))?;
                cache.publish(std::slice::from_ref(&change));
                Ok(change.object.clone())
            }
            Backend::Sqlite(sqlite) => sqlite.commit(write, None).await,
            #[cfg(feature = "etcd")]
            Backend::Etcd(etcd) => etcd.commit(write).await,
        }
    }

    /// [`Self::commit`], and then an attempt to replace what it wrote by `next`. In SQLite the two share a sync.
    pub async fn commit_then(&self, write: Write, next: Record) -> Result<Arc<Object>, CommitError> {
        if let Backend::Sqlite(sqlite) = &self.0.backend {
            let _room = self.0.pace.admit(&self.0.cache, &write).await?;
            return sqlite.commit(write, Some(next)).await;
        }
        let written = self.commit(write).await?;
        let _ = self.commit(Write::update(written.key().clone(), written.revision(), next)).await;
        Ok(written)
    }

    /// The changes after revision `from`, which this replica need not have reached yet.
    pub fn watch(&self, resource: &str, namespace: Option<&str>, from: Revision) -> Result<Watcher, Error> {
        Watcher::new(self.0.cache.clone(), resource, namespace, from)
    }

    /// Whether a watcher on this replica would hear of a change to `key`.
    pub fn is_watched(&self, key: &Key) -> bool {
        self.0.cache.table(&key.resource).state.read().history.is_watched(&key.namespace)
    }

    /// The latest revision that this replica has.
    pub fn revision(&self) -> Revision {
        self.0.cache.revision()
    }

    pub fn count(&self, resource: &str) -> usize {
        self.0.cache.loaded(resource).map_or(0, |table| table.state.read().index.len())
    }

    /// The types that hold objects, sorted.
    pub fn resources(&self) -> Vec<Str> {
        self.0.cache.resources()
    }

    /// This replica's view, for derived state. It is empty once the store has stopped and refuses all else.
    pub fn cached(&self, key: &Key) -> Option<Arc<Object>> {
        self.0.cache.get(key).ok()?
    }

    /// See [`Self::cached`].
    pub fn cached_list(&self, resource: &str, namespace: Option<&str>) -> Snapshot {
        self.0.cache.list(resource, namespace, None, None).unwrap_or_else(|_| Snapshot::empty(self.revision()))
    }

    /// Calls `observer` with every later change, in order, once it is readable and before its writer is answered.
    ///
    /// It may run outside the async runtime, and all writes wait for it. It may read the cache but not commit or observe.
    pub fn observe(&self, observer: impl Fn(&Arc<Change>) + Send + Sync + 'static) {
        self.0.cache.observe(Box::new(observer));
    }

    /// Expires every watch and list of the type from before `revision`.
    pub fn begin_history(&self, resource: &str, revision: Revision) {
        self.0.cache.table(resource).state.write().history.restart(revision.min(self.revision()));
    }

    pub fn limit_history(&self, limits: HistoryLimits) {
        self.0.cache.limit_history(limits);
    }

    /// Whether this replica is the one that runs the background controllers.
    pub fn is_leader(&self) -> bool {
        *self.0.leading.borrow()
    }

    /// Follows [`Self::is_leader`].
    pub fn leadership(&self) -> watch::Receiver<bool> {
        self.0.leading.subscribe()
    }

    /// Whether reads and writes can be served now.
    pub async fn ready(&self) -> Result<(), Error> {
        self.sync().await?;
        if let Backend::Sqlite(sqlite) = &self.0.backend { sqlite.ready().await } else { Ok(()) }
    }

    /// Finishes the queued writes, releases the back end, ends the watchers and drops the observers.
    pub async fn close(&self) {
        match &self.0.backend {
            Backend::Memory(_) => {}
            Backend::Sqlite(sqlite) => sqlite.close().await,
            #[cfg(feature = "etcd")]
            Backend::Etcd(etcd) => etcd.close().await,
        }
        self.0.cache.stop(Error::Closed);
        self.0.cache.drop_observers();
    }
}
