//! What the restricted level adds to the baseline.

use std::collections::BTreeSet;

use super::wording::{Rule, listed, plural, quoted, violation};
use super::{Subject, Violation, baseline};

/// Each with the minor version that brought it.
pub const RULES: [(Rule, u32); 7] = [
    (escalation, 8),
    (capabilities, 22),
    (baseline::proc_mount, 35),
    (volumes, 0),
    (non_root, 0),
    (root_user, 23),
    (seccomp, 19),
];

const VOLUME_TYPES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

/// The Pod, unless it is exempt from rules that only Linux knows.
fn on_linux<'a, 'b>(pod: &'a Subject<'b>) -> Option<&'a Subject<'b>> {
    Some(pod).filter(|pod| pod.minor < 25 || pod.spec["os"]["name"] != "windows")
}

fn escalation(pod: &Subject<'_>) -> Option<Violation> {
    let found =
        on_linux(pod)?.containers_where(|context| context["allowPrivilegeEscalation"].as_bool() != Some(false))?;
    violation(
        "allowPrivilegeEscalation != false",
        format!("{} must set securityContext.allowPrivilegeEscalation=false", found.who()),
    )
}

fn capabilities(pod: &Subject<'_>) -> Option<Violation> {
    let keeping =
        on_linux(pod)?.containers_where(|context| context["capabilities"]["drop"].strings().all(|name| name != "ALL"));
    let keeping = keeping.map(|found| format!(r#"{} must set securityContext.capabilities.drop=["ALL"]"#, found.who()));
    let faults: Vec<_> = keeping.into_iter().chain(pod.added_capabilities(&["NET_BIND_SERVICE"])).collect();
    violation("unrestricted capabilities", faults.join("; ")).filter(|_| !faults.is_empty())
}

fn volumes(pod: &Subject<'_>) -> Option<Violation> {
    let (mut names, mut types) = (Vec::new(), BTreeSet::new());
    for volume in pod.spec["volumes"].items() {
        if let Some((source, _)) = volume.entries().find(|(key, _)| *key != "name" && !VOLUME_TYPES.contains(key)) {
            names.push(volume["name"].text());
            types.insert(source);
        }
    }
    let (uses, noun) = (if names.len() == 1 { "uses" } else { "use" }, plural("restricted volume type", types.len()));
    let how = format!("{} {uses} {noun} {}", listed("volume", &names), quoted(types));
    violation("restricted volume types", how).filter(|_| !names.is_empty())
}

/// The containers that leave a setting to a Pod that lacks it too.
fn lacking(pod: &Subject<'_>, key: &str) -> Option<String> {
    let found = pod.containers_where(|context| context[key].is_null() && pod.spec["securityContext"][key].is_null())?;
    Some(format!("pod or {}", found.who()))
}

fn non_root(pod: &Subject<'_>) -> Option<Violation> {
    let how = match pod.contexts_where(|context| context["runAsNonRoot"].as_bool() == Some(false)) {
        Some(found) => format!("{} must not set securityContext.runAsNonRoot=false", found.who()),
        None => format!("{} must set securityContext.runAsNonRoot=true", lacking(pod, "runAsNonRoot")?),
    };
    violation("runAsNonRoot != true", how).filter(|_| !pod.has_own_users())
}

fn root_user(pod: &Subject<'_>) -> Option<Violation> {
    let found = pod.contexts_where(|context| context["runAsUser"].as_i64() == Some(0))?;
    violation("runAsUser=0", format!("{} must not set runAsUser=0", found.who())).filter(|_| !pod.has_own_users())
}

fn seccomp(pod: &Subject<'_>) -> Option<Violation> {
    baseline::seccomp(on_linux(pod)?).or_else(|| {
        let who = lacking(pod, "seccompProfile")?;
        violation(
            "seccompProfile",
            format!(r#"{who} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost""#),
        )
    })
}
