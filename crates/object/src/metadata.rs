//! The rules for `metadata`, and for the small structures that all kinds share.
//!
//! The values are taken to be decoded already: a field of the wrong type reads as absent.

mod shared;

use std::collections::BTreeSet;

pub use shared::{conditions, field_manager, label_selector, selector_requirement};

use crate::names::{self, NameRule, report};
use crate::release::Change;
use crate::{FieldError, FieldErrors, Path, Release, Value, go};

/// The most bytes that the keys and values of an object's annotations may have together.
pub const ANNOTATIONS_LIMIT: usize = 256 << 10;
const SUBRESOURCE_LIMIT: usize = 256;

/// Checks the metadata of a new object.
pub fn validate(
    metadata: &Value,
    namespaced: bool,
    name_rule: NameRule,
    path: &Path<'_>,
    release: Release,
) -> FieldErrors {
    let mut errors = FieldErrors::new();
    let prefix = metadata["generateName"].text();
    if !prefix.is_empty() {
        report(&mut errors, &path.field("generateName"), prefix, |prefix| name_rule.check_prefix(prefix));
    }
    match metadata["name"].text() {
        "" => errors.push(FieldError::required(path.field("name"), "name or generateName is required")),
        name => report(&mut errors, &path.field("name"), name, |name| name_rule.check(name)),
    }
    match (namespaced, metadata["namespace"].text()) {
        (true, "") => errors.push(FieldError::required(path.field("namespace"), "")),
        (true, namespace) => report(&mut errors, &path.field("namespace"), namespace, names::dns_label),
        (false, "") => {}
        (false, _) => errors.push(FieldError::forbidden(path.field("namespace"), "not allowed on this type")),
    }
    errors.extend(non_negative(&metadata["generation"], &path.field("generation")));
    errors.extend(labels(&metadata["labels"], &path.field("labels"), release));
    errors.extend(annotations(&metadata["annotations"], &path.field("annotations"), release));
    errors.extend(owner_references(&metadata["ownerReferences"], &path.field("ownerReferences"), release));
    errors.extend(finalizers(&metadata["finalizers"], &path.field("finalizers"), release));
    errors.extend(managed_fields(&metadata["managedFields"], &path.field("managedFields"), release));
    errors
}

/// Checks a change of metadata. As in Kubernetes, this leaves the shape of names and finalizers to [`validate`].
pub fn validate_update(new: &Value, old: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let mut errors = FieldErrors::new();
    if !old["deletionTimestamp"].is_null() {
        errors.extend(no_new_finalizers(&new["finalizers"], &old["finalizers"], &path.field("finalizers")));
    }
    if new["resourceVersion"].text().is_empty() {
        errors.push(FieldError::invalid(path.field("resourceVersion"), "", "must be specified for an update"));
    }
    let generation = |metadata: &Value| metadata["generation"].as_i64().unwrap_or(0);
    if release.has(Change::MetadataRequired) {
        errors.extend(non_negative(&new["generation"], &path.field("generation")));
    }
    if generation(new) < generation(old) {
        errors.push(FieldError::invalid(path.field("generation"), generation(new), "must not be decremented"));
    }
    for field in ["name", "namespace", "uid"] {
        if new[field].text() != old[field].text() {
            errors.push(FieldError::immutable(path.field(field), new[field].text()));
        }
    }
    for field in ["creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"] {
        if new[field] != old[field] {
            errors.push(FieldError::immutable(path.field(field), &new[field]));
        }
    }
    errors.extend(labels(&new["labels"], &path.field("labels"), release));
    errors.extend(annotations(&new["annotations"], &path.field("annotations"), release));
    errors.extend(owner_references(&new["ownerReferences"], &path.field("ownerReferences"), release));
    errors.extend(managed_fields(&new["managedFields"], &path.field("managedFields"), release));
    errors
}

pub fn non_negative(number: &Value, path: &Path<'_>) -> Option<FieldError> {
    let negative = number.as_i64().filter(|number| *number < 0)?;
    Some(FieldError::invalid(path, negative, "must be greater than or equal to 0"))
}

pub fn labels(labels: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let mut errors = FieldErrors::new();
    for (key, value) in labels.entries() {
        report(&mut errors, path, key, |text| names::qualified_name(text, release));
        report(&mut errors, path, value.text(), |text| names::label_value(text, release));
    }
    errors
}

pub fn annotations(annotations: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let mut errors = FieldErrors::new();
    let mut size = 0;
    for (key, value) in annotations.entries() {
        // Case does not matter in these keys.
        if !names::is_qualified(key) {
            report(&mut errors, path, key, |key| names::qualified_name(&key.to_lowercase(), release));
        }
        size += key.len() + value.text().len();
    }
    if size > ANNOTATIONS_LIMIT {
        errors.push(FieldError::too_long(path, ANNOTATIONS_LIMIT));
    }
    errors
}

/// Each such error quotes the whole list, so their number must not grow with it.
const MAX_CONTROLLER_ERRORS: usize = 16;

