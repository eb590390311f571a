//! The kind CustomResourceDefinition: what a definition may say, and the status that it earns.

mod approval;
mod columns;
mod conversion;
mod defaults;
mod keywords;
mod leniency;
mod names;
mod printed;
mod props;
mod schema;
mod status;
mod structural;
mod table;
#[cfg(test)]
mod tests;
mod topology;
mod validation;
mod versions;
pub mod webhook;

use std::collections::{BTreeSet, HashSet};

use crdplane_facts::Message;
use crdplane_object::release::Change;
use crdplane_object::time::Timestamp;
use crdplane_object::{FieldErrors, Release, Value, go};

pub(crate) use defaults::prune_defaults;
pub use names::Names;
use props::{Keyword, Props};
pub use status::{CLEANUP_FINALIZER, begin_deletion, finish_deletion, is_true, mark_deleting_instances};
pub use status::{settle_status, settle_status_at};

use crate::{Column, DecodeError, Decoded, Kind, Part, Resource, Shape, Traits};

pub const GROUP: &str = "apiextensions.k8s.io";
pub const KIND: &str = "CustomResourceDefinition";

/// The rules of `apiextensions.k8s.io/v1` CustomResourceDefinition.
#[derive(Debug, Clone, Copy, Default)]
pub struct DefinitionKind(pub Release);

impl DefinitionKind {
    pub fn resource(self) -> Resource {
        Resource {
            namespaced: false,
            has_status: true,
            short_names: vec!["crd".into(), "crds".into()],
            categories: vec!["api-extensions".into()],
            ..Resource::new(self.0, GROUP, "v1", "customresourcedefinitions", KIND, Box::new(self))
        }
    }

    fn message(self) -> &'static Message {
        crdplane_facts::find(self.0, GROUP, "v1", KIND).expect("the table of built-in types has this kind")
    }

    fn normalise(self, crd: &mut Value) -> Result<Decoded, DecodeError> {
        let mut decoded = Decoded::default();
        crdplane_facts::normalise(self.message(), crd, &mut decoded.unknown_fields)
            .map_err(|error| DecodeError(error.to_string()))?;
        Ok(decoded)
    }
}

impl Kind for DefinitionKind {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn shape(&self) -> Shape<'_> {
        Shape::builtin(self.message())
    }

    fn decode(&self, crd: &mut Value) -> Result<Decoded, DecodeError> {
        let decoded = self.normalise(crd)?;
        names::fill_in(crd.entry("spec").entry("names"));
        conversion::fill_in(crd.entry("spec").entry("conversion"));
        if crd["status"]["storedVersions"].items().is_empty() {
            versions::record_storage_version(crd);
        }
        Ok(decoded)
    }

    fn prune(&self, crd: &mut Value) -> Result<(), DecodeError> {
        self.normalise(crd).map(drop)
    }

    fn schema_hash(&self) -> u64 {
        self.0.fingerprint()
    }

    fn prepare(&self, crd: &mut Value, old: Option<&Value>, part: Part, _: Timestamp) {
        match (old, part) {
            (Some(old), Part::Status) => return crd.set("spec", &old["spec"]),
            (Some(old), _) => {
                crd.set("status", &old["status"]);
                if crd["spec"] != old["spec"] {
                    crd.metadata_mut().set("generation", old.generation().saturating_add(1));
                }
            }
            (None, _) => {
                crd.set("status", status::blank());
                crd.metadata_mut().set("generation", 1);
            }
        }
        versions::record_storage_version(crd);
    }

    fn validate(&self, crd: &Value, old: Option<&Value>, part: Part) -> FieldErrors {
        validation::check(crd, old, part, self.0)
    }

    fn warnings(&self, crd: &Value, old: Option<&Value>, part: Part) -> Vec<String> {
        let mut warnings = if part == Part::Main { advice(crd, self.0) } else { Vec::new() };
        if let Some(old) = old.filter(|_| !warnings.is_empty()) {
            let familiar: HashSet<_> = advice(old, self.0).into_iter().collect();
            warnings.retain(|warning| !familiar.contains(warning));
        }
        warnings
    }

    fn reset_fields(&self, part: Part) -> &'static [&'static [&'static str]] {
        match part {
            Part::Status if self.0.has(Change::StatusWritersOwnNoMetadata) => &[&["spec"]],
            Part::Status => &[&["metadata"], &["spec"]],
            _ => &[&["status"]],
        }
    }

    fn columns(&self) -> Vec<Column> {
        table::columns(self.0)
    }

    fn cells(&self, crd: &Value) -> Vec<Value> {
        table::cells(crd, self.0)
    }
}

/// Each version's `openAPIV3Schema`.
fn schemas(crd: &Value) -> impl Iterator<Item = Props<'_>> {
    crd["spec"]["versions"].items().iter().filter_map(versions::schema_of)
}

/// The warnings about what its schemas say in vain.
fn advice(crd: &Value, release: Release) -> Vec<String> {
    let (mut warnings, mut seen, mut set_items) = (Vec::new(), HashSet::new(), BTreeSet::new());
    for root in schemas(crd) {
        root.any(&mut |props| {
            if let Some(format) = props.get(Keyword::Format).as_str()
                && crdplane_schema::is_unrecognised_format(props.type_name(), format, release)
                && seen.insert(format)
            {
                warnings.push(format!("unrecognized format {}", go::quote(format)));
            }
            if props.source["x-kubernetes-list-type"] == "set" && release.has(Change::SetsOfObjectsWarning) {
                set_items
                    .extend(Some(props.source["items"]["type"].text()).filter(|it| matches!(*it, "object" | "array")));
            }
            false
        });
    }
    warnings.extend(set_items.into_iter().map(|items| {
        format!(
            "x-kubernetes-list-type: set for items of type \"{items}\" is not supported by server-side apply or CEL validation rules"
        )
    }));
    warnings
}
