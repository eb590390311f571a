//! AdmissionReview: the question to a webhook, and the checks on its answer.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::{ApiError, Release, Value, go, json, value};

use crate::attempt::{Attempt, Objects};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Mutating,
    Validating,
}

pub struct Answer {
    pub response: Value,
    /// A JSON Patch, or nothing.
    pub patch: Vec<u8>,
}

pub fn question(attempt: &Attempt<'_>, objects: &Objects<'_>, version: &str) -> Value {
    let mut request = attempt.describe(objects.version);
    request.set("uid", attempt.call.cluster.ids.uid());
    request.set("object", &*objects.new);
    request.set("oldObject", &*objects.old);
    value!({"apiVersion": format!("admission.k8s.io/{version}"), "kind": "AdmissionReview", "request": request})
}

/// An error is the reason for which the call counts as failed.
pub fn read_answer(question: &Value, mut review: Value, role: Role) -> Result<Answer, String> {
    let patch = decode(&mut review).map_err(|why| format!("failed to call webhook: {why}"))?;
    let mut answer = Answer { response: review.remove("response").unwrap_or_default(), patch };
    let invalid = |why: &str| format!("received invalid webhook response: {why}");
    if answer.response.is_null() {
        return Err(invalid("webhook response was absent"));
    }
    // v1beta1 asked less of its answers.
    if question.api_version().ends_with("/v1") {
        check_strictly(question, &review, &answer, role).map_err(|why| invalid(&why))?;
    } else {
        answer.response.set("patchType", "JSONPatch");
    }
    Ok(answer)
}

/// Checks the types of the review's fields, and returns its patch.
fn decode(review: &mut Value) -> Result<Vec<u8>, String> {
    // Many webhooks send the whole request back.
    review.remove("request");
    if let Some(message) = crdplane_facts::message(Release::NEWEST, "admission.k8s.io/v1", "AdmissionReview") {
        crdplane_facts::normalise(message, review, &mut Vec::new()).map_err(|error| error.to_string())?;
    }
    STANDARD.decode(review["response"]["patch"].text()).map_err(|error| error.to_string())
}

fn check_strictly(question: &Value, review: &Value, answer: &Answer, role: Role) -> Result<(), String> {
    let (sent, returned) = (question["request"]["uid"].text(), answer.response["uid"].text());
    if sent != returned {
        return Err(format!("expected response.uid={}, got {}", go::quote(sent), go::quote(returned)));
    }
    if (review.api_version(), review.kind()) != (question.api_version(), question.kind()) {
        let (group, version) = crdplane_object::split_api_version(review.api_version());
        let expected = question.api_version();
        return Err(format!(
            "expected webhook response of {expected}, Kind=AdmissionReview, got {group}/{version}, Kind={}",
            review.kind()
        ));
    }
    let fault = match (role, !answer.patch.is_empty(), answer.response["patchType"].as_str()) {
        (Role::Validating, true, _) => "validating webhook may not return response.patch",
        (Role::Validating, false, Some(_)) => "validating webhook may not return response.patchType",
        (Role::Mutating, true, None) => "webhook returned response.patch but not response.patchType",
        (Role::Mutating, false, Some(_)) => "webhook returned response.patchType but not response.patch",
        (Role::Mutating, true, Some("")) => r#"webhook returned invalid response.patchType of """#,
        _ => return Ok(()),
    };
    Err(fault.to_owned())
}

impl Answer {
    /// What the client is told, unless the webhook allows the request.
    pub fn denial(&self, webhook: &str) -> Option<ApiError> {
        if self.response["allowed"].is_true() {
            return None;
        }
        let mut error = ApiError::from_status(&self.response["status"]);
        error.code = error.code.max(400);
        let denied = format!("admission webhook {} denied the request", go::quote(webhook));
        error.message = match (&*error.message, &*error.reason) {
            ("", "") => format!("{denied} without explanation"),
            ("", why) | (why, _) => format!("{denied}: {why}"),
        };
        Some(error)
    }

    /// The operations of the patch. An error is the reason for which the call counts as failed.
    pub fn operations(&self) -> Result<Vec<Value>, String> {
        if self.patch.is_empty() {
            return Ok(Vec::new());
        }
        let undecodable =
            |why: &dyn std::fmt::Display| format!("received undecodable patch in webhook response: {why}");
        let misfit = |found: &Value, go_type: &str| {
            undecodable(&format_args!(
                "json: cannot unmarshal {} into Go value of type jsonpatch.{go_type}",
                go::json_type(found)
            ))
        };
        let operations = match json::parse(&self.patch).map_err(|error| undecodable(&error))? {
            Value::Null => Vec::new(),
            Value::List(operations) => operations,
            other => return Err(misfit(&other, "Patch")),
        };
        if let Some(other) = operations.iter().find(|operation| !matches!(operation, Value::Map(_) | Value::Null)) {
            return Err(misfit(other, "Operation"));
        }
        match self.response["patchType"].text() {
            other if other != "JSONPatch" && !operations.is_empty() => {
                Err(format!("unsupported patch type {}", go::quote(other)))
            }
            _ => Ok(operations),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(review: Value) -> Option<String> {
        let question =
            value!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "u"}});
        read_answer(&question, review, Role::Validating).err()
    }

    #[test]
    fn an_answer_must_be_a_review_with_a_response() {
        let invalid = |why: &str| Some(format!("received invalid webhook response: {why}"));
        for nothing in [value!({}), value!({"response": Value::Null})] {
            assert_eq!(fault(nothing), invalid("webhook response was absent"));
        }
        assert_eq!(
            fault(value!({"response": {"uid": "u", "allowed": true}})),
            invalid("expected webhook response of admission.k8s.io/v1, Kind=AdmissionReview, got /, Kind=")
        );
    }
}
