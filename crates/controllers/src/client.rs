//! What controllers do to objects of any type. Each write goes through the version that the object is stored in, and
//! so needs no conversion.

use std::sync::Arc;

use crdplane_cluster::access::{MASTERS, SYSTEM, User};
use crdplane_cluster::registry::Endpoint;
use crdplane_cluster::served::served_all;
use crdplane_cluster::{Call, Cluster, Edit, Notes, Origin, PatchType, Pipeline, store_failure};
use crdplane_object::{ApiError, Value, compare_versions, json, value};
use crdplane_resource::deletion::{DeleteOptions, Propagation};
use crdplane_store::{Key, Object, Store};
use futures_util::{StreamExt, stream};

/// Deletions that run at once share a sync of the disk.
const DELETIONS_AT_ONCE: usize = 64;

/// A controller's identity, and its way into the write sequence.
pub struct Client {
    pipeline: Arc<Pipeline>,
    user: Arc<User>,
}

impl Client {
    /// The server itself, whose writes no webhook or policy reviews. Those of the others are, as in a cluster.
    pub fn system(pipeline: &Arc<Pipeline>) -> Self {
        Self { pipeline: pipeline.clone(), user: SYSTEM.clone() }
    }

    pub fn controller(pipeline: &Arc<Pipeline>, name: &str) -> Self {
        Self { pipeline: pipeline.clone(), user: User::controller(name).into() }
    }

    pub fn controller_manager(pipeline: &Arc<Pipeline>) -> Self {
        let user = User::authenticated("system:kube-controller-manager".into(), vec![MASTERS.into()]);
        Self { pipeline: pipeline.clone(), user: user.into() }
    }

    pub fn cluster(&self) -> &Cluster {
        self.pipeline.cluster()
    }

    pub fn store(&self) -> &Store {
        &self.cluster().store
    }

    pub async fn get(&self, key: &Key) -> Result<Option<Arc<Object>>, ApiError> {
        self.store().get(key).await.map_err(store_failure)
    }

