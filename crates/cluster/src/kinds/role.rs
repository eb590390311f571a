//! Nobody grants a right that they do not hold, unless they may `escalate` or `bind`.

use std::collections::{BTreeMap, BTreeSet};

use crdplane_object::{ApiError, Qualified, Str, Value, go};

use crate::access::rbac::{BINDINGS, GROUP, ROLES, RoleRef, Rule};
use crate::access::{Action, User};
use crate::call::Call;
use crate::hook::Hook;

/// A role's rules multiply out into single rights, and checking more than this many would take too long.
const MAX_RIGHTS: usize = 1_000_000;

pub struct Escalation;

impl Hook for Escalation {
    fn resources(&self) -> &'static [&'static str] {
        &[ROLES[0], ROLES[1], BINDINGS[0], BINDINGS[1]]
    }

    fn authorize(&self, call: &Call<'_>, object: &Value, old: Option<&Value>) -> Result<(), ApiError> {
        if old.is_some_and(|old| differs_only_in_deletion(object, old)) { Ok(()) } else { check(call, object, old) }
    }
}

fn check(call: &Call<'_>, object: &Value, old: Option<&Value>) -> Result<(), ApiError> {
    let (resource, namespace) = (call.resource(), call.namespace);
    let may =
        |verb, resource, name| call.may(&Action { verb, group: GROUP, resource, namespace, name, ..Action::default() });
    let forbidden = |why: String| ApiError::forbidden(resource.qualified(), object.name(), why);
    if resource.kind.ends_with("Binding") {
        let role = RoleRef::of(object);
        let plural = if role.is_cluster_wide() { "clusterroles" } else { "roles" };
        if may("bind", plural, &role.name) {
            return Ok(());
        }
        let rules = call.cluster.authorizer.policy().rules(&role, namespace).map(<[Rule]>::to_vec);
        let missing = || ApiError::not_found(Qualified::new(GROUP, &resource.plural), &role.name);
        return held(call, &rules.ok_or_else(missing)?).map_err(forbidden);
    }
    // A POST names nothing in its URL, so a right that is limited to names does not cover it.
    if may("escalate", &resource.plural, if old.is_some() { call.name } else { "" }) {
        return Ok(());
    }
    held(call, &Rule::all_of(object)).map_err(forbidden)?;
    let aggregates = |role: &Value| !role["aggregationRule"]["clusterRoleSelectors"].items().is_empty();
    if (aggregates(object) || old.is_some_and(aggregates)) && held(call, &Rule::everything()).is_err() {
        return Err(forbidden("must have cluster-admin privileges to use the aggregationRule".to_owned()));
    }
    Ok(())
}

/// The garbage collector changes owners and finalizers without holding the role's rights.
fn differs_only_in_deletion(object: &Value, old: &Value) -> bool {
    let rest = |object: &Value| {
        let mut object = object.clone();
        object
            .metadata_mut()
            .make_map()
            .retain(|key, _| !matches!(key, "ownerReferences" | "finalizers" | "managedFields"));
        object
    };
    rest(object) == rest(old)
}

/// Whether the caller holds every right in `wanted`; if not, the message that lists those lacking.
fn held(call: &Call<'_>, wanted: &[Rule]) -> Result<(), String> {
    let size = |rule: &Rule| {
        let lengths = [rule.groups.len(), rule.resources.len(), rule.names.len(), rule.paths.len(), rule.verbs.len()];
        lengths.into_iter().fold(1_usize, |size, length| size.saturating_mul(length.max(1)))
    };
    if wanted.iter().map(size).fold(0, usize::saturating_add) > MAX_RIGHTS {
        return Err(format!(
            "the role grants more than {MAX_RIGHTS} distinct rights, too many to compare with the user's"
        ));
    }
    let (policy, user) = (call.cluster.authorizer.policy(), call.user);
    let own: Vec<_> = policy.rules_for(user, call.namespace).cloned().collect();
    let missing_roles = policy.missing_roles(user, call.namespace);
    drop(policy);
    let lacking = lacking(&own, wanted);
    if lacking.is_empty() { Ok(()) } else { Err(refusal(user, &lacking, missing_roles)) }
}

fn lacking(own: &[Rule], wanted: &[Rule]) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    // Lacking verbs are gathered into one line for each target.
    let mut targets = BTreeMap::<_, Vec<Str>>::new();
    for rule in wanted {
        let names: Vec<_> = if rule.names.is_empty() { vec![None] } else { rule.names.iter().map(Some).collect() };
        for verb in &rule.verbs {
            for (group, full) in
                rule.groups.iter().flat_map(|group| rule.resources.iter().map(move |full| (group, full)))
            {
                let (resource, subresource) = full.split_once('/').unwrap_or((full, ""));
                for &name in &names {
                    let action = Action {
                        verb,
                        group,
                        resource,
                        subresource,
                        name: name.map_or("", Str::as_str),
                        ..Action::default()
                    };
                    if !own.iter().any(|own| own.allows(&action) && (name.is_some() || own.names.is_empty())) {
                        targets.entry((group, full, name)).or_default().push(verb.clone());
                    }
                }
            }
            for path in &rule.paths {
                if !own.iter().any(|own| own.allows(&Action { verb, path: Some(path), ..Action::default() })) {
                    lines.insert(format!("{{NonResourceURLs:{}, Verbs:{}}}", quoted([path]), quoted([verb])));
                }
            }
        }
    }
    lines.extend(targets.into_iter().map(|((group, resource, name), verbs)| {
        let names = name.map(|name| format!(" ResourceNames:{},", quoted([name]))).unwrap_or_default();
        format!("{{APIGroups:{}, Resources:{},{names} Verbs:{}}}", quoted([group]), quoted([resource]), quoted(&verbs))
    }));
    lines
}

fn quoted<'a>(items: impl IntoIterator<Item = &'a Str>) -> String {
    go::quote_all(items.into_iter().map(Str::as_str))
}

fn refusal(user: &User, lacking: &BTreeSet<String>, missing_roles: Option<String>) -> String {
    let lines: Vec<_> = lacking.iter().map(String::as_str).collect();
    let errors = missing_roles.map(|missing| format!("; resolution errors: [{missing}]")).unwrap_or_default();
    format!(
        "user {} (groups={}) is attempting to grant RBAC permissions not currently held:\n{}{errors}",
        go::quote(&user.name),
        quoted(&user.groups),
        lines.join("\n")
    )
}
