//! A claim gets a volume that waits for one, or else a new one.

use crdplane_cluster::resources::{CLAIMS, VOLUMES};
use crdplane_object::quantity::Quantity;
use crdplane_object::{ApiError, Value, value};
use crdplane_store::Key;

use super::entry::{Entry, is_failing};
use super::index::Tag;
use super::subject::Subject;
use crate::events::reference;
use crate::runner::Next;

const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
const DRIVER: &str = "simulated.crdplane.io";

fn is_enough(capacity: &Value, request: &Value) -> bool {
    Quantity::parse(capacity.text()).ok() >= Quantity::parse(request.text()).ok()
}

fn is_reserved_for(volume: &Entry, claim: &Value) -> bool {
    let holder = &volume.spec()["claimRef"];
    holder["name"] == claim.name()
        && holder["namespace"] == claim.namespace()
        && holder.get("uid").is_none_or(|uid| uid == claim.uid())
}

fn suits(volume: &Entry, claim: &Entry) -> bool {
    let (offer, demand) = (volume.spec(), claim.spec());
    offer["claimRef"].is_null()
        && !volume.is_deleting()
        && offer["storageClassName"].text() == demand["storageClassName"].text()
        && offer["volumeMode"] == demand["volumeMode"]
        && is_enough(&offer["capacity"]["storage"], &demand["resources"]["requests"]["storage"])
        && demand["accessModes"].items().iter().all(|mode| offer["accessModes"].items().contains(mode))
        && (claim.selector.is_none() || claim.selects(volume))
}

/// Each step changes the claim or its volume, which brings the claim back here.
pub async fn bind(claim: &Subject<'_>) -> Result<Next, ApiError> {
    let (spec, index) = (claim.spec(), &claim.world.index);
    let (request, own_name) = (&spec["resources"]["requests"]["storage"], format!("pvc-{}", claim.uid()));
    if is_failing(claim) {
        return Ok(Next::OnChange);
    }
    let volume = match spec["volumeName"].as_str() {
        Some(name) => index.get(&Key::new(VOLUMES, "", name)),
        None => (index.find(&Tag::Needing(claim.key().clone())).into_iter())
            .find(|it| it.key().resource == VOLUMES && is_reserved_for(it, claim))
            .or_else(|| index.find(&Tag::Unbound(VOLUMES)).into_iter().find(|it| suits(it, claim))),
    };
    match volume {
        None if spec["volumeName"].is_null() => claim.world.create("", new_volume(claim, &own_name)).await?,
        Some(volume) if volume.spec()["claimRef"]["uid"] == claim.uid() => {
            let capacity = &volume.spec()["capacity"];
            if spec["volumeName"].is_null() {
                let annotations =
                    value!({"pv.kubernetes.io/bind-completed": "yes", "pv.kubernetes.io/bound-by-controller": "yes"});
                claim
                    .patch(
                        claim,
                        value!({"metadata": {"annotations": annotations}, "spec": {"volumeName": volume.name()}}),
                    )
                    .await?;
            } else if !is_enough(&capacity["storage"], request) {
                claim.patch(&volume, value!({"spec": {"capacity": {"storage": request}}})).await?;
            } else {
                claim
                    .report(
                        value!({"phase": "Bound", "accessModes": &volume.spec()["accessModes"], "capacity": capacity}),
                    )
                    .await?;
            }
        }
        Some(volume) if is_reserved_for(&volume, claim) || suits(&volume, claim) => {
            claim.patch(&volume, value!({"spec": {"claimRef": reference(claim)}})).await?;
        }
        _ => {}
    }
    Ok(Next::OnChange)
}

fn new_volume(claim: &Subject<'_>, name: &str) -> Value {
    let spec = claim.spec();
    let class = Key::new("storageclasses.storage.k8s.io", "", spec["storageClassName"].text());
    let class = claim.world.client.store().cached(&class).map(|it| it.value()).unwrap_or_default();
    value!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name, "annotations": {PROVISIONED_BY: DRIVER}},
        "spec": {
            "accessModes": &spec["accessModes"],
            "capacity": {"storage": &spec["resources"]["requests"]["storage"]},
            "claimRef": reference(claim),
            "csi": {"driver": DRIVER, "volumeHandle": name},
            "persistentVolumeReclaimPolicy": class["reclaimPolicy"].as_str().unwrap_or("Delete"),
            "storageClassName": &spec["storageClassName"],
            "volumeMode": &spec["volumeMode"],
        },
    })
}

/// Keeps a volume's phase, and deletes one of the simulation's own whose claim is gone.
pub async fn reclaim(volume: &Subject<'_>) -> Result<Next, ApiError> {
    let (holder, world) = (&volume.spec()["claimRef"], volume.world);
    let key = Key::new(CLAIMS, holder["namespace"].text(), holder["name"].text());
    let phase = match world.index.get(&key) {
        _ if holder["uid"].is_null() => "Available",
        Some(claim) if holder["uid"] == claim.uid() => "Bound",
        _ => "Released",
    };
    if volume.status()["phase"] != phase {
        volume.report(value!({"phase": phase})).await?;
    } else if phase == "Released"
        && volume.spec()["persistentVolumeReclaimPolicy"] == "Delete"
        && volume.annotations()[PROVISIONED_BY] == DRIVER
        && !volume.is_deleting()
    {
        world.client.delete(&volume.stored, Default::default()).await?;
    }
    Ok(Next::OnChange)
}
