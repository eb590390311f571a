//! What reaches into a Pod of the simulation: `log`, `exec`, `attach` and `portforward`.

mod exec;
mod forward;
mod log;
mod options;
mod rules;
mod spdy;

use std::sync::Arc;

use crdplane_cluster::access::User;
use crdplane_cluster::resources::PODS;
use crdplane_cluster::{Call, Origin, Pipeline};
use crdplane_controllers::Runtime;
use crdplane_object::{ApiError, Value};
use tokio_util::sync::CancellationToken;

use self::rules::Rules;
use crate::config::Pods;
use crate::error::Error;
use crate::http::reply::{self, Reply};
use crate::http::request::Request;
use crate::http::route::Route;

pub struct PodStreams {
    pipeline: Arc<Pipeline>,
    rules: Rules,
    runtime: Option<Arc<dyn Runtime>>,
    stopping: CancellationToken,
}

impl PodStreams {
    pub fn new(pipeline: &Arc<Pipeline>, settings: &Pods, stopping: &CancellationToken) -> Result<Self, Error> {
        let rules = settings.rules_file.as_deref().map(Rules::read).transpose()?.unwrap_or_default();
        Ok(Self { pipeline: pipeline.clone(), rules, runtime: settings.runtime.clone(), stopping: stopping.clone() })
    }

    pub fn serves(route: &Route<'_>) -> bool {
        matches!(route.subresource, "log" | "exec" | "attach" | "portforward")
            && (route.group, route.version, route.resource, route.has_tail) == ("", "v1", PODS, false)
    }

    pub async fn handle(&self, request: &Request<'_>, user: &Arc<User>, route: &Route<'_>) -> Result<Reply, ApiError> {
        if route.verb != "get" && (route.verb != "create" || route.subresource == "log") {
            return Err(reply::method_not_allowed());
        }
        let (cluster, Route { namespace, name, subresource, .. }) = (self.pipeline.cluster(), *route);
        let endpoint = cluster.registry.find("", "v1", PODS).ok_or_else(reply::no_such_resource)?;
        let call = Call {
            namespace,
            name,
            subresource,
            ..Call::new(cluster, &endpoint, user, &request.notes, Origin::Request)
        };
        if subresource != "log" {
            self.pipeline.admit_connection(&call, options::of(&call.body_resource().kind, &request.query)).await?;
        }
        let pod = call.get().await?.value();
        match route.subresource {
            "log" if pod["spec"]["nodeName"].is_null() => Ok(reply::text(204, "")),
            _ if pod["spec"]["nodeName"].is_null() => {
                Err(ApiError::bad_request(format!("pod {} does not have a host assigned", pod.name())))
            }
            "log" => {
                log::answer(request, &pod, chosen(request, &pod)?, &self.rules, self.runtime.as_deref(), &self.stopping)
            }
            "exec" => exec::answer(request, &pod, chosen(request, &pod)?, &self.rules),
            "attach" => Err(ApiError::bad_request("crdplane cannot attach to a container; read its log")),
            _ => forward::answer(request, &pod, self.runtime.clone(), self.stopping.clone()),
        }
    }
}

/// The container that a request names, or the only one, and its status.
fn chosen<'a>(request: &Request<'_>, pod: &'a Value) -> Result<(&'a str, &'a Value), ApiError> {
    let names = |list: &str| pod["spec"][list].items().iter().map(|it| it["name"].text()).collect::<Vec<_>>();
    let (main, setup) = (names("containers"), names("initContainers"));
    let name = match (request.query.text("container"), &main[..]) {
        ("", [only]) => *only,
        ("", _) => {
            let (pod, names) = (pod.name(), main.join(" "));
            return Err(ApiError::bad_request(format!(
                "a container name must be specified for pod {pod}, choose one of: [{names}]"
            )));
        }
        (asked, _) => (main.iter().chain(&setup).copied().find(|name| *name == asked))
            .ok_or_else(|| ApiError::bad_request(format!("container {asked} is not valid for pod {}", pod.name())))?,
    };
    let mut statuses =
        ["containerStatuses", "initContainerStatuses"].into_iter().flat_map(|it| pod["status"][it].items());
    Ok((name, statuses.find(|status| status["name"] == name).unwrap_or(&Value::Null)))
}
