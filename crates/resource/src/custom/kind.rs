//! The write rules of one version of a custom kind.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use crdplane_object::names::{NameRule, is_qualified, qualified_name};
use crdplane_object::release::Change;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, FieldError, FieldErrors, Path, Str, Value, api_version, go, json, metadata};
use crdplane_schema::Schema;

use super::Definition;
use super::compiled::LazySchema;
use super::scale::Scale;
use super::table::Table;
use crate::jsonpath::JsonPath;
use crate::{Column, DecodeError, Decoded, Kind, Part, Shape, Traits};

const METADATA: Path<'static> = Path::new("metadata");

pub(super) struct CustomKind {
    api_version: Str,
    kind: Str,
    namespaced: bool,
    pub has_status: bool,
    pub scale: Option<Scale>,
    schema: LazySchema,
    /// By the label that a field selector uses.
    selectable: Vec<(Str, JsonPath)>,
    table: OnceLock<Table>,
}

impl CustomKind {
    pub fn new(definition: &Definition, version: &Value, schema: LazySchema) -> Self {
        let selectable = version["selectableFields"].items().iter().filter_map(|field| {
            let path = field["jsonPath"].text();
            Some((path.strip_prefix('.')?.into(), JsonPath::parse(path).ok()?))
        });
        Self {
            api_version: api_version(&definition.group, version["name"].text()),
            kind: definition.names.kind.clone(),
            namespaced: definition.namespaced,
            has_status: !version["subresources"]["status"].is_null(),
            scale: Scale::new(&version["subresources"]["scale"]),
            schema,
            selectable: selectable.collect(),
            table: OnceLock::new(),
        }
    }

    fn schema(&self) -> &Schema {
        &self.schema.get().schema
    }

    fn table(&self) -> &Table {
        let columns = || json::parse(self.schema.source.in_version("additionalPrinterColumns"));
        self.table.get_or_init(|| Table::new(&columns().unwrap_or_default()))
    }

    fn coerce(&self, object: &mut Value, unknown: &mut Vec<String>) -> Result<(), DecodeError> {
        if let Some(metadata) = object.get_mut("metadata") {
            if metadata.is_null() {
                metadata.make_map();
            }
            crdplane_facts::normalise(crdplane_facts::object_meta(), metadata, unknown)
                .map_err(|error| DecodeError(error.to_string()))?;
            unknown.iter_mut().for_each(|field| field.insert_str(0, "metadata."));
        }
        let compiled = self.schema.get();
        if compiled.prunes {
            let mut pruned = Vec::new();
            compiled.schema.prune(object, true, Some(&mut pruned));
            compiled.schema.prune_nulls(object);
            unknown.append(&mut pruned);
        }
        let mut embedded = Vec::new();
        let coerced = compiled.schema.coerce_embedded(object, false, false, Some(&mut embedded));
        unknown.append(&mut embedded);
        coerced.map(drop).map_err(|error| DecodeError(error.to_string()))
    }

    fn check(&self, object: &Value, old: Option<&Value>, part: Part, warnings: &mut Vec<String>) -> FieldErrors {
        let mut errors = self.check_type(object);
        if errors.is_empty() {
            errors = self.check_content(object, old, part);
        }
        if part == Part::Main {
            self.schema().validate_embedded(object, &Path::Root, false, &mut errors);
        }
        errors.extend(self.check_lists(object, old));
        let verdict = self.schema.get().rules().validate(self.schema(), object, old, &errors);
        errors.extend(verdict.errors);
        warnings.extend(verdict.ratcheted.iter().map(FieldError::to_string));
        errors
    }

    fn check_type(&self, object: &Value) -> FieldErrors {
        [("kind", &self.kind), ("apiVersion", &self.api_version)]
            .into_iter()
            .filter(|(key, expected)| object[*key] != expected.as_str())
            .map(|(key, expected)| FieldError::invalid(key, object[key].text(), format!("must be {expected}")))
            .collect()
    }

    fn check_content(&self, object: &Value, old: Option<&Value>, part: Part) -> FieldErrors {
        let mut errors = match old {
            Some(old) => metadata::validate_update(object.metadata(), old.metadata(), &METADATA, self.schema.release),
            None => metadata::validate(
                object.metadata(),
                self.namespaced,
                NameRule::Subdomain,
                &METADATA,
                self.schema.release,
            ),
        };
        let schema = self.schema();
        match (old, part) {
            (None, _) => schema.validate(object, &Path::Root, &mut errors),
            (Some(old), Part::Status) => {
                if let Some((schema, status)) = schema.property("status").zip(object.get("status")) {
                    match old.get("status") {
                        Some(old) => schema.validate_update(status, old, &Path::new("status"), &mut errors),
                        None => schema.validate(status, &Path::new("status"), &mut errors),
                    }
                }
            }
            (Some(old), _) => schema.validate_update(object, old, &Path::Root, &mut errors),
        }
        if let Some(scale) = &self.scale {
            scale.check(object, part, &mut errors);
        }
        errors
    }

