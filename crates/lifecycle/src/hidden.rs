//! Fields that an object still stores although its CRD no longer shows them. The next write destroys them; a newer
//! CRD brings them back. Only `managedFields` and kubectl's last-applied annotation tell that they are there.

use std::collections::BTreeSet;

use crdplane_object::{Value, split_api_version};

use crate::Crd;
use crate::crd::by_age;
use crate::managers::{self, LAST_APPLIED};
use crate::text::{counted, object_name, some_of};

/// The objects of one CRD that have hidden fields.
#[derive(Debug, Default)]
pub(crate) struct Hidden {
    objects: Vec<String>,
    fields: BTreeSet<String>,
}

impl Hidden {
    pub fn note(&mut self, crd: &Crd, object: &Value) {
        let fields = fields(crd, object);
        self.objects.extend((!fields.is_empty()).then(|| object_name(object)));
        self.fields.extend(fields);
    }

    /// Nothing, if there are none.
    pub fn describe(&self) -> Option<String> {
        let (count, objects) = (counted(self.objects.len(), "object"), some_of(&self.objects));
        let fields = some_of(&self.fields);
        (!self.objects.is_empty())
            .then(|| format!("its schema hides {fields}, which {count} may still store: {objects}"))
    }
}

pub(crate) fn fields(crd: &Crd, object: &Value) -> BTreeSet<String> {
    take_names(crd, &mut object.metadata().clone())
}

/// The fields of `object`, as another CRD shows it, that `crd` would hide.
pub(crate) fn among(crd: &Crd, mut object: Value) -> BTreeSet<String> {
    let version = split_api_version(object.api_version()).1;
    let schema = crd.schema(if crd.version(version).is_some() { version } else { crd.storage_version() });
    let mut found = BTreeSet::new();
    Walk { form: Form::Manifest, found: &mut found }.prune(&mut object, schema, "");
    found
}

/// The object's metadata with no word of hidden fields.
pub(crate) fn forgotten(crd: &Crd, object: &Value) -> Value {
    let mut metadata = object.metadata().clone();
    take_names(crd, &mut metadata);
    metadata
}

fn take_names(crd: &Crd, metadata: &mut Value) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for entry in metadata.get_mut("managedFields").into_iter().flat_map(Value::items_mut) {
        if let Some(schema) = schema_for(crd, entry.api_version()) {
            Walk { form: Form::FieldSet, found: &mut found }.prune(entry.entry("fieldsV1"), schema, "");
        }
    }
    if let Some(mut applied) = managers::last_applied(metadata)
        && let Some(schema) = schema_for(crd, applied.api_version())
    {
        let owns_annotation = |entry: &Value| {
            entry["fieldsV1"]["f:metadata"]["f:annotations"].get(&format!("f:{LAST_APPLIED}")).is_some()
        };
        let is_tracked = metadata["managedFields"].items().iter().any(owns_annotation);
        let mut named = BTreeSet::new();
        Walk { form: if is_tracked { Form::TrackedManifest } else { Form::Manifest }, found: &mut named }.prune(
            &mut applied,
            schema,
            "",
        );
        if !named.is_empty() {
            metadata.entry("annotations").set(LAST_APPLIED, format!("{applied}\n"));
        }
        found.extend(named);
    }
    found
}

/// A newer version that is gone is the sign of a downgrade. An older one may have had other names for its fields.
fn schema_for<'a>(crd: &'a Crd, api_version: &str) -> Option<&'a Value> {
    let (version, storage) = (split_api_version(api_version).1, crd.storage_version());
    let was_downgraded = crd.version(version).is_none() && by_age(version, storage).is_gt();
    Some(crd.schema(if was_downgraded { storage } else { version })).filter(|schema| !schema.is_null())
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `fieldsV1`, in which `f:` marks a field and any other prefix an item.
    FieldSet,
    Manifest,
    /// A manifest whose applier is in `managedFields`, which names all that was stored, except inside lists and atomic
    /// maps. Any other unknown field is a slip that the server dropped.
    TrackedManifest,
}

