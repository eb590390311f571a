//! What the table says about a struct and its fields.

use std::fmt;
use std::sync::OnceLock;

use crdplane_object::{Map, Release, Value};

use crate::table;

/// A Go struct of the API. Each exists once in a release, so two are the same if their addresses are.
pub struct Message {
    pub api_version: &'static str,
    /// Its name in Go, such as `PodSpec`.
    pub name: &'static str,
    pub is_kind: bool,
    /// Whether one field manager owns it whole.
    pub atomic: bool,
    /// With its gates at their defaults.
    pub release: Release,
    pub(crate) package: &'static str,
    /// The table from its first field on.
    pub(crate) text: &'static str,
    pub(crate) layout: OnceLock<Layout>,
}

pub(crate) struct Layout {
    pub fields: Vec<Field>,
    /// The indices of the fields that Go writes even when they are zero.
    pub always_written: Vec<usize>,
}

impl Message {
    /// `io.k8s.api.core.v1.PodSpec`
    pub fn openapi_name(&self) -> String {
        format!("{}.{}", self.package, self.name)
    }

    /// `v1.PodSpec`
    pub fn go_type(&self) -> String {
        format!("{}.{}", crdplane_object::split_api_version(self.api_version).1, self.name)
    }

    /// Sorted by name, with those of inlined structs.
    pub fn fields(&self) -> &[Field] {
        &self.layout().fields
    }

    #[inline]
    pub fn field(&self, name: &str) -> Option<&Field> {
        // Most names differ in length, so a scan is quicker than a binary search.
        self.fields().iter().find(|field| field.name == name)
    }

    #[inline]
    pub(crate) fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| {
            let mut fields = table::read_fields(self.release, self.text);
            fields.sort_by_key(|field| field.name);
            let always_written = (0..fields.len()).filter(|&index| fields[index].is_always_written()).collect();
            Layout { fields, always_written }
        })
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.api_version, self.name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListType {
    Atomic,
    Set,
    Map,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MapType {
    Atomic,
    Granular,
}

#[derive(Debug, Default)]
pub struct Field {
    /// Its name in JSON.
    pub name: &'static str,
    pub ty: Type,
    /// Its place in the Go struct.
    pub position: usize,
    pub pointer: bool,
    pub omit_empty: bool,
    pub omit_zero: bool,
    pub required: bool,
    /// Its value says which one of the struct's optional fields may be set.
    pub discriminator: bool,
    pub list_type: Option<ListType>,
    pub list_keys: Vec<&'static str>,
    /// Overrides [`Message::atomic`].
    pub map_type: Option<MapType>,
    pub patch_merge: bool,
    pub patch_retain_keys: bool,
    pub patch_replace: bool,
    pub patch_key: Option<&'static str>,
    /// The choices for the string, or for the strings of a list.
    pub enum_values: Vec<&'static str>,
    /// The default that the source declares. Most are applied by code instead.
    pub default: Option<Value>,
    pub feature_gate: Option<&'static str>,
    /// Its protobuf number, behind those of the structs that inline it. The wire type follows from `ty`.
    pub protobuf: Vec<u32>,
    /// Protobuf holds the list in a message of its own.
    pub(crate) wrapped: bool,
    /// The name in Go's errors, where `ty` does not tell it.
    pub(crate) go_type: Option<&'static str>,
}

impl Field {
    /// The `default` that OpenAPI publishes, which also completes the key of a list's item.
    pub fn schema_default(&self) -> Option<Value> {
        match self.ty {
            _ if self.default.is_some() || self.pointer => self.default.clone(),
            Type::Message(_) => Some(Map::new().into()),
            _ if self.omit_empty => None,
            Type::Bool => Some(false.into()),
            Type::Int32 | Type::Int64 | Type::Float => Some(0.into()),
            Type::String => Some("".into()),
            _ => None,
        }
    }

    /// `omitempty` never leaves out a struct.
    pub const fn is_always_written(&self) -> bool {
        !self.omit_zero && (!self.omit_empty || !self.pointer && self.ty.is_struct())
    }
}

#[derive(Debug, Default)]
pub enum Type {
    Bool,
    Int32,
    Int64,
    Float,
    #[default]
    String,
    /// Base64 in JSON.
    Bytes,
    Time,
    MicroTime,
    Duration,
    Quantity,
    IntOrString,
    RawExtension,
    FieldsV1,
    /// Any value, in a CRD's schema.
    Json,
    SchemaOrArray(&'static Message),
    SchemaOrBool(&'static Message),
    SchemaOrStrings(&'static Message),
    Message(&'static Message),
    List(Box<Type>),
    Map(Box<Type>),
}

impl Type {
    /// The struct that this is, or is a list or map of.
    pub fn message(&self) -> Option<&'static Message> {
        match self {
            Self::Message(message) => Some(message),
            Self::List(item) | Self::Map(item) => item.message(),
            _ => None,
        }
    }

    /// The definition that OpenAPI refers to for this type, if it has one.
    pub fn openapi_name(&self) -> Option<String> {
        const META: &str = "apimachinery.pkg.apis.meta.v1";
        const EXTENSIONS: &str = "apiextensions-apiserver.pkg.apis.apiextensions.v1";
        let (package, name) = match self {
            Self::Message(message) => return Some(message.openapi_name()),
            Self::Time => (META, "Time"),
            Self::MicroTime => (META, "MicroTime"),
            Self::Duration => (META, "Duration"),
            Self::FieldsV1 => (META, "FieldsV1"),
            Self::Quantity => ("apimachinery.pkg.api.resource", "Quantity"),
            Self::IntOrString => ("apimachinery.pkg.util.intstr", "IntOrString"),
            Self::RawExtension => ("apimachinery.pkg.runtime", "RawExtension"),
            Self::Json => (EXTENSIONS, "JSON"),
            Self::SchemaOrArray(_) => (EXTENSIONS, "JSONSchemaPropsOrArray"),
            Self::SchemaOrBool(_) => (EXTENSIONS, "JSONSchemaPropsOrBool"),
            Self::SchemaOrStrings(_) => (EXTENSIONS, "JSONSchemaPropsOrStringArray"),
            _ => return None,
        };
        Some(format!("io.k8s.{package}.{name}"))
    }

    pub(crate) fn go_type(&self) -> String {
        match self {
            Self::Bool => "bool".into(),
            Self::Int32 | Self::IntOrString => "int32".into(),
            Self::Int64 => "int64".into(),
            Self::Float => "float64".into(),
            Self::Bytes => "[]uint8".into(),
            Self::Quantity => "resource.Quantity".into(),
            Self::Json => "v1.JSON".into(),
            Self::SchemaOrArray(_) => "v1.JSONSchemaPropsOrArray".into(),
            Self::Message(message) => message.go_type(),
            Self::List(item) => format!("[]{}", item.go_type()),
            Self::Map(item) => format!("map[string]{}", item.go_type()),
            _ => "string".into(),
        }
    }

    pub(crate) const fn is_struct(&self) -> bool {
        use Type::{Bool, Bytes, Float, Int32, Int64, List, Map, String};
        !matches!(self, Bool | Int32 | Int64 | Float | String | Bytes | List(_) | Map(_))
    }
}
