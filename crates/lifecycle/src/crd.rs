//! A CustomResourceDefinition, from a file or a cluster.

use std::cmp::Ordering;
use std::ops::Deref;

use crdplane_object::{Release, Value, api_version, compare_versions, json};
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::{self, is_true, settle_status};

use crate::cluster::{ApiType, Cluster, encode, wait_until};
use crate::{Error, Result};

pub(crate) const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

#[derive(Debug, Clone, PartialEq)]
pub struct Crd(pub Value);

impl Deref for Crd {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

pub(crate) fn is_crd(object: &Value) -> bool {
    object.kind() == definition::KIND && object.api_version().split('/').next() == Some(definition::GROUP)
}

pub(crate) fn schema_of(version: &Value) -> &Value {
    &version["schema"]["openAPIV3Schema"]
}

/// Unlike the order of preference, this puts `v2alpha1` after `v1`.
pub(crate) fn by_age(a: &str, b: &str) -> Ordering {
    let major = |name: &str| name.strip_prefix('v')?.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok();
    major(a).cmp(&major(b)).then_with(|| compare_versions(a, b))
}

impl Crd {
    pub(crate) fn path(&self) -> String {
        format!("{CRDS}/{}", encode(self.name()))
    }

    pub fn group(&self) -> &str {
        self["spec"]["group"].text()
    }

    pub fn versions(&self) -> &[Value] {
        self["spec"]["versions"].items()
    }

    pub fn version(&self, name: &str) -> Option<&Value> {
        self.versions().iter().find(|version| version["name"] == name)
    }

    pub(crate) fn schema(&self, version: &str) -> &Value {
        self.version(version).map_or(&Value::Null, schema_of)
    }

    /// Whether an object can lose data between two versions because no webhook converts it.
    pub(crate) fn relabelling_loses(&self, from: &str, to: &str) -> bool {
        !self.has_webhook() && crate::diff::drops_fields(self.schema(from), self.schema(to))
    }

    pub fn served_versions(&self) -> impl Iterator<Item = &str> {
        self.versions().iter().filter(|version| version["served"].is_true()).map(|version| version["name"].text())
    }

    pub fn serves(&self, name: &str) -> bool {
        self.served_versions().any(|served| served == name)
    }

    pub fn storage_version(&self) -> &str {
        self.versions().iter().find(|version| version["storage"].is_true()).map_or("", |version| version["name"].text())
    }

    /// The versions in which objects may lie in the store.
    pub fn stored_versions(&self) -> impl Iterator<Item = &str> {
        self["status"]["storedVersions"].strings()
    }

    pub fn stores(&self, name: &str) -> bool {
        self.stored_versions().any(|stored| stored == name)
    }

    pub fn has_webhook(&self) -> bool {
        self["spec"]["conversion"]["strategy"] == "Webhook"
    }

    /// `namespace/name` of the Helm release whose templates it is among.
    pub fn helm_release(&self) -> Option<String> {
        let [namespace, name] =
            ["meta.helm.sh/release-namespace", "meta.helm.sh/release-name"].map(|key| &self.annotations()[key]);
        Some(format!("{}/{}", namespace.text(), name.as_str()?))
    }

    /// The release that it belongs to, by the marks of Helm, Flux or Argo CD.
    pub(crate) fn release(&self) -> Option<String> {
        let marks = [
            ("Flux HelmRelease", &self.labels()["helm.toolkit.fluxcd.io/name"]),
            ("Flux Kustomization", &self.labels()["kustomize.toolkit.fluxcd.io/name"]),
            ("Argo CD application", &self.annotations()["argocd.argoproj.io/tracking-id"]),
        ];
        let named = |(tool, mark): (&str, &Value)| Some(format!("{tool} {}", mark.as_str()?.split(':').next()?));
        self.helm_release().map(|release| format!("Helm release {release}")).or(marks.into_iter().find_map(named))
    }

    /// A stored version that is newer than the storage version, as a downgrade leaves one.
    pub(crate) fn abandoned_version(&self) -> Option<&str> {
        self.stored_versions().find(|stored| by_age(stored, self.storage_version()).is_gt())
    }

