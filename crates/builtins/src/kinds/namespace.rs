//! Namespace. Its `spec.finalizers` change only through `/finalize`.

use crdplane_object::Value;
use crdplane_object::names::{self, NameRule};
use crdplane_resource::Part;

use crate::builtin::restore;
use crate::check::At;
use crate::rules::{Rules, Write};

pub const RULES: Rules = Rules {
    name: NameRule::Label,
    prepare,
    validate: |at, _| finalizers(at),
    validate_part,
    selectable: &["status.phase"],
    ..Rules::PLAIN
};

fn prepare(namespace: &mut Value, write: Write<'_>) {
    // Only now does a generated name exist. A bad one is not the label's fault too.
    if names::dns_label(namespace.name()).is_empty() {
        label_with_name(namespace);
    }
    match write.old {
        None if !namespace["spec"]["finalizers"].strings().any(|name| name == "kubernetes") => {
            namespace.entry("spec").entry("finalizers").make_list().push("kubernetes".into());
        }
        Some(old) if write.part == Part::Main => restore(namespace, old, &["spec"]),
        _ => {}
    }
}

pub fn label_with_name(namespace: &mut Value) {
    let name = Value::from(namespace.name());
    if name != "" {
        namespace.metadata_mut().entry("labels").set("kubernetes.io/metadata.name", name);
    }
}

fn finalizers(at: &At<'_>) {
    let list = at.field("spec.finalizers");
    list.items().iter().for_each(|name| finalizer(&list.holding(name)));
}

fn finalizer(name: &At<'_>) {
    name.check(names::qualified_name);
    name.finalizer();
}

fn validate_part(at: &At<'_>, _: &Value, part: Part) {
    if part != Part::Status {
        return at.field("spec.finalizers").each().for_each(|name| finalizer(&name));
    }
    let phase = &at["status"]["phase"];
    if at.is_deleting() && *phase != "Terminating" {
        at.field("status.Phase").invalid_as(phase, "may only be 'Terminating' if `deletionTimestamp` is not empty");
    } else if !at.is_deleting() && *phase != "Active" {
        at.field("status.Phase").invalid_as(phase, "may only be 'Active' if `deletionTimestamp` is empty");
    }
}
