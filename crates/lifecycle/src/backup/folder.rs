//! The layout of an export. kubectl can apply its YAML files, in the order of their names, and passes over the others.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crdplane_object::{Value, json, manifests, value, yaml};

use super::{Key, drop_empty, is_core, key_of, portable};
use crate::{Error, Result, managers};

/// Stands in a folder for as long as its export has not ended.
const INCOMPLETE: &str = "INCOMPLETE";
/// Lists the files, and what could not be exported. Exports of the first layout have none, and no [`MANAGERS`].
const CONTENTS: &str = "CONTENTS";
/// A line of JSON for each object, with the metadata that kubectl would refuse.
const MANAGERS: &str = "managers.jsonl";
pub(super) const SECRETS: &str = "secrets.yaml";
/// Holds the owner references of an exported object. Left in place, their stale UIDs would make the garbage collector
/// delete whatever `kubectl apply` brought back.
pub(super) const OWNERS: &str = "crdplane.io/owners";

pub(super) struct Writer {
    folder: PathBuf,
    /// The file that was written last stays open.
    current: Option<(String, BufWriter<File>)>,
    managers: BufWriter<File>,
    counts: BTreeMap<String, usize>,
}

fn open(path: &Path) -> Result<BufWriter<File>> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(path).map(BufWriter::new).map_err(Error::io(path))
}

fn close(mut file: BufWriter<File>) -> io::Result<()> {
    file.flush()?;
    file.get_ref().sync_all()
}

fn write_whole(path: &Path, text: &str) -> Result<()> {
    let mut file = open(path)?;
    file.write_all(text.as_bytes()).and_then(|()| close(file)).map_err(Error::io(path))
}

impl Writer {
    pub fn create(folder: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io(folder))?;
        let mut entries = fs::read_dir(folder).map_err(Error::io(folder))?;
        if entries.any(|entry| !entry.is_ok_and(|entry| entry.file_name() == ".git")) {
            return Err(Error::Input(format!("{} is not empty, and an export overwrites nothing", folder.display())));
        }
        write_whole(&folder.join(INCOMPLETE), "")?;
        Ok(Self {
            folder: folder.into(),
            current: None,
            managers: open(&folder.join(MANAGERS))?,
            counts: BTreeMap::new(),
        })
    }

    /// Adds `object` to the file `STEM.yaml`, unless it is a Secret.
    pub fn push(&mut self, stem: &str, object: Value) -> Result<()> {
        let name = if is_core(&object, "Secret") { SECRETS.to_owned() } else { format!("{stem}.yaml") };
        if name == SECRETS && !self.counts.contains_key(SECRETS) {
            write_whole(&self.folder.join(".gitignore"), &format!("/{SECRETS}\n"))?;
        }
        *self.counts.entry(name.clone()).or_default() += 1;
        let (document, record) = split(object);
        let path = self.folder.join(&name);
        let mut file = match self.current.take() {
            Some((open_name, file)) if open_name == name => file,
            other => {
                other.map_or(Ok(()), |(_, file)| close(file)).map_err(Error::io(&self.folder))?;
                open(&path)?
            }
        };
        write!(file, "---\n{}", yaml::to_string(&document)).map_err(Error::io(&path))?;
        self.current = Some((name, file));
        writeln!(self.managers, "{record}").map_err(Error::io(&self.folder.join(MANAGERS)))
    }

    /// Returns the number of Secrets.
    pub fn finish(self, gaps: &[String]) -> Result<usize> {
        let Self { folder, current, managers, counts } = self;
        current.map(|(_, file)| file).into_iter().chain([managers]).try_for_each(close).map_err(Error::io(&folder))?;
        let files: Value = counts.keys().map(String::as_str).chain([MANAGERS]).collect();
        write_whole(&folder.join(CONTENTS), &yaml::to_string(&value!({"files": files, "missing": gaps.to_vec()})))?;
        File::open(&folder).and_then(|folder| folder.sync_all()).map_err(Error::io(&folder))?;
        fs::remove_file(folder.join(INCOMPLETE)).map_err(Error::io(&folder))?;
        Ok(counts.get(SECRETS).copied().unwrap_or_default())
    }
}

