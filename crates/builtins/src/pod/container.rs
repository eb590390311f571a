//! Containers, with their ports and mounts.

use std::collections::{HashMap, HashSet};

use crdplane_object::release::Change;
use crdplane_object::{FieldError, Value, names};

use super::{environment, probes, resources, restarts, security, volumes};
use crate::check::At;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Main,
    Init,
    Ephemeral,
}

/// What a container can refer to, and what others have taken.
pub struct Context<'a> {
    /// The valid volumes, and whether each can be a block device.
    pub volumes: HashMap<String, bool>,
    pub claims: HashSet<&'a str>,
    pub never_restarts: bool,
    pub grace_seconds: i64,
    pub names: HashSet<String>,
}

pub fn list(list: &At<'_>, role: Role, context: &mut Context<'_>) {
    let targets = if role == Role::Ephemeral { context.names.clone() } else { HashSet::new() };
    for container in list.each() {
        common(&container, context);
        let name = container["name"].text();
        if context.names.contains(name) {
            container.field("name").duplicate();
        } else if role != Role::Init || !name.is_empty() {
            context.names.insert(name.into());
        }
        match role {
            Role::Ephemeral => ephemeral(&container, &targets),
            Role::Init if container["restartPolicy"] != "Always" => {
                container.forbid(&probes::FIELDS, "may not be set for init containers without restartPolicy=Always")
            }
            _ => probes::all(&container, context.grace_seconds),
        }
        if role != Role::Ephemeral {
            restarts::check(&container, role == Role::Init);
        }
        if role == Role::Init {
            restarts_on_resize(&container);
            // Each is checked alone, and so is reported as the first.
            host_ports(&list.item(0).holding(container.value), &mut HashSet::new());
        }
    }
    if role == Role::Main {
        let mut taken = HashSet::new();
        list.each().for_each(|container| host_ports(&container, &mut taken));
    }
}

fn restarts_on_resize(init: &At<'_>) {
    fn restarts(policy: &Value) -> bool {
        policy["restartPolicy"] == "RestartContainer"
    }
    fn is_at_fault(it: &Value) -> bool {
        it["restartPolicy"] != "Always" && it["resizePolicy"].items().iter().any(restarts)
    }
    if is_at_fault(init)
        && init.has(Change::SidecarsOnlyRestartOnResize)
        && !init.was_stored(|spec| spec["initContainers"].items().iter().any(is_at_fault))
    {
        for policy in init.field("resizePolicy").each().filter(|policy| restarts(policy)) {
            policy
                .field("restartPolicy")
                .invalid("must not be set to 'RestartContainer' for non-sidecar initContainers");
        }
    }
}

fn ephemeral(container: &At<'_>, targets: &HashSet<String>) {
    const DETAIL: &str = "cannot be set for an Ephemeral Container";
    if let Some(target) = container.optional("targetContainerName").filter(|name| !targets.contains(name.text())) {
        target.not_found();
    }
    unpadded_image(container);
    container.forbid(&["ports"], DETAIL);
    if container["resources"].entries().next().is_some() {
        container.field("resources").forbidden(DETAIL);
    }
    container.forbid(&["resizePolicy", "restartPolicy", "restartPolicyRules"], DETAIL);
    container.forbid(&probes::FIELDS, DETAIL);
    container.field("volumeMounts").each().for_each(|mount| mount.forbid(&["subPath", "subPathExpr"], DETAIL));
}

pub fn unpadded_image(container: &At<'_>) {
    let image = container.field("image");
    if image.text().trim() != image.text() {
        image.invalid("must not have leading or trailing whitespace");
    }
}

