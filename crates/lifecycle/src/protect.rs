//! Keeping a CRD, and so its objects, from being deleted or downgraded.

mod downgrade;

use std::collections::HashSet;

use crdplane_object::{Value, value};
use crdplane_resource::definition::{GROUP, KIND};

use crate::cluster::Detail;
use crate::policy::{BINDINGS, Policy};
use crate::{Cluster, Crd, Error, Result};

pub(crate) const HELM_POLICY: &str = "helm.sh/resource-policy";
/// Being a manager of its own, it gives up the annotation without taking it from a chart that sets it too.
pub(crate) const MANAGER: &str = "crdplane-protect";

pub(crate) fn policy(crd: &str) -> Policy {
    Policy::new(MANAGER, crd)
}

fn is_kept_by_helm(crd: &Value) -> bool {
    crd.annotations()[HELM_POLICY] == "keep"
}

/// The names of all policy bindings.
pub(crate) async fn bindings(cluster: &Cluster) -> Result<HashSet<String>> {
    let (mut pages, mut names) = (cluster.pages(BINDINGS, Detail::Metadata), HashSet::new());
    loop {
        match pages.next().await {
            Ok(Some(page)) => names.extend(page.iter().map(|binding| binding.name().to_owned())),
            Err(error) if !error.has_code(404) => return Err(error),
            _ => return Ok(names),
        }
    }
}

/// Returns once the server refuses the deletion, or with a warning if that cannot be tried.
pub async fn protect(cluster: &Cluster, crd: &Crd) -> Result<Option<String>> {
    if crd.is_deleting() {
        return Err(Error::State(format!("{} is being deleted already; export what is left of it now", crd.name())));
    }
    annotate(cluster, crd, value!({(HELM_POLICY): "keep"})).await?;
    let policy = policy(crd.name());
    match policy.install(cluster, rules(crd.name()), value!({})).await {
        Err(error) if error.has_code(404) => {
            let why = "has Helm's annotation only: admission policies need Kubernetes 1.30";
            Err(Error::State(format!("{} {why}", crd.name())))
        }
        Err(error) => Err(error),
        Ok(()) => policy.wait(cluster, &crd.path(), true).await,
    }
}

/// Also for a CRD that is gone, whose policy would otherwise protect the next of its name.
pub async fn unprotect(cluster: &Cluster, name: &str, crd: Option<&Crd>) -> Result<Option<String>> {
    let was_found = policy(name).remove(cluster).await?;
    let Some(crd) = crd else {
        return if was_found { Ok(None) } else { Err(Error::State(format!("the cluster has no CRD {name:?}"))) };
    };
    let is_still_kept = is_kept_by_helm(crd) && is_kept_by_helm(&annotate(cluster, crd, Value::Null).await?);
    let remark = is_still_kept.then(|| format!("{name} keeps its annotation {HELM_POLICY}, which someone else set"));
    Ok(policy(name).wait(cluster, &crd.path(), false).await?.or(remark))
}

async fn annotate(cluster: &Cluster, crd: &Crd, annotations: Value) -> Result<Value> {
    let mut object = value!({"apiVersion": format!("{GROUP}/v1"), "kind": KIND, "metadata": {"name": crd.name()}});
    object.metadata_mut().set_or_remove("annotations", Some(annotations).filter(|given| !given.is_null()));
    cluster.apply_as(MANAGER, &crd.path(), &object).await
}

fn rules(name: &str) -> Value {
    let rule = value!({
        "apiGroups": [GROUP], "apiVersions": ["*"], "resources": ["customresourcedefinitions"],
        "operations": ["UPDATE", "DELETE"],
    });
    let refuse = |expression: &str, why: String| {
        let message = format!("{why}; to allow it: crdplane protect --remove {name}");
        value!({"expression": expression, "message": message, "reason": "Forbidden"})
    };
    let is_this_crd = format!("oldObject.metadata.name == {}", Value::from(name));
    let validations = vec![
        refuse("request.operation != 'DELETE'", format!("deleting {name} would delete all its objects")),
        refuse(
            downgrade::IS_NO_DOWNGRADE,
            format!("this looks like an older release of {name}, which would hide stored data"),
        ),
    ];
    value!({
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [rule]},
        // Not `resourceNames`: a request to delete a collection has no name.
        "matchConditions": [{"name": "this-crd", "expression": is_this_crd}],
        "variables": downgrade::variables(),
        "validations": validations,
    })
}
