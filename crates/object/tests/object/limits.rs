//! Input past a limit is refused, and input at it is not.

use crdplane_object::json::{self, MAX_DEPTH};
use crdplane_object::quantity::Quantity;
use crdplane_object::{Path, Release, metadata, value, yaml};

#[test]
fn nesting_is_bounded() {
    let flow = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(json::parse(flow(MAX_DEPTH).as_bytes()).unwrap().depth(), MAX_DEPTH);
    assert_eq!(yaml::parse(flow(MAX_DEPTH).as_bytes()).unwrap().depth(), MAX_DEPTH);
    assert!(matches!(json::parse(flow(MAX_DEPTH + 1).as_bytes()), Err(json::Error::TooDeep { .. })));
    let through_alias = format!("a: &a {}\nb: [*a]", flow(MAX_DEPTH - 1));
    for text in [flow(MAX_DEPTH + 1), flow(100_000), "- ".repeat(100_000), through_alias] {
        assert_eq!(yaml::parse(text.as_bytes()).unwrap_err().to_string(), "yaml: exceeded max depth of 256");
    }
}

#[test]
fn aliases_cannot_multiply_a_long_string() {
    let text = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(200));
    assert_eq!(yaml::parse(text.as_bytes()).unwrap_err().problem, "document contains excessive aliasing");
}

#[test]
fn a_huge_exponent_is_never_written_out() {
    let (huge, one) = (Quantity::parse("1e2000000000").unwrap(), Quantity::from(1));
    assert!(huge > one);
    assert_eq!((huge.scaled(0), huge.checked_add(&one)), (None, None));
    assert_eq!(Quantity::parse("1e-2000000000").unwrap().to_string(), "1e-9");
    assert_eq!(Quantity::parse("1.0001").unwrap().rounded_up(-3).scaled(-3), Some(1001));
}

#[test]
fn annotations_are_limited_in_total() {
    let check =
        |size| metadata::annotations(&value!({"a": "x".repeat(size)}), &Path::new("annotations"), Release::NEWEST);
    assert_eq!(check(metadata::ANNOTATIONS_LIMIT - 1), []);
    let message = check(metadata::ANNOTATIONS_LIMIT)[0].to_string();
    assert_eq!(message, "annotations: Too long: may not be more than 262144 bytes");
}
