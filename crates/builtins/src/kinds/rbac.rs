//! Roles and their bindings. Who may write them is the server's to judge.

use crdplane_object::names::{self, NameRule};
use crdplane_object::release::Change;
use crdplane_object::selector::LabelSelector;
use crdplane_object::{Value, go};

use crate::check::At;
use crate::rules::Rules;

const GROUP: &str = "rbac.authorization.k8s.io";

pub const ROLE: Rules = Rules { name: NameRule::PathSegment, validate: role, ..Rules::PLAIN };
pub const BINDING: Rules = Rules { name: NameRule::PathSegment, validate: binding, ..Rules::PLAIN };

fn role(role: &At<'_>, _: Option<&Value>) {
    for rule in role.field("rules").each() {
        rule.require_because("verbs", "verbs must contain at least one value");
        let Some(paths) = rule.filled("nonResourceURLs") else {
            rule.require_because("apiGroups", "resource rules must supply at least one api group");
            rule.require_because("resources", "resource rules must supply at least one resource");
            continue;
        };
        if role.kind() == "Role" {
            paths.invalid("namespaced rules cannot apply to non-resource URLs");
        }
        if ["apiGroups", "resources", "resourceNames"].iter().any(|key| rule.filled(key).is_some()) {
            paths.invalid("rules cannot apply to both regular resources and non-resource URLs");
        }
    }
    if let Some(aggregation) = role.optional("aggregationRule") {
        let detail = "at least one clusterRoleSelector required if aggregationRule is non-nil";
        if let Some(selectors) = aggregation.require_because("clusterRoleSelectors", detail) {
            for selector in selectors.each() {
                selector.label_selector();
                if LabelSelector::from_value(&selector).is_err() {
                    selector.invalid_as(Value::Null, "invalid label selector.");
                }
            }
        }
    }
}

fn binding(binding: &At<'_>, old: Option<&Value>) {
    let is_namespaced = binding.kind() == "RoleBinding";
    let role = binding.field("roleRef");
    role.field("apiGroup").one_of(&[GROUP]);
    role.field("kind").one_of(if is_namespaced { &["Role", "ClusterRole"] } else { &["ClusterRole"] });
    role.require("name").inspect(|name| name.check(names::path_segment));
    for subject in binding.field("subjects").each() {
        let name = subject.require("name");
        match subject.kind() {
            "ServiceAccount" => {
                name.inspect(|name| name.check(names::dns_subdomain));
                subject.field("apiGroup").one_of(&[""]);
                if !is_namespaced {
                    subject.require("namespace");
                }
            }
            "User" | "Group" => subject.field("apiGroup").one_of(&[GROUP]),
            _ => subject.field("kind").unsupported(&["ServiceAccount", "User", "Group"]),
        }
    }
    if old.is_some_and(|old| old["roleRef"] != *role.value) {
        let [group, kind, name] = ["apiGroup", "kind", "name"].map(|key| go::marshal(&role[key].text().into()));
        let detail =
            if role.has(Change::ImmutableFieldsNamed) { "field is immutable" } else { "cannot change roleRef" };
        role.invalid_printed(format!(r#"{{"APIGroup":{group},"Kind":{kind},"Name":{name}}}"#), detail);
    }
}
