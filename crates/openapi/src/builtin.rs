//! The named schemas of a document, and those of built-in types in particular.

use std::collections::{BTreeMap, BTreeSet};

use crdplane_facts::{Field, ListType, MapType, Message, Type};
use crdplane_object::release::Change;
use crdplane_object::{Map, Release, Value, split_api_version, value};

use crate::{Dialect, GROUP_VERSION_KIND, group_version_kind};

pub const META: &str = "meta.k8s.io/v1";

pub struct Schemas {
    pub dialect: Dialect,
    pub release: Release,
    named: BTreeMap<String, Value>,
}

impl Schemas {
    pub fn new(dialect: Dialect, release: Release) -> Self {
        Self { dialect, release, named: BTreeMap::new() }
    }

    pub fn finish(self) -> Map {
        self.named.into_iter().collect()
    }

    pub fn insert(&mut self, name: String, schema: Value) {
        self.named.insert(name, schema);
    }

    /// A reference to a built-in type, which is defined with all that it uses. One without facts is any object.
    pub fn kind(&mut self, api_version: &str, kind: &str) -> Value {
        match crdplane_facts::message(self.release, api_version, kind) {
            Some(message) if kind != "Patch" => self.refer(message.openapi_name(), |schemas| schemas.message(message)),
            _ if api_version == META => {
                self.refer(format!("io.k8s.apimachinery.pkg.apis.meta.v1.{kind}"), |_| value!({"type": "object"}))
            }
            _ => value!({"type": "object"}),
        }
    }

    fn refer(&mut self, name: String, define: impl FnOnce(&mut Self) -> Value) -> Value {
        let reference = self.dialect.reference(&name);
        if !self.named.contains_key(&name) {
            // The name is taken first because a type can contain itself.
            self.insert(name.clone(), Value::Null);
            let schema = define(self);
            self.insert(name, schema);
        }
        reference
    }

    fn message(&mut self, message: &Message) -> Value {
        let mut schema = value!({"type": "object", "description": format!("See {}", documentation(message))});
        let mut fields: Vec<_> = message.fields().iter().collect();
        fields.sort_by_key(|field| field.position);
        for field in fields {
            schema.entry("properties").set(field.name, self.field(message, field));
            if field.required {
                schema.entry("required").make_list().push(field.name.into());
            }
        }
        if let Some(discriminator) = message.fields().iter().find(|field| field.discriminator) {
            let members = message.fields().iter().filter(|field| !field.required);
            let members: Map =
                members.map(|field| (field.name, field.name[..1].to_uppercase() + &field.name[1..])).collect();
            schema.set(
                "x-kubernetes-unions",
                value!([{"discriminator": discriminator.name, "fields-to-discriminateBy": members}]),
            );
        }
        if message.atomic {
            schema.set("x-kubernetes-map-type", "atomic");
        }
        if matches!(message.name, "DeleteOptions" | "WatchEvent") {
            // They belong to every group.
            let versions: BTreeSet<_> = crdplane_facts::api_versions(self.release)
                .filter(|it| *it != META && !it.contains("beta") && !it.contains("alpha"))
                .map(split_api_version)
                .collect();
            schema.set(
                GROUP_VERSION_KIND,
                versions
                    .into_iter()
                    .map(|(group, version)| group_version_kind(group, version, message.name))
                    .collect::<Value>(),
            );
        } else if message.is_kind {
            let (group, version) = split_api_version(message.api_version);
            let group = if message.api_version == META { "" } else { group };
            schema.set(GROUP_VERSION_KIND, vec![group_version_kind(group, version, message.name)]);
        }
        schema
    }

