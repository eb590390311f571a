//! Starting and stopping.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::{ApiError, Value};
use crdplane_store::{Durability, Store};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::access::MASTERS;
use crate::access::rbac::Rbac;
use crate::access::tokens::Tokens;
use crate::aggregation::{self, Aggregator, FrontProxy};
use crate::audit::Audit;
use crate::controllers::definitions::DefinitionQueue;
use crate::files::{Keep, create_private_folder, write_private};
use crate::http::listen;
use crate::http::tls::Tls;
use crate::limits::Seats;
use crate::metrics::Metrics;
use crate::openapi::Documents;
use crate::outbound::Webhooks;
use crate::pki::{self, Authority};
use crate::plane::Plane;
use crate::registry::Registry;
use crate::{Config, Error, Storage, bootstrap, controllers};

/// How long shutdown waits for requests in flight.
const DRAIN_TIME: Duration = Duration::from_millis(50);
/// The stack that a server's threads need for the deepest object that is accepted. Only what is touched takes memory.
pub const STACK_BYTES: usize = 16 * 1024 * 1024;
/// The SQLite file in a data folder.
pub const STORE_FILE: &str = "store.db";

/// A running server. Dropping it stops it; [`Server::shutdown`] also waits until it has stopped.
pub struct Server {
    plane: Arc<Plane>,
    url: String,
    kubeconfig: String,
}

impl Server {
    /// Starts a server on the current runtime. It is ready when this returns.
    pub async fn start(config: Config) -> Result<Self, Error> {
        // The store comes first: its lock is what keeps a second server out of the folder.
        let store = open_store(&config).await?;
        let authority = open_authority(&config)?;
        let cannot_listen = |source| Error::Listen { address: config.listen, source };
        let listener = listen::bind(config.listen).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let tls = Tls::new(&config, &authority)?;

        let host = if address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { address.ip() };
        let url = format!("https://{}", SocketAddr::new(host, address.port()));
        let trusted = match &config.serving_certificate {
            Some(files) => std::fs::read(&files.certificate).map_err(Error::file(&files.certificate))?,
            None => authority.certificate_pem().into(),
        };
        let admin = authority.issue_for_client("admin", MASTERS)?;
        let kubeconfig = pki::kubeconfig(&url, &trusted, "admin", admin.to_kubeconfig_user());

        let stopping = CancellationToken::new();
        let plane = Arc::new(Plane {
            aggregator: Aggregator::new(FrontProxy::new(&config, &authority)?, stopping.clone()).into(),
            rbac: Rbac::follow(&store),
            admission: crate::admission::Configuration::follow(&store),
            tokens: Tokens::new(&config, &authority)?,
            audit: config.audit.as_ref().map(Audit::open).transpose()?,
            metrics: Metrics::new(),
            seats: Seats::new(&config.limits),
            address,
            store,
            registry: Registry::new(&config.withheld_apis),
            config,
            openapi: Documents::default(),
            definitions: DefinitionQueue::new(),
            webhooks: Webhooks::default(),
            stopping,
            stopped: CancellationToken::new(),
            connections: TaskTracker::new(),
        });
        // From here on, a failure drops the server, and that stops what was started.
        let server = Self { plane: plane.clone(), url, kubeconfig };
        let announce = || plane.config.kubeconfig_file.iter().try_for_each(|path| server.write_kubeconfig(path));
        // Connections wait in the backlog, so clients may get ready while the server does. But manifests can take long
        // or be refused.
        let is_nearly_ready = plane.config.apply.is_empty();
        if is_nearly_ready {
            announce()?;
        }
        aggregation::start(&plane);
        controllers::start(&plane).await;
        bootstrap::run(&plane).await?;
        if !is_nearly_ready {
            announce()?;
        }
        plane.spawn(listen::accept(plane.clone(), listener, tls));
        Ok(server)
    }

    pub fn address(&self) -> SocketAddr {
        self.plane.address
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// An administrator's kubeconfig, as YAML.
    pub fn kubeconfig(&self) -> &str {
        &self.kubeconfig
    }

    /// Writes [`Self::kubeconfig`] atomically, readable only by its owner.
    pub fn write_kubeconfig(&self, path: &Path) -> Result<(), Error> {
        write_private(path, self.kubeconfig.as_bytes(), Keep::UntilCrash)
    }

    /// Applies a manifest as [`Config::apply`] does.
    pub async fn apply(&self, manifest: &Value) -> Result<(), ApiError> {
        bootstrap::apply(&self.plane, manifest).await.map(drop)
    }

    /// Ends watches, lets requests in flight finish for a moment, and closes the store.
    pub async fn shutdown(self) {
        self.plane.stopping.cancel();
        self.plane.connections.close();
        // Whatever is slower than this has not been acknowledged, so nothing is lost.
        let _ = tokio::time::timeout(DRAIN_TIME, self.plane.connections.wait()).await;
        self.plane.stopped.cancel();
        self.plane.store.close().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.plane.stopping.cancel();
        self.plane.stopped.cancel();
    }
}

async fn open_store(config: &Config) -> Result<Store, Error> {
    Ok(match (&config.etcd, &config.storage) {
        (Some(etcd), _) => Store::etcd(etcd).await?,
        (None, Storage::Memory) => Store::memory(),
        (None, Storage::Folder { path, synced }) => {
            Store::sqlite(path.join(STORE_FILE), if *synced { Durability::Synced } else { Durability::Unsynced })?
        }
    })
}

fn open_authority(config: &Config) -> Result<Authority, Error> {
    match (&config.ca_file, &config.storage) {
        (Some(file), _) => Authority::read(file),
        (None, Storage::Memory) => Authority::generate(),
        (None, Storage::Folder { path, synced }) => {
            create_private_folder(path)?;
            Authority::open(path, if *synced { Keep::Durably } else { Keep::UntilCrash })
        }
    }
}
