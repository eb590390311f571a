//! A Service's Endpoints and EndpointSlices list the Pods that it selects.

use std::collections::BTreeMap;

use crdplane_cluster::store_failure;
use crdplane_object::{ApiError, Value, value};
use crdplane_resource::deletion::DeleteOptions;
use crdplane_store::Key;

use super::entry::{ENDPOINTS, Entry, SLICES, all_containers, is_failing};
use super::ownership::controller_reference;
use super::subject::Subject;
use super::world::World;
use crate::events::fingerprint;
use crate::runner::Next;

const MANAGED_BY: &str = "endpoints.kubernetes.io/managed-by";
const MANAGER: &str = "endpoint-controller";
/// The most endpoints that one slice may have.
const SLICE_SIZE: usize = 1000;

pub async fn publish(service: &Subject<'_>) -> Result<Next, ApiError> {
    let spec = service.spec();
    if service.selector.is_some() && spec["type"] != "ExternalName" {
        let mut pods = service.world.index.pods_selected_by(service);
        pods.retain(|pod| !pod.has_ended && !pod.status()["podIP"].is_null());
        // Pods may give a named port different numbers.
        let mut groups: BTreeMap<Vec<Option<i64>>, Vec<&Entry>> = BTreeMap::new();
        for pod in &pods {
            let numbers = spec["ports"].items().iter().map(|port| target_port(port, pod)).collect();
            groups.entry(numbers).or_default().push(pod);
        }
        let groups: Vec<_> = groups.into_iter().map(|(numbers, pods)| (ports(service, &numbers), pods)).collect();
        write_endpoints(service, &groups).await?;
        write_slices(service, &groups).await?;
    }
    // A Service that names a class is left to that class's balancer.
    let is_balanced = spec["type"] == "LoadBalancer" && spec["loadBalancerClass"].is_null() && !is_failing(service);
    if is_balanced && service.status()["loadBalancer"]["ingress"].is_null() {
        service.report(value!({"loadBalancer": {"ingress": [{"ip": &spec["clusterIP"]}]}})).await?;
    }
    Ok(Next::OnChange)
}

/// Deletes the Endpoints of a Service that is gone. Its slices have an owner, and are collected.
pub async fn withdraw(world: &World, service: &Key) -> Result<(), ApiError> {
    match world.client.get(&Key::new(ENDPOINTS, &*service.namespace, &*service.name)).await? {
        Some(left) if left.meta().labels.get(MANAGED_BY) == Some(MANAGER) => {
            world.client.delete(&left, DeleteOptions::default()).await
        }
        _ => Ok(()),
    }
}

fn target_port(port: &Value, pod: &Value) -> Option<i64> {
    let (target, mut offered) = (&port["targetPort"], all_containers(pod).flat_map(|it| it["ports"].items()));
    target.as_i64().or_else(|| offered.find(|it| it["name"] == *target)?["containerPort"].as_i64())
}

fn ports(service: &Entry, numbers: &[Option<i64>]) -> Vec<Value> {
    let describe = |(port, number): (&Value, &Option<i64>)| {
        let mut described = value!({"port": (*number)?, "protocol": &port["protocol"]});
        ["name", "appProtocol"].into_iter().for_each(|key| described.set_or_remove(key, port.get(key)));
        Some(described)
    };
    service.spec()["ports"].items().iter().zip(numbers).filter_map(describe).collect()
}

/// What both kinds say of a Pod.
fn member(service: &Entry, pod: &Entry) -> Value {
    let target = value!({"kind": "Pod", "namespace": pod.namespace(), "name": pod.name(), "uid": pod.uid()});
    let mut member = value!({"nodeName": &pod.spec()["nodeName"], "targetRef": target});
    member.set_or_remove("hostname", pod.spec().get("hostname").filter(|_| pod.spec()["subdomain"] == service.name()));
    member
}

fn is_published(service: &Entry, pod: &Entry) -> bool {
    service.spec()["publishNotReadyAddresses"].is_true() || pod.is_ready && !pod.is_deleting()
}

