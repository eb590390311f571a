//! Starting and stopping.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crdplane_admission::Chain;
use crdplane_cluster::access::{Authorization, Authorizer, MASTERS, SYSTEM, User};
use crdplane_cluster::journal::{Journal, Reader};
use crdplane_cluster::kinds::service::Allocator;
use crdplane_cluster::registry::Registry;
use crdplane_cluster::{Cluster, Pipeline, kinds};
use crdplane_controllers::{DefaultAccount, Definitions, Runner, SimulationSettings};
use crdplane_object::{ApiError, Release, Value};
use crdplane_store::{Durability, Store, prepare_data_folder};
use parking_lot::RwLock;
use tokio_util::sync::CancellationToken;

use crate::access::Gate;
use crate::aggregation::{Aggregator, FrontProxy};
use crate::api::Api;
use crate::audit::Audit;
use crate::config::{Config, OPERATOR, STORE_FILE, Storage};
use crate::credentials::{Credentials, Expiry, Issued};
use crate::discovery::Discovery;
use crate::encryption::read_keyring;
use crate::error::Error;
use crate::files::{Keep, Saving};
use crate::health::{Health, git_version};
use crate::http::listen::{self, Shutdown, Site};
use crate::http::tls::Tls;
use crate::kubeconfig::{self, Place};
use crate::limits::Limiter;
use crate::metrics::Metrics;
use crate::openapi::OpenApi;
use crate::outbound::{PodNetwork, Resolver, WebhookClient};
use crate::pki::{self, Authority, Credential};
use crate::pods::PodStreams;
use crate::release::{self, Settled};
use crate::reload::Files;
use crate::tokens::Tokens;
use crate::tokens::oidc::{Anonymous, Settings};
use crate::tokens::pods::PodCredentials;
use crate::verbs::{ListPace, Verbs};
use crate::{authorization, manifests};

/// How long shutdown waits for requests in flight.
const DRAIN_TIME: Duration = Duration::from_millis(50);
/// The stack that a server's threads need for the deepest object that is accepted. Only what is touched takes memory.
pub const STACK_BYTES: usize = 16 * 1024 * 1024;

/// A running server. Dropping it stops it; [`Server::shutdown`] also waits until it has stopped.
pub struct Server {
    pipeline: Arc<Pipeline>,
    shutdown: Shutdown,
    address: SocketAddr,
    url: String,
    kubeconfig: String,
    superseded: CancellationToken,
}

