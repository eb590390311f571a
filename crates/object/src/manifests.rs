//! Manifests as people keep them: streams of YAML documents or JSON values, in files and folders.
//!
//! [`load`] and [`parse`] read everything or fail. A caller that streams, or goes on after a fault, takes [`Chunks`].

mod chunk;
mod files;
mod secrets;
mod split;

pub use chunk::{Chunk, Document, Error};
pub use files::{KUSTOMIZATION_FILES, LoadError, Manifest, is_manifest_file, load, walk, walk_where};
pub use secrets::{may_be_secret, may_hold_secret, without_values};
pub use split::Chunks;

use crate::Value;

/// The documents in `bytes`, without the empty ones and with lists unwrapped.
pub fn parse(bytes: &[u8]) -> Result<Vec<Value>, Error> {
    let mut values = Vec::new();
    // Reading from memory cannot fail.
    for chunk in Chunks::new(bytes).flatten() {
        values.extend(chunk.documents()?.into_iter().map(|document| document.value));
    }
    Ok(values)
}

/// Puts CRDs and namespaces before the objects that may need them.
pub fn sort_for_applying(manifests: &mut [Manifest]) {
    manifests.sort_by_key(|manifest| !matches!(manifest.value.kind(), "CustomResourceDefinition" | "Namespace"));
}

/// Whether a document is meant for an API server, unlike a chart's values or a kustomization.
pub fn is_manifest(document: &Value) -> bool {
    let group = crate::split_api_version(document.api_version()).0;
    let names_a_type = !document.api_version().is_empty() || !document.kind().is_empty();
    let names_both = !document.api_version().is_empty() && !document.kind().is_empty();
    let is_kustomization = group == "kustomize.config.k8s.io" || group.is_empty() && document.kind() == "Kustomization";
    // With metadata and half a type it is a broken manifest; a Chart.yaml has an apiVersion and no metadata.
    (names_both || names_a_type && !document.metadata().is_null()) && !is_kustomization
}
