//! `/openapi/v2` and `/openapi/v3`. A document is built when it is first asked for, and kept until its types change.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bytes::Bytes;
use crdplane_cluster::registry::{Endpoint, Registry};
use crdplane_object::{ApiError, Map, Release, json, value};
use crdplane_openapi::{Dialect, Document, to_protobuf};
use http::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH, LOCATION, VARY};
use http::{HeaderName, HeaderValue};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::aggregation::{Aggregator, Remote, Swagger, merge_v2};
use crate::http::media::{Encoding, Wish};
use crate::http::reply::{self, JSON, Reply};
use crate::http::request::Request;

const PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
/// What clients ask for, although it is no valid media type.
const PROTOBUF_AS_ASKED: &str = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Format {
    V2Json,
    V2Protobuf,
    V3Json,
}

/// The endpoints that one document describes.
#[derive(Default)]
struct Subject {
    endpoints: Vec<Arc<Endpoint>>,
    /// What aggregated APIs add to the v2 document.
    parts: Vec<Swagger>,
}

impl Subject {
    fn everything(registry: &Registry, aggregator: &Aggregator) -> Self {
        let mut groups = registry.groups();
        groups.sort();
        let parts = aggregator.remotes().iter().filter_map(|remote| remote.documents().v2.clone()).collect();
        Self { endpoints: groups.iter().flat_map(|group| registry.group(group)).collect(), parts }
    }

    /// By the path of their v3 documents, such as `apis/apps/v1`.
    fn by_group_version(self) -> BTreeMap<String, Self> {
        let mut subjects = BTreeMap::<String, Self>::new();
        for endpoint in self.endpoints {
            let root = if endpoint.resource.group.is_empty() { "api" } else { "apis" };
            subjects.entry(format!("{root}/{}", endpoint.resource.api_version)).or_default().endpoints.push(endpoint);
        }
        subjects
    }

    fn release(&self) -> Release {
        self.endpoints.first().map(|endpoint| endpoint.resource.release).unwrap_or_default()
    }

    /// Names a document by what goes into it, so that neither the index nor a revalidation builds one.
    fn tag(&self, format: Format) -> String {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), self.release(), format).hash(&mut hasher);
        for Endpoint { resource, custom, .. } in self.endpoints.iter().map(Arc::as_ref) {
            let spec = custom.as_ref().map(|custom| (&custom.definition.uid, custom.definition.generation));
            (&resource.api_version, &resource.plural, &resource.kind, &resource.list_kind, spec).hash(&mut hasher);
        }
        self.parts.iter().for_each(|part| part.hash.hash(&mut hasher));
        format!("{:016X}", hasher.finish())
    }

    fn build(&self, format: Format) -> Result<Bytes, ApiError> {
        let mut document =
            Document::new(if format == Format::V3Json { Dialect::V3 } else { Dialect::V2 }, self.release());
        for endpoint in &self.endpoints {
            let definition = endpoint.custom.as_ref().map(|custom| json::parse(&custom.definition.stored));
            document.add(&endpoint.resource, definition.transpose().map_err(ApiError::internal)?.as_ref());
        }
        let encode = if format == Format::V2Protobuf { to_protobuf } else { json::to_vec };
        let mut document = document.finish();
        for part in &self.parts {
            merge_v2(&mut document, &json::parse(&part.json).map_err(ApiError::internal)?);
        }
        Ok(encode(&document).into_boxed_slice().into())
    }
}

pub struct OpenApi {
    registry: Arc<Registry>,
    aggregator: Arc<Aggregator>,
    /// The latest form of each document that was asked for, by its group version, which is empty for v2.
    documents: Mutex<BTreeMap<(String, Format), Kept>>,
}

#[derive(Default)]
struct Kept {
    tag: String,
    content: Arc<OnceCell<Bytes>>,
}

impl OpenApi {
    pub fn new(registry: Arc<Registry>, aggregator: Arc<Aggregator>) -> Self {
        Self { registry, aggregator, documents: Mutex::default() }
    }

    async fn get(&self, path: &str, subject: Subject, format: Format, tag: &str) -> Result<Bytes, ApiError> {
        let cell = {
            let (mut documents, slot) = (self.documents.lock(), (path.to_owned(), format));
            // Seldom enough that a document's cost does not grow with the number of the others.
            if !documents.contains_key(&slot) && documents.len().is_power_of_two() {
                documents.retain(|(path, _), _| path.is_empty() || self.group_version(path).is_some());
            }
            let kept = documents.entry(slot).or_default();
            if kept.tag != tag {
                *kept = Kept { tag: tag.to_owned(), content: Arc::default() };
            }
            kept.content.clone()
        };
        let build =
            async || tokio::task::spawn_blocking(move || subject.build(format)).await.map_err(ApiError::internal)?;
        cell.get_or_try_init(build).await.cloned()
    }

    fn group_version(&self, path: &str) -> Option<Subject> {
        let group = path.strip_prefix("apis/").and_then(|rest| rest.split('/').next()).unwrap_or_default();
        Subject { endpoints: self.registry.group(group), parts: Vec::new() }.by_group_version().remove(path)
    }

