//! PodCertificateRequest. Whether its signer may answer, and does so in time, is for admission to judge.

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::time::Timestamp;
use crdplane_object::{FieldError, Value, metadata, names};
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate, X509CertificationRequest, X509Error};
use x509_parser::public_key::PublicKey;

use super::bundle::blocks;
use crate::check::{At, int};
use crate::rules::Rules;

pub const RULES: Rules = Rules {
    validate: |at, old| old.map_or_else(|| spec(&at.field("spec")), |old| at.immutable("spec", old)),
    validate_part: |at, old, _| status(at, old),
    selectable: &["spec.signerName", "spec.podName", "spec.nodeName"],
    ..Rules::GUARDED_STATUS
};

const VERDICTS: [&str; 3] = ["Issued", "Denied", "Failed"];
const HOUR: i64 = 3600;

/// In seconds.
pub fn longest_life(signer: &str) -> i64 {
    let host = signer.split('/').next().unwrap_or_default();
    if host == "kubernetes.io" || host.ends_with(".kubernetes.io") { 24 * HOUR } else { 91 * 24 * HOUR }
}

pub fn user_annotations(at: &At<'_>) {
    for key in at.entries().map(|(key, _)| key.to_lowercase()) {
        match &*key {
            "" => at.required(""),
            key if names::is_qualified(key) && !key.contains('/') => {
                at.invalid_as(key, r#"must be a domain-prefixed key (such as "acme.io/foo")"#);
            }
            key => at.check_text(key, names::qualified_name),
        }
    }
    if at.entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > metadata::ANNOTATIONS_LIMIT {
        at.push(FieldError::too_long(at.path, metadata::ANNOTATIONS_LIMIT));
    }
}

fn spec(spec: &At<'_>) {
    spec.require("signerName").inspect(super::signer_name);
    user_annotations(&spec.field("unverifiedUserAnnotations"));
    for [name, uid] in [["podName", "podUID"], ["serviceAccountName", "serviceAccountUID"], ["nodeName", "nodeUID"]] {
        spec.field(name).check(names::dns_subdomain);
        match spec.field(uid) {
            uid if uid.is_empty() => uid.invalid("must not be empty"),
            uid => uid.max_bytes(128),
        }
    }
    let (seconds, most) = (spec.field("maxExpirationSeconds"), longest_life(spec["signerName"].text()));
    if !(HOUR..=most).contains(&seconds.int()) {
        seconds.invalid(format!("must be in the range [{HOUR}, {most}]"));
    }
    match spec.filled("stubPKCS10Request") {
        Some(request) => stub(&request),
        None => {
            spec.invalid_unshown("exactly one of (stubPKCS10Request) or (pkixPublicKey, proofOfPossession) must be set")
        }
    }
}

fn stub(at: &At<'_>) {
    let der = BASE64_STANDARD.decode(at.text()).unwrap_or_default();
    if der.len() > 10 << 10 {
        return at.push(FieldError::too_long(at.path, 10 << 10));
    }
    let Ok((_, request)) = X509CertificationRequest::from_der(&der) else {
        return at.invalid_unshown("must be a valid PKCS#10 CSR");
    };
    match (request.certification_request_info.subject_pki.parsed(), request.verify_signature()) {
        (Ok(PublicKey::RSA(key)), _) if !matches!(key.key_size(), 3072 | 4096) => {
            at.invalid_as(format!("{}-bit modulus", key.key_size()), "RSA keys must have modulus size 3072 or 4096");
        }
        (_, Err(X509Error::SignatureVerificationError)) => at.invalid_unshown("invalid signature"),
        _ => {}
    }
}

fn verdict(request: &Value) -> Option<&'static str> {
    VERDICTS.into_iter().find(|verdict| request.condition(verdict).is_some_and(|it| it["status"] == "True"))
}

