//! FlowSchema and PriorityLevelConfiguration.

use crdplane_object::release::Change;
use crdplane_object::{Value, names};

use crdplane_resource::Part;

use crate::builtin::restore;
use crate::check::{At, int};
use crate::rules::Rules;

pub const SCHEMA: Rules = Rules {
    prepare: |object, write| {
        if let Some(old) = write.old.filter(|_| write.part == Part::Status) {
            ["generateName", "deletionGracePeriodSeconds", "uid"]
                .iter()
                .for_each(|key| restore(object, old, &["metadata", key]));
        }
    },
    validate: schema,
    validate_part: |at, _, _| {
        let conditions = at.field("status.conditions");
        conditions.distinct("type", |kind| kind.duplicate());
        conditions.each().for_each(|condition| condition.require_all(&["type"]));
    },
    ..Rules::GUARDED
};

pub const LEVEL: Rules = Rules { validate: level, ..SCHEMA };

const VERBS: [&str; 9] = ["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];
const NEGATIVE: &str = "must be a non-negative integer";

/// Every cluster has these two of each kind, and they stay as the server made them.
fn keep_mandatory(at: &At<'_>, old: Option<&Value>) {
    let Some(old) = old.filter(|old| matches!(old.name(), "exempt" | "catch-all")) else { return };
    let (spec, mut rest) = (at.field("spec"), at["spec"].clone());
    let is_tunable = old["spec"]["type"] == "Exempt";
    if is_tunable {
        rest.set_or_remove("exempt", old["spec"].get("exempt"));
    }
    if rest != old["spec"] {
        let except = if is_tunable { " except the 'spec.exempt' field" } else { "" };
        spec.invalid(format!("spec of '{}'{except} must equal the fixed value", at.name()));
    }
}

fn schema(at: &At<'_>, old: Option<&Value>) {
    let (spec, precedence) = (at.field("spec"), at.field("spec.matchingPrecedence"));
    match precedence.int() {
        ..=0 => precedence.invalid("must be a positive value"),
        1 if at.name() != "exempt" => {
            precedence.invalid("only the schema named 'exempt' may have matchingPrecedence 1")
        }
        10_001.. => precedence.invalid("must not be greater than 10000"),
        _ => {}
    }
    spec.optional("distinguisherMethod").inspect(|method| method.field("type").one_of(&["ByNamespace", "ByUser"]));
    spec.require_because("priorityLevelConfiguration.name", "must reference a priority level")
        .inspect(|name| name.check(names::dns_subdomain));
    for rule in spec.field("rules").each() {
        rule.require_because("subjects", "subjects must contain at least one value");
        rule.field("subjects").each().for_each(|it| subject(&it));
        if rule["resourceRules"].is_null() && rule["nonResourceRules"].is_null() {
            rule.required("at least one of resourceRules and nonResourceRules has to be non-empty");
        }
        rule.field("resourceRules").each().for_each(|it| resource_rule(&it));
        for paths in rule.field("nonResourceRules").each() {
            verbs(&paths);
            let list = listed(
                &paths,
                "nonResourceURLs",
                "non-resource URLs",
                "nonResourceURLs must contain at least one value",
            );
            list.inspect(|list| list.each().for_each(|path| path.check(url_path)));
        }
    }
    keep_mandatory(at, old);
}

fn subject(at: &At<'_>) {
    const KINDS: [(&str, &str); 3] = [("Group", "group"), ("ServiceAccount", "serviceAccount"), ("User", "user")];
    if KINDS.iter().all(|(kind, _)| at.kind() != *kind) {
        return at.field("kind").unsupported(&KINDS.map(|(kind, _)| kind));
    }
    for (kind, key) in KINDS {
        if at.kind() != kind {
            at.forbid(&[key], &format!("{key} is forbidden when subject kind is not '{kind}'"));
            continue;
        }
        let Some(details) = at.require_because(key, &format!("{key} is required when subject kind is '{kind}'")) else {
            continue;
        };
        let name = details.require("name");
        if kind == "ServiceAccount" {
            name.filter(|name| **name != "*").inspect(|name| name.check(names::dns_subdomain));
            details
                .require_because("namespace", "must specify namespace for service account")
                .inspect(|name| name.check(names::dns_label));
        }
    }
}

/// The list under `key`, unless it is empty or has the wildcard, which must stand alone.
fn listed<'a>(rule: &'a At<'_>, key: &'a str, what: &str, if_empty: &str) -> Option<At<'a>> {
    let list = rule.require_because(key, if_empty)?;
    let has_wildcard = list.strings().any(|item| item == "*");
    if has_wildcard && list.items().len() > 1 {
        list.invalid(format!("if '*' is present, must not specify other {what}"));
    }
    (!has_wildcard).then_some(list)
}

