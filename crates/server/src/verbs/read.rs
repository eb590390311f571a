//! Get and list.

use crdplane_cluster::list::{Page, Position};
use crdplane_cluster::{Call, store_failure};
use crdplane_object::{ApiError, json};
use crdplane_store::{Error, Revision};

use super::ListPace;
use super::options::{ListOptions, Listing, revision};
use super::render::Renderer;
use crate::http::reply::Reply;
use crate::http::request::Request;

pub async fn get(request: &Request<'_>, call: Call<'_>) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    if request.query.flag("export") == Some(true) {
        return Err(ApiError::bad_request("the export parameter, deprecated since v1.14, is no longer supported"));
    }
    ensure_reached(&call, revision(request.query.text("resourceVersion")).map_err(ApiError::unclassified)?).await?;
    let stored = call.get().await?;
    let json = match call.scale() {
        None => call.read(&stored).await?,
        Some(paths) => json::to_vec(&paths.read(call.resource(), &call.served_value(&stored).await?, None)?).into(),
    };
    renderer.object(call.body_resource(), 200, json)
}

pub async fn list(request: &Request<'_>, call: Call<'_>, pace: Option<&ListPace>) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    let options = ListOptions::read(&request.query, &call, Listing::Once)?;
    if let Some(pace) = pace.filter(|_| options.resource_version.is_empty() && options.continue_token.is_empty()) {
        pace.wait(&call.resource().storage_name).await;
    }
    renderer.list(call.endpoint, page(&call, &options).await?)
}

pub async fn page(call: &Call<'_>, options: &ListOptions<'_>) -> Result<Page, ApiError> {
    let named = revision(options.resource_version);
    let position = if options.continue_token.is_empty() {
        let named = named.map_err(|error| ApiError::bad_request(format!("invalid resource version: {error}")))?;
        ensure_reached(call, named).await?;
        let is_exact = options.version_match == "Exact" || options.version_match.is_empty() && options.limit.is_some();
        named.filter(|_| is_exact).map(Position::at).unwrap_or_default()
    } else {
        let position = Position::from_token(options.continue_token)?;
        if named != Ok(None) {
            return Err(ApiError::bad_request("specifying resource version is not allowed when using continue"));
        }
        position
    };
    // Kubernetes answers "any version" from its cache in one piece, and informers count on the single request.
    let is_whole = options.resource_version == "0" && options.continue_token.is_empty();
    let stale = call
        .cluster
        .faults
        .as_ref()
        .filter(|_| is_whole)
        .and_then(|faults| faults.stale_view(&call.user.name, &call.resource().qualified().to_string()));
    call.list(&options.selection, &stale.map_or(position, Position::at), options.limit.filter(|_| !is_whole)).await
}

/// Refuses a resourceVersion from the future.
pub async fn ensure_reached(call: &Call<'_>, revision: Option<Revision>) -> Result<(), ApiError> {
    let store = &call.cluster.store;
    let Some(requested) = revision.filter(|&requested| requested > store.revision()) else { return Ok(()) };
    let current = store.sync().await.map_err(store_failure)?;
    if requested > current { Err(store_failure(Error::TooNew { requested, current })) } else { Ok(()) }
}
