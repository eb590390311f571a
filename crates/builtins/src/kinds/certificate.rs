//! CertificateSigningRequest.

pub mod bundle;
pub mod pod;

use std::cmp::Ordering;
use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::names::{self, NameRule};
use crdplane_object::{FieldError, Value, go, time};
use crdplane_resource::Part;
use x509_parser::prelude::{FromDer, Pem, X509CertificationRequest, X509Error};
use x509_parser::public_key::PublicKey;

use crate::builtin::restore;
use crate::check::At;
use crate::defaults::{fill, items_mut};
use crate::rules::{Rules, Write};

pub const REQUEST: Rules = Rules {
    name: NameRule::Any,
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

fn count(request: &Value, verdict: &str) -> usize {
    request["status"]["conditions"].items().iter().filter(|it| it["type"] == verdict).count()
}

fn prepare(request: &mut Value, write: Write<'_>) {
    let Some(old) = write.old else { return };
    restore(request, old, &["spec"]);
    // Only an approval changes a verdict: a signer that sends one back altered changes nothing.
    let is_kept = |verdict: &&str| write.part == Part::Status && count(request, verdict) == 1;
    let kept: Vec<_> = VERDICTS[..2].iter().copied().filter(is_kept).filter_map(|it| old.condition(it)).collect();
    for condition in items_mut(request.entry("status"), "conditions") {
        if let Some(verdict) = kept.iter().find(|it| it["type"] == condition["type"]) {
            *condition = (*verdict).clone();
        }
        let before = old.condition(condition["type"].text()).filter(|before| before["status"] == condition["status"]);
        fill(condition, "lastUpdateTime", time::format(write.now));
        fill(
            condition,
            "lastTransitionTime",
            before.map_or_else(|| time::format(write.now).into(), |it| it["lastTransitionTime"].clone()),
        );
    }
}

fn pem_blocks(at: &At<'_>) -> Vec<Pem> {
    Pem::iter_from_buffer(&BASE64_STANDARD.decode(at.text()).unwrap_or_default()).map_while(Result::ok).collect()
}

fn check_request(at: &At<'_>) -> Result<(), &'static str> {
    let blocks = pem_blocks(at);
    let block = blocks
        .first()
        .filter(|block| block.label == "CERTIFICATE REQUEST")
        .ok_or("PEM block type must be CERTIFICATE REQUEST")?;
    let (_, request) = X509CertificationRequest::from_der(&block.contents)
        .map_err(|_| "asn1: syntax error: malformed certificate request")?;
    // A key of a kind or size that cannot be checked here passes.
    match (request.verify_signature(), request.certification_request_info.subject_pki.parsed()) {
        (Err(X509Error::SignatureVerificationError), Ok(PublicKey::RSA(key))) if key.key_size() < 2048 => Ok(()),
        (Err(X509Error::SignatureVerificationError), Ok(PublicKey::RSA(_))) => Err("crypto/rsa: verification error"),
        (Err(X509Error::SignatureVerificationError), _) => Err("x509: ECDSA verification failure"),
        _ => Ok(()),
    }
}

fn check_certificates(at: &At<'_>) -> Result<(), String> {
    let blocks = pem_blocks(at);
    if blocks.is_empty() {
        return Err("must contain at least one CERTIFICATE PEM block".into());
    }
    blocks.iter().try_for_each(|block| match block.label.as_str() {
        "CERTIFICATE" => block.parse_x509().map(drop).map_err(|_| "x509: malformed certificate".into()),
        other => Err(format!("only CERTIFICATE PEM blocks are allowed, found {}", go::quote(other))),
    })
}

pub fn signer_name(at: &At<'_>) {
    let Some((domain, path)) = at.text().split_once('/').filter(|(_, path)| !path.contains('/')) else {
        return at.invalid("must be a fully qualified domain and path of the form 'example.com/signer-name'");
    };
    let labels = |part: &str, rule: fn(&str) -> Vec<String>| {
        if let Some(label) = part.split('.').find(|label| !rule(label).is_empty()) {
            rule(label)
                .iter()
                .for_each(|fault| at.invalid_as(part, format!("validating label {}: {fault}", go::quote(label))));
        }
    };
    at.holding(&domain.into()).max_bytes(253);
    labels(domain, names::dns_label);
    if !domain.contains('.') {
        at.invalid_as(domain, "should be a domain with at least two segments separated by dots");
    }
    labels(path, names::dns_subdomain);
    at.max_bytes(571);
}

fn spec(spec: &At<'_>) {
    if let Err(fault) = check_request(&spec.field("request")) {
        spec.field("request").invalid(fault);
    }
    if let Some(usages) = spec.require("usages") {
        usages.each().for_each(|usage| usage.one_of(&USAGES));
        usages.no_repeats();
    }
    match spec.require("signerName") {
        Some(signer) if *signer == "kubernetes.io/legacy-unknown" => {
            signer.invalid("the legacy signerName is not allowed via this API version")
        }
        signer => _ = signer.inspect(signer_name),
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
        let what = match count(at, verdict).cmp(&count(old, verdict)) {
            Ordering::Less => "remove",
            Ordering::Greater if is_guarded => "add",
            _ => continue,
        };
        list.forbidden(format!("updates may not {what} a condition of type {}", go::quote(verdict)));
    }
    let (certificate, issued) = (at.field("status.certificate"), &old["status"]["certificate"]);
    if !issued.is_null() && certificate.value != issued {
        certificate.forbidden("updates may not modify existing certificate content");
    }
    if !certificate.is_null()
        && certificate.value != issued
        && let Err(fault) = check_certificates(&certificate)
    {
        certificate.invalid_as("<certificate data>", fault);
    }
}
