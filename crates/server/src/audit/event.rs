//! One line of the audit log.

use crdplane_cluster::journal::{Entry, Target};
use crdplane_object::time::Timestamp;
use crdplane_object::{Map, Value, value};

use super::policy::{Level, Stage, Treatment};
use super::redact;

pub fn of(entry: &Entry, treatment: &Treatment, stage: Stage, now: Timestamp) -> Value {
    let mut event = value!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Event",
        "level": treatment.level.name(),
        "auditID": &entry.id,
        "stage": stage.name(),
        "verb": &entry.target.verb,
        "user": entry.user.as_ref().map_or_else(|| value!({}), |user| user.to_value()),
        "requestReceivedTimestamp": format!("{:.6}", entry.received),
        "stageTimestamp": format!("{now:.6}"),
    });
    event.set_or_remove("objectRef", entry.target.path.is_none().then(|| reference(&entry.target)));
    event.set_or_remove("impersonatedUser", entry.impersonated.as_ref().map(|user| user.to_value()));
    event.set_or_remove("responseStatus", entry.outcome.map(|it| value!({"metadata": {}, "code": i64::from(it.code)})));
    if let Some(decision) = &entry.decision {
        let annotations = event.entry("annotations");
        annotations.set("authorization.k8s.io/decision", if decision.allowed { "allow" } else { "forbid" });
        annotations.set("authorization.k8s.io/reason", &*decision.reason);
    }
    for (key, note) in &entry.annotations {
        if !note.has_content || treatment.level >= Level::Request {
            event.entry("annotations").set(key, &*note.text);
        }
    }
    let Some(request) = &entry.request else {
        event.set("requestURI", path_of(&entry.target));
        event.set("userAgent", "crdplane");
        return event;
    };
    event.set("requestURI", &request.uri);
    event.set("sourceIPs", value!([request.peer.to_string()]));
    event.set("userAgent", &request.user_agent);
    request.sent.iter().for_each(|sent| note_sent(&mut event, treatment, sent));
    request.answered.iter().for_each(|answered| note_answer(&mut event, treatment, answered.clone()));
    event
}

fn reference(target: &Target) -> Value {
    let parts = [
        ("apiGroup", &target.group),
        ("apiVersion", &target.version),
        ("namespace", &target.namespace),
        ("resource", &target.resource),
        ("name", &target.name),
        ("subresource", &target.subresource),
    ];
    parts
        .into_iter()
        .filter(|(_, part)| !part.is_empty())
        .map(|(key, part)| (key, Value::from(part)))
        .collect::<Map>()
        .into()
}

/// Where a client would have sent a write that the server made by itself.
fn path_of(target: &Target) -> String {
    let Target { verb, group, version, namespace, resource, name, subresource, .. } = target;
    let root = if group.is_empty() { "api" } else { "apis" };
    let scope = if namespace.is_empty() { "" } else { "namespaces" };
    let steps =
        [root, group, version, scope, namespace, resource, if verb == "create" { "" } else { name }, subresource];
    steps.into_iter().filter(|step| !step.is_empty()).flat_map(|step| ["/", step]).collect()
}

fn note_sent(event: &mut Value, treatment: &Treatment, object: &Value) {
    let names_its_object = matches!(event["verb"].text(), "create" | "update");
    let Some(reference) = event.get_mut("objectRef") else { return };
    for key in ["name", "namespace", "uid", "resourceVersion"] {
        let text = object["metadata"][key].text();
        if names_its_object && !text.is_empty() && reference.get(key).is_none() {
            reference.set(key, text);
        }
    }
    if treatment.level >= Level::Request {
        attach(event, treatment, "requestObject", object.clone());
    }
}

fn note_answer(event: &mut Value, treatment: &Treatment, mut object: Value) {
    if object.kind() == "Status" {
        redact::status(&mut object, &event["objectRef"], treatment.level);
        let mut status = object.clone();
        status.make_map().retain(|key, _| !matches!(key, "apiVersion" | "kind"));
        status.set("code", &event["responseStatus"]["code"]);
        event.set("responseStatus", status);
    }
    if treatment.level == Level::RequestResponse && event.get("objectRef").is_some() {
        attach(event, treatment, "responseObject", object);
    }
}

fn attach(event: &mut Value, treatment: &Treatment, key: &str, mut object: Value) {
    redact::tokens(&mut object, &event["objectRef"]);
    if treatment.omits_managed_fields {
        redact::managed_fields(&mut object);
    }
    event.set(key, object);
}
