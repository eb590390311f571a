//! A request as handlers see it.

use std::net::SocketAddr;

use bytes::Bytes;
use crdplane_cluster::{MAX_REQUEST_BYTES, Notes};
use crdplane_object::ApiError;
use http::header::{ACCEPT, AsHeaderName, USER_AGENT};
use http::request::Parts;
use http_body::Body;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;

use super::media::{Content, Media, check_produced};
use super::query::Query;
use super::tls::ClientCertificate;

/// The other end of a connection.
pub struct Peer {
    pub address: SocketAddr,
    pub certificate: ClientCertificate,
}

/// Everything but the body, which is read only after authorization.
pub struct Request<'a> {
    pub peer: &'a Peer,
    pub head: &'a Parts,
    /// With percent escapes decoded.
    pub path: &'a str,
    pub query: Query<'a>,
    pub notes: Notes,
}

impl Request<'_> {
    /// Empty if the header is absent or not text.
    pub fn header(&self, name: impl AsHeaderName) -> &str {
        self.head.headers.get(name).and_then(|value| std::str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
    }

    /// See [`check_produced`].
    pub fn check_accepts(&self, produced: &[&str]) -> Result<(), ApiError> {
        check_produced(self.header(ACCEPT), produced)
    }

    pub fn media(&self, content: Content) -> Result<Media, ApiError> {
        let mut media = Media::negotiate(self.header(ACCEPT), content)?;
        media.pretty |= match self.query.get("pretty").filter(|pretty| !pretty.is_empty()) {
            Some(pretty) => matches!(pretty, "1" | "t" | "T" | "true" | "True" | "TRUE"),
            // A person reads what these fetch.
            None => ["curl", "Wget", "Mozilla"].iter().any(|agent| self.header(USER_AGENT).starts_with(agent)),
        };
        Ok(media)
    }
}

/// A body that may not have been read yet.
pub struct RequestBody {
    /// `None` once it is passed on as a stream.
    pub incoming: Option<Incoming>,
    /// For the journal.
    pub read: Option<Bytes>,
}

impl RequestBody {
    pub async fn read(&mut self) -> Result<Bytes, ApiError> {
        let too_large = || ApiError::too_large(format_args!("limit is {MAX_REQUEST_BYTES}"));
        let Some(body) = &mut self.incoming else { return Ok(Bytes::new()) };
        if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
            return Err(too_large());
        }
        match Limited::new(body, MAX_REQUEST_BYTES).collect().await {
            Ok(collected) => Ok(self.read.insert(collected.to_bytes()).clone()),
            Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
            Err(error) => Err(ApiError::bad_request(format_args!("cannot read the request's body: {error}"))),
        }
    }

    /// Reads and drops the rest in the background. A client that is still sending when the connection closes
    /// sees a broken pipe and never the reply that says what was wrong.
    pub fn discard(self) {
        const PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);
        if let Some(mut body) = self.incoming.filter(|body| !body.is_end_stream()) {
            tokio::spawn(tokio::time::timeout(PATIENCE, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
    }
}
