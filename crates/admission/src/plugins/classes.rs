//! Priority, storage and ingress classes: the default one, and what a class gives or allows.

use std::cmp::Reverse;

use crdplane_object::{ApiError, Value};

use super::{Attempt, quantity};

const PRIORITY_CLASSES: &str = "priorityclasses.scheduling.k8s.io";
const STORAGE_CLASSES: &str = "storageclasses.storage.k8s.io";

fn default_priority(attempt: Attempt<'_>) -> Option<Value> {
    let defaults = attempt.all(PRIORITY_CLASSES).filter(|class| class["globalDefault"].is_true());
    defaults.min_by_key(|class| class["value"].as_i64())
}

pub fn resolve_priority(attempt: Attempt<'_>, pod: &mut Value) -> Result<(), ApiError> {
    if let Some(old) = attempt.old {
        for key in ["priority", "preemptionPolicy"] {
            if pod["spec"][key].is_null() {
                pod.entry("spec").set_or_remove(key, old["spec"].get(key));
            }
        }
        return Ok(());
    }
    let class = match pod["spec"]["priorityClassName"].text() {
        "" => default_priority(attempt).unwrap_or_default(),
        name => (attempt.find(PRIORITY_CLASSES, name))
            .ok_or_else(|| attempt.forbidden(pod, format_args!("no PriorityClass with name {name} was found")))?,
    };
    let priority = Value::from(class["value"].as_i64().unwrap_or(0));
    let policy = Value::from(class["preemptionPolicy"].as_str().unwrap_or("PreemptLowerPriority"));
    for (key, what, computed) in [
        ("priority", "integer value of priority", priority),
        ("preemptionPolicy", "string value of PreemptionPolicy", policy),
    ] {
        if let Some(given) = pod["spec"].get(key).filter(|given| **given != computed) {
            let [given, computed] = [given, &computed].map(crdplane_object::go::display);
            let why = format!(
                "the {what} ({given}) must not be provided in pod spec; priority admission controller computed \
                 {computed} from the given PriorityClass name"
            );
            return Err(attempt.forbidden(pod, why));
        }
        pod.entry("spec").set(key, computed);
    }
    pod.entry("spec").set_or_remove("priorityClassName", class.metadata().get("name"));
    Ok(())
}

pub fn check_single_default(attempt: Attempt<'_>, class: &Value) -> Result<(), ApiError> {
    let rival = class["globalDefault"].is_true().then(|| default_priority(attempt)).flatten();
    match rival.filter(|rival| attempt.old.is_none() || rival.name() != class.name()) {
        None => Ok(()),
        Some(rival) => {
            let why =
                format!("PriorityClass {} is already marked as default. Only one default can exist", rival.name());
            Err(attempt.forbidden(class, why))
        }
    }
}

/// Of the classes that one of `marks` makes the default, the newest.
fn marked_default(attempt: Attempt<'_>, resource: &str, marks: &[&str]) -> Option<Value> {
    let marked = attempt.all(resource).filter(|class| marks.iter().any(|mark| class.annotations()[*mark] == "true"));
    marked.min_by_key(|class| Reverse(class.metadata()["creationTimestamp"].text().to_owned()))
}

fn storage_class_of(claim: &Value) -> Option<&str> {
    claim.annotations()["volume.beta.kubernetes.io/storage-class"]
        .as_str()
        .or(claim["spec"]["storageClassName"].as_str())
}

pub fn default_storage(attempt: Attempt<'_>, claim: &mut Value) -> Result<(), ApiError> {
    let marks = ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
    if storage_class_of(claim).is_none()
        && let Some(class) = marked_default(attempt, STORAGE_CLASSES, &marks)
    {
        claim.entry("spec").set("storageClassName", class.name());
    }
    Ok(())
}

pub fn default_ingress(attempt: Attempt<'_>, ingress: &mut Value) -> Result<(), ApiError> {
    let marks = ["ingressclass.kubernetes.io/is-default-class"];
    if ingress["spec"]["ingressClassName"].is_null()
        && ingress.annotations()["kubernetes.io/ingress.class"].is_null()
        && let Some(class) = marked_default(attempt, "ingressclasses.networking.k8s.io", &marks)
    {
        ingress.entry("spec").set("ingressClassName", class.name());
    }
    Ok(())
}

pub fn check_expansion(attempt: Attempt<'_>, claim: &Value) -> Result<(), ApiError> {
    let size = |claim: &Value| quantity(&claim["spec"]["resources"]["requests"]["storage"]);
    let Some(old) = attempt.old.filter(|old| size(claim) > size(old)) else { return Ok(()) };
    let class = storage_class_of(claim).filter(|name| storage_class_of(old) == Some(name));
    let why = if old["status"]["phase"] != "Bound" {
        "Only bound persistent volume claims can be expanded"
    } else if class
        .and_then(|name| attempt.find(STORAGE_CLASSES, name))
        .is_some_and(|it| it["allowVolumeExpansion"].is_true())
    {
        return Ok(());
    } else {
        "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"
    };
    Err(attempt.forbidden(claim, why))
}
