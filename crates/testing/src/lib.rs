//! An in-process Kubernetes API server for tests. It starts in milliseconds, so every test can have its own.
//!
//! ```
//! # use crdplane_testing::TestServer;
//! # #[derive(kube::CustomResource, Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! # #[kube(group = "example.com", version = "v1", kind = "Greeting", namespaced)]
//! # struct GreetingSpec { text: String }
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = TestServer::start().await?;
//! server.install::<Greeting>().await?; // or server.install_crds("config/crd")
//! let greetings = kube::Api::<Greeting>::default_namespaced(server.client());
//! assert!(greetings.list(&Default::default()).await?.items.is_empty());
//! # Ok(())
//! # }
//! ```
//!
//! As with `kube`, your own crate picks the Kubernetes version with a feature of `k8s-openapi`, such as `v1_34`.
#![deny(missing_docs)]

mod error;
mod host;

use std::path::Path;
use std::sync::Arc;

use crdplane_object::Release;
use crdplane_object::manifests::{self, Manifest};
use crdplane_report::{Moment, Recorder};
use crdplane_server::FaultRules;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, CustomResourceExt};
use serde::Serialize;

pub use crate::error::Error;
use crate::host::Host;

const DEFINITION: &str = "CustomResourceDefinition";

/// A [`TestServer`] with other settings than the usual.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Builder {
    config: crdplane_server::Config,
    kubernetes_version: Option<String>,
}

impl Builder {
    /// Whether objects are deleted when their owners are gone. They are by default.
    pub fn collect_garbage(mut self, enabled: bool) -> Self {
        self.config.collect_garbage = enabled;
        self
    }

    /// Whether a deleted namespace is emptied and removed. It is by default; otherwise it stays terminating.
    pub fn delete_namespaces(mut self, enabled: bool) -> Self {
        self.config.delete_namespaces = enabled;
        self
    }

    /// The release of Kubernetes to answer as, such as `"1.36"`. The default is that in
    /// `$CRDPLANE_KUBERNETES_VERSION`, or else the newest.
    pub fn kubernetes_version(self, release: impl Into<String>) -> Self {
        Self { kubernetes_version: Some(release.into()), ..self }
    }

    /// Opens or closes one of kube-apiserver's feature gates.
    pub fn feature_gate(mut self, name: &str, enabled: bool) -> Self {
        self.config.release.feature_gates.push(format!("{name}={enabled}"));
        self
    }

    /// Starts the server. It is ready when this returns.
    pub async fn start(mut self) -> Result<TestServer, Error> {
        let named = self.kubernetes_version.map_or_else(Release::from_environment, |named| named.parse().map(Some));
        self.config.release.named = named.map_err(Error::start)?;
        let (recorder, faults) = (Arc::new(Recorder::default()), Arc::new(FaultRules::default()));
        self.config.readers.push(recorder.clone());
        self.config.faults = Some(faults.clone());
        let host = Host::start(self.config).await?;
        let kubeconfig = Kubeconfig::from_yaml(host.server().kubeconfig()).map_err(Error::start)?;
        let config = Config::from_custom_kubeconfig(kubeconfig.clone(), &KubeConfigOptions::default()).await;
        // HTTPS_PROXY is not meant for a server in this very process.
        let config = config.map_err(Error::start).map(|mut config| {
            config.proxy_url = None;
            config
        })?;
        let client = Client::try_from(config.clone()).map_err(Error::start)?;
        Ok(TestServer { client, config, kubeconfig, recorder, faults, host })
    }
}

/// One thing that a client does wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Such as `hot-loop` or `pruned-field`.
    pub check: &'static str,
    /// Its user agent and user.
    pub client: String,
    /// What it does.
    pub message: String,
    /// How often.
    pub count: usize,
}

/// An API server on a free port of loopback, with its objects in memory. Dropping it stops it.
///
/// It runs on a thread of its own, so it answers while the test blocks, for instance on a child process.
#[must_use = "the server stops when it is dropped"]
pub struct TestServer {
    client: Client,
    config: Config,
    kubeconfig: Kubeconfig,
    recorder: Arc<Recorder>,
    faults: Arc<FaultRules>,
    host: Host,
}

impl TestServer {
    /// Starts a server. It is ready when this returns. Call it on a Tokio runtime, which the client needs.
    pub async fn start() -> Result<Self, Error> {
        Self::builder().start().await
    }

