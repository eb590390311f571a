//! Security contexts.

use crdplane_object::release::Change;
use crdplane_object::{Gate, Value};

use super::{volumes, windows};
use crate::check::At;

fn identities(at: &At<'_>, keys: &[&str]) {
    keys.iter().filter_map(|key| at.optional(key)).for_each(|id| id.within(0..=i32::MAX.into()));
}

pub fn of_pod(spec: &At<'_>) {
    let at = spec.field("securityContext");
    identities(&at, &["fsGroup", "runAsUser", "runAsGroup"]);
    at.field("supplementalGroups").each().for_each(|id| id.within(0..=i32::MAX.into()));
    if spec["shareProcessNamespace"].is_true() && spec["hostPID"].is_true() {
        let holder = if spec.has(Change::PodSpecRevised) { spec } else { &at };
        holder
            .field("shareProcessNamespace")
            .invalid_as(true, "ShareProcessNamespace and HostPID cannot both be enabled");
    }
    at.optional("fsGroupChangePolicy").iter().for_each(|policy| policy.one_of(&["Always", "OnRootMismatch"]));
    if let Some(policy) = at.optional("seLinuxChangePolicy") {
        let is_free = at.has(Gate::SELinuxMount) || at.was_stored(|it| !it["seLinuxChangePolicy"].is_null());
        policy.one_of(if is_free { &["MountOption", "Recursive"] } else { &["Recursive"] });
    }
    profiles(&at);
    windows::options(&at.field("windowsOptions"));
    at.optional("supplementalGroupsPolicy").iter().for_each(|policy| policy.one_of(&["Merge", "Strict"]));
}

pub fn of_container(at: &At<'_>) {
    identities(at, &["runAsUser", "runAsGroup"]);
    at.optional("procMount").iter().for_each(|mount| mount.one_of(&["Default", "Unmasked"]));
    profiles(at);
    windows::options(&at.field("windowsOptions"));
    if at["allowPrivilegeEscalation"] == Value::Bool(false) {
        if at["privileged"].is_true() {
            at.invalid("cannot set `allowPrivilegeEscalation` to false and `privileged` to true");
        }
        let is_at_fault = |context: &Value| {
            !context["allowPrivilegeEscalation"].is_true()
                && context["capabilities"]["add"].strings().any(|name| name == "CAP_SYS_ADMIN")
        };
        if is_at_fault(at) && !(at.has(Change::PodSpecRevised) && at.was_stored(is_at_fault)) {
            at.invalid("cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN");
        }
    }
}

fn profiles(at: &At<'_>) {
    for (key, name) in [("seccompProfile", "seccomp"), ("appArmorProfile", "AppArmor")] {
        let Some(profile) = at.optional(key) else { continue };
        if let Some(kind) = profile.require_because("type", &format!("type is required when {key} is set")) {
            kind.one_of(&["Localhost", "RuntimeDefault", "Unconfined"]);
        }
        let is_judged = key == "seccompProfile" || matches!(profile["type"].text(), "RuntimeDefault" | "Unconfined");
        match (profile["type"] == "Localhost", profile.field("localhostProfile")) {
            (true, file) if key == "seccompProfile" && !file.is_null() => volumes::descending_path(&file),
            (true, file) if file.text().trim() != file.text() => file.invalid("must not be padded with whitespace"),
            (true, file) if file.text().len() > 4095 => file.max_bytes(4095),
            (true, file) if file.is_empty() => file.required(format!("must be set when {name} type is Localhost")),
            (false, file) if is_judged && !file.is_null() => {
                file.invalid(format!("can only be set when {name} type is Localhost"))
            }
            _ => {}
        }
    }
}
