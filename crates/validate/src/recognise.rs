//! Telling a broken manifest from YAML that was never meant for a cluster.

use crdplane_object::manifests::is_manifest;
use crdplane_object::{Value, split_api_version};

use crate::hints;
use crate::report::{Code, Finding};

/// The files of these tools have an `apiVersion` and a `kind`, and no cluster serves them.
const TOOL_GROUPS: [&str; 14] = [
    "apiserver.config.k8s.io",
    "audit.k8s.io",
    "backstage.io",
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "eksctl.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kpt.dev",
    "kubeadm.k8s.io",
    "kubelet.config.k8s.io",
    "kuttl.dev",
    "scorecard.operatorframework.io",
    "skaffold",
];

/// For a text that does not parse.
pub fn may_be_manifest(text: &str) -> bool {
    let is_type = |line: &str| {
        let key = line.split(':').next().unwrap_or_default().trim_matches([' ', '\t', '"', '{']);
        key.eq_ignore_ascii_case("apiVersion") || line.starts_with("kind:")
    };
    text.lines().any(is_type)
}

/// Whether a line is a statement of Go's templates or of Jinja. A lone `{{ value }}` may be a slip in a manifest.
pub fn is_template(text: &str) -> bool {
    // The indentation of the line that began a block of text. A template in there is data.
    let mut block = None;
    text.lines().any(|line| {
        let (content, indentation) = (line.trim(), line.len() - line.trim_start().len());
        if content.is_empty() || block.is_some_and(|above| indentation > above) {
            return false;
        }
        block = content.trim_end_matches(['-', '+']).ends_with(['|', '>']).then_some(indentation);
        content.starts_with("{{") || content.starts_with("{%")
    })
}

/// Whether a document without a proper type is a manifest all the same.
pub fn is_broken_manifest(document: &Value) -> bool {
    let has = |name: &str| document.entries().any(|(key, _)| key.eq_ignore_ascii_case(name));
    let is_object = |item: &Value| is_manifest(item) && item.get("metadata").is_some();
    ["apiVersion", "kind", "metadata"].into_iter().filter(|name| has(name)).count() > 1
        || document.items().iter().any(is_object)
}

/// For an object of a kind that has no schema.
pub fn is_for_a_tool(object: &Value) -> bool {
    TOOL_GROUPS.contains(&split_api_version(object.api_version()).0)
        || object.api_version() == "builtin"
        || object.annotations()["config.kubernetes.io/local-config"] == "true"
        || object.get("metadata").is_none()
}

/// A document whose `apiVersion` or `kind`, named by `key`, is no use.
pub fn untyped(object: &Value, key: &str, follows_manifest: bool) -> Finding {
    if object.as_map().is_none() {
        let message = format!("a manifest is a mapping, and this document is of type {}", object.type_name());
        let hint = "make these the `items` of an object of the kind List, in the apiVersion v1";
        return Finding::new(Code::NoManifest, "", message)
            .hinting(is_broken_manifest(object).then(|| hint.to_owned()));
    }
    if !matches!(object[key], Value::Null | Value::String(_)) {
        return Finding::about(Code::NoManifest, key, "must be a string");
    }
    let misspelt = hints::closest(key, object.entries().map(|(name, _)| name)).filter(|name| *name != key);
    let hint = match misspelt {
        Some(_) => Some(format!("did you mean \"{key}\"?")),
        None if follows_manifest => Some("has the `---` above cut a manifest in two?".to_owned()),
        None => None,
    };
    Finding::new(Code::NoManifest, misspelt.unwrap_or(key), format!("missing '{key}' key")).hinting(hint)
}
