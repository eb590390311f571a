//! Objects in the form in which runs are compared: each a set of fields, without what differs on every cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use crdplane_object::delta::ITEM_KEYS;
use crdplane_object::{Str, Value, time};
use crdplane_store::{Key, Object};

/// Stands for any name that differs between runs.
pub const ANY_NAME: &str = "*";
/// Fields that count or describe writes, wherever they are copied to.
const ABOUT_WRITES: [&str; 6] = [
    "resourceVersion",
    "managedFields",
    "generation",
    "lastTransitionTime",
    "deployment.kubernetes.io/revision",
    "kubectl.kubernetes.io/last-applied-configuration",
];
/// Fields that the server fills. In a custom resource's spec and in data, these names are the user's own.
const ALLOTTED: [&str; 7] = ["uid", "clusterIP", "clusterIPs", "nodePort", "podIP", "podIPs", "volumeName"];
/// Stands for an `observedGeneration` that is up to date.
pub const CURRENT: &str = "the current generation";

/// The objects at the end of a step.
pub type State = Vec<Arc<Object>>;
/// By path.
pub type Fields = BTreeMap<String, Value>;

/// The same in every run for the same object. Those with generated names share one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity(pub Key);

impl Identity {
    pub fn is_one_object(&self) -> bool {
        self.0.name != ANY_NAME
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Key { resource, namespace, name } = &self.0;
        write!(f, "{}/{name}", resource.split('.').next().unwrap_or(resource))?;
        if matches!(&**namespace, "" | "default" | ANY_NAME) { Ok(()) } else { write!(f, " in {namespace}") }
    }
}

/// The names that all clean runs had.
#[derive(Debug, Default)]
pub struct Names {
    namespaces: BTreeSet<Str>,
    objects: BTreeSet<(Str, Str)>,
}

impl Names {
    pub fn shared_by<'a>(runs: impl Iterator<Item = &'a BTreeSet<Key>>) -> Self {
        let of_run = |keys: &BTreeSet<Key>| Self {
            namespaces: keys.iter().map(|key| key.namespace.clone()).collect(),
            objects: keys.iter().map(|key| (key.resource.clone(), key.name.clone())).collect(),
        };
        let both = |left: Self, right: Self| Self {
            namespaces: &left.namespaces & &right.namespaces,
            objects: &left.objects & &right.objects,
        };
        runs.map(of_run).reduce(both).unwrap_or_default()
    }

    pub fn identify(&self, Key { resource, namespace, name }: &Key) -> Identity {
        let keep = |text: &Str, is_shared: bool| if is_shared { text.clone() } else { ANY_NAME.into() };
        let namespace = keep(namespace, self.namespaces.contains(namespace));
        Identity(Key::new(
            resource.clone(),
            namespace,
            keep(name, self.objects.contains(&(resource.clone(), name.clone()))),
        ))
    }
}

pub fn fields_of(object: &Object) -> Fields {
    let (mut value, mut fields) = (object.value(), Fields::new());
    // The status of a built-in kind is the simulation's.
    let is_simulated = !object.key().resource.contains('.') || matches!(value.api_version(), "apps/v1" | "batch/v1");
    if is_simulated {
        value.remove("status");
    }
    for (name, part) in value.entries() {
        let is_users = name == "data" || name == "spec" && !is_simulated;
        flatten(part, &format!(".{name}"), if is_users { &[] } else { &ALLOTTED }, &mut fields);
    }
    for (_, observed) in fields.iter_mut().filter(|(path, _)| path.ends_with(".observedGeneration")) {
        *observed = if *observed == value.metadata()["generation"] { CURRENT } else { "an earlier generation" }.into();
    }
    fields
}

fn flatten(value: &Value, path: &str, masked: &[&str], fields: &mut Fields) {
    match value {
        Value::Map(_) => {
            for (name, entry) in
                value.entries().filter(|(name, _)| !ABOUT_WRITES.contains(name) && !masked.contains(name))
            {
                let step = if name.contains('.') { format!("[{name:?}]") } else { format!(".{name}") };
                flatten(entry, &format!("{path}{step}"), masked, fields);
            }
        }
        Value::List(items) if path == ".metadata.finalizers" => {
            fields.extend(items.iter().map(|name| (format!("{path}[{name}]"), Value::from(true))));
        }
        Value::List(items) => {
            let tells_apart = |key: &&str| {
                items.iter().filter_map(|item| item[*key].as_str()).collect::<BTreeSet<_>>().len() == items.len()
            };
            let key = ITEM_KEYS[..2].iter().copied().find(tells_apart);
            for (index, item) in items.iter().enumerate() {
                let step = key.map_or_else(|| index.to_string(), |key| format!("{key}={}", item[key].text()));
                flatten(item, &format!("{path}[{step}]"), masked, fields);
            }
        }
        Value::String(text) if time::parse(text).is_some() => drop(fields.insert(path.to_owned(), "a time".into())),
        _ => drop(fields.insert(path.to_owned(), value.clone())),
    }
}
