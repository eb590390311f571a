//! Requests for objects: finds the type, reads parameters and body, and shapes the answer.

mod actions;
mod components;
mod decode;
mod list_pace;
mod options;
mod read;
mod render;
mod reviews;
mod watch;
mod write;

use std::sync::Arc;

use crdplane_cluster::access::User;
use crdplane_cluster::{Call, Origin, Pipeline};
use crdplane_object::{ApiError, go, names};
use crdplane_resource::{Resource, Verb};
use http::Method;
use http::header::USER_AGENT;
use tokio_util::sync::CancellationToken;

pub use self::list_pace::ListPace;
use crate::http::media::{SERIALIZERS, STREAMS};
use crate::http::reply::{self, Reply};
use crate::http::request::{Request, RequestBody};
use crate::http::route::Route;
use crate::tokens::Tokens;

pub struct Verbs {
    pub pipeline: Arc<Pipeline>,
    pub tokens: Arc<Tokens>,
    pub list_pace: Option<Arc<ListPace>>,
    /// Ends the watches.
    pub stopping: CancellationToken,
}

impl Verbs {
    pub async fn handle(
        &self,
        request: &Request<'_>,
        user: &Arc<User>,
        route: Route<'_>,
        body: &mut RequestBody,
    ) -> Result<Reply, ApiError> {
        let (pipeline, cluster) = (&*self.pipeline, self.pipeline.cluster());
        let Some(endpoint) = cluster.registry.find(route.group, route.version, route.resource) else {
            return if cluster.registry.is_builtin_group(route.group) {
                Err(reply::no_such_resource())
            } else {
                Ok(reply::page_not_found())
            };
        };
        let resource = &*endpoint.resource;
        if resource.custom && !fits_scope(resource, &route) {
            return Ok(reply::page_not_found());
        }
        let verb =
            if resource.custom { custom_verb(resource, &route)? } else { builtin_verb(resource, &route, request)? };
        resource.deprecation.iter().for_each(|warning| request.notes.deprecated(warning));
        check_names(&route, verb)?;

        let call = Call {
            namespace: if resource.namespaced { route.namespace } else { "" },
            name: route.name,
            subresource: route.subresource,
            agent: request.header(USER_AGENT),
            of_collection: verb == Verb::DeleteCollection,
            ..Call::new(cluster, &endpoint, user, &request.notes, Origin::Request)
        };
        // Each verb's state is boxed, so a get does not pay for moving that of a patch.
        match verb {
            _ if resource.storage_name == components::COMPONENT_STATUSES => {
                Box::pin(components::read(request, call)).await
            }
            Verb::Get => read::get(request, call).await,
            Verb::List => Box::pin(read::list(request, call, self.list_pace.as_deref())).await,
            Verb::Watch => Box::pin(watch::watch(request, call, endpoint.clone(), &self.stopping)).await,
            Verb::Create => Box::pin(write::create(pipeline, &self.tokens, request, call, body)).await,
            Verb::Update => Box::pin(write::update(pipeline, request, call, body)).await,
            Verb::Patch => Box::pin(write::patch(pipeline, request, call, body)).await,
            Verb::Delete => Box::pin(write::delete(pipeline, request, call, body)).await,
            Verb::DeleteCollection => Box::pin(write::delete_collection(pipeline, request, call, body)).await,
        }
    }
}

fn fits_scope(resource: &Resource, route: &Route<'_>) -> bool {
    if resource.namespaced {
        !route.namespace.is_empty() || matches!(route.verb, "list" | "watch")
    } else {
        route.namespace.is_empty()
    }
}

/// The verbs of the route's subresource, if the type has it.
fn verbs_of(resource: &Resource, subresource: &str) -> Option<&'static [Verb]> {
    match subresource {
        "" => Some(resource.verbs),
        "status" => resource.has_status.then_some(Verb::SUBRESOURCE),
        "scale" => resource.scale.is_some().then_some(Verb::SUBRESOURCE),
        name => resource.subresources.iter().find(|other| other.name == name).map(|other| other.verbs),
    }
}

fn among(verbs: &[Verb], route: &Route<'_>) -> Option<Verb> {
    verbs.iter().copied().find(|verb| verb.as_str() == route.verb)
}

fn custom_verb(resource: &Resource, route: &Route<'_>) -> Result<Verb, ApiError> {
    let verbs =
        verbs_of(resource, route.subresource).ok_or_else(|| ApiError::not_found(resource.qualified(), route.name))?;
    among(verbs, route).ok_or_else(|| ApiError::method_not_supported(resource.qualified(), route.verb))
}

/// Built-in types have a fixed set of paths, each with its methods, and so other errors than custom ones.
fn builtin_verb(resource: &Resource, route: &Route<'_>, request: &Request<'_>) -> Result<Verb, ApiError> {
    let lacks_namespace = resource.namespaced && route.namespace.is_empty();
    let has_stray_namespace = !resource.namespaced && !route.namespace.is_empty() && !resource.is_namespace();
    let is_path = !(route.has_tail || has_stray_namespace || lacks_namespace && !route.name.is_empty());
    let has_path = |verbs: &&[Verb]| is_path && (!route.watch_in_path || verbs.contains(&Verb::Watch));
    let verbs = verbs_of(resource, route.subresource).filter(has_path).ok_or_else(reply::no_such_resource)?;
    let fits_path = |verb: &Verb| match verb {
        Verb::List => true,
        Verb::Watch => request.head.method == Method::GET,
        Verb::Create => !lacks_namespace && (route.name.is_empty() || !route.subresource.is_empty()),
        Verb::DeleteCollection => !lacks_namespace,
        Verb::Get | Verb::Update | Verb::Patch | Verb::Delete => !route.name.is_empty(),
    };
    let verb = among(verbs, route).filter(fits_path).ok_or_else(reply::method_not_allowed)?;
    request.check_accepts(if matches!(verb, Verb::List | Verb::Watch) {
        &[SERIALIZERS, STREAMS]
    } else {
        &[SERIALIZERS]
    })?;
    Ok(verb)
}

fn check_names(route: &Route<'_>, verb: Verb) -> Result<(), ApiError> {
    if route.name.is_empty() && matches!(verb, Verb::Update | Verb::Patch) {
        return Err(ApiError::bad_request("name must be provided"));
    }
    let problems = names::path_segment(route.name);
    if problems.is_empty() {
        return Ok(());
    }
    Err(ApiError::bad_request(format!("Name parameter invalid: {}: {}", go::quote(route.name), problems.join(";"))))
}
