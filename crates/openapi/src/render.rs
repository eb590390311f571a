//! Writes a route as a path item of either dialect.

use crdplane_object::{Map, Value, split_api_version, value};
use crdplane_resource::{Resource, Verb};

use crate::parameters::{self, Parameter};
use crate::routes::{Body, Route};
use crate::{Dialect, GROUP_VERSION_KIND, group_version_kind};

const REPLIES: [&str; 5] = [
    "application/json",
    "application/yaml",
    "application/vnd.kubernetes.protobuf",
    "application/json;stream=watch",
    "application/vnd.kubernetes.protobuf;stream=watch",
];

pub fn path_item(dialect: Dialect, resource: &Resource, route: &Route, refer: &mut dyn FnMut(&Body) -> Value) -> Value {
    let in_path = [(&parameters::NAME, "{name}"), (&parameters::NAMESPACE, "{namespace}")];
    let in_path = in_path.into_iter().filter(|(_, token)| route.path.contains(token)).map(|(parameter, _)| parameter);
    let mut shared: Vec<_> = in_path.chain([&parameters::PRETTY]).collect();
    let mut item = value!({});
    for &verb in &route.verbs {
        let mut own: Vec<_> = parameters::of(verb, resource.custom, resource.release).collect();
        // What all of a path's operations take is listed once, on the path.
        if route.verbs.len() == 1 {
            shared.append(&mut own);
        }
        let operation = Operation { dialect, resource, route, verb };
        item.set(operation.words().0, operation.render(&own, refer));
    }
    shared.sort_by_key(|parameter| parameter.name);
    item.set("parameters", shared.into_iter().map(|shared| parameter(dialect, shared)).collect::<Value>());
    item
}

fn short_group(group: &str) -> &str {
    if group.is_empty() { "core" } else { group.strip_suffix(".k8s.io").unwrap_or(group) }
}

/// The path item that lists a group's resources in one version or, without a `version`, its versions.
pub fn discovery(dialect: Dialect, group: &str, version: Option<&str>, schema: &Value) -> Value {
    let names = || [short_group(group)].into_iter().chain(version);
    let subject: String = names().map(|name| identifier(name, true)).collect();
    let (suffix, description) = match version {
        Some(_) => ("APIResources", "list the resources"),
        None if group.is_empty() => ("APIVersions", "list the versions"),
        None => ("APIGroup", "list the versions"),
    };
    let mut operation = value!({
     "tags": [names().map(|name| identifier(name, false)).collect::<Vec<_>>().join("_")],
     "description": description,
     "operationId": format!("get{subject}{suffix}"),
     "responses": {"200": response(dialect, "OK", &REPLIES[..3], schema), "401": {"description": "Unauthorized"}},
    });
    if dialect == Dialect::V2 {
        ["consumes", "produces"].iter().for_each(|key| operation.set(key, REPLIES[..3].to_vec()));
        operation.set("schemes", vec!["https"]);
    }
    value!({"get": operation})
}

fn response(dialect: Dialect, description: &str, media_types: &[&str], schema: &Value) -> Value {
    match dialect {
        Dialect::V2 => value!({"description": description, "schema": schema}),
        Dialect::V3 => value!({"description": description, "content": content(media_types, schema)}),
    }
}

fn parameter(dialect: Dialect, parameter: &Parameter) -> Value {
    let place = if parameter.is_in_path() { "path" } else { "query" };
    let mut rendered = value!({"name": parameter.name, "in": place, "description": parameter.description});
    rendered.set_or_remove("required", parameter.is_in_path().then_some(true));
    let schema = if dialect == Dialect::V3 { rendered.entry("schema") } else { &mut rendered };
    schema.set("type", parameter.ty);
    schema.set("uniqueItems", true);
    rendered
}

struct Operation<'a> {
    dialect: Dialect,
    resource: &'a Resource,
    route: &'a Route<'a>,
    verb: Verb,
}

