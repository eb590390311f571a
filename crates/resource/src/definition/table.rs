//! What `kubectl get crds` shows.

use crdplane_object::release::Change;
use crdplane_object::{Release, Value};

use super::status::is_true;
use crate::Column;
use crate::custom::name_column;

pub(super) fn columns(release: Release) -> Vec<Column> {
    let column = |name: &str, column_type: &str, priority, description: &str| Column {
        name: name.into(),
        column_type: column_type.into(),
        description: description.into(),
        priority,
        ..Column::default()
    };
    let created = column("Created At", "date", 0, "When the object was created.");
    if !release.has(Change::DefinitionColumns) {
        return vec![name_column(), created];
    }
    vec![
        name_column(),
        column("Scope", "string", 0, "Cluster/Namespaced"),
        column("Versions", "string", 0, "Served versions"),
        created,
        column("Group", "string", 1, "API group"),
        column("Kind", "string", 1, "CustomResource kind"),
        column("ShortNames", "string", 1, "Short names"),
        column("Established", "boolean", 1, "Established status"),
    ]
}

pub(super) fn cells(crd: &Value, release: Release) -> Vec<Value> {
    let (spec, created) = (&crd["spec"], crd.metadata()["creationTimestamp"].clone());
    if !release.has(Change::DefinitionColumns) {
        return vec![crd.name().into(), created];
    }
    let label = |it: &Value| format!("{}{}", it["name"].text(), if it["storage"].is_true() { "(storage)" } else { "" });
    let mut versions: Vec<_> = spec["versions"].items().iter().filter(|it| it["served"].is_true()).map(label).collect();
    versions.sort_unstable();
    vec![
        crd.name().into(),
        spec["scope"].clone(),
        versions.join(",").into(),
        created,
        spec["group"].clone(),
        spec["names"]["kind"].clone(),
        Vec::from_iter(spec["names"]["shortNames"].strings()).join(",").into(),
        is_true(crd, "Established").into(),
    ]
}
