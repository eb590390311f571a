//! The keys under one prefix: their layout, and reading or replacing all of them.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use tokio::time::{Instant, sleep};

use super::client::{Client, Fault, PATIENCE, SILENCE};
use super::position::Position;
use super::wire::{Compare, KeyValue, Operation, Range, Txn, successor};
use crate::encryption::Unsealed;
use crate::{Error, EtcdConfig, Key, Keyring, Object, OpenError, Record, Revision};

/// The layout of the keys.
const FORMAT: u8 = 1;
const PAGE_KEYS: i64 = 512;
const PAGE_TIME: Duration = Duration::from_secs(15);
const RESTORE_WRITES_IN_FLIGHT: usize = 32;
/// Stands for the offset in the format key until a restore is complete.
const RESTORING: &str = "restoring";

pub struct Space {
    pub client: Client,
    /// Ends in a slash.
    prefix: String,
    /// Added to etcd's revisions, so that they can start above those of a restored snapshot.
    offset: Revision,
    keyring: Keyring,
}

/// Everything in a space at one revision of etcd.
pub struct Contents {
    pub objects: Vec<Arc<Object>>,
    /// Those that the keyring would now write differently.
    pub stale: Vec<Arc<Object>>,
    /// The revision of the latest write to this space, or a later one if that is not known.
    pub revision: Revision,
    pub read_at: i64,
    pub position: Position,
    /// How many writes the head has counted.
    pub writes: i64,
}

pub struct Reading {
    pub position: Position,
    pub read_at: i64,
    writes: i64,
}

impl Space {
    fn new(config: &EtcdConfig, keyring: &Keyring) -> Result<Self, OpenError> {
        let client = Client::new(config).map_err(|error| OpenError::at(config, error))?;
        Ok(Self {
            client,
            prefix: format!("{}/", config.prefix.trim_end_matches('/')),
            offset: 0,
            keyring: keyring.clone(),
        })
    }

    /// Opens a space of this format. With `create`, it waits for etcd to start, and makes one if there is none.
    pub async fn open(config: &EtcdConfig, keyring: &Keyring, create: bool) -> Result<Self, OpenError> {
        let space = Self::new(config, keyring)?;
        let failed = |error| OpenError::at(config, error);
        if create {
            space.wait_for_start(config).await.map_err(|fault| failed(fault.into()))?;
        }
        let format = loop {
            match space.read(space.format()).await.map_err(failed)? {
                Some(format) => break format.value,
                None if create => drop(space.claim(0, "0").await.map_err(failed)?),
                None => return Err(failed(Error::Unavailable("nothing is stored there".into()))),
            }
        };
        let text = String::from_utf8_lossy(&format);
        let (version, offset) = text.split_once(' ').unwrap_or((&text, ""));
        match (version.parse::<u32>(), offset.parse()) {
            (Ok(found), _) if found > FORMAT.into() => Err(OpenError::NewerFormat { place: config.to_string(), found }),
            (Ok(_), Ok(offset)) => Ok(Self { offset, ..space }),
            _ if offset == RESTORING => Err(failed(Error::Unavailable("a restore has not finished".into()))),
            _ => Err(failed(Error::Damaged("its format key cannot be read".into()))),
        }
    }

    async fn wait_for_start(&self, config: &EtcdConfig) -> Result<(), Fault> {
        let start = Instant::now();
        loop {
            match self.client.range(Range::of(self.format()), SILENCE).await {
                Err(error) if error.may_pass() && start.elapsed() < config.start_timeout => {
                    tracing::warn!(%error, servers = config.servers.join(","), "waiting for etcd");
                    sleep(SILENCE / 10).await;
                }
                answer => return answer.map(drop),
            }
        }
    }

    /// Starts the space afresh if its format key was last written at `revision`.
    async fn claim(&self, revision: i64, offset: &str) -> Result<Option<i64>, Error> {
        let mut then = vec![Operation::put(self.format(), format!("{FORMAT} {offset}"))];
        then.extend([self.head(), self.head_current()].map(|key| Operation::put(key, "")));
        if revision != 0 {
            then.push(Operation::delete(self.objects()));
        }
        Ok(self.client.txn(Txn { when: vec![Compare::written_at(self.format(), revision)], then }).await?)
    }

    /// Fills an empty space. Every revision in it will be above `floor`.
    pub async fn restore(
        config: &EtcdConfig,
        keyring: &Keyring,
        objects: &[Arc<Object>],
        floor: Revision,
    ) -> Result<(), OpenError> {
        let space = &Self::new(config, keyring)?;
        let failed = |error| OpenError::at(config, error);
        let overtaken = || Error::Unavailable("another program wrote there during the restore".into());
        let unfinished = match space.read(space.format()).await.map_err(failed)? {
            None => 0,
            Some(format) if format.value == format!("{FORMAT} {RESTORING}") => format.mod_revision,
            Some(_) => return Err(OpenError::Occupied(config.to_string())),
        };
        let write = async {
            let claimed = space.claim(unfinished, RESTORING).await?.ok_or_else(overtaken)?;
            let put = |key, value: Vec<u8>| async move {
                let when = vec![Compare::written_at(space.format(), claimed)];
                let then = vec![Operation::put(key, value), Operation::put(space.head(), "")];
                space.client.txn(Txn { when, then }).await?.map(drop).ok_or_else(overtaken)
            };
            // One write an object, so that no two share a revision.
            let put_object = |object: &Arc<Object>| {
                let (path, sealed) = (space.path(object.key()), space.seal(object));
                async move { put(path, sealed?).await }
            };
            stream::iter(objects.iter().map(Ok)).try_for_each_concurrent(RESTORE_WRITES_IN_FLIGHT, put_object).await?;
            put(space.format(), format!("{FORMAT} {floor}").into()).await
        };
        write.await.map_err(failed)
    }