pub fn owner_references(owners: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let mut errors = FieldErrors::new();
    let mut controller: Option<&Value> = None;
    let mut rivals = 0;
    for (index, owner) in owners.items().iter().enumerate() {
        let requires = release.has(Change::MetadataRequired);
        errors.extend(owner_reference(owner, &if requires { path.index(index) } else { *path }, requires));
        match controller {
            _ if !owner["controller"].is_true() || rivals == MAX_CONTROLLER_ERRORS => {}
            None => controller = Some(owner),
            Some(first) => {
                rivals += 1;
                errors.push(second_controller(owners, [first, owner], path));
            }
        }
    }
    errors
}

fn owner_reference(owner: &Value, path: &Path<'_>, requires: bool) -> FieldErrors {
    const EMPTY: &str = "must not be empty";
    let (mut errors, api_version) = (FieldErrors::new(), owner["apiVersion"].text());
    let (group, version) = crate::split_api_version(api_version);
    if version.is_empty() || version.contains('/') {
        let at = path.field("apiVersion");
        errors.push(match (requires, api_version) {
            (true, "") => FieldError::required(at, EMPTY),
            (true, _) => FieldError::invalid(at, api_version, "must be <group>/<version> or <version>"),
            (false, _) => FieldError::invalid(at, api_version, "version must not be empty"),
        });
    }
    for field in ["kind", "name", "uid"].into_iter().filter(|field| owner[*field].text().is_empty()) {
        let at = path.field(field);
        errors.push(if requires { FieldError::required(at, EMPTY) } else { FieldError::invalid(at, "", EMPTY) });
    }
    if (group, version, owner["kind"].text()) == ("", "v1", "Event") {
        let error = FieldError::invalid(path, "", "/v1, Kind=Event is disallowed from being an owner");
        errors.push(error.showing_text(show_owner(owner)));
    }
    errors
}

fn second_controller(owners: &Value, pair: [&Value; 2], path: &Path<'_>) -> FieldError {
    let pair = pair.map(|owner| format!("{}/{}", owner["kind"].text(), owner["name"].text())).join(" and ");
    let detail =
        format!(r#"Only one reference can have Controller set to true. Found "true" in references for {pair}"#);
    let shown: Vec<_> = owners.items().iter().map(show_owner).collect();
    FieldError::invalid(path, "", detail).showing_text(format!("[{}]", shown.join(",")))
}

/// JSON, with the fields in the order of Go's struct.
fn show_owner(owner: &Value) -> String {
    let texts = ["apiVersion", "kind", "name", "uid"]
        .map(|field| Some(format!(r#""{field}":{}"#, go::marshal(&owner[field].text().into()))));
    let flags = ["controller", "blockOwnerDeletion"]
        .map(|field| owner[field].as_bool().map(|flag| format!(r#""{field}":{flag}"#)));
    format!("{{{}}}", texts.into_iter().chain(flags).flatten().collect::<Vec<_>>().join(","))
}

pub fn finalizers(finalizers: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let mut errors = FieldErrors::new();
    for finalizer in finalizers.strings() {
        report(&mut errors, path, finalizer, |text| names::qualified_name(text, release));
    }
    if ["orphan", "foregroundDeletion"].iter().all(|policy| finalizers.strings().any(|held| held == *policy)) {
        errors.push(FieldError::invalid(
            path,
            finalizers,
            "finalizer orphan and foregroundDeletion cannot be both set",
        ));
    }
    errors
}

fn no_new_finalizers(new: &Value, old: &Value, path: &Path<'_>) -> Option<FieldError> {
    let (new, old): (BTreeSet<_>, BTreeSet<_>) = (new.strings().collect(), old.strings().collect());
    let added: Vec<_> = new.difference(&old).map(|finalizer| go::quote(finalizer)).collect();
    let rule = "no new finalizers can be added if the object is being deleted";
    (!added.is_empty())
        .then(|| FieldError::forbidden(path, format!("{rule}, found new finalizers []string{{{}}}", added.join(", "))))
}

pub fn managed_fields(entries: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let mut errors = FieldErrors::new();
    for (index, entry) in entries.items().iter().enumerate() {
        let path = path.index(index);
        let (operation, fields_type) = (entry["operation"].text(), entry["fieldsType"].text());
        if !matches!(operation, "Apply" | "Update") {
            let at = path.field("operation");
            errors.push(match (release.has(Change::MetadataRequired), operation) {
                (true, "") => FieldError::required(at, "must not be empty"),
                (true, _) => FieldError::not_supported(at, operation, &["Apply", "Update"]),
                (false, _) => FieldError::invalid(at, operation, "must be `Apply` or `Update`"),
            });
        }
        if !matches!(fields_type, "" | "FieldsV1") {
            errors.push(FieldError::invalid(path.field("fieldsType"), fields_type, "must be `FieldsV1`"));
        }
        errors.extend(field_manager(entry["manager"].text(), &path.field("manager")));
        if entry["subresource"].text().len() > SUBRESOURCE_LIMIT {
            errors.push(FieldError::too_long(path.field("subresource"), SUBRESOURCE_LIMIT));
        }
    }
    errors
}
