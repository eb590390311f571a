//! Watch: the present state if it is asked for, then every change.

mod framing;

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use crdplane_cluster::faults::Delivery;
use crdplane_cluster::list::Position;
use crdplane_cluster::registry::Endpoint;
use crdplane_cluster::served::{parse, served_in_event};
use crdplane_cluster::{Call, Cluster, Selection, store_failure};
use crdplane_object::selector::{FieldSelector, FieldTerm};
use crdplane_object::{ApiError, Str, Value, json, value};
use crdplane_store::{Change, ChangeKind, Error, Object, Revision, Watcher};
use futures_util::future::{BoxFuture, select};
use futures_util::{FutureExt, stream};
use tokio::time::{Instant, Sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use self::framing::Framing;
use super::options::{ListOptions, Listing, revision};
use super::read::ensure_reached;
use super::render::{Columns, Renderer};
use crate::http::body::Body;
use crate::http::reply::{Reply, reply};
use crate::http::request::Request;
use crate::http::websocket;

const BOOKMARK_EVERY: Duration = Duration::from_secs(60);
/// A watch that names no timeout gets one from this range, so that clients do not all come back at once.
const DEFAULT_SECONDS: std::ops::Range<u64> = 1800..3600;
const MAX_SECONDS: u64 = 365 * 24 * 3600;
/// Events that are ready are sent together, up to about this size.
const CHUNK_BYTES: usize = 64 * 1024;

enum Pending {
    Initial(Bytes),
    InitialEnd(Revision),
    Change(Arc<Change>),
    Bookmark(Revision),
    Failure(ApiError),
}

struct Watch {
    cluster: Arc<Cluster>,
    endpoint: Arc<Endpoint>,
    /// The user and the user agent, if faults may concern them.
    exposed: Option<Box<[Str; 2]>>,
    selection: Selection,
    renderer: Renderer,
    framing: Framing,
    columns: Columns,
    pending: VecDeque<Pending>,
    /// `None` once the watch only has to send what is pending.
    watcher: Option<Watcher>,
    wants_bookmarks: bool,
    deadline: Instant,
    /// Rings for the next bookmark or the deadline.
    alarm: Pin<Box<Sleep>>,
    /// Completes when the server stops or the CRD changes.
    interrupted: BoxFuture<'static, ()>,
}

pub async fn watch(
    request: &Request<'_>,
    call: Call<'_>,
    endpoint: Arc<Endpoint>,
    stopping: &CancellationToken,
) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    let mut options = ListOptions::read(&request.query, &call, Listing::Watching)?;
    let framing = Framing::new(renderer.media.encoding, websocket::is_asked_for(request))?;
    if !call.name.is_empty() {
        if !options.selection.fields.terms.is_empty()
            && options.selection.fields.exact("metadata.name") != Some(call.name)
        {
            return Err(ApiError::bad_request("fieldSelector metadata.name doesn't match requested name"));
        }
        options.selection.fields = FieldSelector {
            terms: vec![FieldTerm { field: "metadata.name".into(), value: call.name.into(), negated: false }],
        };
    }
    let wants_bookmarks = request.query.flag("allowWatchBookmarks") == Some(true);
    let named = revision(options.resource_version).map_err(ApiError::unclassified)?;

    let mut pending = VecDeque::new();
    let start = async {
        let from = if options.send_initial_events == Some(true) {
            ensure_reached(&call, named).await?;
            let page = call.list(&options.selection, &Position::default(), None).await?;
            pending.extend(page.items.into_iter().map(Pending::Initial));
            if wants_bookmarks {
                pending.push_back(Pending::InitialEnd(page.revision));
            }
            page.revision
        } else if let Some(named) = named {
            named
        } else {
            call.cluster.store.sync().await.map_err(store_failure)?
        };
        let watcher = call.cluster.store.watch(&call.resource().storage_name, call.scope(), from);
        watcher.map(|watcher| watcher.narrowed_to(options.selection.topic(&endpoint))).map_err(store_failure)
    };
    let watcher = start.await.map_err(|error| pending.push_back(Pending::Failure(error))).ok();

    let seconds = match options.timeout_seconds {
        None | Some(0) => fastrand::u64(DEFAULT_SECONDS),
        Some(seconds) => u64::try_from(seconds).unwrap_or(0).min(MAX_SECONDS),
    };
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let stopping = stopping.child_token().cancelled_owned().boxed();
    let interrupted = match &endpoint.custom {
        Some(custom) => select(stopping, custom.retired.child_token().cancelled_owned().boxed()).map(drop).boxed(),
        None => stopping,
    };
    let watch = Watch {
        cluster: call.cluster.clone(),
        endpoint,
        exposed: call.cluster.faults.as_ref().map(|_| Box::new([call.user.name.clone(), call.agent.into()])),
        selection: options.selection,
        renderer,
        framing,
        columns: Columns::Described,
        pending,
        watcher,
        wants_bookmarks,
        deadline,
        alarm: Box::pin(sleep_until(deadline.min(Instant::now() + BOOKMARK_EVERY))),
        interrupted,
    };
    let chunks = stream::unfold(Box::new(watch), |mut watch| async { Some((watch.next_chunk().await?, watch)) });
    Ok(reply(200, framing.content_type(), Body::stream(chunks, None)))
}

