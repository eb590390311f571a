//! What follows a patch, be it a webhook's or a policy's.

use crdplane_object::release::Change;
use crdplane_object::{ApiError, FieldError, Value, go, json, value};
use crdplane_patch::json_patch;
use crdplane_resource::Resource;

/// Names the first operation that does not apply.
pub fn misapplied(object: &Value, operations: &[Value]) -> Option<String> {
    let fails_within =
        |count: usize| json_patch(object.clone(), &json::to_vec(&operations[..count].to_vec().into()), false).is_err();
    let counts: Vec<_> = (1..=operations.len()).collect();
    let sound = counts.partition_point(|&count| !fails_within(count));
    let operation = operations.get(sound)?;
    let path = operation["path"].text();
    let (holder, key) = path.rsplit_once('/').unwrap_or_default();
    let has_holder = || {
        let probe = value!({"op": "add", "path": format!("{holder}/absent"), "value": 0});
        let probing: Value = operations[..sound].iter().cloned().chain([probe]).collect();
        json_patch(object.clone(), &json::to_vec(&probing), false).is_ok()
    };
    Some(match operation["op"].text() {
        "remove" if has_holder() => {
            format!("error in remove for path: '{path}': Unable to remove nonexistent key: {key}: missing value")
        }
        "test" => format!("testing value {path} failed: test failed"),
        name => format!("{name} operation does not apply: doc is missing path: {}: missing value", go::quote(path)),
    })
}

/// Gives a patched object its defaults, and returns the fields that it lost. A custom object is pruned only when it is stored.
pub fn complete(body: &Resource, object: &mut Value) -> Result<Vec<String>, String> {
    if !body.custom {
        let decoded = body.rules.decode(object).map_err(|error| error.0)?;
        object.set("apiVersion", &body.api_version);
        object.set("kind", &body.kind);
        return Ok(decoded.unknown_fields);
    }
    if object.kind().is_empty() {
        return Err(format!("Object 'Kind' is missing in '{object}'"));
    }
    drop_malformed_metadata(object);
    body.rules.fill_defaults(object).map(|_| Vec::new()).map_err(|error| error.0)
}

fn drop_malformed_metadata(object: &mut Value) {
    let message = crdplane_facts::object_meta();
    object.metadata_mut().make_map().retain(|key, value| {
        let mut alone = value!({});
        alone.set(key, value.take());
        let is_sound = crdplane_facts::normalise(message, &mut alone, &mut Vec::new()).is_ok();
        *value = alone.remove(key).unwrap_or_default();
        is_sound && !value.is_null()
    });
}

/// From some release on, a custom object's metadata is not mended.
pub fn check_metadata(body: &Resource, object: &Value) -> Result<(), ApiError> {
    if !body.custom || !body.release.has(Change::MalformedMetadataRefused) {
        return Ok(());
    }
    let outcome =
        crdplane_facts::normalise(crdplane_facts::object_meta(), &mut object.metadata().clone(), &mut Vec::new());
    outcome.map(drop).map_err(|why| {
        let fault = FieldError::invalid("metadata", object.metadata(), why.to_string());
        ApiError::invalid(body.qualified_kind(), object.name(), vec![fault])
    })
}
