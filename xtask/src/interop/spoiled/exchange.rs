//! One request in a form that fits both servers: `name`, `method`, `path`, `body`, and the `object` that it is about.

use crdplane_conformance::{Client, Mask};
use crdplane_object::{Value, json, value};

/// These stand in a body for what each server chose for its own copy of the object.
pub const UID: &str = "${uid}";
pub const REVISION: &str = "${revision}";

pub fn is_stored(exchange: &Value) -> bool {
    !exchange["path"].text().ends_with("dryRun=All")
}

/// Sends the request, and returns what is compared of the reply.
pub fn ask(client: &mut Client, exchange: &Value) -> Value {
    let (text, mut body) = (exchange["body"].to_string(), exchange["body"].clone());
    if text.contains(UID) || text.contains(REVISION) {
        let live = client.get(exchange["object"].text()).body();
        let text = text.replace(UID, live.uid()).replace(REVISION, live.metadata()["resourceVersion"].text());
        body = json::parse(text.as_bytes()).unwrap_or(body);
    }
    let reply = client.call(exchange["method"].text(), exchange["path"].text(), Some(&body));
    let mut answer = reply.body();
    answer.get_mut("metadata").and_then(|metadata| metadata.remove("managedFields"));
    if body.name().is_empty() && !body.metadata()["generateName"].text().is_empty() {
        hide_generated_name(&mut answer);
    }
    if body["spec"]["volumeClaimTemplates"].items().len() > 1 {
        hide_volume_indices(&mut answer);
    }
    hide_clock(&mut answer);
    hide_taint_times(&mut answer);
    let warnings: Value = reply.headers.get_all("warning").iter().filter_map(|warning| warning.to_str().ok()).collect();
    Mask::default().apply(&value!({"status": i64::from(reply.status), "body": answer, "warnings": warnings}), "")
}

fn hide_generated_name(answer: &mut Value) {
    let name = answer.name().to_owned();
    if !name.is_empty() {
        *answer = json::parse(answer.to_string().replace(&name, "<name>").as_bytes()).unwrap_or_default();
    }
}

/// kube-apiserver turns a StatefulSet's claim templates into volumes in a random order.
fn hide_volume_indices(answer: &mut Value) {
    for cause in answer.at_mut(&["details", "causes"]).map(Value::items_mut).unwrap_or_default() {
        let indexed = cause["field"].text().strip_prefix("spec.template.spec.volumes[");
        if let Some((_, rest)) = indexed.and_then(|rest| rest.split_once(']')) {
            cause.set("field", format!("spec.template.spec.volumes[]{rest}"));
        }
    }
}

/// The times that a server sets and that a [`Mask`] leaves.
fn hide_clock(answer: &mut Value) {
    let Some(status) = answer.get_mut("status").filter(|status| status.as_map().is_some()) else { return };
    let hide = |holder: &mut Value, key: &str| {
        holder.get_mut(key).into_iter().for_each(|time| *time = (!time.is_null()).into())
    };
    hide(status, "lastPhaseTransitionTime");
    for condition in status.get_mut("conditions").map(Value::items_mut).unwrap_or_default() {
        hide(condition, "lastUpdateTime");
    }
}

/// The server stamps a device's taint that comes without a time.
fn hide_taint_times(answer: &mut Value) {
    if !answer.api_version().starts_with("resource.k8s.io/") {
        return;
    }
    let Some(spec) = answer.get_mut("spec") else { return };
    let hide =
        |taint: &mut Value| taint.get_mut("timeAdded").into_iter().for_each(|time| *time = (!time.is_null()).into());
    spec.get_mut("taint").into_iter().for_each(hide);
    for device in spec.get_mut("devices").map(Value::items_mut).unwrap_or_default() {
        device.get_mut("taints").map(Value::items_mut).unwrap_or_default().iter_mut().for_each(hide);
    }
}
