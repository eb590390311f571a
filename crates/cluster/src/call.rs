//! One operation on one type, and all of it that only reads.

mod edit;
pub mod list;
mod owners;
mod scale;

use std::sync::Arc;

use bytes::Bytes;
use crdplane_object::{ApiError, Value};
use crdplane_resource::{FieldValidation, Part, Resource, ScalePaths, body_of_kind};
use crdplane_store::{Key, Object};

pub use self::edit::{Edit, PatchType};
use crate::access::{Action, User};
use crate::cluster::Cluster;
use crate::failure::store_failure;
use crate::notes::Notes;
use crate::registry::Endpoint;
use crate::served::{as_corrupt, parse, served};

/// The manager that the server's own writes go by, as clients expect to find it.
const SYSTEM_MANAGER: &str = "kube-apiserver";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A client's request, which has its entry in the journal already.
    Request,
    /// A user's file. It is judged as a request is.
    Manifest,
    /// One of the server's controllers.
    Server,
}

/// Who asks, for what, and how.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub cluster: &'a Arc<Cluster>,
    pub endpoint: &'a Endpoint,
    /// Empty for a cluster-scoped type, and across namespaces.
    pub namespace: &'a str,
    /// Empty on a collection.
    pub name: &'a str,
    pub subresource: &'a str,
    pub user: &'a Arc<User>,
    /// The request's `User-Agent`.
    pub agent: &'a str,
    pub notes: &'a Notes,
    pub manager: &'a str,
    pub dry_run: bool,
    pub field_validation: FieldValidation,
    /// The request's CreateOptions, UpdateOptions or DeleteOptions, without their type, for admission to see.
    pub options: &'a Value,
    pub origin: Origin,
    /// Store the object in this endpoint's version, and so never wait for a conversion.
    pub keeps_version: bool,
    /// Whether the write is recorded in `managedFields`. An apply always is.
    pub records_owners: bool,
    /// Whether this is a server-side apply.
    pub is_apply: bool,
    /// Whether the request named a collection, of which this object is a member.
    pub of_collection: bool,
}

impl<'a> Call<'a> {
    /// A call that names no object and has no options yet.
    pub fn new(
        cluster: &'a Arc<Cluster>,
        endpoint: &'a Endpoint,
        user: &'a Arc<User>,
        notes: &'a Notes,
        origin: Origin,
    ) -> Self {
        let is_own = origin == Origin::Server;
        Self {
            cluster,
            endpoint,
            namespace: "",
            name: "",
            subresource: "",
            user,
            agent: "",
            notes,
            manager: if is_own { SYSTEM_MANAGER } else { "" },
            dry_run: false,
            field_validation: if is_own { FieldValidation::Ignore } else { FieldValidation::default() },
            options: &Value::Null,
            origin,
            keeps_version: is_own,
            records_owners: true,
            is_apply: false,
            of_collection: false,
        }
    }

    /// `verb` on what the call names, as authorization sees it.
    pub fn action(&self, verb: &'a str) -> Action<'a> {
        let Self { namespace, name, subresource, .. } = *self;
        let resource = self.resource();
        Action { verb, group: &resource.group, resource: &resource.plural, subresource, namespace, name, path: None }
    }

    /// Whether the caller may do this.
    pub fn may(&self, action: &Action<'_>) -> bool {
        self.cluster.authorizer.allows(self.user, action)
    }

    pub fn resource(&self) -> &'a Resource {
        &self.endpoint.resource
    }

    pub fn key(&self) -> Key {
        self.endpoint.key(self.namespace, self.name)
    }

    /// The object's replica paths, on a call to its `/scale`.
    pub fn scale(&self) -> Option<&'a ScalePaths> {
        self.resource().scale.as_ref().filter(|_| self.subresource == "scale")
    }

    /// The type of the bodies that the call carries.
    pub fn body_resource(&self) -> &'a Resource {
        let resource = self.resource();
        let kind = match self.subresource {
            "" | "status" => return resource,
            "scale" => "Scale",
            "attach" => "PodAttachOptions",
            "exec" => "PodExecOptions",
            "portforward" => "PodPortForwardOptions",
            name => resource.subresources.iter().find(|other| other.name == name).map_or("", |other| other.kind),
        };
        body_of_kind(kind, resource.release).unwrap_or(resource)
    }

    pub fn part(&self) -> Part {
        match self.subresource {
            "status" => Part::Status,
            name => {
                self.resource().subresources.iter().find(|s| s.name == name).map_or(Part::Main, |s| Part::Other(s.name))
            }
        }
    }

    pub fn not_found(&self) -> ApiError {
        ApiError::not_found(self.resource().qualified(), self.name)
    }

    pub async fn find(&self) -> Result<Option<Arc<Object>>, ApiError> {
        self.cluster.store.get(&self.key()).await.map_err(store_failure)
    }

    pub async fn get(&self) -> Result<Arc<Object>, ApiError> {
        self.find().await?.ok_or_else(|| self.not_found())
    }

    pub async fn served(&self, object: &Arc<Object>) -> Result<Bytes, ApiError> {
        served(self.cluster, self.endpoint, object).await
    }

    /// [`Self::served`] for a get, which blames the object if its conversion fails.
    pub async fn read(&self, object: &Arc<Object>) -> Result<Bytes, ApiError> {
        self.served(object).await.map_err(|error| match error.message.starts_with("conversion webhook") {
            true => as_corrupt(self.endpoint, object, error),
            false => error,
        })
    }

    pub async fn served_value(&self, object: &Arc<Object>) -> Result<Value, ApiError> {
        parse(&self.served(object).await?)
    }
}
