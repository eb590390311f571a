//! `/api` and `/apis`: which groups, versions and resources are served, in the plain and the aggregated form.

mod resources;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use crdplane_cluster::registry::{Endpoint, Registry, order};
use crdplane_object::{ApiError, Str, Value, api_version, compare_versions, json, value};
use http::header::{ACCEPT, CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use http::{HeaderValue, Method};
use parking_lot::Mutex;

use crate::aggregation::{Aggregator, Documents, Remote};
use crate::health;
use crate::http::media::{AGGREGATED_DISCOVERY, Content, Encoding, Media, SERIALIZERS, Wish};
use crate::http::reply::{self, Reply};
use crate::http::request::Request;

pub struct Discovery {
    pub registry: Arc<Registry>,
    pub aggregator: Arc<Aggregator>,
    /// Where the server listens.
    pub address: SocketAddr,
    /// The aggregated documents of `/api` and `/apis`, which every kubectl asks for.
    pub kept: [Mutex<Option<Arc<Aggregated>>>; 2],
}

pub struct Aggregated {
    body: Bytes,
    tag: String,
    /// What it was built from.
    edition: u64,
    remotes: Vec<(Arc<Remote>, Arc<Documents>)>,
}

struct Group {
    name: Str,
    /// The preferred one first.
    versions: Vec<Str>,
    endpoints: Vec<Arc<Endpoint>>,
    /// The versions that other servers provide.
    remotes: Vec<Arc<Remote>>,
}

impl Group {
    fn find(served: &Discovery, name: &str) -> Option<Self> {
        let (endpoints, mut remotes) = (served.registry.group(name), served.aggregator.remotes());
        remotes.retain(|remote| remote.group == name);
        let local = endpoints.iter().map(|endpoint| &endpoint.resource.version);
        let mut versions: Vec<_> = local.chain(remotes.iter().map(|remote| &remote.version)).cloned().collect();
        let priority = |version: &str| {
            let remote = remotes.iter().find(|remote| remote.version == version);
            remote.map_or_else(|| order::version_priority(name, version).into(), |remote| remote.version_priority)
        };
        versions
            .sort_by(|left, right| priority(right).cmp(&priority(left)).then_with(|| compare_versions(right, left)));
        versions.dedup();
        (!versions.is_empty()).then(|| Self { name: name.into(), versions, endpoints, remotes })
    }

    /// All but the core group: the aggregator's own, and then by priority.
    fn named(served: &Discovery) -> Vec<Self> {
        let mut names = BTreeSet::from_iter(served.registry.groups());
        names.extend(served.aggregator.remotes().iter().map(|remote| remote.group.clone()));
        let mut groups: Vec<_> =
            names.iter().filter(|name| !name.is_empty()).filter_map(|name| Self::find(served, name)).collect();
        groups.sort_by_cached_key(|group| (group.name != "apiregistration.k8s.io", Reverse(group.priority())));
        groups
    }

    fn priority(&self) -> Option<i64> {
        let local = self.endpoints.first().map(|_| order::group_priority(&self.name).into());
        self.remotes.iter().map(|remote| remote.group_priority).chain(local).max()
    }

    fn endpoints_of(&self, version: &str) -> impl Iterator<Item = &Endpoint> {
        self.endpoints.iter().map(Arc::as_ref).filter(move |endpoint| endpoint.resource.version == version)
    }

    fn plain(&self) -> Value {
        let entry = |version: &Str| value!({"groupVersion": api_version(&self.name, version), "version": version});
        let versions: Value = self.versions.iter().map(entry).collect();
        value!({"name": &self.name, "preferredVersion": &versions[0], "versions": versions})
    }

    fn aggregated(&self) -> Value {
        let entry = |version: &Str| {
            let resources = match self.remotes.iter().find(|remote| remote.version == version) {
                Some(remote) => remote.documents().resources.clone(),
                None => Some(self.endpoints_of(version).map(resources::aggregated).collect()),
            };
            let mut entry =
                value!({"version": version, "freshness": if resources.is_some() { "Current" } else { "Stale" }});
            entry.set_or_remove("resources", resources.filter(|resources| !resources.items().is_empty()));
            entry
        };
        let metadata = if self.name.is_empty() { value!({}) } else { value!({"name": &self.name}) };
        value!({"metadata": metadata, "versions": self.versions.iter().map(entry).collect::<Value>()})
    }

    fn resource_list(&self, version: &str) -> Option<Value> {
        let resources: Value = self.endpoints_of(version).flat_map(resources::plain).collect();
        resources.items().first()?;
        let mut list = value!({"kind": "APIResourceList", "groupVersion": api_version(&self.name, version), "resources": resources});
        list.set_or_remove("apiVersion", (!self.name.is_empty()).then_some("v1"));
        Some(list)
    }
}

impl Discovery {
    /// Built again only after a type or an aggregated API has changed.
    fn aggregated(
        &self,
        kept: &Mutex<Option<Arc<Aggregated>>>,
        groups: impl FnOnce() -> Vec<Group>,
    ) -> Arc<Aggregated> {
        let edition = self.registry.edition();
        let remotes: Vec<_> = self.aggregator.remotes().into_iter().map(|it| (it.clone(), it.documents())).collect();
        let places =
            |(remote, documents): &(Arc<Remote>, Arc<Documents>)| (Arc::as_ptr(remote), Arc::as_ptr(documents));
        let is_current = |it: &Arc<Aggregated>| {
            it.edition == edition && it.remotes.iter().map(places).eq(remotes.iter().map(places))
        };
        if let Some(current) = kept.lock().clone().filter(is_current) {
            return current;
        }
        let items: Value = groups().iter().map(Group::aggregated).collect();
        let list = value!({"apiVersion": "apidiscovery.k8s.io/v2", "kind": "APIGroupDiscoveryList", "metadata": {}, "items": items});
        let (body, mut hasher) = (Bytes::from(json::to_vec(&list).into_boxed_slice()), DefaultHasher::new());
        body.hash(&mut hasher);
        let built = Arc::new(Aggregated { body, tag: format!("\"{:016X}\"", hasher.finish()), edition, remotes });
        *kept.lock() = Some(built.clone());
        built
    }

    pub fn handle(&self, request: &Request<'_>, segments: &[&str]) -> Result<Reply, ApiError> {
        let (group, version) = match *segments {
            ["api"] if wants_aggregated(request) => {
                return Ok(self.aggregated(&self.kept[0], || Vec::from_iter(Group::find(self, ""))).reply(request));
            }
            ["apis"] if wants_aggregated(request) => {
                return Ok(self.aggregated(&self.kept[1], || Group::named(self)).reply(request));
            }
            ["api"] => {
                request.check_accepts(&[SERIALIZERS])?;
                let addresses = value!([{"clientCIDR": "0.0.0.0/0", "serverAddress": self.address.to_string()}]);
                return answer(
                    request,
                    &value!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": addresses}),
                );
            }
            ["apis"] => {
                let groups: Value = Group::named(self).iter().map(Group::plain).collect();
                return answer(request, &value!({"apiVersion": "v1", "kind": "APIGroupList", "groups": groups}));
            }
            ["api", version] => ("", Some(version)),
            ["apis", group] => (group, None),
            ["apis", group, version] => (group, Some(version)),
            [""] => return Ok(reply::encoded(200, &root(self), Media { pretty: true, ..Media::default() })),
            _ => return Ok(reply::page_not_found()),
        };
        let document = Group::find(self, group).and_then(|group| match version {
            Some(version) => group.resource_list(version),
            None => {
                let mut document = group.plain();
                document.set("apiVersion", "v1");
                document.set("kind", "APIGroup");
                Some(document)
            }
        });
        match (document, self.registry.is_builtin_group(group)) {
            (Some(_), true) if request.head.method != Method::GET => Err(reply::method_not_allowed()),
            (Some(document), true) if version.is_some() => {
                request.check_accepts(&[SERIALIZERS])?;
                answer(request, &document)
            }
            (Some(document), _) => answer(request, &document),
            (None, true) => Err(reply::no_such_resource()),
            (None, false) => Ok(reply::page_not_found()),
        }
    }
}

fn answer(request: &Request<'_>, document: &Value) -> Result<Reply, ApiError> {
    Ok(reply::encoded(200, document, request.media(Content::Builtin)?))
}

fn root(served: &Discovery) -> Value {
    let fixed = [
        "/.well-known/openid-configuration",
        "/api",
        "/api/v1",
        "/apis",
        "/apis/",
        "/metrics",
        "/openapi/v2",
        "/openapi/v3",
        "/openapi/v3/",
        "/openid/v1/jwks",
        "/version",
    ];
    let mut paths: Vec<_> =
        fixed.map(String::from).into_iter().chain(health::paths(served.registry.release())).collect();
    for group in Group::named(served) {
        paths.push(format!("/apis/{}", group.name));
        paths.extend(group.versions.iter().map(|version| format!("/apis/{}/{version}", group.name)));
    }
    paths.sort();
    value!({"paths": paths})
}

fn wants_aggregated(request: &Request<'_>) -> bool {
    let is_aggregated = |wish: &Wish<'_>| wish.target() == ["apidiscovery.k8s.io", "v2", "APIGroupDiscoveryList"];
    let wishes = Wish::ranked(request.header(ACCEPT));
    let mut possible = wishes.iter().filter(|wish| wish.encoding() == Some(Encoding::Json));
    possible.find(|wish| is_aggregated(wish) || wish.target() == [""; 3]).is_some_and(is_aggregated)
}

impl Aggregated {
    fn reply(&self, request: &Request<'_>) -> Reply {
        let mut reply = if request.header(IF_NONE_MATCH) == self.tag {
            reply::reply(304, AGGREGATED_DISCOVERY, "")
        } else {
            reply::reply(200, AGGREGATED_DISCOVERY, self.body.clone())
        };
        let headers = reply.headers_mut();
        headers.extend(HeaderValue::try_from(&self.tag).ok().map(|tag| (ETAG, tag)));
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("public"));
        headers.insert(VARY, HeaderValue::from_static("Accept"));
        reply
    }
}
