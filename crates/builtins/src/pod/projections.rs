//! The projected volumes that hold certificates.

use crdplane_object::names;

use super::volumes::{local_path, unreserved_path};
use crate::check::At;
use crate::kinds::certificate::{self, bundle, pod};

const CERTIFICATE_FILES: [&str; 3] = ["credentialBundlePath", "keyPath", "certificateChainPath"];

/// The fields of a source that name its files.
pub fn paths(source: &str) -> &'static [&'static str] {
    match source {
        "clusterTrustBundle" => &["path"],
        "podCertificate" => &CERTIFICATE_FILES,
        _ => &[],
    }
}

pub fn trust_bundle(at: &At<'_>) {
    match (at.optional("name"), at.optional("signerName")) {
        (Some(_), Some(_)) => at.invalid("only one of name and signerName may be used"),
        (Some(name), None) => {
            at.require_because("name", "must be a valid object name");
            let signer = name.text().rsplit_once(':').map_or(String::new(), |(signer, _)| signer.replace(':', "/"));
            for fault in bundle::name_faults(name.text(), &signer, names::dns_subdomain) {
                name.invalid(format!("not a valid clustertrustbundlename: {fault}"));
            }
            at.optional("labelSelector").inspect(|it| it.invalid("labelSelector must be unset if name is specified"));
        }
        (None, Some(_)) => {
            at.require_because("signerName", "must be a valid signer name");
            at.require("signerName").inspect(certificate::signer_name);
            at.field("labelSelector").label_selector();
        }
        (None, None) => at.required("either name or signerName must be specified"),
    }
    local_path(at);
}

pub fn pod_certificate(at: &At<'_>) {
    at.require("signerName").inspect(certificate::signer_name);
    pod::user_annotations(&at.field("userAnnotations"));
    at.field("keyType").one_of(&["RSA3072", "RSA4096", "ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519"]);
    let (seconds, most) = (at.field("maxExpirationSeconds"), pod::longest_life(at["signerName"].text()));
    seconds.at_least(3600, "if provided, maxExpirationSeconds must be >= 3600");
    if seconds.int() > most {
        seconds.invalid(format!("if provided, maxExpirationSeconds must be <= {most}"));
    }
    let files: Vec<_> = CERTIFICATE_FILES.iter().filter_map(|key| at.filled(key)).collect();
    files.iter().for_each(unreserved_path);
    if files.is_empty() {
        at.required("specify at least one of credentialBundlePath, keyPath, and certificateChainPath");
    }
}
