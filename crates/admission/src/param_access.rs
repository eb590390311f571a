//! A policy's messages can disclose its parameters, so only somebody who may read those can name them.

use crdplane_cluster::access::{Action, User};
use crdplane_cluster::{Call, Origin};
use crdplane_object::{ApiError, FieldError, Value, go, split_api_version};
use crdplane_store::Key;

use crate::configuration::GROUP;

/// Checks a write of a policy or binding; passes anything else.
pub fn check(call: &Call<'_>, object: &Value, old: Option<&Value>) -> Result<(), ApiError> {
    let resource = call.resource();
    if resource.group != GROUP || resource.custom || call.origin == Origin::Server || !call.subresource.is_empty() {
        return Ok(());
    }
    let (kind, reference) = (&object["spec"]["paramKind"], &object["spec"]["paramRef"]);
    let error = if !kind.is_null() && old.is_none_or(|old| old["spec"]["paramKind"] != *kind) {
        unreadable_kind(call, kind).map(|why| FieldError::forbidden("spec.paramKind", why))
    } else if !reference.is_null() {
        unreadable_reference(call, &object["spec"]).map(|why| FieldError::forbidden("spec.paramRef", why))
    } else {
        None
    };
    error.map_or(Ok(()), |error| Err(ApiError::invalid(resource.qualified_kind(), object.name(), vec![error])))
}

/// Whether the caller may do this to objects of `kind`. What is not known of that is asked for with a wildcard.
fn may(call: &Call<'_>, kind: &Value, verb: &str, namespace: &str, name: &str) -> bool {
    let endpoint = call.cluster.registry.find_kind(kind.api_version(), kind.kind());
    let group = if kind.is_null() { "*" } else { split_api_version(kind.api_version()).0 };
    let resource = endpoint.as_ref().map_or("*", |endpoint| &endpoint.resource.plural);
    call.may(&Action { verb, group, resource, namespace, name, ..Action::default() })
}

fn unreadable_kind(call: &Call<'_>, kind: &Value) -> Option<String> {
    (!may(call, kind, "get", "*", "*")).then(|| {
        let (user, name, api_version) = (printed(call.user), kind.kind(), kind.api_version());
        format!(r#"user {user} must have "get" permission on all objects of the referenced paramKind (kind={name}, apiVersion={api_version})"#)
    })
}

fn unreadable_reference(call: &Call<'_>, binding: &Value) -> Option<String> {
    let (reference, policy_name) = (&binding["paramRef"], binding["policyName"].text());
    let role = if call.resource().kind.starts_with("Mutating") { "mutating" } else { "validating" };
    let policy = call.cluster.store.cached(&Key::new(format!("{role}admissionpolicies.{GROUP}"), "", policy_name));
    let policy = policy.map(|stored| stored.value()).unwrap_or_default();
    let (kind, verb) = (&policy["spec"]["paramKind"], if reference["selector"].is_null() { "get" } else { "list" });
    if may(call, kind, verb, reference["namespace"].text(), reference["name"].text()) {
        return None;
    }
    let lacks = format!("user {} does not have {} permission", printed(call.user), go::quote(verb));
    let unknown = if policy.is_null() {
        format!("get policy {policy_name}")
    } else if !kind.is_null() && call.cluster.registry.find_kind(kind.api_version(), kind.kind()).is_none() {
        format!("resolve paramKind &{{{} {}}}", kind.api_version(), kind.kind())
    } else {
        return Some(format!("{lacks} on the object referenced by paramRef"));
    };
    Some(format!(
        "unable to {unknown} to determine minimum required permissions and {lacks} for all groups, versions and resources"
    ))
}

/// As Go prints one.
fn printed(user: &User) -> String {
    let extra: Vec<_> = user.extra.iter().map(|(key, values)| format!("{key}:[{}]", values.join(" "))).collect();
    format!("&{{{} {} [{}] map[{}]}}", user.name, user.uid, user.groups.join(" "), extra.join(" "))
}
