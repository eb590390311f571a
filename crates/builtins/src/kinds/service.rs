//! Service. Before any of this, the server settles its families and allocates its addresses and node ports.

pub mod families;
mod validate;

use std::collections::HashSet;

use crdplane_object::Value;
use crdplane_object::names::NameRule;
use crdplane_object::release::Change;
use crdplane_resource::Part;

use crate::address;

use crate::defaults::items_mut;
use crate::rules::{Rules, Warnings, Write};

pub const RULES: Rules = Rules {
    name: NameRule::Label1035,
    prepare,
    validate: validate::service,
    validate_part: |at, _, _| validate::status(at),
    warn,
    warn_of_status: super::networking::warn_of_balancer,
    selectable: &["spec.clusterIP", "spec.type"],
    ..Rules::PLAIN
};

const HINTS: &str = "service.kubernetes.io/topology-aware-hints";

pub fn is_reachable_from_outside(spec: &Value) -> bool {
    has_node_ports(spec) || spec["type"] == "ClusterIP" && !spec["externalIPs"].is_null()
}

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn has_node_ports(spec: &Value) -> bool {
    matches!(spec["type"].text(), "NodePort" | "LoadBalancer")
}

fn is_balanced(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

fn has_health_check(spec: &Value) -> bool {
    is_balanced(spec) && spec["externalTrafficPolicy"] == "Local"
}

fn is_headless(spec: &Value) -> bool {
    spec["clusterIP"] == "None"
}

fn node_ports(spec: &Value) -> HashSet<i64> {
    spec["ports"].items().iter().filter_map(|port| port["nodePort"].as_i64()).collect()
}

fn prepare(service: &mut Value, write: Write<'_>) {
    // An alias never shows this policy. Only a wrong one stays, to be refused.
    let spec = service.entry("spec");
    if !has_cluster_ip(spec) && matches!(spec["internalTrafficPolicy"].text(), "Cluster" | "Local") {
        spec.remove("internalTrafficPolicy");
    }
    let Some(old) = write.old.filter(|_| write.part == Part::Main) else { return };
    if !is_balanced(&service["spec"]) {
        service.entry("status").entry("loadBalancer").remove("ingress");
    }
    drop_leftovers(service.entry("spec"), &old["spec"]);
}

/// Drops what only the old type of Service has, unless the client changed it.
fn drop_leftovers(spec: &mut Value, old: &Value) {
    type Applies = fn(&Value) -> bool;
    let dependent: [(&[&str], Applies); 7] = [
        (&["clusterIP", "clusterIPs"], has_cluster_ip),
        (&["ipFamilies"], has_cluster_ip),
        (&["ipFamilyPolicy"], has_cluster_ip),
        (&["healthCheckNodePort"], has_health_check),
        (&["allocateLoadBalancerNodePorts"], is_balanced),
        (&["loadBalancerClass"], is_balanced),
        (&["externalTrafficPolicy"], is_reachable_from_outside),
    ];
    for (keys, applies) in dependent {
        if applies(old) && !applies(spec) && keys.iter().all(|key| spec[*key] == old[*key]) {
            spec.make_map().retain(|key, _| !keys.contains(&key));
        }
    }
    if has_node_ports(old) && !has_node_ports(spec) && node_ports(spec).is_subset(&node_ports(old)) {
        items_mut(spec, "ports").iter_mut().for_each(|port| drop(port.remove("nodePort")));
    }
}

fn warn(service: &Value, _: Option<&Value>, warnings: &mut Warnings) {
    if service.annotations().get(HINTS).is_some() {
        warnings
            .push(format!("annotation {HINTS} is deprecated, please use service.kubernetes.io/topology-mode instead"));
    }
    let spec = &service["spec"];
    let has = |key: &str| !spec[key].is_null();
    let is_headless = |spec: &Value| is_headless(spec) && spec["type"] == "ClusterIP";
    let ignored = [
        (is_headless(spec) && has("loadBalancerIP"), "spec.loadBalancerIP is ignored for headless services"),
        (is_headless(spec) && has("externalIPs"), "spec.externalIPs is ignored for headless services"),
        (
            is_headless(spec) && spec["sessionAffinity"] != "None",
            "spec.SessionAffinity is ignored for headless services",
        ),
        (
            !has_cluster_ip(spec) && has("externalIPs"),
            r#"spec.externalIPs is ignored when spec.type is "ExternalName""#,
        ),
        (
            has("externalIPs")
                && has_cluster_ip(spec)
                && !is_headless(spec)
                && warnings.release.has(Change::ExternalIpsDeprecated),
            "spec.externalIPs is deprecated and may no longer be implemented in some clusters",
        ),
        (
            spec["trafficDistribution"] == "PreferClose" && warnings.release.has(Change::PreferCloseDeprecated),
            r#"spec.trafficDistribution: "PreferClose" is deprecated; use "PreferSameZone""#,
        ),
        (
            has_cluster_ip(spec) && has("externalName"),
            r#"spec.externalName is ignored when spec.type is not "ExternalName""#,
        ),
    ];
    for key in ["clusterIPs", "externalIPs"] {
        let addresses = spec[key].strings().enumerate();
        warnings
            .extend(addresses.filter_map(|(index, ip)| address::warn_of_ip(format_args!("spec.{key}[{index}]"), ip)));
    }
    for (index, range) in spec["loadBalancerSourceRanges"].strings().enumerate() {
        warnings.extend(address::warn_of_cidr(format_args!("spec.loadBalancerSourceRanges[{index}]"), range));
    }
    warnings.extend(address::warn_of_ip("spec.loadBalancerIP", spec["loadBalancerIP"].text()));
    warnings.extend(ignored.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned()));
}
