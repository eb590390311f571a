//! Reading everything that deleting some CRDs would take.

mod related;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crdplane_object::{Value, value};

use super::{Key, folder, references};
use crate::cluster::Detail;
use crate::diff::complaints;
use crate::hidden::Hidden;
use crate::text::{counted, object_name, safe_name, some_of};
use crate::{ApiType, Cluster, Crd, Result, managers, protect};

#[derive(Debug, Clone, Copy)]
pub struct Selection<'a> {
    /// Empty for all.
    pub namespace: &'a str,
    pub with_objects: bool,
    pub with_owned: bool,
    /// The Secrets and ConfigMaps that objects seem to refer to.
    pub with_referenced: bool,
}

impl Default for Selection<'_> {
    fn default() -> Self {
        Self { namespace: "", with_objects: true, with_owned: true, with_referenced: false }
    }
}

#[derive(Debug, Default)]
pub struct Exported {
    /// Each CRD with the number of its objects.
    pub crds: Vec<(String, usize)>,
    /// How many objects are there because those own them or refer to them.
    pub related: usize,
    /// What should be in the export and is not, and why.
    pub gaps: Vec<String>,
    /// The CRDs whose objects are among the gaps.
    pub(crate) unreadable: Vec<String>,
    pub notes: Vec<String>,
}

/// Writes into a folder that is new or empty, and goes on past whatever cannot be read.
pub async fn export(cluster: &Cluster, crds: &[Crd], selection: Selection<'_>, folder: &Path) -> Result<Exported> {
    let mut writer = folder::Writer::create(folder)?;
    let mut exported = gather(cluster, crds, selection, &mut |stem, object| writer.push(stem, object)).await?;
    if let count @ 1.. = writer.finish(&exported.gaps)? {
        exported.notes.push(format!(
            "{} holds {}. Only you can read it, and Git ignores it and no other file: keep a copy somewhere safe",
            folder.join(folder::SECRETS).display(),
            counted(count, "Secret")
        ));
    }
    Ok(exported)
}

/// Takes each object, after the stem of the file in which it belongs.
type Sink<'a> = &'a mut dyn FnMut(&str, Value) -> Result<()>;

pub(super) async fn gather(
    cluster: &Cluster,
    crds: &[Crd],
    selection: Selection<'_>,
    sink: Sink<'_>,
) -> Result<Exported> {
    let mut run = Run { cluster, selection, sink, exported: Exported::default(), seen: Seen::default() };
    for crd in crds {
        run.save(&format!("crd.{}", safe_name(crd.name())), crd.0.clone())?;
        let mut count = 0;
        if selection.with_objects
            && let Err(error) = run.objects(crd, &mut count).await
        {
            let why = if crd.readable_version().is_err() { error.to_string() } else { error.answer()? };
            run.exported.gaps.push(format!("the objects of {} could not be read: {why}", crd.name()));
            run.exported.unreadable.push(crd.name().into());
        }
        run.exported.crds.push((crd.name().into(), count));
        run.protection(crd).await?;
    }
    if selection.with_objects && !crds.is_empty() {
        run.related(crds).await?;
    }
    run.namespaces().await?;
    let Run { mut exported, seen, .. } = run;
    for (left_out, why) in [
        (seen.deleted, "they are being deleted"),
        (seen.remade, "their controllers make them again"),
        (seen.finished, "they have run"),
    ] {
        exported.notes.extend((!left_out.is_empty()).then(|| format!("left out, as {why}: {}", some_of(left_out))));
    }
    Ok(exported)
}

struct Run<'a, 's> {
    cluster: &'a Cluster,
    selection: Selection<'a>,
    sink: Sink<'s>,
    exported: Exported,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    /// The UIDs of all that is saved.
    saved: HashSet<String>,
    namespaces: BTreeSet<String>,
    references: BTreeSet<Key>,
    deleted: Vec<String>,
    remade: Vec<String>,
    finished: Vec<String>,
}

/// What is being deleted stays deleted, unless the deletion of its CRD is the cause: that is the accident to undo.
fn was_given_up(object: &Value, crds: &[Crd]) -> bool {
    let since = |object: &Value| object.metadata()["deletionTimestamp"].text().to_owned();
    object.is_deleting() && !crds.iter().any(|crd| crd.is_deleting() && since(crd) <= since(object))
}

