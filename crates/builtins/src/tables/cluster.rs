//! Networking, access, storage and the other groups.

use crdplane_object::{Qualified, Value, time};

use super::text::*;
use super::{Table, table};
use crate::check::follow;

pub fn of(kind: &str) -> Option<Table> {
    networking(kind).or_else(|| access(kind)).or_else(|| storage(kind)).or_else(|| machinery(kind))
}

pub const MARKED_INGRESS_CLASS: Table = table!("Name|Controller|Parameters|Age", |o| [
    format!("{}{}", o.name(), default_mark(o, &["ingressclass.kubernetes.io"])),
    text(o, "spec.controller"),
    class_parameters(o),
    age(o),
]);

fn class_parameters(o: &Value) -> String {
    o["spec"].get("parameters").map_or_else(
        || NONE.to_owned(),
        |target| format!("{}/{}", Qualified::new(text(target, "apiGroup"), target.kind()), text(target, "name")),
    )
}

fn networking(kind: &str) -> Option<Table> {
    Some(match kind {
        "EndpointSlice" => table!("Name|AddressType|Ports|Endpoints|Age", |o| [
            o.name(),
            text(o, "addressType"),
            or(abridged(o["ports"].items().iter().map(|port| shown(port, "port", text(port, "name")))), UNSET),
            or(abridged(o["endpoints"].items().iter().flat_map(|endpoint| endpoint["addresses"].strings())), UNSET),
            age(o),
        ]),
        "Ingress" => table!("Name|Class|Hosts|Address|Ports|Age", |o| [
            o.name(),
            shown(o, "spec.ingressClassName", NONE),
            or(hosts(&o["spec"]["rules"]), "*"),
            balancer_addresses(o).join(","),
            if o["spec"]["tls"].is_null() { "80" } else { "80, 443" },
            age(o),
        ]),
        "IngressClass" => table!("Name|Controller|Parameters|Age", |o| [
            o.name(),
            text(o, "spec.controller"),
            class_parameters(o),
            age(o)
        ]),
        "IPAddress" => table!("Name|ParentRef", |o| [o.name(), parent(&o["spec"]["parentRef"])]),
        "NetworkPolicy" => table!("Name|Pod-Selector|Age", |o| [o.name(), selector(&o["spec"]["podSelector"]), age(o)]),
        "ServiceCIDR" => table!("Name|CIDRs|Age", |o| [o.name(), join(o["spec"]["cidrs"].strings(), ","), age(o)]),
        _ => return None,
    })
}

fn access(kind: &str) -> Option<Table> {
    Some(match kind {
        "RoleBinding" | "ClusterRoleBinding" => table!("Name|Role|Age|Users*|Groups*|ServiceAccounts*", |o| [
            o.name(),
            join([text(o, "roleRef.kind"), text(o, "roleRef.name")], "/"),
            age(o),
            subjects(o, "User"),
            subjects(o, "Group"),
            subjects(o, "ServiceAccount"),
        ]),
        "CertificateSigningRequest" => table!("Name|Age|SignerName|Requestor|RequestedDuration|Condition", |o| [
            o.name(),
            age(o),
            or(text(o, "spec.signerName"), NONE),
            text(o, "spec.username"),
            o["spec"]["expirationSeconds"].as_i64().map_or_else(|| NONE.to_owned(), time::short_duration),
            approval(o),
        ]),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            table!("Name|Webhooks:integer|Age", |o| [o.name(), count(o, "webhooks"), age(o)])
        }
        "ValidatingAdmissionPolicy" => table!("Name|Validations:integer|ParamKind|Age", |o| [
            o.name(),
            count(o, "spec.validations"),
            o["spec"].get("paramKind").map_or_else(|| UNSET.to_owned(), |of| join([of.api_version(), of.kind()], "/")),
            age(o),
        ]),
        "MutatingAdmissionPolicy" => table!("Name|Mutations:integer|ParamKind|Age", |o| [
            o.name(),
            count(o, "spec.mutations"),
            o["spec"].get("paramKind").map_or_else(|| UNSET.to_owned(), |of| join([of.api_version(), of.kind()], "/")),
            age(o),
        ]),
        "ClusterTrustBundle" => table!("Name|SignerName", |o| [o.name(), or(text(o, "spec.signerName"), NONE)]),
        "PodCertificateRequest" => {
            table!("Name|PodName|ServiceAccountName|NodeName|SignerName|State|UnverifiedUserAnnotations", |o| [
                o.name(),
                text(o, "spec.podName"),
                text(o, "spec.serviceAccountName"),
                text(o, "spec.nodeName"),
                text(o, "spec.signerName"),
                last_true(o).unwrap_or("Pending"),
                or(
                    join(
                        o["spec"]["unverifiedUserAnnotations"]
                            .entries()
                            .map(|(key, it)| format!("{key}={}", it.text())),
                        ","
                    ),
                    NONE
                ),
            ])
        }
        "StorageVersionMigration" => table!("Name|Resource|Status", |o| [
            o.name(),
            crdplane_object::Qualified::new(text(o, "spec.resource.group"), text(o, "spec.resource.resource"))
                .to_string(),
            last_true(o).unwrap_or("Unknown"),
        ]),
        "DeviceTaintRule" => table!("Name|Key|Value|Effect|TimeAdded|Age", |o| [
            o.name(),
            text(o, "spec.taint.key"),
            text(o, "spec.taint.value"),
            text(o, "spec.taint.effect"),
            age(&crdplane_object::value!({"metadata": {"creationTimestamp": &o["spec"]["taint"]["timeAdded"]}})),
            age(o),
        ]),
        "ValidatingAdmissionPolicyBinding" | "MutatingAdmissionPolicyBinding" => {
            table!("Name|PolicyName|ParamRef|Age", |o| [
                o.name(),
                text(o, "spec.policyName"),
                parameters(&o["spec"]["paramRef"]),
                age(o),
            ])
        }
        _ => return None,
    })
}