impl Server {
    /// Starts a server on the current runtime. It is ready when this returns.
    pub async fn start(config: Config) -> Result<Self, Error> {
        if let Storage::Folder { path, .. } = &config.storage
            && (config.etcd.is_none() || config.ca_file.is_none())
        {
            prepare_data_folder(path).map_err(Error::file(path))?;
        }
        let (certificate_files, authentication_file) =
            (Files::note(certificate_files(&config)), Files::note(config.access.authentication_file.clone()));
        let (Settings { issuers, anonymous }, chain) =
            (Settings::read(&config.access)?, authorization::chain(&config.access)?);
        // Without roles, letting strangers in would give them everything.
        let is_open = chain.iter().any(|link| matches!(link, Authorization::AlwaysAllow));
        let anonymous = if is_open && anonymous == Anonymous::Everywhere { Anonymous::NOWHERE } else { anonymous };
        // The store comes first: its lock is what keeps a second server out of the folder.
        let store = open_store(&config).await?;
        let settled = release::settle(&config, &store).await?;
        let superseded = release::superseded(&store, settled.guard.as_ref());
        let (authority, saving_authority) = open_authority(&config)?;
        let cannot_listen = |source| Error::Listen { address: config.listen, source };
        let listener = listen::bind(config.listen).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let tls = Arc::new(RwLock::new(Arc::new(Tls::new(&config, &authority)?)));

        let host = if address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { address.ip() };
        let url = format!("https://{}", SocketAddr::new(host, address.port()));
        let trusted = match &config.serving_certificate {
            Some(files) => std::fs::read(&files.certificate).map_err(Error::file(&files.certificate))?,
            None => authority.certificate_pem().into(),
        };
        let admin = authority.issue_for_client("admin", MASTERS)?;
        let kubeconfig = pki::kubeconfig(&url, &trusted, "admin", admin.to_kubeconfig_user());
        let mut administrators = vec![("admin", admin)];
        if let Some(path) = &config.operator_kubeconfig_file {
            let operator = authority.issue_for_client(OPERATOR, MASTERS)?;
            let text = pki::kubeconfig(&url, &trusted, OPERATOR, operator.to_kubeconfig_user());
            kubeconfig::write(path, &text, Place::Anywhere)?;
            administrators.push((OPERATOR, operator));
        }

        let shutdown = Shutdown::default();
        let resolver = Arc::new(Resolver::new(
            store.clone(),
            config.resolve.clone(),
            config.simulate_workloads.then(|| PodNetwork(config.pods.runtime.clone())),
        ));
        let (cluster, metrics) = open_cluster(&config, store, chain, settled, &resolver)?;
        let definitions = Definitions::new(&cluster, config.etcd.is_some());
        let pipeline = Arc::new(build_pipeline(&config, &cluster, &definitions));
        let tokens = Arc::new(Tokens::new(&cluster, &config, &authority, address, issuers)?);
        let front_proxy = FrontProxy::new(&config, &authority)?;
        let aggregator = Arc::new(Aggregator::new(&cluster, resolver, front_proxy, &shutdown.stopping));
        let credentials = PodCredentials {
            tokens: tokens.clone(),
            address: SocketAddr::new(host, address.port()),
            authority: String::from_utf8_lossy(&trusted).into(),
        };
        let api = Api {
            gate: Gate { cluster: cluster.clone(), tokens: tokens.clone(), anonymous },
            limiter: Limiter::new(&cluster.store, config.limits),
            verbs: Verbs {
                pipeline: pipeline.clone(),
                tokens: tokens.clone(),
                list_pace: config.paces_lists.then(|| ListPace::new(&cluster.store)),
                stopping: shutdown.stopping.clone(),
            },
            pods: config
                .simulate_workloads
                .then(|| PodStreams::new(&pipeline, &config.pods, &shutdown.stopping))
                .transpose()?,
            aggregator: aggregator.clone(),
            discovery: Discovery {
                registry: cluster.registry.clone(),
                aggregator: aggregator.clone(),
                address,
                kept: Default::default(),
            },
            openapi: OpenApi::new(cluster.registry.clone(), aggregator.clone()),
            health: Health {
                release: cluster.release(),
                store: cluster.store.clone(),
                stopping: shutdown.stopping.clone(),
            },
            metrics,
            tokens: tokens.clone(),
        };

        // From here on, a failure drops the server, and that stops what was started.
        let server =
            Self { pipeline: pipeline.clone(), shutdown: shutdown.clone(), address, url, kubeconfig, superseded };
        let announce = || {
            let place = if config.kubeconfig_in_data_folder { Place::DataFolder } else { Place::Anywhere };
            config.kubeconfig_file.iter().try_for_each(|path| kubeconfig::write(path, &server.kubeconfig, place))
        };
        // Connections wait in the backlog, so clients may get ready while the server does. But manifests can take long
        // or be refused.
        let is_nearly_ready = config.apply.is_empty();
        if is_nearly_ready {
            announce()?;
        }
        let runner = Runner::new(cluster.store.clone(), shutdown.stopping.clone());
        aggregator.start(&runner);
        let settings = controller_settings(&config, cluster.release(), credentials);
        let controllers = crdplane_controllers::start(&runner, &pipeline, &definitions, aggregator.clone(), settings);
        let listing = list_certificates(&tokens.credentials, &administrators);
        tokio::try_join!(controllers, aggregator.publish_identity(), listing)?;
        saving_authority.finish()?;
        runner.start(Expiry(cluster.clone()));
        manifests::apply_all(&pipeline, &config).await?;
        if !is_nearly_ready {
            announce()?;
        }
        let stopping = shutdown.stopping.child_token();
        let access = config.access.clone();
        authentication_file.follow(&stopping, move || {
            Settings::read(&access).map(|settings| *tokens.issuers.write() = settings.issuers.into())
        });
        follow_certificates(certificate_files, &stopping, &config, authority, trusted, tls.clone());
        let site = Site { handler: api, tls, limits: config.limits, shutdown };
        tokio::spawn(stopping.run_until_cancelled_owned(listen::accept(site, listener)));
        Ok(server)
    }

    pub const fn pipeline(&self) -> &Arc<Pipeline> {
        &self.pipeline
    }

