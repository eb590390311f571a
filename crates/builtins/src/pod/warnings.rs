//! What is allowed in a pod spec, but is deprecated or probably a mistake.

use std::collections::{HashMap, HashSet};

use crdplane_object::{Release, Value, go, names};

use super::annotations::{APP_ARMOR, app_armor_profile};
use super::{containers, overlaps};
use crate::address::warn_of_ip;
use crate::check::{follow, int, quantity};

const NODE_LABELS: [(&str, &str); 8] = [
    ("app.kubernetes.io/created-by", "deprecated since v1.9"),
    ("scheduler.alpha.kubernetes.io/preferAvoidPods", "deprecated since v1.22; use Taints and Tolerations instead"),
    ("beta.kubernetes.io/arch", r#"deprecated since v1.14; use "kubernetes.io/arch" instead"#),
    ("beta.kubernetes.io/instance-type", r#"deprecated since v1.17; use "node.kubernetes.io/instance-type" instead"#),
    ("beta.kubernetes.io/os", r#"deprecated since v1.14; use "kubernetes.io/os" instead"#),
    (
        "failure-domain.beta.kubernetes.io/region",
        r#"deprecated since v1.17; use "topology.kubernetes.io/region" instead"#,
    ),
    ("failure-domain.beta.kubernetes.io/zone", r#"deprecated since v1.17; use "topology.kubernetes.io/zone" instead"#),
    ("node-role.kubernetes.io/master", r#"use "node-role.kubernetes.io/control-plane" instead"#),
];

pub const RETIRED_VOLUMES: [(&str, &str); 9] = [
    ("photonPersistentDisk", "deprecated in v1.11, non-functional in v1.16+"),
    ("gitRepo", "deprecated in v1.11, and disabled by default in v1.33+"),
    ("scaleIO", "deprecated in v1.16, non-functional in v1.22+"),
    ("flocker", "deprecated in v1.22, non-functional in v1.25+"),
    ("storageos", "deprecated in v1.22, non-functional in v1.25+"),
    ("quobyte", "deprecated in v1.22, non-functional in v1.25+"),
    ("glusterfs", "deprecated in v1.25, non-functional in v1.26+"),
    ("cephfs", "deprecated in v1.28, non-functional in v1.31+"),
    ("rbd", "deprecated in v1.28, non-functional in v1.31+"),
];

/// Of one sort. A reply has no room for more, and pairs grow faster than the object.
pub const MOST: usize = 256;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const NO_SELECTOR: &str = "labelSelector: a null labelSelector results in matching no pod";

/// Warns about the template under `keys`, if it is new or has changed.
pub fn of_template(object: &Value, old: Option<&Value>, keys: &str, warnings: &mut Vec<String>) {
    if old.is_none_or(|old| old.generation() != object.generation()) {
        of_pod(follow(object, keys), &format!("{keys}."), warnings);
    }
}

/// `prefix` is the path of a template, with a dot at its end.
pub fn of_pod(pod: &Value, prefix: &str, warnings: &mut Vec<String>) {
    let (spec, mut found) = (&pod["spec"], Vec::new());
    placement(spec, &mut found);
    volumes(spec, &mut found);
    names_and_addresses(spec, &mut found);
    settings(spec, &mut found);
    ports(spec, &format!("{prefix}spec"), &mut found);
    warnings.extend(found.iter().map(|warning| format!("{prefix}spec.{warning}")));
    warnings.extend(annotations(pod).map(|(key, advice)| format!("{prefix}metadata.annotations[{key}]: {advice}")));
    // A Pod got these on its arrival.
    if !prefix.is_empty() {
        warnings.extend(of_app_armor(pod, prefix));
    }
    spec["volumes"].items().iter().for_each(|volume| overlaps::warn(volume, warnings));
}

pub fn indexed(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.items().iter().enumerate()
}

pub fn label_advice(label: &str) -> Option<&'static str> {
    NODE_LABELS.iter().find(|(old, _)| *old == label).map(|(_, advice)| *advice)
}

pub fn retired(path: String, label: &Value) -> Option<String> {
    Some(format!("{path}: {} is {}", label.text(), label_advice(label.text())?))
}

fn placement(spec: &Value, found: &mut Vec<String>) {
    let selected = spec["nodeSelector"].entries();
    found.extend(selected.filter_map(|(label, _)| Some(format!("nodeSelector[{label}]: {}", label_advice(label)?))));

    let nodes = &spec["affinity"]["nodeAffinity"];
    let required = indexed(&nodes[REQUIRED]["nodeSelectorTerms"])
        .map(|(index, term)| (format!("{REQUIRED}.nodeSelectorTerms[{index}]"), term));
    let preferred = indexed(&nodes[PREFERRED])
        .map(|(index, term)| (format!("{PREFERRED}[{index}].preference"), &term["preference"]));
    for (path, term) in required.chain(preferred) {
        for (index, expression) in indexed(&term["matchExpressions"]) {
            let path = format!("affinity.nodeAffinity.{path}.matchExpressions[{index}]");
            found.extend(retired(format!("{path}.key"), &expression["key"]));
            for (index, text) in expression["values"].strings().enumerate() {
                found.extend(
                    names::label_value(text, Release::NEWEST)
                        .iter()
                        .map(|fault| format!("{path}.values[{index}]: {text} is invalid, {fault}")),
                );
            }
        }
    }
    for (index, constraint) in indexed(&spec["topologySpreadConstraints"]) {
        found.extend(retired(format!("topologySpreadConstraints[{index}].topologyKey"), &constraint["topologyKey"]));
        found.extend(
            constraint["labelSelector"].is_null().then(|| format!("topologySpreadConstraints[{index}].{NO_SELECTOR}")),
        );
    }
    for key in ["podAffinity", "podAntiAffinity"] {
        for (list, inner) in [(REQUIRED, ""), (PREFERRED, ".podAffinityTerm")] {
            let terms = indexed(&spec["affinity"][key][list]);
            let unselective =
                terms.filter(|(_, term)| term.get("podAffinityTerm").unwrap_or(term)["labelSelector"].is_null());
            found.extend(unselective.map(|(index, _)| format!("affinity.{key}.{list}[{index}]{inner}.{NO_SELECTOR}")));
        }
    }
}

/// The complaint about a size that is no whole number of bytes.
pub fn fractional_bytes(amount: &Value) -> Option<String> {
    let is_fractional = quantity(amount).scaled(-3).is_some_and(|thousandths| thousandths % 1000 != 0);
    is_fractional.then(|| format!("fractional byte value {amount} is invalid, must be an integer"))
}

pub fn of_claim_spec(spec: &Value) -> impl Iterator<Item = String> {
    let fault = |side: &str| {
        Some(format!("spec.resources.{side}[storage]: {}", fractional_bytes(&spec["resources"][side]["storage"])?))
    };
    ["requests", "limits"].into_iter().filter_map(fault)
}

/// The name of a source in a warning.
pub fn shown_source(key: &str) -> &str {
    if key == "storageos" { "storageOS" } else { key }
}

fn volumes(spec: &Value, found: &mut Vec<String>) {
    for (index, volume) in indexed(&spec["volumes"]) {
        let retired = RETIRED_VOLUMES.iter().filter(|(key, _)| !volume[*key].is_null());
        found.extend(retired.map(|(key, advice)| format!("volumes[{index}].{}: {advice}", shown_source(key))));
        let faults = of_claim_spec(&volume["ephemeral"]["volumeClaimTemplate"]["spec"]);
        found.extend(faults.map(|fault| format!("volumes[{index}].ephemeral.volumeClaimTemplate.{fault}")));
    }
}

fn names_and_addresses(spec: &Value, found: &mut Vec<String>) {
    for (list, key) in [("hostAliases", "ip"), ("imagePullSecrets", "name")] {
        let mut seen = HashSet::new();
        for (index, entry) in indexed(&spec[list]) {
            let (path, text) = (format!("{list}[{index}].{key}"), entry[key].text());
            found.extend((!seen.insert(text)).then(|| format!("{path}: duplicate {key} {}", go::quote(text))));
            found.extend(if key == "ip" {
                warn_of_ip(path, text)
            } else {
                text.is_empty().then(|| format!(r#"{path}: invalid empty name """#))
            });
        }
    }
    let servers = indexed(&spec["dnsConfig"]["nameservers"]);
    found.extend(
        servers.filter_map(|(index, server)| warn_of_ip(format_args!("dnsConfig.nameservers[{index}]"), server.text())),
    );
}

fn each_container(spec: &Value) -> impl Iterator<Item = (String, &Value)> {
    let lists = ["initContainers", "containers"].into_iter();
    lists.flat_map(|list| indexed(&spec[list]).map(move |(index, container)| (format!("{list}[{index}]"), container)))
}

fn settings(spec: &Value, found: &mut Vec<String>) {
    for (path, container) in each_container(spec) {
        for name in ["memory", "ephemeral-storage"] {
            for side in ["limits", "requests"] {
                let fault = container["resources"][side].get(name).and_then(fractional_bytes);
                found.extend(fault.map(|fault| format!("{path}.resources.{side}[{name}]: {fault}")));
            }
        }
        for (position, name) in hidden_variables(&container["env"]) {
            let name = go::quote(name);
            found.push(format!(
                "{path}.env[{position}]: hides previous definition of {name}, which may be dropped when using apply"
            ));
        }
    }
    for name in ["memory", "ephemeral-storage"] {
        found.extend(spec["overhead"].get(name).and_then(fractional_bytes).map(|it| format!("overhead[{name}]: {it}")));
    }
    if int(&spec["terminationGracePeriodSeconds"]) < 0 {
        found.push(
            "terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1".into(),
        );
    }
}

fn ports(spec: &Value, root: &str, found: &mut Vec<String>) {
    let (mut by_number, mut by_name) = (HashMap::new(), HashMap::new());
    for (path, container) in each_container(spec) {
        for (position, port) in indexed(&container["ports"]) {
            let (place, name, protocol) =
                (format!("{path}.ports[{position}]"), port["name"].text(), port["protocol"].text());
            let (number, host) = (int(&port["containerPort"]), (port["hostIP"].text(), int(&port["hostPort"])));
            if !host.0.is_empty() && host.1 == 0 {
                let shown =
                    format!("{{Name:{name} HostPort:0 ContainerPort:{number} Protocol:{protocol} HostIP:{}}}", host.0);
                found.push(format!("{place}: hostIP set without hostPort: {shown}"));
            }
            let earlier: &mut Vec<(String, (&str, i64))> = by_number.entry((number, protocol)).or_default();
            for (other, other_host) in earlier.iter().take(MOST.saturating_sub(found.len())) {
                let how = if *other_host == host {
                    Some("duplicate")
                } else if other_host.1 == 0 || host.1 == 0 {
                    Some("overlapping")
                } else {
                    (other_host.1 == host.1 && other_host.0.is_empty() != host.0.is_empty())
                        .then_some("dangerously ambiguous")
                };
                found.extend(how.map(|how| format!("{place}: {how} port definition with {root}.{other}")));
            }
            earlier.push((place.clone(), host));
            let first = by_name.entry(name).or_insert_with(|| place.clone());
            if !name.is_empty() && *first != place {
                found.push(format!(
                    "{place}: duplicate port name {} with {root}.{first}, services and probes that select ports by name will use {root}.{first}",
                    go::quote(name)
                ));
            }
        }
    }
}

/// Each annotation that a field has replaced, with the advice about it.
fn annotations(pod: &Value) -> impl Iterator<Item = (&str, &'static str)> {
    const SECCOMP: &str = r#"non-functional in v1.27+; use the "seccompProfile" field instead"#;
    let shared = &pod["spec"]["securityContext"];
    let context_of =
        |name: &str| containers(&pod["spec"]).find(|it| it["name"] == name).map(|it| &it["securityContext"]);
    pod.annotations().entries().filter_map(move |(key, _)| {
        let advice = if key == "scheduler.alpha.kubernetes.io/critical-pod" {
            Some(r#"non-functional in v1.16+; use the "priorityClassName" field instead"#)
        } else if matches!(key.strip_prefix("security.alpha.kubernetes.io/"), Some("sysctls" | "unsafe-sysctls")) {
            Some(r#"non-functional in v1.11+; use the "sysctls" field instead"#)
        } else if key == "seccomp.security.alpha.kubernetes.io/pod" {
            shared["seccompProfile"].is_null().then_some(SECCOMP)
        } else {
            let name = key.strip_prefix("container.seccomp.security.alpha.kubernetes.io/")?;
            context_of(name)?["seccompProfile"].is_null().then_some(SECCOMP)
        };
        Some((key, advice?))
    })
}

/// For each annotation that says what no field says.
pub fn of_app_armor(pod: &Value, prefix: &str) -> Vec<String> {
    let shared = pod["spec"]["securityContext"].get("appArmorProfile");
    let warning = |container: &Value| {
        let key = format!("{APP_ARMOR}{}", container["name"].text());
        let named = app_armor_profile(pod.annotations().get(&key)?.text());
        let is_said =
            !container["securityContext"]["appArmorProfile"].is_null() || shared.is_some() && named.as_ref() == shared;
        (!is_said).then(|| {
            format!(r#"{prefix}metadata.annotations[{key}]: deprecated since v1.30; use the "appArmorProfile" field instead"#)
        })
    };
    containers(&pod["spec"]).filter(|_| !pod.annotations().is_null()).filter_map(warning).collect()
}

/// The variables that repeat a name, unless they build on its earlier value.
fn hidden_variables(list: &Value) -> Vec<(usize, &str)> {
    let mut seen = HashSet::new();
    let hides = |(_, variable): &(usize, &Value)| {
        let (reference, value) = (format!("$({})", variable["name"].text()), variable["value"].text());
        value == reference || !value.contains(&reference)
    };
    let repeats = indexed(list).filter(|(_, variable)| !seen.insert(variable["name"].text()));
    repeats.filter(hides).map(|(index, variable)| (index, variable["name"].text())).collect()
}
