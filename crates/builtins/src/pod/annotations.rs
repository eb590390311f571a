//! The annotations of a pod that Kubernetes itself reads.

use crdplane_object::{Value, go, json, value};

use super::{containers, each_container, scheduling, volumes};
use crate::check::At;
use crate::defaults::items_mut;

pub const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";

const MIRROR: &str = "kubernetes.io/config.mirror";
const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
const SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";

/// Whether the Pod stands for one that a kubelet runs from a file.
pub fn is_mirror(pod: &Value) -> bool {
    pod.annotations().get(MIRROR).is_some()
}

fn seccomp_profile(text: &str) -> Option<Value> {
    app_armor_profile(if text == "docker/default" { "runtime/default" } else { text })
}

/// Checks the list of structs of type `item` that an annotation holds as JSON.
pub fn embedded_list(annotations: &At<'_>, key: &str, item: &str, check: fn(&At<'_>)) {
    let Some(text) = annotations.get(key).map(Value::text).filter(|text| !text.is_empty()) else { return };
    match json::parse(text.as_bytes()) {
        Ok(list @ (Value::List(_) | Value::Null)) => check(&annotations.field(key).holding(&list)),
        Ok(other) => annotations.invalid_as(
            key,
            format!(
                "json: cannot unmarshal {} into Go value of type []core.{item}",
                other.type_name().replace("integer", "number")
            ),
        ),
        Err(error) => annotations.invalid_as(key, error.to_string()),
    }
}

/// The `appArmorProfile` that an annotation's text stands for.
pub fn app_armor_profile(text: &str) -> Option<Value> {
    match text {
        "runtime/default" => Some(value!({"type": "RuntimeDefault"})),
        "unconfined" => Some(value!({"type": "Unconfined"})),
        _ => text.strip_prefix("localhost/").map(|name| value!({"type": "Localhost", "localhostProfile": name})),
    }
}

pub fn check(annotations: &At<'_>, spec: &Value) {
    let mirror = annotations.key(MIRROR);
    if !mirror.is_null() && spec["nodeName"].is_null() {
        mirror.invalid("must set spec.nodeName if mirror pod annotation is set");
    }
    embedded_list(annotations, "scheduler.alpha.kubernetes.io/tolerations", "Toleration", scheduling::tolerations);
    for (key, text) in annotations.entries().filter(|(key, _)| *key == POD_SECCOMP || key.starts_with(SECCOMP)) {
        let annotation = annotations.field(key);
        match seccomp_profile(text.text()) {
            Some(profile) => volumes::descending_path(&annotation.holding(&profile["localhostProfile"])),
            None => annotation.invalid_as(text, "must be a valid seccomp profile"),
        }
    }
    let cost = annotations.key("controller.kubernetes.io/pod-deletion-cost");
    if cost.as_str().is_some_and(|text| text.parse::<i32>().is_err() || text != "0" && text.starts_with(['+', '0'])) {
        cost.invalid("must be a 32bit integer");
    }
    for (key, name) in annotations.entries().filter_map(|(key, _)| Some((key, key.strip_prefix(APP_ARMOR)?))) {
        let profile = annotations.key(key);
        if containers(spec).all(|container| container["name"] != name) {
            profile.invalid_as(name, "container not found");
        }
        if !profile.is_empty() && app_armor_profile(profile.text()).is_none() {
            profile.invalid(format!("invalid AppArmor profile name: {}", go::quote(profile.text())));
        }
    }
}

/// Gives each container of a new Pod the profile that an annotation names for it.
pub fn copy_app_armor(pod: &mut Value) {
    if pod["spec"]["os"]["name"] == "windows" {
        return;
    }
    let (annotations, shared) = (pod.annotations().clone(), pod["spec"]["securityContext"]["appArmorProfile"].clone());
    for list in ["initContainers", "containers"] {
        for container in items_mut(pod.entry("spec"), list) {
            let profile =
                app_armor_profile(annotations[format!("{APP_ARMOR}{}", container["name"].text()).as_str()].text());
            if let Some(profile) = profile.filter(|it| {
                it["localhostProfile"]
                    .as_str()
                    .is_none_or(|name| (1..=4095).contains(&name.len()) && name.trim() == name)
                    && *it != shared
                    && container["securityContext"]["appArmorProfile"].is_null()
            }) {
                container.entry("securityContext").set("appArmorProfile", profile);
            }
        }
    }
}

/// A new pod or a template that names a profile both ways must name the same one.
pub fn match_fields(pod: &At<'_>) {
    let spec = pod.field("spec");
    let compare = |field: &At<'_>, key: &str, name: &str, read: fn(&str) -> Option<Value>| {
        let Some(text) = pod
            .annotations()
            .get(key)
            .filter(|_| matches!(field["type"].text(), "Localhost" | "RuntimeDefault" | "Unconfined"))
        else {
            return;
        };
        let named = read(text.text()).unwrap_or_default();
        if named["type"] != field["type"] {
            field.field("type").forbidden(format!("{name} type in annotation and field must match"));
        } else if named["type"] == "Localhost" && named["localhostProfile"] != field["localhostProfile"] {
            field.field("localhostProfile").forbidden(format!("{name} profile in annotation and field must match"));
        }
    };
    compare(&spec.field("securityContext.seccompProfile"), POD_SECCOMP, "seccomp", seccomp_profile);
    each_container(&spec, |container| {
        let name = container["name"].text();
        compare(
            &container.field("securityContext.seccompProfile"),
            &format!("{SECCOMP}{name}"),
            "seccomp",
            seccomp_profile,
        );
        let own = container.field("securityContext.appArmorProfile");
        let profile = if own.is_null() { own.holding(&spec["securityContext"]["appArmorProfile"]) } else { own };
        if spec["os"]["name"] != "windows" {
            compare(&profile, &format!("{APP_ARMOR}{name}"), "apparmor", app_armor_profile);
        }
    });
}

pub fn check_changes(annotations: &At<'_>, old: &Value) {
    let subject = |key: &str| match key {
        MIRROR => Some("mirror pod annotation"),
        _ => key.starts_with(APP_ARMOR).then_some("AppArmor annotations"),
    };
    let changed = old
        .entries()
        .filter(|(key, text)| annotations.get(key) != Some(text))
        .map(|(key, _)| (key, "remove or update"));
    let added = annotations.entries().filter(|(key, _)| old.get(key).is_none()).map(|(key, _)| (key, "add"));
    for (key, verb) in changed.chain(added) {
        subject(key).inspect(|subject| annotations.key(key).forbidden(format!("may not {verb} {subject}")));
    }
}
