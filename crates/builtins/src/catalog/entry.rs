//! One line of the catalog, and the [`Resource`] that it stands for.

use crdplane_object::release::Change;
use crdplane_object::{Gate, Release, Str, split_api_version};
use crdplane_resource::{Resource, ScalePaths, Subresource, Traits, Verb, Verbs};

use crate::builtin::Builtin;
use crate::rules::Rules;

pub struct Entry {
    pub api_version: &'static str,
    pub kind: &'static str,
    /// The plural, then the short names.
    names: &'static str,
    category: Option<&'static str>,
    pub namespaced: bool,
    verbs: Verbs,
    has_status: bool,
    status_since: Option<Change>,
    has_scale: bool,
    subresources: &'static [Subresource],
    /// The apiVersion that it is stored in, if that is another.
    pub stored_as: Option<&'static str>,
    deprecation: Option<&'static str>,
    gate: Option<Gate>,
    pub traits: Traits,
    pub rules: &'static Rules,
}

pub const fn namespaced(api_version: &'static str, kind: &'static str, names: &'static str) -> Entry {
    let traits = Traits {
        unconditional_update: true,
        create_on_update: false,
        returns_deleted_object: false,
        orphans_by_default: false,
        ignores_propagation: false,
    };
    Entry {
        api_version,
        kind,
        names,
        category: None,
        namespaced: true,
        verbs: Verb::ALL,
        has_status: false,
        status_since: None,
        has_scale: false,
        subresources: &[],
        stored_as: None,
        deprecation: None,
        gate: None,
        traits,
        rules: &Rules::PLAIN,
    }
}

pub const fn cluster(api_version: &'static str, kind: &'static str, names: &'static str) -> Entry {
    Entry { namespaced: false, ..namespaced(api_version, kind, names) }
}

impl Entry {
    pub const fn rules(self, rules: &'static Rules) -> Self {
        Self { rules, ..self }
    }

    pub const fn category(self, category: &'static str) -> Self {
        Self { category: Some(category), ..self }
    }

    pub const fn verbs(self, verbs: Verbs) -> Self {
        Self { verbs, ..self }
    }

    pub const fn status(self) -> Self {
        Self { has_status: true, ..self }
    }

    pub const fn status_since(self, change: Change) -> Self {
        Self { status_since: Some(change), ..self }
    }

    pub fn has_status(&self, release: Release) -> bool {
        self.has_status || self.status_since.is_some_and(|change| release.has(change))
    }

    pub const fn scale(self) -> Self {
        Self { has_scale: true, ..self }
    }

    pub const fn subresources(self, subresources: &'static [Subresource]) -> Self {
        Self { subresources, ..self }
    }

    pub const fn stored_as(self, api_version: &'static str) -> Self {
        Self { stored_as: Some(api_version), ..self }
    }

    pub const fn behind(self, gate: Gate) -> Self {
        Self { gate: Some(gate), ..self }
    }

    /// A beta version with the same fields. It is stored in the stable one, where the release has that.
    pub const fn also_in(self, api_version: &'static str) -> Self {
        Self { api_version, stored_as: Some(self.api_version), ..self }
    }

    pub const fn deprecated(self, warning: &'static str) -> Self {
        Self { deprecation: Some(warning), ..self }
    }

    pub const fn put_needs_version(self) -> Self {
        Self { traits: Traits { unconditional_update: false, ..self.traits }, ..self }
    }

    pub const fn put_creates(self) -> Self {
        Self { traits: Traits { create_on_update: true, ..self.traits }, ..self }
    }

    pub const fn delete_returns_object(self) -> Self {
        Self { traits: Traits { returns_deleted_object: true, ..self.traits }, ..self }
    }

    pub const fn delete_orphans(self) -> Self {
        Self { traits: Traits { orphans_by_default: true, ..self.traits }, ..self }
    }

    pub const fn delete_ignores_propagation(self) -> Self {
        Self { traits: Traits { ignores_propagation: true, ..self.traits }, ..self }
    }

    fn exists_as(&self, api_version: &str, release: Release) -> bool {
        self.gate.is_none() || crdplane_facts::message(release, api_version, self.kind).is_some()
    }

    pub fn is_in(&self, release: Release) -> bool {
        self.gate.is_none_or(|gate| release.has(gate)) && self.exists_as(self.api_version, release)
    }

    pub fn resource(&'static self, release: Release) -> Resource {
        let (group, version) = split_api_version(self.api_version);
        let mut names = self.names.split(' ');
        let plural = names.next().unwrap_or_default();
        let replicas = |part: &str| vec![part.into(), "replicas".into()];
        let mut resource = Resource {
            short_names: names.map(Str::from).collect(),
            categories: self.category.map(Str::from).into_iter().collect(),
            namespaced: self.namespaced,
            verbs: self.verbs,
            deprecation: self.deprecation.map(String::from),
            has_status: self.has_status(release),
            scale: self
                .has_scale
                .then(|| ScalePaths { spec_replicas: replicas("spec"), status_replicas: replicas("status") }),
            subresources: self.subresources,
            ..Resource::new(release, group, version, plural, self.kind, Box::new(Builtin::new(self, release)))
        };
        if let Some(api_version) = self.stored_as.filter(|stored| self.exists_as(stored, release)) {
            resource.storage_api_version = api_version.into();
            resource.storage_name =
                crdplane_object::Qualified::new(split_api_version(api_version).0, plural).to_string().into();
        }
        resource
    }
}
