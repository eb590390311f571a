//! A set of CRDs from files or from git.

mod git;

use std::collections::BTreeMap;
use std::path::Path;

use crdplane_object::{Release, Value, manifests};
use crdplane_resource::Kind;
use crdplane_resource::definition::DefinitionKind;

use crate::crd::{Crd, is_crd};
use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct Bundle {
    /// As written, in the order of their names.
    pub(crate) documents: Vec<Crd>,
    /// How many documents of other kinds were left out.
    pub others: usize,
    /// What was not built.
    pub warnings: Vec<String>,
}

impl Bundle {
    /// Each source is a file, a folder, `-` or `git:REF:PATH`.
    pub fn load(sources: &[impl AsRef<Path>]) -> Result<Self> {
        let (documents, warnings) = read(sources)?;
        let bundle = Self { warnings, ..Self::new(documents)? };
        if bundle.documents.is_empty() { Err(no_crd(sources)) } else { Ok(bundle) }
    }

    /// One side of a comparison, which may be manifests among which no CRD is left.
    pub fn load_side(source: &Path) -> Result<Self> {
        let (documents, warnings) = read(&[source])?;
        let are_manifests = documents.iter().all(manifests::is_manifest);
        let bundle = Self { warnings, ..Self::new(documents)? };
        if bundle.documents.is_empty() && !are_manifests { Err(no_crd(&[source])) } else { Ok(bundle) }
    }

    pub fn new(documents: impl IntoIterator<Item = Value>) -> Result<Self> {
        let (mut crds, mut others) = (BTreeMap::new(), 0);
        for document in documents {
            let name = document.name().to_owned();
            if !is_crd(&document) {
                others += 1;
            } else if name.is_empty() {
                return Err(Error::Input("a CustomResourceDefinition has no metadata.name".to_owned()));
            } else if document.api_version() != "apiextensions.k8s.io/v1" {
                let found = document.api_version();
                return Err(Error::Input(format!(
                    "{name} is written in {found}; only apiextensions.k8s.io/v1 is served"
                )));
            } else if *crds.entry(name.clone()).or_insert_with(|| document.clone()) != document {
                return Err(Error::Input(format!("{name} is defined twice, in different ways")));
            }
        }
        Ok(Self { documents: crds.into_values().map(Crd).collect(), others, warnings: Vec::new() })
    }

    /// The CRDs in the form in which a server would return them.
    pub fn crds(&self) -> Result<Vec<Crd>> {
        let decode = |document: &Crd| {
            let mut crd = document.clone();
            let decoded = DefinitionKind(Release::NEWEST).decode(&mut crd.0);
            decoded.map(|_| crd).map_err(|error| Error::Input(format!("{} is malformed: {error}", document.name())))
        };
        self.documents.iter().map(decode).collect()
    }
}

/// The documents, and the reader's warnings.
fn read(sources: &[impl AsRef<Path>]) -> Result<(Vec<Value>, Vec<String>)> {
    let (mut documents, mut warnings) = (Vec::new(), Vec::new());
    for source in sources.iter().map(AsRef::as_ref) {
        let loaded = match source.to_str().and_then(|source| source.strip_prefix("git:")) {
            Some(location) => git::load(location)?,
            None => crdplane_repository::load(&[source])?,
        };
        documents.extend(loaded.manifests.into_iter().map(|manifest| manifest.value));
        warnings.extend(loaded.warnings);
    }
    Ok((documents, warnings))
}

fn no_crd(sources: &[impl AsRef<Path>]) -> Error {
    let sources: Vec<_> = sources.iter().map(|source| source.as_ref().display().to_string()).collect();
    Error::Input(format!("there is no CustomResourceDefinition in {}", sources.join(", ")))
}