    fn index(&self, request: &Request<'_>) -> Reply {
        let (everything, remotes) = (Subject::everything(&self.registry, &self.aggregator), self.aggregator.remotes());
        let located = |remote: &Arc<Remote>| {
            Some((format!("apis/{}/{}", remote.group, remote.version), remote.documents().v3_url.clone()?))
        };
        let elsewhere: Vec<_> = remotes.iter().filter_map(located).collect();
        let mut hasher = DefaultHasher::new();
        (everything.tag(Format::V3Json), &elsewhere).hash(&mut hasher);
        let tag = format!("{:016X}", hasher.finish());
        if is_known(request, &tag) {
            return tagged(reply::reply(304, JSON, ""), &tag);
        }
        let entry = |(path, subject): (String, Subject)| {
            let location = value!({"serverRelativeURL": url(&path, &subject.tag(Format::V3Json))});
            (path, location)
        };
        let mut paths: Map = everything.by_group_version().into_iter().map(entry).collect();
        self.documents.lock().retain(|(path, _), _| path.is_empty() || paths.contains_key(path));
        for (path, url) in elsewhere {
            paths.insert(path, value!({"serverRelativeURL": url}));
        }
        tagged(reply::reply(200, JSON, json::to_vec(&value!({"paths": paths}))), &tag)
    }

    /// `segments` are those after `/openapi`.
    pub async fn handle(&self, request: &Request<'_>, segments: &[&str]) -> Result<Reply, ApiError> {
        if let ["v3", "apis", group, version] = segments
            && let Some(remote) = self.aggregator.find(group, version)
        {
            return Box::pin(pass_through(request, &remote)).await;
        }
        let (path, subject, format) = match segments {
            ["v2"] => (None, Subject::everything(&self.registry, &self.aggregator), negotiate(request, Format::V2Json)),
            ["v3"] => return Ok(self.index(request)),
            ["v3", group_version @ ..] => {
                let path = group_version.join("/");
                let Some(subject) = self.group_version(&path) else { return Ok(reply::text(404, "")) };
                (Some(path), subject, negotiate(request, Format::V3Json))
            }
            _ => return Ok(reply::page_not_found()),
        };
        let Some(format) = format else { return Ok(reply::text(406, "")) };
        let (tag, asked) = (subject.tag(format), request.query.text("hash"));
        let pinned = path.as_ref().filter(|_| !asked.is_empty());
        if let Some(path) = pinned.filter(|_| asked != tag) {
            return Ok(with_header(reply::text(301, ""), LOCATION, &url(path, &tag)));
        }
        let content_type = if format == Format::V2Protobuf { PROTOBUF } else { JSON };
        let reply = match is_known(request, &tag) {
            true => reply::reply(304, content_type, ""),
            false => reply::reply(
                200,
                content_type,
                self.get(path.as_deref().unwrap_or_default(), subject, format, &tag).await?,
            ),
        };
        let reply = with_header(tagged(reply, &tag), VARY, "Accept");
        Ok(if pinned.is_some() {
            with_header(reply, CACHE_CONTROL, "public, immutable, max-age=31536000")
        } else {
            reply
        })
    }
}

async fn pass_through(request: &Request<'_>, remote: &Remote) -> Result<Reply, ApiError> {
    if remote.documents().v3_url.is_none() {
        return Ok(reply::text(404, ""));
    }
    let (head, body) = remote.v3_document(request.header(ACCEPT), request.header(IF_NONE_MATCH)).await?.into_parts();
    let mut reply = reply::reply(head.status.as_u16(), JSON, body);
    let kept =
        [CONTENT_TYPE, ETAG, VARY].into_iter().filter_map(|name| Some((name.clone(), head.headers.get(name)?.clone())));
    kept.for_each(|(name, value)| drop(reply.headers_mut().insert(name, value)));
    Ok(reply)
}

/// `json` is the format of the document's JSON form. Only v2 has another.
fn negotiate(request: &Request<'_>, json: Format) -> Option<Format> {
    Wish::ranked(request.header(ACCEPT)).iter().find_map(|wish| match wish.essence() {
        PROTOBUF | PROTOBUF_AS_ASKED if json == Format::V2Json => Some(Format::V2Protobuf),
        essence => (essence.is_empty() || wish.encoding() == Some(Encoding::Json)).then_some(json),
    })
}

fn url(path: &str, tag: &str) -> String {
    format!("/openapi/v3/{path}?hash={tag}")
}

fn is_known(request: &Request<'_>, tag: &str) -> bool {
    request.header(IF_NONE_MATCH).split('"').any(|known| known == tag)
}

fn tagged(reply: Reply, tag: &str) -> Reply {
    with_header(reply, ETAG, &format!("\"{tag}\""))
}

fn with_header(mut reply: Reply, name: HeaderName, value: &str) -> Reply {
    reply.headers_mut().extend(HeaderValue::try_from(value).ok().map(|value| (name, value)));
    reply
}
