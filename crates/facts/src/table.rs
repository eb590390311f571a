//! Reads the generated tables, a struct at a time.
//!
//! The table is text, so that a new Kubernetes release is a readable diff, and so that it costs nothing to compile
//! or to load. Structs are sorted by their first word, and each has a header and a line for each field:
//!
//! ```text
//! API_VERSION.NAME OPENAPI_PACKAGE [kind] [atomic]
//! <tab>JSON_NAME PROTOBUF_NUMBERS TYPE [FLAG | KEY=VALUE]...
//! ```
//!
//! The oldest release's table is whole. Each later one has the structs that changed, and `API_VERSION.NAME removed`.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use crdplane_object::{Release, json};
use memchr::memrchr_iter;

use crate::{Field, ListType, MapType, Message, Type};

static TABLES: [&str; Release::COUNT] = [
    include_str!("tables/1.34.txt"),
    include_str!("tables/1.35.txt"),
    include_str!("tables/1.36.txt"),
    include_str!("tables/1.37.txt"),
];

/// The structs that were asked for, by release and id.
static LOADED: Mutex<BTreeMap<(Release, &str), &'static Message>> = Mutex::new(BTreeMap::new());

const META: &str = "meta.k8s.io/v1";

/// A kind. Those of `meta.k8s.io`, such as DeleteOptions, belong to every group.
pub fn find(release: Release, group: &str, version: &str, kind: &str) -> Option<&'static Message> {
    let own = message(release, &crdplane_object::api_version(group, version), kind);
    own.or_else(|| message(release, META, kind)).filter(|message| message.is_kind)
}

/// Any struct, by its name in Go.
pub fn message(release: Release, api_version: &str, name: &str) -> Option<&'static Message> {
    by_id(release.plain(), &format!("{api_version}.{name}"))
}

/// Its fields are the same in every release.
pub fn object_meta() -> &'static Message {
    static OBJECT_META: LazyLock<&Message> =
        LazyLock::new(|| message(Release::NEWEST, META, "ObjectMeta").expect("the table has ObjectMeta"));
    &OBJECT_META
}

fn ids(release: Release) -> BTreeSet<&'static str> {
    let lines = TABLES[..=release.index()].iter().flat_map(|table| table.lines());
    lines.filter(|line| !line.starts_with('\t')).filter_map(|header| header.split(' ').next()).collect()
}

/// That of each struct, without loading any.
pub fn api_versions(release: Release) -> impl Iterator<Item = &'static str> {
    ids(release).into_iter().filter_map(|id| Some(id.rsplit_once('.')?.0))
}

/// Every struct of the release.
pub fn messages(release: Release) -> impl Iterator<Item = &'static Message> {
    ids(release).into_iter().filter_map(move |id| by_id(release.plain(), id))
}

fn by_id(release: Release, id: &str) -> Option<&'static Message> {
    TABLES[..=release.index()].iter().rev().find_map(|table| search(table, id)).and_then(|text| load(release, text))
}

/// The table from the header of that struct on.
fn search(table: &'static str, id: &str) -> Option<&'static str> {
    let bytes = table.as_bytes();
    let (mut low, mut high) = (0, table.len());
    while low < high {
        let middle = low.midpoint(high);
        let line_starts = memrchr_iter(b'\n', &bytes[..middle]).map(|end| end + 1).chain([0]);
        let header = line_starts.take_while(|&start| start >= low).find(|&start| bytes[start] != b'\t');
        let order = header.map_or(Ordering::Less, |start| table[start..].split(' ').next().cmp(&Some(id)));
        match order {
            Ordering::Equal => return header.map(|start| &table[start..]),
            Ordering::Less => low = middle + 1,
            Ordering::Greater => high = header?,
        }
    }
    None
}

fn load(release: Release, text: &'static str) -> Option<&'static Message> {
    let (header, text) = text.split_once('\n')?;
    let mut words = header.split(' ');
    let (id, package) = (words.next()?, words.next().filter(|word| *word != "removed")?);
    let (api_version, name) = id.rsplit_once('.')?;
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    Some(loaded.entry((release, id)).or_insert_with(|| {
        let has = |flag| words.clone().any(|word| word == flag);
        let (is_kind, atomic, layout) = (has("kind"), has("atomic"), OnceLock::new());
        Box::leak(Box::new(Message { api_version, name, is_kind, atomic, release, package, text, layout }))
    }))
}

pub(crate) fn read_fields(release: Release, text: &'static str) -> Vec<Field> {
    let lines = text.lines().map_while(|line| line.strip_prefix('\t'));
    // A test reads the whole table.
    lines
        .enumerate()
        .map(|(position, line)| read_field(release, position, line).expect("the table is well formed"))
        .collect()
}

fn read_field(release: Release, position: usize, line: &'static str) -> Option<Field> {
    // Choices come last, as they may hold spaces.
    let (line, enum_values) = match line.split_once(" enum=") {
        Some((line, choices)) => (line, choices.split(',').collect()),
        None => (line, Vec::new()),
    };
    let mut words = line.split(' ');
    let name = words.next()?;
    let protobuf = words.next()?.split('.').map_while(|number| number.parse().ok()).collect();
    let mut field =
        Field { name, position, protobuf, enum_values, ty: read_type(release, words.next()?)?, ..Field::default() };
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

fn read_type(release: Release, name: &str) -> Option<Type> {
    let schema = || by_id(release, "apiextensions.k8s.io/v1.JSONSchemaProps");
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
            ("[]", item) => Type::List(read_type(release, item)?.into()),
            ("{}", item) => Type::Map(read_type(release, item)?.into()),
            _ => Type::Message(by_id(release, name)?),
        },
    })
}