    pub fn is_established(&self) -> bool {
        is_true(self, "Established")
    }

    pub fn api_type(&self, version: &str) -> ApiType {
        let names = &self["spec"]["names"];
        ApiType {
            api_version: api_version(self.group(), version).into(),
            plural: names["plural"].text().into(),
            kind: names["kind"].text().into(),
            namespaced: self["spec"]["scope"] == "Namespaced",
            aliases: names["shortNames"].strings().chain(names["singular"].as_str()).map(Into::into).collect(),
            watchable: true,
        }
    }

    /// The version that shows objects most nearly as they are stored. None if there can be no objects.
    pub fn readable_version(&self) -> Result<Option<&str>> {
        if !self.is_established() {
            return Ok(None);
        }
        let mut choices =
            [self.storage_version()].into_iter().chain(self.stored_versions()).chain(self.served_versions());
        let none = || Error::State(format!("{} serves no version, so its objects cannot be read", self.name()));
        choices.find(|name| self.serves(name)).map(Some).ok_or_else(none)
    }

    /// The rules that a server would apply to its objects.
    pub(crate) fn engine(&self, release: Release) -> Definition {
        let mut crd = self.0.clone();
        settle_status(&mut crd, []);
        Definition::from_crd(&crd, json::to_vec(&crd).into(), release)
    }
}

impl Cluster {
    pub async fn crds(&self) -> Result<Vec<Crd>> {
        let mut crds = self.list(CRDS).await?;
        // The items of a list do not say what they are.
        for crd in &mut crds {
            crd.set("apiVersion", api_version(definition::GROUP, "v1"));
            crd.set("kind", definition::KIND);
        }
        Ok(crds.into_iter().map(Crd).collect())
    }

    pub(crate) async fn find_crd(&self, name: &str) -> Result<Option<Crd>> {
        Ok(self.find(&format!("{CRDS}/{}", encode(name))).await?.map(Crd))
    }

    /// The CRD with this name, or the only one whose type kubectl would know by it.
    pub async fn crd_if_any(&self, name: &str) -> Result<Option<Crd>> {
        if name.contains('.')
            && let Some(crd) = self.find_crd(name).await?
        {
            return Ok(Some(crd));
        }
        let mut matches = self.crds().await?;
        matches.retain(|crd| crd.api_type("v1").answers_to(name));
        if matches.len() > 1 {
            let names: Vec<_> = matches.iter().map(|crd| crd.name()).collect();
            return Err(Error::Input(format!("{name:?} could mean {}", names.join(" or "))));
        }
        Ok(matches.pop())
    }

    pub async fn crd(&self, name: &str) -> Result<Crd> {
        self.crd_if_any(name).await?.ok_or_else(|| Error::State(format!("the cluster has no CRD {name:?}")))
    }

    /// Each CRD once, by however many names it is given.
    pub async fn crds_named(&self, names: &[String]) -> Result<Vec<Crd>> {
        let mut crds = Vec::<Crd>::new();
        for name in names {
            let crd = self.crd(name).await?;
            if crds.iter().all(|known| known.name() != crd.name()) {
                crds.push(crd);
            }
        }
        Ok(crds)
    }

    /// Waits until each served version answers and is in discovery.
    pub(crate) async fn wait_until_served(&self, crd: &Crd) -> Result<()> {
        wait_until(&format!("{} is served", crd.name()), async || {
            let live = Crd(self.get(&crd.path()).await?);
            let conditions = ["NamesAccepted", "Established"].into_iter().filter_map(|name| live.condition(name));
            for condition in conditions.filter(|condition| condition["status"] == "False") {
                if !matches!(condition["reason"].text(), "Installing" | "NotAccepted") && !live.is_established() {
                    return Err(Error::State(format!("{} is not served: {}", crd.name(), condition["message"].text())));
                }
            }
            for version in live.served_versions() {
                if self.describe(&live.api_type(version)).await?.is_none() {
                    return Ok(false);
                }
            }
            Ok(live.is_established())
        })
        .await
    }
}
