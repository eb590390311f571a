//! What is done to the cluster while the operator runs.

use std::path::Path;

use crdplane_cluster::access::SYSTEM;
use crdplane_cluster::{Call, Notes, Origin};
use crdplane_object::{ApiError, Value, manifests};
use crdplane_resource::deletion::DeleteOptions;
use crdplane_server::Server;
use crdplane_store::Key;

use crate::error::Error;

pub struct Workload(pub(crate) Vec<Step>);

pub(crate) struct Step {
    pub name: String,
    pub action: Action,
}

pub(crate) enum Action {
    Apply(Vec<Value>),
    Delete(Vec<Value>),
    /// A shell command.
    Test(String),
}

impl Workload {
    /// The files in the order of their names. One called `*.delete.yaml` is deleted, and the others are applied.
    pub fn of_folder(folder: &Path) -> Result<Self, Error> {
        let mut steps = Vec::new();
        for file in manifests::walk(folder) {
            let file = file?;
            let mut loaded = manifests::load(&[&file])?;
            manifests::sort_for_applying(&mut loaded);
            let objects = loaded.into_iter().map(|manifest| manifest.value).collect();
            let is_deletion = file.with_extension("").extension().is_some_and(|ending| ending == "delete");
            let name = file.strip_prefix(folder).unwrap_or(&file).display().to_string();
            steps.push(Step {
                name,
                action: if is_deletion { Action::Delete(objects) } else { Action::Apply(objects) },
            });
        }
        steps.sort_by(|left, right| left.name.cmp(&right.name));
        if steps.is_empty() { Err(Error::NoSteps(folder.to_owned())) } else { Ok(Self(steps)) }
    }

    pub fn of_test(command: String) -> Self {
        Self(vec![Step { name: "the test".to_owned(), action: Action::Test(command) }])
    }
}

impl Step {
    pub fn objects(&self) -> &[Value] {
        match &self.action {
            Action::Apply(objects) | Action::Delete(objects) => objects,
            Action::Test(_) => &[],
        }
    }

    pub const fn is_deletion(&self) -> bool {
        matches!(self.action, Action::Delete(_))
    }
}

/// `None` while its type is not served.
pub(crate) fn key_of(server: &Server, object: &Value) -> Option<Key> {
    let endpoint = server.pipeline().cluster().registry.find_kind(object.api_version(), object.kind())?;
    let namespace = Some(object.namespace()).filter(|namespace| !namespace.is_empty()).unwrap_or("default");
    Some(endpoint.key(if endpoint.resource.namespaced { namespace } else { "" }, object.name()))
}

pub(crate) async fn delete(server: &Server, key: &Key) -> Result<(), ApiError> {
    let (pipeline, notes) = (server.pipeline(), Notes::default());
    let Some(endpoint) = pipeline.cluster().registry.find_stored(&key.resource, None) else { return Ok(()) };
    let call = Call::new(pipeline.cluster(), &endpoint, &SYSTEM, &notes, Origin::Manifest);
    pipeline
        .delete(&Call { namespace: &key.namespace, name: &key.name, ..call }, &DeleteOptions::default())
        .await
        .map(drop)
}
