//! Which addresses a Service is to have, given the IP families of its cluster.

use std::collections::HashMap;

use crdplane_object::{FieldErrors, Release, Value};

use super::{has_cluster_ip, has_health_check, is_balanced, is_headless, node_ports};
use crate::address;
use crate::check::{self, At, int};
use crate::defaults::{fill, items_mut};

/// Completes what the Service asks for, so that it has a family for each address to allocate. `available` names the
/// cluster's families, the default first.
pub fn settle(
    service: &mut Value,
    old: Option<&Value>,
    available: &[&str],
    release: Release,
) -> Result<(), FieldErrors> {
    let (spec, old) = (service.entry("spec"), old.map(|old| &old["spec"]));
    if let Some(old) = old {
        keep_allocations(spec, old);
    }
    align_cluster_ips(spec, old);
    // A Service that merely prefers two families keeps what it has, whatever the cluster has become.
    let is_kept =
        |old: &Value| ["type", "ipFamilyPolicy", "clusterIPs", "ipFamilies"].iter().all(|key| old[*key] == spec[*key]);
    if !has_cluster_ip(spec) || spec["ipFamilyPolicy"] == "PreferDualStack" && old.is_some_and(is_kept) {
        return Ok(());
    }

    // A headless Service without a selector needs no address, and so may have both families anywhere.
    let is_manual = is_headless(spec) && spec["selector"].is_null();
    let inherited = old.and_then(|old| old["ipFamilyPolicy"].as_str());
    fill(spec, "ipFamilyPolicy", inherited.unwrap_or(if is_manual { "RequireDualStack" } else { "SingleStack" }));
    judge(spec, release, |spec| addresses(spec, old.is_some_and(is_headless)))?;
    let is_single = spec["ipFamilyPolicy"] == "SingleStack";
    for key in ["clusterIPs", "ipFamilies"] {
        if is_single && old.is_some_and(|old| old[key] == spec[key]) && !spec[key].is_null() {
            spec.entry(key).make_list().truncate(1);
        }
    }
    judge(spec, release, |spec| fits_policy(spec, old, available))?;

    let implied: Vec<_> = implied_families(spec).map(|(_, family)| Value::from(family)).collect();
    spec.entry("ipFamilies").make_list().extend(implied);
    if !is_manual {
        judge(spec, release, |spec| fits_cluster(spec, available))?;
    }
    let families = spec.entry("ipFamilies").make_list();
    if families.is_empty() {
        families.extend(available.first().map(|&family| family.into()));
    }
    if !is_single && families.len() == 1 && (is_manual || available.len() == 2) {
        families.push(if families[0] == "IPv4" { "IPv6" } else { "IPv4" }.into());
    }
    Ok(())
}

