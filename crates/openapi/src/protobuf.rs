//! A v2 document as gnostic's `openapi.v2.Document`, the only form in which kubectl reads it.

use std::fmt::Write;

use crdplane_facts::wire;
use crdplane_object::Value;

/// How a JSON value travels.
#[derive(Clone, Copy)]
enum Wire {
    Text,
    /// A boolean or an integer.
    Varint,
    Double,
    /// Any value, as YAML text.
    Yaml,
    /// An object's known keys with their field numbers, and the number of its `x-` extensions.
    Message(&'static [(&'static str, u32, Wire)], Option<u32>),
    /// An object of named values, each a pair in this repeated field.
    Named(u32, &'static Wire),
    Repeated(&'static Wire),
    /// A message that holds the value in this field.
    Inside(u32, &'static Wire),
    /// One of several forms, depending on the value.
    Chosen(fn(&Value) -> Wire),
}

use Wire::{Chosen, Double, Inside, Message, Named, Repeated, Text, Varint, Yaml};

const TEXTS: Wire = Repeated(&Text);

const DOCUMENT: Wire = Message(
    &[
        ("swagger", 1, Text),
        ("info", 2, Message(&[("title", 1, Text), ("version", 2, Text)], None)),
        ("paths", 8, Named(2, &PATH_ITEM)),
        ("definitions", 9, Named(1, &SCHEMA)),
    ],
    None,
);

const PATH_ITEM: Wire = Message(
    &[
        ("get", 2, OPERATION),
        ("put", 3, OPERATION),
        ("post", 4, OPERATION),
        ("delete", 5, OPERATION),
        ("patch", 8, OPERATION),
        ("parameters", 9, PARAMETERS),
    ],
    None,
);

const OPERATION: Wire = Message(
    &[
        ("tags", 1, TEXTS),
        ("description", 3, Text),
        ("operationId", 5, Text),
        ("produces", 6, TEXTS),
        ("consumes", 7, TEXTS),
        ("parameters", 8, PARAMETERS),
        ("responses", 9, Named(1, &Inside(1, &RESPONSE))),
        ("schemes", 10, TEXTS),
    ],
    Some(13),
);

const RESPONSE: Wire = Message(&[("description", 1, Text), ("schema", 2, Inside(1, &SCHEMA))], None);

const PARAMETERS: Wire = Repeated(&Inside(
    1,
    &Chosen(|parameter| match parameter["in"].text() {
        "body" => Inside(1, &BODY_PARAMETER),
        "path" => Inside(2, &Inside(4, &PATH_PARAMETER)),
        _ => Inside(2, &Inside(3, &QUERY_PARAMETER)),
    }),
));

const BODY_PARAMETER: Wire =
    Message(&[("name", 2, Text), ("in", 3, Text), ("required", 4, Varint), ("schema", 5, SCHEMA)], None);

const PATH_PARAMETER: Wire = Message(
    &[
        ("required", 1, Varint),
        ("in", 2, Text),
        ("description", 3, Text),
        ("name", 4, Text),
        ("type", 5, Text),
        ("uniqueItems", 19, Varint),
    ],
    None,
);

const QUERY_PARAMETER: Wire = Message(
    &[("in", 2, Text), ("description", 3, Text), ("name", 4, Text), ("type", 6, Text), ("uniqueItems", 20, Varint)],
    None,
);

/// Behind a function, since a constant cannot contain itself.
const SCHEMA: Wire = Chosen(schema);

fn schema(_: &Value) -> Wire {
    const FIELDS: &[(&str, u32, Wire)] = &[
        ("$ref", 1, Text),
        ("format", 2, Text),
        ("title", 3, Text),
        ("description", 4, Text),
        ("multipleOf", 6, Double),
        ("maximum", 7, Double),
        ("exclusiveMaximum", 8, Varint),
        ("minimum", 9, Double),
        ("exclusiveMinimum", 10, Varint),
        ("maxLength", 11, Varint),
        ("minLength", 12, Varint),
        ("pattern", 13, Text),
        ("maxItems", 14, Varint),
        ("minItems", 15, Varint),
        ("maxProperties", 17, Varint),
        ("minProperties", 18, Varint),
        ("required", 19, TEXTS),
        ("enum", 20, Repeated(&Yaml)),
        ("additionalProperties", 21, Chosen(schema_or_bool)),
        ("type", 22, Inside(1, &Text)),
        ("items", 23, Inside(1, &SCHEMA)),
        ("properties", 25, Named(1, &SCHEMA)),
    ];
    Message(FIELDS, Some(31))
}

fn schema_or_bool(value: &Value) -> Wire {
    if value.as_bool().is_some() { Inside(2, &Varint) } else { Inside(1, &SCHEMA) }
}

pub fn to_protobuf(document: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    contents(&mut out, DOCUMENT, document);
    out
}

/// Writes one field.
fn field(out: &mut Vec<u8>, number: u32, wire: Wire, value: &Value) {
    match wire {
        Chosen(choose) => field(out, number, choose(value), value),
        Repeated(item) => value.items().iter().for_each(|value| field(out, number, *item, value)),
        Varint => wire::integer(number, value.as_i64().unwrap_or(value.is_true().into()), out),
        Double => wire::double(number, value.as_f64().unwrap_or_default(), out),
        _ => wire::nested(number, out, |out| contents(out, wire, value)),
    }
}

/// Writes what follows the length of a delimited field.
fn contents(out: &mut Vec<u8>, wire: Wire, value: &Value) {
    match wire {
        Yaml => wire::nested(2, out, |out| out.extend(yaml(value).bytes())),
        Inside(number, inner) => field(out, number, *inner, value),
        Named(number, inner) => value.entries().for_each(|(name, value)| pair(out, number, name, *inner, value)),
        Message(fields, extensions) => {
            for (key, value) in value.entries() {
                if let Some(&(_, number, wire)) = fields.iter().find(|(name, ..)| *name == key) {
                    field(out, number, wire, value);
                } else if let Some(number) = extensions.filter(|_| key.starts_with("x-")) {
                    pair(out, number, key, Yaml, value);
                }
            }
        }
        _ => out.extend(value.text().as_bytes()),
    }
}

fn pair(out: &mut Vec<u8>, number: u32, name: &str, wire: Wire, value: &Value) {
    wire::nested(number, out, |out| {
        wire::nested(1, out, |out| out.extend(name.as_bytes()));
        field(out, 2, wire, value);
    });
}

/// JSON is YAML, once the characters that YAML refuses or folds are escaped.
fn yaml(value: &Value) -> String {
    value.to_string().chars().fold(String::new(), |mut text, c| {
        // Writing to a string cannot fail.
        let _ = match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                write!(text, "\\u{:04x}", u32::from(c))
            }
            _ => text.write_char(c),
        };
        text
    })
}
