//! What an extension server says of its group version, for discovery and OpenAPI.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytes::Bytes;
use crdplane_object::{Release, Str, Value, json, value};
use http::header::ETAG;
use http::{Method, StatusCode};

use super::Remote;
use crate::http::media::AGGREGATED_DISCOVERY;

/// All is absent while the server is unavailable.
#[derive(Default)]
pub struct Documents {
    /// As aggregated discovery lists them.
    pub resources: Option<Value>,
    /// Where the server has its OpenAPI v3 document, which is passed through.
    pub v3_url: Option<Str>,
    pub v2: Option<Swagger>,
}

/// The part of the server's OpenAPI v2 document that this group version needs.
#[derive(Clone)]
pub struct Swagger {
    pub json: Bytes,
    pub hash: u64,
    etag: String,
}

impl Documents {
    pub(super) async fn fetch(remote: &Remote, address: &str, resource_list: &Value) -> Self {
        let get = async |target: &str, accept: &str| {
            let reply = remote.backend.ask(address, Method::GET, target, &[("accept", accept)]).await.ok()?;
            json::parse(reply.body()).ok().filter(|_| reply.status() == StatusCode::OK)
        };
        let (groups, index, v2) = tokio::join!(
            get("/apis", AGGREGATED_DISCOVERY),
            get("/openapi/v3", "application/json"),
            swagger(remote, address)
        );
        let listed = groups.filter(|groups| groups.kind() == "APIGroupDiscoveryList").and_then(|groups| {
            let group = groups["items"].items().iter().find(|group| group.name() == remote.group)?;
            Some(
                group["versions"].items().iter().find(|listed| listed["version"] == *remote.version)?["resources"]
                    .clone(),
            )
        });
        let path = remote.path();
        let v3_url = index.and_then(|index| index["paths"][&path[1..]]["serverRelativeURL"].as_str().map(Str::from));
        Self {
            resources: well_formed(listed.unwrap_or_else(|| from_resource_list(resource_list))),
            // Clients follow this address with their credentials, so it may lead nowhere else.
            v3_url: v3_url.filter(|url| url.split('?').next() == Some(&format!("/openapi/v3{path}"))),
            v2,
        }
    }
}

/// One faulty entry would keep clients from reading the whole of discovery.
fn well_formed(resources: Value) -> Option<Value> {
    let mut version = value!({"resources": resources});
    let message = crdplane_facts::message(Release::NEWEST, "apidiscovery.k8s.io/v2", "APIVersionDiscovery")?;
    crdplane_facts::normalise(message, &mut version, &mut Vec::new()).ok()?;
    let mut resources = version.remove("resources").unwrap_or_default();
    let complete = |entry: &mut Value| {
        if entry["responseKind"].is_null() {
            entry.set("responseKind", value!({"group": "", "version": "", "kind": ""}));
        }
    };
    for resource in resources.make_list() {
        complete(resource);
        resource.get_mut("subresources").into_iter().flat_map(Value::items_mut).for_each(complete);
    }
    Some(resources)
}

/// For a server that has no aggregated discovery.
fn from_resource_list(list: &Value) -> Value {
    let mut resources = Vec::<Value>::new();
    for entry in list["resources"].items() {
        let (name, subresource) = entry["name"].text().split_once('/').unwrap_or((entry["name"].text(), ""));
        let kind = value!({"group": entry["group"].text(), "version": entry["version"].text(), "kind": entry.kind()});
        let known = resources.iter().rposition(|resource| resource["resource"] == name);
        let position = known.unwrap_or_else(|| {
            resources.push(value!({"resource": name, "scope": if entry["namespaced"].is_true() { "Namespaced" } else { "Cluster" }}));
            resources.len() - 1
        });
        let resource = &mut resources[position];
        if subresource.is_empty() {
            resource.set("responseKind", kind);
            resource.set("singularResource", entry["singularName"].text());
            ["verbs", "shortNames", "categories"]
                .into_iter()
                .for_each(|key| resource.set_or_remove(key, entry.get(key)));
        } else {
            let described = value!({"subresource": subresource, "responseKind": kind, "verbs": &entry["verbs"]});
            resource.entry("subresources").make_list().push(described);
        }
    }
    resources.into()
}

