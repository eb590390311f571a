//! ValidatingAdmissionPolicy and its binding.

use std::collections::HashSet;

use crdplane_cel::{CompileError, Program};
use crdplane_object::{FieldError, Value, metadata, names};
use crdplane_resource::jsonpath::JsonPath;

use super::matching;
use crate::check::At;
use crate::expressions::{Fault, Purpose, Scope};
use crate::rules::Rules;

const MAX_ANNOTATIONS: usize = 20;
const MAX_VALUE_EXPRESSION_BYTES: usize = 5 * 1024;

pub const POLICY: Rules = Rules {
    validate: check_policy,
    validate_part: |at, _, _| check_status(at),
    warn: super::warn_of_name,
    ..Rules::GUARDED
};

pub const BINDING: Rules = Rules { validate: check_binding, warn: super::warn_of_name, ..Rules::COUNTED };

/// Reports what is wrong with the expression at `at`, whose text is `source`.
pub fn report(at: &At<'_>, source: &str, compiled: Result<Program, Fault>) {
    match compiled {
        Ok(_) => {}
        Err(fault @ Fault::Compile(CompileError::Constant(_))) => {
            at.push(FieldError::internal(at.path, fault.to_string()))
        }
        Err(fault) => at.invalid_as(source, fault.to_string()),
    }
}

/// The string under `key`, which is reported if it is blank.
fn specified<'a>(parent: &'a At<'_>, key: &'a str) -> Option<At<'a>> {
    let field = parent.field(key);
    if field.text().trim().is_empty() {
        field.required(format!("{key} is not specified"));
        return None;
    }
    Some(field)
}

fn compile(expression: &At<'_>, scope: &Scope, purpose: Purpose) {
    report(expression, expression.text(), scope.compile(purpose, expression.text()));
}

/// What both kinds of policy have. Returns the scope of their other expressions.
pub fn check_common(at: &At<'_>, old: Option<&Value>) -> Scope {
    super::check_name(at, old);
    let spec = at.field("spec");
    let mut scope = Scope::of_policy(&spec, at.release());
    spec.field("failurePolicy").one_of(&["Fail", "Ignore"]);
    spec.optional("paramKind").inspect(check_param_kind);
    if let Some(constraints) = spec.require("matchConstraints") {
        matching::resources(&constraints);
        constraints.require("resourceRules");
    }
    matching::conditions(&spec, &scope);
    for variable in spec.field("variables").each() {
        if let Some(name) = specified(&variable, "name").filter(|name| !is_identifier(name.text())) {
            name.invalid("must be a valid CEL identifier");
        }
        if let Some(expression) = specified(&variable, "expression") {
            report(&expression, expression.text(), scope.declare(variable["name"].text(), expression.text()));
        }
    }
    scope
}

fn check_policy(at: &At<'_>, old: Option<&Value>) {
    let (spec, scope) = (at.field("spec"), check_common(at, old));
    let (validations, annotations) = (spec.field("validations"), spec.field("auditAnnotations"));
    if validations.is_empty() && annotations.is_empty() {
        for list in [validations, annotations] {
            list.required("validations or auditAnnotations must contain at least one item");
        }
    }
    validations.each().for_each(|validation| check_validation(&validation, &scope));
    if annotations.items().len() > MAX_ANNOTATIONS {
        annotations.invalid(format!("must not have more than {MAX_ANNOTATIONS} auditAnnotations"));
    }
    annotations.each().for_each(|annotation| check_annotation(&annotation, at.name(), &scope));
    annotations.distinct("key", |key| key.duplicate());
}

/// Exactly the names that need no escape as a field's.
fn is_identifier(name: &str) -> bool {
    names::c_identifier(name).is_empty()
        && (name.contains("__") || crdplane_cel::escape(name).is_some_and(|escaped| escaped == name))
}