    fn call<'a>(&'a self, endpoint: &'a Endpoint, notes: &'a Notes, namespace: &'a str, name: &'a str) -> Call<'a> {
        Call { namespace, name, ..Call::new(self.pipeline.cluster(), endpoint, &self.user, notes, Origin::Server) }
    }

    fn endpoint_of(&self, object: &Object) -> Result<Arc<Endpoint>, ApiError> {
        let stored_as = json::members(object.as_json()).find(|member| member.key == b"apiVersion");
        let stored_as = stored_as.and_then(|member| json::parse(member.value).ok()).unwrap_or_default();
        let resource = &object.key().resource;
        let endpoint = self.cluster().registry.find_stored(resource, stored_as.as_str());
        endpoint.ok_or_else(|| ApiError::unavailable(format!("no CRD serves the stored objects of {resource}")))
    }

    /// A type's objects, as a cluster's controller gets them: only if they can be read in the version that is stored
    /// now and in the preferred one. So a conversion webhook that is down holds up whatever would delete them.
    pub async fn list_readable(&self, resource: &str, namespace: Option<&str>) -> Result<Vec<Arc<Object>>, ApiError> {
        let (cluster, registry) = (self.cluster(), &self.cluster().registry);
        let objects: Vec<_> =
            cluster.store.list(resource, namespace, None, None).await.map_err(store_failure)?.collect();
        let Some(storage) = registry.find_stored(resource, None).filter(|it| it.conversion_webhook().is_some()) else {
            return Ok(objects);
        };
        served_all(cluster, &storage, &objects).await?;
        // Only the deletion of a namespace goes by discovery.
        let served = storage.versions().filter(|version| version.served && namespace.is_some());
        let preferred = served.max_by(|left, right| compare_versions(&left.version, &right.version));
        if let Some(endpoint) = preferred.and_then(|version| registry.find_stored(resource, Some(&version.api_version)))
        {
            served_all(cluster, &endpoint, &objects).await?;
        }
        Ok(objects)
    }

    /// Creates a built-in object, unless one has its name.
    pub async fn create(&self, namespace: &str, object: Value) -> Result<(), ApiError> {
        self.create_named(namespace, object).await.map(drop)
    }

    /// [`Self::create`], which returns the name of the object that it has made.
    pub async fn create_named(&self, namespace: &str, mut object: Value) -> Result<Option<String>, ApiError> {
        let endpoint = self.cluster().registry.find_kind(object.api_version(), object.kind());
        let (endpoint, notes) =
            (endpoint.ok_or_else(|| ApiError::internal("a built-in kind is not served"))?, Notes::default());
        endpoint.resource.rules.decode(&mut object).map_err(ApiError::internal)?;
        match self.pipeline.create(&self.call(&endpoint, &notes, namespace, ""), object).await {
            Ok(written) => Ok(json::parse(&written.json).ok().map(|created| created.name().to_owned())),
            Err(error) if error.reason == "AlreadyExists" => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Deletes `object` if it is still as it was read.
    pub async fn delete(&self, object: &Object, options: DeleteOptions) -> Result<(), ApiError> {
        let (key, endpoint, notes) = (object.key(), self.endpoint_of(object)?, Notes::default());
        let options = DeleteOptions {
            uid: Some(object.meta().uid.into()),
            resource_version: Some(object.revision().to_string().into()),
            ..options
        };
        let mut shown = value!({"preconditions": {"uid": object.meta().uid}});
        shown.set_or_remove("propagationPolicy", options.propagation.map(|propagation| format!("{propagation:?}")));
        let call = Call { options: &shown, ..self.call(&endpoint, &notes, &key.namespace, &key.name) };
        unless_gone(self.pipeline.delete(&call, &options).await)
    }

    /// Deletes those of `objects` that wait for no finalizer yet. It tries them all, and returns the first failure.
    pub async fn delete_all(
        &self,
        objects: impl Iterator<Item = Arc<Object>>,
        propagation: Option<Propagation>,
    ) -> Result<(), ApiError> {
        let live: Vec<_> =
            objects.filter(|object| !object.meta().deleting || object.meta().finalizers.is_empty()).collect();
        let delete =
            |index: usize| self.delete(&live[index], DeleteOptions { propagation, ..DeleteOptions::default() });
        let deletions = stream::iter(0..live.len()).map(delete);
        deletions.buffer_unordered(DELETIONS_AT_ONCE).fold(Ok(()), async |first, next| first.and(next)).await
    }

    /// Merges `patch` into `object`, through `subresource`, if it is still as it was read.
    pub async fn patch(&self, object: &Object, subresource: &str, mut patch: Value) -> Result<(), ApiError> {
        let (key, endpoint, notes) = (object.key(), self.endpoint_of(object)?, Notes::default());
        patch.metadata_mut().set("resourceVersion", object.revision().to_string());
        let call = Call { subresource, ..self.call(&endpoint, &notes, &key.namespace, &key.name) };
        unless_gone(self.pipeline.update(&call, Edit::Patch(PatchType::Merge, &json::to_vec(&patch))).await)
    }

    /// Stores `object` anew in its type's storage version, if it is still as it was read.
    pub async fn rewrite(&self, object: &Object) -> Result<(), ApiError> {
        let (key, endpoint, notes) = (object.key(), self.endpoint_of(object)?, Notes::default());
        let patch = json::to_vec(&value!({"metadata": {"resourceVersion": object.revision().to_string()}}));
        let call = Call { keeps_version: false, ..self.call(&endpoint, &notes, &key.namespace, &key.name) };
        unless_gone(self.pipeline.update(&call, Edit::Patch(PatchType::Merge, &patch)).await)
    }

    pub async fn remove_finalizer(&self, object: &Object, finalizer: &str) -> Result<(), ApiError> {
        let others: Value = object.meta().finalizers.iter().filter(|name| *name != finalizer).collect();
        self.patch(object, "", value!({"metadata": {"finalizers": others}})).await
    }
}

fn unless_gone<T>(outcome: Result<T, ApiError>) -> Result<(), ApiError> {
    outcome.map(drop).or_else(|error| if error.is_not_found() { Ok(()) } else { Err(error) })
}
