//! How discovery describes one resource.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_cluster::registry::Endpoint;
use crdplane_object::{Str, Value, split_api_version, value};
use crdplane_resource::{Resource, Verb};
use ring::digest::{SHA256, digest};

const TERMINATING_VERBS: &[Verb] = &[Verb::Delete, Verb::DeleteCollection, Verb::Get, Verb::List, Verb::Watch];

struct Entry<'a> {
    name: &'a str,
    kind: &'a str,
    /// Empty when it is the parent's.
    api_version: &'a str,
    verbs: &'a [Verb],
}

fn subresources(resource: &Resource) -> Vec<Entry<'_>> {
    let standard = |name, kind, api_version| Entry { name, kind, api_version, verbs: Verb::SUBRESOURCE };
    let status = resource.has_status.then(|| standard("status", &resource.kind, ""));
    let scale = resource.scale.as_ref().map(|_| standard("scale", "Scale", "autoscaling/v1"));
    let others = resource.subresources.iter().map(|s| Entry {
        name: s.name,
        kind: s.kind,
        api_version: s.api_version,
        verbs: s.verbs,
    });
    let mut entries: Vec<_> = status.into_iter().chain(scale).chain(others).collect();
    if !resource.custom {
        entries.sort_by_key(|entry| entry.name);
    }
    entries
}

fn verb_names(verbs: &[Verb]) -> Value {
    verbs.iter().map(|verb| verb.as_str()).collect()
}

/// What both forms say of the resource itself.
fn common(endpoint: &Endpoint) -> Value {
    let resource = &endpoint.resource;
    let mut entry =
        value!({"verbs": verb_names(if endpoint.is_terminating() { TERMINATING_VERBS } else { resource.verbs })});
    let listed = |names: &[Str]| (!names.is_empty()).then(|| names.iter().collect::<Value>());
    entry.set_or_remove("shortNames", listed(&resource.short_names));
    entry.set_or_remove("categories", listed(&resource.categories));
    entry
}

/// The resource and its subresources, as entries of an APIResourceList.
pub fn plain(endpoint: &Endpoint) -> Vec<Value> {
    let resource = &endpoint.resource;
    let mut main = common(endpoint);
    main.set("name", &resource.plural);
    main.set("singularName", &resource.singular);
    main.set("namespaced", resource.namespaced);
    main.set("kind", &resource.kind);
    if resource.verbs.contains(&Verb::Watch) {
        let (group, version) = split_api_version(&resource.storage_api_version);
        let hash = digest(&SHA256, format!("{group}/{version}/{}", resource.kind).as_bytes());
        main.set("storageVersionHash", STANDARD.encode(&hash.as_ref()[..8]));
    }
    let describe = |entry: Entry<'_>| {
        let mut described = value!({
            "name": format!("{}/{}", resource.plural, entry.name),
            "singularName": "",
            "namespaced": resource.namespaced,
            "kind": entry.kind,
            "verbs": verb_names(entry.verbs),
        });
        let (group, version) = split_api_version(entry.api_version);
        described.set_or_remove("group", Some(group).filter(|group| !group.is_empty()));
        described.set_or_remove("version", Some(version).filter(|version| !version.is_empty()));
        described
    };
    std::iter::once(main).chain(subresources(resource).into_iter().map(describe)).collect()
}

pub fn aggregated(endpoint: &Endpoint) -> Value {
    let resource = &endpoint.resource;
    // Built-in kinds name their group and version only where those are not the list's.
    let own = if resource.custom { &resource.api_version } else { "" };
    let response_kind = |api_version: &str, kind: &str| {
        let (group, version) = split_api_version(if api_version.is_empty() { own } else { api_version });
        value!({"group": group, "version": version, "kind": kind})
    };
    let mut main = common(endpoint);
    main.set("resource", &resource.plural);
    main.set("singularResource", &resource.singular);
    main.set("scope", if resource.namespaced { "Namespaced" } else { "Cluster" });
    main.set("responseKind", response_kind("", &resource.kind));
    for entry in subresources(resource) {
        main.entry("subresources").make_list().push(value!({
            "subresource": entry.name,
            "responseKind": response_kind(entry.api_version, entry.kind),
            "verbs": verb_names(entry.verbs),
        }));
    }
    main
}
