//! The pod spec, which pods and all workloads share.

pub mod annotations;
pub mod container;
mod environment;
mod host;
mod overlaps;
mod probes;
mod projections;
pub mod resources;
mod restarts;
pub mod scheduling;
mod security;
pub mod vendors;
pub mod volumes;
pub mod warnings;
mod windows;

use std::collections::HashSet;

use crdplane_object::{FieldError, Path, Value, metadata, names};

use self::container::{Context, Role};
use crate::check::{At, int, without_indices};

pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    CONTAINER_LISTS.iter().flat_map(|list| spec[*list].items())
}

fn each_container(spec: &At<'_>, check: impl Fn(&At<'_>)) {
    for list in CONTAINER_LISTS {
        spec.field(list).each().for_each(|container| check(&container));
    }
}

pub fn claim_names(spec: &Value) -> HashSet<&str> {
    spec["resourceClaims"].items().iter().map(|claim| claim["name"].text()).filter(|name| !name.is_empty()).collect()
}

/// The places of a pod spec where even an empty list can be refused.
pub fn refuses_empty(path: &Path<'_>) -> bool {
    const REFUSED: [&str; 10] = [
        "securityContext.supplementalGroups",
        "spec.resources.claims",
        "volumeClaimTemplate.metadata.finalizers",
        "volumeClaimTemplate.metadata.ownerReferences",
        "ephemeralContainers.ports",
        "ephemeralContainers.resizePolicy",
        "ephemeralContainers.restartPolicyRules",
        "ephemeralContainers.resources.claims",
        "ephemeralContainers.resources.limits",
        "ephemeralContainers.resources.requests",
    ];
    let fields = without_indices(&path.to_string());
    REFUSED.iter().any(|end| fields.ends_with(end))
}

pub fn template(at: &At<'_>) {
    at.field("labels").holding(at.value.labels()).labels();
    at.extend(metadata::annotations(at.annotations(), &at.path.field("annotations"), at.release()));
    annotations::check(&at.field("annotations").holding(at.value.annotations()), &at["spec"]);
    spec(&at.field("spec"), None);
    annotations::match_fields(at);
    if let Some(containers) = at.optional("spec.ephemeralContainers") {
        containers.forbidden("ephemeral containers not allowed in pod template");
    }
}

/// A template has no `pod`.
pub fn spec(at: &At<'_>, pod: Option<&Value>) {
    let volumes = volumes::list(&at.field("volumes"), pod);
    if pod.is_some_and(annotations::is_mirror) && !at["resourceClaims"].is_null() {
        at.push(FieldError::forbidden("[]", "static pods do not support resource claims"));
    } else {
        resource_claims(&at.field("resourceClaims"));
    }
    let (claims, never_restarts) = (claim_names(at), at["restartPolicy"] == "Never");
    let mut context = Context {
        volumes,
        claims,
        never_restarts,
        grace_seconds: int(&at["terminationGracePeriodSeconds"]),
        names: HashSet::new(),
    };
    at.require("containers");
    for (key, role) in
        [("containers", Role::Main), ("initContainers", Role::Init), ("ephemeralContainers", Role::Ephemeral)]
    {
        container::list(&at.field(key), role, &mut context);
    }
    resources::of_pod(at);
    host_network(at);
    at.field("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    at.field("dnsPolicy").one_of(&["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
    at.field("nodeSelector").labels();
    security::of_pod(at);
    host::sysctls(at);
    scheduling::affinity(&at.field("affinity"));
    dns(at);
    at.field("readinessGates").each().for_each(|gate| gate.field("conditionType").check(names::qualified_name));
    scheduling::gates(&at.field("schedulingGates"));
    scheduling::spread(&at.field("topologySpreadConstraints"));
    for key in ["serviceAccountName", "nodeName"] {
        at.optional(key).iter().for_each(|name| name.check(names::dns_subdomain));
    }
    at.optional("activeDeadlineSeconds").iter().for_each(|seconds| seconds.within(1..=i32::MAX.into()));
    for key in ["hostname", "subdomain"] {
        at.optional(key).iter().for_each(|name| name.check(names::dns_label));
    }
    host::name_override(at);
    environment::files(at);
    scheduling::tolerations(&at.field("tolerations"));
    for alias in at.field("hostAliases").each() {
        alias.field("ip").ip();
        alias.field("hostnames").each().for_each(|name| name.check(names::dns_subdomain));
    }
    for key in ["priorityClassName", "runtimeClassName"] {
        at.optional(key).iter().for_each(|name| name.check(names::dns_subdomain));
    }
    if at.optional("preemptionPolicy").is_some() {
        at.require("preemptionPolicy").inspect(|policy| policy.one_of(&["PreemptLowerPriority", "Never"]));
    }
    at.optional("overhead").inspect(resources::overhead);
    windows::host_processes(at);
    host::user_namespace(at);
    host::operating_system(at);
}

fn resource_claims(list: &At<'_>) {
    let mut seen = HashSet::new();
    for claim in list.each() {
        match claim.require("name") {
            Some(name) if !seen.insert(claim.value["name"].text()) => name.duplicate(),
            Some(name) => name.check(names::dns_label),
            None => {}
        }
        const SOURCES: &str = "`resourceClaimName` or `resourceClaimTemplateName`";
        match (claim.optional("resourceClaimName"), claim.optional("resourceClaimTemplateName")) {
            (Some(_), Some(_)) => claim.invalid(format!("at most one of {SOURCES} may be specified")),
            (None, None) => claim.invalid("must specify one of: `resourceClaimName`, `resourceClaimTemplateName`"),
            _ => {}
        }
        ["resourceClaimName", "resourceClaimTemplateName"]
            .iter()
            .for_each(|key| claim.optional_name(key, names::dns_subdomain));
    }
}

fn host_network(spec: &At<'_>) {
    for container in spec.field("containers").each().filter(|_| spec["hostNetwork"].is_true()) {
        for port in container.field("ports").each() {
            if let Some(host_port) = port.optional("hostPort").filter(|number| **number != port["containerPort"]) {
                host_port.invalid("must match `containerPort` when `hostNetwork` is true");
            }
        }
    }
}

fn dns(spec: &At<'_>) {
    let config = spec.field("dnsConfig");
    let (servers, searches) = (config.field("nameservers"), config.field("searches"));
    if spec["dnsPolicy"] == "None" && config.is_null() {
        config.required("must provide `dnsConfig` when `dnsPolicy` is None");
    } else if spec["dnsPolicy"] == "None" && servers.is_null() {
        return servers.required("must provide at least one DNS nameserver when `dnsPolicy` is None");
    }
    if servers.items().len() > 3 {
        servers.invalid("must not have more than 3 nameservers");
    }
    for server in servers.each() {
        server.ip();
    }
    if searches.items().len() > 32 {
        searches.invalid("must not have more than 32 search paths");
    }
    if searches.strings().map(|search| search.len() + 1).sum::<usize>() > 2049 {
        searches.invalid("must not have more than 2048 characters (including spaces) in the search list");
    }
    for search in searches.each().filter(|search| **search != ".") {
        search
            .check_text(search.text().strip_suffix('.').unwrap_or(search.text()), names::dns_subdomain_with_underscore);
    }
    for option in config.field("options").each().filter(|option| option["name"].is_null()) {
        option.required("must not be empty");
    }
}
