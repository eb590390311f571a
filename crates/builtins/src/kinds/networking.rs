//! Ingress, IngressClass and NetworkPolicy.

use crdplane_object::ip::Network;
use crdplane_object::release::Change;
use crdplane_object::{Gate, Value, names};

use crate::address;
use crate::check::At;
use crate::rules::{Rules, Warnings};

const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

pub const INGRESS: Rules = Rules {
    validate: ingress,
    validate_part: |at, _, _| at.field("status.loadBalancer.ingress").each().for_each(|it| balancer_ingress(&it)),
    warn_of_status: warn_of_balancer,
    warn: |ingress, old, warnings| {
        if old.is_none()
            && ingress.annotations().get(CLASS_ANNOTATION).is_some()
            && ingress["spec"]["ingressClassName"].is_null()
        {
            warnings.push(format!(
                "annotation {CLASS_ANNOTATION:?} is deprecated, please use 'spec.ingressClassName' instead"
            ));
        }
    },
    ..Rules::COUNTED
};

pub const INGRESS_CLASS: Rules = Rules {
    validate: |at, old| {
        let controller = at.field("spec.controller");
        controller.max_bytes(250);
        at.extend(names::domain_prefixed_path(&controller.path, controller.text()));
        at.optional("spec.parameters").iter().for_each(parameters);
        old.into_iter().for_each(|old| at.immutable("spec.controller", old));
    },
    ..Rules::COUNTED
};

pub const NETWORK_POLICY: Rules = Rules {
    spares_empty: |path| path.to_string().starts_with("spec"),
    counts_empty: true,
    validate: |at, _| policy(&at.field("spec")),
    warn: warn_of_ranges,
    ..Rules::COUNTED
};

/// An address of a load balancer, in the status of an Ingress or a Service.
pub fn balancer_ingress(at: &At<'_>) {
    if let Some(ip) = at.optional("ip") {
        ip.ip();
    }
    if let Some(host) = at.optional("hostname") {
        host.check(names::dns_subdomain);
        if address::parse(host.text()).is_some() {
            host.invalid("must be a DNS name, not an IP address");
        }
    }
}

pub fn warn_of_balancer(object: &Value, warnings: &mut Warnings) {
    let entries = object["status"]["loadBalancer"]["ingress"].items().iter().enumerate();
    warnings.extend(entries.filter_map(|(index, it)| {
        address::warn_of_ip(format_args!("status.loadBalancer.ingress[{index}]"), it["ip"].text())
    }));
}

fn reference(at: &At<'_>) {
    at.optional("apiGroup").iter().for_each(|group| group.check(names::dns_subdomain));
    ["kind", "name"].iter().filter_map(|key| at.require(key)).for_each(|name| name.check(names::path_segment));
}

fn parameters(at: &At<'_>) {
    reference(at);
    at.field("scope").one_of(&["Cluster", "Namespace"]);
    match (at["scope"].text(), at.field("namespace")) {
        ("Namespace", name) if name.is_null() => name.required("`parameters.scope` is set to 'Namespace'"),
        ("Namespace", name) => name.check(names::dns_label),
        ("Cluster", name) if !name.is_null() => name.forbidden("`parameters.scope` is set to 'Cluster'"),
        _ => {}
    }
}

fn warn_of_ranges(policy: &Value, _: Option<&Value>, warnings: &mut Warnings) {
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for (index, rule) in policy["spec"][direction].items().iter().enumerate() {
            for (position, peer) in rule[peers].items().iter().enumerate() {
                let (path, block) =
                    (format!("spec.{direction}[{index}].{peers}[{position}].ipBlock"), &peer["ipBlock"]);
                warnings.extend(address::warn_of_cidr(format_args!("{path}.cidr"), block["cidr"].text()));
                for (index, range) in block["except"].strings().enumerate() {
                    warnings.extend(address::warn_of_cidr(format_args!("{path}.except[{index}]"), range));
                }
            }
        }
    }
}

fn ingress(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    if spec["rules"].is_null() && spec["defaultBackend"].is_null() {
        spec.invalid_as(Value::Null, "either `defaultBackend` or `rules` must be specified");
    }
    spec.optional("defaultBackend").iter().for_each(backend);
    for rule in spec.field("rules").each() {
        if let Some(name) = rule.optional("host") {
            if address::parse(name.text()).is_some() {
                name.invalid("must be a DNS name, not an IP address");
            }
            host(&name);
        }
        if let Some(http) = rule.optional("http") {
            http.require("paths");
            http.field("paths").each().for_each(|path| route(&path));
        }
    }
    for tls in spec.field("tls").each() {
        tls.field("hosts").each().for_each(|name| host(&name));
        tls.optional("secretName").iter().for_each(|name| name.check(names::dns_subdomain));
    }
    let Some(class) = spec.optional("ingressClassName") else { return };
    class.check(names::dns_subdomain);
    if let Some(annotated) = at.annotations().get(CLASS_ANNOTATION).filter(|name| old.is_none() && *name != class.value)
    {
        let detail = "must match `ingressClassName` when both are specified";
        at.field("annotations").field(CLASS_ANNOTATION).invalid_as(annotated, detail);
    }
}

