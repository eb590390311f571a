//! What the containers of one Pod share: a folder, namespaces, and the ways into and out of their network.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::Value;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::helper::{Holder, PodPlan};
use crate::volumes::Volumes;

const OPENING_TIME: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    Full,
    /// Namespaces, but the host's network.
    HostNetwork,
    None,
}

pub struct Sandbox {
    pub isolation: Isolation,
    pub volumes: Mutex<Volumes>,
    /// Cancelled when the Pod is gone.
    pub removed: CancellationToken,
    folder: TempDir,
    address: Ipv4Addr,
    hostname: String,
    server: SocketAddr,
    holder: OnceCell<Arc<Holder>>,
    /// The listeners on this machine's loopback that lead to the Pod's ports.
    doors: Mutex<HashMap<(u16, bool), SocketAddr>>,
}

impl Sandbox {
    pub fn new(pod: &Value, isolation: Isolation, server: SocketAddr) -> io::Result<Self> {
        let private = std::fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("crdplane-pod-").permissions(private).tempdir()?;
        Ok(Self {
            isolation,
            volumes: Volumes::new(folder.path().join("volumes")).into(),
            removed: CancellationToken::new(),
            folder,
            address: pod["status"]["podIP"].text().parse().map_err(io::Error::other)?,
            hostname: pod["spec"]["hostname"].as_str().unwrap_or(pod.name()).chars().take(63).collect(),
            server,
            holder: OnceCell::new(),
            doors: Mutex::default(),
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The process that holds the namespaces, which starts at the first call.
    pub async fn holder(&self) -> io::Result<&Arc<Holder>> {
        let start = async || {
            let plan = PodPlan {
                folder: self.folder().to_owned(),
                hostname: (self.isolation != Isolation::None).then(|| self.hostname.clone()),
                address: (self.isolation == Isolation::Full).then_some(self.address),
            };
            let holder = Arc::new(tokio::task::spawn_blocking(move || Holder::start(&plan)).await??);
            if self.isolation == Isolation::Full {
                let (socket, server) = (socket(&holder).await?, self.server);
                socket.bind((Ipv4Addr::LOCALHOST, server.port()).into())?;
                self.relay(socket.listen(1024)?, move || TcpStream::connect(server));
            }
            Ok(holder)
        };
        self.holder.get_or_try_init(start).await
    }

    pub async fn connect(&self, port: u16, on_loopback: bool) -> io::Result<TcpStream> {
        if self.isolation != Isolation::Full {
            return TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await;
        }
        let address = if on_loopback { Ipv4Addr::LOCALHOST } else { self.address };
        socket(self.holder().await?).await?.connect((address, port).into()).await
    }

    /// A Pod is reported ready sooner than in a cluster, so a port that it opens a moment later is waited for.
    async fn connect_patiently(&self, port: u16, on_loopback: bool) -> io::Result<TcpStream> {
        let start = Instant::now();
        loop {
            match self.connect(port, on_loopback).await {
                Err(_) if start.elapsed() < OPENING_TIME => sleep(RETRY_PAUSE).await,
                outcome => return outcome,
            }
        }
    }

    /// An address on this machine's loopback that leads to the port.
    pub fn door(self: &Arc<Self>, port: u16, on_loopback: bool) -> io::Result<SocketAddr> {
        if self.isolation != Isolation::Full {
            return Ok((Ipv4Addr::LOCALHOST, port).into());
        }
        let mut doors = self.doors.lock();
        if let Some(door) = doors.get(&(port, on_loopback)) {
            return Ok(*door);
        }
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let (door, sandbox) = (socket.local_addr()?, self.clone());
        self.relay(socket.listen(1024)?, move || {
            let sandbox = sandbox.clone();
            async move { sandbox.connect_patiently(port, on_loopback).await }
        });
        doors.insert((port, on_loopback), door);
        Ok(door)
    }

    /// Joins each connection that `listener` accepts to a new one, for as long as the Pod is there.
    fn relay<F>(&self, listener: TcpListener, connect: impl Fn() -> F + Send + 'static)
    where
        F: Future<Output = io::Result<TcpStream>> + Send + 'static,
    {
        let removed = self.removed.clone();
        tokio::spawn(self.removed.clone().run_until_cancelled_owned(async move {
            loop {
                let Ok((mut near, _)) = listener.accept().await else {
                    // Out of descriptors, for now.
                    sleep(RETRY_PAUSE).await;
                    continue;
                };
                let far = connect();
                tokio::spawn(removed.clone().run_until_cancelled_owned(async move {
                    let mut far = far.await?;
                    near.set_nodelay(true).and(far.set_nodelay(true))?;
                    tokio::io::copy_bidirectional(&mut near, &mut far).await
                }));
            }
        }));
    }
}

/// A socket in the Pod's network.
async fn socket(holder: &Arc<Holder>) -> io::Result<TcpSocket> {
    let holder = holder.clone();
    let socket = std::net::TcpStream::from(tokio::task::spawn_blocking(move || holder.socket()).await??);
    socket.set_nonblocking(true)?;
    Ok(TcpSocket::from_std_stream(socket))
}