fn labels(service: &Entry, own: &[(&str, &str)]) -> Value {
    let mut labels = service.labels().clone();
    own.iter().for_each(|(key, text)| labels.set(key, *text));
    labels.set_or_remove("service.kubernetes.io/headless", (service.spec()["clusterIP"] == "None").then_some(""));
    labels
}

type Group<'a> = (Vec<Value>, Vec<&'a Entry>);

async fn write_endpoints(service: &Subject<'_>, groups: &[Group<'_>]) -> Result<(), ApiError> {
    let mut subsets = Vec::new();
    for (ports, pods) in groups.iter().filter(|(ports, _)| !ports.is_empty() || service.spec()["ports"].is_null()) {
        let mut subset = Value::Null;
        for pod in pods.iter().filter(|pod| !pod.is_deleting() || is_published(service, pod)) {
            let mut address = member(service, pod);
            address.set("ip", &pod.status()["podIP"]);
            subset
                .entry(if is_published(service, pod) { "addresses" } else { "notReadyAddresses" })
                .make_list()
                .push(address);
        }
        if !subset.is_null() {
            subset.set_or_remove("ports", Some(ports.clone()).filter(|ports| !ports.is_empty()));
            subsets.push(subset);
        }
    }
    let metadata = value!({"name": service.name(), "labels": labels(service, &[(MANAGED_BY, MANAGER)])});
    let wanted = value!({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata, "subsets": subsets});
    put(service, ENDPOINTS, wanted, &["subsets"]).await
}

/// The slices are numbered, and there is always a first.
async fn write_slices(service: &Subject<'_>, groups: &[Group<'_>]) -> Result<(), ApiError> {
    let name = |number: usize| format!("{}-{}", service.name(), &fingerprint(&value!([service.uid(), number]))[..5]);
    let mut parts: Vec<_> =
        groups.iter().flat_map(|(ports, pods)| pods.chunks(SLICE_SIZE).map(move |pods| (&ports[..], pods))).collect();
    if parts.is_empty() {
        parts.push((&[], &[]));
    }
    let own = [
        ("kubernetes.io/service-name", service.name()),
        ("endpointslice.kubernetes.io/managed-by", "endpointslice-controller.k8s.io"),
    ];
    for (number, (ports, pods)) in parts.iter().enumerate() {
        let describe = |pod: &&Entry| {
            let (mut endpoint, ready) = (member(service, pod), is_published(service, pod));
            endpoint.set("addresses", value!([&pod.status()["podIP"]]));
            endpoint
                .set("conditions", value!({"ready": ready, "serving": pod.is_ready, "terminating": pod.is_deleting()}));
            endpoint
        };
        let mut ports = ports.to_vec();
        ports.iter_mut().filter(|port| port["name"].is_null()).for_each(|port| port.set("name", ""));
        let slice = value!({
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": name(number), "labels": labels(service, &own), "ownerReferences": [controller_reference(service)]},
            "addressType": "IPv4",
            "endpoints": pods.iter().map(describe).collect::<Value>(),
            "ports": ports,
        });
        put(service, SLICES, slice, &["endpoints", "ports"]).await?;
    }
    let client = &service.world.client;
    for number in parts.len().. {
        let key = Key::new(SLICES, service.namespace(), name(number));
        let Some(spare) = client.store().get(&key).await.map_err(store_failure)? else { break };
        client.delete(&spare, DeleteOptions::default()).await?;
    }
    Ok(())
}

/// Creates the object, or brings its labels and `lists` up to date.
async fn put(service: &Subject<'_>, resource: &str, mut wanted: Value, lists: &[&str]) -> Result<(), ApiError> {
    let client = &service.world.client;
    let Some(stored) = client.get(&Key::new(resource, service.namespace(), wanted.name())).await? else {
        return service.create(wanted).await;
    };
    let known = stored.value();
    if known.labels() == wanted.labels() && lists.iter().all(|key| known[*key].items() == wanted[*key].items()) {
        return Ok(());
    }
    let labels = wanted.metadata_mut().entry("labels");
    for (key, _) in known.labels().entries() {
        labels.entry(key);
    }
    client.patch(&stored, "", wanted).await
}
