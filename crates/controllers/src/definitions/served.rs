//! The CRDs as they are served, and the names that each holds.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crdplane_cluster::Cluster;
use crdplane_cluster::resources::DEFINITIONS;
use crdplane_object::{ApiError, Str, Value, json};
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::{Names, settle_status_at};
use crdplane_store::{Key, Object, Revision, Write};
use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::api_services;

/// What is remembered of a CRD between its changes.
struct Seen {
    /// Zero until its names have been judged.
    revision: Revision,
    uid: Str,
    accepted: Names,
    has_conflict: bool,
}

pub struct Served {
    pub cluster: Arc<Cluster>,
    /// By group, since only names in one group can conflict. Most groups are far smaller than a node of the map.
    seen: HashMap<Str, BTreeMap<Str, Box<Seen>>>,
    pub is_started: bool,
}

fn group_of(name: &str) -> &str {
    name.split_once('.').unwrap_or_default().1
}

/// Schemas are nearly all of a CRD, and this controller needs none of them.
pub fn without_schemas(mut rest: &[u8]) -> Value {
    const BEFORE: &[u8] = br#""schema":"#;
    static SCHEMA: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""schema":{"openAPIV3Schema":"#));
    let mut outline = Vec::new();
    while let Some(at) = SCHEMA.find(rest).map(|at| at + BEFORE.len())
        && let Some(schema) = json::members(&rest[at..]).next()
    {
        outline.extend_from_slice(&rest[..at + schema.span.end - schema.value.len()]);
        outline.extend_from_slice(b"null");
        rest = &rest[at + schema.span.end..];
    }
    outline.extend_from_slice(rest);
    json::parse(&outline).unwrap_or_default()
}

impl Served {
    pub fn new(cluster: Arc<Cluster>) -> Self {
        Self { cluster, seen: HashMap::default(), is_started: false }
    }

    fn peers(&self, name: &str) -> impl Iterator<Item = (&Str, &Seen)> {
        let group = self.seen.get(group_of(name)).into_iter().flatten();
        group.filter(move |(peer, _)| *peer != name).map(|(peer, seen)| (peer, &**seen))
    }

    /// Gives the CRD the names that its peers leave free, and says whether its status changed.
    pub fn settle(&self, name: &str, crd: &mut Value) -> bool {
        settle_status_at(crd, self.peers(name).map(|(_, seen)| &seen.accepted), self.cluster.clock.now())
    }

    pub async fn reconcile_group(&mut self, name: &Str) -> Result<(), ApiError> {
        while !self.reconcile(name).await? {}
        // This CRD may have given up a name that another one waits for.
        let waiting = self.peers(name).filter(|(_, seen)| seen.has_conflict).map(|(peer, _)| peer.clone());
        for peer in waiting.collect::<Vec<_>>() {
            while !self.reconcile(&peer).await? {}
        }
        api_services::sync_group(&self.cluster, group_of(name)).await
    }

    /// False if the CRD changed meanwhile.
    async fn reconcile(&mut self, name: &Str) -> Result<bool, ApiError> {
        let seen = self.seen.get(group_of(name)).and_then(|peers| peers.get(name));
        let Some(mut stored) = self.cluster.store.cached(&Key::new(DEFINITIONS, "", &**name)) else {
            if self.seen.get_mut(group_of(name)).is_some_and(|peers| peers.remove(name).is_some() && peers.is_empty()) {
                self.seen.remove(group_of(name));
            }
            self.cluster.registry.define(name, None);
            return Ok(true);
        };
        if seen.is_some_and(|seen| seen.revision == stored.revision() && !seen.has_conflict) {
            return Ok(true);
        }
        let is_new = seen.is_none_or(|seen| seen.uid != stored.meta().uid);
        let mut crd = without_schemas(stored.as_json());
        if self.settle(name, &mut crd) {
            let write = Write::update(stored.key().clone(), stored.revision(), stored.with_status(&crd["status"]));
            let Some(settled) = self.cluster.try_commit(write).await? else { return Ok(false) };
            stored = settled;
        }
        if is_new {
            self.cluster.store.begin_history(name, stored.revision());
        }
        self.register(&stored, &crd);
        Ok(true)
    }

    pub fn register(&mut self, stored: &Object, outline: &Value) {
        let (name, definition) =
            (&stored.key().name, Definition::from_crd(outline, stored.json(), self.cluster.release()));
        let seen = Seen {
            revision: if self.is_started { stored.revision() } else { 0 },
            uid: definition.uid.clone(),
            accepted: definition.names.clone(),
            has_conflict: !definition.names_accepted,
        };
        self.seen.entry(group_of(name).into()).or_default().insert(name.clone(), seen.into());
        self.cluster.registry.define(name, Some(definition).filter(|it| it.established || it.names_accepted));
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    #[test]
    fn an_outline_lacks_the_schemas_and_nothing_else() {
        let crd = |schema: Value| {
            let version = value!({"name": "v", "schema": {"openAPIV3Schema": schema}, "served": true});
            let applied = r#"{"schema":{"openAPIV3Schema":{}}}"#;
            value!({"metadata": {"annotations": {"applied": applied}}, "spec": {"versions": [&version, &version]}})
        };
        let schema = value!({"default": {"schema": {"openAPIV3Schema": 1}}, "description": "\"}"});
        assert_eq!(without_schemas(&json::to_vec(&crd(schema))), crd(Value::Null));
    }
}
