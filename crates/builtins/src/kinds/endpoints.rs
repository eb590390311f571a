//! Endpoints and EndpointSlice.

use std::collections::HashSet;

use crdplane_object::{Release, Value, names};

use crate::address;
use crate::check::At;
use crate::defaults::items_mut;
use crate::pod::warnings::indexed;
use crate::rules::{Rules, Warnings, Write};

pub const ENDPOINTS: Rules = Rules {
    validate: |at, _| at.field("subsets").each().for_each(|at| subset(&at)),
    warn: warn_of_subsets,
    ..Rules::PLAIN
};

pub const SLICE: Rules = Rules {
    generation: &[&["addressType"], &["endpoints"], &["ports"], &["metadata", "labels"]],
    counts_dropped: true,
    prepare: drop_topology,
    validate: slice,
    warn: |slice, old, warnings| {
        if old.is_none() && slice["addressType"] == "FQDN" {
            warnings.push("spec.addressType: FQDN endpoints are deprecated".into());
        }
        let manager = slice.labels()["endpointslice.kubernetes.io/managed-by"].text();
        if matches!(manager, "endpointslice-controller.k8s.io" | "endpointslicemirroring-controller.k8s.io") {
            return;
        }
        for (index, endpoint) in indexed(&slice["endpoints"]) {
            let addresses = endpoint["addresses"].strings().enumerate();
            warnings.extend(addresses.filter_map(|(position, ip)| {
                address::warn_of_ip(format_args!("endpoints[{index}].addresses[{position}]"), ip)
            }));
        }
    },
    ..Rules::PLAIN
};

fn drop_topology(slice: &mut Value, _: Write<'_>) {
    items_mut(slice, "endpoints").iter_mut().for_each(|endpoint| drop(endpoint.remove("deprecatedTopology")));
}

fn subset(at: &At<'_>) {
    if at["addresses"].is_null() && at["notReadyAddresses"].is_null() {
        at.required("must specify `addresses` or `notReadyAddresses`");
    }
    for key in ["addresses", "notReadyAddresses"] {
        for address in at.field(key).each() {
            address.field("ip").routable_ip();
            host_and_node(&address);
        }
    }
    for port in at.field("ports").each() {
        match port.filled("name") {
            Some(name) => name.check(names::dns_label),
            None if at["ports"].items().len() > 1 => port.field("name").required(""),
            None => {}
        }
        port.field("port").port();
        protocols(&port);
    }
}

fn host_and_node(at: &At<'_>) {
    at.optional("hostname").iter().for_each(|host| host.check(names::dns_label));
    at.optional("nodeName").iter().for_each(|node| node.check(names::dns_subdomain));
}

fn protocols(port: &At<'_>) {
    port.field("protocol").protocol();
    port.optional("appProtocol").iter().for_each(|protocol| protocol.check(names::qualified_name));
}

fn slice(at: &At<'_>, old: Option<&Value>) {
    at.require("addressType").iter().for_each(|kind| kind.one_of(&["FQDN", "IPv4", "IPv6"]));
    let endpoints = at.field("endpoints");
    if old.is_none_or(|old| old["endpoints"] != *endpoints) && endpoints.max_items(1000) {
        for endpoint in endpoints.each() {
            if let Some(addresses) = endpoint.require_because("addresses", "must contain at least 1 address") {
                addresses.max_items(100);
                addresses.each().for_each(|address| slice_address(&address, &addresses, at["addressType"].text()));
            }
            host_and_node(&endpoint);
            hints(&endpoint.field("hints"));
        }
    }
    let (ports, mut seen) = (at.field("ports"), HashSet::new());
    if ports.max_items(20000) {
        for port in ports.each() {
            port.filled("name").iter().for_each(|name| name.check(names::dns_label));
            if !seen.insert(port.value["name"].text()) {
                port.field("name").duplicate();
            }
            protocols(&port);
        }
    }
    old.into_iter().for_each(|old| at.immutable("addressType", old));
}

fn slice_address(at: &At<'_>, list: &At<'_>, kind: &str) {
    let address = match kind {
        "FQDN" => return at.extend(names::fully_qualified_domain_name(&at.path, at.text())),
        "IPv4" => at.ip(),
        "IPv6" => at.strict_ip(),
        _ => None,
    };
    let Some(address) = address else { return };
    if address.is_ipv4() != (kind == "IPv4") {
        list.invalid_as(at.value, format!("must be an {kind} address"));
    }
    at.routable_ip();
}

fn hints(at: &At<'_>) {
    let check = |key: &str, rule: fn(&str, Release) -> Vec<String>| {
        let list = at.field(key);
        let is_short = list.max_items(8);
        if is_short {
            list.distinct("name", |name| name.duplicate());
            list.each().for_each(|hint| hint.field("name").check(rule));
        }
        is_short
    };
    if check("forZones", names::label_value) {
        check("forNodes", |name, _| names::dns_subdomain(name));
    }
}

fn warn_of_subsets(endpoints: &Value, _: Option<&Value>, warnings: &mut Warnings) {
    if endpoints.labels()["endpoints.kubernetes.io/managed-by"] == "endpoint-controller" {
        return;
    }
    for (index, subset) in indexed(&endpoints["subsets"]) {
        for key in ["addresses", "notReadyAddresses"] {
            warnings.extend(indexed(&subset[key]).filter_map(|(position, it)| {
                address::warn_of_ip(format_args!("subsets[{index}].{key}[{position}].ip"), it["ip"].text())
            }));
        }
    }
}
