//! The resources that a stored CustomResourceDefinition defines.

mod compiled;
mod kind;
mod scale;
mod source;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use bytes::Bytes;
use crdplane_object::{Release, Str, Value, api_version, compare_versions};

use self::compiled::LazySchema;
use self::kind::CustomKind;
use self::source::Source;
pub(crate) use self::table::name_column;
use crate::definition::{Names, is_true};
use crate::{Resource, Verb};

/// What a server needs of a definition at all times. Schemas and printer columns stay in the stored bytes until they are used.
#[derive(Debug)]
pub struct Definition {
    pub release: Release,
    pub name: Str,
    pub uid: Str,
    pub group: Str,
    pub generation: i64,
    /// The accepted names.
    pub names: Names,
    pub names_accepted: bool,
    pub namespaced: bool,
    pub established: bool,
    pub terminating: bool,
    pub storage_version: Str,
    pub conversion: Conversion,
    pub versions: Vec<Version>,
    /// The whole CRD as JSON, with its descriptions.
    pub stored: Bytes,
}

#[derive(Debug, Clone)]
pub struct Version {
    pub name: Str,
    pub served: bool,
    pub resource: Arc<Resource>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Conversion {
    /// Only `apiVersion` changes.
    None,
    Webhook {
        client_config: Value,
        review_versions: Vec<Str>,
    },
}

impl Definition {
    /// `stored` is `crd` as JSON.
    pub fn from_crd(crd: &Value, stored: Bytes, release: Release) -> Self {
        let spec = &crd["spec"];
        let versions = spec["versions"].items();
        let webhook = &spec["conversion"]["webhook"];
        let storage = versions.iter().find(|version| version["storage"].is_true());
        let mut definition = Self {
            release,
            name: crd.name().into(),
            uid: crd.uid().into(),
            group: spec["group"].text().into(),
            generation: crd.generation(),
            names: Names::from_value(&crd["status"]["acceptedNames"]),
            names_accepted: is_true(crd, "NamesAccepted"),
            namespaced: spec["scope"] == "Namespaced",
            established: is_true(crd, "Established"),
            terminating: crd.is_deleting(),
            storage_version: storage.map_or("", |version| version["name"].text()).into(),
            conversion: match spec["conversion"]["strategy"].text() {
                "Webhook" => Conversion::Webhook {
                    client_config: webhook["clientConfig"].clone(),
                    review_versions: webhook["conversionReviewVersions"].strings().map(Str::from).collect(),
                },
                _ => Conversion::None,
            },
            versions: Vec::with_capacity(versions.len()),
            stored: stored.clone(),
        };
        let recommended = versions
            .iter()
            .filter(|version| version["served"].is_true() && !version["deprecated"].is_true())
            .map(|version| version["name"].text())
            .max_by(|a, b| compare_versions(a, b));
        for (index, version) in versions.iter().enumerate() {
            let source = Source { crd: stored.clone(), version_index: index };
            let mut resource = definition.resource(version, LazySchema::new(source, release));
            resource.deprecation = deprecation(spec, version, recommended);
            let (name, served) = (resource.version.clone(), resource.served);
            definition.versions.push(Version { name, served, resource: Arc::new(resource) });
        }
        definition
    }

    pub fn version(&self, name: &str) -> Option<&Version> {
        self.versions.iter().find(|version| version.name == name)
    }

    /// The version in which objects are written.
    pub fn storage(&self) -> Option<&Version> {
        self.version(&self.storage_version)
    }

    fn resource(&self, version: &Value, schema: LazySchema) -> Resource {
        let (names, name) = (&self.names, version["name"].text());
        let kind = CustomKind::new(self, version, schema);
        let (has_status, scale) = (kind.has_status, kind.scale.as_ref().map(scale::Scale::paths));
        Resource {
            singular: names.singular.clone(),
            list_kind: names.list_kind.clone(),
            short_names: names.short_names.clone(),
            categories: names.categories.clone(),
            namespaced: self.namespaced,
            verbs: Verb::ALL_CUSTOM,
            custom: true,
            served: version["served"].is_true(),
            has_status,
            scale,
            storage_name: self.name.clone(),
            storage_api_version: api_version(&self.group, &self.storage_version),
            ..Resource::new(self.release, &self.group, name, &names.plural, &names.kind, Box::new(kind))
        }
    }
}

fn deprecation(spec: &Value, version: &Value, recommended: Option<&str>) -> Option<String> {
    if !version["deprecated"].is_true() {
        return None;
    }
    if let Some(warning) = version["deprecationWarning"].as_str() {
        return Some(warning.to_owned());
    }
    let full_name = |version| format!("{}/{version} {}", spec["group"].text(), spec["names"]["kind"].text());
    let name = version["name"].text();
    Some(match recommended.filter(|newer| compare_versions(newer, name).is_gt()) {
        Some(newer) => format!("{} is deprecated; use {}", full_name(name), full_name(newer)),
        None => format!("{} is deprecated", full_name(name)),
    })
}
