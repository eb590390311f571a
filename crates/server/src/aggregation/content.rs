//! The objects that extension servers hold in a namespace that is being deleted.

use async_trait::async_trait;
use crdplane_controllers::ForeignContent;
use crdplane_object::{ApiError, Str, Value, json};
use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Aggregator, Remote};

#[async_trait]
impl ForeignContent for Aggregator {
    /// An unavailable server is passed over, where Kubernetes would keep every namespace waiting for it.
    async fn delete_all(&self, namespace: &str) -> Result<Vec<(Str, Value)>, ApiError> {
        let mut remaining = Vec::new();
        for remote in self.remotes().iter().filter(|remote| remote.is_available()) {
            let documents = remote.documents();
            for resource in documents.resources.iter().flat_map(Value::items) {
                let allows = |verb: &str| resource["verbs"].strings().any(|allowed| allowed == verb);
                if resource["scope"] != "Namespaced" || !allows("delete") || !allows("list") {
                    continue;
                }
                let plural = resource["resource"].text();
                let path = format!("{}/namespaces/{namespace}/{}", remote.path(), escaped(plural));
                for object in ask(remote, Method::GET, &path).await?["items"].items() {
                    if !object.is_deleting() {
                        let target = format!("{path}/{}?propagationPolicy=Background", escaped(object.name()));
                        ask(remote, Method::DELETE, &target).await?;
                    }
                }
                let (left, name) =
                    (ask(remote, Method::GET, &path).await?, Str::from(format!("{plural}.{}", remote.group)));
                remaining.extend(left["items"].items().iter().map(|object| (name.clone(), object.clone())));
            }
        }
        Ok(remaining)
    }
}

fn escaped(segment: &str) -> String {
    utf8_percent_encode(segment, NON_ALPHANUMERIC).to_string()
}

/// Null for what is not there.
async fn ask(remote: &Remote, method: Method, target: &str) -> Result<Value, ApiError> {
    let address = remote.backend.address().map_err(ApiError::unavailable)?;
    let reply = remote
        .backend
        .ask(&address, method, target, &[("accept", "application/json")])
        .await
        .map_err(ApiError::unavailable)?;
    let body = json::parse(reply.body()).unwrap_or_default();
    match reply.status().as_u16() {
        200..300 => Ok(body),
        404 | 405 => Ok(Value::Null),
        code => Err(ApiError::unavailable(format!("{target} answered {code}: {}", body["message"].text()))),
    }
}
