use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crdplane_object::{Value, value, yaml};

use super::{INCOMPLETE, portable};
use crate::cluster::{Detail, encode};
use crate::diff::complaints;
use crate::text::{object_name, safe_name, some_of};
use crate::{Cluster, Crd, Error, Result};

#[derive(Debug, Default)]
pub struct Exported {
    /// Each CRD with the number of its objects.
    pub crds: Vec<(String, usize)>,
    pub warnings: Vec<String>,
}

/// Writes `crd.NAME.yaml`, `namespaces.yaml` and `objects.NAME.yaml`, which kubectl reads in that order, into a folder
/// that is new or empty.
pub async fn export(cluster: &Cluster, crds: &[Crd], namespace: &str, folder: &Path) -> Result<Exported> {
    // A misspelt namespace would give an export that looks whole and has no object.
    if !namespace.is_empty() && matches!(cluster.find(&namespace_path(namespace)).await, Ok(None)) {
        return Err(Error::Input(format!("there is no namespace {namespace:?}")));
    }
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io(folder))?;
    if fs::read_dir(folder).map_err(Error::io(folder))?.next().is_some() {
        return Err(Error::Input(format!("{} is not empty, and an export overwrites nothing", folder.display())));
    }
    let marker = folder.join(INCOMPLETE);
    Documents::create(marker.clone())?.finish()?;

    let (mut exported, mut namespaces) = (Exported::default(), BTreeSet::new());
    for crd in crds {
        let create = |part| Documents::create(folder.join(format!("{part}.{}.yaml", safe_name(crd.name()))));
        let mut definition = create("crd")?;
        definition.push(&portable(crd.0.clone()))?;
        definition.finish()?;

        let (mut objects, engine, mut invalid) = (create("objects")?, crd.engine(), Vec::new());
        if let Some(version) = fullest_version(crd, &mut exported.warnings)?.and_then(|name| engine.version(name)) {
            let mut pages = cluster.pages(&crd.api_type(&version.name).collection(namespace), Detail::Whole);
            while let Some(page) = pages.next().await? {
                for object in page {
                    namespaces.extend(object.metadata()["namespace"].as_str().map(String::from));
                    invalid.extend((!complaints(&version.resource, &object).is_empty()).then(|| object_name(&object)));
                    objects.push(&portable(object))?;
                }
            }
        }
        if !invalid.is_empty() {
            let why = "its schema no longer accepts these objects, so edit them before a restore";
            exported.warnings.push(format!("{}: {why}: {}", crd.name(), some_of(invalid)));
        }
        exported.crds.push((crd.name().into(), objects.count));
        objects.finish_unless_empty()?;
    }

    let mut file = Documents::create(folder.join("namespaces.yaml"))?;
    for name in namespaces {
        file.push(&describe_namespace(cluster, &name).await?)?;
    }
    file.finish_unless_empty()?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(Error::io(folder))?;
    fs::remove_file(&marker).map_err(Error::io(&marker))?;
    Ok(exported)
}

fn namespace_path(name: &str) -> String {
    format!("/api/v1/namespaces/{}", encode(name))
}

/// A namespace with its labels, if they may be read.
pub(super) async fn describe_namespace(cluster: &Cluster, name: &str) -> Result<Value> {
    let live = match cluster.find(&namespace_path(name)).await {
        Err(error) if error.has_code(403) => None,
        found => found?,
    };
    let metadata = value!({"name": name, "labels": live.as_ref().map(Value::labels)});
    Ok(portable(value!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})))
}

/// The served version that shows all that is stored. None if there can be no objects.
fn fullest_version<'a>(crd: &'a Crd, warnings: &mut Vec<String>) -> Result<Option<&'a str>> {
    let Some(usual) = crd.readable_version()? else { return Ok(None) };
    let richer_than = |version| crd.stored_versions().find(|stored| crd.relabelling_loses(stored, version));
    let Some(richer) = richer_than(usual) else { return Ok(Some(usual)) };
    let whole = crd.served_versions().find(|version| richer_than(version).is_none());
    let effect = if whole.is_some() { "are exported, but a restore drops them" } else { "are not exported" };
    warnings
        .push(format!("{}: objects stored in {richer} may have fields that {usual} lacks; those {effect}", crd.name()));
    Ok(whole.or(Some(usual)))
}

/// A new file of YAML documents that only its owner can read.
struct Documents {
    path: PathBuf,
    file: BufWriter<File>,
    count: usize,
}

impl Documents {
    fn create(path: PathBuf) -> Result<Self> {
        let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path).map_err(Error::io(&path))?;
        Ok(Self { path, file: BufWriter::new(file), count: 0 })
    }

    fn push(&mut self, document: &Value) -> Result<()> {
        self.count += 1;
        write!(self.file, "---\n{}", yaml::to_string(document)).map_err(Error::io(&self.path))
    }

    fn finish(mut self) -> Result<()> {
        self.file.flush().and_then(|()| self.file.get_ref().sync_all()).map_err(Error::io(&self.path))
    }

    /// kubectl fails on a file with no object.
    fn finish_unless_empty(self) -> Result<()> {
        if self.count == 0 { fs::remove_file(&self.path).map_err(Error::io(&self.path)) } else { self.finish() }
    }
}
