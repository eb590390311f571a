//! What is to be restored, from a folder or from another cluster.

use std::collections::BTreeSet;
use std::path::Path;

use crdplane_object::{Value, value};

use super::export::{Selection, gather};
use super::{folder, is_core};
use crate::{Cluster, Error, Result};

#[derive(Debug, Default)]
pub struct Archive {
    /// CRDs and namespaces too, each with the owners and managers that it had.
    pub(super) objects: Vec<Value>,
    /// What it is known to lack.
    pub(super) gaps: Vec<String>,
    pub(super) notes: Vec<String>,
    /// For the objects that need a namespace and name none.
    pub(super) home: Option<String>,
}

impl Archive {
    pub fn read(folder: &Path) -> Result<Self> {
        let (mut objects, gaps) = folder::read(folder)?;
        if objects.is_empty() {
            return Err(Error::Input(format!("there is nothing to restore in {}", folder.display())));
        }
        // Only a folder that `export` did not write has these.
        let going = objects.extract_if(.., |object| object.is_deleting());
        let notes = going.map(|it| format!("{} {} was being deleted, and is left out", it.kind(), it.name())).collect();
        Ok(Self { objects, gaps, notes, home: None }.with_namespaces())
    }

    /// What an export of one CRD of another cluster would hold.
    pub async fn borrow(source: &Cluster, name: &str, selection: Selection<'_>) -> Result<Self> {
        let (crd, mut objects) = (source.crd(name).await?, Vec::new());
        let mut keep = |_: &str, object| {
            objects.push(object);
            Ok(())
        };
        let exported = gather(source, &[crd], selection, &mut keep).await?;
        Ok(Self { objects, gaps: exported.gaps, notes: exported.notes, home: None }.with_namespaces())
    }

    fn with_namespaces(mut self) -> Self {
        let described: BTreeSet<_> =
            self.objects.iter().filter(|it| is_core(it, "Namespace")).map(Value::name).collect();
        let used: BTreeSet<_> = self.objects.iter().map(Value::namespace).filter(|name| !name.is_empty()).collect();
        let bare = |&name: &&str| value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let missing: Vec<_> = used.difference(&described).map(bare).collect();
        self.objects.extend(missing);
        self
    }

    /// Leaves out what lies in other namespaces. Objects that name none go into this one.
    pub fn keep_namespace(&mut self, namespace: &str) -> Result<()> {
        let place =
            |object: &Value| if is_core(object, "Namespace") { object.name() } else { object.namespace() }.to_owned();
        let places: BTreeSet<_> = self.objects.iter().map(place).filter(|name| !name.is_empty()).collect();
        if !places.is_empty() && !places.contains(namespace) {
            return Err(Error::Input(format!("the export has nothing in the namespace {namespace:?}")));
        }
        self.objects.retain(|object| ["", namespace].contains(&&*place(object)));
        self.home = Some(namespace.to_owned());
        Ok(())
    }
}
