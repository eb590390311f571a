//! ClusterTrustBundle.

use std::collections::BTreeMap;

use crdplane_object::names::{self, Faults, NameRule};
use x509_parser::prelude::Pem;

use crate::check::At;
use crate::rules::Rules;

const OMITTED: &str = "<value omitted>";

pub const RULES: Rules = Rules {
    name: NameRule::Any,
    validate: |at, old| {
        let signer = at["spec"]["signerName"].text();
        if let Some(prefix) = at.filled("metadata.generateName") {
            prefix.check(|prefix: &str| name_faults(prefix, signer, |rest| NameRule::Subdomain.check_prefix(rest)));
        }
        if let Some(name) = at.filled("metadata.name") {
            name.check(|name: &str| name_faults(name, signer, names::dns_subdomain));
        }
        at.filled("spec.signerName").inspect(super::signer_name);
        if old.is_none_or(|old| old["spec"]["trustBundle"] != at["spec"]["trustBundle"]) {
            anchors(&at.field("spec.trustBundle"));
        }
        old.inspect(|old| at.immutable("spec.signerName", old));
    },
    selectable: &["spec.signerName"],
    ..Rules::PLAIN
};

/// The name of a signer's bundle starts with that of the signer.
pub fn name_faults(name: &str, signer: &str, check_rest: fn(&str) -> Faults) -> Faults {
    let prefix = format!("{}:", signer.replace('/', ":"));
    match name.strip_prefix(&prefix) {
        _ if signer.is_empty() && name.contains(':') => {
            vec![r#"ClusterTrustBundle without signer name must not have ":" in its name"#.into()]
        }
        _ if signer.is_empty() => check_rest(name),
        Some(rest) => check_rest(rest),
        None => vec![format!("ClusterTrustBundle for signerName {signer} must be named with prefix {prefix}")],
    }
}

pub fn blocks(text: &str) -> Vec<Pem> {
    Pem::iter_from_buffer(text.as_bytes()).map_while(Result::ok).collect()
}

fn anchors(at: &At<'_>) {
    if at.text().len() > 1 << 20 {
        return at.max_bytes(1 << 20);
    }
    let (blocks, faults, mut places) = (blocks(at.text()), at.fault_count(), BTreeMap::<_, Vec<_>>::new());
    for (index, block) in blocks.iter().enumerate() {
        let fault = match block.parse_x509() {
            _ if block.label != "CERTIFICATE" => &format!("has bad block type: {}", block.label),
            Err(_) => "does not parse as X.509",
            Ok(certificate) if !certificate.is_ca() => "does not have the CA bit set",
            Ok(_) => {
                places.entry(&block.contents).or_default().push(index.to_string());
                continue;
            }
        };
        at.invalid_as(OMITTED, format!("entry {index} {fault}"));
    }
    if blocks.is_empty() {
        at.invalid_as(OMITTED, "at least one trust anchor must be provided");
    }
    for indices in places.values().filter(|indices| indices.len() > 1 && at.fault_count() == faults) {
        at.invalid_as(OMITTED, format!("duplicate trust anchor (indices [{}])", indices.join(" ")));
    }
}