fn common(at: &At<'_>, context: &Context<'_>) {
    at.require("name").iter().for_each(|name| name.check(names::dns_label));
    at.require("image");
    at.field("terminationMessagePolicy").one_of(&["File", "FallbackToLogsOnError"]);
    ports(&at.field("ports"));
    environment::variables(&at.field("env"));
    environment::sources(&at.field("envFrom"));
    mounts(at, context);
    devices(&at.field("volumeDevices"), context);
    distinct_places(at);
    at.field("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]);
    resources::of_container(&at.field("resources"), &context.claims);
    let policies = at.field("resizePolicy");
    let mut seen = HashSet::new();
    for policy in policies.each() {
        if !seen.insert(policy.value["resourceName"].text()) {
            policy.holding(&policy.value["resourceName"]).duplicate();
        }
        for (key, choices) in
            [("resourceName", ["cpu", "memory"]), ("restartPolicy", ["NotRequired", "RestartContainer"])]
        {
            let choice = policies.holding(&policy.value[key]);
            if choice.is_empty() { choice.required("") } else { choice.one_of(&choices) }
        }
        if context.never_restarts && policy["restartPolicy"] != "NotRequired" {
            let whose = if at.has(Change::PodErrorsRevised) { "pod " } else { "" };
            policies.invalid_as(
                &policy["restartPolicy"],
                format!("must be 'NotRequired' when {whose}`restartPolicy` is 'Never'"),
            );
        }
    }
    security::of_container(&at.field("securityContext"));
}

fn ports(list: &At<'_>) {
    let mut seen = HashSet::new();
    for port in list.each() {
        if let Some(name) = port.optional("name") {
            name.check(names::port_name);
            if names::port_name(name.text()).is_empty() && !seen.insert(port.value["name"].text()) {
                name.duplicate();
            }
        }
        match port.field("containerPort") {
            number if number.int() == 0 => number.required(""),
            number => number.port(),
        }
        port.optional("hostPort").iter().for_each(At::port);
        port.field("protocol").protocol();
    }
}

fn host_ports(container: &At<'_>, earlier: &mut HashSet<String>) {
    for port in container.field("ports").each() {
        let Some(number) = port.optional("hostPort") else { continue };
        let taken = format!("{}/{}/{}", port["protocol"].text(), port["hostIP"].text(), number.int());
        if let Some(taken) = earlier.replace(taken) {
            number.push(FieldError::duplicate(number.path, taken));
        }
    }
}

fn mounts(container: &At<'_>, context: &Context<'_>) {
    let (list, mut paths) = (container.field("volumeMounts"), HashSet::new());
    for mount in list.each() {
        mount.require("name");
        if !context.volumes.contains_key(mount["name"].text()) {
            mount.field("name").not_found();
        }
        mount.require("mountPath");
        if !paths.insert(mount.value["mountPath"].text()) {
            mount.field("mountPath").invalid("must be unique");
        }
        // Kubernetes leaves the index out of most of these paths.
        let unindexed = list.holding(mount.value);
        unindexed.optional("subPath").iter().for_each(volumes::descending_path);
        if let Some(expression) = mount.optional("subPathExpr") {
            if !mount["subPath"].is_null() {
                expression.invalid("subPathExpr and subPath are mutually exclusive");
            }
            volumes::descending_path(&unindexed.field("subPathExpr"));
        }
        if let Some(propagation) = unindexed.optional("mountPropagation") {
            propagation.one_of(&["Bidirectional", "HostToContainer", "None"]);
            if *propagation == "Bidirectional" && container["securityContext"]["privileged"] != Value::Bool(true) {
                propagation.forbidden("Bidirectional mount propagation is available only to privileged containers");
            }
        }
        if let Some(recursive) = unindexed.optional("recursiveReadOnly") {
            recursive.one_of(&["Disabled", "Enabled", "IfPossible"]);
            let is_on = matches!(recursive.text(), "Enabled" | "IfPossible");
            if is_on && mount.get("mountPropagation").is_some_and(|propagation| *propagation != "None") {
                recursive.forbidden("may only be specified when mountPropagation is None or not specified");
            }
            if is_on && !mount["readOnly"].is_true() {
                recursive.forbidden("may only be specified when readOnly is true");
            }
        }
    }
}

fn devices(list: &At<'_>, context: &Context<'_>) {
    for device in list.each() {
        device.require("name");
        match context.volumes.get(device["name"].text()) {
            Some(true) => {}
            Some(false) => device
                .field("name")
                .invalid("can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode"),
            None => device.field("name").not_found(),
        }
        if let Some(path) = device.require("devicePath").filter(|path| volumes::steps_back(path.text())) {
            path.invalid("can not contain backsteps ('..')");
        }
    }
    let repeats = |key, is_counted: fn(&str) -> bool| {
        list.distinct(key, |it| _ = is_counted(it.text()).then(|| it.invalid("must be unique")));
    };
    repeats("name", |name| !name.is_empty());
    repeats("devicePath", |path| !volumes::steps_back(path));
}

/// A volume or a path is either mounted or a device.
fn distinct_places(container: &At<'_>) {
    let sides = [("volumeMounts", "mountPath"), ("volumeDevices", "devicePath")];
    for ((own, own_path), (other, other_path)) in sides.into_iter().zip(sides.into_iter().rev()) {
        let taken: HashMap<_, _> =
            container[other].items().iter().map(|it| (it["name"].text(), it[other_path].text())).collect();
        let paths: HashSet<_> = taken.values().collect();
        for entry in container.field(own).each() {
            if taken.contains_key(entry["name"].text()) {
                entry.field("name").invalid(format!("must not already exist in {other}"));
            }
            if paths.contains(&entry[own_path].text()) {
                entry.field(own_path).invalid(format!("must not already exist as a path in {other}"));
            }
        }
    }
}