async fn swagger(remote: &Remote, address: &str) -> Option<Swagger> {
    let known = remote.documents().v2.clone();
    let mut headers = vec![("accept", "application/json")];
    headers.extend(
        known.iter().filter(|known| !known.etag.is_empty()).map(|known| ("if-none-match", known.etag.as_str())),
    );
    let reply = match remote.backend.ask(address, Method::GET, "/openapi/v2", &headers).await {
        Ok(reply) if reply.status() == StatusCode::OK => reply,
        Ok(reply) if reply.status() == StatusCode::NOT_FOUND => return None,
        _ => return known,
    };
    let json = json::to_vec(&own_part(json::parse(reply.body()).ok()?, &remote.path()));
    let mut hasher = DefaultHasher::new();
    json.hash(&mut hasher);
    let etag = reply.headers().get(ETAG).and_then(|etag| etag.to_str().ok()).unwrap_or_default().to_owned();
    Some(Swagger { json: json.into(), hash: hasher.finish(), etag })
}

/// The paths under `prefix`, with shared parameters written out, and the definitions.
fn own_part(mut document: Value, prefix: &str) -> Value {
    let mut paths = document.remove("paths").unwrap_or_default();
    paths
        .make_map()
        .retain(|path, _| path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')));
    let write_out = |owner: &mut Value| {
        for parameter in owner.get_mut("parameters").into_iter().flat_map(Value::items_mut) {
            if let Some(name) = parameter["$ref"].text().strip_prefix("#/parameters/") {
                *parameter = document["parameters"][name].clone();
            }
        }
    };
    for item in paths.make_map().values_mut() {
        write_out(item);
        item.make_map().values_mut().for_each(write_out);
    }
    value!({"paths": paths, "definitions": document.remove("definitions").unwrap_or_default()})
}

/// Adds a [`Swagger`]'s content to our document. A definition that is there already stays as it is.
pub fn merge_v2(document: &mut Value, part: &Value) {
    part["paths"].entries().for_each(|(path, item)| document.entry("paths").set(path, item));
    let definitions = document.entry("definitions");
    for (name, schema) in part["definitions"].entries() {
        if definitions.get(name).is_none() {
            definitions.set(name, schema);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_list_becomes_entries_with_their_subresources() {
        let list = value!({"resources": [
            {"name": "notes/status", "namespaced": true, "kind": "Note", "verbs": ["get"]},
            {"name": "notes", "singularName": "note", "namespaced": true, "kind": "Note", "verbs": ["list"], "shortNames": ["n"]},
            {"name": "nodes/load", "namespaced": false, "kind": "Load", "verbs": ["get"]},
        ]});
        let resources = well_formed(from_resource_list(&list)).unwrap();
        let kind = |kind: &str| value!({"group": "", "version": "", "kind": kind});
        let notes = value!({
            "resource": "notes",
            "singularResource": "note",
            "scope": "Namespaced",
            "responseKind": kind("Note"),
            "verbs": ["list"],
            "shortNames": ["n"],
            "subresources": [{"subresource": "status", "responseKind": kind("Note"), "verbs": ["get"]}],
        });
        assert_eq!(resources[0], notes);
        assert_eq!((&resources[1]["responseKind"], resources[1]["scope"].text()), (&kind(""), "Cluster"));
    }

    #[test]
    fn entries_of_the_wrong_type_stay_out_of_discovery() {
        assert_eq!(well_formed(value!([{"resource": "notes", "verbs": "get"}])), None);
    }

    #[test]
    fn a_server_describes_only_its_own_paths_and_redefines_nothing() {
        let item = value!({"get": {"parameters": [{"$ref": "#/parameters/p"}]}});
        let theirs = value!({
            "paths": {"/apis/g/v1/notes": &item, "/apis/g/v10/notes": &item, "/api/v1/pods": &item},
            "parameters": {"p": {"name": "pretty"}},
            "definitions": {"Note": {"type": "object"}, "Pod": {"type": "string"}},
        });
        let mut ours = value!({"paths": {}, "definitions": {"Pod": {"type": "object"}}});
        merge_v2(&mut ours, &own_part(theirs, "/apis/g/v1"));
        let expected = value!({
            "paths": {"/apis/g/v1/notes": {"get": {"parameters": [{"name": "pretty"}]}}},
            "definitions": {"Note": {"type": "object"}, "Pod": {"type": "object"}},
        });
        assert_eq!(ours, expected);
    }
}
