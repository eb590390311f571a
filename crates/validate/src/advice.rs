//! Warnings for a CRD that installs, but will hurt.

mod cost;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::{Path, Value, go};

use crate::catalog::Catalog;
use crate::report::{Code, Finding};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// Beyond this a float64, which is what the server keeps of a bound, no longer holds every integer.
const LARGEST_EXACT: u64 = 1 << 53;

/// `crd` is as it was written, and `findings` are the server's.
pub fn add(crd: &Value, catalog: &Catalog, findings: &mut Vec<Finding>) {
    let installs = findings.iter().all(|finding| finding.code.is_warning());
    let versions = crd["spec"]["versions"].items();
    for (index, version) in versions.iter().enumerate() {
        let root = &version["schema"]["openAPIV3Schema"];
        let field = format!("spec.versions[{index}].schema.openAPIV3Schema");
        // Versions often share a schema, and once is enough.
        if index > 0 && version["schema"] == versions[index - 1]["schema"] {
            continue;
        }
        if installs {
            review(root, &Path::new(&field), true, findings);
            cost::warn(root, &field, catalog.server.release(), findings);
        } else {
            cost::explain_refusals(root, &field, catalog.server.release(), findings);
        }
    }
    if installs {
        findings.extend(too_large_to_apply(crd));
        findings.extend(placeholder_ca(crd));
        findings.extend(catalog.shadow_of(crd).map(|place| {
            let message = format!("a different CRD for this kind is at {place}, and objects are checked against that");
            Finding::new(Code::ShadowedCrd, "metadata.name", message)
        }));
    }
}

fn too_large_to_apply(crd: &Value) -> Option<Finding> {
    /// What kubectl adds to its copy, at the most: `"annotations":{},` and a line break.
    const PADDING: usize = 18;
    let own = crd.annotations().entries().filter(|(key, _)| *key != LAST_APPLIED);
    let own: usize = own.map(|(key, value)| key.len() + value.text().len()).sum();
    let earlier_copy = crd.annotations().get(LAST_APPLIED).map_or(0, |copy| go::marshal(copy).len());
    let size = own + LAST_APPLIED.len() + go::marshal(crd).len() - earlier_copy + PADDING;
    (size > MAX_ANNOTATION_BYTES).then(|| {
        let message = format!(
            "too large for client-side apply: `kubectl apply` copies it into an annotation, which takes {size} bytes \
             of the {MAX_ANNOTATION_BYTES} allowed"
        );
        let hint = "install it with `kubectl apply --server-side`, or shorten its descriptions";
        Finding::new(Code::ClientSideApply, "metadata.name", message).hinting(hint.to_owned())
    })
}

/// The server takes such a CRD, and never serves its kind.
fn placeholder_ca(crd: &Value) -> Option<Finding> {
    const FIELD: [&str; 5] = ["spec", "conversion", "webhook", "clientConfig", "caBundle"];
    let bundle = STANDARD.decode(crd.at(&FIELD)?.text()).ok()?;
    (!bundle.is_empty() && !String::from_utf8_lossy(&bundle).contains("-----BEGIN CERTIFICATE-----")).then(|| {
        let problem = "this is no certificate, so the CRD will not be established";
        let hint = "remove the caBundle, and let whatever injects the real one add it";
        Finding::about(Code::PlaceholderCa, FIELD.join("."), problem).hinting(hint.to_owned())
    })
}

/// Nothing comes before the start of a text, not even a quote.
fn quoted_pattern(pattern: &str, path: &Path<'_>) -> Option<Finding> {
    let inner = pattern.strip_prefix(['\'', '"', '`', '/']).filter(|inner| inner.starts_with('^'))?;
    let problem = format!("no value can match, because the pattern asks for {} before the start", &pattern[..1]);
    let hint = format!("the quotes are part of the pattern: write {}", inner.trim_end_matches(&pattern[..1]));
    Some(Finding::about(Code::QuotedPattern, path.to_string(), problem).hinting(hint))
}

fn review(node: &Value, path: &Path<'_>, is_root: bool, findings: &mut Vec<Finding>) {
    let keeps_something = node["properties"].entries().next().is_some()
        || !node["additionalProperties"].is_null()
        || node["x-kubernetes-preserve-unknown-fields"].is_true();
    if node["type"] == "object" && !keeps_something && node["maxProperties"].as_i64() != Some(0) {
        let problem = "an object with no properties: whatever is written in it will be pruned";
        let hint = "list its properties, or set x-kubernetes-preserve-unknown-fields: true";
        findings.push(Finding::about(Code::PrunesEverything, path.to_string(), problem).hinting(hint.to_owned()));
    }
    findings.extend(
        ["minimum", "maximum", "multipleOf"].into_iter().filter_map(|key| inexact(&node[key], &path.field(key))),
    );
    findings.extend(quoted_pattern(node["pattern"].text(), &path.field("pattern")));

    let is_resource = is_root || node["x-kubernetes-embedded-resource"].is_true();
    for (name, property) in node["properties"].entries().filter(|(name, _)| !(is_resource && *name == "metadata")) {
        review(property, &path.field("properties").key(name), false, findings);
    }
    // A list that preserves unknown fields does so for its items.
    let items = (!node["x-kubernetes-preserve-unknown-fields"].is_true()).then_some("items");
    for key in items.into_iter().chain(["additionalProperties"]).filter(|key| node[*key].as_map().is_some()) {
        review(&node[key], &path.field(key), false, findings);
    }
}

fn inexact(bound: &Value, path: &Path<'_>) -> Option<Finding> {
    let kept = bound.as_f64()?;
    if bound.as_i64().map_or(kept.abs() <= LARGEST_EXACT as f64, |exact| exact.unsigned_abs() <= LARGEST_EXACT) {
        return None;
    }
    let effect = match kept >= i64::MAX as f64 {
        true => "it overflows when an integer is compared with it, and counts as the lowest one".to_owned(),
        false => format!("the server keeps it as a float, {kept:.0}"),
    };
    let hint = format!("keep bounds within {LARGEST_EXACT}, or state this one in a CEL rule");
    Some(
        Finding::about(Code::InexactBound, path.to_string(), format!("{bound} is beyond 2^53: {effect}")).hinting(hint),
    )
}