fn judge(spec: &Value, release: Release, check: impl FnOnce(&At<'_>)) -> Result<(), FieldErrors> {
    let errors = check::run(&Value::Null, None, release, |root| check(&root.field("spec").holding(spec)));
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// A client may send its manifest again without what the server gave it.
fn keep_allocations(spec: &mut Value, old: &Value) {
    type Applies = fn(&Value) -> bool;
    let allocated: [(&str, Applies); 3] =
        [("clusterIP", has_cluster_ip), ("clusterIPs", has_cluster_ip), ("healthCheckNodePort", has_health_check)];
    for (key, applies) in allocated {
        if applies(old) && applies(spec) && spec[key].is_null() {
            spec.set_or_remove(key, old.get(key));
        }
    }
    let allocates = |spec: &Value| {
        spec["type"] == "NodePort" || is_balanced(spec) && spec["allocateLoadBalancerNodePorts"] != Value::Bool(false)
    };
    if allocates(old) && allocates(spec) {
        let taken = node_ports(spec);
        let by_name: HashMap<_, _> = old["ports"].items().iter().map(|port| (port["name"].text(), port)).collect();
        for port in items_mut(spec, "ports").iter_mut().filter(|port| port["nodePort"].is_null()) {
            let held = by_name.get(port["name"].text()).and_then(|old| old.get("nodePort"));
            port.set_or_remove("nodePort", held.filter(|number| !taken.contains(&int(number))));
        }
    }
}

/// A client that knows only `clusterIP` changes the list with it.
fn align_cluster_ips(spec: &mut Value, old: Option<&Value>) {
    let only_single_changed =
        old.is_some_and(|old| old["clusterIP"] != spec["clusterIP"] && old["clusterIPs"] == spec["clusterIPs"]);
    if only_single_changed || spec["clusterIPs"].is_null() {
        let list = spec.get("clusterIP").map(|address| vec![address.clone()]);
        spec.set_or_remove("clusterIPs", list);
    }
}

fn addresses(spec: &At<'_>, was_headless: bool) {
    let (list, families) = (spec.field("clusterIPs"), spec.field("ipFamilies"));
    match spec.optional("clusterIP") {
        Some(first) if list[0] != *first => list.invalid("first value must match `clusterIP`"),
        None if !list.is_null() => list.invalid("must be empty when `clusterIP` is not specified"),
        _ => {}
    }
    families.each().for_each(|family| family.one_of(&["IPv4", "IPv6"]));
    families.no_repeats();
    spec.field("ipFamilyPolicy").one_of(&["PreferDualStack", "RequireDualStack", "SingleStack"]);
    if list[0] == "None" && list.items().len() > 1 {
        list.invalid("'None' must be the first and only value");
    }
    let entries = list.each().skip(usize::from(list[0] == "None")).filter(|entry| !was_headless || **entry != "None");
    let given: Vec<_> = entries.filter_map(|entry| Some(entry.ip()?.is_ipv4())).collect();
    if list.items().len() > 2 {
        list.invalid("may only hold up to 2 values");
    }
    if given.len() < list.items().len() {
        return;
    }
    if given.len() > 1 && given.iter().all(|it| *it == given[0]) {
        list.invalid("may specify no more than one IP for each IP family");
    }
    for (index, is_ipv4) in given.into_iter().enumerate() {
        let family = families[index].text();
        if family == if is_ipv4 { "IPv6" } else { "IPv4" } {
            list.item(index).invalid(format!("expected an {family} value as indicated by `ipFamilies[{index}]`"));
        }
    }
}

/// The families of the addresses that `ipFamilies` does not cover, with their positions.
fn implied_families(spec: &Value) -> impl Iterator<Item = (usize, &'static str)> {
    let families =
        spec["clusterIPs"].strings().map_while(address::parse).map(|ip| if ip.is_ipv4() { "IPv4" } else { "IPv6" });
    families.enumerate().skip(spec["ipFamilies"].items().len())
}

fn fits_policy(spec: &At<'_>, old: Option<&Value>, available: &[&str]) {
    let policy = spec.field("ipFamilyPolicy");
    for (key, one, many) in [("clusterIPs", "cluster IP", "cluster IPs"), ("ipFamilies", "IP family", "IP families")] {
        match (*policy == "SingleStack", spec[key].items().len()) {
            (true, 2) => policy
                .invalid(format!("must be 'RequireDualStack' or 'PreferDualStack' when multiple {many} are specified")),
            (false, 1) if old.is_some_and(|old| old[key].items().len() > 1) => {
                policy.invalid(format!("must be 'SingleStack' to release the secondary {one}"))
            }
            _ => {}
        }
    }
    let list = spec.field("clusterIPs");
    for (index, family) in implied_families(spec).filter(|(_, family)| !available.contains(family)) {
        list.item(index).invalid_as(list.value, format!("{family} is not configured on this cluster"));
    }
}

fn fits_cluster(spec: &At<'_>, available: &[&str]) {
    if spec["ipFamilyPolicy"] == "RequireDualStack" && available.len() < 2 {
        spec.field("ipFamilyPolicy").invalid("this cluster is not configured for dual-stack services");
    }
    for family in spec.field("ipFamilies").each().filter(|family| !available.contains(&family.text())) {
        family.invalid("not configured on this cluster");
    }
}
