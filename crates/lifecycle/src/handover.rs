//! Changing a CRD without taking it from the tool that installed it. Server-side apply, which Helm 4 and Flux use,
//! fails on a field that another manager owns.

use crdplane_object::{Value, value};

use crate::managers::{self, LAST_APPLIED, OURS};
use crate::{Cluster, Crd, Error, Result};

/// The labels and annotations by which tools recognise what they installed.
const TRACKING: [&str; 7] = [
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/",
    "helm.sh/",
    "helm.toolkit.fluxcd.io/",
    "kustomize.toolkit.fluxcd.io/",
    "meta.helm.sh/",
];
const MAX_ANNOTATION_BYTES: usize = 256 * 1024;

/// Whoever only injects a CA bundle or moves the storage version does not own the group.
fn installer(entries: &[Value]) -> Option<usize> {
    let owns_group = |entry: &Value| entry["fieldsV1"]["f:spec"].get("f:group").is_some() && entry["manager"] != OURS;
    let candidates = entries.iter().enumerate().filter(|(_, entry)| owns_group(entry));
    candidates.max_by_key(|(_, entry)| (entry["operation"] == "Apply", entry["time"].text())).map(|(index, _)| index)
}

/// `live` with the content of `document`, and with what others added to it: their labels, annotations and CA bundle.
pub(crate) fn updated(live: &Crd, document: &Crd) -> Crd {
    let (mut crd, entries) = (live.0.clone(), managers::of(live));
    let installer = installer(entries);
    for part in ["labels", "annotations"] {
        let is_foreign = |key: &str| {
            let owns = |entry: &Value| {
                entry["fieldsV1"]["f:metadata"][&*format!("f:{part}")].get(&format!("f:{key}")).is_some()
            };
            let mut others =
                entries.iter().enumerate().filter(|(at, it)| Some(*at) != installer && it["manager"] != OURS);
            entries.is_empty() || TRACKING.iter().any(|it| key.starts_with(it)) || others.any(|(_, it)| owns(it))
        };
        let marks = crd.metadata_mut().entry(part);
        marks.make_map().retain(|key, _| is_foreign(key));
        document.metadata()[part].entries().for_each(|(key, text)| marks.set(key, text));
    }
    if live.annotations().get(LAST_APPLIED).is_some() {
        remember_applied(&mut crd, document);
    }
    let missing = document.finalizers().filter(|name| live.finalizers().all(|known| known != *name));
    crd.metadata_mut().entry("finalizers").make_list().extend(missing.map(Value::from));
    crd.metadata_mut().remove("managedFields");
    crd.set("spec", &document["spec"]);
    const CLIENT: [&str; 4] = ["spec", "conversion", "webhook", "clientConfig"];
    if let Some(injected) = live.at(&CLIENT).and_then(|config| config.get("caBundle"))
        // Generators write an encoded line break where the bundle is to go.
        && let Some(config) = crd.at_mut(&CLIENT).filter(|config| matches!(config["caBundle"].text(), "" | "Cg=="))
    {
        config.set("caBundle", injected);
    }
    Crd(crd)
}

/// kubectl removes what its last manifest had and the next lacks, so that record must follow.
pub(crate) fn remember_applied(crd: &mut Value, manifest: &Value) {
    let mut manifest = manifest.clone();
    manifest.metadata_mut().entry("annotations").make_map().remove(LAST_APPLIED);
    let annotations = crd.metadata_mut().entry("annotations");
    annotations.set(LAST_APPLIED, format!("{manifest}\n"));
    if annotations.entries().map(|(key, text)| key.len() + text.text().len()).sum::<usize>() > MAX_ANNOTATION_BYTES {
        annotations.remove(LAST_APPLIED);
    }
}

/// Gives the fields that crdplane owns to the installer of `before`, the CRD as it was before crdplane's writes.
pub(crate) async fn hand_back(cluster: &Cluster, before: &Crd) -> Result<Crd> {
    for _ in 0..10 {
        let live = cluster.get(&before.path()).await?;
        let entries = without_us(managers::of(before), &live);
        if entries == managers::of(&live) {
            return Ok(Crd(live));
        }
        let patch = value!({"metadata": {"managedFields": entries, "resourceVersion": live.resource_version()}});
        match cluster.merge(&before.path(), &patch).await {
            Err(error) if error.has_code(409) => {}
            written => return written.map(Crd),
        }
    }
    Err(Error::State(format!("someone else keeps changing {}; run the command again", before.name())))
}

fn without_us(before: &[Value], live: &Value) -> Vec<Value> {
    let is_ours = |entry: &&Value| entry["manager"] == OURS && entry["subresource"].is_null();
    let (ours, mut entries): (Vec<_>, Vec<_>) = managers::of(live).iter().cloned().partition(|it| is_ours(&it));
    let Some(first) = ours.first() else { return entries };
    let heir = installer(before).and_then(|at| entries.iter_mut().find(|it| managers::is_same(it, &before[at])));
    match heir {
        Some(heir) => ours.iter().for_each(|entry| managers::unite(heir.entry("fieldsV1"), &entry["fieldsV1"])),
        // The group never changes, so it is safe to own. With no manager at all, the server would make one up.
        None => {
            let mut token = first.clone();
            token.set("fieldsV1", value!({"f:spec": {"f:group": {}}}));
            if ours == [token.clone()] {
                return managers::of(live).to_vec();
            }
            entries.push(token);
        }
    }
    entries
}
