//! Accepts connections, serves HTTP/1.1 and HTTP/2 on them, and closes those that are idle.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use parking_lot::{Mutex, RwLock};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::reply::Reply;
use super::request::Peer;
use super::stall::{Outgoing, StreamRunner, unless_stalled};
use super::tls::Tls;
use crate::config::Limits;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// For the clients that all come back after a restart.
const BACKLOG: u32 = 4096;
/// How long the listener pauses when it cannot take a connection.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// How long a connection that is told to go may take over it, once it has no request.
const FAREWELL: Duration = Duration::from_secs(1);
/// The longest head of a request, and about the most of a reply that waits in memory for a slow client.
const BUFFER_BYTES: u32 = 256 * 1024;
const MAX_HEADERS: usize = 1000;

/// What answers requests.
pub trait Handler: Send + Sync + 'static {
    fn answer(&self, peer: &Peer, request: http::Request<Incoming>) -> impl Future<Output = Reply> + Send;
}

/// The stages of a shutdown.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Cancelled when it begins: watches and background work end.
    pub stopping: CancellationToken,
    /// Cancelled when it stops waiting for requests in flight.
    pub stopped: CancellationToken,
    pub connections: TaskTracker,
}

pub struct Site<H> {
    pub handler: H,
    /// Replaced when its files change. Open connections keep what they began with.
    pub tls: Arc<RwLock<Arc<Tls>>>,
    pub limits: Limits,
    pub shutdown: Shutdown,
}

struct Connection {
    peer: Peer,
    activity: Mutex<Activity>,
}

struct Activity {
    requests: usize,
    /// When the connection was last left without one.
    idle_since: Option<Instant>,
}

/// A request, from its head to the end of its reply.
struct Exchange(Arc<Connection>);

impl Exchange {
    fn begin(connection: &Arc<Connection>) -> Self {
        connection.activity.lock().requests += 1;
        Self(connection.clone())
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut activity = self.0.activity.lock();
        activity.requests -= 1;
        if activity.requests == 0 {
            activity.idle_since = Some(Instant::now());
        }
    }
}

impl Connection {
    /// Completes after `first` if no request has ever come, and else once there has been none for `later`.
    async fn idle(&self, first: Duration, later: Duration) {
        let mut left = first.min(later);
        let began = Instant::now();
        while !left.is_zero() {
            sleep(left).await;
            left = match *self.activity.lock() {
                Activity { requests: 1.., .. } => later,
                Activity { idle_since: Some(since), .. } => later.saturating_sub(since.elapsed()),
                Activity { idle_since: None, .. } => first.saturating_sub(began.elapsed()),
            };
        }
    }
}

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn accept(site: Site<impl Handler>, listener: TcpListener) {
    let site = Arc::new(site);
    let Shutdown { stopped, connections, .. } = &site.shutdown;
    let mut was_full = false;
    loop {
        let accepted = match make_room(connections.len() as u64) {
            Ok(()) => listener.accept().await,
            Err(error) => Err(error),
        };
        let is_full = accepted.is_err();
        match accepted {
            Ok((stream, address)) => {
                connections.spawn(stopped.child_token().run_until_cancelled_owned(serve(
                    site.clone(),
                    stream,
                    address,
                )));
            }
            Err(error) => {
                if !was_full {
                    tracing::warn!(%error, "cannot accept connections for now");
                }
                sleep(ACCEPT_PAUSE).await;
            }
        }
        was_full = is_full;
    }
}

/// Connections leave an eighth of the file descriptors to the store and to webhooks. The limit on those is raised only
/// when it is reached, since the command that `run` starts inherits it.
fn make_room(connections: u64) -> io::Result<()> {
    let Rlimit { current: Some(current), maximum } = getrlimit(Resource::Nofile) else { return Ok(()) };
    if connections < current - current / 8 {
        return Ok(());
    }
    if maximum == Some(current) {
        return Err(io::Error::other(format!("{connections} are open, and the limit on open files is {current}")));
    }
    let raised = current.saturating_mul(2).min(maximum.unwrap_or(u64::MAX));
    Ok(setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum })?)
}

async fn serve(site: Arc<Site<impl Handler>>, stream: TcpStream, address: SocketAddr) {
    let (tls, limits) = (site.tls.read().clone(), site.limits);
    let handshake = async {
        stream.set_nodelay(true)?;
        timeout(HANDSHAKE_TIMEOUT.min(limits.slow_client_time), tls.accept(stream, address.ip())).await?
    };
    let stream = match Box::pin(handshake).await {
        Ok(stream) => stream,
        Err(error) => return tracing::debug!(%address, %error, "TLS handshake failed"),
    };
    let certificate = tls.identify(stream.get_ref().1.peer_certificates().unwrap_or_default());
    // A token of its own, so that waking this connection takes no lock that the others share.
    let stopping = site.shutdown.stopping.child_token();
    let activity = Mutex::new(Activity { requests: 0, idle_since: None });
    let connection = Arc::new(Connection { peer: Peer { address, certificate }, activity });
    let shared = connection.clone();
    let service = service_fn(move |request| {
        let (site, exchange) = (site.clone(), Exchange::begin(&shared));
        Box::pin(async move {
            let reply = site.handler.answer(&exchange.0.peer, request).await;
            Ok::<_, Infallible>(reply.map(|body| Outgoing::new(body, exchange)))
        })
    });

    let mut builder = auto::Builder::new(StreamRunner { patience: limits.slow_client_time });
    builder.http1().max_buf_size(BUFFER_BYTES as usize).max_headers(MAX_HEADERS);
    let mut http2 = builder.http2();
    http2.timer(TokioTimer::new()).max_concurrent_streams(limits.streams);
    http2.max_header_list_size(BUFFER_BYTES).max_send_buf_size(BUFFER_BYTES as usize);
    let mut http = pin!(builder.serve_connection_with_upgrades(TokioIo::new(stream), service));
    let conversation = pin!(async {
        tokio::select! {
            biased;
            ended = http.as_mut() => return ended,
            () = stopping.cancelled() => {}
            () = connection.idle(limits.slow_client_time, limits.idle_time) => {}
        }
        http.as_mut().graceful_shutdown();
        tokio::select! {
            ended = http => ended,
            () = connection.idle(FAREWELL, FAREWELL) => Ok(()),
        }
    });
    match unless_stalled(conversation, limits.slow_client_time).await {
        Some(Ok(())) => {}
        Some(Err(error)) => tracing::debug!(%address, %error, "connection failed"),
        None => tracing::debug!(%address, "closed a connection whose client had stopped reading"),
    }
}
