//! The kinds that ask about identity and access. Creating one stores nothing: the answer is its status.

use crdplane_cluster::Call;
use crdplane_cluster::access::{Action, Authorization, User};
use crdplane_object::release::Change;
use crdplane_object::{ApiError, FieldError, FieldErrorKind, Qualified, Release, Str, Value, go, value};

use crate::tokens::Tokens;

pub async fn token(tokens: &Tokens, review: &mut Value) -> Result<(), ApiError> {
    let token = review["spec"]["token"].text();
    if token.is_empty() {
        return Err(ApiError::bad_request("token is required for TokenReview in authentication"));
    }
    let asked: Vec<_> = review["spec"]["audiences"].strings().map(Str::from).collect();
    let status = match tokens.authenticate(token, &asked).await {
        Ok(holder) => {
            let wanted = if asked.is_empty() { tokens.api_audiences() } else { &asked };
            let audiences: Value =
                wanted.iter().filter(|a| holder.audiences.is_empty() || holder.audiences.contains(a)).collect();
            value!({"authenticated": true, "user": holder.user.to_value(), "audiences": audiences})
        }
        Err(refusal) => value!({"user": {}, "error": refusal.to_string()}),
    };
    review.set("status", status);
    Ok(())
}

pub fn own_identity(call: &Call<'_>, review: &mut Value) {
    review.set("metadata", value!({"creationTimestamp": call.cluster.clock.stamp()}));
    review.set("status", value!({"userInfo": call.user.to_value()}));
}

/// A SubjectAccessReview, or its local or self variant.
pub async fn access(call: &Call<'_>, review: &mut Value) -> Result<(), ApiError> {
    let is_self = call.resource().kind.starts_with("Self");
    let errors = faults(review, is_self, call.namespace, call.cluster.release());
    if !errors.is_empty() {
        return Err(ApiError::invalid(Qualified::new(&call.resource().group, ""), "", errors));
    }
    let spec = &review["spec"];
    let named = User {
        name: spec["user"].text().into(),
        groups: spec["groups"].strings().map(Str::from).collect(),
        uid: spec["uid"].text().into(),
        extra: spec["extra"].entries().map(|(key, all)| (key.into(), all.strings().map(Str::from).collect())).collect(),
    };
    let (resource, other) = (&spec["resourceAttributes"], &spec["nonResourceAttributes"]);
    let action = Action {
        verb: if other.is_null() { resource } else { other }["verb"].text(),
        group: resource["group"].text(),
        resource: resource["resource"].text(),
        subresource: resource["subresource"].text(),
        namespace: resource["namespace"].text(),
        name: resource["name"].text(),
        path: (!other.is_null()).then(|| other["path"].text()),
    };
    let decision = call.cluster.authorizer.consult(if is_self { call.user } else { &named }, &action, resource).await;
    let mut status = value!({"allowed": decision.allowed});
    status.set_or_remove("reason", Some(decision.reason).filter(|reason| !reason.is_empty()));
    status.set_or_remove("denied", decision.denied.then_some(true));
    status.set_or_remove("evaluationError", decision.error);
    review.set("status", status);
    Ok(())
}

fn faults(review: &Value, is_self: bool, namespace: &str, release: Release) -> Vec<FieldError> {
    let spec = &review["spec"];
    let (resource, other) = (&spec["resourceAttributes"], &spec["nonResourceAttributes"]);
    let about_path = |detail: &str| {
        let shown =
            format!(r#"{{"Path":{},"Verb":{}}}"#, go::quote(other["path"].text()), go::quote(other["verb"].text()));
        FieldError::new(FieldErrorKind::Invalid, "spec.nonResourceAttributes", detail).showing_text(shown)
    };
    let is_local = !namespace.is_empty();
    let has_metadata =
        review.metadata().entries().any(|(key, _)| key != "managedFields" && !(is_local && key == "namespace"));
    [
        (resource.is_null() == other.is_null()).then(|| {
            let detail = "exactly one of nonResourceAttributes or resourceAttributes must be specified";
            if release.has(Change::AccessReviewUnionAtSpec) {
                FieldError::invalid("spec", Value::Null, detail)
            } else if other.is_null() {
                FieldError::invalid("spec.resourceAttributes", Value::Null, detail)
            } else {
                about_path("cannot be specified in combination with resourceAttributes")
            }
        }),
        (!is_self && spec["user"].text().is_empty() && spec["groups"].items().is_empty())
            .then(|| FieldError::invalid("spec.user", "", "at least one of user or group must be specified")),
        has_metadata.then(|| {
            FieldError::invalid(
                "metadata",
                review.metadata(),
                if is_local { "must be empty except for namespace" } else { "must be empty" },
            )
        }),
        (is_local && !resource.is_null() && resource["namespace"].text() != namespace).then(|| {
            FieldError::invalid(
                "spec.resourceAttributes.namespace",
                resource["namespace"].text(),
                "must match metadata.namespace",
            )
        }),
        (is_local && !other.is_null()).then(|| about_path("disallowed on this kind of request")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn own_rules(call: &Call<'_>, review: &mut Value) -> Result<(), ApiError> {
    let namespace = review["spec"]["namespace"].text();
    if namespace.is_empty() {
        return Err(ApiError::bad_request("no namespace on request"));
    }
    let policy = call.cluster.authorizer.policy();
    let rules = |for_paths: bool| {
        policy
            .rules_for(call.user, namespace)
            .filter(|rule| rule.paths.is_empty() != for_paths)
            .map(|rule| rule.to_value())
            .collect::<Value>()
    };
    let is_incomplete = call.cluster.authorizer.chain().iter().any(|link| matches!(link, Authorization::Webhook(_)));
    let unknown = is_incomplete.then(|| "webhook authorizer does not support user rule resolution".to_owned());
    let gaps = go::aggregate(policy.missing_roles(call.user, namespace).into_iter().chain(unknown));
    let mut status =
        value!({"resourceRules": rules(false), "nonResourceRules": rules(true), "incomplete": is_incomplete});
    status.set_or_remove("evaluationError", Some(gaps).filter(|gaps| !gaps.is_empty()));
    review.set("status", status);
    review.set("metadata", value!({}));
    review.set("spec", value!({}));
    Ok(())
}
