//! CertificateSigningRequest. The request is checked for being PEM, not for its signature.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::names::{self, NameRule};
use crdplane_object::{FieldError, Value, go, time};
use crdplane_resource::Part;

use crate::builtin::restore;
use crate::check::At;
use crate::defaults::{fill, items_mut};
use crate::rules::{Rules, Write};

pub const REQUEST: Rules = Rules {
    name: NameRule::PathSegment,
    selectable: &["spec.signerName"],
    prepare,
    validate: |at, old| {
        if old.is_none() {
            spec(&at.field("spec"));
        }
    },
    validate_part: status,
    ..Rules::PLAIN
};

const USAGES: [&str; 23] = [
    "any",
    "cert sign",
    "client auth",
    "code signing",
    "content commitment",
    "crl sign",
    "data encipherment",
    "decipher only",
    "digital signature",
    "email protection",
    "encipher only",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "key agreement",
    "key encipherment",
    "microsoft sgc",
    "netscape sgc",
    "ocsp signing",
    "s/mime",
    "server auth",
    "signing",
    "timestamping",
];
const VERDICTS: [&str; 3] = ["Approved", "Denied", "Failed"];

fn prepare(request: &mut Value, write: Write<'_>) {
    let Some(old) = write.old else { return };
    restore(request, old, &["spec"]);
    for condition in items_mut(request.entry("status"), "conditions") {
        let before = old.condition(condition["type"].text()).filter(|before| before["status"] == condition["status"]);
        fill(condition, "lastUpdateTime", time::format(write.now));
        fill(
            condition,
            "lastTransitionTime",
            before.map_or_else(|| time::format(write.now).into(), |it| it["lastTransitionTime"].clone()),
        );
    }
}

fn has_pem(at: &At<'_>, label: &str) -> bool {
    String::from_utf8_lossy(&BASE64_STANDARD.decode(at.text()).unwrap_or_default())
        .contains(&format!("-----BEGIN {label}-----"))
}

fn spec(spec: &At<'_>) {
    if !has_pem(&spec.field("request"), "CERTIFICATE REQUEST") {
        spec.field("request").invalid("PEM block type must be CERTIFICATE REQUEST");
    }
    let (usages, mut seen) = (spec.field("usages"), HashSet::new());
    spec.require("usages");
    for usage in usages.each() {
        usage.one_of(&USAGES);
        if !seen.insert(usage.value.text()) {
            usage.duplicate();
        }
    }
    if let Some(signer) = spec.require("signerName") {
        match signer.text().split_once('/').filter(|(_, path)| !path.contains('/')) {
            Some((domain, _)) if !domain.contains('.') => {
                signer.invalid_as(domain, "should be a domain with at least two segments separated by dots")
            }
            Some((domain, path)) => {
                [domain, path].iter().for_each(|part| signer.check_text(part, names::dns_subdomain))
            }
            None => signer.invalid("must be a fully qualified domain and path of the form 'example.com/signer-name'"),
        }
    }
    spec.field("expirationSeconds").at_least(600, "may not specify a duration less than 600 seconds (10 minutes)");
}

fn status(at: &At<'_>, old: &Value, part: Part) {
    let (list, mut seen) = (at.field("status.conditions"), HashSet::new());
    for condition in list.each() {
        let kind = condition.value["type"].text();
        condition.require("type");
        if let Some(status) = condition.require("status") {
            status.one_of(if VERDICTS.contains(&kind) { &["True"] } else { &["False", "True", "Unknown"] });
        }
        if !seen.insert(kind) {
            condition.field("type").duplicate();
        } else if VERDICTS[..2].contains(&kind) && VERDICTS[..2].iter().all(|verdict| seen.contains(verdict)) {
            list.push(FieldError::invalid(list.path, kind, "Approved and Denied conditions are mutually exclusive"));
        }
    }
    for verdict in VERDICTS {
        let is_guarded = part == Part::Status && verdict != "Failed";
        let what = match (old.condition(verdict), at.condition(verdict)) {
            (Some(_), None) => "remove",
            (None, Some(_)) if is_guarded => "add",
            (Some(before), Some(now)) if is_guarded && before != now => "modify",
            _ => continue,
        };
        list.forbidden(format!("updates may not {what} a condition of type {}", go::quote(verdict)));
    }
    let (certificate, issued) = (at.field("status.certificate"), &old["status"]["certificate"]);
    if !issued.is_null() && certificate.value != issued {
        certificate.forbidden("updates may not modify existing certificate content");
    } else if !certificate.is_null() && !has_pem(&certificate, "CERTIFICATE") {
        certificate.invalid_as("<certificate data>", "must contain at least one CERTIFICATE PEM block");
    }
}
