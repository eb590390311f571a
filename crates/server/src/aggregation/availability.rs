//! Watches over one extension server: its Available condition, and what it says of itself.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use crdplane_cluster::Cluster;
use crdplane_cluster::resources::API_SERVICES;
use crdplane_object::{ApiError, Value, go, json, value};
use crdplane_store::Key;
use futures_util::future::select_ok;
use http::Method;

use super::{Documents, Remote};

const CHECK_EVERY: Duration = Duration::from_secs(30);
/// A server that is starting is soon up.
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_secs(5))
    .without_max_times();
/// However often its Service changes, a server is not asked more often than this.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const ENDPOINTS_TRIED: usize = 5;

struct Outage {
    reason: &'static str,
    message: String,
}

/// Every replica checks, for documents of its own. The leader also writes the condition.
pub async fn monitor(cluster: Arc<Cluster>, remote: Arc<Remote>) {
    let mut retries = RETRIES.build();
    loop {
        let outcome = probe(&cluster, &remote).await;
        // Documents come first, so that whoever waits for the condition then finds the API in discovery.
        let documents = match &outcome {
            Ok((address, resource_list)) => Documents::fetch(&remote, address, resource_list).await,
            Err(_) => Documents::default(),
        };
        *remote.documents.write() = Arc::new(documents);
        let recorded = record(&cluster, &remote, outcome.as_ref().err()).await;
        if let Err(error) = &recorded {
            tracing::warn!(api_service = %remote.name, %error, "cannot write the status");
        }
        let pause = if outcome.is_ok() && recorded.is_ok() {
            retries = RETRIES.build();
            CHECK_EVERY
        } else {
            retries.next().unwrap_or(CHECK_EVERY)
        };
        tokio::time::sleep(SHORTEST_PAUSE).await;
        let _ = tokio::time::timeout(pause, remote.disturbed.notified()).await;
    }
}

/// An address that answers, and the group version's APIResourceList from there.
async fn probe(cluster: &Cluster, remote: &Remote) -> Result<(String, Value), Outage> {
    let failed = |message| Outage { reason: "FailedDiscoveryCheck", message };
    // Each look-up picks one endpoint at random, and one that is down must not fail the others.
    let addresses: Result<BTreeSet<_>, _> = (0..ENDPOINTS_TRIED).map(|_| remote.backend.address()).collect();
    let addresses =
        addresses.map_err(|error| unserved(cluster, remote).unwrap_or_else(|| failed(error.to_string())))?;
    let attempts: Vec<_> = addresses.into_iter().map(|address| Box::pin(probe_at(remote, address))).collect();
    select_ok(attempts).await.map(|(answer, _)| answer).map_err(failed)
}

async fn probe_at(remote: &Remote, address: String) -> Result<(String, Value), String> {
    let path = remote.path();
    let reply = remote.backend.ask(&address, Method::GET, &path, &[("accept", "application/json")]).await?;
    if !reply.status().is_success() {
        let (url, code) = (format!("https://{address}{path}"), reply.status().as_u16());
        return Err(format!("failing or missing response from {url}: bad status from {url}: {code}"));
    }
    Ok((address, json::parse(reply.body()).unwrap_or_default()))
}

/// What the Service lacks, in the terms of Kubernetes' condition.
fn unserved(cluster: &Cluster, remote: &Remote) -> Option<Outage> {
    let ((namespace, name), port) = (remote.backend.service(), remote.backend.port());
    let subject = format!("service/{name} in {}", go::quote(namespace));
    let outage = |reason, message| Some(Outage { reason, message });
    let Some(service) = cluster.store.cached(&Key::new("services", namespace, name)).map(|stored| stored.value())
    else {
        return outage("ServiceNotFound", format!("{subject} is not present"));
    };
    if service["spec"]["type"] != "ClusterIP" {
        return None;
    }
    let Some(listed) = service["spec"]["ports"].items().iter().find(|listed| listed["port"].as_i64() == Some(port))
    else {
        return outage("ServicePortError", format!("{subject} is not listening on port {port}"));
    };
    let mut slices = cluster.store.cached_list("endpointslices.discovery.k8s.io", Some(namespace));
    if slices.any(|slice| slice.meta().labels.get("kubernetes.io/service-name") == Some(name)) {
        let port_name = go::quote(listed["name"].text());
        return outage(
            "MissingEndpoints",
            format!("endpointslices for {subject} have no addresses with port name {port_name}"),
        );
    }
    outage("EndpointsNotFound", format!("cannot find endpointslices for {subject}"))
}

/// A write that comes first disturbs the remote, and so brings another check.
async fn record(cluster: &Cluster, remote: &Remote, outage: Option<&Outage>) -> Result<(), ApiError> {
    let stored = cluster.store.cached(&Key::new(API_SERVICES, "", &*remote.name));
    let Some(stored) = stored.filter(|_| cluster.store.is_leader()) else { return Ok(()) };
    let mut service = stored.value();
    let (status, reason, message) =
        outage.map_or(("True", "Passed", "all checks passed"), |it| ("False", it.reason, &it.message));
    let current = service.condition("Available").cloned().unwrap_or_default();
    let condition = value!({"type": "Available", "status": status, "reason": reason, "message": message});
    if service["spec"] != remote.backend.spec || !service.entry("status").set_condition(condition, cluster.clock.now())
    {
        return Ok(());
    }
    if let Some(outage) = outage.filter(|_| current["reason"] != reason) {
        let (namespace, name) = remote.backend.service();
        let hint = (reason != "FailedDiscoveryCheck")
            .then(|| format!("no Pod runs here; say where it is with --resolve {namespace}/{name}=HOST:PORT"));
        tracing::warn!(api_service = %remote.name, why = outage.message, hint, "an aggregated API is unavailable");
    }
    cluster.rewrite(&stored, &service).await.map(drop)
}
