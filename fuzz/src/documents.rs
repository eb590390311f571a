//! The formats that objects arrive in.

use crdplane_object::manifests::Chunks;
use crdplane_object::yaml::{Node, Outline};
use crdplane_object::{Release, Value, json, yaml};

/// serde_json refuses anything deeper.
const PEER_DEPTH: usize = 127;

/// A whole number may be written as a float and read as an integer.
fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(l, r)| equal(l, r))
        }
        (Value::Map(left), Value::Map(right)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(l, r)| l.0 == r.0 && equal(l.1, r.1))
        }
        (_, Value::Float(_)) | (Value::Float(_), _) => left.as_f64() == right.as_f64(),
        _ => left == right,
    }
}

pub fn assert_stable_as_json(value: &Value) {
    for text in [json::to_vec(value), json::to_pretty_vec(value)] {
        let reread = json::parse(&text).expect("what is written can be read");
        assert!(equal(&reread, value), "{value} came back as {reread}");
    }
}

pub fn json(input: &[u8]) -> Option<()> {
    json::members(input).for_each(drop);
    let peer_accepts = |text| serde_json::from_slice::<serde_json::Value>(text).is_ok();
    let parsed = json::parse(input).ok();
    assert!(parsed.is_some() || !peer_accepts(input), "serde_json accepts this");
    assert_eq!(json::parse_noting_duplicates(input).ok().map(|(value, _)| value), parsed);
    let value = parsed?;
    assert_stable_as_json(&value);
    let written = json::to_vec(&value);
    assert!(value.depth() > PEER_DEPTH || peer_accepts(&written), "serde_json refuses what was written");
    if let Some(map) = value.as_map() {
        assert_eq!(json::members(&written).count(), map.len());
    }
    Some(())
}

pub fn yaml(input: &[u8]) -> Option<()> {
    let value = yaml::parse(input).map_err(|error| error.to_string()).ok()?;
    assert_stable_as_json(&value);
    let written = yaml::to_string(&value);
    let reread = yaml::parse(written.as_bytes()).unwrap_or_else(|error| panic!("{written}: {error}"));
    assert!(equal(&reread, &value), "{value} came back as {reread}");
    let source = crate::text(input)?;
    assert_spans_within(Outline::parse(source).ok()?.root()?, source, 4);
    Some(())
}

fn assert_spans_within(node: Node<'_>, source: &str, levels: usize) {
    assert!(source.get(node.span()).is_some(), "{:?} is no part of the text", node.span());
    let children = node.items().chain(node.fields().into_iter().flat_map(<[_; 2]>::from));
    children.filter(|_| levels > 0).take(8).for_each(|child| assert_spans_within(child, source, levels - 1));
}

pub fn manifests(input: &[u8]) -> Option<()> {
    for chunk in Chunks::new(input) {
        let chunk = chunk.ok()?;
        for document in chunk.documents().ok()? {
            let outer = chunk.text().get(document.outer.clone()).expect("a document lies in its chunk");
            assert!(document.outer.contains(&document.offset), "{} lies outside {:?}", document.offset, document.outer);
            let Some(outline) = document.outline(&chunk) else { continue };
            assert_spans_within(document.node(&outline).expect("a document is in its outline"), outer, 2);
        }
    }
    Some(())
}

pub fn protobuf(input: &[u8]) -> Option<()> {
    assert_stable_as_json(
        &crdplane_facts::decode_protobuf(input, Release::NEWEST).map_err(|error| error.to_string()).ok()?,
    );
    Some(())
}