impl Operation<'_> {
    /// The HTTP method, the action, and the start of the operation's id.
    fn words(&self) -> (&'static str, &'static str, &'static str) {
        match self.verb {
            Verb::Create => ("post", "post", "create"),
            Verb::Delete => ("delete", "delete", "delete"),
            Verb::DeleteCollection => ("delete", "deletecollection", "delete"),
            Verb::Get => ("get", "get", "read"),
            Verb::List => ("get", "list", "list"),
            Verb::Watch => ("get", if self.route.names_object() { "watch" } else { "watchlist" }, "watch"),
            Verb::Patch => ("patch", "patch", "patch"),
            Verb::Update => ("put", "put", "replace"),
        }
    }

    fn render(&self, own: &[&Parameter], refer: &mut dyn FnMut(&Body) -> Value) -> Value {
        let Self { dialect, resource, route, verb } = *self;
        let group = short_group(&resource.group);
        let (api_version, kind) = match route.object {
            Body::Builtin { api_version, kind } if !resource.custom => (api_version, kind),
            _ => (&*resource.api_version, &*resource.kind),
        };
        let (kind_group, kind_version) = split_api_version(api_version);
        let mut operation = value!({
            "tags": [format!("{}_{}", identifier(group, false), identifier(&resource.version, false))],
            "description": self.description(),
            "operationId": self.id(group),
            "responses": self.responses(&refer(&route.reply(verb, resource))),
            "x-kubernetes-action": self.words().1,
            GROUP_VERSION_KIND: group_version_kind(kind_group, kind_version, kind),
        });
        let mut parameters: Vec<_> = own.iter().map(|own| parameter(dialect, own)).collect();
        if let Some(schema) = route.request(verb, resource).as_ref().map(refer) {
            let mut body = match dialect {
                Dialect::V2 => value!({"name": "body", "in": "body", "schema": schema}),
                Dialect::V3 => value!({"content": content(self.consumes(), &schema)}),
            };
            body.set_or_remove("required", (!matches!(verb, Verb::Delete | Verb::DeleteCollection)).then_some(true));
            match dialect {
                Dialect::V2 => parameters.insert(0, body),
                Dialect::V3 => operation.set("requestBody", body),
            }
        }
        operation.set_or_remove("parameters", (!parameters.is_empty()).then_some(parameters));
        if dialect == Dialect::V2 {
            operation.set("consumes", self.consumes().to_vec());
            operation.set("produces", self.produces().to_vec());
            operation.set("schemes", vec!["https"]);
        }
        operation
    }

    fn id(&self, group: &str) -> String {
        let Self { resource, route, verb, .. } = *self;
        let parts = [
            group,
            &resource.version,
            if verb == Verb::DeleteCollection { "Collection" } else { "" },
            if resource.namespaced && !route.all_namespaces { "Namespaced" } else { "" },
            &resource.kind,
            if verb == Verb::Watch && !route.names_object() { "List" } else { "" },
            route.subresource,
            if route.all_namespaces { "ForAllNamespaces" } else { "" },
        ];
        parts.into_iter().fold(self.words().2.to_owned(), |id, part| id + &identifier(part, true))
    }

    fn description(&self) -> String {
        let (kind, word) = (&self.resource.kind, self.words().2);
        let of =
            if self.route.subresource.is_empty() { String::new() } else { format!(" {} of", self.route.subresource) };
        let article = match kind.starts_with(|c| "AEIOUaeiou".contains(c)) {
            _ if kind.ends_with('s') && !kind.ends_with("ss") => "",
            true => " an",
            false => " a",
        };
        match self.verb {
            Verb::List if self.resource.custom => format!("list objects of kind {kind}"),
            Verb::List => format!("list or watch objects of kind {kind}"),
            Verb::Watch => format!("watch objects of kind {kind}; prefer a list with the watch parameter"),
            Verb::DeleteCollection => format!("delete collection of {kind}"),
            Verb::Create | Verb::Delete => format!("{word}{of}{article} {kind}"),
            Verb::Patch => format!("partially update{of} the specified {kind}"),
            Verb::Get | Verb::Update => format!("{word}{of} the specified {kind}"),
        }
    }

    fn consumes(&self) -> &'static [&'static str] {
        const JSON_PATCH: &str = "application/json-patch+json";
        const MERGE: &str = "application/merge-patch+json";
        const APPLY: &str = "application/apply-patch+yaml";
        match (self.verb, self.resource.custom) {
            (Verb::Patch, true) => &[JSON_PATCH, MERGE, APPLY],
            (Verb::Patch, false) => &[JSON_PATCH, MERGE, "application/strategic-merge-patch+json", APPLY],
            (_, true) => &REPLIES[..2],
            (_, false) => &["*/*"],
        }
    }

    fn produces(&self) -> &'static [&'static str] {
        match self.verb {
            _ if self.resource.custom => &REPLIES[..2],
            Verb::List | Verb::Watch => &REPLIES,
            _ => &REPLIES[..3],
        }
    }

    fn responses(&self, schema: &Value) -> Value {
        let creates =
            matches!(self.verb, Verb::Create | Verb::Update) || (self.verb == Verb::Patch && !self.resource.custom);
        let accepts = matches!(self.verb, Verb::Create | Verb::Delete);
        let mut responses = value!({"401": {"description": "Unauthorized"}});
        for (possible, code, description) in
            [(true, "200", "OK"), (creates, "201", "Created"), (accepts, "202", "Accepted")]
        {
            responses
                .set_or_remove(code, possible.then(|| response(self.dialect, description, self.produces(), schema)));
        }
        responses
    }
}

fn content(media_types: &[&str], schema: &Value) -> Map {
    media_types.iter().map(|media_type| (*media_type, value!({"schema": schema}))).collect()
}

/// `example.com` as `exampleCom`, or capitalised as `ExampleCom`. Leading digits are dropped.
fn identifier(text: &str, mut capitalise: bool) -> String {
    let mut identifier = String::new();
    for c in text.chars() {
        let kept = c.is_ascii_alphabetic() || (c.is_ascii_digit() && !identifier.is_empty());
        if kept {
            identifier.push(if capitalise { c.to_ascii_uppercase() } else { c });
        }
        capitalise = !kept;
    }
    identifier
}
