//! Admission webhooks that fail every write to a CRD's objects, or to CRDs themselves.

use crdplane_object::{Value, value};

use super::Finding;
use super::webhooks::unreachable_service;
use crate::cluster::Detail;
use crate::text::{shell_word, some_of};
use crate::{ApiType, Cluster, Crd, Result};

pub(super) async fn examine(cluster: &Cluster, crds: &[Crd], namespace: &str) -> Result<Vec<Finding>> {
    let mut types = Vec::from_iter(crds.iter().filter_map(|crd| Some(crd.api_type(crd.readable_version().ok()??))));
    types.push(ApiType::crds());
    let mut findings = Vec::new();
    for kind in ["mutatingwebhookconfiguration", "validatingwebhookconfiguration"] {
        for configuration in cluster.list(&format!("/apis/admissionregistration.k8s.io/v1/{kind}s")).await? {
            for webhook in configuration["webhooks"].items().iter().filter(|it| it["failurePolicy"] != "Ignore") {
                let guarded: Vec<_> = types.iter().filter(|api_type| guards(webhook, api_type)).collect();
                let Some(why) = failure(cluster, webhook, &guarded, namespace).await? else { continue };
                let message = format!(
                    "its webhook {} fails writes to {}: {why}. Start it or, if its program is gone for good, \
                     delete it:",
                    webhook["name"].text(),
                    some_of(guarded.iter().map(|api_type| api_type.name()))
                );
                let delete = cluster.command(format!("kubectl delete {kind} {}", shell_word(configuration.name())));
                let subject = format!("{kind} {}", configuration.name());
                findings.push(Finding::new("admission-webhook-dead", subject, message, delete));
            }
        }
    }
    Ok(findings)
}

fn guards(webhook: &Value, api_type: &ApiType) -> bool {
    webhook["rules"].items().iter().any(|rule| {
        let has = |key: &str, wanted: &str| rule[key].strings().any(|it| matches!(it, "*" | "*/*") || it == wanted);
        has("apiGroups", api_type.group())
            && has("resources", &api_type.plural)
            && (has("operations", "CREATE") || has("operations", "UPDATE"))
    })
}

/// A Service tells by its endpoints. Anything else shows only in a dry run, which a reader may not be allowed.
async fn failure(cluster: &Cluster, webhook: &Value, guarded: &[&ApiType], namespace: &str) -> Result<Option<String>> {
    let service = &webhook["clientConfig"]["service"];
    if let Some(name) = service["name"].as_str().filter(|_| !guarded.is_empty())
        && let Some(why) = unreachable_service(cluster, service["namespace"].text(), name).await?
    {
        return Ok(Some(why));
    }
    let complaint = format!("failed calling webhook {}", webhook["name"]);
    for api_type in guarded {
        let page = cluster.pages(&api_type.collection(namespace), Detail::Whole).next_of(1).await;
        let existing = page.ok().flatten().into_iter().flatten().next();
        let home = existing.as_ref().map_or(namespace, Value::namespace);
        let home = if home.is_empty() { cluster.default_namespace() } else { home };
        let mut fresh = value!({"apiVersion": &api_type.api_version, "kind": &api_type.kind});
        fresh.set("metadata", value!({"generateName": "crdplane-doctor-"}));
        fresh.set_or_remove("spec", existing.as_ref().and_then(|object| object.get("spec")));
        let mut attempts = vec![cluster.create(&(api_type.collection(home) + "?dryRun=All"), &fresh).await];
        if let Some(object) = &existing {
            attempts.push(cluster.merge(&(api_type.path_of(object) + "?dryRun=All"), &value!({})).await);
        }
        for error in attempts.into_iter().filter_map(Result::err) {
            if let Some((_, why)) = error.answer()?.split_once(&complaint) {
                return Ok(Some(why.trim_start_matches([':', ' ']).to_owned()));
            }
        }
    }
    Ok(None)
}
