//! The simulated node, and those that users add.

use crdplane_object::{ApiError, Value, value};

use super::entry::{NODES, holds};
use super::subject::{Subject, condition};
use super::world::World;
use crate::runner::Next;

const NAME: &str = "simulated";
/// In the block that is reserved for benchmarks, which leads nowhere.
pub const ADDRESS: &str = "198.18.0.1";

/// Creates the node, or brings it back.
pub async fn register(world: &World) -> Result<(), ApiError> {
    if world.read(NODES, "", NAME).await?.is_some() {
        return Ok(());
    }
    let labels = value!({
        "kubernetes.io/hostname": NAME,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": architecture(),
        "topology.kubernetes.io/region": NAME,
        "topology.kubernetes.io/zone": NAME,
    });
    let mut node = value!({"apiVersion": "v1", "kind": "Node", "metadata": {"labels": labels}, "spec": {}});
    node.set("status", ready_status(world, NAME, &Value::Null));
    // As it stands: admission would taint it as not ready.
    let cluster = world.client.cluster();
    cluster.try_commit(cluster.creation(crdplane_store::Key::new(NODES, "", NAME), node)).await.map(drop)
}

fn architecture() -> &'static str {
    if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" }
}

/// `known`, with what a kubelet would add.
fn ready_status(world: &World, name: &str, known: &Value) -> Value {
    let room = value!({"cpu": "1k", "memory": "4Ti", "ephemeral-storage": "4Ti", "pods": "100k"});
    let mut status = value!({
        "capacity": &room,
        "allocatable": &room,
        "addresses": [{"type": "InternalIP", "address": ADDRESS}, {"type": "Hostname", "address": name}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 0}},
        "nodeInfo": {"architecture": architecture(), "operatingSystem": "linux", "kubeletVersion": world.settings.version.as_str()},
    });
    for key in
        ["bootID", "containerRuntimeVersion", "kernelVersion", "kubeProxyVersion", "machineID", "osImage", "systemUUID"]
    {
        status.entry("nodeInfo").set(key, "");
    }
    known.entries().filter(|(key, _)| *key != "nodeInfo").for_each(|(key, given)| status.set(key, given));
    let mut ready = condition("Ready", true, "KubeletReady", "kubelet is posting ready status");
    ready.set("lastHeartbeatTime", world.client.cluster().clock.stamp());
    status.set_condition(ready, world.now());
    status
}

/// A node that says nothing of its readiness becomes ready. The taint `not-ready` leaves one that is.
pub async fn bring_up(node: &Subject<'_>) -> Result<Next, ApiError> {
    let taints = node.spec()["taints"].items();
    let others: Value = taints.iter().filter(|it| it["key"] != "node.kubernetes.io/not-ready").collect();
    if node.condition("Ready").is_none() {
        node.report(ready_status(node.world, node.name(), node.status())).await?;
    } else if holds(node, "Ready") && others.items().len() < taints.len() {
        node.patch(node, value!({"spec": {"taints": others}})).await?;
    }
    Ok(Next::OnChange)
}
