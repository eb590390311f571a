//! Create, update, patch and delete.

use crdplane_cluster::options::read_delete;
use crdplane_cluster::{Call, Edit, PatchType, Pipeline, Written};
use crdplane_object::{ApiError, Details, FieldError, FieldErrors, value};
use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::CONTENT_TYPE;

use super::options::{self, ListOptions, Listing, configure};
use super::render::Renderer;
use super::{actions, decode, read};
use crate::http::media::{self, Encoding};
use crate::http::reply::{self, Reply};
use crate::http::request::{Request, RequestBody};
use crate::tokens::Tokens;

/// Deletions that run at once share a sync of the disk.
const DELETIONS_AT_ONCE: usize = 64;

fn answer(renderer: &Renderer, call: &Call<'_>, written: Written) -> Result<Reply, ApiError> {
    renderer.object(call.body_resource(), written.code(), written.json)
}

pub async fn create(
    pipeline: &Pipeline,
    tokens: &Tokens,
    request: &Request<'_>,
    call: Call<'_>,
    body: &mut RequestBody,
) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    let encoding = Encoding::of_body(request.header(CONTENT_TYPE))?;
    let body = body.read().await?;
    let options = options::for_write(request, "CreateOptions", FieldErrors::new())?;
    let call = configure(call, request, &options);
    let object = decode::object(&call, encoding, &body)?;
    let written = if actions::is_action(&call) {
        Box::pin(actions::act(pipeline, tokens, &call, object)).await?
    } else {
        pipeline.create(&call, object).await?
    };
    answer(&renderer, &call, written)
}

pub async fn update(
    pipeline: &Pipeline,
    request: &Request<'_>,
    call: Call<'_>,
    body: &mut RequestBody,
) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    let body = body.read().await?;
    let options = options::for_write(request, "UpdateOptions", FieldErrors::new())?;
    let call = configure(call, request, &options);
    let mut object = decode::object(&call, Encoding::of_body(request.header(CONTENT_TYPE))?, &body)?;
    call.check_identity(&mut object)?;
    answer(&renderer, &call, pipeline.update(&call, Edit::Replace(&object)).await?)
}

pub async fn patch(
    pipeline: &Pipeline,
    request: &Request<'_>,
    call: Call<'_>,
    body: &mut RequestBody,
) -> Result<Reply, ApiError> {
    const JSON: &str = "application/json-patch+json";
    const MERGE: &str = "application/merge-patch+json";
    const STRATEGIC: &str = "application/strategic-merge-patch+json";
    const APPLY: &str = "application/apply-patch+yaml";
    let patch_type = match (media::essence(request.header(CONTENT_TYPE)), call.resource().custom) {
        (JSON, _) => Some(PatchType::Json),
        (MERGE, _) => Some(PatchType::Merge),
        (STRATEGIC, false) => Some(PatchType::Strategic),
        (APPLY, _) => None,
        (_, true) => return Err(media::unsupported(&[JSON, MERGE, APPLY].join(", "))),
        (_, false) => return Err(media::unsupported(&[JSON, MERGE, STRATEGIC, APPLY].join(", "))),
    };
    let renderer = Renderer::new(request, &call)?;
    let body = body.read().await?;
    let force = request.query.flag("force");
    let (edit, error) = match patch_type {
        Some(patch_type) => (
            Edit::Patch(patch_type, &body),
            force.map(|_| FieldError::forbidden("force", "may not be specified for non-apply patch")),
        ),
        None => (
            Edit::Apply { body: &body, force: force == Some(true) },
            (request.query.text("fieldManager").is_empty())
                .then(|| FieldError::required("fieldManager", "is required for apply patch")),
        ),
    };
    let options = options::for_write(request, "PatchOptions", error.into_iter().collect())?;
    let call = configure(call, request, &options);
    answer(&renderer, &call, pipeline.update(&call, edit).await?)
}

pub async fn delete(
    pipeline: &Pipeline,
    request: &Request<'_>,
    call: Call<'_>,
    body: &mut RequestBody,
) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    let options = options::for_delete(request, &body.read().await?, call.cluster.release())?;
    let (call, resource) = (configure(call, request, &options), call.resource());
    let deleted = pipeline.delete(&call, &read_delete(&options)?).await?;
    // Only the old way of asking for a cascade learns that it is still under way.
    let code = if !deleted.is_gone && options["orphanDependents"].as_bool() == Some(false) { 202 } else { 200 };
    if let Some(json) = deleted.shown {
        return renderer.object(resource, code, json);
    }
    let details = Details {
        name: call.name.into(),
        group: resource.group.to_string(),
        kind: resource.plural.to_string(),
        uid: deleted.uid.into(),
        ..Details::default()
    };
    let status = value!({"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Success", "details": details.to_value()});
    Ok(reply::encoded(code, &status, renderer.media))
}

pub async fn delete_collection(
    pipeline: &Pipeline,
    request: &Request<'_>,
    call: Call<'_>,
    body: &mut RequestBody,
) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    let list_options = ListOptions::read(&request.query, &call, Listing::Once)?;
    let options = options::for_delete(request, &body.read().await?, call.cluster.release())?;
    let (call, delete_options) = (configure(call, request, &options), read_delete(&options)?);
    let page = read::page(&call, &list_options).await?;
    let (page_objects, delete_options) = (&page.objects, &delete_options);
    let delete = |index: usize| async move {
        match pipeline.delete(&Call { name: &page_objects[index].key().name, ..call }, delete_options).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    };
    stream::iter(0..page.objects.len()).map(delete).buffered(DELETIONS_AT_ONCE).try_collect::<()>().await?;
    renderer.list(call.endpoint, page)
}
