//! The volume sources of storage vendors, and CSI. A persistent volume names the namespace of each Secret too.

use std::sync::LazyLock;

use crdplane_object::release::Change;
use crdplane_object::{Value, names};
use crdplane_re2::Regex;

use crate::check::At;

pub fn check(key: &str, at: &At<'_>, is_persistent: bool) {
    at.require_all(match key {
        "awsElasticBlockStore" | "cinder" | "portworxVolume" => &["volumeID"],
        "azureDisk" => &["diskName", "diskURI"],
        "azureFile" => &["secretName", "shareName"],
        "cephfs" => &["monitors"],
        "flexVolume" => &["driver"],
        "gcePersistentDisk" => &["pdName"],
        "glusterfs" => &["endpoints", "path"],
        "iscsi" => &["targetPortal"],
        "photonPersistentDisk" => &["pdID"],
        "quobyte" => &["volume"],
        "rbd" => &["monitors", "image"],
        "scaleIO" => &["gateway", "system", "volumeName"],
        "vsphereVolume" => &["volumePath"],
        _ => &[],
    });
    if let ("cinder" | "storageos", Some(secret)) = (key, at.optional("secretRef")) {
        secret.require_all(if is_persistent { &["name", "namespace"] } else { &["name"] });
    }
    match key {
        "awsElasticBlockStore" | "gcePersistentDisk" => _ = at.optional("partition").inspect(|it| it.within(1..=255)),
        "azureDisk" => azure_disk(at),
        "azureFile" if at["secretNamespace"] == "" => at.field("secretNamespace").required(""),
        "csi" => csi(at, is_persistent),
        "fc" => fibre_channel(at),
        "flexVolume" => flex_options(&at.field("options")),
        "flocker" => flocker(at),
        "glusterfs" if at["endpointsNamespace"] == "" => {
            at.field("endpointsNamespace").invalid("if the endpointnamespace is set, it must be a valid namespace name")
        }
        "glusterfs" => at.optional_name("endpointsNamespace", names::dns_label),
        "iscsi" => iscsi(at, is_persistent),
        "quobyte" => quobyte(at),
        "storageos" => {
            at.required_name("volumeName", names::dns_label);
            at.optional_name("volumeNamespace", names::dns_label);
        }
        _ => {}
    }
}

pub fn driver_name(at: &At<'_>) {
    if at.is_empty() {
        at.required("");
        if at.has(Change::EmptyDriverNameOnlyRequired) {
            return;
        }
    }
    at.max_bytes(63);
    at.check(|name: &str| names::dns_subdomain(&name.to_lowercase()));
}

fn csi(at: &At<'_>, is_persistent: bool) {
    driver_name(&at.field("driver"));
    if !is_persistent {
        if let Some(secret) = at.optional("nodePublishSecretRef") {
            secret.require("name").inspect(|name| at.field("name").check_text(name.text(), names::dns_subdomain));
        }
        return;
    }
    at.require("volumeHandle");
    let checked =
        ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"];
    for secret in checked.iter().filter_map(|key| at.optional(key)) {
        secret.required_name("name", names::dns_subdomain);
        secret.required_name("namespace", names::dns_label);
    }
}

fn azure_disk(at: &At<'_>) {
    at.field("cachingMode").one_of(&["None", "ReadOnly", "ReadWrite"]);
    at.field("kind").one_of(&["Dedicated", "Managed", "Shared"]);
    let (start, form) = match at.kind() {
        "Managed" => (
            "/subscriptions/",
            "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        ),
        _ => ("https://", "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"),
    };
    if !at["diskURI"].text().starts_with(start) {
        at.field("diskURI").unsupported(&[form]);
    }
}

fn fibre_channel(at: &At<'_>) {
    let targets = at.field("targetWWNs");
    match (targets.is_null(), at["wwids"].is_null()) {
        (true, true) => targets.required("must specify either targetWWNs or wwids, but not both"),
        (false, false) => targets.invalid("targetWWNs and wwids can not be specified simultaneously"),
        _ => {}
    }
    if !targets.is_null() {
        at.require_because("lun", "lun is required if targetWWNs is specified").inspect(|lun| lun.within(0..=255));
    }
}

fn flex_options(options: &At<'_>) {
    for (key, _) in options.entries() {
        let domain = format!(".{}", key.split('/').next().unwrap_or(key).to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            options.key(key).invalid_as(key, "kubernetes.io and k8s.io namespaces are reserved");
        }
    }
}

fn flocker(at: &At<'_>) {
    match at.entries().count() {
        0 => at.required("one of datasetName and datasetUUID is required"),
        1 => {}
        _ => at.invalid_as("resource", "datasetName and datasetUUID can not be specified simultaneously"),
    }
    if at["datasetName"].text().contains('/') {
        at.field("datasetName").invalid("must not contain '/'");
    }
}

fn iscsi(at: &At<'_>, is_persistent: bool) {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"iqn\.\d{4}-\d{2}\.[[:alnum:].-]+:[^,;*&$|\s]+$|^eui.[[:alnum:]]{16}$|^naa.[[:alnum:]]{32}$")
            .expect("the pattern is valid")
    });
    let name = |name: &At<'_>| match ["iqn", "eui", "naa"].iter().any(|start| name.text().starts_with(start)) {
        true if FORM.is_match(name.text()) => {}
        false if !is_persistent => name.invalid("must be valid format starting with iqn, eui, or naa"),
        _ => name.invalid("must be valid format"),
    };
    at.require("iqn").inspect(name);
    at.get("initiatorName").inspect(|initiator| name(&at.field("initiatorname").holding(initiator)));
    at.field("lun").within(0..=255);
    if at["chapAuthDiscovery"].is_true() || at["chapAuthSession"].is_true() {
        at.require("secretRef");
    }
    if is_persistent && !at["secretRef"].is_null() {
        at.require("secretRef.name");
    }
}

/// An initiator's interface is named after the volume and the portal. The fault is reported at `blamed`.
pub fn iscsi_name(blamed: &At<'_>, source: &Value, volume_name: &str) {
    if !source["initiatorName"].is_null() && volume_name.len() + source["targetPortal"].text().len() >= 64 {
        blamed.invalid("Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.");
    }
}

fn quobyte(at: &At<'_>) {
    const FORM: &str = "must be a host:port pair or multiple pairs separated by commas";
    let is_pair = |pair: &str| {
        pair.rsplit_once(':')
            .is_some_and(|(host, _)| !host.contains([':', '[', ']']) || host.starts_with('[') && host.ends_with(']'))
    };
    let Some(registry) = at.require_because("registry", FORM) else { return };
    if at["tenant"].text().len() > 64 {
        at.field("tenant").required("must be a UUID and may not exceed a length of 64 characters");
    } else if !registry.text().split(',').all(is_pair) {
        registry.invalid(FORM);
    }
}
