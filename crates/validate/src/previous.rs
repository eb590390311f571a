//! The objects that an update would replace.

use std::collections::HashMap;

use crdplane_object::time::Timestamp;
use crdplane_object::{Ids, Str, Value, json, split_api_version};
use crdplane_resource::definition::settle_status;
use crdplane_resource::{DecodeError, Resource};
use crdplane_store::Revision;

use crate::catalog::{Catalog, Served, is_crd};

/// Objects as JSON, by group, kind, namespace and name.
#[derive(Default)]
pub struct Previous(HashMap<[Str; 4], Box<[u8]>>);

fn identity(object: &Value, is_namespaced: bool, default_namespace: &str) -> [Str; 4] {
    let namespace = match object.namespace() {
        _ if !is_namespaced => "",
        "" => default_namespace,
        named => named,
    };
    [split_api_version(object.api_version()).0, object.kind(), namespace, object.name()].map(Str::from)
}

impl Previous {
    pub fn add(&mut self, object: &Value, catalog: &Catalog, namespace: &str) {
        if !object.name().is_empty() {
            let is_namespaced = catalog.is_namespaced(split_api_version(object.api_version()).0, object.kind());
            self.0.insert(identity(object, is_namespaced, namespace), json::to_vec(object).into());
        }
    }

    /// What the server would read from its store before it replaces it with `object`. The error says why that is
    /// beyond us.
    pub fn of(
        &self,
        object: &Value,
        served: Served<'_>,
        catalog: &Catalog,
        namespace: &str,
    ) -> Result<Option<Old>, String> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let resource = served.resource();
        let Some(held) = self.0.get(&identity(object, resource.namespaced, namespace)) else { return Ok(None) };
        let mut old = json::parse(held).map_err(|error| error.to_string())?;
        let unfit = |error| format!("the old object cannot be read: {error}");
        // The defaults of its own time were stored with it.
        let own_time = catalog.find_old(old.api_version(), old.kind()).or_else(|| served.sibling(old.api_version()));
        if let Some(written_as) = own_time {
            written_as.rules.decode(&mut old).map_err(unfit)?;
        }
        served.convert(&mut old, resource)?;
        Old::new(resource, old, namespace).map(Some).map_err(unfit)
    }
}

/// An object that is taken to be in the store. It is not validated: that it no longer would pass is why updates ratchet.
#[derive(Clone)]
pub struct Old {
    pub stored: Value,
    /// The same before the server completed it.
    sent: Value,
}

impl Old {
    pub const REVISION: Revision = 1;

    /// `object` is a manifest, or a copy from a server.
    pub fn new(resource: &Resource, mut object: Value, namespace: &str) -> Result<Self, DecodeError> {
        let has_status = !object["status"].is_null();
        resource.rules.decode(&mut object)?;
        crate::write::place(resource, &mut object, namespace);
        let sent = object.clone();
        if object.uid().is_empty() {
            resource.prepare_create(&mut object, Timestamp::now(), &Ids::default());
            if has_status && !is_crd(&object) {
                object.set("status", &sent["status"]);
            }
            // An object with too many defaults is refused when it is written.
            let _ = resource.rules.fill_defaults(&mut object);
        }
        if is_crd(&object) {
            settle_status(&mut object, []);
        }
        Ok(Self { stored: object, sent })
    }

    /// Gives the new object what the server added to the old one, such as a Job's selector. No manifest repeats that.
    pub fn pass_on(&self, new: &mut Value) {
        pass_on(&self.sent, &self.stored, new);
        new.metadata_mut().set("resourceVersion", Self::REVISION.to_string());
    }
}

fn pass_on(sent: &Value, stored: &Value, new: &mut Value) {
    for (key, held) in stored.entries() {
        match new.get_mut(key) {
            Some(entry @ Value::Map(_)) => pass_on(&sent[key], held, entry),
            None if sent.get(key).is_none() => new.set(key, held),
            _ => {}
        }
    }
}
