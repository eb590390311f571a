//! The types that are served right now: the built-in ones, and one for each version of each CRD.

pub mod order;
mod runtime_config;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crdplane_object::{Release, Str, Value, split_api_version};
use crdplane_resource::Resource;
use crdplane_resource::custom::{Conversion, Definition};
use crdplane_store::Key;
use foldhash::HashMap;
use parking_lot::RwLock;
use tokio_util::sync::CancellationToken;

pub use self::runtime_config::RuntimeConfig;

/// A CRD while one spec of it is in force.
pub struct Custom {
    pub definition: Definition,
    pub terminating: AtomicBool,
    /// Cancelled when the spec changes or the CRD goes. Its watches end, and clients come back to the new one.
    pub retired: CancellationToken,
}

impl Custom {
    pub fn new(definition: Definition) -> Arc<Self> {
        Arc::new(Self { terminating: definition.terminating.into(), definition, retired: CancellationToken::new() })
    }

    /// One for each version, served or not.
    pub fn endpoints(self: &Arc<Self>) -> Vec<Arc<Endpoint>> {
        self.definition.versions.iter().map(|version| Endpoint::new(&version.resource, Some(self))).collect()
    }
}

/// One version of one type.
pub struct Endpoint {
    pub resource: Arc<Resource>,
    pub custom: Option<Arc<Custom>>,
    form: OnceLock<u64>,
}

impl Endpoint {
    fn new(resource: &Arc<Resource>, custom: Option<&Arc<Custom>>) -> Arc<Self> {
        Arc::new(Self { resource: resource.clone(), custom: custom.cloned(), form: OnceLock::new() })
    }

    pub fn key(&self, namespace: &str, name: &str) -> Key {
        Key::new(&*self.resource.storage_name, if self.resource.namespaced { namespace } else { "" }, name)
    }

    /// Names the way in which this endpoint reads objects of its own version. It is stored with them, so it
    /// depends on nothing but the version and its schema, which for a built-in kind is the release's.
    pub fn form(&self) -> u64 {
        *self.form.get_or_init(|| fingerprint(self.resource.rules.schema_hash(), &self.resource.api_version))
    }

    /// Names the way in which it reads any object, which for another version depends on the whole CRD.
    pub fn converted_form(&self) -> u64 {
        let Some(Custom { definition, .. }) = self.custom.as_deref() else { return self.form() };
        fingerprint(self.form().wrapping_add(definition.generation.cast_unsigned()), &definition.uid)
    }

    /// The webhook's client configuration and review versions, if one converts this type.
    pub fn conversion_webhook(&self) -> Option<(&Value, &[Str])> {
        match &self.custom.as_ref()?.definition.conversion {
            Conversion::Webhook { client_config, review_versions } => Some((client_config, review_versions)),
            Conversion::None => None,
        }
    }

    pub fn is_terminating(&self) -> bool {
        self.custom.as_ref().is_some_and(|custom| custom.terminating.load(Ordering::Relaxed))
    }

    /// Every version of this type, served or not.
    pub fn versions(&self) -> impl Iterator<Item = &Arc<Resource>> {
        let custom = self.custom.iter().flat_map(|custom| &custom.definition.versions).map(|version| &version.resource);
        let builtin = if self.custom.is_some() { &[] } else { crdplane_builtins::resources(self.resource.release) };
        custom.chain(builtin.iter().filter(|other| other.storage_name == self.resource.storage_name))
    }

    pub fn version(&self, api_version: &str) -> Option<&Arc<Resource>> {
        if api_version == self.resource.api_version {
            return Some(&self.resource);
        }
        self.versions().find(|resource| resource.api_version == api_version)
    }
}

/// FNV-1a, which unlike the standard hashers is the same in every build. Never zero, which the store reads as none.
fn fingerprint(seed: u64, text: &str) -> u64 {
    let bytes = seed.to_le_bytes().into_iter().chain(text.bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)).max(1)
}

/// Whether the group has built-in types in some release.
pub fn is_kubernetes_group(group: &str) -> bool {
    crdplane_builtins::resources(Release::NEWEST).iter().any(|resource| resource.group == group)
}

/// The endpoints of one API group, by plural.
type Group = BTreeMap<Str, Vec<Arc<Endpoint>>>;

fn of_kind<'g>(types: &'g Group, api_version: &str, kind: &str) -> Option<&'g Arc<Endpoint>> {
    let is_it = |r: &Resource| r.served && r.kind == kind && r.api_version == api_version;
    types.values().flatten().find(|endpoint| is_it(&endpoint.resource))
}

pub struct Registry {
    release: Release,
    builtin: HashMap<Str, Group>,
    /// Built-in types that clients do not see. The server's own work goes on with them.
    withheld: Vec<&'static Resource>,
    custom: RwLock<HashMap<Str, Group>>,
    edition: AtomicU64,
}