fn status(at: &At<'_>, old: &Value) {
    // A fault in the metadata hides all others, and `/status` resets the rest of it.
    let grace = &at.metadata()["deletionGracePeriodSeconds"];
    if !grace.is_null() && *grace != old.metadata()["deletionGracePeriodSeconds"] {
        return;
    }
    let (status, conditions, mut verdicts) = (at.field("status"), at.field("status.conditions"), 0);
    for (index, condition) in conditions.items().iter().enumerate() {
        let place = format!("[{index}]");
        let condition = conditions.field(&place).holding(condition);
        condition.field("type").one_of(&VERDICTS);
        if VERDICTS.contains(&condition["type"].text()) {
            verdicts += 1;
            if verdicts > 1 {
                condition
                    .field("type")
                    .invalid(r#"There may be at most one condition with type "Issued", "Denied", or "Failed""#);
            }
            condition.field("status").one_of(&["True"]);
        }
    }
    at.extend(metadata::conditions(&conditions, &conditions.path, at.release()));
    let detail = match (verdict(old), verdict(at)) {
        _ if at.fault_count() > 0 || *status == old["status"] => return,
        (Some(_), _) => "immutable after PodCertificateRequest is issued, denied, or failed",
        (_, Some("Issued")) => return issued(&status, &old["spec"]),
        (_, Some(_)) if status.entries().count() == 1 => return,
        (_, Some(_)) => "non-condition status fields must be empty when denying or failing the PodCertificateRequest",
        (_, None) => r#"status is immutable unless transitioning to "Issued", "Denied", or "Failed""#,
    };
    status.invalid_unshown(detail);
}

fn issued(status: &At<'_>, spec: &Value) {
    let chain = status.field("certificateChain");
    if chain.text().len() > 100 << 10 {
        return chain.max_bytes(100 << 10);
    }
    let blocks = blocks(chain.text());
    let leaf = match blocks.first().map(|block| block.parse_x509()) {
        None => return chain.invalid("issued certificate chain must contain at least one certificate"),
        _ if blocks.iter().any(|block| block.label != "CERTIFICATE") => {
            return chain.invalid("issued certificate chain must consist entirely of CERTIFICATE PEM blocks");
        }
        Some(Err(_)) => return chain.invalid("leaf certificate does not parse as valid X.509"),
        Some(Ok(leaf)) => leaf,
    };
    let alternatives = leaf.subject_alternative_name().ok().flatten();
    for name in alternatives.iter().flat_map(|it| &it.value.general_names) {
        let GeneralName::DNSName(name) = *name else { continue };
        let faults = [
            (name.is_empty(), " should not contain empty DNSName"),
            (name.contains(".."), "'s DNSName should not contain '..'"),
            (name.starts_with('.') || name.ends_with('.'), "'s DNSName should not start or end with '.'"),
        ];
        for (_, fault) in faults.iter().filter(|(applies, _)| *applies) {
            chain.invalid_as(name, format!("leaf certificate{fault}"));
        }
    }
    let der = BASE64_STANDARD.decode(spec["stubPKCS10Request"].text()).unwrap_or_default();
    let request = X509CertificationRequest::from_der(&der);
    if !request.is_ok_and(|(_, it)| it.certification_request_info.subject_pki.raw == leaf.public_key().raw) {
        return chain.invalid("leaf certificate was not issued to the requested public key");
    }
    for key in ["notBefore", "notAfter"] {
        status.require_because(key, "must be present and consistent with the issued certificate");
    }
    status.require_because("beginRefreshAt", "must be present and in the range [notbefore+10min, notafter-10min]");
    if status.fault_count() == 0 {
        times(status, &leaf, int(&spec["maxExpirationSeconds"]));
    }
    if status.fault_count() == 0 && blocks.iter().any(|block| block.parse_x509().is_err()) {
        chain.invalid("intermediate certificate does not parse as valid X.509");
    }
}

fn times(status: &At<'_>, leaf: &X509Certificate<'_>, longest: i64) {
    let second = |key: &str| status[key].text().parse().map_or(0, Timestamp::as_second);
    let (start, end) = (leaf.validity().not_before.timestamp(), leaf.validity().not_after.timestamp());
    let (chain, refresh) = (status.field("certificateChain"), status.field("beginRefreshAt"));
    let nanoseconds = (end - start).saturating_mul(1_000_000_000);
    if second("notBefore") != start {
        status.field("notBefore").invalid("must be set to the NotBefore time encoded in the leaf certificate");
    } else if second("notAfter") != end {
        status.field("notAfter").invalid("must be set to the NotAfter time encoded in the leaf certificate");
    } else if end - start < HOUR {
        chain.invalid_as(nanoseconds, "leaf certificate lifetime must be >= 1 hour");
    } else if end - start > longest {
        chain.invalid_as(
            nanoseconds,
            format!("leaf certificate lifetime must be <= spec.maxExpirationSeconds ({longest})"),
        );
    } else if second("beginRefreshAt") < start + 600 {
        refresh.invalid("must be at least 10 minutes after status.notBefore");
    } else if second("beginRefreshAt") > end - 600 {
        refresh.invalid("must be at least 10 minutes before status.notAfter");
    }
}
