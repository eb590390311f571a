use std::fmt;
use std::sync::Arc;

use crdplane_object::Str;
use either::Either;
use tokio::sync::Notify;

use crate::cache::{Cache, Table};
use crate::history::{Busy, Entry, History, Unpacker};
use crate::topic::{Interest, Subscription};
use crate::{Change, Error, Revision, Topic};

/// A batch ends with the change that takes it past this many bytes, which bounds what a stalled watcher holds.
const BATCH_BYTES: usize = 256 << 10;

/// A position in the history of one type. It buffers nothing, so a slow watcher costs writers nothing.
pub struct Watcher {
    cache: Arc<Cache>,
    table: Arc<Table>,
    namespace: Option<Str>,
    subscription: Option<Subscription>,
    grown: Arc<Notify>,
    /// Every change up to here has been returned.
    position: Revision,
    busy: Option<Busy>,
}

impl Watcher {
    pub(crate) fn new(
        cache: Arc<Cache>,
        resource: &str,
        namespace: Option<&str>,
        from: Revision,
    ) -> Result<Self, Error> {
        cache.following()?;
        let table = cache.table(resource);
        let mut state = table.state.write();
        state.history.log(namespace).since(from).map(drop)?;
        let grown = state.history.subscribe(namespace);
        drop(state);
        Ok(Self {
            cache,
            table,
            namespace: namespace.map(Str::from),
            subscription: None,
            grown,
            position: from,
            busy: None,
        })
    }

    /// From now on, changes that do not concern `topic` may be left out, and cost this watcher nothing.
    pub fn narrowed_to(mut self, topic: Option<Topic>) -> Self {
        if let Some(topic) = topic.filter(|_| self.subscription.is_none()) {
            let mut state = self.table.state.write();
            let (subscription, grown) = state.history.topics.subscribe(topic, self.cache.revision());
            drop(state);
            (self.subscription, self.grown) = (Some(subscription), grown);
        }
        self
    }

    /// Waits for at least one change. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Vec<Arc<Change>>, Error> {
        loop {
            let grown = self.grown.notified();
            let following = self.cache.following();
            let batch;
            (batch, self.position) = self.waiting()?;
            if !batch.is_empty() {
                self.busy.get_or_insert_with(|| self.table.state.read().history.busy.clone());
                let mut unpacker = Unpacker::default();
                return Ok(batch.into_iter().map(|entry| unpacker.change(entry)).collect());
            }
            self.busy = None;
            following?;
            grown.await;
        }
    }

    fn interest<'a>(&self, history: &'a History) -> Option<&'a Interest> {
        history.topics.interest(self.subscription.as_ref()?)
    }

    /// The changes after the position, if the history still has them all.
    fn unread<'a>(&self, history: &'a History) -> Result<impl Iterator<Item = &'a Entry>, Error> {
        let (log, position) = (history.log(self.namespace.as_deref()), self.position);
        let Some(interest) = self.interest(history).filter(|interest| interest.from <= position) else {
            return log.since(position).map(Either::Left);
        };
        let revisions = interest.revisions.range(interest.revisions.partition_point(|&seen| seen <= position)..);
        if let Some(first) = revisions.clone().next() {
            log.since(first - 1).map(drop)?;
        }
        let at = |&revision: &Revision| {
            log.since(revision - 1).into_iter().flatten().take_while(move |change| change.revision() == revision)
        };
        Ok(Either::Right(revisions.flat_map(at)))
    }

    /// The next batch, and the position behind it.
    fn waiting(&self) -> Result<(Vec<Entry>, Revision), Error> {
        let state = self.table.state.read();
        // On etcd, one revision can change several keys. A batch has all of them or none, as the next begins behind it.
        let published = self.cache.revision();
        let mut rest = self.unread(&state.history)?.take_while(|change| change.revision() <= published).peekable();
        let (mut batch, mut bytes) = (Vec::<Entry>::new(), 0);
        let continues = |batch: &[Entry], next: &Entry| batch.last().is_some_and(|it| it.revision() == next.revision());
        while let Some(change) = rest.next_if(|next| bytes < BATCH_BYTES || continues(&batch, next)) {
            bytes += change.json_bytes();
            batch.push(change.clone());
        }
        let mut position = batch.last().map_or(self.position, Entry::revision);
        if rest.peek().is_some() {
            state.history.note_backlog_read();
        } else if let Some(interest) = self.interest(&state.history) {
            let latest = interest.revisions.back().map_or(0, |&latest| published.min(latest));
            position = position.max(interest.from).max(latest);
        }
        Ok((batch, position))
    }

    /// The latest revision up to which `next` has returned every change.
    pub fn bookmark(&self) -> Revision {
        let state = self.table.state.read();
        match self.unread(&state.history).map(|mut unread| unread.next()) {
            Ok(None) => self.position.max(self.cache.revision()),
            _ => self.position,
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let history = &mut self.table.state.write().history;
        history.unsubscribe(self.namespace.as_deref());
        self.subscription.iter().for_each(|subscription| history.topics.unsubscribe(subscription));
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a watcher at revision {}", self.position)
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;
    use crate::{Key, Object, Record};

    #[tokio::test]
    async fn the_changes_of_one_revision_are_read_together() {
        let cache = Cache::new(1, []);
        let mut watcher = Watcher::new(cache.clone(), "foos", None, 1).unwrap();
        let record = Record::new(&value!({"spec": "x".repeat(BATCH_BYTES)}));
        let object = |name| Arc::new(Object::new(Key::new("foos", "", name), record.clone(), 2));
        let changes = ["a", "b"].map(|name| Change::put(object(name), None));
        let observed = cache.clone();
        let (listed, lengths) = std::sync::mpsc::channel();
        cache.observe(Box::new(move |_| listed.send(observed.list("foos", None, None, None).unwrap().len()).unwrap()));

        cache.publish(&changes);
        assert_eq!(Vec::from_iter(lengths.try_iter()), [2, 2]);
        assert_eq!(watcher.next().await.unwrap().len(), 2);
    }
}
