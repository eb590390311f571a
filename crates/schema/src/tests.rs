//! Laws of the passes. Their verdicts and messages are pinned by the scenarios in `conformance/scenarios/schema`.

use crdplane_object::{FieldErrors, Map, Path, Release, Value, value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{OldItems, Schema, formats};

fn schema() -> Schema {
    let item = value!({"type": "object", "properties": {"a": {"type": "integer", "default": 1}, "b": {"maximum": 1}}});
    Schema::new(
        &value!({"type": "object", "required": ["b"], "properties": {
            "a": {"type": "array", "items": item.clone(), "maxItems": 1},
            "b": {"type": "object", "additionalProperties": item.clone(), "default": {"c": {}}},
            "c": item,
        }}),
        Release::NEWEST,
    )
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![Just(Value::Null), (0..3_i64).prop_map(Value::from), "[ab]".prop_map(Value::from)];
    scalar.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => prop::collection::vec(("[a-d]", inner), 0..4).prop_map(|entries| Map::from_iter(entries).into()),
        ]
    })
}

fn errors(pass: impl FnOnce(&mut FieldErrors)) -> Vec<String> {
    let mut errors = FieldErrors::new();
    pass(&mut errors);
    errors.iter().map(ToString::to_string).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn each_pass_reports_its_changes_and_settles_at_once(mut value in values()) {
        let passes: [fn(&Schema, &mut Value) -> bool; 3] =
            [|schema, value| schema.prune(value, true, None), Schema::prune_nulls, |schema, value| schema.apply_defaults(value).unwrap()];
        for pass in passes {
            let before = value.clone();
            prop_assert_eq!(pass(&schema(), &mut value), value != before);
            prop_assert!(!pass(&schema(), &mut value));
        }
    }

    #[test]
    fn ratcheting_only_forgives(mut new in values(), old in values()) {
        let schema = schema();
        schema.prune(&mut new, false, None);
        let all = errors(|errors| schema.validate(&new, &Path::Root, errors));
        let ratcheted = errors(|errors| schema.validate_update(&new, &old, &Path::Root, errors));
        prop_assert!(ratcheted.iter().all(|error| all.contains(error)));
        prop_assert!(errors(|errors| schema.validate_update(&new, &new, &Path::Root, errors)).is_empty());
    }

    #[test]
    fn short_and_long_sets_have_the_same_duplicates(items in prop::collection::vec(values(), 0..12)) {
        let set = Schema::new(&value!({"type": "array", "x-kubernetes-list-type": "set"}), Release::NEWEST);
        let padded: Value = items.iter().cloned().chain((100..120).map(Value::Int)).collect();
        let duplicates = |list: &Value| errors(|errors| set.validate_lists(list, &Path::Root, errors));
        prop_assert_eq!(duplicates(&items.into()), duplicates(&padded));
    }

    #[test]
    fn no_text_with_a_stray_control_character_has_a_strict_format(text in "[0-9aTZé世:./%@<\"(\\[\\]+-]{0,24}") {
        for name in ["date", "byte", "cidr", "email", "hostname", "ipv4", "isbn", "mac", "rgbcolor", "uri", "uuid4"] {
            prop_assert!(!formats::check_for(name, Release::NEWEST).unwrap()(&format!("{text}\0")), "{}", name);
        }
    }
}

#[test]
fn an_item_correlates_with_the_first_old_one_that_has_its_key() {
    let list =
        Schema::new(&value!({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]}), Release::NEWEST);
    for length in [8, 40] {
        let old: Value = (0..length).map(|place| value!({"id": place / 2, "place": place})).collect();
        let stored = OldItems::new(&list, &old);
        assert_eq!(stored.get(&value!({"id": 3})), Some(&old[6]));
        assert_eq!(stored.get(&value!({"id": 99})), None);
        assert_eq!(stored.get(&value!({})), None);
    }
}

#[test]
fn durations_are_counted_in_nanoseconds() {
    let cases =
        [("-1.5us", Some(-1500)), ("1m1ns", Some(60_000_000_001)), ("2 micros, 3 ns", Some(2003)), ("15", None)];
    for (text, nanos) in cases {
        assert_eq!(formats::parse_duration(text), nanos, "{text}");
    }
}

#[test]
fn stored_embedded_metadata_loses_only_what_is_malformed() {
    let mut resource = value!({"apiVersion": "v1", "kind": 1, "metadata": {"name": "a", "labels": {"a": 1}}});
    assert!(Schema::default().coerce_embedded(&mut resource.clone(), true, false, None).is_err());
    assert_eq!(Schema::default().coerce_embedded(&mut resource, true, true, None), Ok(true));
    assert_eq!(resource, value!({"apiVersion": "v1", "metadata": {"name": "a"}}));
}
