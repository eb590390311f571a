//! A pod's volumes, and the sources that persistent volumes have too.

use std::collections::{HashMap, HashSet};

use crdplane_object::release::Change;
use crdplane_object::{Value, go, names};

use super::{environment, projections, vendors};
use crate::check::{At, quantity};
use crate::kinds::storage::claim;

/// Of several sources, the first in this order is checked and the others are refused.
const POD_SOURCES: &str = "emptyDir hostPath gitRepo gcePersistentDisk awsElasticBlockStore secret nfs iscsi glusterfs \
    flocker persistentVolumeClaim rbd cinder cephfs quobyte downwardAPI fc flexVolume configMap azureFile \
    vsphereVolume photonPersistentDisk portworxVolume azureDisk storageos projected scaleIO csi ephemeral image";
pub const PERSISTENT_SOURCES: &str = "hostPath gcePersistentDisk awsElasticBlockStore glusterfs flocker nfs rbd quobyte \
    cephfs iscsi cinder fc flexVolume azureFile vsphereVolume photonPersistentDisk portworxVolume azureDisk scaleIO \
    local storageos csi";

/// Returns the valid volumes, and whether each can be a block device.
/// A template has no `pod`.
pub fn list(list: &At<'_>, pod: Option<&Value>) -> HashMap<String, bool> {
    let pod_name = pod.map_or("", Value::name);
    let claim_of = |volume: &Value| {
        (!pod_name.is_empty() && !volume["ephemeral"].is_null())
            .then(|| format!("{pod_name}-{}", volume["name"].text()))
    };
    let own_claims: HashSet<_> = list.items().iter().filter_map(claim_of).collect();
    let mut valid = HashMap::new();
    for volume in list.each() {
        let faults = volume.fault_count();
        let name = volume.field("name");
        let source = source(&volume, false);
        let lacks_reference = |it: &Value| it["image"].as_map().is_some() && it["image"]["reference"].is_null();
        if source == Some("image")
            && (pod.is_some() || list.has(Change::PodSpecRevised))
            && !list.was_stored(lacks_reference)
        {
            volume.require("image.reference");
        }
        if source == Some("ephemeral")
            && let Some(claim) = claim_of(&volume).filter(|_| !name.is_empty())
        {
            names::dns_subdomain(&claim)
                .iter()
                .for_each(|fault| name.invalid(format!("PVC name {}: {fault}", go::quote(&claim))));
        }
        vendors::iscsi_name(&name, &volume["iscsi"], name.text());
        volume.require("name").iter().for_each(|name| name.check(names::dns_label));
        if valid.contains_key(volume["name"].text()) {
            volume.field("name").duplicate();
        }
        if volume.fault_count() == faults {
            let is_claim = !volume["persistentVolumeClaim"].is_null() || !volume["ephemeral"].is_null();
            valid.insert(volume["name"].text().to_owned(), is_claim);
        }
        if let Some(claim) =
            volume.optional("persistentVolumeClaim.claimName").filter(|claim| own_claims.contains(claim.text()))
        {
            claim.invalid("must not reference a PVC that gets created for an ephemeral volume");
        }
    }
    valid
}

