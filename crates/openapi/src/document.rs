//! A document under construction.

use std::collections::BTreeMap;

use crdplane_object::{Map, Release, Value, value};
use crdplane_resource::Resource;

use crate::builtin::{META, Schemas};
use crate::routes::{Body, routes};
use crate::{Dialect, custom, render};

pub struct Document {
    dialect: Dialect,
    paths: BTreeMap<String, Value>,
    schemas: Schemas,
    has_builtin: bool,
}

impl Document {
    pub fn new(dialect: Dialect, release: Release) -> Self {
        Self { dialect, paths: BTreeMap::new(), schemas: Schemas::new(dialect, release), has_builtin: false }
    }

    /// Describes a resource: its paths, and every schema that they lead to. A custom resource comes with its CRD.
    pub fn add(&mut self, resource: &Resource, definition: Option<&Value>) {
        self.has_builtin |= definition.is_none();
        if let Some(definition) = definition {
            custom::define(&mut self.schemas, resource, definition);
        } else {
            self.add_discovery(resource);
        }
        for route in routes(resource) {
            let mut refer = |body: &Body| match body {
                Body::Custom(kind) => self.dialect.reference(&custom::schema_name(resource, kind)),
                Body::Builtin { api_version, kind } => self.schemas.kind(api_version, kind),
            };
            let item = render::path_item(self.dialect, resource, &route, &mut refer);
            self.paths.insert(route.path, item);
        }
    }

    fn add_discovery(&mut self, resource: &Resource) {
        let is_core = resource.group.is_empty();
        let base = if is_core { "/api/".to_owned() } else { format!("/apis/{}/", resource.group) };
        let resources = (format!("{base}{}/", resource.version), Some(&*resource.version), "APIResourceList");
        let versions = (base, None, if is_core { "APIVersions" } else { "APIGroup" });
        // A v3 document is about one version.
        for (path, version, kind) in [resources].into_iter().chain((self.dialect == Dialect::V2).then_some(versions)) {
            let item = || render::discovery(self.dialect, &resource.group, version, &self.schemas.kind(META, kind));
            self.paths.entry(path).or_insert_with(item);
        }
    }

    pub fn finish(self) -> Value {
        let info = if self.dialect == Dialect::V3 && !self.has_builtin {
            value!({"title": "Kubernetes CRD Swagger", "version": "v0.1.0"})
        } else {
            value!({"title": "Kubernetes", "version": self.schemas.release.to_string()})
        };
        let (paths, schemas) = (self.paths.into_iter().collect::<Map>(), self.schemas.finish());
        let token = value!({"BearerToken": {"type": "apiKey", "description": "A token in the Authorization header.", "name": "authorization", "in": "header"}});
        match self.dialect {
            Dialect::V2 => value!({
             "swagger": "2.0", "info": info, "paths": paths, "definitions": schemas,
             "securityDefinitions": token, "security": [{"BearerToken": []}],
            }),
            Dialect::V3 => {
                let mut components = value!({"schemas": schemas});
                components.set_or_remove("securitySchemes", self.has_builtin.then_some(token));
                value!({"openapi": "3.0.0", "info": info, "paths": paths, "components": components})
            }
        }
    }
}
