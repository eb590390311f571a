//! The baseline level: no known way to the host.

use crdplane_object::{Value, go};

use super::wording::{Rule, listed, plural, quoted, violation};
use super::{Subject, Violation};

/// Each with the minor version since which a rule of the restricted level takes its place.
pub const RULES: [(Rule, Option<u32>); 12] = [
    (app_armor, None),
    (|pod| violation("non-default capabilities", pod.added_capabilities(&CAPABILITIES)?), Some(22)),
    (host_namespaces, None),
    (host_paths, Some(0)),
    (host_ports, None),
    (probed_hosts, None),
    (privileged, None),
    (|pod| proc_mount(pod).filter(|_| !pod.has_own_users()), Some(35)),
    (se_linux, None),
    (seccomp, Some(19)),
    (sysctls, None),
    (host_process, None),
];

const CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each with the minor version that first allowed it.
const SYSCTLS: [(&str, u32); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_notsent_lowat", 37),
];
const SE_LINUX_TYPES: [(&str, u32); 4] =
    [("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];

fn is_among(allowed: &[(&str, u32)], name: &str, minor: u32) -> bool {
    allowed.iter().any(|&(known, since)| known == name && minor >= since)
}

/// Annotations under one of `prefixes` that name no confining profile.
fn loose_annotations(pod: &Subject<'_>, prefixes: &[&str]) -> Vec<String> {
    let confines = |profile: &str| {
        matches!(profile, "" | "runtime/default" | "docker/default") || profile.starts_with("localhost/")
    };
    let annotations =
        pod.annotations.entries().filter(|(key, _)| prefixes.iter().any(|prefix| key.starts_with(prefix)));
    annotations
        .filter(|(_, it)| !confines(it.text()))
        .map(|(key, it)| format!("{key}={}", go::quote(it.text())))
        .collect()
}

fn app_armor(pod: &Subject<'_>) -> Option<Violation> {
    let (culprits, annotations) = (
        pod.unconfined("appArmorProfile"),
        loose_annotations(pod, &["container.apparmor.security.beta.kubernetes.io/"]),
    );
    let mut names = culprits.names();
    names.extend((!annotations.is_empty()).then(|| plural("annotation", annotations.len())));
    let values: Vec<_> = culprits.values.into_iter().chain(annotations).collect();
    let how = format!("{} must not set AppArmor profile type to {}", names.join(" and "), quoted(&values));
    violation(&plural("forbidden AppArmor profile", values.len()), how).filter(|_| !values.is_empty())
}

fn host_namespaces(pod: &Subject<'_>) -> Option<Violation> {
    let shared = ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|key| pod.spec[*key].is_true());
    let shared: Vec<_> = shared.map(|key| format!("{key}=true")).collect();
    violation("host namespaces", shared.join(", ")).filter(|_| !shared.is_empty())
}

fn host_paths(pod: &Subject<'_>) -> Option<Violation> {
    let volumes = pod.spec["volumes"].items().iter().filter(|volume| !volume["hostPath"].is_null());
    let names: Vec<_> = volumes.map(|volume| volume["name"].text()).collect();
    violation("hostPath volumes", listed("volume", &names)).filter(|_| !names.is_empty())
}

fn host_ports(pod: &Subject<'_>) -> Option<Violation> {
    let found =
        pod.containers_with(|it| it["ports"].items().iter().filter_map(|port| port["hostPort"].as_i64())).any()?;
    let (noun, ports) = (plural("hostPort", found.values.len()), Vec::from_iter(found.values.clone()).join(", "));
    violation("hostPort", format!("{} {} {noun} {ports}", found.who(), found.uses()))
}

fn probed_hosts(pod: &Subject<'_>) -> Option<Violation> {
    fn hosts(it: &Value) -> impl Iterator<Item = &str> {
        let probes = ["livenessProbe", "readinessProbe", "startupProbe"].map(|key| &it[key]);
        let handlers = probes.into_iter().chain(["postStart", "preStop"].map(|key| &it["lifecycle"][key]));
        handlers.flat_map(|handler| ["httpGet", "tcpSocket"].map(|key| handler[key]["host"].as_str())).flatten()
    }
    let mut found = pod.containers_with(hosts).any().filter(|_| pod.minor >= 34)?;
    found.containers.sort_unstable();
    let noun = plural("probe or lifecycle host", found.values.len());
    violation("probe or lifecycle host", format!("{} {} {noun} {}", found.who(), found.uses(), found.what()))
}

fn privileged(pod: &Subject<'_>) -> Option<Violation> {
    let found = pod.containers_where(|context| context["privileged"].is_true())?;
    violation("privileged", format!("{} must not set securityContext.privileged=true", found.who()))
}

pub fn proc_mount(pod: &Subject<'_>) -> Option<Violation> {
    let found = pod
        .containers_with(|it| it["securityContext"]["procMount"].as_str().filter(|mount| *mount != "Default"))
        .any()?;
    violation("procMount", format!("{} must not set securityContext.procMount to {}", found.who(), found.what()))
}

fn se_linux(pod: &Subject<'_>) -> Option<Violation> {
    let is_odd = |name: &&str| !is_among(&SE_LINUX_TYPES, name, pod.minor);
    let types = pod.contexts_with(|context| context["seLinuxOptions"]["type"].as_str().filter(is_odd)).any();
    let sets = |context: &Value, key: &str| !context["seLinuxOptions"][key].is_null();
    let found = pod.contexts_where(|it| {
        it["seLinuxOptions"]["type"].as_str().filter(is_odd).is_some() || sets(it, "user") || sets(it, "role")
    })?;
    let identities =
        ["user", "role"].into_iter().filter(|key| pod.contexts_where(|context| sets(context, key)).is_some());
    let types = types.map(|types| format!("{} {}", plural("type", types.values.len()), types.what()));
    let faults: Vec<_> = types.into_iter().chain(identities.map(|key| format!("{key} may not be set"))).collect();
    violation(
        "seLinuxOptions",
        format!("{} set forbidden securityContext.seLinuxOptions: {}", found.who(), faults.join("; ")),
    )
}

pub fn seccomp(pod: &Subject<'_>) -> Option<Violation> {
    if pod.minor < 19 {
        let found = loose_annotations(
            pod,
            &["seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.kubernetes.io/"],
        );
        let how = format!("forbidden {} {}", plural("annotation", found.len()), found.join(", "));
        return violation("seccompProfile", how).filter(|_| !found.is_empty());
    }
    let found = pod.unconfined("seccompProfile").any()?;
    violation(
        "seccompProfile",
        format!("{} must not set securityContext.seccompProfile.type to {}", found.who(), found.what()),
    )
}

fn sysctls(pod: &Subject<'_>) -> Option<Violation> {
    let names = pod.spec["securityContext"]["sysctls"].items().iter().map(|sysctl| sysctl["name"].text());
    let names: Vec<_> = names.filter(|name| !is_among(&SYSCTLS, name, pod.minor)).collect();
    violation("forbidden sysctls", names.join(", ")).filter(|_| !names.is_empty())
}

fn host_process(pod: &Subject<'_>) -> Option<Violation> {
    let found = pod.contexts_where(|context| context["windowsOptions"]["hostProcess"].is_true())?;
    violation("hostProcess", format!("{} must not set securityContext.windowsOptions.hostProcess=true", found.who()))
}
