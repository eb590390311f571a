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
#[cfg(test)]
mod tests;
mod topology;
mod validation;
mod versions;
pub mod webhook;

use std::collections::HashSet;

use crdplane_facts::Message;
use crdplane_object::time::Timestamp;
use crdplane_object::{FieldErrors, Value, go};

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
pub struct DefinitionKind;

impl DefinitionKind {
    pub fn resource() -> Resource {
        Resource {
            namespaced: false,
            has_status: true,
            short_names: vec!["crd".into(), "crds".into()],
            categories: vec!["api-extensions".into()],
            ..Resource::new(GROUP, "v1", "customresourcedefinitions", KIND, Box::new(Self))
        }
    }

    fn message() -> &'static Message {
        crdplane_facts::find(GROUP, "v1", KIND).expect("the table of built-in types has this kind")
    }

    fn normalise(crd: &mut Value) -> Result<Decoded, DecodeError> {
        let mut decoded = Decoded::default();
        crdplane_facts::normalise(Self::message(), crd, &mut decoded.unknown_fields)
            .map_err(|error| DecodeError(error.to_string()))?;
        Ok(decoded)
    }
}

impl Kind for DefinitionKind {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn shape(&self) -> Shape<'_> {
        Shape::builtin(Self::message())
    }

    fn decode(&self, crd: &mut Value) -> Result<Decoded, DecodeError> {
        let decoded = Self::normalise(crd)?;
        names::fill_in(crd.entry("spec").entry("names"));
        conversion::fill_in(crd.entry("spec").entry("conversion"));
        if crd["status"]["storedVersions"].items().is_empty() {
            versions::record_storage_version(crd);
        }
        Ok(decoded)
    }

    fn prune(&self, crd: &mut Value) -> Result<(), DecodeError> {
        Self::normalise(crd).map(drop)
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
        validation::check(crd, old, part)
    }

    fn warnings(&self, crd: &Value, old: Option<&Value>, part: Part) -> Vec<String> {
        let mut formats = if part == Part::Main { unknown_formats(crd) } else { Vec::new() };
        if let Some(old) = old.filter(|_| !formats.is_empty()) {
            let familiar: HashSet<_> = unknown_formats(old).into_iter().collect();
            formats.retain(|format| !familiar.contains(format));
        }
        formats.into_iter().map(|format| format!("unrecognized format {}", go::quote(format))).collect()
    }

    fn reset_fields(&self, part: Part) -> &'static [&'static [&'static str]] {
        if part == Part::Status { &[&["metadata"], &["spec"]] } else { &[&["status"]] }
    }

    fn columns(&self) -> Vec<Column> {
        let created = Column {
            name: "Created At".into(),
            column_type: "date".into(),
            description: "When the object was created.".into(),
            ..Column::default()
        };
        vec![crate::custom::name_column(), created]
    }

    fn cells(&self, crd: &Value) -> Vec<Value> {
        vec![crd.name().into(), crd.metadata()["creationTimestamp"].clone()]
    }
}

/// Each version's `openAPIV3Schema`.
fn schemas(crd: &Value) -> impl Iterator<Item = Props<'_>> {
    crd["spec"]["versions"].items().iter().filter_map(versions::schema_of)
}

fn unknown_formats(crd: &Value) -> Vec<&str> {
    let (mut formats, mut seen) = (Vec::new(), HashSet::new());
    for root in schemas(crd) {
        root.any(&mut |props| {
            if let Some(format) = props.get(Keyword::Format).as_str()
                && props.type_name() == "string"
                && !crdplane_schema::is_known_format(format)
                && seen.insert(format)
            {
                formats.push(format);
            }
            false
        });
    }
    formats
}
