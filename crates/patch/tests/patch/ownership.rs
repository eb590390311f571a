//! What the recorded cases do not reach: edited managers, changed schemas, failing conversion and Scale.

use crdplane_object::{ApiError, Release, Value, value};
use crdplane_patch::{
    Converted, Converter, ScaleOwners, SingleVersion, Writer, keep_times_if_unchanged, restore_corrupt_managers,
};
use crdplane_resource::Shape;
use crdplane_schema::Schema;

use crate::{V1, apply, finish, managers_mut, widget, writer, writer_with};

fn owners(object: &Value) -> Value {
    let entries = object.metadata()["managedFields"].items().iter();
    Value::Map(entries.map(|entry| (entry["manager"].text(), &entry["fieldsV1"]["f:spec"])).collect())
}

fn update_sending(live: &Value, managers: Value) -> Value {
    let mut object = live.clone();
    object.metadata_mut().set("managedFields", managers);
    finish(writer("editor").update(Some(live), &mut object));
    object
}

fn entry(fields: Value) -> Value {
    value!({"manager": "m", "operation": "Apply", "apiVersion": V1, "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": fields}})
}

#[test]
fn a_client_may_edit_or_reset_the_managers_but_not_corrupt_them() {
    let live = apply("one", None, value!({"size": 1})).unwrap();
    let loose = value!({"f:ports": {r#"k:{"protocol": "a", "port": 80}"#: {".": {}}}, "f:size": null, "x:later": {}});
    let tidy = value!({"f:ports": {r#"k:{"port":80,"protocol":"a"}"#: {}}, "f:size": {}});
    assert_eq!(owners(&update_sending(&live, value!([entry(loose)]))), value!({"m": tidy}));
    assert_eq!(update_sending(&live, value!([{}])).metadata().get("managedFields"), None);
    for corrupt in [value!({"manager": "m"}), entry(value!({"size": {}})), entry(value!({"k:[": {}})), entry(value!(1))]
    {
        assert_eq!(update_sending(&live, value!([corrupt])), live);
    }
}

#[test]
fn an_object_without_managers_gets_them_at_the_next_apply() {
    let live = widget(value!({"size": 1}));
    let mut object = widget(value!({"size": 2}));
    finish(writer("two").update(Some(&live), &mut object));
    assert_eq!(owners(&object), value!({}));
    let message =
        r#"Apply failed with 1 conflict: conflict with "before-first-apply" using example.com/v1: .spec.size"#;
    assert_eq!(apply("one", Some(&live), value!({"size": 2})).unwrap_err().message, message);
}

#[test]
fn the_owner_of_a_part_owns_the_whole_once_it_is_atomic() {
    let live = apply("one", None, value!({"tags": ["a"]})).unwrap();
    let tags = value!({"type": "array", "items": {"type": "string"}});
    let atomic = Schema::new(
        &value!({"type": "object", "properties": {"spec": {"type": "object", "properties": {"tags": tags}}}}),
        Release::NEWEST,
    );
    let Writer { manager, subresource, api_version, kind, ignored, now, .. } = writer("two");
    let (shape, converter) = (Shape::custom(&atomic), &SingleVersion::new());
    let two = Writer { manager, subresource, api_version, kind, ignored, shape, converter, now };
    let error = finish(two.apply(Some(&live), &widget(value!({"tags": ["b"]})), false)).unwrap_err();
    assert_eq!(error.message, r#"Apply failed with 1 conflict: conflict with "one": .spec.tags"#);
}

struct Broken;

impl Converter for Broken {
    type Type = Shape<'static>;

    async fn convert(&self, _: &Value, _: &str) -> Result<Option<Converted<Self::Type>>, ApiError> {
        Err(ApiError::unclassified("the webhook is down"))
    }
}

#[test]
fn only_managers_of_other_versions_need_the_converter() {
    let mut live = apply("one", None, value!({"size": 1, "colour": "red"})).unwrap();
    let smaller = widget(value!({"size": 2}));
    assert_eq!(
        finish(writer_with("one", &Broken).apply(Some(&live), &smaller, false)).unwrap().object["spec"],
        smaller["spec"]
    );

    managers_mut(&mut live)[0].set("apiVersion", "example.com/v0");
    let error = finish(writer_with("two", &Broken).apply(Some(&live), &smaller, false)).unwrap_err();
    assert_eq!(error.message, "the webhook is down");
    let forgetful = finish(writer_with("two", &SingleVersion::new()).apply(Some(&live), &smaller, false)).unwrap();
    assert_eq!(owners(&forgetful.object), value!({"two": {"f:size": {}}}));
}

#[test]
fn a_new_time_alone_is_no_change() {
    let mut live = apply("one", None, value!({"size": 1})).unwrap();
    let (mut same, mut other) = (live.clone(), live.clone());
    managers_mut(&mut live)[0].set("time", "2001-01-01T00:00:00Z");
    other.entry("spec").set("size", 2);
    keep_times_if_unchanged(&live, &mut same);
    keep_times_if_unchanged(&live, &mut other);
    assert_eq!(same, live);
    assert_ne!(other.metadata(), live.metadata());
}

#[test]
fn a_webhook_cannot_corrupt_the_managers() {
    let before = apply("one", None, value!({"size": 1})).unwrap();
    let mut object = before.clone();
    managers_mut(&mut object)[0].remove("fieldsType");
    let warning = restore_corrupt_managers(before.metadata()["managedFields"].clone(), &mut object).unwrap();
    assert!(warning.ends_with("missing fieldsType in managed fields entry 0"));
    assert_eq!(object, before);
}

#[test]
fn replicas_change_hands_through_a_scale() {
    let mapping = ScaleOwners { api_version: V1, paths: &[(V1, ".spec.size")] };
    let mut parent = apply("one", None, value!({"size": 1, "colour": "red"})).unwrap();
    let mut scale = value!({"apiVersion": "autoscaling/v1", "kind": "Scale"});
    mapping.to_scale(&parent, &mut scale).unwrap();
    assert_eq!(owners(&scale), value!({"one": {"f:replicas": {}}}));

    managers_mut(&mut scale)[0].set("manager", "scaler");
    mapping.to_parent(&scale, &mut parent).unwrap();
    assert_eq!(owners(&parent), value!({"one": {"f:colour": {}}, "scaler": {"f:size": {}}}));
}
