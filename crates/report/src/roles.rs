//! Compares requests with roles, and writes the smallest role that would have served them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crdplane_cluster::access::Action;
use crdplane_cluster::access::rbac::{GROUP, Rule};
use crdplane_object::text::Plain;
use crdplane_object::{Str, Value, split_api_version, value, yaml};
use crdplane_store::Key;

use crate::clients::{Clients, Need, Usage};
use crate::finding::{Check, Finding, Findings};

#[derive(Debug, thiserror::Error)]
#[error("it holds no Role or ClusterRole")]
pub struct NoRoles;

/// The roles that an operator is meant to run with. Their namespaces are left to the installation, and so not checked.
pub struct Roles(Vec<(String, Vec<Rule>)>);

/// Everybody may ask about themselves.
fn is_granted_to_all(need: &Need) -> bool {
    need.resource.starts_with("selfsubject")
}

fn allows(rule: &Rule, need: &Need, name: &str) -> bool {
    let Need { group, resource, subresource, verb } = need;
    rule.allows(&Action { verb, group, resource, subresource, name, ..Action::default() })
}

impl Roles {
    /// If there are bindings, only the roles that they name count: a project also ships roles for its users.
    pub fn among<'a>(manifests: impl Iterator<Item = &'a Value>) -> Result<Self, NoRoles> {
        let manifests: Vec<_> = manifests.filter(|it| split_api_version(it.api_version()).0 == GROUP).collect();
        let (bindings, roles): (Vec<&Value>, Vec<_>) =
            manifests.into_iter().partition(|it| it.kind().ends_with("Binding"));
        let is_bound = |role: &&Value| {
            bindings.iter().any(|it| it["roleRef"]["kind"] == role.kind() && it["roleRef"]["name"] == role.name())
        };
        let has_bound = roles.iter().any(is_bound);
        let roles = roles.iter().filter(|role| !has_bound || is_bound(role));
        let roles: Vec<_> =
            roles.map(|role| (format!("{} {}", role.kind(), role.name()), Rule::all_of(role))).collect();
        if roles.is_empty() { Err(NoRoles) } else { Ok(Self(roles)) }
    }

    pub(crate) fn compare(&self, clients: &Clients, findings: &mut Findings) {
        let needs = || clients.operators().flat_map(|(client, requests)| requests.iter().map(move |it| (client, it)));
        for (client, (need, Usage { count, objects })) in needs().filter(|(_, (need, _))| !is_granted_to_all(need)) {
            let is_allowed =
                |name: &str| self.0.iter().flat_map(|(_, rules)| rules).any(|rule| allows(rule, need, name));
            if let Some((namespace, name)) = objects.iter().find(|(_, name)| !is_allowed(name)) {
                let example = Key::new(need.type_name(), namespace.clone(), name.clone());
                let message = format!("needs {} on {}, which the roles do not allow", need.verb, need.type_name());
                findings.add(Finding { count: *count, ..Finding::new(Check::MissingVerb, client, &example, message) });
            }
        }
        let is_needed = |right: &Rule| {
            needs().any(|(_, (need, usage))| usage.objects.iter().any(|(_, name)| allows(right, need, name)))
        };
        for (role, rules) in &self.0 {
            for (rule, group, resource) in rules.iter().flat_map(types_of) {
                let one = |verb: &Str| Rule {
                    groups: vec![group.clone()],
                    resources: vec![resource.clone()],
                    verbs: vec![verb.clone()],
                    ..rule.clone()
                };
                let unused: Vec<_> = rule.verbs.iter().filter(|verb| !is_needed(&one(verb))).map(Str::as_str).collect();
                if !unused.is_empty() {
                    let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
                    let right = Need {
                        group: group.clone(),
                        resource: resource.into(),
                        subresource: subresource.into(),
                        verb: Str::default(),
                    };
                    let message = format!(
                        "{role} allows {} on {}, which no request needed",
                        unused.join(", "),
                        right.type_name()
                    );
                    let client = clients
                        .operators()
                        .next()
                        .filter(|_| clients.operators().count() == 1)
                        .map(|(it, _)| it.clone());
                    findings.add(Finding {
                        check: Check::UnusedVerb,
                        client,
                        message,
                        count: 1,
                        example: None,
                        detail: String::new(),
                    });
                }
            }
        }
    }
}

fn types_of(rule: &Rule) -> impl Iterator<Item = (&Rule, &Str, &Str)> {
    rule.groups.iter().flat_map(move |group| rule.resources.iter().map(move |resource| (rule, group, resource)))
}

/// A ClusterRole as YAML, below Kubebuilder's markers for it.
pub(crate) fn smallest(clients: &Clients) -> String {
    let mut verbs = BTreeMap::<_, BTreeSet<_>>::new();
    for need in clients.operators().flat_map(|(_, requests)| requests.keys()).filter(|need| !is_granted_to_all(need)) {
        verbs.entry((&need.group, need.resource_path())).or_default().insert(need.verb.as_str());
    }
    let (mut text, mut rules) = (String::new(), Vec::new());
    for ((group, resource), verbs) in verbs {
        let (verbs, named) = (Vec::from_iter(verbs), if group.is_empty() { "core" } else { group });
        let marker = format!("+kubebuilder:rbac:groups={named},resources={resource},verbs={}", verbs.join(";"));
        let _ = writeln!(text, "# // {}", Plain(marker));
        rules.push(value!({"apiGroups": [group], "resources": [resource], "verbs": verbs}));
    }
    let role = value!({"apiVersion": format!("{GROUP}/v1"), "kind": "ClusterRole", "metadata": {"name": "operator"}, "rules": rules});
    text + &yaml::to_string(&role)
}