/// An object's document, and its line of [`MANAGERS`]. Neither has a time, so that exports in Git differ only by
/// content.
fn split(object: Value) -> (Value, Value) {
    let without = |key: &str, list: &[Value]| -> Value {
        let strip = |mut item: Value| {
            item.remove(key);
            item
        };
        list.iter().cloned().map(strip).collect()
    };
    let owners = object.metadata()["ownerReferences"].clone();
    let mut entries = without("time", managers::of(&object));
    entries
        .items_mut()
        .sort_by_cached_key(|it| ["manager", "operation", "subresource"].map(|key| it[key].text().to_owned()));
    let metadata = value!({
        "name": object.name(), "namespace": object.namespace(), "managedFields": entries, "ownerReferences": &owners,
    });
    let mut record = value!({"apiVersion": object.api_version(), "kind": object.kind(), "metadata": metadata});
    drop_empty(record.metadata_mut());
    let mut document = portable(object);
    if !owners.items().is_empty() {
        document.metadata_mut().entry("annotations").set(OWNERS, without("uid", owners.items()).to_string());
    }
    (document, record)
}

fn join(mut document: Value, records: &mut HashMap<Key, Value>) -> Result<Value> {
    let (record, name) = (records.remove(&key_of(&document)).unwrap_or_default(), document.name().to_owned());
    let metadata = document.metadata_mut();
    if let Some(text) = metadata.get_mut("annotations").and_then(|annotations| annotations.remove(OWNERS)) {
        let damaged = |_| Error::Input(format!("the annotation {OWNERS} of {name} is not JSON"));
        let mut owners = json::parse(text.text().as_bytes()).map_err(damaged)?;
        for owner in owners.items_mut() {
            let is_same = |old: &&Value| (old.kind(), &old["name"]) == (owner.kind(), &owner["name"]);
            let uid = record.metadata()["ownerReferences"].items().iter().find(is_same).map(|old| &old["uid"]);
            owner.set_or_remove("uid", uid);
        }
        // An object that kubectl brought back from an export has the annotation, and may have got owners since.
        if metadata["ownerReferences"].is_null() {
            metadata.set("ownerReferences", owners);
        }
    }
    record.metadata().get("managedFields").into_iter().for_each(|entries| metadata.set("managedFields", entries));
    Ok(document)
}

/// The objects with their owners and managers, and what the export is known to lack.
pub(super) fn read(folder: &Path) -> Result<(Vec<Value>, Vec<String>)> {
    if folder.join(INCOMPLETE).exists() {
        let why = format!(
            "the export to {} did not finish; to restore what it has, delete its file {INCOMPLETE}",
            folder.display()
        );
        return Err(Error::Input(why));
    }
    let read_if_there = |name: &str| {
        let path = folder.join(name);
        if path.exists() { fs::read(&path).map_err(Error::io(&path)) } else { Ok(Vec::new()) }
    };
    let damaged = |name: &str| Error::Input(format!("{} is damaged", folder.join(name).display()));
    let contents = yaml::parse(&read_if_there(CONTENTS)?).map_err(|_| damaged(CONTENTS))?;
    let mut gaps = Vec::from_iter(contents["missing"].strings().map(|gap| format!("when it was exported: {gap}")));
    for name in contents["files"].strings().filter(|name| !folder.join(name).exists()) {
        let hint = if name == SECRETS { "; Git ignores it, so copy it from where the export was made" } else { "" };
        gaps.push(format!("the export's file {name} is missing{hint}"));
    }
    let mut records = HashMap::new();
    for line in read_if_there(MANAGERS)?.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
        let record = json::parse(line).map_err(|_| damaged(MANAGERS))?;
        records.insert(key_of(&record), record);
    }
    let documents = manifests::load(&[folder])?.into_iter().map(|manifest| join(manifest.value, &mut records));
    Ok((documents.collect::<Result<_>>()?, gaps))
}
