//! Gives a new Pod its service account, with the account's token and image pull secrets.

use crdplane_object::{ApiError, Ids, Value, go, value};
use crdplane_store::Key;

use super::Attempt;
use super::pods::containers_mut;

const VOLUME_PREFIX: &str = "kube-api-access-";
const MOUNT_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub fn attach(attempt: Attempt<'_>, pod: &mut Value) -> Result<(), ApiError> {
    // A mirror Pod only reports what a node already runs.
    if !pod.annotations()["kubernetes.io/config.mirror"].is_null() {
        return Ok(());
    }
    let (namespace, name) = (attempt.call.namespace, pod["spec"]["serviceAccountName"].as_str().unwrap_or("default"));
    let Some(account) = attempt.call.cluster.store.cached(&Key::new("serviceaccounts", namespace, name)) else {
        let why = format!(
            "error looking up service account {namespace}/{name}: serviceaccount {} not found",
            go::quote(name)
        );
        return Err(attempt.forbidden(pod, why));
    };
    let (account, spec) = (account.value(), pod.entry("spec"));
    spec.set("serviceAccountName", account.name());
    spec.set("serviceAccount", account.name());
    if spec["imagePullSecrets"].is_null() {
        spec.set_or_remove("imagePullSecrets", account.get("imagePullSecrets"));
    }
    let mounts = |holder: &Value| holder["automountServiceAccountToken"].as_bool();
    if mounts(spec).or(mounts(&account)) != Some(false) {
        mount_token(pod, &attempt.call.cluster.ids);
    }
    Ok(())
}

fn mount_token(pod: &mut Value, ids: &Ids) {
    let mut volumes = pod["spec"]["volumes"].items().iter().map(|volume| volume["name"].text());
    let present = volumes.find(|name| name.starts_with(VOLUME_PREFIX));
    let (is_present, name) = (present.is_some(), present.map_or_else(|| ids.name(VOLUME_PREFIX), Into::into));
    let mut is_needed = false;
    for container in containers_mut(pod) {
        let mounts = container.entry("volumeMounts").make_list();
        if mounts.iter().all(|mount| mount["mountPath"] != MOUNT_PATH) {
            mounts.push(value!({"name": &name, "readOnly": true, "mountPath": MOUNT_PATH}));
            is_needed = true;
        }
    }
    if is_needed && !is_present {
        let namespace =
            value!({"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}});
        let sources = value!([
            {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
            {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
            {"downwardAPI": {"items": [namespace]}},
        ]);
        let volume = value!({"name": name, "projected": {"defaultMode": 0o644, "sources": sources}});
        pod.entry("spec").entry("volumes").make_list().push(volume);
    }
}
