//! Environment variables, and the references to a pod's own fields that volumes share.

use crdplane_object::{Gate, names};

use crate::check::At;

const VARIABLE_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
pub const FILE_FIELDS: [&str; 5] =
    ["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];

fn variable_name(at: &At<'_>) {
    if !at.text().bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=') {
        at.invalid("a valid environment variable name must consist only of printable ASCII characters other than '='");
    }
}

/// A file of variables lies in an `emptyDir` of the pod.
pub fn files(spec: &At<'_>) {
    super::each_container(spec, |container| {
        for variable in container.field("env").each().filter(|it| !it["valueFrom"]["fileKeyRef"].is_null()) {
            let name = variable.field("valueFrom.fileKeyRef.volumeName");
            match spec["volumes"].items().iter().rfind(|volume| volume["name"].text() == name.text()) {
                None => name.not_found(),
                Some(volume) if volume["emptyDir"].is_null() => {
                    name.invalid("referenced volume must be of type emptyDir")
                }
                Some(_) => {}
            }
        }
    });
}

pub fn variables(list: &At<'_>) {
    for variable in list.each() {
        variable.require("name").iter().for_each(variable_name);
        let Some(source) = variable.optional("valueFrom") else { continue };
        source.optional("fieldRef").iter().for_each(|reference| field_reference(reference, &VARIABLE_FIELDS));
        source.optional("resourceFieldRef").inspect(|reference| resource_reference(reference, false));
        for reference in ["configMapKeyRef", "secretKeyRef"].iter().filter_map(|key| source.optional(key)) {
            reference.field("name").check(names::dns_subdomain);
            reference.require("key").iter().for_each(|key| key.check(names::config_key));
        }
        if let Some(file) = source.optional("fileKeyRef") {
            file.require("key").inspect(variable_name);
            file.required_name("volumeName", names::dns_label);
            file.require("path").inspect(super::volumes::no_backsteps);
        }
        match source.entries().count() {
            0 if source.has(Gate::EnvFiles) => source.invalid_as(
                "",
                "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef`, `secretKeyRef` or `fileKeyRef`",
            ),
            0 => source.invalid_as(
                "",
                "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
            ),
            _ if !variable["value"].is_null() => {
                source.invalid_as("", "may not be specified when `value` is not empty")
            }
            1 => {}
            _ => source.invalid_as("", "may not have more than one field specified at a time"),
        }
    }
}

pub fn sources(list: &At<'_>) {
    for source in list.each() {
        source.optional("prefix").iter().for_each(variable_name);
        let references = [source.optional("configMapRef"), source.optional("secretRef")];
        for reference in references.iter().flatten() {
            reference
                .require("name")
                .iter()
                .for_each(|name| name.check(|name: &str| names::NameRule::Subdomain.check_prefix(name)));
        }
        match references.iter().flatten().count() {
            0 => list.invalid_as("", "must specify one of: `configMapRef` or `secretRef`"),
            1 => {}
            _ => list.invalid_as("", "may not have more than one field specified at a time"),
        }
    }
}

pub fn field_reference(at: &At<'_>, allowed: &[&str]) {
    let Some(path) = at.require("fieldPath") else { return };
    let unconvertible = |why: String| path.invalid(format!("error converting fieldPath: {why}"));
    if at["apiVersion"] != "v1" {
        return unconvertible(format!("unsupported pod version: {}", at["apiVersion"].text()));
    }
    let text = path.text();
    match text.strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => at.check_text(key, names::qualified_name),
        Some(("metadata.annotations", key)) => at.check_text(&key.to_lowercase(), names::qualified_name),
        Some(_) => unconvertible(format!("field label does not support subscript: {text}")),
        None if allowed.contains(if text == "spec.host" { &"spec.nodeName" } else { &text }) => {}
        None if VARIABLE_FIELDS.contains(&text)
            || FILE_FIELDS.contains(&text)
            || ["spec.host", "spec.restartPolicy", "spec.schedulerName", "status.phase"].contains(&text) =>
        {
            path.unsupported(allowed);
        }
        None => unconvertible(format!("field label not supported: {text}")),
    }
}

/// A file has no container of its own, and so must name one.
pub fn resource_reference(at: &At<'_>, is_file: bool) {
    const RESOURCES: [&str; 6] = [
        "limits.cpu",
        "limits.ephemeral-storage",
        "limits.memory",
        "requests.cpu",
        "requests.ephemeral-storage",
        "requests.memory",
    ];
    let resource = at.field("resource");
    let name =
        resource.text().strip_prefix("limits.").or(resource.text().strip_prefix("requests.")).unwrap_or_default();
    let is_complete = (!is_file || at.require("containerName").is_some()) && at.require("resource").is_some();
    if is_complete && !name.starts_with("hugepages-") {
        resource.one_of(&RESOURCES);
    }
    const SIZES: &str = "1, 1k, 1M, 1G, 1T, 1P, 1E, 1Ki, 1Mi, 1Gi, 1Ti, 1Pi, 1Ei";
    let (divisors, label) = match name {
        "cpu" => ("1m and 1", "cpu"),
        "memory" => (SIZES, "memory"),
        "ephemeral-storage" => (SIZES, "local ephemeral storage"),
        _ if name.starts_with("hugepages-") => (SIZES, "hugepages"),
        _ => return,
    };
    if at["divisor"] != "0" && !divisors.split([',', ' ']).any(|divisor| at["divisor"] == divisor) {
        let detail = format!("only divisor's values {divisors} are supported with the {label} resource");
        at.field("divisor").invalid_as(resource.value, detail);
    }
}
