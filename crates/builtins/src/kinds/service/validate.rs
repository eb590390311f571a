//! What a Service may be.

use std::collections::HashSet;

use crdplane_object::{FieldError, FieldErrorKind, Value, go, names};

use super::{HINTS, has_cluster_ip, has_health_check, is_balanced, is_headless, is_reachable_from_outside};

use crate::check::At;
use crate::kinds::networking::balancer_ingress;

pub fn service(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    const MODE: &str = "service.kubernetes.io/topology-mode";
    let annotations = at.field("metadata.annotations");
    if annotations.get(MODE).zip(annotations.get(HINTS)).is_some_and(|(mode, hints)| mode != hints) {
        annotations.key(MODE).invalid(format!("must match annotations[{HINTS}] when both are specified"));
    }
    if let Some(old) = old {
        changes(&spec, &old["spec"]);
    }
    if spec["ports"].is_null() && !is_headless(&spec) && has_cluster_ip(&spec) {
        spec.field("ports").required("");
    }
    match spec["type"].text() {
        kind @ ("LoadBalancer" | "NodePort") if is_headless(&spec) => {
            spec.field("clusterIPs").item(0).invalid(format!("may not be set to 'None' for {kind} services"));
        }
        "ExternalName" => external_name(&spec),
        _ => {}
    }
    ports(&spec);
    spec.field("selector").labels();
    spec.field("sessionAffinity").one_of(&["ClientIP", "None"]);
    if let Some(timeout) = spec.optional("sessionAffinityConfig.clientIP.timeoutSeconds")
        && spec["sessionAffinity"] == "ClientIP"
        && !(1..=86400).contains(&timeout.int())
    {
        timeout.invalid("must be greater than 0 and less than 86400");
    }
    spec.field("externalIPs").each().filter(|address| address.ip().is_some()).for_each(|address| address.routable_ip());
    spec.field("type").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
    port_numbers(&spec);
    balancer(&spec);
    annotated_ranges(&annotations, &spec);
    traffic(&spec);
}

fn changes(spec: &At<'_>, old: &Value) {
    if has_cluster_ip(spec) && has_cluster_ip(old) {
        let either_is_headless = is_headless(spec) || is_headless(old);
        for key in ["clusterIPs", "ipFamilies"].into_iter().take(if either_is_headless { 1 } else { 2 }) {
            let list = spec.field(key);
            let compared = if list.items().len() == old[key].items().len() { 2 } else { 1 };
            for index in (0..compared).filter(|&index| !old[key][index].is_null() && list[index] != old[key][index]) {
                list.item(if key == "clusterIPs" { index } else { 0 })
                    .invalid_as(list.value, "may not change once set");
            }
        }
    }
    if is_balanced(spec) && is_balanced(old) && spec["loadBalancerClass"] != old["loadBalancerClass"] {
        spec.field("loadBalancerClass").invalid_as(&spec["loadBalancerClass"], "may not change once set");
    }
    if has_health_check(spec) && has_health_check(old) && spec["healthCheckNodePort"] != old["healthCheckNodePort"] {
        spec.field("healthCheckNodePort").forbidden("field is immutable");
    }
}

fn external_name(spec: &At<'_>) {
    for key in ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
        spec.optional(key).iter().for_each(|field| field.forbidden("may not be set for ExternalName services"));
    }
    let name = spec.field("externalName");
    match name.text().strip_suffix('.').unwrap_or(name.text()) {
        "" => name.required(""),
        host => name.check_text(host, names::dns_subdomain),
    }
}

fn ports(spec: &At<'_>) {
    let (list, mut seen) = (spec.field("ports"), HashSet::new());
    for port in list.each() {
        match port.filled("name") {
            Some(name) => {
                name.check(names::dns_label);
                if !seen.insert(port.value["name"].text()) {
                    name.duplicate();
                }
            }
            None if list.items().len() > 1 => port.field("name").required(""),
            None => {}
        }
        port.field("port").port();
        port.field("protocol").protocol();
        port.field("targetPort").port_or_name();
        port.optional("appProtocol").iter().for_each(|protocol| protocol.check(names::qualified_name));
    }
}