struct Walk<'a> {
    form: Form,
    found: &'a mut BTreeSet<String>,
}

impl Walk<'_> {
    fn prune(&mut self, node: &mut Value, schema: &Value, path: &str) {
        let keeps_unknown = schema["x-kubernetes-preserve-unknown-fields"].is_true();
        if schema.as_map().is_none() || keeps_unknown && schema["properties"].is_null() {
            return;
        }
        let is_opaque = node.as_list().is_some() || schema["x-kubernetes-map-type"] == "atomic";
        if is_opaque && self.form == Form::TrackedManifest {
            return Walk { form: Form::Manifest, found: self.found }.prune(node, schema, path);
        }
        node.items_mut().iter_mut().for_each(|item| self.prune(item, &schema["items"], &format!("{path}[*]")));
        let Value::Map(children) = node else { return };
        let is_resource = path.is_empty() || schema["x-kubernetes-embedded-resource"].is_true();
        children.retain(|step, child| {
            let Some(name) = (if self.form == Form::FieldSet { step.strip_prefix("f:") } else { Some(step) }) else {
                self.prune(child, &schema["items"], &format!("{path}[*]"));
                return true;
            };
            let path = format!("{path}.{name}");
            match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                _ if is_resource && matches!(name, "apiVersion" | "kind" | "metadata") => {}
                Some(below) => self.prune(child, below, &path),
                None if keeps_unknown || child.is_null() || self.form == Form::TrackedManifest => {}
                None => {
                    self.found.insert(path);
                    return false;
                }
            }
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;
    use crate::diff::tests::{V1, crd};

    #[test]
    fn both_records_are_held_against_the_schema_of_their_version() {
        let schema = "properties: {rules: {items: {properties: {name: {}}}}, free: {additionalProperties: {}}}";
        let crd = crd(&[(V1, schema)]);
        let entry =
            |version: &str, spec| value!({"apiVersion": format!("a.b/{version}"), "fieldsV1": {"f:spec": spec}});
        let entries = [
            entry("v1", value!({".": {}, "f:gone": {}, "f:free": {"f:any": {}}, "f:rules": {"k:{}": {"f:port": {}}}})),
            entry("v1beta1", value!({"f:renamed": {}})),
            entry("v2", value!({"f:newer": {}})),
        ];
        let applied = value!({"apiVersion": "a.b/v1", "kind": "A", "spec": {"rules": [{"wait": 1}], "unset": null}});
        let annotations = value!({(LAST_APPLIED): applied.to_string()});
        let object = value!({"metadata": {"managedFields": entries.to_vec(), "annotations": annotations}});
        let expected = [".spec.gone", ".spec.newer", ".spec.rules[*].port", ".spec.rules[*].wait"];
        assert_eq!(Vec::from_iter(fields(&crd, &object)), expected);
        assert_eq!(fields(&crd, &value!({"metadata": forgotten(&crd, &object)})).len(), 0);
    }

    #[test]
    fn a_field_that_its_applier_never_came_to_own_was_never_stored() {
        let crd = crd(&[(V1, "properties: {rules: {items: {properties: {name: {}}}}}")]);
        let applied = value!({"apiVersion": "a.b/v1", "spec": {"misspelt": 1, "rules": [{"wait": 1}]}});
        let mut object = value!({"metadata": {"annotations": {(LAST_APPLIED): applied.to_string()}}});
        assert_eq!(Vec::from_iter(fields(&crd, &object)), [".spec.misspelt", ".spec.rules[*].wait"]);
        let owned = value!({"f:metadata": {"f:annotations": {(&*format!("f:{LAST_APPLIED}")): {}}}});
        object.metadata_mut().set("managedFields", value!([{"apiVersion": "a.b/v1", "fieldsV1": owned}]));
        assert_eq!(Vec::from_iter(fields(&crd, &object)), [".spec.rules[*].wait"]);
    }
}
