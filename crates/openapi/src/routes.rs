//! The paths of a resource and the operations on each, in neither dialect.

use crdplane_resource::{Resource, Verb};

use crate::builtin::META;

/// The type of a request or a reply.
#[derive(Clone, Copy)]
pub enum Body<'r> {
    Custom(&'r str),
    Builtin { api_version: &'r str, kind: &'r str },
}

impl Body<'_> {
    pub const fn meta(kind: &'static str) -> Self {
        Self::Builtin { api_version: META, kind }
    }
}

pub struct Route<'r> {
    pub path: String,
    pub all_namespaces: bool,
    pub subresource: &'r str,
    /// What is read and written here; for a collection, one of its items.
    pub object: Body<'r>,
    pub verbs: Vec<Verb>,
}

impl<'r> Route<'r> {
    pub fn names_object(&self) -> bool {
        self.path.contains("{name}")
    }

    pub fn request(&self, verb: Verb, resource: &Resource) -> Option<Body<'r>> {
        match verb {
            Verb::Create | Verb::Update => Some(self.object),
            Verb::Patch => Some(Body::meta("Patch")),
            Verb::DeleteCollection if resource.custom => None,
            Verb::Delete | Verb::DeleteCollection => Some(Body::meta("DeleteOptions")),
            Verb::Get | Verb::List | Verb::Watch => None,
        }
    }

    pub fn reply(&self, verb: Verb, resource: &'r Resource) -> Body<'r> {
        match verb {
            Verb::List => own(resource, &resource.list_kind),
            Verb::Watch => Body::meta("WatchEvent"),
            // Kubernetes publishes a Status here, though it answers with the Namespace.
            Verb::Delete if resource.api_version == "v1" && resource.kind == "Namespace" => Body::meta("Status"),
            Verb::Delete if !resource.custom && resource.rules.traits().returns_deleted_object => self.object,
            Verb::Delete | Verb::DeleteCollection => Body::meta("Status"),
            _ => self.object,
        }
    }
}

fn own<'r>(resource: &'r Resource, kind: &'r str) -> Body<'r> {
    if resource.custom { Body::Custom(kind) } else { Body::Builtin { api_version: &resource.api_version, kind } }
}

pub fn routes(resource: &Resource) -> Vec<Route<'_>> {
    let Resource { api_version, plural, .. } = resource;
    let base = format!("/{}/{api_version}", if resource.group.is_empty() { "api" } else { "apis" });
    let collection = format!("{base}{}/{plural}", if resource.namespaced { "/namespaces/{namespace}" } else { "" });
    let object = own(resource, &resource.kind);
    let route = |path, wanted: &[Verb]| {
        let verbs = wanted.iter().copied().filter(|verb| resource.verbs.contains(verb)).collect();
        Route { path, all_namespaces: false, subresource: "", object, verbs }
    };
    let subresource = |name, object, verbs: &[Verb]| {
        let path = format!("{collection}/{{name}}/{name}");
        Route { path, all_namespaces: false, subresource: name, object, verbs: verbs.to_vec() }
    };
    let mut routes = vec![
        route(collection.clone(), &[Verb::List, Verb::Create, Verb::DeleteCollection]),
        route(format!("{collection}/{{name}}"), &[Verb::Get, Verb::Update, Verb::Delete, Verb::Patch]),
    ];
    if resource.namespaced {
        routes.push(Route { all_namespaces: true, ..route(format!("{base}/{plural}"), &[Verb::List]) });
    }
    // Built-in kinds keep the paths from before `?watch`.
    let watched = routes.iter().filter(|_| !resource.custom).map(|plain| Route {
        all_namespaces: plain.all_namespaces,
        ..route(plain.path.replacen(&base, &format!("{base}/watch"), 1), &[Verb::Watch])
    });
    routes.extend(watched.collect::<Vec<_>>());
    if resource.has_status {
        routes.push(subresource("status", object, Verb::SUBRESOURCE));
    }
    if resource.scale.is_some() {
        routes.push(subresource(
            "scale",
            Body::Builtin { api_version: "autoscaling/v1", kind: "Scale" },
            Verb::SUBRESOURCE,
        ));
    }
    for other in resource.subresources {
        let api_version = if other.api_version.is_empty() { api_version } else { other.api_version };
        routes.push(subresource(other.name, Body::Builtin { api_version, kind: other.kind }, other.verbs));
    }
    routes.retain(|route| !route.verbs.is_empty());
    routes
}
