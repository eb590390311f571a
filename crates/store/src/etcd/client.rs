//! Calls to etcd. All go to one member until it fails, then to the next.

use std::error::Error as _;
use std::path::Path;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use prost::Message;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::MetadataValue;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use super::member::Member;
use super::wire::{DeleteReply, Range, RangeReply, Txn, TxnReply};
use crate::{CommitError, Error, EtcdConfig};

/// How long a request waits for etcd: time enough for it to elect a leader.
pub const PATIENCE: Duration = Duration::from_secs(4);
/// How long a member may be silent before the next is tried.
pub const SILENCE: Duration = Duration::from_secs(1);
pub const RETRY_PAUSE: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    code: Code,
    message: String,
    /// The two sides do not accept each other's certificates.
    is_of_tls: bool,
}

impl Fault {
    /// Whether another member may do better.
    fn is_the_members(&self) -> bool {
        !matches!(self.code, Code::InvalidArgument | Code::OutOfRange | Code::ResourceExhausted | Code::NotFound)
    }

    /// Whether an etcd that is still starting would fail so.
    pub fn may_pass(&self) -> bool {
        self.is_the_members() && !self.is_of_tls && !matches!(self.code, Code::PermissionDenied | Code::Unauthenticated)
    }

    /// The revision has been compacted, or is still to come.
    pub fn is_out_of_range(&self) -> bool {
        self.code == Code::OutOfRange
    }

    pub fn is_compacted(&self) -> bool {
        self.is_out_of_range() && self.message.contains("compacted")
    }

    pub fn is_no_space(&self) -> bool {
        self.message.contains("database space exceeded")
    }
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        let cause = std::iter::successors(status.source(), |&error| error.source()).last();
        let message = cause.map_or_else(|| status.message().into(), ToString::to_string);
        let is_of_tls = ["invalid peer certificate", "received fatal alert", "corrupt message"]
            .iter()
            .any(|text| message.contains(text));
        Self { code: status.code(), message, is_of_tls }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Unavailable(fault.message)
    }
}

impl From<Fault> for CommitError {
    fn from(fault: Fault) -> Self {
        // The first is etcd's own limit, the second that of its gRPC server.
        let too_large = ["request is too large", "larger than max"].iter().any(|text| fault.message.contains(text));
        if too_large { Self::TooLarge } else { Self::Store(fault.into()) }
    }
}

pub struct Client {
    members: Vec<Member>,
    /// How often a member has been given up; it selects the current one.
    pub turn: watch::Sender<usize>,
}

impl Client {
    /// Connects on first use.
    pub fn new(config: &EtcdConfig) -> Result<Self, Error> {
        let read = |path: &Path| std::fs::read(path).map_err(|error| unavailable(path.display(), &error));
        let mut tls = ClientTlsConfig::new();
        if let Some(path) = &config.ca_file {
            tls = tls.ca_certificate(Certificate::from_pem(read(path)?));
        }
        if let Some((certificate, key)) = &config.identity_files {
            tls = tls.identity(Identity::from_pem(read(certificate)?, read(key)?));
        }
        let has_tls_files = config.ca_file.is_some() || config.identity_files.is_some();
        let member = |url: &String| {
            let endpoint = Endpoint::from_shared(url.clone()).map_err(|error| unavailable(url, &error))?;
            let refuse = |reason| Err(Error::Unavailable(format!("{url}: {reason}")));
            let endpoint = match endpoint.uri().scheme_str() {
                Some("https") if config.ca_file.is_none() => return refuse("https needs etcd's CA file"),
                Some("https") => endpoint.tls_config(tls.clone()).map_err(|error| unavailable(url, &error))?,
                Some("http") if has_tls_files => return refuse("certificates were given, but the URL is not https"),
                Some("http") => endpoint,
                _ => return refuse("the URL must begin with http:// or https://"),
            };
            // The pings end a dead connection. etcd hangs up on those that come more often than every five seconds.
            let endpoint = endpoint.connect_timeout(PATIENCE).http2_keep_alive_interval(Duration::from_secs(10));
            Ok(Member::new(endpoint.keep_alive_timeout(Duration::from_secs(10)).connect_lazy()))
        };
        let members: Vec<_> = config.servers.iter().map(member).collect::<Result<_, _>>()?;
        if members.is_empty() {
            return Err(Error::Unavailable("no etcd server is named".into()));
        }
        Ok(Self { members, turn: watch::Sender::new(0) })
    }