fn storage(kind: &str) -> Option<Table> {
    Some(match kind {
        "StorageClass" => table!("Name|Provisioner|ReclaimPolicy|VolumeBindingMode|AllowVolumeExpansion|Age", |o| [
            format!(
                "{}{}",
                o.name(),
                default_mark(o, &["storageclass.kubernetes.io", "storageclass.beta.kubernetes.io"])
            ),
            text(o, "provisioner"),
            text(o, "reclaimPolicy"),
            text(o, "volumeBindingMode"),
            o["allowVolumeExpansion"].is_true(),
            age(o),
        ]),
        "CSIDriver" => table!(
            "Name|AttachRequired:boolean|PodInfoOnMount:boolean|StorageCapacity:boolean|TokenRequests|\
             RequiresRepublish:boolean|Modes|Age",
            |o| [
                o.name(),
                follow(o, "spec.attachRequired"),
                follow(o, "spec.podInfoOnMount"),
                follow(o, "spec.storageCapacity"),
                o["spec"]
                    .get("tokenRequests")
                    .map_or_else(|| UNSET.to_owned(), |all| join(pluck(all, "audience"), ",")),
                follow(o, "spec.requiresRepublish"),
                join(o["spec"]["volumeLifecycleModes"].strings(), ","),
                age(o),
            ]
        ),
        "CSINode" => table!("Name|Drivers:integer|Age", |o| [o.name(), count(o, "spec.drivers"), age(o)]),
        "VolumeAttachment" => table!("Name|Attacher|PV|Node|Attached:boolean|Age", |o| [
            o.name(),
            text(o, "spec.attacher"),
            text(o, "spec.source.persistentVolumeName"),
            text(o, "spec.nodeName"),
            o["status"]["attached"].is_true(),
            age(o),
        ]),
        "VolumeAttributesClass" => table!("Name|DriverName|Age", |o| [o.name(), text(o, "driverName"), age(o)]),
        _ => return None,
    })
}