/// Checks that the volume has one source, and returns its name.
pub fn source(volume: &At<'_>, is_persistent: bool) -> Option<&'static str> {
    let order = if is_persistent { PERSISTENT_SOURCES } else { POD_SOURCES };
    let given: Vec<_> = order.split(' ').filter(|key| !volume[*key].is_null()).collect();
    if given.is_empty() {
        volume.required("must specify a volume type");
    }
    // The paths are Kubernetes', slips included.
    for (index, &key) in given.iter().enumerate() {
        if index == 0 || is_persistent && key == "flexVolume" {
            let shown = if key == "gcePersistentDisk" { "persistentDisk" } else { key };
            details(key, &volume.field(shown).holding(&volume.value[key]), is_persistent);
        } else {
            let shown = match key {
                "cephfs" => "cephFS",
                "downwardAPI" => "downwarAPI",
                _ => key,
            };
            volume.field(shown).forbidden("may not specify more than 1 volume type");
        }
    }
    given.first().copied()
}

fn details(key: &str, at: &At<'_>, is_persistent: bool) {
    let required: &[&str] = match key {
        "secret" => &["secretName"],
        "configMap" => &["name"],
        "persistentVolumeClaim" => &["claimName"],
        "hostPath" | "local" => &["path"],
        "nfs" => &["server", "path"],
        "gitRepo" => &["repository"],
        "ephemeral" => &["volumeClaimTemplate"],
        _ => &[],
    };
    at.require_all(required);
    match key {
        "emptyDir" if quantity(&at["sizeLimit"]).sign() < 0 => {
            at.field("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity");
        }
        "image" => _ = at.require("pullPolicy").inspect(|policy| policy.one_of(&["Always", "IfNotPresent", "Never"])),
        "gitRepo" => descending_path(&at.field("directory")),
        "hostPath" | "local" if !at["path"].text().is_empty() => {
            no_backsteps(&at.field("path"));
            let types =
                ["", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];
            at.field("type").one_of(&types);
        }
        "nfs" if !at["path"].text().starts_with('/') => at.field("path").invalid("must be an absolute path"),
        "secret" | "configMap" => {
            mode(&at.field("defaultMode"));
            keys(at);
        }
        "downwardAPI" => {
            mode(&at.field("defaultMode"));
            at["items"].items().iter().for_each(|file| pod_file(&at.holding(file)));
        }
        "projected" => {
            mode(&at.field("defaultMode"));
            at.field("sources").each().for_each(|source| projection(&source));
            projected_paths(at);
        }
        "ephemeral" => {
            at.field("volumeClaimTemplate.metadata").template_metadata();
            at.optional("volumeClaimTemplate.spec").iter().for_each(claim::spec);
        }
        _ => vendors::check(key, at, is_persistent),
    }
}

fn projection(source: &At<'_>) {
    for named in ["secret", "configMap"].iter().filter_map(|key| source.optional(key)) {
        named.require("name");
        keys(&named);
    }
    let files = source.field("downwardAPI");
    files["items"].items().iter().for_each(|file| pod_file(&files.holding(file)));
    if let Some(token) = source.optional("serviceAccountToken") {
        token.field("expirationSeconds").token_lifetime();
    }
    source.optional("clusterTrustBundle").inspect(projections::trust_bundle);
    source.optional("podCertificate").inspect(projections::pod_certificate);
    if source.entries().count() > 1 {
        source.forbidden("may not specify more than 1 volume type per source");
    }
}

fn projected_paths(at: &At<'_>) {
    let mut seen = HashSet::new();
    for (key, source) in at.value["sources"].items().iter().flat_map(|source| source.entries()) {
        for file in
            source["items"].items().iter().filter(|file| file["path"] != "" && !seen.insert(file["path"].text()))
        {
            at.invalid_as(
                if key == "downwardAPI" { file["path"].text() } else { source["name"].text() },
                "conflicting duplicate paths",
            );
        }
        let own = projections::paths(key).iter().filter_map(|key| source[*key].as_str());
        own.filter(|path| !seen.insert(path)).for_each(|path| at.invalid_as(path, "conflicting duplicate paths"));
        if key == "serviceAccountToken" {
            local_path(&at.holding(source));
        }
    }
}

fn keys(at: &At<'_>) {
    for item in at.field("items").each() {
        item.require("key");
        file(&item);
    }
}

fn pod_file(at: &At<'_>) {
    file(at);
    match (at.optional("fieldRef"), at.optional("resourceFieldRef")) {
        (Some(reference), other) => {
            environment::field_reference(&reference, &environment::FILE_FIELDS);
            if other.is_some() {
                at.invalid_as("resource", "fieldRef and resourceFieldRef can not be specified simultaneously");
            }
        }
        (None, Some(reference)) => environment::resource_reference(&reference, true),
        (None, None) => at.required("one of fieldRef and resourceFieldRef is required"),
    }
}

fn file(at: &At<'_>) {
    local_path(at);
    mode(&at.field("mode"));
}

pub fn local_path(at: &At<'_>) {
    at.require("path").inspect(unreserved_path);
}

pub fn unreserved_path(path: &At<'_>) {
    descending_path(path);
    if path.text().starts_with("..") && !path.text().starts_with("../") {
        path.invalid("must not start with '..'");
    }
}

fn mode(at: &At<'_>) {
    if !(0..=0o777).contains(&at.int()) {
        at.invalid("must be a number between 0 and 0777 (octal), both inclusive");
    }
}

pub fn descending_path(at: &At<'_>) {
    if at.text().starts_with('/') {
        at.invalid("must be a relative path");
    }
    no_backsteps(at);
}

pub fn no_backsteps(at: &At<'_>) {
    if steps_back(at.text()) {
        at.invalid("must not contain '..'");
    }
}

pub fn steps_back(path: &str) -> bool {
    path.split('/').any(|step| step == "..")
}
