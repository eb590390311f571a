//! The status that Kubernetes' controllers would, in the end, give a definition.

use std::collections::HashSet;

use crdplane_object::time::Timestamp;
use crdplane_object::{Value, go, value};

use super::approval::Approval;
use super::{Names, conversion};

/// Holds a deleted definition until its objects are gone.
pub const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";

pub(super) fn blank() -> Value {
    value!({"acceptedNames": {"kind": "", "plural": ""}, "conditions": null, "storedVersions": null})
}

pub fn is_true(crd: &Value, condition_type: &str) -> bool {
    crd.condition(condition_type).is_some_and(|condition| condition["status"] == "True")
}

/// Says whether anything changed.
fn set_condition(
    crd: &mut Value,
    condition_type: &str,
    is_true: bool,
    reason: &str,
    message: &str,
    now: Timestamp,
) -> bool {
    let status = if is_true { "True" } else { "False" };
    let condition = value!({"type": condition_type, "status": status, "reason": reason, "message": message});
    crd.entry("status").set_condition(condition, now)
}

/// [`settle_status_at`] the present, for a tool that has no server's clock.
pub fn settle_status<'a>(crd: &mut Value, others: impl IntoIterator<Item = &'a Names>) -> bool {
    settle_status_at(crd, others, Timestamp::now())
}

/// Accepts the names that `others`, the accepted names of the group's other definitions, leave free, and sets the
/// conditions that follow. Says whether anything changed.
pub fn settle_status_at<'a>(crd: &mut Value, others: impl IntoIterator<Item = &'a Names>, now: Timestamp) -> bool {
    let mut changed = false;
    if let Some(approval) = Approval::of(crd) {
        let reason = format!("{approval:?}Annotation");
        let (conforms, message) = (approval == Approval::Approved, approval.message(crd));
        changed |= set_condition(crd, "KubernetesAPIApprovalPolicyConformant", conforms, &reason, &message, now);
    }
    let (accepted, conflict) = accept_names(crd, others);
    if crd["status"]["acceptedNames"] != accepted {
        crd.entry("status").set("acceptedNames", accepted);
        changed = true;
    }
    changed |= match &conflict {
        Some((reason, message)) => set_condition(crd, "NamesAccepted", false, reason, message, now),
        None => set_condition(crd, "NamesAccepted", true, "NoConflicts", "no conflicts found", now),
    };
    let (established, reason, message) = match conflict {
        _ if is_true(crd, "Established") => return changed,
        Some(_) if crd.condition("Established").is_some() => return changed,
        Some(_) => (false, "NotAccepted", "not all names are accepted"),
        None if conversion::check_ca_bundle(crd).is_some() => {
            (false, "InvalidCABundle", "The conversion webhook CABundle is invalid")
        }
        None => (true, "InitialNamesAccepted", "the initial names have been accepted"),
    };
    set_condition(crd, "Established", established, reason, message, now) || changed
}

/// The new accepted names, and the reason and message of the last conflict.
fn accept_names<'a>(
    crd: &Value,
    others: impl IntoIterator<Item = &'a Names>,
) -> (Value, Option<(&'static str, String)>) {
    let (wanted, mut accepted) = (&crd["spec"]["names"], crd["status"]["acceptedNames"].clone());
    let each = |names: &'_ Value| -> Vec<String> {
        names.as_str().into_iter().chain(names.strings()).map(Into::into).collect()
    };
    // A group may have a thousand definitions, and nearly all of their names differ from these in length or early on.
    let by_length = |name: &str, other: &str| name.len().cmp(&other.len()).then_with(|| name.cmp(other));
    let mut asked: Vec<_> = wanted.entries().flat_map(|(_, names)| each(names)).collect();
    asked.sort_unstable_by(|name, other| by_length(name, other));
    let is_asked = |other: &&str| asked.binary_search_by(|name| by_length(name, other)).is_ok();
    let (mut resources, mut kinds) = (HashSet::new(), HashSet::new());
    for names in others {
        let of_resource = [&names.plural, &names.singular].into_iter().chain(&names.short_names);
        resources.extend(of_resource.map(|name| &**name).filter(is_asked));
        kinds.extend([&*names.kind, &*names.list_kind].into_iter().filter(is_asked));
    }
    let mut conflict = None;
    for (key, taken, reason) in [
        ("plural", &resources, "PluralConflict"),
        ("singular", &resources, "SingularConflict"),
        ("shortNames", &resources, "ShortNamesConflict"),
        ("kind", &kinds, "KindConflict"),
        ("listKind", &kinds, "ListKindConflict"),
    ] {
        let held: HashSet<_> = each(&accepted[key]).into_iter().collect();
        let mut refused = each(&wanted[key]);
        refused.retain(|name| taken.contains(name.as_str()) && !held.contains(name));
        if refused.is_empty() {
            accepted.set_or_remove(key, wanted.get(key));
        } else {
            let messages = refused.iter().map(|name| format!("{} is already in use", go::quote(name)));
            conflict = Some((reason, go::aggregate(messages)));
        }
    }
    accepted.set_or_remove("categories", wanted.get("categories"));
    (accepted, conflict)
}

/// What the first request to delete a definition does to it, besides setting the deletion time.
pub fn begin_deletion(crd: &mut Value, now: Timestamp) {
    if !crd.finalizers().any(|finalizer| finalizer == CLEANUP_FINALIZER) {
        crd.metadata_mut().entry("finalizers").make_list().push(CLEANUP_FINALIZER.into());
    }
    let message = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon";
    set_condition(crd, "Terminating", true, "InstanceDeletionPending", message, now);
}

pub fn mark_deleting_instances(crd: &mut Value, now: Timestamp) -> bool {
    set_condition(crd, "Terminating", true, "InstanceDeletionInProgress", "CustomResource deletion is in progress", now)
}

/// Lets a definition go whose objects are gone.
pub fn finish_deletion(crd: &mut Value, now: Timestamp) {
    if is_true(crd, "Established") {
        set_condition(crd, "Terminating", false, "InstanceDeletionCompleted", "removed all instances", now);
    } else {
        set_condition(crd, "Terminating", false, "NeverEstablished", "resource was never established", now);
    }
    let others: Vec<_> =
        crd.finalizers().filter(|&finalizer| finalizer != CLEANUP_FINALIZER).map(Value::from).collect();
    crd.metadata_mut().set_or_remove("finalizers", Some(others).filter(|others| !others.is_empty()));
}
