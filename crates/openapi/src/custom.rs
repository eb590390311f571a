//! The schemas that a CRD publishes: the author's, with what every Kubernetes object has.

use crdplane_object::release::Change;
use crdplane_object::{Map, Value, value};
use crdplane_resource::Resource;

use crate::builtin::{META, Schemas};
use crate::{Dialect, GROUP_VERSION_KIND, group_version_kind};

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

/// `com.example.v1.Foo`.
pub fn schema_name(resource: &Resource, kind: &str) -> String {
    resource.group.rsplit('.').chain([resource.version.as_str(), kind]).collect::<Vec<_>>().join(".")
}

/// Defines the resource's kind and its list.
pub fn define(schemas: &mut Schemas, resource: &Resource, definition: &Value) {
    let versions = definition["spec"]["versions"].items();
    let version = versions.iter().find(|version| version["name"] == *resource.version).unwrap_or(&Value::Null);
    let source = &version["schema"]["openAPIV3Schema"];
    // A v2 client refuses any field that a schema with properties does not list.
    let mut object = value!({"type": "object"});
    if !source.is_null() && (schemas.dialect == Dialect::V3 || !source[PRESERVE].is_true()) {
        object = publish(schemas, source);
        add_standard_fields(schemas, &mut object, "ObjectMeta");
    }
    let Resource { kind, list_kind, plural, .. } = resource;
    let mut list = value!({
        "description": format!("{list_kind} is a list of {kind}"),
        "type": "object",
        "required": ["items"],
        "properties": {"items": {
            "description": format!("List of {plural}."),
            "type": "array",
            "items": schemas.dialect.reference(&schema_name(resource, kind)),
        }},
    });
    add_standard_fields(schemas, &mut list, "ListMeta");
    let selectable = version["selectableFields"].items().iter().map(|field| field["jsonPath"].text());
    let selectable: Vec<_> =
        selectable.map(|path| value!({"fieldPath": path.strip_prefix('.').unwrap_or(path)})).collect();
    for (kind, mut schema) in [(kind, object), (list_kind, list)] {
        schema.set(GROUP_VERSION_KIND, vec![group_version_kind(&resource.group, &resource.version, kind)]);
        schema.set_or_remove("x-kubernetes-selectable-fields", (!selectable.is_empty()).then(|| selectable.clone()));
        schemas.insert(schema_name(resource, kind), schema);
    }
}

fn add_standard_fields(schemas: &mut Schemas, schema: &mut Value, metadata_type: &str) {
    let mut metadata = schemas.dialect.extensible(schemas.kind(META, metadata_type));
    // Kubernetes' conformance tests look for the first words of this description and the next.
    metadata.set("description", "Standard object's metadata, which all kinds have in common.");
    let properties = schema.entry("properties");
    properties.set(
        "apiVersion",
        value!({"type": "string", "description": "APIVersion defines the group and the version, as group/version."}),
    );
    properties.set("kind", value!({"type": "string", "description": "The name of the type, in CamelCase."}));
    properties.set("metadata", metadata);
}

fn publish(schemas: &mut Schemas, source: &Value) -> Value {
    let v2 = schemas.dialect == Dialect::V2;
    let opaque = v2 && (source["nullable"].is_true() || source[PRESERVE].is_true());
    let mut schema = Map::new();
    for (keyword, value) in source.entries() {
        let published = match (keyword, value) {
            ("example" | "externalDocs", _) if !schemas.release.has(Change::ExamplesPublished) => continue,
            ("allOf" | "anyOf" | "oneOf" | "not" | "nullable" | "default", _) if v2 => continue,
            ("items" | "properties", _) if opaque => continue,
            ("type", _) if opaque && (source["nullable"].is_true() || value == "object" || value == "array") => {
                continue;
            }
            ("properties", _) => {
                value.entries().map(|(name, child)| (name, publish(schemas, child))).collect::<Map>().into()
            }
            ("items" | "additionalProperties" | "not", Value::Map(_)) => publish(schemas, value),
            ("allOf" | "anyOf" | "oneOf", _) => value.items().iter().map(|child| publish(schemas, child)).collect(),
            // To a v2 client, a null is a missing field.
            ("required", _) if v2 => {
                let nullable = |schema: &Value| schema["nullable"].is_true();
                let excused = |name: &str| {
                    nullable(&source["additionalProperties"]) || (!opaque && nullable(&source["properties"][name]))
                };
                let names: Vec<_> = value.strings().filter(|name| !excused(name)).collect();
                if names.is_empty() {
                    continue;
                }
                names.into()
            }
            _ => value.clone(),
        };
        schema.insert(keyword, published);
    }
    let mut schema = Value::Map(schema);
    if !v2 && source["x-kubernetes-int-or-string"].is_true() {
        spell_out_int_or_string(&mut schema);
    }
    if source["x-kubernetes-embedded-resource"].is_true() && !(v2 && source[PRESERVE].is_true()) {
        add_standard_fields(schemas, &mut schema, "ObjectMeta");
        let required = schema.entry("required").make_list();
        for name in ["kind", "apiVersion"].map(Value::from) {
            if !required.contains(&name) {
                required.push(name);
            }
        }
    }
    schema
}

fn spell_out_int_or_string(schema: &mut Value) {
    let either = value!([{"type": "integer"}, {"type": "string"}]);
    if schema["anyOf"] == either || schema["allOf"][0]["anyOf"] == either {
        return;
    }
    if schema["anyOf"].is_null() {
        schema.set("anyOf", either);
    } else {
        schema.entry("allOf").make_list().insert(0, value!({"anyOf": either}));
    }
}
