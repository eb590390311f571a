//! The test for a downgrade that `install` makes, written in CEL so that the server makes it for every tool.
//!
//! It compares the stored CRD with the offered one, so the policy stays right through upgrades.

use crdplane_object::{Value, value};

/// CEL has no recursion, so the comparison of schemas is written out for this many levels.
const LEVELS: usize = 16;

/// True unless the request is a downgrade. It needs [`variables`].
pub(super) const IS_NO_DOWNGRADE: &str = "request.operation != 'UPDATE' || !variables.steps.exists(step, step < 0.0) \
     && (variables.steps.exists(step, step > 0.0) || variables.servesNewest && variables.keepsFields)";

pub(super) fn variables() -> Value {
    let is_kept = keeps_fields("old.schema.openAPIV3Schema", "new.schema.openAPIV3Schema", LEVELS);
    let variables = [
        ("steps", format!("{} + {}", steps("labels"), steps("annotations"))),
        (
            "servesNewest",
            format!(
                "oldObject.spec.versions.all(old, !old.served || object.spec.versions.exists(new, new.served \
                 && {} >= {}))",
                age("new.name"),
                age("old.name")
            ),
        ),
        (
            "keepsFields",
            format!(
                "oldObject.spec.versions.all(old, object.spec.versions.all(new, new.name != old.name || {is_kept}))"
            ),
        ),
    ];
    variables.into_iter().map(|(name, expression)| value!({"name": name, "expression": expression})).collect()
}

/// A list with a number for each label or annotation that names a release: below zero if it goes back.
fn steps(part: &str) -> String {
    let (old, new) = (format!("oldObject.metadata.{part}"), format!("object.metadata.{part}"));
    let pattern = "'^v?[0-9]+$|[0-9]+([.][0-9]+)+'";
    let numbers = |marks: &str| {
        format!("(string({marks}[key]).find({pattern}).replace('v', '') + '.0.0').split('.').map(part, double(part))")
    };
    let names_release = format!(
        "(key.endsWith('version') || key in ['helm.sh/chart', 'chart']) && !key.startsWith('controller-gen.') \
         && !key.contains('generator') && key in {new} && {old}[key].matches({pattern}) && \
         {new}[key].matches({pattern})"
    );
    let step =
        "it[0][0] != it[1][0] ? it[1][0] - it[0][0] : it[0][1] != it[1][1] ? it[1][1] - it[0][1] : it[1][2] - it[0][2]";
    let pairs = format!("{old}.map(key, {names_release}, [{}, {}])", numbers(&old), numbers(&new));
    format!("(has({old}) && has({new}) ? {pairs}.map(it, {step}) : [0.0])")
}

/// A number that grows from `v1alpha1` over `v1beta1` and `v1` to `v2alpha1`.
fn age(name: &str) -> String {
    format!(
        "({name}.matches('^v[0-9]+((alpha|beta)[0-9]+)?$') ? double(string({name}).find('[0-9]+')) * 1000000.0 \
         + ({name}.contains('alpha') ? 0.0 : {name}.contains('beta') ? 1000.0 : 2000.0) \
         + double(string({name}).find('[0-9]+$')) : 0.0)"
    )
}

/// Whether the schema `new` keeps every property of `old`. A list of one item serves to name a value, and
/// passing over equal parts keeps a large schema within the server's limit on cost.
fn keeps_fields(old: &str, new: &str, levels: usize) -> String {
    if levels == 0 {
        return "true".to_owned();
    }
    let element = |schema: &str| {
        format!(
            "(has({schema}.items) ? {schema}.items : has({schema}.additionalProperties) \
             && type({schema}.additionalProperties) != bool ? {schema}.additionalProperties : {schema})"
        )
    };
    let (before, after, key) = (format!("old{levels}"), format!("new{levels}"), format!("key{levels}"));
    let below = keeps_fields(&format!("{before}.properties[{key}]"), &format!("{after}.properties[{key}]"), levels - 1);
    format!(
        "({old} == {new} || [{}].all({after}, [{}].all({before}, !has({before}.properties) || \
         {before}.properties.all({key}, \
         has({after}.properties) && {key} in {after}.properties ? {below} \
         : 'x-kubernetes-preserve-unknown-fields' in {after} || has({after}.additionalProperties)))))",
        element(new),
        element(old)
    )
}
