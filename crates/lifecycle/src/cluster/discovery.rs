//! The types that a server serves.

use crdplane_object::{Qualified, Value, split_api_version};
use crdplane_resource::definition::{GROUP, KIND};
use futures_util::{StreamExt, stream};
use serde::Serialize;

use super::{Cluster, encode};
use crate::Result;

/// One version of one resource.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiType {
    pub api_version: String,
    pub plural: String,
    pub kind: String,
    pub namespaced: bool,
    /// The singular and the short names.
    #[serde(skip)]
    pub aliases: Vec<String>,
    #[serde(skip)]
    pub watchable: bool,
}

impl ApiType {
    /// Enough of a type in the core group to make its paths.
    pub(crate) fn core(plural: &str, namespaced: bool) -> Self {
        Self { api_version: "v1".into(), plural: plural.into(), namespaced, ..Self::default() }
    }

    pub(crate) fn crds() -> Self {
        Self { api_version: format!("{GROUP}/v1"), kind: KIND.into(), ..Self::core("customresourcedefinitions", false) }
    }

    pub(crate) fn namespaces() -> Self {
        Self { kind: "Namespace".into(), ..Self::core("namespaces", false) }
    }

    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    pub fn version(&self) -> &str {
        split_api_version(&self.api_version).1
    }

    /// `foos.example.com`.
    pub fn name(&self) -> String {
        Qualified::new(self.group(), &self.plural).to_string()
    }

    /// The path of its objects in `namespace`, or in all if that is empty.
    pub fn collection(&self, namespace: &str) -> String {
        let (root, plural) = (root(&self.api_version), encode(&self.plural));
        if self.namespaced && !namespace.is_empty() {
            return format!("{root}/namespaces/{}/{plural}", encode(namespace));
        }
        format!("{root}/{plural}")
    }

    pub fn path(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), encode(name))
    }

    pub fn path_of(&self, object: &Value) -> String {
        self.path(object.namespace(), object.name())
    }

    /// Whether kubectl would take `text` for this type.
    pub fn answers_to(&self, text: &str) -> bool {
        let (name, group) = text.split_once('.').unwrap_or((text, self.group()));
        let mut names = [&self.plural, &self.kind].into_iter().chain(&self.aliases);
        group == self.group() && names.any(|known| known.eq_ignore_ascii_case(name))
    }
}

/// Where a group version is served.
pub(crate) fn root(api_version: &str) -> String {
    match split_api_version(api_version) {
        ("", version) => format!("/api/{}", encode(version)),
        (group, version) => format!("/apis/{}/{}", encode(group), encode(version)),
    }
}

#[derive(Debug, Default)]
pub struct Discovery {
    /// Within a group, the preferred version comes first.
    pub types: Vec<ApiType>,
    /// The group versions that did not answer, and why.
    pub failures: Vec<(String, String)>,
}

impl Discovery {
    /// Each resource once, in its preferred version.
    pub fn preferred(&self) -> impl Iterator<Item = &ApiType> {
        let mut seen = std::collections::HashSet::new();
        self.types.iter().filter(move |api_type| seen.insert(api_type.name()))
    }

    pub fn kind(&self, group: &str, kind: &str) -> Option<&ApiType> {
        self.types.iter().find(|api_type| api_type.group() == group && api_type.kind == kind)
    }
}

impl Cluster {
    pub async fn discover(&self) -> Result<Discovery> {
        let groups = self.get("/apis").await?;
        let versions = groups["groups"].items().iter().flat_map(|group| group["versions"].items());
        let api_versions = ["v1"].into_iter().chain(versions.map(|version| version["groupVersion"].text()));
        let fetch = async |api_version| (api_version, self.get(&root(api_version)).await);
        let mut replies = stream::iter(api_versions).map(fetch).buffered(8);
        let mut discovery = Discovery::default();
        while let Some((api_version, reply)) = replies.next().await {
            match reply {
                Ok(list) => discovery.types.extend(types_in(api_version, &list)),
                Err(error) if error.has_code(404) => {}
                Err(error) => discovery.failures.push((api_version.into(), error.brief())),
            }
        }
        Ok(discovery)
    }

    /// What discovery says of one type, if it has it.
    pub(crate) async fn describe(&self, api_type: &ApiType) -> Result<Option<Value>> {
        let list = self.find(&root(&api_type.api_version)).await?.unwrap_or_default();
        Ok(list["resources"].items().iter().find(|entry| entry["name"] == api_type.plural.as_str()).cloned())
    }
}

fn types_in(api_version: &str, list: &Value) -> impl Iterator<Item = ApiType> {
    list["resources"].items().iter().filter(|entry| !entry["name"].text().contains('/')).map(move |entry| ApiType {
        api_version: api_version.into(),
        plural: entry["name"].text().into(),
        kind: entry["kind"].text().into(),
        namespaced: entry["namespaced"].is_true(),
        aliases: entry["shortNames"].strings().chain(entry["singularName"].as_str()).map(Into::into).collect(),
        watchable: entry["verbs"].strings().any(|verb| verb == "watch"),
    })
}
