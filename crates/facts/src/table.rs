//! Reads the generated table, a struct at a time.
//!
//! The table is text, so that a new Kubernetes release is a readable diff, and so that it costs nothing to compile
//! or to load. Structs are sorted by their first word, and each has a header and a line for each field:
//!
//! ```text
//! API_VERSION.NAME OPENAPI_PACKAGE [kind] [atomic]
//! <tab>JSON_NAME PROTOBUF_NUMBERS TYPE [FLAG | KEY=VALUE]...
//! ```

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use crdplane_object::json;

use crate::{Field, ListType, MapType, Message, Type};

static TABLE: &str = include_str!("table.txt");

/// The structs that were asked for, by their offset in the table.
static LOADED: Mutex<BTreeMap<usize, &'static Message>> = Mutex::new(BTreeMap::new());

const META: &str = "meta.k8s.io/v1";

/// A kind. Those of `meta.k8s.io`, such as DeleteOptions, belong to every group.
pub fn find(group: &str, version: &str, kind: &str) -> Option<&'static Message> {
    let found = message(&crdplane_object::api_version(group, version), kind).or_else(|| message(META, kind));
    found.filter(|message| message.is_kind)
}

/// Any struct, by its name in Go.
pub fn message(api_version: &str, name: &str) -> Option<&'static Message> {
    by_id(&format!("{api_version}.{name}"))
}

pub fn object_meta() -> &'static Message {
    static OBJECT_META: LazyLock<&Message> =
        LazyLock::new(|| message(META, "ObjectMeta").expect("the table has ObjectMeta"));
    &OBJECT_META
}

/// That of each struct, without loading any.
pub fn api_versions() -> impl Iterator<Item = &'static str> {
    let ids = TABLE.lines().filter(|line| !line.starts_with('\t')).filter_map(|header| header.split(' ').next());
    ids.filter_map(|id| Some(id.rsplit_once('.')?.0))
}

/// Every struct of the table.
pub fn messages() -> impl Iterator<Item = &'static Message> {
    let starts = std::iter::once(0).chain(TABLE.match_indices('\n').map(|(end, _)| end + 1));
    starts.filter(|&start| is_header(start)).map(load)
}

fn is_header(offset: usize) -> bool {
    let bytes = TABLE.as_bytes();
    (offset == 0 || bytes[offset - 1] == b'\n') && bytes.get(offset).is_some_and(|first| *first != b'\t')
}

fn by_id(id: &str) -> Option<&'static Message> {
    let (mut low, mut high) = (0, TABLE.len());
    while low < high {
        let middle = low.midpoint(high);
        let header = (low..=middle).rev().find(|&offset| is_header(offset));
        let order = header.map_or(Ordering::Less, |start| TABLE[start..].split(' ').next().cmp(&Some(id)));
        match order {
            Ordering::Equal => return header.map(load),
            Ordering::Less => low = middle + 1,
            Ordering::Greater => high = header?,
        }
    }
    None
}

fn load(offset: usize) -> &'static Message {
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    loaded.entry(offset).or_insert_with(|| {
        let (header, text) = TABLE[offset..].split_once('\n').unwrap_or_default();
        let mut words = header.split(' ');
        let (api_version, name) = words.next().and_then(|id| id.rsplit_once('.')).unwrap_or_default();
        let package = words.next().unwrap_or_default();
        let has = |flag| words.clone().any(|word| word == flag);
        let (is_kind, atomic) = (has("kind"), has("atomic"));
        Box::leak(Box::new(Message { api_version, name, is_kind, atomic, package, text, layout: OnceLock::new() }))
    })
}

pub(crate) fn read_fields(text: &'static str) -> Vec<Field> {
    let lines = text.lines().map_while(|line| line.strip_prefix('\t'));
    // A test reads the whole table.
    lines.enumerate().map(|(position, line)| read_field(position, line).expect("the table is well formed")).collect()
}

fn read_field(position: usize, line: &'static str) -> Option<Field> {
    // Choices come last, as they may hold spaces.
    let (line, enum_values) = match line.split_once(" enum=") {
        Some((line, choices)) => (line, choices.split(',').collect()),
        None => (line, Vec::new()),
    };
    let mut words = line.split(' ');
    let name = words.next()?;
    let protobuf = words.next()?.split('.').map_while(|number| number.parse().ok()).collect();
    let mut field = Field { name, position, protobuf, enum_values, ty: read_type(words.next()?)?, ..Field::default() };
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("pointer", _) => field.pointer = true,
            ("omitempty", _) => field.omit_empty = true,
            ("omitzero", _) => field.omit_zero = true,
            ("required", _) => field.required = true,
            ("wrapped", _) => field.wrapped = true,
            ("discriminator", _) => field.discriminator = true,
            ("go", name) => field.go_type = Some(name),
            ("list", "atomic") => field.list_type = Some(ListType::Atomic),
            ("list", "set") => field.list_type = Some(ListType::Set),
            ("list", "map") => field.list_type = Some(ListType::Map),
            ("keys", keys) => field.list_keys = keys.split(',').collect(),
            ("map", "atomic") => field.map_type = Some(MapType::Atomic),
            ("map", "granular") => field.map_type = Some(MapType::Granular),
            ("patch", strategies) => {
                field.patch_merge = strategies.contains("merge");
                field.patch_retain_keys = strategies.contains("retainKeys");
                field.patch_replace = strategies.contains("replace");
            }
            ("patchkey", key) => field.patch_key = Some(key),
            ("gate", gate) => field.feature_gate = Some(gate),
            ("default", value) => field.default = Some(json::parse(value.as_bytes()).ok()?),
            _ => return None,
        }
    }
    Some(field)
}

fn read_type(name: &str) -> Option<Type> {
    let schema = || by_id("apiextensions.k8s.io/v1.JSONSchemaProps");
    Some(match name {
        "bool" => Type::Bool,
        "int32" => Type::Int32,
        "int64" => Type::Int64,
        "float64" => Type::Float,
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "time" => Type::Time,
        "microtime" => Type::MicroTime,
        "duration" => Type::Duration,
        "quantity" => Type::Quantity,
        "int-or-string" => Type::IntOrString,
        "raw" => Type::RawExtension,
        "fields" => Type::FieldsV1,
        "json" => Type::Json,
        "schema-or-array" => Type::SchemaOrArray(schema()?),
        "schema-or-bool" => Type::SchemaOrBool(schema()?),
        "schema-or-strings" => Type::SchemaOrStrings(schema()?),
        _ => match name.split_at_checked(2)? {
            ("[]", item) => Type::List(read_type(item)?.into()),
            ("{}", item) => Type::Map(read_type(item)?.into()),
            _ => Type::Message(by_id(name)?),
        },
    })
}
