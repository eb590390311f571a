use crdplane_facts::{Type, decode_protobuf, find, message, messages, normalise, object_meta};
use crdplane_object::{Release, Value, value};

fn normalised(api_version: &str, name: &str, mut value: Value) -> Result<(Value, Vec<String>), String> {
    let mut unknown = Vec::new();
    let message = message(Release::NEWEST, api_version, name).ok_or("no such message")?;
    normalise(message, &mut value, &mut unknown).map_err(|error| error.to_string())?;
    Ok((value, unknown))
}

#[test]
fn every_message_is_well_formed_and_found_by_its_name() {
    assert!(messages(Release::NEWEST).count() > 500);
    for listed in messages(Release::NEWEST) {
        assert!(std::ptr::eq(message(Release::NEWEST, listed.api_version, listed.name).unwrap(), listed));
        for field in listed.fields() {
            for key in &field.list_keys {
                assert!(field.ty.message().unwrap().field(key).is_some(), "{listed:?}.{}", field.name);
            }
        }
    }
}

#[test]
fn finds_kinds_only() {
    assert_eq!(
        find(Release::NEWEST, "apps", "v1", "Deployment").unwrap().openapi_name(),
        "io.k8s.api.apps.v1.Deployment"
    );
    assert_eq!(find(Release::NEWEST, "apps", "v1", "DeleteOptions").unwrap().api_version, "meta.k8s.io/v1");
    for (group, kind) in [("", "PodSpec"), ("", "Deployment"), ("a", ""), ("zzz", "é"), ("", "Pod kind")] {
        assert!(find(Release::NEWEST, group, "v1", kind).is_none(), "{kind}");
    }
    assert!(matches!(object_meta().field("labels").unwrap().ty, Type::Map(_)));
}

#[test]
fn writes_what_go_would() {
    let container = value!({"image": "", "x": 1, "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}}});
    let pod = value!({
        "metadata": {"labels": {}, "creationTimestamp": "2020-01-01T01:00:00.5+01:00"},
        "spec": {"containers": [container, null], "priority": 0, "hostPID": false},
    });
    let containers = value!([{"name": "", "resources": {"limits": {"cpu": "500m", "memory": "1Gi"}}}, {"name": "", "resources": {}}]);
    let expected = value!({
        "metadata": {"creationTimestamp": "2020-01-01T00:00:00Z"},
        "spec": {"containers": containers, "priority": 0},
        "status": {},
    });
    assert_eq!(normalised("v1", "Pod", pod), Ok((expected, vec!["spec.containers[0].x".into()])));
}

#[test]
fn unions_hide_their_unknown_fields() {
    let schema = value!({"a": 1, "items": {"b": 1, "maximum": 2.0}, "additionalProperties": false, "default": null});
    let expected = value!({"items": {"maximum": 2}, "additionalProperties": false});
    assert_eq!(normalised("apiextensions.k8s.io/v1", "JSONSchemaProps", schema), Ok((expected, vec!["a".into()])));
}

#[test]
fn refuses_in_the_words_of_go() {
    let mismatch = |rest| format!("json: cannot unmarshal {rest}");
    let time = |rest| format!("parsing time {rest}");
    let cases = [
        ("Pod", value!([]), mismatch("array into Go value of type v1.Pod")),
        (
            "Pod",
            value!({"metadata": {"labels": {"a": 1}}}),
            mismatch("number into Go struct field ObjectMeta.metadata.labels of type string"),
        ),
        (
            "ServicePort",
            value!({"port": 1.5}),
            mismatch("number 1.5 into Go struct field ServicePort.port of type int32"),
        ),
        (
            "ServiceSpec",
            value!({"ipFamilies": [true]}),
            mismatch("bool into Go struct field ServiceSpec.ipFamilies of type v1.IPFamily"),
        ),
        ("Secret", value!({"data": {"a": "YQ==\n!"}}), "illegal base64 data at input byte 5".into()),
        ("Secret", value!({"data": {"a": "hello"}}), "illegal base64 data at input byte 4".into()),
        ("Taint", value!({"timeAdded": "2020-13-01"}), time(r#""2020-13-01": month out of range"#)),
        (
            "Taint",
            value!({"timeAdded": "2020-01-01"}),
            time(r#""2020-01-01" as "2006-01-02T15:04:05Z07:00": cannot parse "" as "T""#),
        ),
    ];
    for (name, value, expected) in cases {
        assert_eq!(normalised("v1", name, value), Err(expected));
    }
}

fn nested(number: u8, content: &[u8]) -> Vec<u8> {
    let varint = |number: usize| [number as u8 | 0x80, (number >> 7) as u8 | 0x80, (number >> 14) as u8];
    [&varint(usize::from(number) << 3 | 2)[..], &varint(content.len()), content].concat()
}

fn envelope(api_version: &str, kind: &str, content: &[u8]) -> Vec<u8> {
    let type_meta = [nested(1, api_version.as_bytes()), nested(2, kind.as_bytes())].concat();
    [b"k8s\0".to_vec(), nested(1, &type_meta), nested(2, content)].concat()
}

#[test]
fn reads_protobuf_and_survives_any_damage_to_it() {
    let volume = [nested(1, b"v"), nested(2, &nested(19, &nested(1, &nested(1, b"c"))))].concat();
    let body = envelope("v1", "Pod", &[nested(1, &nested(1, b"p")), nested(2, &nested(1, &volume))].concat());
    let spec = value!({"containers": null, "volumes": [{"name": "v", "configMap": {"name": "c"}}]});
    let expected = value!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec, "status": {}});
    assert_eq!(decode_protobuf(&body, Release::NEWEST).unwrap(), expected);
    for index in 0..body.len() {
        assert_ne!(decode_protobuf(&body[..index], Release::NEWEST).ok().as_ref(), Some(&expected));
        for byte in [0, 1, 0x7F, 0xFF] {
            let mut damaged = body.clone();
            damaged[index] = byte;
            assert!(decode_protobuf(&damaged, Release::NEWEST).ok().is_none_or(|pod| pod.kind() == "Pod"));
        }
    }
}

#[test]
fn refuses_deep_protobuf() {
    let schema = (0..2000).fold(Vec::new(), |inner, _| nested(28, &inner));
    let definition = nested(2, &nested(7, &nested(4, &nested(1, &schema))));
    let error =
        decode_protobuf(&envelope("apiextensions.k8s.io/v1", "CustomResourceDefinition", &definition), Release::NEWEST);
    assert!(error.unwrap_err().to_string().starts_with("exceeded max depth"));
}
