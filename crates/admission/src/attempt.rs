//! A write as webhooks and policies see it.

use std::borrow::Cow;
use std::sync::Arc;

use crdplane_cluster::convert::convert_unpruned;
use crdplane_cluster::resources::NAMESPACES;
use crdplane_cluster::{Call, Operation, store_failure};
use crdplane_object::{ApiError, Qualified, Value, names, value};
use crdplane_resource::Resource;
use crdplane_store::{Key, Object};

use crate::choice::Settings;

pub struct Attempt<'a> {
    pub call: &'a Call<'a>,
    pub settings: Settings,
    pub operation: Operation,
    /// Empty until a name is generated, and on the members of a collection.
    pub name: &'a str,
    /// A Namespace lies in itself.
    pub namespace: &'a str,
    stored_namespace: Option<Arc<Object>>,
}

/// The write's objects in one version of their type. An absent one is null.
pub struct Objects<'a> {
    pub version: &'a Resource,
    pub new: Cow<'a, Value>,
    pub old: Cow<'a, Value>,
}

impl<'a> Attempt<'a> {
    pub async fn new(call: &'a Call<'a>, settings: Settings, operation: Operation) -> Result<Self, ApiError> {
        let namespace = if call.resource().is_namespace() { call.name } else { call.namespace };
        let mut stored_namespace = None;
        if !namespace.is_empty() {
            let (store, key) = (&call.cluster.store, Key::new(NAMESPACES, "", namespace));
            stored_namespace = match store.cached(&key) {
                None => store.get(&key).await.map_err(store_failure)?,
                cached => cached,
            };
        }
        Ok(Self {
            call,
            settings,
            operation,
            name: if call.of_collection { "" } else { call.name },
            namespace,
            stored_namespace,
        })
    }

    pub fn stored_namespace(&self) -> Result<&Object, ApiError> {
        self.stored_namespace
            .as_deref()
            .ok_or_else(|| ApiError::not_found(Qualified::new("", NAMESPACES), self.namespace))
    }

    pub fn objects(&self, new: Option<&'a Value>, old: Option<&'a Value>) -> Objects<'a> {
        let hold = |object: Option<&'a Value>| object.map(Cow::Borrowed).unwrap_or_default();
        Objects { version: self.call.resource(), new: hold(new), old: hold(old) }
    }

    /// The type of the objects, when the request is seen in `version`. A Scale is the same in all.
    pub fn body_in(&self, version: &'a Resource) -> &'a Resource {
        let body = self.call.body_resource();
        if std::ptr::eq(body, self.call.resource()) { version } else { body }
    }

    pub fn needs_conversion(&self, objects: &Objects<'a>, version: &'a Resource) -> bool {
        self.body_in(objects.version).api_version != self.body_in(version).api_version
    }

    /// Borrows the objects if they need no conversion.
    pub async fn convert<'o>(&self, objects: &'o Objects<'a>, version: &'a Resource) -> Result<Objects<'o>, ApiError> {
        let mut converted = Objects { version, new: Cow::Borrowed(&objects.new), old: Cow::Borrowed(&objects.old) };
        if self.needs_conversion(objects, version) {
            for object in [&mut converted.old, &mut converted.new] {
                self.convert_one(object.to_mut(), version).await?;
            }
        }
        Ok(converted)
    }

    /// Converts the objects in place.
    pub async fn move_to(&self, objects: &mut Objects<'a>, version: &'a Resource) -> Result<(), ApiError> {
        if self.needs_conversion(objects, version) {
            for object in [&mut objects.old, &mut objects.new] {
                self.convert_one(object.to_mut(), version).await.map_err(ApiError::internal)?;
            }
        }
        objects.version = version;
        Ok(())
    }

    /// A custom object keeps the fields that `version` lacks, as in Kubernetes.
    pub async fn convert_one(&self, object: &mut Value, version: &Resource) -> Result<(), ApiError> {
        if object.is_null() {
            return Ok(());
        }
        convert_unpruned(self.call.cluster, self.call.endpoint, std::slice::from_mut(object), &version.api_version)
            .await?;
        if version.custom { Ok(()) } else { version.rules.prune(object).map_err(ApiError::internal) }
    }

    /// An AdmissionRequest in `version`, with an empty uid and without the objects.
    pub fn describe(&self, version: &'a Resource) -> Value {
        let call = self.call;
        let kind = |body: &Resource| value!({"group": &body.group, "version": &body.version, "kind": &body.kind});
        let resource = |of: &Resource| value!({"group": &of.group, "version": &of.version, "resource": &of.plural});
        let mut options = call.options.clone();
        if let Some(kind) = self.operation.options_kind() {
            options.set("apiVersion", "meta.k8s.io/v1");
            options.set("kind", kind);
        }
        let mut request = value!({
            "uid": "",
            "kind": kind(self.body_in(version)),
            "resource": resource(version),
            "requestKind": kind(call.body_resource()),
            "requestResource": resource(call.resource()),
            "operation": self.operation.as_str(),
            "userInfo": call.user.to_value(),
            "object": Value::Null,
            "oldObject": Value::Null,
            "dryRun": call.dry_run,
            "options": options,
        });
        let optional = [
            ("name", self.name),
            ("namespace", self.namespace),
            ("subResource", call.subresource),
            ("requestSubResource", call.subresource),
        ];
        optional.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(key, text)| request.set(key, text));
        request
    }

    /// Tells the audit log, unless the key is no qualified name.
    pub fn annotate(&self, key: String, text: impl Into<String>) {
        if names::is_qualified(&key) {
            self.call.notes.annotate(key, text.into());
        }
    }

    pub fn forbidden(&self, objects: &Objects<'_>, why: impl std::fmt::Display) -> ApiError {
        let names = [self.name, objects.new.name(), objects.new.metadata()["generateName"].text()];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or("Unknown");
        ApiError::forbidden(self.call.resource().qualified(), name, why)
    }
}