    pub fn member(&self, turn: usize) -> &Member {
        &self.members[turn % self.members.len()]
    }

    pub fn is_same_member(&self, turn: usize, other: usize) -> bool {
        turn % self.members.len() == other % self.members.len()
    }

    /// Moves on to the next member, unless somebody has done so since `turn`.
    pub fn give_up(&self, turn: usize) {
        self.turn.send_if_modified(|current| {
            let same = *current == turn;
            *current += usize::from(same);
            same
        });
    }

    async fn attempt<T>(
        &self,
        limit: Duration,
        call: impl AsyncFnOnce(Grpc<Member>) -> Result<T, Status>,
    ) -> Result<T, Fault> {
        let turn = *self.turn.borrow();
        let mut grpc = Grpc::new(self.member(turn).clone()).max_decoding_message_size(usize::MAX);
        let answer = self.member(turn).unless_silent(limit, async {
            grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
            call(grpc).await
        });
        let answer = answer.await.unwrap_or_else(|| Err(Status::deadline_exceeded("etcd did not answer in time")));
        answer.map_err(Fault::from).inspect_err(|fault| {
            if fault.is_the_members() {
                self.give_up(turn);
            }
        })
    }

    /// One attempt.
    pub async fn call<Reply: Message + Default + 'static>(
        &self,
        method: &'static str,
        message: impl Message + 'static,
        limit: Duration,
    ) -> Result<Reply, Fault> {
        let path = PathAndQuery::from_static(method);
        let call = async move |mut grpc: Grpc<Member>| grpc.unary(request(message), path, ProstCodec::default()).await;
        Ok(self.attempt(limit, call).await?.into_inner())
    }

    /// Sends one message on a stream that stays open, and returns the first reply with the stream of the others.
    pub async fn open<Reply: Message + Default + 'static>(
        &self,
        method: &'static str,
        message: impl Message + 'static,
    ) -> Result<(Reply, Streaming<Reply>), Fault> {
        let messages = stream::iter([message]).chain(stream::pending()).boxed();
        let path = PathAndQuery::from_static(method);
        let call = async move |mut grpc: Grpc<Member>| {
            let mut replies = grpc.streaming(request(messages), path, ProstCodec::default()).await?.into_inner();
            let first = replies.message().await?.ok_or_else(|| Status::unavailable("etcd closed the stream"))?;
            Ok((first, replies))
        };
        self.attempt(SILENCE, call).await
    }

    /// A linearizable read. It tries one member after another, the first for `limit` and later ones for longer.
    pub async fn range(&self, range: Range, mut limit: Duration) -> Result<RangeReply, Fault> {
        let deadline = Instant::now() + PATIENCE.max(2 * limit);
        loop {
            let fault = match self.call("/etcdserverpb.KV/Range", range.clone(), limit).await {
                Err(fault) if fault.is_the_members() => fault,
                answer => return answer,
            };
            sleep(RETRY_PAUSE).await;
            let left = deadline.saturating_duration_since(Instant::now());
            if left < SILENCE / 2 {
                return Err(fault);
            }
            limit = left.min(2 * limit);
        }
    }

    /// Returns its revision if the comparisons held. It is never repeated, since a failed one may yet commit.
    pub async fn txn(&self, txn: Txn) -> Result<Option<i64>, Fault> {
        let reply: TxnReply = self.call("/etcdserverpb.KV/Txn", txn, PATIENCE).await?;
        Ok(reply.succeeded.then_some(reply.header.revision))
    }

    /// Returns its revision if there was something to delete.
    pub async fn delete(&self, range: Range) -> Result<Option<i64>, Fault> {
        let reply: DeleteReply = self.call("/etcdserverpb.KV/DeleteRange", range, PATIENCE).await?;
        Ok((reply.deleted > 0).then_some(reply.header.revision))
    }
}

/// Asks a member that has no leader to refuse at once.
fn request<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("hasleader", MetadataValue::from_static("true"));
    request
}

fn unavailable(subject: impl std::fmt::Display, error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    Error::Unavailable(format!("{subject}: {cause}"))
}
