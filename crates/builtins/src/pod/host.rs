//! What a pod asks of its host: an operating system, a user namespace and kernel parameters.

use std::collections::HashSet;

use super::each_container;
use crate::check::At;

const LINUX_FOR_PODS: [&str; 11] = [
    "appArmorProfile",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "fsGroup",
    "fsGroupChangePolicy",
    "sysctls",
    "runAsUser",
    "runAsGroup",
    "supplementalGroups",
    "supplementalGroupsPolicy",
];
const LINUX_FOR_CONTAINERS: [&str; 10] = [
    "appArmorProfile",
    "seLinuxOptions",
    "seccompProfile",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
    "runAsUser",
    "runAsGroup",
];

pub fn operating_system(spec: &At<'_>) {
    let Some(os) = spec.optional("os") else { return };

    let (for_pod, for_containers, detail): (&[&str], &[&str], _) = match os
        .require("name")
        .map(|name| name.value.text())
    {
        Some("linux") => (&["windowsOptions"], &["windowsOptions"], "windows options cannot be set for a linux pod"),
        Some("windows") => {
            const DETAIL: &str = "cannot be set for a windows pod";
            spec.forbid(&["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"], DETAIL);
            (&LINUX_FOR_PODS, &LINUX_FOR_CONTAINERS, DETAIL)
        }
        Some(_) => return os.holding(&os["name"]).unsupported(&["linux", "windows"]),
        None => return,
    };
    spec.field("securityContext").forbid(for_pod, detail);
    each_container(spec, |container| container.field("securityContext").forbid(for_containers, detail));
}

pub fn user_namespace(spec: &At<'_>) {
    if spec["hostUsers"].as_bool() == Some(false) {
        for (key, shown) in [("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")] {
            if spec[key].is_true() {
                spec.field(shown).forbidden("when `hostUsers` is false");
            }
        }
        return each_container(spec, |container| container.forbid(&["volumeDevices"], "when `hostUsers` is false"));
    }
    each_container(spec, |container| {
        if let Some(mount) = container.optional("securityContext.procMount").filter(|mount| **mount == "Unmasked") {
            mount.invalid("`hostUsers` must be false to use `Unmasked`");
        }
    });
}

pub fn name_override(spec: &At<'_>) {
    let Some(name) = spec.optional("hostnameOverride") else { return };
    for key in ["setHostnameAsFQDN", "hostNetwork"].into_iter().filter(|key| spec[*key].is_true()) {
        name.forbidden(format!("may not be specified when {key} is true"));
    }
    name.max_bytes(64);
    name.check(crdplane_object::names::dns_subdomain);
}

pub fn sysctls(spec: &At<'_>) {
    const PATTERN: &str = r"^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$";
    const SHARED: [(&str, &[&str]); 2] =
        [("hostNetwork", &["net."]), ("hostIPC", &["kernel.sem", "kernel.shm", "kernel.msg", "fs.mqueue."])];
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_step = |step: &str| {
        step.starts_with(is_plain) && step.ends_with(is_plain) && step.chars().all(|c| is_plain(c) || "-_".contains(c))
    };
    let (list, mut seen) = (spec.field("securityContext.sysctls"), HashSet::new());
    for sysctl in list.each() {
        let Some(name) = sysctl.require("name") else { continue };
        if name.text().len() > 253 || !name.text().split(['.', '/']).all(is_step) {
            name.invalid(format!("must have at most 253 characters and match regex {PATTERN}"));
        } else if !seen.insert(sysctl.value["name"].text()) {
            name.duplicate();
        }
        let dotted = name.text().replace('/', ".");
        for (key, _) in SHARED
            .iter()
            .filter(|(key, starts)| spec[*key].is_true() && starts.iter().any(|start| dotted.starts_with(start)))
        {
            name.invalid(format!("may not be specified when '{key}' is true"));
        }
    }
}