async fn suffer_faults(cluster: &Cluster, [user, agent]: &[Str; 2], change: &Change) -> Result<(), ApiError> {
    let resource = &change.object.key().resource;
    match cluster.faults.as_ref().map_or(Delivery::Now, |faults| faults.before_event(user, agent, resource)) {
        Delivery::Now => {}
        Delivery::At(time) => sleep_until(time.into()).await,
        Delivery::Expired => {
            cluster.store.begin_history(resource, change.revision);
            return Err(store_failure(Error::Expired { requested: change.revision - 1, oldest: change.revision }));
        }
    }
    Ok(())
}

impl Watch {
    async fn next_chunk(&mut self) -> Option<Bytes> {
        let mut chunk = Vec::new();
        while chunk.is_empty() || self.framing.joins_events() && chunk.len() < CHUNK_BYTES {
            match self.pending.pop_front() {
                Some(next) => {
                    if let Err(error) = self.write(next, &mut chunk).await {
                        // Skipping the event would hide a change, so the watch ends here.
                        self.framing.write("ERROR", &json::to_vec(&error.to_status()), &mut chunk);
                        self.pending.clear();
                        self.watcher = None;
                    }
                }
                None if chunk.is_empty() => self.wait().await?,
                None => break,
            }
        }
        Some(chunk.into())
    }

    /// Waits until something is pending. `None` when the watch is over.
    async fn wait(&mut self) -> Option<()> {
        let watcher = self.watcher.as_mut()?;
        let is_over = tokio::select! {
            biased;
            () = &mut self.interrupted => true,
            () = &mut self.alarm => self.alarm.deadline() >= self.deadline,
            changes = watcher.next() => {
                match changes {
                    Ok(changes) => self.pending.extend(changes.into_iter().map(Pending::Change)),
                    Err(error) => self.pending.push_back(Pending::Failure(store_failure(error))),
                }
                return Some(());
            }
        };
        // What happened before the end is still delivered, such as the deletions that emptied a CRD.
        if let Some(Ok(changes)) = watcher.next().now_or_never() {
            self.pending.extend(changes.into_iter().map(Pending::Change));
        }
        if self.wants_bookmarks {
            self.pending.push_back(Pending::Bookmark(watcher.bookmark()));
        }
        if is_over {
            self.watcher = None;
        }
        self.alarm.as_mut().reset(self.deadline.min(Instant::now() + BOOKMARK_EVERY));
        Some(())
    }

    async fn write(&mut self, pending: Pending, out: &mut Vec<u8>) -> Result<(), ApiError> {
        let (event_type, json) = match pending {
            Pending::Initial(json) => ("ADDED", json),
            Pending::Bookmark(revision) => ("BOOKMARK", self.bookmark(revision, Value::Null)),
            Pending::InitialEnd(revision) => {
                ("BOOKMARK", self.bookmark(revision, value!({"k8s.io/initial-events-end": "true"})))
            }
            Pending::Failure(error) => return Err(error),
            Pending::Change(change) => {
                match Self::event(&self.cluster, &self.endpoint, &self.selection, &change).await? {
                    Some(event) => {
                        if let Some(client) = &self.exposed {
                            Box::pin(suffer_faults(&self.cluster, client, &change)).await?;
                        }
                        event
                    }
                    None => return Ok(()),
                }
            }
        };
        let shaped = self.renderer.shape(&self.endpoint.resource, json, self.columns)?;
        if out.is_empty() {
            // The events that wait are mostly of this size too.
            out.reserve((self.pending.len() * shaped.len()).min(CHUNK_BYTES) + shaped.len() + shaped.len() / 4);
        }
        self.framing.write(event_type, &shaped, out);
        self.columns = Columns::Omitted;
        Ok(())
    }

    /// What a change means to this watch: an object that stops matching is deleted, one that starts to is added.
    async fn event(
        cluster: &Cluster,
        endpoint: &Endpoint,
        selection: &Selection,
        change: &Change,
    ) -> Result<Option<(&'static str, Bytes)>, ApiError> {
        let is_selected = async |object: &Arc<Object>| match selection.admits(endpoint, object) {
            Some(verdict) => Ok(verdict),
            None => selection.admits_served(endpoint, object, &served_in_event(cluster, endpoint, object).await?),
        };
        let is = change.kind != ChangeKind::Deleted && is_selected(&change.object).await?;
        let was = match &change.previous {
            Some(previous) if is_selected(previous).await? => Some(previous),
            _ => None,
        };
        let event_type = match (was, is) {
            (None, false) => return Ok(None),
            (None, true) => "ADDED",
            (Some(_), true) => "MODIFIED",
            (Some(_), false) if change.kind == ChangeKind::Deleted => "DELETED",
            (Some(previous), false) => {
                let mut last_seen = parse(&served_in_event(cluster, endpoint, previous).await?)?;
                last_seen.metadata_mut().set("resourceVersion", change.revision.to_string());
                return Ok(Some(("DELETED", json::to_vec(&last_seen).into())));
            }
        };
        Ok(Some((event_type, served_in_event(cluster, endpoint, &change.object).await?)))
    }

    fn bookmark(&self, revision: Revision, annotations: Value) -> Bytes {
        let resource = &self.endpoint.resource;
        let mut metadata = value!({"resourceVersion": revision.to_string()});
        metadata.set_or_remove("annotations", Some(annotations).filter(|annotations| !annotations.is_null()));
        let mut object = value!({"apiVersion": &resource.api_version, "kind": &resource.kind, "metadata": metadata});
        if !resource.custom {
            // This adds the fields that its type always has, and cannot fail on so little.
            let _ = resource.rules.prune(&mut object);
        }
        json::to_vec(&object).into()
    }
}
