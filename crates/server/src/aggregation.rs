//! APIs that other servers provide: an APIService that names a Service hands its group version over.
//!
//! Whatever is fetched from such a server is fetched in the background, so one that hangs stalls only its own requests.

mod availability;
mod backend;
mod content;
mod documents;
mod identity;
pub mod proxy;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use backend::{Backend, Dialer};
use crdplane_cluster::Cluster;
use crdplane_cluster::resources::API_SERVICES;
use crdplane_controllers::{Controller, Next, Queue, Runner};
use crdplane_object::{ApiError, Release, Str, Value};
use crdplane_store::{Change, ChangeKind, Object};
pub use documents::{Documents, Swagger, merge_v2};
pub use identity::FrontProxy;
use parking_lot::RwLock;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::outbound::Resolver;

/// One spec of an APIService that names a Service.
pub struct Remote {
    pub name: Str,
    pub group: Str,
    pub version: Str,
    pub group_priority: i64,
    pub version_priority: i64,
    uid: Str,
    backend: Backend,
    /// Its stored condition, which is the same for all replicas.
    is_available: AtomicBool,
    documents: RwLock<Arc<Documents>>,
    is_monitored: AtomicBool,
    /// Its Service or its status has changed.
    disturbed: Notify,
    retired: CancellationToken,
}

impl Remote {
    pub fn is_available(&self) -> bool {
        self.is_available.load(Ordering::Acquire)
    }

    /// What it last said of itself.
    pub fn documents(&self) -> Arc<Documents> {
        self.documents.read().clone()
    }

    /// Its OpenAPI v3 document, or with `known` naming that, a 304.
    pub async fn v3_document(&self, accept: &str, known: &str) -> Result<http::Response<bytes::Bytes>, ApiError> {
        let headers: Vec<_> =
            [("accept", accept), ("if-none-match", known)].into_iter().filter(|(_, text)| !text.is_empty()).collect();
        let target = format!("/openapi/v3{}", self.path());
        let address = self.backend.address().map_err(ApiError::unavailable)?;
        self.backend.ask(&address, http::Method::GET, &target, &headers).await.map_err(ApiError::unavailable)
    }

    /// `/apis/GROUP/VERSION`
    fn path(&self) -> String {
        format!("/apis/{}/{}", self.group, self.version)
    }
}

pub struct Aggregator {
    cluster: Arc<Cluster>,
    dialer: Arc<Dialer>,
    /// By the APIService's name.
    remotes: RwLock<BTreeMap<Str, Arc<Remote>>>,
    /// Spares requests the lock.
    has_remotes: AtomicBool,
    stopping: CancellationToken,
}

impl Aggregator {
    pub fn new(
        cluster: &Arc<Cluster>,
        resolver: Arc<Resolver>,
        front_proxy: FrontProxy,
        stopping: &CancellationToken,
    ) -> Self {
        Self {
            cluster: cluster.clone(),
            dialer: Arc::new(Dialer { resolver, front_proxy }),
            remotes: RwLock::default(),
            has_remotes: AtomicBool::new(false),
            stopping: stopping.clone(),
        }
    }

    /// Takes up the stored APIServices, and follows them from now on.
    pub fn start(self: &Arc<Self>, runner: &Runner) {
        // Read from disk before the lock is taken: the store's writer may be waiting for it.
        drop(self.cluster.store.cached_list(API_SERVICES, None));
        runner.start_shared(self.clone());
        self.take_up_stored();
    }

    fn take_up_stored(&self) {
        let mut remotes = self.remotes.write();
        self.cluster.store.cached_list(API_SERVICES, None).for_each(|stored| self.record(&mut remotes, &stored, true));
    }

    /// Tells extension servers how to recognise this server, and its clients.
    pub async fn publish_identity(&self) -> Result<(), ApiError> {
        self.dialer.front_proxy.publish(&self.cluster).await
    }

    pub fn remotes(&self) -> Vec<Arc<Remote>> {
        self.remotes.read().values().cloned().collect()
    }

    pub fn find(&self, group: &str, version: &str) -> Option<Arc<Remote>> {
        self.remotes.read().get(&*format!("{version}.{group}")).filter(|remote| remote.group == group).cloned()
    }

    /// The remote that answers for a request's path.
    pub fn serving(&self, path: &str) -> Option<Arc<Remote>> {
        if !self.has_remotes.load(Ordering::Acquire) {
            return None;
        }
        let mut steps = path.strip_prefix("/apis/")?.split('/');
        self.find(steps.next()?, steps.next()?)
    }

