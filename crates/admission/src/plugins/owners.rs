//! An owner reference can get an object deleted or hold up its owner's deletion, so setting one needs those rights.

use crdplane_cluster::access::Action;
use crdplane_object::{ApiError, Value};

use super::Attempt;

fn owners(object: &Value) -> &[Value] {
    object.metadata()["ownerReferences"].items()
}

pub fn check(attempt: Attempt<'_>, object: &Value) -> Result<(), ApiError> {
    let (call, before) = (attempt.call, attempt.old.map(owners).unwrap_or_default());
    if owners(object) == before {
        return Ok(());
    }
    let may = |action: Action<'_>| call.may(&action);
    let (resource, namespace) = (call.resource(), call.namespace);
    let (group, plural) = (&*resource.group, &*resource.plural);
    let delete = Action {
        verb: "delete",
        group,
        resource: plural,
        subresource: call.subresource,
        namespace,
        name: call.name,
        path: None,
    };
    if attempt.old.is_some() && !may(delete) {
        return Err(attempt.forbidden(object, "cannot set an ownerRef on a resource you can't delete: , <nil>"));
    }
    let finalize = Action {
        verb: "update",
        group: "*",
        resource: "*",
        subresource: "finalizers",
        namespace,
        name: "*",
        path: None,
    };
    let blocks = |owner: &&Value| owner["blockOwnerDeletion"].is_true();
    let is_new = |owner: &&Value| !before.iter().filter(blocks).any(|known| known["uid"] == owner["uid"]);
    for owner in owners(object).iter().filter(blocks).filter(is_new).filter(|_| !may(finalize)) {
        let (api_version, kind) = (owner.api_version(), owner.kind());
        let Some(endpoint) = call.cluster.registry.find_kind(api_version, kind) else {
            let why = format!(
                "cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion {api_version} \
                 Kind {kind}: no matches for kind {kind:?} in version {api_version:?}"
            );
            return Err(attempt.forbidden(object, why));
        };
        let (of, name) = (&endpoint.resource, owner["name"].text());
        let namespace = if of.namespaced { namespace } else { "" };
        if !may(Action { group: &of.group, resource: &of.plural, namespace, name, ..finalize }) {
            let why = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>";
            return Err(attempt.forbidden(object, why));
        }
    }
    Ok(())
}
