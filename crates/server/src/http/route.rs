//! What a request addresses. It is read before any type is looked up, since authorization comes first.

use http::Method;

use super::query::Query;

/// A request for objects. Parts that the path lacks are empty.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Route<'a> {
    /// As authorization names it; empty for a method that has no verb.
    pub verb: &'static str,
    pub group: &'a str,
    pub version: &'a str,
    pub namespace: &'a str,
    pub resource: &'a str,
    pub name: &'a str,
    pub subresource: &'a str,
    /// Whether the path goes on after the subresource.
    pub has_tail: bool,
    /// Whether it is one of the old paths with `/watch/` in them.
    pub watch_in_path: bool,
}

impl<'a> Route<'a> {
    /// `None` for discovery, health checks and every other path that names no resource.
    pub fn parse(method: &Method, path: &'a str, query: &Query<'_>) -> Option<Self> {
        let mut parts = path.trim_matches('/').split('/');
        let group = match parts.next()? {
            "api" => "",
            "apis" => parts.next()?,
            _ => return None,
        };
        let mut route = Self { group, version: parts.next()?, resource: parts.next()?, ..Self::default() };
        route.watch_in_path = route.resource == "watch";
        if route.watch_in_path {
            route.resource = parts.next()?;
        }
        let mut next = || parts.next().unwrap_or_default();
        (route.name, route.subresource) = (next(), next());
        if route.resource == "namespaces" {
            route.namespace = route.name;
            if !matches!(route.subresource, "" | "status" | "finalize") {
                (route.resource, route.name, route.subresource) = (route.subresource, next(), next());
            }
        }
        route.has_tail = parts.next().is_some();
        let on_collection = route.name.is_empty();
        route.verb = match *method {
            _ if route.watch_in_path => "watch",
            Method::GET | Method::HEAD if !on_collection => "get",
            Method::GET | Method::HEAD if query.flag("watch") == Some(true) => "watch",
            Method::GET | Method::HEAD => "list",
            Method::POST => "create",
            Method::PUT => "update",
            Method::PATCH => "patch",
            Method::DELETE if on_collection => "deletecollection",
            Method::DELETE => "delete",
            _ => "",
        };
        Some(route)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(method: Method, path: &str, query: &str) -> Option<String> {
        let r = Route::parse(&method, path, &Query::parse(query))?;
        Some([r.verb, r.group, r.version, r.namespace, r.resource, r.name, r.subresource].join("|"))
    }

    #[test]
    fn paths_name_their_parts() {
        for (method, path, query, expected) in [
            (Method::GET, "/apis/g/v1/namespaces/n/foos/a/status", "", Some("get|g|v1|n|foos|a|status")),
            (Method::GET, "/apis/g/v1/foos", "watch", Some("watch|g|v1||foos||")),
            (Method::GET, "/apis/g/v1/foos/", "watch=False", Some("list|g|v1||foos||")),
            (Method::GET, "/api/v1/watch/namespaces/n/pods/p", "", Some("watch||v1|n|pods|p|")),
            (Method::PUT, "/api/v1/namespaces/n/finalize", "", Some("update||v1|n|namespaces|n|finalize")),
            (Method::DELETE, "/api/v1/namespaces/n/pods", "", Some("deletecollection||v1|n|pods||")),
            (Method::GET, "/apis/g/v1", "", None),
            (Method::GET, "/healthz/a/b/c", "", None),
        ] {
            assert_eq!(parts(method, path, query).as_deref(), expected, "{path}");
        }
    }
}
