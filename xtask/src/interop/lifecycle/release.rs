//! Three releases of a made-up product, as manifests and as charts, and objects for the second.

use std::fs;
use std::path::Path;

use anyhow::Result;
use crdplane_object::{Value, value, yaml};
use fastrand::Rng;

pub struct Product {
    pub group: String,
    /// Whether a label names the release.
    is_marked: bool,
    /// Whether the first release stores `v1beta1`.
    starts_in_beta: bool,
}

fn object(properties: Value) -> Value {
    value!({"type": "object", "properties": properties})
}

impl Product {
    pub fn new(id: &str, rng: &mut Rng) -> Self {
        Self { group: format!("{id}.test"), is_marked: rng.bool(), starts_in_beta: rng.bool() }
    }

    /// The second release adds fields at the top, in a keyed list, in an atomic list and in the status. Every object
    /// sets the one at the top: after a server-side apply, nothing records a field inside an atomic list.
    fn schema(release: u8) -> Value {
        let text = || value!({"type": "string"});
        let (mut port, mut rule) = (value!({"name": text()}), value!({"path": text()}));
        let (mut spec, mut status) = (value!({"size": {"type": "integer"}, "note": text()}), value!({"id": text()}));
        if release >= 2 {
            for (part, name) in
                [(&mut spec, "owner"), (&mut port, "protocol"), (&mut rule, "timeout"), (&mut status, "zone")]
            {
                part.set(name, text());
            }
        }
        if release >= 3 {
            spec.set("tier", text());
        }
        let mut port = object(port);
        port.set("required", vec!["name"]);
        spec.set("ports", value!({"type": "array", "items": port, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}));
        spec.set("rules", value!({"type": "array", "items": object(rule)}));
        object(value!({"spec": object(spec), "status": object(status)}))
    }

    fn crd(&self, kind: &str, release: u8) -> Value {
        let versions: &[_] = match (release, self.starts_in_beta) {
            (1, true) => &[("v1beta1", true), ("v1", false)],
            (_, true) => &[("v1beta1", false), ("v1", true)],
            (_, false) => &[("v1", true)],
        };
        let version = |&(name, storage): &(&str, bool)| {
            let schema = value!({"openAPIV3Schema": Self::schema(release)});
            value!({"name": name, "served": true, "storage": storage, "subresources": {"status": {}}, "schema": schema})
        };
        let plural = kind.to_lowercase() + "s";
        let mut metadata = value!({"name": format!("{plural}.{}", self.group)});
        metadata.set_or_remove(
            "labels",
            self.is_marked.then(|| value!({"app.kubernetes.io/version": format!("1.{release}.0")})),
        );
        let names = value!({"kind": kind, "plural": plural});
        let versions: Value = versions.iter().map(version).collect();
        let spec = value!({"group": &self.group, "scope": "Namespaced", "names": names, "versions": versions});
        value!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec})
    }

    /// Writes the charts `1`, `2` and `3`, whose `templates` kubectl can apply as they are.
    pub fn write(&self, folder: &Path) -> Result<()> {
        for release in 1..=3 {
            let chart = folder.join(release.to_string());
            fs::create_dir_all(chart.join("templates"))?;
            fs::write(chart.join("Chart.yaml"), format!("apiVersion: v2\nname: vaults\nversion: 1.{release}.0\n"))?;
            for kind in ["Vault", "Shelf"] {
                fs::write(chart.join(format!("templates/{kind}.yaml")), yaml::to_string(&self.crd(kind, release)))?;
            }
        }
        Ok(())
    }

    pub fn manifest(&self, kind: &str, name: &str, rng: &mut Rng) -> Value {
        let mut spec =
            value!({"size": rng.i64(1..100), "note": "to be removed", "owner": format!("team-{}", rng.u8(..))});
        spec.set_or_remove("ports", rng.bool().then(|| value!([{"name": "web", "protocol": "TCP"}])));
        spec.set_or_remove("rules", rng.bool().then(|| value!([{"path": "/", "timeout": "5s"}])));
        value!({"apiVersion": format!("{}/v1", self.group), "kind": kind, "metadata": {"name": name}, "spec": spec})
    }
}