impl Registry {
    pub fn new(release: Release, config: &RuntimeConfig) -> Self {
        let mut builtin = HashMap::<Str, Group>::default();
        for resource in crdplane_builtins::resources(release) {
            let versions =
                builtin.entry(resource.group.clone()).or_default().entry(resource.plural.clone()).or_default();
            versions.push(Endpoint::new(resource, None));
        }
        let withheld =
            crdplane_builtins::resources(release).iter().map(Arc::as_ref).filter(|it| !config.offers(it)).collect();
        Self { release, builtin, withheld, custom: RwLock::default(), edition: AtomicU64::new(0) }
    }

    pub const fn release(&self) -> Release {
        self.release
    }

    /// Grows whenever the endpoints change. What is read after it is at least as new.
    pub fn edition(&self) -> u64 {
        self.edition.load(Ordering::Acquire)
    }

    pub fn is_builtin_group(&self, group: &str) -> bool {
        self.builtin.contains_key(group)
    }

    fn is_offered(&self, resource: &Resource) -> bool {
        resource.served && !self.withheld.iter().any(|withheld| std::ptr::eq(*withheld, resource))
    }

    fn search(&self, group: &str, find: impl Fn(&Group) -> Option<&Arc<Endpoint>>) -> Option<Arc<Endpoint>> {
        let builtin = self.builtin.get(group).and_then(&find).cloned();
        builtin.or_else(|| self.custom.read().get(group).and_then(&find).cloned())
    }

    /// The endpoint that a URL names.
    pub fn find(&self, group: &str, version: &str, plural: &str) -> Option<Arc<Endpoint>> {
        self.search(group, |types| {
            types.get(plural)?.iter().find(|e| e.resource.version == version && self.is_offered(&e.resource))
        })
    }

    /// The endpoint that a manifest or an owner reference names.
    pub fn find_kind(&self, api_version: &str, kind: &str) -> Option<Arc<Endpoint>> {
        self.search(split_api_version(api_version).0, |types| of_kind(types, api_version, kind))
    }

    /// [`Self::find_kind`] among the built-in types, which live as long as the registry.
    pub fn find_builtin(&self, api_version: &str, kind: &str) -> Option<&Endpoint> {
        let found = of_kind(self.builtin.get(split_api_version(api_version).0)?, api_version, kind);
        found.map(Arc::as_ref).filter(|endpoint| self.is_offered(&endpoint.resource))
    }

    /// The endpoint, served or not, that reads objects stored under `storage_name` in `api_version` without
    /// converting them; failing that, or with no version given, the one of the storage version.
    pub fn find_stored(&self, storage_name: &str, api_version: Option<&str>) -> Option<Arc<Endpoint>> {
        let (plural, group) = storage_name.split_once('.').unwrap_or((storage_name, ""));
        self.search(group, |types| {
            let versions = types.get(plural)?;
            let exact = versions.iter().find(|e| Some(&*e.resource.api_version) == api_version);
            exact.or_else(|| versions.iter().find(|e| e.resource.api_version == e.resource.storage_api_version))
        })
    }

    /// What a group serves, ordered by plural.
    pub fn group(&self, group: &str) -> Vec<Arc<Endpoint>> {
        let custom = self.custom.read();
        let endpoints = self.builtin.get(group).into_iter().chain(custom.get(group)).flat_map(Group::values).flatten();
        endpoints.filter(|endpoint| self.is_offered(&endpoint.resource)).cloned().collect()
    }

    /// The names of all groups, in no order.
    pub fn groups(&self) -> Vec<Str> {
        let custom = self.custom.read();
        self.builtin.keys().chain(custom.keys().filter(|group| !self.is_builtin_group(group))).cloned().collect()
    }

    /// Serves the CRD `name` as `definition` says, or no longer. Returns whether its endpoints are new.
    pub fn define(&self, name: &str, definition: Option<Definition>) -> bool {
        let Some((plural, group)) = name.split_once('.') else { return false };
        let mut groups = self.custom.write();
        let types = groups.entry(group.into()).or_default();
        let current = types.get(plural).and_then(|versions| versions.first()?.custom.clone());
        let is_unchanged = current.as_ref().zip(definition.as_ref()).is_some_and(|(current, new)| {
            current.terminating.store(new.terminating, Ordering::Relaxed);
            let old = &current.definition;
            (&old.uid, old.generation, &old.names) == (&new.uid, new.generation, &new.names)
        });
        if !is_unchanged {
            self.edition.fetch_add(1, Ordering::Release);
            types.remove(plural);
            if let Some(definition) = definition {
                types.insert(plural.into(), Custom::new(definition).endpoints());
            }
            current.inspect(|current| current.retired.cancel());
        }
        if types.is_empty() {
            groups.remove(group);
        }
        !is_unchanged
    }
}