    /// Chooses settings before the start.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Installs the CRD of a type that derives `CustomResource`. The type is served when this returns.
    pub async fn install<K: CustomResourceExt>(&self) -> Result<(), Error> {
        self.apply_object(&K::crd()).await
    }

    /// Installs the CRDs in a YAML or JSON file, or below a folder, and passes over other manifests.
    /// Their types are served when this returns. It is an error if there is none.
    pub async fn install_crds(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut manifests = load(path.as_ref())?;
        manifests.retain(|manifest| manifest.value.kind() == DEFINITION);
        if manifests.is_empty() {
            return Err(Error::NoDefinitions { path: path.as_ref().to_owned() });
        }
        self.apply_manifests(manifests).await
    }

    /// Applies all manifests in a file or below a folder, CRDs and namespaces first,
    /// as `kubectl apply --server-side --force-conflicts` would.
    pub async fn apply(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.apply_manifests(load(path.as_ref())?).await
    }

    /// Applies one object of any kind, such as a CRD that was merged from several versions or a `json!` value.
    pub async fn apply_object(&self, object: &impl Serialize) -> Result<(), Error> {
        let json = serde_json::to_vec(object).map_err(Error::read)?;
        let value = crdplane_object::json::parse(&json).map_err(Error::read)?;
        self.apply_manifests(vec![Manifest { path: Default::default(), line: 0, value }]).await
    }

    async fn apply_manifests(&self, mut manifests: Vec<Manifest>) -> Result<(), Error> {
        manifests::sort_for_applying(&mut manifests);
        for Manifest { path, line, value } in manifests {
            let (kind, name) = (value.kind().to_owned(), value.name().to_owned());
            let place = if line == 0 { String::new() } else { format!(" ({}:{line})", path.display()) };
            let refused = |reason| Error::Refused { object: format!("{kind} {name:?}{place}"), reason };
            self.host.apply(value).await.map_err(refused)?;
            if kind == DEFINITION {
                self.check_names(&name).await.map_err(refused)?;
            }
        }
        Ok(())
    }

    /// A CRD whose names are taken is stored without an error, and never served.
    async fn check_names(&self, name: &str) -> Result<(), String> {
        let definition = Api::<CustomResourceDefinition>::all(self.client()).get(name).await;
        let conditions = definition.map_err(|error| error.to_string())?.status.and_then(|status| status.conditions);
        let conflict = conditions.into_iter().flatten().find(|it| it.type_ == "NamesAccepted" && it.status == "False");
        conflict.map_or(Ok(()), |condition| Err(condition.message.unwrap_or_default()))
    }

    /// What the server's clients have done wrong so far, as `crdplane run --report` would say it.
    /// The test's own requests count too, unless they go through [`Self::apply`] or [`Self::apply_object`].
    pub fn findings(&self) -> Vec<Finding> {
        let report = self.recorder.report(Some(self.host.server().pipeline().cluster()), Moment::End);
        let public = |it: crdplane_report::Finding| Finding {
            check: it.check.name(),
            client: it.client_name(),
            message: it.message,
            count: it.count,
        };
        report.findings.into_iter().map(public).collect()
    }

    /// Makes later requests go wrong, by a rule as `crdplane run --fault` takes it: `"500,verb=create,type=secrets"`.
    pub fn inject(&self, rule: &str) -> Result<(), Error> {
        self.faults.add(rule.parse().map_err(|error: crdplane_server::FaultRuleError| Error::Fault(error.into()))?);
        Ok(())
    }

    /// An administrator's client, whose default namespace is `default`.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The configuration of [`Self::client`], to make a client that differs: one that impersonates a user, say.
    pub fn config(&self) -> Config {
        self.config.clone()
    }

    /// An administrator's kubeconfig.
    pub fn kubeconfig(&self) -> Kubeconfig {
        self.kubeconfig.clone()
    }

    /// Writes [`Self::kubeconfig`] for a child process to use, readable only by its owner.
    pub fn write_kubeconfig(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.host.server().write_kubeconfig(path.as_ref()).map_err(|error| Error::Write(error.into()))
    }
}

impl std::fmt::Debug for TestServer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("TestServer").field("url", &self.config.cluster_url).finish_non_exhaustive()
    }
}

fn load(path: &Path) -> Result<Vec<Manifest>, Error> {
    crdplane_repository::load(&[path]).map(|loaded| loaded.manifests).map_err(Error::read)
}