fn check_param_kind(kind: &At<'_>) {
    let joined = |faults: Vec<String>, prefix: &str| {
        if faults.is_empty() { faults } else { vec![format!("{prefix}{}", faults.join(","))] }
    };
    if let Some(field) = kind.require("apiVersion") {
        match crdplane_object::split_api_version(field.text()) {
            (_, version) if version.contains('/') => {
                field.invalid(format!("unexpected GroupVersion string: {}", field.text()))
            }
            (group, version) => {
                if !group.is_empty() {
                    field.check_text(group, |group: &str| joined(names::dns_subdomain(group), ""));
                }
                match version {
                    "" => field.invalid("version must be specified"),
                    _ => field.check_text(version, |version: &str| joined(names::dns_1035_label(version), "")),
                }
            }
        }
    }
    if let Some(name) = kind.require("kind") {
        let prefix = "may have mixed case, but should otherwise match: ";
        name.check(|name: &str| joined(names::dns_1035_label(&name.to_lowercase()), prefix));
    }
}

fn check_validation(validation: &At<'_>, scope: &Scope) {
    const BLANK: &str = "must be non-empty if specified";
    specified(validation, "expression").inspect(|expression| compile(expression, scope, Purpose::Validation));
    match validation.filled("messageExpression") {
        Some(expression) if expression.text().trim().is_empty() => expression.invalid(BLANK),
        Some(expression) => compile(&expression, scope, Purpose::Message),
        None => {}
    }
    match validation.filled("message") {
        Some(message) if message.text().trim().is_empty() => message.invalid(BLANK),
        Some(message) if message.text().trim().contains(['\n', '\r']) => {
            message.invalid("must not contain line breaks")
        }
        _ => {}
    }
    validation.optional("reason").inspect(|reason| reason.one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge"]));
}

fn check_annotation(annotation: &At<'_>, policy: &str, scope: &Scope) {
    let key = annotation.field("key");
    match policy {
        "" => key.invalid("requires metadata.name be non-empty"),
        _ => key.check_text(&format!("{policy}/{}", key.text()), names::qualified_name),
    }
    match specified(annotation, "valueExpression") {
        Some(expression) if expression.text().trim().len() > MAX_VALUE_EXPRESSION_BYTES => {
            expression.required(format!("must not exceed {MAX_VALUE_EXPRESSION_BYTES} bytes in length"));
        }
        Some(expression) => compile(&expression, scope, Purpose::Annotation),
        None => {}
    }
}

fn check_status(at: &At<'_>) {
    for warning in at.field("status.typeChecking.expressionWarnings").each() {
        warning.require("warning");
        let reference = warning.field("fieldRef");
        match reference.text().trim() {
            "" => reference.required(""),
            path => {
                if let Err(error) = JsonPath::parse(path) {
                    reference.invalid_as(path, error.to_string());
                }
            }
        }
    }
    let conditions = at.field("status.conditions");
    at.extend(metadata::conditions(&conditions, &conditions.path, at.release()));
}

/// What both kinds of binding have.
pub fn check_target(at: &At<'_>, old: Option<&Value>) {
    super::check_name(at, old);
    let spec = at.field("spec");
    spec.require("policyName").inspect(|name| name.check(names::dns_subdomain));
    spec.optional("paramRef").inspect(check_param_ref);
    spec.optional("matchResources").inspect(matching::resources);
}

fn check_binding(at: &At<'_>, old: Option<&Value>) {
    check_target(at, old);
    let spec = at.field("spec");
    let Some(actions) = spec.require_because("validationActions", "at least one validation action is required") else {
        return;
    };
    let mut seen = HashSet::new();
    for action in actions.each() {
        action.one_of(&["Audit", "Deny", "Warn"]);
        if !seen.insert(action.value.text()) {
            action.duplicate();
        }
    }
    if seen.contains("Deny") && seen.contains("Warn") {
        actions.invalid(
            "must not contain both Deny and Warn (repeating the same validation failure information in the API \
             response and headers serves no purpose)",
        );
    }
}

fn check_param_ref(reference: &At<'_>) {
    let (name, selector) = (reference.filled("name"), reference.optional("selector"));
    name.inspect(|name| name.check(names::path_segment));
    selector.inspect(At::label_selector);
    match (name, selector) {
        (Some(name), Some(selector)) => {
            [name, selector].iter().for_each(|field| field.forbidden("name and selector are mutually exclusive"));
        }
        (None, None) => reference.required("one of name or selector must be specified"),
        _ => {}
    }
    reference.require("parameterNotFoundAction").inspect(|action| action.one_of(&["Deny", "Allow"]));
}
