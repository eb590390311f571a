//! Creates that store nothing: reviews, and subresources whose body asks for something to be done.

use crdplane_cluster::kinds::pod::{binding, eviction};
use crdplane_cluster::{Call, Pipeline, Written};
use crdplane_object::{ApiError, Value, json};
use crdplane_resource::Verb;

use super::reviews;
use crate::tokens::Tokens;

/// Whether a create on this call is one of these.
pub fn is_action(call: &Call<'_>) -> bool {
    !call.subresource.is_empty() || !call.resource().verbs.contains(&Verb::Get)
}

pub async fn act(pipeline: &Pipeline, tokens: &Tokens, call: &Call<'_>, mut body: Value) -> Result<Written, ApiError> {
    pipeline.admit_unstored(call, &mut body).await?;
    match &*call.body_resource().kind {
        "TokenRequest" => tokens.issue_for_service_account(call, &mut body).await?,
        "Binding" => body = binding::bind(call, &body).await?,
        "Eviction" => body = eviction::evict(pipeline, call, &body).await?,
        "TokenReview" => reviews::token(tokens, &mut body).await?,
        "SelfSubjectReview" => reviews::own_identity(call, &mut body),
        "SelfSubjectRulesReview" => reviews::own_rules(call, &mut body)?,
        "SubjectAccessReview" | "SelfSubjectAccessReview" | "LocalSubjectAccessReview" => {
            reviews::access(call, &mut body).await?
        }
        _ => return Err(ApiError::method_not_supported(call.resource().qualified(), "create")),
    }
    Ok(Written { json: json::to_vec(&body).into(), created: true })
}
