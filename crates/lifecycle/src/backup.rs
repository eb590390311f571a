//! Saving CRDs with their objects and all that those own, and bringing them back.

mod archive;
mod export;
mod folder;
mod owned;
mod references;
mod restore;

use crdplane_object::{Value, split_api_version, value};
use crdplane_resource::definition::CLEANUP_FINALIZER;

pub use self::archive::Archive;
pub use self::export::{Exported, Selection, export};
pub use self::restore::{Mode, Restored, restore};

/// Group, kind, namespace and name: what an object is known by when its UID is gone.
type Key = [String; 4];

fn key(api_version: &str, kind: &str, namespace: &str, name: &str) -> Key {
    [split_api_version(api_version).0, kind, namespace, name].map(String::from)
}

fn key_of(object: &Value) -> Key {
    key(object.api_version(), object.kind(), object.namespace(), object.name())
}

fn is_core(object: &Value, kind: &str) -> bool {
    (object.api_version(), object.kind()) == ("v1", kind)
}

pub(crate) fn without_server_fields(mut object: Value) -> Value {
    const SERVER_FIELDS: [&str; 8] = [
        "creationTimestamp",
        "deletionGracePeriodSeconds",
        "deletionTimestamp",
        "generation",
        "managedFields",
        "resourceVersion",
        "selfLink",
        "uid",
    ];
    object.metadata_mut().make_map().retain(|key, _| !SERVER_FIELDS.contains(&key));
    object
}

/// An object without what holds in only one cluster, at one time.
fn portable(object: Value) -> Value {
    let mut object = without_server_fields(object);
    if crate::crd::is_crd(&object) || is_core(&object, "Namespace") {
        object.remove("status");
    }
    if (object.api_version(), object.kind()) == ("batch/v1", "Job") && !object["spec"]["manualSelector"].is_true() {
        // The server makes these from the UID, and refuses those of another.
        object.entry("spec").remove("selector");
        for labels in [&["metadata", "labels"][..], &["spec", "template", "metadata", "labels"]] {
            object
                .at_mut(labels)
                .into_iter()
                .for_each(|it| it.make_map().retain(|key, _| !key.ends_with("controller-uid")));
        }
    }
    let metadata = object.metadata_mut();
    metadata.remove("ownerReferences");
    let belongs_to_deletion = |name: &Value| [CLEANUP_FINALIZER, "orphan", "foregroundDeletion"].contains(&name.text());
    metadata.entry("finalizers").make_list().retain(|name| !belongs_to_deletion(name));
    drop_empty(metadata);
    object
}

fn drop_empty(metadata: &mut Value) {
    metadata.make_map().retain(|_, value| !value.is_null() && *value != value!({}) && *value != value!([]));
}