fn verbs(rule: &At<'_>) {
    let list = listed(rule, "verbs", "verbs", "verbs must contain at least one value");
    list.filter(|list| !list.strings().all(|verb| VERBS.contains(&verb))).inspect(|list| list.unsupported(&VERBS));
}

fn resource_rule(rule: &At<'_>) {
    verbs(rule);
    listed(rule, "apiGroups", "api groups", "resource rules must supply at least one api group");
    listed(rule, "resources", "resources", "resource rules must supply at least one resource");
    if rule["clusterScope"].is_true() && rule["namespaces"].is_null() {
        return;
    }
    let if_empty = "resource rules that are not cluster scoped must supply at least one namespace";
    let Some(list) = listed(rule, "namespaces", "namespaces", if_empty) else { return };
    for name in list.each() {
        names::dns_label(name.text()).iter().for_each(|fault| {
            name.invalid(format!("each member of this list must be '*' or a DNS-1123 label; {fault}"))
        });
    }
}

fn url_path(path: &str) -> Vec<String> {
    let faults = [
        (path.is_empty(), "must not be empty"),
        (!path.starts_with('/'), "must start with slash"),
        (path.contains(' '), "must not contain white-space"),
        (path.contains("//"), "must not contain double slash"),
        (path.strip_suffix("/*").unwrap_or(path).contains('*'), "wildcard can only do suffix matching"),
    ];
    faults.iter().filter(|(applies, _)| *applies).take(1).map(|(_, fault)| (*fault).to_owned()).collect()
}

fn level(at: &At<'_>, old: Option<&Value>) {
    const INTERNAL: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";
    let (spec, kind) = (at.field("spec"), at.field("spec.type"));
    if at.annotations().get(INTERNAL).is_some() {
        at.field("metadata.annotations").forbidden(format!("annotation '{INTERNAL}' is forbidden"));
    }
    if (at.name() == "exempt") != (*kind == "Exempt") {
        kind.invalid("must be 'Exempt' if and only if `name` is 'exempt'");
    }
    match kind.text() {
        "Exempt" => {
            spec.forbid(&["limited"], "must be nil if the type is not Limited");
            shares(&spec.field("exempt"));
        }
        "Limited" => {
            spec.forbid(&["exempt"], "must be nil if the type is Limited");
            spec.require_because("limited", "must not be empty when type is Limited").inspect(limited);
        }
        other => {
            match other.is_empty() && at.has(Change::RequiredBeforeChoice) {
                true => kind.required(""),
                false => kind.unsupported(&["Exempt", "Limited"]),
            }
            spec.forbid(if at.has(Change::DeclarativeValidation) { &["exempt", "limited"] } else { &[] }, "");
        }
    }
    let response = spec.field("limited.limitResponse");
    let is_judged = *kind == "Limited" && response["type"] == "Reject";
    if at.has(Change::DeclarativeValidation) && response["type"] != "Queue" && !is_judged {
        response.forbid(&["queuing"], "");
    }
    if at.has(Change::DeclarativeValidation) && *kind != "Limited" && !response.is_null() {
        response.require_all(if response["type"] == "Queue" { &["queuing"] } else { &["type"] });
    }
    keep_mandatory(at, old);
}

fn shares(at: &At<'_>) {
    at.field("nominalConcurrencyShares").at_least(0, NEGATIVE);
    if !(0..=100).contains(&int(&at["lendablePercent"])) {
        at.field("lendablePercent").invalid("must be between 0 and 100, inclusive");
    }
}

fn limited(at: &At<'_>) {
    shares(at);
    at.field("borrowingLimitPercent").at_least(0, &format!("if specified, {NEGATIVE}"));
    let response = at.field("limitResponse");
    match response["type"].text() {
        "Reject" => response.forbid(&["queuing"], "must be nil if limited.limitResponse.type is not Limited"),
        "Queue" => {
            _ = response
                .require_because("queuing", "must not be empty if limited.limitResponse.type is Limited")
                .inspect(queuing)
        }
        "" if response.has(Change::RequiredBeforeChoice) => response.field("type").required(""),
        _ => response.field("type").unsupported(&["Queue", "Reject"]),
    }
}

fn queuing(at: &At<'_>) {
    ["queueLengthLimit", "queues", "handSize"].iter().for_each(|key| at.field(key).at_least(1, "must be positive"));
    let (queues, hand) = (int(&at["queues"]), at.field("handSize"));
    if queues > 10_000_000 {
        at.field("queues").invalid("must not be greater than 10000000");
    }
    // A hand is dealt from one hash, of which 60 bits are used.
    match hand.int() {
        ..=0 => {}
        size if size > queues => hand.invalid(format!("should not be greater than queues ({queues})")),
        size if (queues as f64).log2() * size as f64 > 60.0 => hand.invalid(format!(
            "required entropy bits of deckSize {queues} and handSize {size} should not be greater than 60"
        )),
        _ => {}
    }
}