impl Run<'_, '_> {
    fn save(&mut self, stem: &str, object: Value) -> Result<()> {
        self.seen.saved.insert(object.uid().into());
        self.seen.namespaces.extend(object.metadata()["namespace"].as_str().map(String::from));
        (self.sink)(stem, object)
    }

    async fn objects(&mut self, crd: &Crd, count: &mut usize) -> Result<()> {
        let engine = crd.engine(self.cluster.release().await?);
        let Some(version) = fullest_version(crd, &mut self.exported)?.and_then(|name| engine.version(name)) else {
            return Ok(());
        };
        let (stem, mut invalid, mut hidden) =
            (format!("objects.{}", safe_name(crd.name())), Vec::new(), Hidden::default());
        let (cluster, collection) = (self.cluster, crd.api_type(&version.name).collection(self.selection.namespace));
        let visit = |object: Value| {
            if was_given_up(&object, std::slice::from_ref(crd)) {
                self.seen.deleted.push(format!("{} {}", object.kind(), object_name(&object)));
                return Ok(());
            }
            invalid.extend((!complaints(&version.resource, &object).is_empty()).then(|| object_name(&object)));
            hidden.note(crd, &object);
            references::collect(&object, &mut self.seen.references);
            *count += 1;
            self.save(&stem, object)
        };
        cluster.each(&collection, Detail::Whole, visit).await?;
        self.report_hidden(crd.name(), &hidden);
        if !invalid.is_empty() {
            let why = "its schema no longer accepts these objects, so edit them before a restore";
            self.exported.notes.push(format!("{}: {why}: {}", crd.name(), some_of(invalid)));
        }
        Ok(())
    }

    fn report_hidden(&mut self, crd: &str, hidden: &Hidden) {
        let cure = "Install the release that has them, and export again";
        self.exported.gaps.extend(hidden.describe().map(|hidden| format!("{crd}: {hidden}. {cure}")));
    }

    async fn protection(&mut self, crd: &Crd) -> Result<()> {
        let seems_protected = managers::of(crd).iter().any(|entry| entry["manager"] == protect::MANAGER);
        for path in protect::policy(crd.name()).paths() {
            match self.cluster.find(&path).await {
                Ok(Some(object)) => self.save("protection", object)?,
                Err(error) if seems_protected || !error.has_code(403) => {
                    let why = error.answer()?;
                    self.exported.gaps.push(format!("the protection of {} could not be read: {why}", crd.name()));
                    break;
                }
                _ => break,
            }
        }
        Ok(())
    }

    async fn namespaces(&mut self) -> Result<()> {
        for name in std::mem::take(&mut self.seen.namespaces) {
            let bare = || value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": &name}});
            let namespace = match self.cluster.find(&ApiType::namespaces().path("", &name)).await {
                Ok(Some(live)) if self.seen.saved.contains(live.uid()) => continue,
                Ok(live) => live.unwrap_or_else(bare),
                Err(error) => {
                    let what = format!("the labels and annotations of the namespace {name}");
                    self.exported.gaps.push(format!("{what} could not be read: {}", error.answer()?));
                    bare()
                }
            };
            (self.sink)("namespaces", namespace)?;
        }
        Ok(())
    }
}

/// The served version that shows all that is stored. None if there can be no objects.
fn fullest_version<'a>(crd: &'a Crd, exported: &mut Exported) -> Result<Option<&'a str>> {
    let Some(usual) = crd.readable_version()? else { return Ok(None) };
    let richer_than = |version| crd.stored_versions().find(|stored| crd.relabelling_loses(stored, version));
    let Some(richer) = richer_than(usual) else { return Ok(Some(usual)) };
    let whole = crd.served_versions().find(|version| richer_than(version).is_none());
    let lack = format!("{}: objects stored in {richer} may have fields that {usual} lacks", crd.name());
    match whole {
        Some(_) => exported.notes.push(format!("{lack}; to restore those, make {richer} the storage version first")),
        None => exported.gaps.push(format!("{lack}, and no served version shows them all")),
    }
    Ok(whole.or(Some(usual)))
}