    /// Takes note of an APIService as it is now, or was last.
    fn record(&self, remotes: &mut BTreeMap<Str, Arc<Remote>>, stored: &Object, exists: bool) {
        let name = &stored.key().name;
        // Most are local, and need not be parsed to learn that.
        let may_be_remote = exists && memchr::memmem::find(stored.as_json(), br#""service":"#).is_some();
        let service =
            may_be_remote.then(|| stored.value()).filter(|service| is_remote(&service["spec"], self.cluster.release()));
        let is_same = match (remotes.get(name), &service) {
            (Some(remote), Some(service)) => remote.uid == service.uid() && remote.backend.spec == service["spec"],
            (None, None) => return,
            _ => false,
        };
        if !is_same {
            remotes.remove(name).inspect(|outdated| outdated.retired.cancel());
            remotes.extend(
                service.iter().map(|service| (name.clone(), Arc::new(read(service, &self.dialer, &self.stopping)))),
            );
            self.has_remotes.store(!remotes.is_empty(), Ordering::Release);
        }
        if let Some((remote, service)) = remotes.get(name).zip(service) {
            let is_available = service.condition("Available").is_some_and(|condition| condition["status"] == "True");
            remote.is_available.store(is_available, Ordering::Release);
            remote.disturbed.notify_one();
        }
    }
}

impl Controller for Aggregator {
    /// There is one piece of work: to monitor every remote, and to keep this server's identity published.
    type Key = &'static str;
    const NAME: &'static str = "aggregation";
    const RUNS_ON_EVERY_REPLICA: bool = true;

    fn observe(&self, change: &Change, queue: &Queue<Self::Key>) {
        let key = change.object.key();
        let service = match &*key.resource {
            API_SERVICES => {
                self.record(&mut self.remotes.write(), &change.object, change.kind != ChangeKind::Deleted);
                return queue.add(API_SERVICES);
            }
            "configmaps" if key.name == identity::CONFIG_MAP => return queue.add(API_SERVICES),
            "services" | "endpoints" => key.name.as_str(),
            "endpointslices.discovery.k8s.io" => {
                change.object.meta().labels.get("kubernetes.io/service-name").unwrap_or_default()
            }
            _ => return,
        };
        let remotes = self.remotes.read();
        let concerned = remotes.values().filter(|remote| remote.backend.service() == (&*key.namespace, service));
        concerned.for_each(|remote| remote.disturbed.notify_one());
    }

    async fn load(&self, queue: &Queue<Self::Key>) -> Result<(), ApiError> {
        self.take_up_stored();
        queue.add(API_SERVICES);
        Ok(())
    }

    async fn reconcile(&self, _: Self::Key) -> Result<Next, ApiError> {
        for remote in self.remotes() {
            if !remote.is_monitored.swap(true, Ordering::Relaxed) {
                let retired = remote.retired.clone();
                tokio::spawn(retired.run_until_cancelled_owned(availability::monitor(self.cluster.clone(), remote)));
            }
        }
        if self.cluster.store.is_leader() {
            self.publish_identity().await?;
        }
        Ok(Next::OnChange)
    }
}

/// The server's own APIs cannot be taken over, so a bad APIService can always be deleted.
fn is_remote(spec: &Value, release: Release) -> bool {
    let (group, version) = (spec["group"].text(), spec["version"].text());
    !spec["service"].is_null()
        && !crdplane_builtins::resources(release)
            .iter()
            .any(|resource| resource.group == group && resource.version == version)
}

fn read(service: &Value, dialer: &Arc<Dialer>, stopping: &CancellationToken) -> Remote {
    let spec = &service["spec"];
    Remote {
        name: service.name().into(),
        group: spec["group"].text().into(),
        version: spec["version"].text().into(),
        group_priority: spec["groupPriorityMinimum"].as_i64().unwrap_or(0),
        version_priority: spec["versionPriority"].as_i64().unwrap_or(0),
        uid: service.uid().into(),
        backend: Backend::new(spec.clone(), dialer.clone()),
        is_available: AtomicBool::new(false),
        documents: RwLock::default(),
        is_monitored: AtomicBool::new(false),
        disturbed: Notify::new(),
        retired: stopping.child_token(),
    }
}
