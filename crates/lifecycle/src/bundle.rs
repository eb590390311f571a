//! A set of CRDs from files or from git.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crdplane_object::{Value, manifests};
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
}

impl Bundle {
    /// Each source is a file, a folder, `-` or `git:REF:PATH`.
    pub fn load(sources: &[impl AsRef<Path>]) -> Result<Self> {
        let bundle = Self::new(read(sources)?)?;
        if bundle.documents.is_empty() { Err(no_crd(sources)) } else { Ok(bundle) }
    }

    /// One side of a comparison, which may be manifests among which no CRD is left.
    pub fn load_side(source: &Path) -> Result<Self> {
        let documents = read(&[source])?;
        let are_manifests = documents.iter().all(manifests::is_manifest);
        let bundle = Self::new(documents)?;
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
        Ok(Self { documents: crds.into_values().map(Crd).collect(), others })
    }

    /// The CRDs in the form in which a server would return them.
    pub fn crds(&self) -> Result<Vec<Crd>> {
        let decode = |document: &Crd| {
            let mut crd = document.clone();
            let decoded = DefinitionKind.decode(&mut crd.0);
            decoded.map(|_| crd).map_err(|error| Error::Input(format!("{} is malformed: {error}", document.name())))
        };
        self.documents.iter().map(decode).collect()
    }
}

fn read(sources: &[impl AsRef<Path>]) -> Result<Vec<Value>> {
    let mut documents = Vec::new();
    for source in sources.iter().map(AsRef::as_ref) {
        match source.to_str().and_then(|source| source.strip_prefix("git:")) {
            Some(location) => documents.extend(read_git(location)?),
            None => documents.extend(manifests::load(&[source])?.into_iter().map(|manifest| manifest.value)),
        }
    }
    Ok(documents)
}

fn no_crd(sources: &[impl AsRef<Path>]) -> Error {
    let sources: Vec<_> = sources.iter().map(|source| source.as_ref().display().to_string()).collect();
    Error::Input(format!("there is no CustomResourceDefinition in {}", sources.join(", ")))
}

/// `location` is `REF:PATH`, where the path starts at the current folder.
fn read_git(location: &str) -> Result<Vec<Value>> {
    let (revision, path) = location
        .split_once(':')
        .filter(|(revision, _)| !revision.is_empty() && !revision.starts_with('-'))
        .ok_or_else(|| Error::Input(format!("git:{location} is not of the form git:REF:PATH")))?;
    let listing = git(&["ls-tree", "-r", "-z", revision, "--", if path.is_empty() { "." } else { path }])?;
    if listing.is_empty() {
        return Err(Error::Input(format!("git:{location} names no file")));
    }
    let mut documents = Vec::new();
    // Each entry is `MODE TYPE ID\tPATH`.
    for (about, file) in String::from_utf8_lossy(&listing).split('\0').filter_map(|entry| entry.split_once('\t')) {
        let is_wanted = Path::new(file) == Path::new(path) || manifests::is_manifest_file(Path::new(file));
        if let Some((_, id)) = about.split_once(" blob ").filter(|_| is_wanted) {
            let parsed = manifests::parse(&git(&["cat-file", "blob", id])?);
            documents.extend(parsed.map_err(|error| manifests::LoadError::Syntax {
                path: format!("git:{revision}:{file}").into(),
                error,
            })?);
        }
    }
    Ok(documents)
}

fn git(arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").arg("--literal-pathspecs").args(arguments).output();
    let output = output.map_err(Error::io(Path::new("git")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::Input(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim())))
}
