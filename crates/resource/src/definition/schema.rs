//! The checks on one version's schema. Each stage runs only on a schema that passed the one before.

use crdplane_object::{FieldError, FieldErrorKind, FieldErrors, Path, Value};
use crdplane_schema::Schema;
use crdplane_schema::rules::{self, Exemptions};

use super::props::Keyword::{self, *};
use super::props::Props;
use super::validation::{Review, preserves_unknown_fields};
use super::{defaults, keywords, printed, schemas, structural, versions};

/// With a status subresource, `status` is validated apart from the rest. These keywords do not stand in the way.
#[rustfmt::skip]
const ALLOWED_ABOVE_STATUS: [Keyword; 22] = [
    Description, Type, Format, Title, Maximum, ExclusiveMaximum, Minimum, ExclusiveMinimum, MaxLength, MinLength,
    Pattern, MaxItems, MinItems, UniqueItems, MultipleOf, Required, Items, Properties, ExternalDocs, Example,
    XPreserveUnknownFields, XValidations,
];

/// `owner` is the path of the object that holds `openAPIV3Schema`.
pub(super) fn check(review: Review<'_>, version: &Value, has_status: bool, owner: &Path<'_>) -> FieldErrors {
    let mut errors = Vec::new();
    let Some(root) = versions::schema_of(version) else { return errors };
    let path = owner.field("openAPIV3Schema");
    if has_status {
        errors.extend(check_above_status(root, &path));
    }
    if root.has(Nullable) {
        errors.push(FieldError::forbidden(Nullable.at(&path), "nullable cannot be true at the root"));
    }
    let must_be_structural = must_be_structural(review);
    let obstacle = if must_be_structural { structural::obstacle(root) } else { None };
    let schema = Schema::new(root.source, review.release);
    let mut is_sound = false;
    if must_be_structural && obstacle.is_none() {
        let mut faults = structural::violations(root, &path);
        if faults.is_empty() {
            faults = defaults::check(&schema, review.leniency, &path);
        }
        is_sound = faults.is_empty();
        errors.extend(faults);
    }
    let mut faults = Vec::new();
    keywords::check(root, review.leniency, &path, &mut faults);
    rules::check_form(&schema, &path, &mut faults);
    if obstacle.is_some() {
        excuse_field_paths(root, &path, &mut faults);
    }
    if is_sound && schema.uses.rules {
        faults.extend(rules::check(&schema, &path, &exemptions(review, version), &faults));
    }
    errors.extend(faults);
    // The rule for the keyword that is in the way usually says it better.
    if let Some(obstacle) = obstacle.filter(|_| errors.is_empty()) {
        errors.push(FieldError::invalid(path, "", obstacle));
    }
    errors
}

/// A rule's `fieldPath` is not followed into a schema that has an obstacle.
fn excuse_field_paths(props: Props<'_>, path: &Path<'_>, faults: &mut FieldErrors) {
    if props.has(XValidations) && structural::obstacle(props).is_some() {
        let rules = XValidations.at(path).to_string();
        faults.retain(|fault| !(fault.field.starts_with(&rules) && fault.detail == rules::INVALID_PATH));
    }
    for keyword in props.keywords() {
        props.each_under(keyword, path, |child, path, _| excuse_field_paths(child, path, faults));
    }
}

fn exemptions(review: Review<'_>, version: &Value) -> Exemptions {
    let mut exemptions = Exemptions::default();
    let Some(old) = review.old else { return exemptions };
    let is_same = |stored: &Value| stored["name"] == version["name"] && stored["schema"] == version["schema"];
    exemptions.schema_unchanged = old["spec"]["versions"].items().iter().any(is_same);
    for root in schemas(old) {
        root.any(&mut |props| {
            for rule in props.get(XValidations).items() {
                exemptions.stored_rules.insert(rule["rule"].text().into());
                exemptions.stored_message_expressions.insert(rule["messageExpression"].text().into());
            }
            false
        });
    }
    exemptions
}

/// Only a definition from the beta API is excused, and only while it uses nothing that came with structural schemas.
fn must_be_structural(review: Review<'_>) -> bool {
    let modern =
        [Default, XEmbeddedResource, XPreserveUnknownFields, XIntOrString, XListMapKeys, XListType, XValidations];
    !review.leniency.non_structural
        || !preserves_unknown_fields(review.crd)
        || schemas(review.crd).any(|root| root.any(&mut |props| modern.iter().any(|&keyword| props.has(keyword))))
}

fn check_above_status(root: Props<'_>, path: &Path<'_>) -> Option<FieldError> {
    const WHEN: &str = "at the root of the schema if the status subresource is enabled";
    root.keywords().find_map(|keyword| match keyword {
        Type if root.type_name() != "object" => Some(FieldError::invalid(
            Type.at(path),
            root.type_name(),
            format!(r#"only "object" is allowed as the type {WHEN}"#),
        )),
        _ if ALLOWED_ABOVE_STATUS.contains(&keyword) => None,
        _ => {
            let allowed = ALLOWED_ABOVE_STATUS.map(|keyword| format!("{keyword:?}")).join(" ");
            let error =
                FieldError::new(FieldErrorKind::Invalid, path, format!("only [{allowed}] fields are allowed {WHEN}"));
            Some(error.showing_text(printed::schema(root.source)))
        }
    })
}
