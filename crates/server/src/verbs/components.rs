//! ComponentStatus, which is computed and not stored. The store is the only component that there is.

use std::sync::Arc;

use crdplane_cluster::Call;
use crdplane_cluster::list::Page;
use crdplane_object::{ApiError, Qualified, value};
use crdplane_store::{Object, Record};

use super::options::{ListOptions, Listing};
use super::render::Renderer;
use crate::http::reply::Reply;
use crate::http::request::Request;

pub const COMPONENT_STATUSES: &str = "componentstatuses";
/// Clients know the store by this name.
const STORE: &str = "etcd-0";

pub async fn read(request: &Request<'_>, call: Call<'_>) -> Result<Reply, ApiError> {
    let renderer = Renderer::new(request, &call)?;
    let (status, message) =
        call.cluster.store.ready().await.map_or_else(|error| ("False", error.to_string()), |()| ("True", "ok".into()));
    let conditions = value!([{"type": "Healthy", "status": status, "message": message}]);
    let store =
        value!({"apiVersion": "v1", "kind": "ComponentStatus", "metadata": {"name": STORE}, "conditions": conditions});
    let store = Arc::new(Object::new(call.endpoint.key("", STORE), Record::new(&store), 0));
    match call.name {
        "" => {
            let selection = ListOptions::read(&request.query, &call, Listing::Once)?.selection;
            let objects: Vec<_> =
                (selection.admits(call.endpoint, &store) != Some(false)).then_some(store).into_iter().collect();
            let items = objects.iter().map(|object| object.json()).collect();
            renderer.list(call.endpoint, Page { revision: 0, objects, items, continue_token: None, remaining: None })
        }
        STORE => renderer.object(call.resource(), 200, store.json()),
        name => Err(ApiError::not_found(Qualified::new("", "componentstatus"), name)),
    }
}
