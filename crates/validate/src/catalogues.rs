//! The JSON schemas of kubeconform's catalogues, for the kinds that have no CRD.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use crdplane_cluster::registry::{Custom, Endpoint};
use crdplane_object::{Release, Str, Value, json, split_api_version, value};
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::settle_status;
use parking_lot::Mutex;

use crate::download::{self, is_url};
use crate::validation::{Error, Options};

/// What kubeconform adds to a location that does not end in `.json`.
const LAYOUT: &str =
    "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/{{.ResourceKind}}{{.KindSuffix}}.json";
/// How many references one schema may have expanded. They can form a cycle.
const MAX_REFERENCES: usize = 10_000;
const MAX_DEPTH: usize = 40;

type Lookup = Result<Option<Arc<Endpoint>>, String>;

pub struct Catalogues {
    templates: Vec<String>,
    version: String,
    is_strict: bool,
    release: Release,
    /// By API version and kind. They last as long as the process, as the built-in kinds do.
    looked_up: Mutex<HashMap<(Str, Str), &'static OnceLock<Lookup>>>,
}

impl Catalogues {
    pub fn new(options: &Options, release: Release) -> Result<Self, Error> {
        // `default` is the catalogue of the built-in kinds.
        let locations = options.schema_locations.iter().filter(|location| *location != "default");
        let templates = locations.map(|it| if it.ends_with("json") { it.clone() } else { format!("{it}{LAYOUT}") });
        let catalogues = Self {
            templates: templates.collect(),
            version: options
                .schema_version
                .as_ref()
                .filter(|it| *it != "master")
                .map_or("master".into(), |it| format!("v{it}")),
            release,
            is_strict: !options.is_lenient,
            looked_up: Mutex::default(),
        };
        catalogues
            .templates
            .iter()
            .try_for_each(|it| catalogues.fill(it, "", "").map(drop))
            .map_err(Error::Settings)?;
        Ok(catalogues)
    }

    pub fn find(&self, api_version: &str, kind: &str) -> Result<Option<&'static Endpoint>, String> {
        // These become part of a path or a URL.
        let is_name =
            |text: &str| !text.contains("..") && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        let (group, version) = split_api_version(api_version);
        if self.templates.is_empty() || ![group, version, kind].into_iter().all(is_name) {
            return Ok(None);
        }
        let key = (api_version.into(), kind.into());
        let cell = *self.looked_up.lock().entry(key).or_insert_with(|| Box::leak(Box::default()));
        cell.get_or_init(|| self.look_up(api_version, kind)).as_ref().map(Option::as_deref).map_err(String::clone)
    }

    fn look_up(&self, api_version: &str, kind: &str) -> Lookup {
        for template in &self.templates {
            let place = self.fill(template, api_version, kind)?;
            let bytes = match is_url(&place) {
                true => download::schema(&place).map_err(|error| error.to_string())?,
                false => match fs::read(&place) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                    outcome => Some(outcome.map_err(|error| format!("cannot read {place}: {error}"))?),
                },
            };
            if let Some(bytes) = bytes {
                let schema = json::parse(&bytes).map_err(|error| format!("its schema is not JSON: {error}"))?;
                return Ok(endpoint(api_version, kind, &schema, self.release));
            }
        }
        Ok(None)
    }

    fn fill(&self, template: &str, api_version: &str, kind: &str) -> Result<String, String> {
        let (group, version) = split_api_version(api_version);
        let mut parts = template.split("{{");
        let mut place = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once("}}").unwrap_or((part, ""));
            place += &match name.trim() {
                ".NormalizedKubernetesVersion" => self.version.clone(),
                ".StrictSuffix" => if self.is_strict { "-strict" } else { "" }.to_owned(),
                ".ResourceKind" => kind.to_lowercase(),
                ".ResourceAPIVersion" => version.to_owned(),
                ".Group" => group.to_owned(),
                ".KindSuffix" => format!("-{}-{version}", group.split('.').next().unwrap_or(group)).to_lowercase(),
                other => return Err(format!("the schema location {template} has the unknown part {other}")),
            };
            place += rest;
        }
        Ok(place)
    }
}

/// The kind, as if a CRD with this schema defined it.
fn endpoint(api_version: &str, kind: &str, schema: &Value, release: Release) -> Option<Arc<Endpoint>> {
    let ((group, version), plural) = (split_api_version(api_version), format!("{}s", kind.to_lowercase()));
    let mut root = Converter { root: schema, references_left: MAX_REFERENCES }.convert(schema, 0);
    root.set("type", "object");
    root.entry("properties").set("metadata", value!({"type": "object"}));
    let mut crd = value!({
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": {"openAPIV3Schema": root}}],
        },
    });
    settle_status(&mut crd, []);
    Custom::new(Definition::from_crd(&crd, json::to_vec(&crd).into(), release)).endpoints().pop()
}

/// From JSON Schema to a CRD's dialect of it.
struct Converter<'a> {
    root: &'a Value,
    references_left: usize,
}

impl Converter<'_> {
    fn convert(&mut self, node: &Value, depth: usize) -> Value {
        let anything = || value!({"x-kubernetes-preserve-unknown-fields": true, "nullable": true});
        if node.as_map().is_none() || depth > MAX_DEPTH {
            return anything();
        }
        if let Some(reference) = node["$ref"].as_str() {
            let keys = reference.strip_prefix("#/").map(|pointer| Vec::from_iter(pointer.split('/')));
            let target = keys.and_then(|keys| self.root.at(&keys)).filter(|_| self.references_left > 0);
            self.references_left = self.references_left.saturating_sub(1);
            return target.map_or_else(anything, |target| self.convert(target, depth + 1));
        }
        let mut converted = value!({});
        for (keyword, value) in node.entries() {
            match (keyword, value) {
                ("description" | "definitions" | "$defs", _) | ("additionalProperties", Value::Bool(_)) => {}
                ("properties", _) => value.entries().for_each(|(name, property)| {
                    converted.entry("properties").set(name, self.convert(property, depth + 1));
                }),
                ("items" | "additionalProperties" | "not", _) => converted.set(keyword, self.convert(value, depth + 1)),
                ("allOf" | "anyOf" | "oneOf", Value::List(choices)) => {
                    converted.set(keyword, Value::from_iter(choices.iter().map(|it| self.convert(it, depth + 1))));
                }
                ("const", _) => converted.set("enum", value!([value])),
                ("type", Value::List(_)) => {
                    converted.set("nullable", value.strings().any(|name| name == "null"));
                    if let [only] = Vec::from_iter(value.strings().filter(|name| *name != "null"))[..] {
                        converted.set("type", only);
                    }
                }
                _ => converted.set(keyword, value),
            }
        }
        // JSON Schema allows other fields unless it says otherwise. Catalogues leave that unsaid at the top.
        let is_closed = node["additionalProperties"].as_bool() == Some(false)
            || depth == 0 && node["properties"].get("spec").is_some();
        if !is_closed
            && converted["additionalProperties"].is_null()
            && matches!(converted["type"].text(), "object" | "")
        {
            converted.set("x-kubernetes-preserve-unknown-fields", true);
        }
        converted
    }
}
