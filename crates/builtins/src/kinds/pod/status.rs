//! What a kubelet may report of a Pod.

use std::collections::{HashMap, HashSet};

use crdplane_object::{FieldError, Value, names, value};

use crate::address::{self, is_one_family_twice, warn_of_ip};
use crate::check::{At, int};
use crate::defaults::{fill, items_mut};
use crate::pod::warnings::indexed;

/// A client that is older than these fields does not erase them.
pub fn keep_unstated(status: &mut Value, old: &Value) {
    let keep = |new: &mut Value, old: &Value, key: &str| {
        if let Some(value) = old.get(key) {
            fill(new, key, value);
        }
    };
    keep(status, old, "qosClass");
    keep(status, old, "observedGeneration");
    let mut earlier: HashMap<_, Vec<_>> = HashMap::new();
    old["conditions"].items().iter().rev().for_each(|it| earlier.entry(it["type"].text()).or_default().push(it));
    for condition in items_mut(status, "conditions") {
        if let Some(before) = earlier.get_mut(condition["type"].text().to_owned().as_str()).and_then(Vec::pop) {
            keep(condition, before, "observedGeneration");
        }
    }
}

pub fn check(status: &At<'_>, old: &Value) {
    const NEGATIVE: &str = "must be a non-negative integer";
    for condition in status.field("conditions").each() {
        condition.field("observedGeneration").at_least(0, NEGATIVE);
        condition.field("Type").check_text(condition["type"].text(), names::qualified_name);
    }
    status.optional_name("nominatedNodeName", names::dns_subdomain);
    status.field("observedGeneration").at_least(0, NEGATIVE);
    status.immutable("qosClass", &old["status"]);
    for key in ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] {
        restarts(&status.field(key), key, old);
        status
            .field(key)
            .each()
            .filter(|it| !it["user"]["linux"].is_null())
            .for_each(|it| user(&it.field("user.linux"), &old["spec"]));
    }
    claims(&status.field("resourceClaimStatuses"), &old["spec"]);
    ["podIPs", "hostIPs"].iter().for_each(|key| addresses(&status.field(key)));
    if !status["hostIPs"].is_null() && status["hostIPs"][0]["ip"].text() != status["hostIP"].text() {
        status.field("hostIPs").item(0).field("ip").invalid("must be equal to `hostIP`");
    }
}

/// A container that has ended runs again only if its Pod restarts it.
fn restarts(list: &At<'_>, key: &str, old: &Value) {
    let name = |container: &Value| container["name"].text().to_owned();
    let alive: HashSet<_> = list.items().iter().filter(|it| it["state"]["terminated"].is_null()).map(name).collect();
    let sidecars: HashSet<_> =
        old["spec"]["initContainers"].items().iter().filter(|it| it["restartPolicy"] == "Always").map(name).collect();
    for (index, before) in indexed(&old["status"][key]).filter(|(_, before)| alive.contains(before["name"].text())) {
        let Some(end) = before["state"].get("terminated") else { continue };
        let may_restart = match old["spec"]["restartPolicy"].text() {
            _ if key == "ephemeralContainerStatuses" => false,
            "Always" => true,
            "OnFailure" if int(&end["exitCode"]) != 0 => true,
            _ => key == "initContainerStatuses" && sidecars.contains(before["name"].text()),
        };
        if !may_restart {
            list.item(index).field("state").forbidden("may not be transitioned to non-terminated state");
        }
    }
}

fn user(linux: &At<'_>, spec: &Value) {
    if spec["os"]["name"] == "windows" {
        return linux.forbidden("cannot be set for a windows pod");
    }
    let groups = linux.field("supplementalGroups");
    [linux.field("uid"), linux.field("gid")]
        .into_iter()
        .chain(groups.each())
        .for_each(|id| id.within(0..=i32::MAX.into()));
}

fn claims(list: &At<'_>, spec: &Value) {
    let known = crate::pod::claim_names(spec);
    for claim in list.each() {
        let name = claim.field("name");
        if !known.contains(name.text()) {
            name.invalid("must match the name of an entry in `spec.resourceClaims`");
        }
        claim.get("resourceClaimName").inspect(|made| name.check_text(made.text(), names::dns_subdomain));
    }
    list.distinct("name", |name| name.duplicate());
}

fn addresses(list: &At<'_>) {
    let families: Vec<_> =
        list.each().filter_map(|entry| Some(entry.holding(&entry.value["ip"]).ip()?.is_ipv4())).collect();
    let count = list.items().len();
    let unreadable =
        list.items().iter().map(|entry| entry["ip"].text()).enumerate().find(|(_, ip)| address::parse(ip).is_none());
    if let Some((index, _)) = unreadable.filter(|_| count > 1) {
        list.push(FieldError::internal(
            list.path,
            format!("failed to check for dual stack with error:invalid IP[{index}]: <nil>"),
        ));
    }
    if is_one_family_twice(&families) || count > 1 && unreadable.is_some() {
        let shown: Value = list.items().iter().map(|entry| value!({"IP": entry["ip"].text()})).collect();
        list.invalid_as(shown, "may specify no more than one IP for each IP family");
    }
}

pub fn warn(pod: &Value, warnings: &mut Vec<String>) {
    for key in ["podIPs", "hostIPs"] {
        let entries = indexed(&pod["status"][key]);
        warnings.extend(
            entries.filter_map(|(index, it)| warn_of_ip(format_args!("status.{key}[{index}].ip"), it["ip"].text())),
        );
    }
}