    /// Completes when another replica moves the store to another release. This one then writes no more.
    pub async fn superseded(&self) {
        self.superseded.cancelled().await;
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// An administrator's kubeconfig, as YAML.
    pub fn kubeconfig(&self) -> &str {
        &self.kubeconfig
    }

    /// Writes [`Self::kubeconfig`] atomically, readable only by its owner. Other clusters in the file stay.
    pub fn write_kubeconfig(&self, path: &Path) -> Result<(), Error> {
        kubeconfig::write(path, &self.kubeconfig, Place::Anywhere)
    }

    /// Applies a manifest as [`Config::apply`] does.
    pub async fn apply(&self, manifest: &Value) -> Result<(), ApiError> {
        manifests::apply(&self.pipeline, manifest).await.map(drop)
    }

    /// Ends watches, lets requests in flight finish for a moment, and closes the store.
    pub async fn shutdown(self) {
        self.shutdown.stopping.cancel();
        self.shutdown.connections.close();
        // Whatever is slower than this has not been acknowledged, so nothing is lost.
        let _ = tokio::time::timeout(DRAIN_TIME, self.shutdown.connections.wait()).await;
        self.shutdown.stopped.cancel();
        self.pipeline.cluster().store.close().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shutdown.stopping.cancel();
        self.shutdown.stopped.cancel();
    }
}

fn certificate_files(config: &Config) -> impl Iterator<Item = PathBuf> {
    let serving = config.serving_certificate.iter().flat_map(|files| [&files.certificate, &files.key]);
    serving.chain(&config.client_ca_file).cloned()
}

/// `trusted` is what the written kubeconfig knows the server by.
fn follow_certificates(
    files: Files,
    stopping: &CancellationToken,
    config: &Config,
    authority: Authority,
    mut trusted: Vec<u8>,
    tls: Arc<RwLock<Arc<Tls>>>,
) {
    let config = config.clone();
    files.follow(stopping, move || {
        let renewed = Tls::new(&config, &authority)?;
        *tls.write() = renewed.into();
        let Some((files, path)) = config.serving_certificate.as_ref().zip(config.kubeconfig_file.as_ref()) else {
            return Ok(());
        };
        let now_trusted = std::fs::read(&files.certificate).map_err(Error::file(&files.certificate))?;
        match kubeconfig::renew_trust(path, &trusted, &now_trusted) {
            Ok(()) => trusted = now_trusted,
            Err(error) => tracing::warn!(%error, "the kubeconfig still trusts the earlier certificate"),
        }
        Ok(())
    });
}

/// A server whose disk or etcd is full must still start, so that something can be deleted.
async fn list_certificates(credentials: &Credentials, issued: &[(&str, Credential)]) -> Result<(), ApiError> {
    for (name, certificate) in issued {
        let unreadable = || ApiError::internal("a new certificate cannot be read");
        let (id, expires) = certificate.serial_and_expiry().ok_or_else(unreadable)?;
        let user = &User::authenticated((*name).into(), vec![MASTERS.into()]);
        let issued = Issued { id: &id, kind: "certificate", user, issued_by: &SYSTEM, expires };
        if let Err(error) = credentials.note(issued).await {
            tracing::warn!(%error, id, "the kubeconfig's certificate will not be listed");
        }
    }
    Ok(())
}

/// The cluster, with the metrics that read its journal.
fn open_cluster(
    config: &Config,
    store: Store,
    chain: Vec<Authorization>,
    Settled { release, guard }: Settled,
    resolver: &Arc<Resolver>,
) -> Result<(Arc<Cluster>, Arc<Metrics>), Error> {
    let registry = Arc::new(Registry::new(release, &config.release.runtime_config));
    let metrics = Arc::new(Metrics::new(store.clone(), registry.clone())?);
    let mut readers: Vec<Arc<dyn Reader>> = vec![metrics.clone()];
    readers.extend(config.readers.iter().cloned());
    if let Some(log) = &config.audit {
        readers.push(Arc::new(Audit::open(log, config.clock.clone())?));
    }
    let cluster = Cluster {
        registry,
        authorizer: Authorizer::new(&store, chain, release),
        webhooks: Box::new(WebhookClient::new(resolver.clone())),
        journal: Journal::new(readers),
        faults: config.faults.clone(),
        clock: config.clock.clone(),
        ids: config.ids.clone(),
        same_release: guard,
        store,
    };
    Ok((cluster.into(), metrics))
}

fn build_pipeline(config: &Config, cluster: &Arc<Cluster>, definitions: &Arc<Definitions>) -> Pipeline {
    let (plugins, skip_unserved_webhooks) = (config.admission_plugins, config.skip_unserved_webhooks);
    let admission = Chain::new(cluster, crdplane_admission::Settings { plugins, skip_unserved_webhooks });
    let mut hooks = kinds::hooks(Allocator { addresses: config.service_addresses, node_ports: config.node_ports });
    hooks.push(definitions.clone());
    if config.simulate_workloads {
        hooks.push(Arc::new(DefaultAccount));
    }
    Pipeline::new(cluster.clone(), Box::new(admission), &hooks, config.max_object_bytes)
}

fn controller_settings(
    config: &Config,
    release: Release,
    credentials: PodCredentials,
) -> crdplane_controllers::Settings {
    crdplane_controllers::Settings {
        collect_garbage: config.collect_garbage,
        delete_namespaces: config.delete_namespaces,
        event_lifetime: config.event_lifetime,
        service_addresses: config.service_addresses,
        port: credentials.address.port(),
        simulation: config.simulate_workloads.then(|| SimulationSettings {
            credentials: Arc::new(credentials),
            runtime: config.pods.runtime.clone(),
            start_delay: config.pods.start_delay,
            version: git_version(release),
        }),
    }
}

async fn open_store(config: &Config) -> Result<Store, Error> {
    let keyring = read_keyring(config.encryption_file.as_deref())?;
    Ok(match (&config.etcd, &config.storage) {
        (Some(etcd), _) => Store::etcd(etcd, &keyring).await?,
        (None, Storage::Memory) => Store::memory(),
        (None, Storage::Folder { path, synced }) => Store::sqlite(
            path.join(STORE_FILE),
            if *synced { Durability::Synced } else { Durability::Unsynced },
            &keyring,
        )?,
    })
}

fn open_authority(config: &Config) -> Result<(Authority, Saving), Error> {
    match (&config.ca_file, &config.storage) {
        (Some(file), _) => Ok((Authority::read(file)?, Saving::default())),
        (None, Storage::Memory) => Ok((Authority::generate()?, Saving::default())),
        (None, Storage::Folder { path, synced }) => {
            Authority::open(path, if *synced { Keep::Durably } else { Keep::UntilCrash })
        }
    }
}
