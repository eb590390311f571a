//! A default must be a value that the field could have been given.

use crdplane_object::{FieldError, FieldErrors, Map, Path, Release, Value, go, value};
use crdplane_schema::rules::{OBJECT_BUDGET, Rules};
use crdplane_schema::{Additional, Schema};

use super::keywords::is_resource_meta;
use super::leniency::Leniency;

/// The way from a resource down to a field inside its `apiVersion`, `kind` or `metadata`. `None` stands for an item.
type MetaPath<'a> = Vec<Option<&'a str>>;

pub(super) fn check(root: &Schema, leniency: Leniency, path: &Path<'_>) -> FieldErrors {
    let mut errors = Vec::new();
    let mut budget = OBJECT_BUDGET;
    check_node(root, true, &[], leniency, path, &mut budget, &mut errors);
    errors
}

/// Where a child of a node lies in resource metadata: nowhere, if the result is empty.
fn descend<'a>(meta: &[Option<&'a str>], is_resource: bool, step: Option<&'a str>) -> MetaPath<'a> {
    let above = if is_resource { &[] } else { meta };
    let is_inside = !above.is_empty() || (is_resource && step.is_some_and(is_resource_meta));
    if is_inside { [above, &[step]].concat() } else { Vec::new() }
}

/// Like Kubernetes, this does not look under `additionalProperties`.
fn check_node(
    schema: &Schema,
    is_root: bool,
    meta: &[Option<&str>],
    leniency: Leniency,
    path: &Path<'_>,
    budget: &mut i64,
    errors: &mut FieldErrors,
) {
    if !schema.uses.defaults || *budget < 0 {
        return;
    }
    let is_resource = is_root || schema.embedded_resource;
    if let Some(default) = schema.default.as_deref() {
        let (path, mut default) = (path.field("default"), default.clone());
        let mut faults = if is_resource || meta.is_empty() {
            if !leniency.unpruned_defaults && schema.prune(&mut default.clone(), is_resource, None) {
                errors.push(FieldError::invalid(path, &default, "must not have unknown fields"));
            }
            check_resources(schema, &mut default, is_resource, &path)
        } else {
            let faults = check_resources(
                &Schema::new(&Value::Null, schema.release),
                &mut surround(&default, meta),
                true,
                &Path::Root,
            );
            let detail = format!("must result in valid metadata: {}", go::aggregate(&faults));
            faults.first().map(|_| FieldError::invalid(path, &default, detail)).into_iter().collect()
        };
        if faults.is_empty() {
            schema.validate_default(&default, &path, &mut faults);
        }
        if faults.is_empty() && schema.uses.rules {
            faults = Rules::new(schema, is_resource).validate_default(schema, &default, &path, budget);
        }
        errors.extend(faults);
    }
    if let Some(items) = &schema.items {
        check_node(items, false, &descend(meta, is_resource, None), leniency, &path.field("items"), budget, errors);
    }
    for (name, property) in &schema.properties {
        let meta = descend(meta, is_resource, Some(name));
        check_node(property, false, &meta, leniency, &path.field("properties").key(name), budget, errors);
    }
}

/// Checks the type and metadata of each resource in `value`.
fn check_resources(schema: &Schema, value: &mut Value, is_resource: bool, path: &Path<'_>) -> FieldErrors {
    let mut errors = Vec::new();
    match schema.coerce_embedded(value, is_resource, false, None) {
        Ok(_) => schema.validate_embedded(value, path, is_resource, &mut errors),
        Err(error) if path.is_root() => errors.push(error),
        Err(error) => {
            let separator = if error.field.starts_with('[') { "" } else { "." };
            errors.push(FieldError { field: format!("{path}{separator}{}", error.field), ..error });
        }
    }
    errors
}

/// The smallest resource that has `value` at `meta`.
fn surround(value: &Value, meta: &[Option<&str>]) -> Value {
    let wrapped = meta.iter().rev().fold(value.clone(), |inner, step| match step {
        Some(key) => Value::Map(Map::from_iter([(*key, inner)])),
        None => Value::List(vec![inner]),
    });
    let mut resource = value!({"apiVersion": "validation/v1", "kind": "Validation"});
    wrapped.entries().for_each(|(key, value)| resource.set(key, value));
    resource
}

pub(super) fn any_unpruned(source: &Value) -> bool {
    // Every release prunes alike.
    prune_defaults(&mut Schema::new(source, Release::NEWEST))
}

/// Drops from each default what an object could not keep, and says whether there was any.
pub(crate) fn prune_defaults(root: &mut Schema) -> bool {
    prune_node(root, true, &[])
}

fn prune_node(schema: &mut Schema, is_root: bool, meta: &[Option<&str>]) -> bool {
    if !schema.uses.defaults {
        return false;
    }
    let is_resource = is_root || schema.embedded_resource;
    let mut changed = false;
    if let Some(default) = schema.default.take() {
        let pruned = if is_resource || meta.is_empty() {
            let mut pruned = (*default).clone();
            schema.prune(&mut pruned, is_resource, None);
            schema.coerce_embedded(&mut pruned, is_resource, true, None).map_or(Value::Null, |_| pruned)
        } else {
            let mut resource = surround(&default, meta);
            let coerced = Schema::default().coerce_embedded(&mut resource, true, true, None);
            let kept = meta.iter().fold(&resource, |value, step| step.map_or(&value[0], |key| &value[key]));
            coerced.map_or(Value::Null, |_| kept.clone())
        };
        changed = pruned != *default;
        schema.default = (!pruned.is_null()).then(|| Box::new(pruned));
    }
    if let Some(items) = &mut schema.items {
        changed |= prune_node(items, false, &descend(meta, is_resource, None));
    }
    if let Additional::Schema(values) = &mut schema.additional {
        changed |= prune_node(values, false, &descend(meta, is_resource, Some("*")));
    }
    for (name, property) in &mut schema.properties {
        changed |= prune_node(property, false, &descend(meta, is_resource, Some(name)));
    }
    changed
}