    /// Duplicates in sets and maps pass for as long as the object has had any.
    fn check_lists(&self, object: &Value, old: Option<&Value>) -> FieldErrors {
        let duplicates = |object| {
            let mut errors = Vec::new();
            self.schema().validate_lists(object, &Path::Root, &mut errors);
            errors
        };
        let errors = duplicates(object);
        if !errors.is_empty() && old.is_some_and(|old| !duplicates(old).is_empty()) { Vec::new() } else { errors }
    }
}

impl Kind for CustomKind {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn shape(&self) -> Shape<'_> {
        Shape::custom(self.schema())
    }

    fn decode(&self, object: &mut Value) -> Result<Decoded, DecodeError> {
        let mut decoded = Decoded::default();
        self.coerce(object, &mut decoded.unknown_fields)?;
        self.fill_defaults(object)?;
        Ok(decoded)
    }

    fn prune(&self, object: &mut Value) -> Result<(), DecodeError> {
        self.coerce(object, &mut Vec::new())
    }

    fn fill_defaults(&self, object: &mut Value) -> Result<bool, DecodeError> {
        self.schema().apply_defaults(object).map_err(|error| DecodeError(error.to_string()))
    }

    fn schema_hash(&self) -> u64 {
        self.schema.get().hash
    }

    fn prepare(&self, object: &mut Value, old: Option<&Value>, part: Part, _: Timestamp) {
        if let (Some(old), Part::Status) = (old, part) {
            let (status, managers) = (object.remove("status"), object.metadata_mut().remove("managedFields"));
            let kept = old.entries().filter(|(key, _)| *key != "status");
            *object = Value::Map(kept.collect());
            object.set_or_remove("status", status);
            return object.metadata_mut().set_or_remove("managedFields", managers);
        }
        if self.has_status {
            object.set_or_remove("status", old.and_then(|old| old.get("status")));
        }
        let is_content = |(key, _): &(&str, &Value)| *key != "metadata";
        if old.is_none_or(|old| object.entries().filter(is_content).ne(old.entries().filter(is_content))) {
            object.metadata_mut().set("generation", old.map_or(0, Value::generation).saturating_add(1));
        }
    }

    fn validate(&self, object: &Value, old: Option<&Value>, part: Part) -> FieldErrors {
        self.check(object, old, part, &mut Vec::new())
    }

    fn validate_update(&self, object: &Value, old: &Value, part: Part, warnings: &mut Vec<String>) -> FieldErrors {
        self.check(object, Some(old), part, warnings)
    }

    fn warnings(&self, object: &Value, old: Option<&Value>, _: Part) -> Vec<String> {
        let is_unqualified =
            |name: &&str| !name.contains('/') && !matches!(*name, "orphan" | "foregroundDeletion" | "kubernetes");
        let mut added: BTreeSet<_> =
            object.finalizers().filter(|name| is_unqualified(name) || !is_qualified(name)).collect();
        for name in old.into_iter().flat_map(Value::finalizers) {
            added.remove(name);
        }
        let advice = |name: &str| {
            let path = if name.contains('.') { " including a path (/)" } else { "" };
            format!(
                "prefer a domain-qualified finalizer name{path} to avoid accidental conflicts with other finalizer writers"
            )
        };
        let warn = |name| {
            let faults = qualified_name(name, self.schema.release)
                .into_iter()
                .chain(is_unqualified(&name).then(|| advice(name)));
            faults.map(move |fault| format!("metadata.finalizers: {}: {fault}", go::quote(name)))
        };
        added.into_iter().flat_map(warn).collect()
    }

    fn reset_fields(&self, part: Part) -> &'static [&'static [&'static str]] {
        match part {
            Part::Status if self.schema.release.has(Change::StatusWritersOwnNoMetadata) => &[&["metadata"], &["spec"]],
            Part::Status => &[&["spec"]],
            _ if self.has_status => &[&["status"]],
            _ => &[],
        }
    }

    fn check_field_label(&self, label: &str) -> Result<(), ApiError> {
        if label == "metadata.namespace" || self.selectable.iter().any(|(known, _)| known == label) {
            return Ok(());
        }
        Err(ApiError::bad_request(format!("field label not supported: {label}")))
    }

    fn selectable_field(&self, object: &Value, label: &str) -> Str {
        let path = self.selectable.iter().find(|(known, _)| known == label);
        match path.and_then(|(_, path)| path.first(object)) {
            None | Some(Value::Null) => Str::default(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => go::display(other).into(),
        }
    }

    fn columns(&self) -> Vec<Column> {
        self.table().columns()
    }

    fn cells(&self, object: &Value) -> Vec<Value> {
        self.table().cells(object)
    }

    fn scale_selector(&self, object: &Value) -> Result<Str, ApiError> {
        let selector = self.scale.as_ref().map_or(Ok(""), |scale| scale.selector(object));
        selector.map(Str::from).map_err(ApiError::unclassified)
    }
}
