//! The definitions and objects that are measured.

use anyhow::Result;
use crdplane_object::{Value, json, value, yaml};

/// A definition, encoded before the clock starts.
pub struct Crd {
    pub json: Vec<u8>,
    pub collection: String,
    pub smallest_object: Value,
}

impl Crd {
    pub fn new(crd: &Value) -> Self {
        let (group, names) = (crd["spec"]["group"].text(), &crd["spec"]["names"]);
        Self {
            json: json::to_vec(crd),
            collection: format!("/apis/{group}/v1/namespaces/default/{}", names["plural"].text()),
            smallest_object: value!({"apiVersion": format!("{group}/v1"), "kind": &names["kind"], "metadata": {"name": "probe"}, "spec": {}}),
        }
    }
}

pub fn route_crd() -> Result<Value> {
    Ok(yaml::parse(include_bytes!("route.yaml"))?)
}

/// Like published CRDs, these are mostly descriptions, and range from 10 to 400 KiB. No two share a rule.
pub fn large_crd(number: usize) -> Result<Crd> {
    let sections = if number.is_multiple_of(8) { 96 } else { 2 + number % 16 };
    let mut spec = value!({"type": "object"});
    for section in 0..sections {
        let mut fields = value!({});
        for field in 0..12 {
            let description = format!("Setting {field} of section {section} in kind {number}. ").repeat(8);
            let mut schema = match field % 4 {
                0 => value!({"type": "string", "maxLength": 63, "pattern": "^[a-z][-a-z0-9]*$"}),
                1 => value!({"type": "integer", "minimum": 0, "default": 1}),
                2 => value!({"type": "array", "items": {"type": "string", "enum": ["A", "B", "C"]}}),
                _ => value!({"type": "object", "additionalProperties": {"type": "string"}}),
            };
            schema.set("description", description);
            fields.set(&format!("field{field}"), schema);
        }
        let rule = value!({"rule": format!("self.field1 <= self.field5 + {}", number * 100 + section)});
        let section_schema = value!({"type": "object", "properties": fields, "x-kubernetes-validations": [rule]});
        spec.entry("properties").set(&format!("section{section}"), section_schema);
    }
    let (group, plural) = (format!("group{}.example.com", number % 7), format!("kind{number}s"));
    let schema = value!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    Ok(Crd::new(&value!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": format!("Kind{number}"), "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })))
}

pub fn route(name: &str, serial: &str) -> Value {
    let step = |number: usize| {
        let headers = value!([{"name": "x-plan", "value": "yearly"}]);
        let target = value!({"name": format!("store-{number}"), "port": 8443});
        value!({"match": {"path": format!("/orders/{serial}/{number}"), "headers": headers}, "targets": [target]})
    };
    value!({
        "apiVersion": "bench.example.com/v1",
        "kind": "Route",
        "metadata": {"name": name, "labels": {"app": "orders"}},
        "spec": {"hosts": ["orders.example.com"], "steps": [step(0), step(1)]},
    })
}

fn pod_spec(serial: &str) -> Value {
    let env: Value = (0..10).map(|number| value!({"name": format!("SETTING_{number}"), "value": "on"})).collect();
    value!({"containers": [{
        "name": "web",
        "image": format!("example.com/web:{serial}"),
        "env": env,
        "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
    }]})
}

pub fn pod(name: &str, node: &str) -> Value {
    let mut spec = pod_spec("1");
    spec.set("nodeName", node);
    value!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": "web"}}, "spec": spec})
}

pub fn deployment(name: &str, serial: &str) -> Value {
    let template = value!({"metadata": {"labels": {"app": "web"}}, "spec": pod_spec(serial)});
    value!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template},
    })
}