fn port_numbers(spec: &At<'_>) {
    let (list, mut seen) = (spec.field("ports"), HashSet::new());
    for port in list.each() {
        let Some(number) = port.optional("nodePort") else { continue };
        if spec["type"] == "ClusterIP" {
            number.forbidden("may not be used when `type` is 'ClusterIP'");
        }
        if !seen.insert((number.int(), port.value["protocol"].text())) {
            number.duplicate();
        }
    }
    seen.clear();
    for port in list.each() {
        let (number, protocol) = (port.field("port").int(), port.value["protocol"].text());
        if !seen.insert((number, protocol)) {
            let protocol = go::quote(protocol);
            let shown = format!(
                r#"{{"Name":"","Protocol":{protocol},"AppProtocol":null,"Port":{number},"TargetPort":0,"NodePort":0}}"#
            );
            port.push(FieldError::new(FieldErrorKind::Duplicate, port.path, "").showing_text(shown));
        }
    }
}

fn balancer(spec: &At<'_>) {
    const ONLY: &str = "may only be used when `type` is 'LoadBalancer'";
    let ranges = spec.field("LoadBalancerSourceRanges");
    let ranges = ranges.holding(&spec["loadBalancerSourceRanges"]);
    if !is_balanced(spec) {
        let given = [
            Some(ranges).filter(|ranges| !ranges.is_null()),
            spec.optional("allocateLoadBalancerNodePorts"),
            spec.optional("loadBalancerClass"),
        ];
        given.iter().flatten().for_each(|field| field.forbidden(ONLY));
    } else if let Some(class) = spec.optional("loadBalancerClass") {
        class.check(names::qualified_name);
    }
    for range in ranges.each() {
        range.holding(&range.text().trim().into()).cidr();
    }
}

/// The annotation that came before `loadBalancerSourceRanges`.
fn annotated_ranges(annotations: &At<'_>, spec: &Value) {
    let ranges = annotations.key("service.beta.kubernetes.io/load-balancer-source-ranges");
    if ranges.is_null() || !spec["loadBalancerSourceRanges"].is_null() {
        return;
    }
    if !is_balanced(spec) {
        ranges.forbidden("may only be used when `type` is 'LoadBalancer'");
    }
    for range in ranges.text().split(',').filter(|_| !ranges.text().trim().is_empty()) {
        ranges.holding(&range.trim().into()).cidr();
    }
}

fn traffic(spec: &At<'_>) {
    if let Some(policy) = spec.optional("externalTrafficPolicy") {
        if is_reachable_from_outside(spec) {
            policy.one_of(&["Cluster", "Local"]);
        } else {
            policy.invalid("may only be set for externally-accessible services");
        }
    }
    if let Some(port) = spec.optional("healthCheckNodePort") {
        if has_health_check(spec) {
            port.port();
        } else {
            port.invalid("may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
        }
    }
    spec.optional("internalTrafficPolicy").iter().for_each(|policy| policy.one_of(&["Cluster", "Local"]));
    if let Some(distribution) = spec.optional("trafficDistribution") {
        distribution.one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    }
}

pub fn status(at: &At<'_>) {
    let list = at.field("status.loadBalancer.ingress");
    if !is_balanced(&at["spec"]) && !list.is_null() {
        return list.forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    }
    for ingress in list.each() {
        balancer_ingress(&ingress);
        match ingress.optional("ipMode") {
            Some(mode) if ingress["ip"].is_null() => mode.forbidden("may not be specified when `ip` is not set"),
            Some(mode) => mode.one_of(&["Proxy", "VIP"]),
            None if ingress["ip"].is_null() => {}
            None => ingress.field("ipMode").required("must be specified when `ip` is set"),
        }
    }
}
