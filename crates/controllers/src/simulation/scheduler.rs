//! Places a Pod on a node that its selector, affinity and tolerations allow, once its claims are bound.

use std::collections::BTreeMap;

use crdplane_cluster::kinds::pod::binding;
use crdplane_cluster::resources::CLAIMS;
use crdplane_object::{ApiError, Value, value};
use crdplane_store::Key;

use super::entry::{Entry, NODES, claims_of};
use super::ownership::controller_reference;
use super::subject::{Subject, condition};
use crate::runner::Next;

pub async fn schedule(pod: &Subject<'_>) -> Result<Next, ApiError> {
    if binding::obstacle(pod).is_some() || pod.has_ended {
        return Ok(Next::OnChange);
    }
    create_ephemeral_claims(pod).await?;
    let (nodes, events) = (pod.world.index.among(NODES, ""), pod.events("default-scheduler"));
    let (mut suitable, mut objections) = (Vec::new(), BTreeMap::<_, usize>::new());
    for node in &nodes {
        match objection(pod, node) {
            Some(why) => *objections.entry(why).or_default() += 1,
            None => suitable.push(node),
        }
    }
    // Revisions count up, which spreads Pods over the nodes.
    let chosen = suitable.iter().cycle().nth(pod.stored.revision() as usize % suitable.len().max(1));
    let why = match (missing_claim(pod), chosen) {
        (Some(why), _) => why,
        (None, None) => {
            objections.iter().map(|(why, nodes)| format!("{nodes} node(s) {why}")).collect::<Vec<_>>().join(", ")
        }
        (None, Some(node)) => {
            let mut placed = pod.stored.value();
            binding::place(&mut placed, node.name(), pod.now());
            if pod.world.client.cluster().rewrite(&pod.stored, &placed).await?.is_some() {
                let message = format!("Successfully assigned {}/{} to {}", pod.namespace(), pod.name(), node.name());
                events.inform("Scheduled", message).await;
            }
            return Ok(Next::OnChange);
        }
    };
    let message = format!("0/{} nodes are available: {why}.", nodes.len());
    let mut status = value!({"conditions": &pod.status()["conditions"]});
    if pod.note(&mut status, condition("PodScheduled", false, "Unschedulable", &message), None) {
        pod.report(status).await?;
        events.warn("FailedScheduling", message).await;
    }
    Ok(Next::OnChange)
}

async fn create_ephemeral_claims(pod: &Subject<'_>) -> Result<(), ApiError> {
    for volume in pod.spec()["volumes"].items() {
        let Some(template) = volume["ephemeral"].get("volumeClaimTemplate") else { continue };
        let mut claim = value!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": template.metadata(), "spec": &template["spec"]});
        claim.metadata_mut().set("name", format!("{}-{}", pod.name(), volume["name"].text()));
        claim.metadata_mut().set("ownerReferences", vec![controller_reference(pod)]);
        pod.create(claim).await?;
    }
    Ok(())
}

fn missing_claim(pod: &Subject<'_>) -> Option<String> {
    claims_of(pod).find_map(|name| match pod.world.index.get(&Key::new(CLAIMS, pod.namespace(), &*name)) {
        None => Some(format!("persistentvolumeclaim \"{name}\" not found")),
        Some(claim) if claim.is_deleting() => Some(format!("persistentvolumeclaim \"{name}\" is being deleted")),
        Some(claim) if claim.status()["phase"] != "Bound" => {
            Some("pod has unbound immediate PersistentVolumeClaims".into())
        }
        Some(_) => None,
    })
}

/// Why the Pod cannot go to the node.
pub fn objection(pod: &Value, node: &Entry) -> Option<&'static str> {
    let spec = &pod["spec"];
    let is_tolerated = |taint: &Value| spec["tolerations"].items().iter().any(|it| tolerates(it, taint));
    let cordon = value!({"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"});
    let terms =
        &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
    if node.spec()["unschedulable"].is_true() && !is_tolerated(&cordon) {
        Some("were unschedulable")
    } else if node.spec()["taints"].items().iter().any(|it| it["effect"] != "PreferNoSchedule" && !is_tolerated(it)) {
        Some("had untolerated taint(s)")
    } else if spec["nodeSelector"].entries().any(|(key, wanted)| node.labels()[key] != *wanted)
        || !terms.is_null() && !terms.items().iter().any(|term| meets(node, term))
    {
        Some("didn't match Pod's node affinity/selector")
    } else {
        None
    }
}

fn tolerates(toleration: &Value, taint: &Value) -> bool {
    ["key", "effect"].into_iter().all(|field| toleration.get(field).is_none_or(|own| *own == taint[field]))
        && (toleration["operator"] == "Exists" || toleration["value"].text() == taint["value"].text())
}

fn meets(node: &Value, term: &Value) -> bool {
    let admits = |requirement: &Value, found: &Value| {
        let (values, number) = (&requirement["values"], |it: &Value| it.text().parse::<i64>().ok());
        match requirement["operator"].text() {
            "In" => values.items().contains(found),
            "NotIn" => !values.items().contains(found),
            "Exists" => !found.is_null(),
            "DoesNotExist" => found.is_null(),
            "Gt" => number(found).zip(number(&values[0])).is_some_and(|(found, bound)| found > bound),
            _ => number(found).zip(number(&values[0])).is_some_and(|(found, bound)| found < bound),
        }
    };
    term.entries().next().is_some()
        && term["matchExpressions"].items().iter().all(|it| admits(it, &node.labels()[it["key"].text()]))
        && term["matchFields"].items().iter().all(|it| admits(it, &node.metadata()["name"]))
}
