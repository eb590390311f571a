//! One saved object, and where it goes.

use crdplane_object::{Release, Value, split_api_version};

use crate::backup::{Key, is_core, key, key_of, portable};
use crate::crd::is_crd;
use crate::text::object_name;
use crate::{ApiType, Crd, Discovery, managers};

pub(super) struct Entry {
    /// As it is created: with no owner and no manager.
    pub object: Value,
    pub api_type: ApiType,
    /// With the UIDs that they had, if those are known.
    pub owners: Vec<Value>,
    pub managers: Vec<Value>,
    pub is_custom: bool,
}

/// What is owned goes before its owner. Otherwise a running operator would miss it and make a new one, such as a Secret
/// with another password.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wave {
    Namespaces,
    Data,
    Owned,
    Rest,
}

impl Wave {
    pub const ALL: [Self; 4] = [Self::Namespaces, Self::Data, Self::Owned, Self::Rest];
}

impl Entry {
    /// `home` is the namespace for an object that needs one and names none.
    pub fn new(mut object: Value, discovery: &Discovery, home: &str) -> Result<Self, String> {
        let (api_version, kind) = (object.api_version(), object.kind());
        let api_type = discovery.types.iter().find(|known| known.api_version == api_version && known.kind == kind);
        let unserved = || format!("{kind} {}: {api_version} does not serve this kind", object_name(&object));
        let api_type = api_type.ok_or_else(unserved)?.clone();
        if object.name().is_empty() {
            return Err(format!("a {kind} has no name"));
        }
        if api_type.namespaced && object.namespace().is_empty() {
            object.metadata_mut().set("namespace", home);
        }
        Ok(Self::of_type(object, api_type))
    }

    /// `decoded` has the server's defaults.
    pub fn of_crd(saved: Value, decoded: &Crd) -> Self {
        let mut entry = Self::of_type(saved, ApiType::crds());
        entry.object.set("spec", &decoded["spec"]);
        entry
    }

    fn of_type(object: Value, api_type: ApiType) -> Self {
        let is_builtin = crdplane_facts::message(Release::NEWEST, &api_type.api_version, &api_type.kind).is_some();
        let is_custom = !is_builtin && !is_crd(&object);
        let (owners, mut managers) =
            (object.metadata()["ownerReferences"].items().to_vec(), managers::of(&object).to_vec());
        let object = portable(object);
        managers.retain(|entry| entry["subresource"] != "status" || !object["status"].is_null());
        Self { object, api_type, owners, managers, is_custom }
    }

    pub fn key(&self) -> Key {
        key_of(&self.object)
    }

    pub fn key_of_owner(&self, owner: &Value, discovery: &Discovery) -> Key {
        let api_type = discovery.kind(split_api_version(owner.api_version()).0, owner.kind());
        let namespace = if api_type.is_some_and(|known| !known.namespaced) { "" } else { self.object.namespace() };
        key(owner.api_version(), owner.kind(), namespace, owner["name"].text())
    }

    pub fn path(&self) -> String {
        self.api_type.path_of(&self.object)
    }

    pub fn title(&self) -> String {
        let noun = if is_crd(&self.object) { "the CRD".to_owned() } else { self.api_type.name() };
        format!("{noun} {}", object_name(&self.object))
    }

    pub fn wave(&self) -> Wave {
        match self.api_type.group() {
            _ if is_core(&self.object, "Namespace") => Wave::Namespaces,
            "" => Wave::Data,
            _ if !self.owners.is_empty() => Wave::Owned,
            _ => Wave::Rest,
        }
    }

    /// Kubernetes' own controllers work a status out afresh. That of a custom object may be the only record of
    /// something.
    pub fn has_own_status(&self) -> bool {
        !self.object["status"].is_null() && self.is_custom
    }
}
