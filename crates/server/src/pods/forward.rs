//! `portforward`, over SPDY. A client that tries WebSocket first is refused, and falls back to it.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use crdplane_controllers::Runtime;
use crdplane_object::{ApiError, Value};
use foldhash::HashMap;
use hyper::upgrade::OnUpgrade;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::spdy::{self, Sender, Session, Stream};
use crate::http::reply::Reply;
use crate::http::request::Request;

pub fn answer(
    request: &Request<'_>,
    pod: &Value,
    runtime: Option<Arc<dyn Runtime>>,
    stopping: CancellationToken,
) -> Result<Reply, ApiError> {
    let runtime = runtime.filter(|runtime| pod["spec"]["containers"].items().iter().any(|it| runtime.runs(it)));
    let runtime = runtime
        .ok_or_else(|| ApiError::bad_request(format!("pod {} is only simulated, and has no ports", pod.name())))?;
    let (reply, upgrade) = spdy::accept(request, &["portforward.k8s.io"])?;
    let address = pod["status"]["podIP"].text().to_owned();
    tokio::spawn(stopping.run_until_cancelled_owned(serve(upgrade, move |port| runtime.reach(&address, port, true))));
    Ok(reply)
}

/// Each connection is two streams: one for errors, and then one for data.
async fn serve(upgrade: OnUpgrade, reach: impl Fn(u16) -> Option<SocketAddr>) -> io::Result<()> {
    let mut session = Session::new(upgrade.await.map_err(io::Error::other)?);
    let (mut error_streams, mut connections) = (HashMap::<String, Sender>::default(), JoinSet::new());
    while let Some(stream) = session.next_stream().await? {
        while connections.try_join_next().is_some() {}
        let id = stream.header("requestid").to_owned();
        if stream.header("streamtype") == "error" {
            error_streams.insert(id, stream.sender);
        } else if let Some(errors) = error_streams.remove(&id) {
            let (port, data) = (stream.header("port").to_owned(), stream.sender.clone());
            let target = port.parse().ok().and_then(&reach);
            connections.spawn(async move {
                let connection = match target {
                    Some(target) => TcpStream::connect(target).await,
                    None => Err(io::Error::other("the pod is not running")),
                };
                match connection {
                    Ok(connection) => drop(relay(stream, connection).await),
                    Err(error) => errors.send(format!("error forwarding port {port}: {error}").as_bytes()).await?,
                }
                data.finish().await.and(errors.finish().await)
            });
        }
    }
    Ok(())
}

/// Ends when the Pod has no more to say.
async fn relay(mut stream: Stream, mut connection: TcpStream) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let (mut from_pod, mut to_pod) = connection.split();
    let inwards = async {
        while let Some(data) = stream.incoming.recv().await {
            to_pod.write_all(&data).await?;
        }
        to_pod.shutdown().await?;
        std::future::pending().await
    };
    let outwards = async {
        let mut buffer = vec![0; 32 * 1024];
        while let length @ 1.. = from_pod.read(&mut buffer).await? {
            stream.sender.send(&buffer[..length]).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = inwards => ended,
        ended = outwards => ended,
    }
}
