//! One record of each request, and of each write that the server makes by itself. Audit, metrics and the report read it.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_object::time::Timestamp;
use crdplane_object::{Str, Value, new_uid};

use crate::access::{Action, Decision, User};
use crate::notes::{Annotation, Notes};
pub use crate::notes::{Changed, Remark};

/// Who asked for what, how it ended, and what it changed. It is filled in as the work goes on.
#[derive(Default)]
pub struct Entry {
    /// Empty below [`Detail::Request`].
    pub id: Str,
    pub received: Timestamp,
    /// `None` if the credentials were refused.
    pub user: Option<Arc<User>>,
    pub impersonated: Option<Arc<User>>,
    pub target: Target,
    pub dry_run: bool,
    pub is_apply: bool,
    /// `None` for the server's own writes.
    pub request: Option<Exchange>,
    pub decision: Option<Decision>,
    /// `None` if the client went away first.
    pub outcome: Option<Outcome>,
    pub annotations: BTreeMap<String, Annotation>,
    pub changes: Vec<Changed>,
    pub remarks: Vec<Remark>,
}

/// An [`Action`] that owns its text, with the API version.
#[derive(Default)]
pub struct Target {
    pub verb: Str,
    pub group: Str,
    pub version: Str,
    pub resource: Str,
    pub subresource: Str,
    pub namespace: Str,
    pub name: Str,
    pub path: Option<Str>,
}

impl Target {
    pub fn new(action: &Action<'_>, version: &str) -> Self {
        Self {
            verb: action.verb.into(),
            group: action.group.into(),
            version: version.into(),
            resource: action.resource.into(),
            subresource: action.subresource.into(),
            namespace: action.namespace.into(),
            name: action.name.into(),
            path: action.path.map(Into::into),
        }
    }

    pub fn action(&self) -> Action<'_> {
        let Self { verb, group, resource, subresource, namespace, name, path, .. } = self;
        Action { verb, group, resource, subresource, namespace, name, path: path.as_deref() }
    }
}

/// What only a request has.
pub struct Exchange {
    pub uri: Str,
    pub peer: IpAddr,
    pub user_agent: Str,
    /// The bodies, as far as a reader's [`Detail`] asks for them. They may hold secrets.
    pub sent: Option<Value>,
    pub answered: Option<Value>,
}

#[derive(Clone, Copy)]
pub struct Outcome {
    pub code: u16,
    /// Until the reply began.
    pub took: Duration,
    /// The reply goes on for an unknown time, as a watch does.
    pub is_stream: bool,
}

/// How much of an entry a reader needs. What none needs is not worked out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Outline,
    /// Also an id, the authorizer's decision, the request's body, and the reply if it is a failure.
    Request,
    /// Also any other reply.
    Reply,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Received,
    /// Only for a reply that is a stream.
    Streaming,
    Complete,
}

pub trait Reader: Send + Sync {
    fn detail(&self, _entry: &Entry) -> Detail {
        Detail::Outline
    }

    /// The work that the entry describes waits for this.
    fn read(&self, stage: Stage, entry: &Entry);
}

impl std::fmt::Debug for dyn Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a reader of the journal")
    }
}

#[derive(Clone, Default)]
pub struct Journal(Arc<[Arc<dyn Reader>]>);

impl Journal {
    pub fn new(readers: Vec<Arc<dyn Reader>>) -> Self {
        Self(readers.into())
    }

    /// With no reader there is no entry, and `describe` is not called.
    pub fn open(&self, describe: impl FnOnce() -> Entry) -> Option<Box<OpenEntry>> {
        self.0.first()?;
        let mut entry = describe();
        let detail = self.0.iter().map(|reader| reader.detail(&entry)).max()?;
        if detail >= Detail::Request {
            entry.id = new_uid();
        }
        let open = Box::new(OpenEntry { entry, detail, began: Instant::now(), journal: self.clone() });
        open.announce(Stage::Received);
        Some(open)
    }
}

/// It is complete when it is dropped, and so also for work that was abandoned.
pub struct OpenEntry {
    pub entry: Entry,
    pub detail: Detail,
    began: Instant,
    journal: Journal,
}

impl OpenEntry {
    pub fn note_outcome(&mut self, code: u16, notes: &Notes) {
        self.entry.outcome = Some(Outcome { code, took: self.began.elapsed(), is_stream: false });
        self.entry.annotations = std::mem::take(&mut notes.annotations.lock());
        self.entry.changes.append(&mut notes.changes.lock());
        self.entry.remarks.append(&mut notes.remarks.lock());
    }

    /// After [`Self::note_outcome`]. Keep the entry for as long as the stream lasts.
    pub fn begin_stream(&mut self) {
        self.entry.outcome.iter_mut().for_each(|outcome| outcome.is_stream = true);
        self.announce(Stage::Streaming);
    }

    fn announce(&self, stage: Stage) {
        self.journal.0.iter().for_each(|reader| reader.read(stage, &self.entry));
    }
}

impl Drop for OpenEntry {
    fn drop(&mut self) {
        self.announce(Stage::Complete);
    }
}
