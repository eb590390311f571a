//! The settings of Windows containers.

use std::cell::Cell;

use crdplane_object::{Value, names};

use super::each_container;
use crate::check::At;

pub fn options(at: &At<'_>) {
    at.optional_name("gmsaCredentialSpecName", names::dns_subdomain);
    match at.optional("gmsaCredentialSpec") {
        Some(spec) if spec.is_empty() => spec.invalid("gmsaCredentialSpec cannot be an empty string"),
        Some(spec) if spec.text().len() > 64 << 10 => spec.invalid("gmsaCredentialSpec size must be under 64 KiB"),
        _ => {}
    }
    at.optional_name("runAsUserName", user_name);
}

/// `USER` or `DOMAIN\USER`.
fn user_name(text: &str) -> Vec<String> {
    let (domain, user) = text.split_once('\\').map_or((None, text), |(domain, user)| (Some(domain), user));
    let malformed = [
        (text.is_empty(), " cannot be an empty string"),
        (text.contains(|c: char| c.is_ascii_control()), " cannot contain control characters"),
        (user.contains('\\'), " cannot contain more than one backslash"),
    ];
    let unfit = [
        (domain.is_some_and(|domain| domain.len() >= 256), "'s Domain length must be under 256 characters"),
        (domain.is_some_and(|domain| !is_domain(domain)), "'s Domain doesn't match the NetBios nor the DNS format"),
        (user.is_empty(), "'s User cannot be empty"),
        (user.len() > 104, "'s User length must not be longer than 104 characters"),
        (!user.is_empty() && user.trim_matches(['.', ' ']).is_empty(), "'s User cannot contain only periods or spaces"),
        (
            user.contains(|c| r#""/\:;|=,+*?<>@[]"#.contains(c)),
            r#"'s User cannot contain the following characters: "/\:;|=,+*?<>@[]"#,
        ),
    ];
    let first = malformed.iter().find(|(applies, _)| *applies);
    let faults = first.map_or(&unfit[..], std::slice::from_ref).iter().filter(|(applies, _)| *applies);
    faults.map(|(_, fault)| format!("runAsUserName{fault}")).collect()
}

fn is_domain(name: &str) -> bool {
    let is_net_bios = (1..=15).contains(&name.chars().count())
        && !name.starts_with('.')
        && !name.contains(|c| r#"/:*?"<>|"#.contains(c));
    is_net_bios || name.split('.').all(|label| names::dns_label(&label.to_ascii_lowercase()).is_empty())
}

/// Containers that run on the host itself: all of a pod's do, or none.
pub fn host_processes(spec: &At<'_>) {
    const FLAG: &str = "securityContext.windowsOptions.hostProcess";
    let (shared, some, all) = (spec.field(FLAG).as_bool(), Cell::new(false), Cell::new(true));
    each_container(spec, |container| {
        let own = container.field(FLAG);
        if let Some(shared) = shared.filter(|shared| *own == Value::Bool(!shared)) {
            own.invalid(format!("pod hostProcess value must be identical if both are specified, was {shared}"));
        }
        if own.as_bool().or(shared) == Some(true) { some.set(true) } else { all.set(false) }
    });
    if some.get() && !all.get() {
        spec.invalid_as(
            "",
            "If pod contains any hostProcess containers then all containers must be HostProcess containers",
        );
    }
    if some.get() && !spec["hostNetwork"].is_true() {
        spec.field("hostNetwork")
            .invalid_as(false, "hostNetwork must be true if pod contains any hostProcess containers");
    }
}
