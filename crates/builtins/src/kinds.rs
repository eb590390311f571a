//! The rules of each kind that has more than its schema.

pub mod addresses;
pub mod admission;
pub mod api_service;
pub mod apps;
pub mod autoscaler;
pub mod certificate;
pub mod config;
pub mod devices;
pub mod disruption;
pub mod endpoints;
pub mod event;
pub mod flow_control;
pub mod job;
pub mod migration;
pub mod namespace;
pub mod networking;
pub mod node;
pub mod pod;
pub mod quota;
pub mod rbac;
pub mod service;
mod share;
pub mod storage;

use crdplane_object::{Value, names};

use crate::rules::Warnings;

/// How many bytes canonical base64 holds.
fn decoded_len(base64: &Value) -> usize {
    base64.text().trim_end_matches('=').len() * 3 / 4
}

fn warn_of_host_names(object: &Value, warnings: &mut Warnings) {
    let faults = names::dns_label(object.name());
    if !faults.is_empty() {
        let used_in = match object.kind() {
            "Pod" => "the Pod's hostname",
            _ => "Pod names and hostnames",
        };
        warnings.push(format!(
            "metadata.name: this is used in {used_in}, which can result in surprising behavior; a DNS label is recommended: [{}]",
            faults.join(" ")
        ));
    }
}

fn warn_of_workload(object: &Value, old: Option<&Value>, warnings: &mut Warnings) {
    if old.is_none() {
        warn_of_host_names(object, warnings);
    }
    crate::pod::warnings::of_template(object, old, "spec.template", warnings);
}