fn machinery(kind: &str) -> Option<Table> {
    Some(match kind {
        "APIService" => table!("Name|Service|Available|Age", |o| [
            o.name(),
            o["spec"]
                .get("service")
                .map_or_else(|| "Local".to_owned(), |s| join([text(s, "namespace"), text(s, "name")], "/")),
            availability(o),
            age(o),
        ]),
        "Lease" => table!("Name|Holder|Age", |o| [o.name(), text(o, "spec.holderIdentity"), age(o)]),
        "RuntimeClass" => table!("Name|Handler|Age", |o| [o.name(), text(o, "handler"), age(o)]),
        "PriorityClass" => table!("Name|Value:integer|Global-Default:boolean|Age|PreemptionPolicy", |o| [
            o.name(),
            number(o, "value"),
            o["globalDefault"].is_true(),
            age(o),
            text(o, "preemptionPolicy"),
        ]),
        "ResourceClaim" => table!("Name|State|Age", |o| [o.name(), claim_state(o), age(o)]),
        "ResourceSlice" => table!("Name|Node|Driver|Pool|Age", |o| [
            o.name(),
            text(o, "spec.nodeName"),
            text(o, "spec.driver"),
            text(o, "spec.pool.name"),
            age(o),
        ]),
        "FlowSchema" => table!("Name|PriorityLevel|MatchingPrecedence|DistinguisherMethod|Age|MissingPL", |o| [
            o.name(),
            text(o, "spec.priorityLevelConfiguration.name"),
            number(o, "spec.matchingPrecedence"),
            shown(o, "spec.distinguisherMethod.type", NONE),
            age(o),
            o.condition("Dangling").map_or("?", |condition| condition["status"].text()),
        ]),
        "PriorityLevelConfiguration" => {
            table!("Name|Type|NominalConcurrencyShares|Queues|HandSize|QueueLengthLimit|Age", |o| [
                o.name(),
                text(o, "spec.type"),
                limit(o, "nominalConcurrencyShares"),
                limit(o, "limitResponse.queuing.queues"),
                limit(o, "limitResponse.queuing.handSize"),
                limit(o, "limitResponse.queuing.queueLengthLimit"),
                age(o),
            ])
        }
        _ => return None,
    })
}

fn default_mark(class: &Value, domains: &[&str]) -> &'static str {
    let is_default = domains.iter().any(|domain| class.annotations()[&*format!("{domain}/is-default-class")] == "true");
    if is_default { " (default)" } else { "" }
}

fn parent(parent: &Value) -> String {
    let resource = Qualified::new(text(parent, "group"), text(parent, "resource")).to_string().to_lowercase();
    let steps = [&*resource, text(parent, "namespace"), text(parent, "name")];
    or(join(steps.into_iter().filter(|step| !step.is_empty()), "/"), NONE)
}

fn subjects(binding: &Value, kind: &str) -> String {
    let name = |subject: &Value| match kind {
        "ServiceAccount" => join([text(subject, "namespace"), text(subject, "name")], "/"),
        _ => text(subject, "name").to_owned(),
    };
    join(binding["subjects"].items().iter().filter(|subject| subject.kind() == kind).map(name), ", ")
}

fn last_true(object: &Value) -> Option<&str> {
    object["status"]["conditions"].items().iter().rfind(|it| it["status"] == "True").map(|it| it["type"].text())
}

fn approval(request: &Value) -> String {
    let verdict = ["Denied", "Approved"].into_iter().find(|verdict| request.condition(verdict).is_some());
    let failed = request.condition("Failed").map(|_| "Failed");
    let issued = request["status"].get("certificate").map(|_| "Issued");
    join([verdict.or(Some("Pending")), failed, issued].into_iter().flatten(), ",")
}

fn parameters(reference: &Value) -> String {
    match (text(reference, "name"), reference.get("selector")) {
        ("", Some(labels)) => selector(labels),
        ("", None) => UNSET.to_owned(),
        (name, _) => format!("{}/{name}", or(text(reference, "namespace"), "*")),
    }
}

fn availability(service: &Value) -> String {
    let Some(condition) = service.condition("Available") else { return "Unknown".to_owned() };
    match (text(condition, "status"), text(condition, "reason")) {
        (status @ "True", _) | (status, "") => status.to_owned(),
        (status, reason) => format!("{status} ({reason})"),
    }
}

fn claim_state(claim: &Value) -> String {
    let has = |key: &str| !claim["status"][key].is_null();
    let states = [("deleted", claim.is_deleting()), ("allocated", has("allocation")), ("reserved", has("reservedFor"))];
    or(join(states.into_iter().filter(|(_, holds)| *holds).map(|(state, _)| state), ","), "pending")
}

fn limit(level: &Value, keys: &str) -> Value {
    Some(follow(&level["spec"]["limited"], keys)).filter(|value| !value.is_null()).map_or(NONE.into(), Value::clone)
}

/// The first three. Rules without a host count among the rest.
fn hosts(rules: &Value) -> String {
    let named: Vec<_> = pluck(rules, "host").enumerate().filter(|(_, host)| !host.is_empty()).take(3).collect();
    let (first, count) = (join(named.iter().map(|(_, host)| *host), ","), rules.items().len());
    if named.get(2).is_some_and(|(index, _)| index + 1 < count) {
        format!("{first} + {} more...", count - 3)
    } else {
        first
    }
}