fn host(at: &At<'_>) {
    at.check(if at.text().contains('*') { names::wildcard_dns_subdomain } else { names::dns_subdomain });
}

fn route(at: &At<'_>) {
    let Some(kind) = at.optional("pathType") else {
        return at.field("pathType").required("pathType must be specified");
    };
    let path = at.field("path");
    let is_literal = matches!(kind.text(), "Exact" | "Prefix");
    kind.one_of(&["Exact", "ImplementationSpecific", "Prefix"]);
    if !path.text().starts_with('/') && (is_literal || !path.is_empty() && *kind == "ImplementationSpecific") {
        path.invalid("must be an absolute path");
    }
    if is_literal {
        let inside = ["//", "/./", "/../", "%2f", "%2F"].into_iter().filter(|part| path.text().contains(part));
        inside.for_each(|part| path.invalid(format!("must not contain '{part}'")));
        let behind = ["/..", "/."].into_iter().filter(|part| path.text().ends_with(part));
        behind.for_each(|part| path.invalid(format!("cannot end with '{part}'")));
    }
    backend(&at.field("backend"));
}

fn backend(at: &At<'_>) {
    match (at.optional("service"), at.optional("resource")) {
        (Some(_), Some(_)) => at.invalid_as("", "cannot set both resource and service backends"),
        (None, None) => at.invalid_as("", "resource or service backend is required"),
        (None, Some(resource)) => reference(&resource),
        (Some(service), None) => {
            service.require("name").iter().for_each(|name| {
                name.check(if name.has(Gate::RelaxedServiceNameValidation) {
                    names::dns_label
                } else {
                    names::dns_1035_label
                });
            });
            match (service.optional("port.name"), service.optional("port.number")) {
                (Some(_), Some(_)) => at.invalid_as("", "cannot set both port name & port number"),
                (None, None) => at.required("port name or number is required"),
                (Some(port), None) | (None, Some(port)) => port.port_or_name(),
            }
        }
    }
}

fn policy(spec: &At<'_>) {
    spec.field("podSelector").label_selector();
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.field(direction).each() {
            rule.field("ports").each().for_each(|port| policy_port(&port));
            rule.field(peers).each().for_each(|at| peer(&at));
        }
    }
    let types = spec.field("policyTypes");
    if types.items().len() > 2 {
        return types.invalid("may not specify more than two policyTypes");
    }
    types.each().for_each(|kind| kind.one_of(&["Ingress", "Egress"]));
}

fn policy_port(at: &At<'_>) {
    at.field("protocol").one_of(&["TCP", "UDP", "SCTP"]);
    let port = at.optional("port");
    port.iter().for_each(At::port_or_name);
    let Some(end) = at.optional("endPort") else { return };
    match port.map(|port| port.as_i64()) {
        None => end.invalid("may not be specified when `port` is not specified"),
        Some(None) => end.invalid("may not be specified when `port` is non-numeric"),
        Some(Some(start)) => {
            if end.int() < start {
                let shown = if end.has(Change::SmallCorrections) { end.int() } else { start };
                end.invalid_as(shown, "must be greater than or equal to `port`");
            }
            end.port();
        }
    }
}

fn peer(at: &At<'_>) {
    at.field("podSelector").label_selector();
    at.field("namespaceSelector").label_selector();
    // A range that is refused for its spelling is still compared.
    let read = |range: &At<'_>| range.cidr().or_else(|| Network::parse_lax(range.text()));
    if let Some(block) = at.optional("ipBlock")
        && let Some(whole) = block.require("cidr").and_then(|cidr| read(&cidr))
    {
        for exception in block.field("except").each() {
            if read(&exception)
                .is_some_and(|part| !whole.contains(part.masked().address()) || part.prefix() <= whole.prefix())
            {
                exception.invalid("must be a strict subset of `cidr`");
            }
        }
    }
    match at.entries().count() {
        0 => at.required("must specify a peer"),
        2.. if !at["ipBlock"].is_null() => at.forbidden("may not specify both ipBlock and another peer"),
        _ => {}
    }
}
