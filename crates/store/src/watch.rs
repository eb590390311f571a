use std::fmt;
use std::sync::Arc;

use crdplane_object::Str;
use tokio::sync::Notify;

use crate::cache::{Cache, Table};
use crate::{Change, Error, Revision};

/// A batch ends with the change that takes it past this many bytes, which bounds what a stalled watcher holds.
const BATCH_BYTES: usize = 256 << 10;

/// A position in the history of one type. It buffers nothing, so a slow watcher costs writers nothing.
pub struct Watcher {
    cache: Arc<Cache>,
    table: Arc<Table>,
    namespace: Option<Str>,
    grown: Arc<Notify>,
    /// Every change up to here has been returned.
    position: Revision,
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
        Ok(Self { cache, table, namespace: namespace.map(Str::from), grown, position: from })
    }

    /// Waits for at least one change. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Vec<Arc<Change>>, Error> {
        loop {
            let grown = self.grown.notified();
            let following = self.cache.following();
            let batch = self.waiting()?;
            if let Some(last) = batch.last() {
                self.position = last.revision;
                return Ok(batch);
            }
            following?;
            grown.await;
        }
    }

    /// How many others a change wakes along with this watcher.
    pub fn peers(&self) -> usize {
        // The history holds one reference, and this watcher another.
        Arc::strong_count(&self.grown).saturating_sub(2)
    }

    pub fn has_caught_up(&self) -> bool {
        let state = self.table.state.read();
        state.history.log(self.namespace.as_deref()).since(self.position).is_ok_and(|mut rest| rest.next().is_none())
    }

    fn waiting(&self) -> Result<Vec<Arc<Change>>, Error> {
        let state = self.table.state.read();
        let mut rest = state.history.log(self.namespace.as_deref()).since(self.position)?.peekable();
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(change) = rest.next_if(|_| bytes < BATCH_BYTES) {
            bytes += change.object.as_json().len();
            batch.push(change.clone());
        }
        if rest.peek().is_some() {
            state.history.note_backlog_read();
        }
        Ok(batch)
    }

    /// The latest revision up to which `next` has returned every change.
    pub fn bookmark(&self) -> Revision {
        let state = self.table.state.read();
        match state.history.log(self.namespace.as_deref()).since(self.position).map(|mut waiting| waiting.next()) {
            Ok(None) => self.position.max(self.cache.revision()),
            _ => self.position,
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.table.state.write().history.unsubscribe(self.namespace.as_deref());
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a watcher at revision {}", self.position)
    }
}
