//! ConversionReview, and the checks on what comes back.

use std::time::Duration;

use crdplane_object::{ApiError, Path, Release, Str, Value, go, metadata, value};

use crate::cluster::Cluster;

const TIMEOUT: Duration = Duration::from_secs(30);

/// Converts all of `objects` in one call. If any answer is wrong, the whole conversion fails.
pub async fn convert(
    cluster: &Cluster,
    client_config: &Value,
    review_versions: &[Str],
    objects: &mut [Value],
    api_version: &str,
) -> Result<(), ApiError> {
    let Some(first) = objects.first() else { return Ok(()) };
    let subject =
        format!("{}, Kind={}{}", first.api_version(), first.kind(), if objects.len() > 1 { "List" } else { "" });
    let failure = |what: String| ApiError::unclassified(format!("conversion webhook for {subject} {what}"));
    let version = review_versions.iter().find(|version| matches!(version.as_str(), "v1" | "v1beta1"));
    let version = version.ok_or_else(|| failure("failed: no supported conversion review versions".to_owned()))?;
    let review = value!({
        "apiVersion": format!("apiextensions.k8s.io/{version}"),
        "kind": "ConversionReview",
        "request": {"uid": cluster.ids.uid(), "desiredAPIVersion": api_version, "objects": objects.to_vec()},
    });

    let answer = cluster.webhooks.call(client_config, &review, TIMEOUT).await.map_err(|error| error.to_string());
    let converted =
        answer.and_then(|answer| unwrap_review(&review, answer)).map_err(|why| failure(format!("failed: {why}")))?;
    if converted.len() != objects.len() {
        return Err(failure(format!("returned {} objects, expected {}", converted.len(), objects.len())));
    }
    let is_list = objects.len() > 1;
    for (index, (object, mut converted)) in objects.iter_mut().zip(converted).enumerate() {
        let invalid = |alone: &str, in_list: &str, why: String| {
            failure(if is_list {
                format!("returned invalid {in_list} at index {index}: {why}")
            } else {
                format!("returned invalid {alone}: {why}")
            })
        };
        check_type(object, &converted, api_version)
            .map_err(|why| invalid("object at index 0", "converted object", why))?;
        check_identity(object, &converted).map_err(|why| invalid("object", "converted object", why))?;
        restore_metadata(object, &mut converted, cluster.release())
            .map_err(|why| invalid("metadata", "metadata in object", why))?;
        *object = converted;
    }
    Ok(())
}

fn unwrap_review(review: &Value, mut answer: Value) -> Result<Vec<Value>, String> {
    // v1beta1 asked less of its answers.
    let is_strict = review.api_version().ends_with("/v1");
    if is_strict && (answer.api_version(), answer.kind()) != (review.api_version(), review.kind()) {
        let (expected, found) =
            (review.api_version(), if answer.api_version().is_empty() { "/" } else { answer.api_version() });
        return Err(format!(
            "expected webhook response of {expected}, Kind=ConversionReview, got {found}, Kind={}",
            answer.kind()
        ));
    }
    let mut response =
        answer.remove("response").filter(|response| !response.is_null()).ok_or("no response provided")?;
    let (sent, returned) = (review["request"]["uid"].text(), response["uid"].text());
    if is_strict && sent != returned {
        return Err(format!("expected response.uid={}, got {}", go::quote(sent), go::quote(returned)));
    }
    match (response["result"]["status"].text(), response["result"]["message"].text()) {
        ("Success", _) => Ok(std::mem::take(response.entry("convertedObjects").make_list())),
        (status, "") => Err(format!("response.result.status was '{status}', not 'Success'")),
        (_, message) => Err(message.to_owned()),
    }
}

fn check_type(original: &Value, converted: &Value, api_version: &str) -> Result<(), String> {
    let pairs = [("groupVersion", api_version, converted.api_version()), ("kind", original.kind(), converted.kind())];
    match pairs.into_iter().find(|(_, expected, received)| expected != received) {
        Some((what, expected, received)) => Err(format!("invalid {what} (expected {expected}, received {received})")),
        None => Ok(()),
    }
}

fn check_identity(original: &Value, converted: &Value) -> Result<(), String> {
    for (what, key) in [("name", "name"), ("namespace", "namespace"), ("UID", "uid")] {
        let (before, after) = (original.metadata()[key].text(), converted.metadata()[key].text());
        if before != after {
            return Err(format!("must have the same {what}: {before} != {after}"));
        }
    }
    Ok(())
}

/// Of the metadata, a webhook may change only labels and annotations.
fn restore_metadata(original: &Value, converted: &mut Value, release: Release) -> Result<(), String> {
    let mut answered = std::mem::replace(converted.metadata_mut(), original.metadata().clone());
    for key in ["labels", "annotations"] {
        let entries = answered.remove(key).filter(|entries| !entries.is_null());
        if let Some(entries) = entries.as_ref().filter(|&entries| *entries != original.metadata()[key]) {
            if entries.as_map().is_none() {
                return Err(format!("invalid metadata.{key} of type {} in converted object", go::type_name(entries)));
            }
            if let Some((name, other)) = entries.entries().find(|(_, text)| text.as_str().is_none()) {
                return Err(format!(
                    "metadata.{key}[{name}] must be a string, but is {} in converted object",
                    go::type_name(other)
                ));
            }
            let errors = match key {
                "labels" => metadata::labels(entries, &Path::new("metadata.labels"), release),
                _ => metadata::annotations(entries, &Path::new("metadata.annotation"), release),
            };
            if !errors.is_empty() {
                return Err(go::aggregate(errors));
            }
        }
        converted.metadata_mut().set_or_remove(key, entries);
    }
    Ok(())
}