    fn key(&self, name: &str) -> Bytes {
        format!("{}{name}", self.prefix).into()
    }

    fn format(&self) -> Bytes {
        self.key("format")
    }

    /// Rewritten by every write, so its revision is the one that a replica must reach to be current.
    pub fn head(&self) -> Bytes {
        self.key("head")
    }

    /// Absent if an object may have been deleted since the head was written.
    pub fn head_current(&self) -> Bytes {
        self.key("head-current")
    }

    /// Rewritten by every deletion of the type, which leaves no other key to compare.
    pub fn last_deletion(&self, resource: &str) -> Bytes {
        format!("{}deleted/{resource}", self.prefix).into()
    }

    pub fn leader(&self) -> Bytes {
        self.key("leader")
    }

    /// A slash is followed by `0` in ASCII.
    fn objects(&self) -> Range {
        Range { end: self.key("objects0"), ..Range::of(self.key("objects/")) }
    }

    /// A range that holds the head and the objects.
    pub fn watched(&self) -> (Bytes, Bytes) {
        (self.head(), self.objects().end)
    }

    pub fn path(&self, key: &Key) -> Bytes {
        format!("{}objects/{}/{}/{}", self.prefix, key.resource, key.namespace, key.name).into()
    }

    pub fn is_among_objects(&self, path: &[u8]) -> bool {
        path.strip_prefix(self.prefix.as_bytes()).is_some_and(|rest| rest.starts_with(b"objects/"))
    }

    /// The inverse of [`Self::path`].
    pub fn object_key(&self, path: &[u8]) -> Option<Key> {
        let path = str::from_utf8(path).ok()?.strip_prefix(&self.prefix)?.strip_prefix("objects/")?;
        let (resource, rest) = path.split_once('/')?;
        rest.split_once('/').map(|(namespace, name)| Key::new(resource, namespace, name))
    }

    pub const fn revision(&self, of_etcd: i64) -> Revision {
        of_etcd.unsigned_abs() + self.offset
    }

    pub const fn etcd_revision(&self, revision: Revision) -> i64 {
        revision.saturating_sub(self.offset).cast_signed()
    }

    pub fn seal(&self, object: &Object) -> Result<Vec<u8>, Error> {
        let mut sealed = Vec::new();
        self.keyring.seal(object, &mut sealed).map(|()| sealed)
    }

    pub fn unseal(&self, key: &Key, entry: &KeyValue) -> Result<Unsealed, Error> {
        self.keyring.unseal(key, &entry.value)
    }

    pub fn object(&self, key: Key, record: Record, entry: &KeyValue) -> Arc<Object> {
        Arc::new(Object::new(key, record, self.revision(entry.mod_revision)))
    }

    pub async fn read(&self, key: Bytes) -> Result<Option<KeyValue>, Error> {
        Ok(self.client.range(Range::of(key), SILENCE).await?.found.pop())
    }

    /// The position at a revision of etcd, or for zero the latest. Its `head` is zero if there is no head.
    async fn read_position(&self, revision: i64) -> Result<Reading, Fault> {
        let keys = Range { keys_only: true, revision, ..Range::through(self.head(), &self.head_current()) };
        let reply = self.client.range(keys, SILENCE).await?;
        let find = |key: Bytes| reply.found.iter().find(|entry| entry.key == key).cloned().unwrap_or_default();
        let (head, current) = (find(self.head()), find(self.head_current()));
        let mut position = Position { head: head.mod_revision, current: current.mod_revision, objects: 0 };
        let read_at = if revision == 0 { reply.header.revision } else { revision };
        if position.is_counted() {
            let count = Range { count_only: true, revision: read_at, ..self.objects() };
            position.objects = self.client.range(count, PATIENCE).await?.count;
        }
        Ok(Reading { position, read_at, writes: head.version })
    }

    pub async fn read_latest(&self) -> Result<Reading, Error> {
        let reading = Some(self.read_position(0).await?).filter(|reading| reading.position.head != 0);
        reading.ok_or_else(|| Error::Damaged("its keys have been removed from etcd".into()))
    }

    /// Whether etcd still has `revision`, and `position` there.
    pub async fn was_at(&self, revision: i64, position: Position) -> Result<bool, Error> {
        match self.read_position(revision).await {
            Ok(reading) => Ok(!reading.position.differs_from(position)),
            Err(fault) if fault.is_out_of_range() => Ok(false),
            Err(fault) => Err(fault.into()),
        }
    }

    pub async fn contents(&self) -> Result<Contents, Error> {
        let Reading { mut position, read_at, writes } = self.read_latest().await?;
        // A compaction past the head may be that of a restore. Revisions up to it are then those of lost writes.
        let is_dated = !position.is_counted() && self.was_at(position.head, position).await?;
        let (mut objects, mut stale) = (Vec::new(), Vec::new());
        let mut range = Range { limit: PAGE_KEYS, revision: read_at, ..self.objects() };
        position.objects = 0;
        loop {
            let page = self.client.range(range.clone(), PAGE_TIME).await?;
            position.objects += page.found.len() as i64;
            for entry in &page.found {
                if let Some(key) = self.object_key(&entry.key) {
                    let Unsealed { record, is_stale } = self.unseal(&key, entry)?;
                    let object = self.object(key, record, entry);
                    stale.extend(is_stale.then(|| object.clone()));
                    objects.push(object);
                }
            }
            let Some(last) = page.found.last().filter(|_| page.more) else { break };
            range.key = successor(&last.key);
        }
        let latest = self.revision(if is_dated { position.head } else { read_at });
        let revision = objects.iter().map(|object| object.revision()).fold(latest, u64::max);
        Ok(Contents { objects, stale, revision, read_at, position, writes })
    }
}