    fn field(&mut self, owner: &Message, field: &Field) -> Value {
        let mut schema = self.dialect.extensible(self.of_type(&field.ty, &field.enum_values));
        let strategies =
            [(field.patch_merge, "merge"), (field.patch_retain_keys, "retainKeys"), (field.patch_replace, "replace")];
        let strategies: Vec<_> = strategies.into_iter().filter_map(|(set, name)| set.then_some(name)).collect();
        let list_type = field.list_type.as_ref().map(|list_type| match list_type {
            ListType::Atomic => "atomic",
            ListType::Set => "set",
            ListType::Map => "map",
        });
        let map_type = field.map_type.as_ref().map(|map_type| match map_type {
            MapType::Atomic => "atomic",
            MapType::Granular => "granular",
        });
        let keywords = [
            ("description", value!(format!("{}See {} in {}", lead(field.name), field.name, documentation(owner)))),
            ("default", field.schema_default().filter(|_| self.dialect == Dialect::V3).into()),
            ("x-kubernetes-list-type", list_type.into()),
            ("x-kubernetes-list-map-keys", (!field.list_keys.is_empty()).then(|| field.list_keys.clone()).into()),
            ("x-kubernetes-map-type", map_type.into()),
            ("x-kubernetes-patch-merge-key", field.patch_key.into()),
            ("x-kubernetes-patch-strategy", (!strategies.is_empty()).then(|| strategies.join(",")).into()),
        ];
        for (keyword, value) in keywords.into_iter().filter(|(_, value): &(_, Value)| !value.is_null()) {
            schema.set(keyword, value);
        }
        schema
    }

    fn of_type(&mut self, ty: &Type, choices: &[&str]) -> Value {
        let v3 = self.dialect == Dialect::V3;
        let schema = match ty {
            Type::Message(message) => return self.refer(message.openapi_name(), |schemas| schemas.message(message)),
            Type::List(item) => value!({"type": "array", "items": self.element(item, choices)}),
            Type::Map(entry) => value!({"type": "object", "additionalProperties": self.element(entry, choices)}),
            Type::Bool => value!({"type": "boolean"}),
            Type::Int32 => value!({"type": "integer", "format": "int32"}),
            Type::Int64 => value!({"type": "integer", "format": "int64"}),
            Type::Float => value!({"type": "number", "format": "double"}),
            Type::String if !choices.is_empty() => value!({"type": "string", "enum": choices.to_vec()}),
            Type::Bytes => value!({"type": "string", "format": "byte"}),
            Type::Time | Type::MicroTime => value!({"type": "string", "format": "date-time"}),
            Type::Quantity if v3 => value!({"oneOf": [{"type": "string"}, {"type": "number"}]}),
            Type::String | Type::Duration | Type::Quantity => value!({"type": "string"}),
            Type::IntOrString if v3 => {
                value!({"format": "int-or-string", "oneOf": [{"type": "integer"}, {"type": "string"}]})
            }
            Type::IntOrString => value!({"format": "int-or-string", "type": "string"}),
            Type::RawExtension | Type::FieldsV1 => value!({"type": "object"}),
            Type::Json | Type::SchemaOrArray(_) | Type::SchemaOrBool(_) | Type::SchemaOrStrings(_) => value!({}),
        };
        match ty.openapi_name().filter(|_| !matches!(ty, Type::List(_) | Type::Map(_))) {
            Some(name) => self.refer(name, |_| schema),
            None => schema,
        }
    }

    /// An item of a list or an entry of a map, which v3 gives its zero value as a default.
    fn element(&mut self, ty: &Type, choices: &[&str]) -> Value {
        let schema = self.of_type(ty, choices);
        let zero = match ty {
            _ if self.dialect == Dialect::V2 || self.release.has(Change::NoElementDefaults) => return schema,
            Type::Message(_) => value!({}),
            Type::String => value!(""),
            Type::Int32 | Type::Int64 => value!(0),
            _ => return schema,
        };
        let mut schema = self.dialect.extensible(schema);
        schema.set("default", zero);
        schema
    }
}

/// Kubernetes' conformance tests look for these words in `kubectl explain`.
fn lead(field: &str) -> &'static str {
    if field == "creationTimestamp" { "CreationTimestamp is a timestamp that the server sets once. " } else { "" }
}

/// Kubernetes' descriptions are its own prose, so a type has a link to them in their place.
fn documentation(message: &Message) -> String {
    let (group, version) = split_api_version(message.api_version);
    let group = match group {
        "" => "core",
        "meta.k8s.io" => "meta",
        _ => group,
    }
    .replace('.', "-");
    format!(
        "https://kubernetes.io/docs/reference/generated/kubernetes-api/v{}/#{}-{version}-{group}",
        message.release,
        message.name.to_lowercase()
    )
}
