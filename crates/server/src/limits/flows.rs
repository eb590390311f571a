//! API Priority and Fairness, first half: which level and flow a request belongs to, by the stored FlowSchemas.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crdplane_cluster::access::rbac::Rule;
use crdplane_cluster::access::{Action, MASTERS, User, service_account_of};
use crdplane_object::{Str, Value};
use crdplane_store::Store;
use foldhash::HashMap;
use foldhash::fast::FixedState;
use http::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::RwLock;

use super::seats::{Share, Ticket};

const SCHEMAS: &str = "flowschemas.flowcontrol.apiserver.k8s.io";
const LEVELS: &str = "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io";
const HEADERS: [HeaderName; 2] = [
    HeaderName::from_static("x-kubernetes-pf-flowschema-uid"),
    HeaderName::from_static("x-kubernetes-pf-prioritylevel-uid"),
];

pub struct Flows {
    store: Store,
    /// The seats of all levels together. `None` for any number.
    seats: Option<usize>,
    /// Counts the changes to schemas and levels.
    generation: Arc<AtomicU64>,
    compiled: RwLock<Option<(u64, Schemas)>>,
}

type Schemas = Arc<[Arc<Schema>]>;

pub struct Schema {
    /// Its own, and its level's.
    uids: [Option<HeaderValue>; 2],
    name: Str,
    rules: Vec<PolicyRule>,
    distinguisher: Str,
    /// `None` if its level is exempt.
    share: Option<Arc<Share>>,
}

struct PolicyRule {
    subjects: Vec<Subject>,
    targets: Vec<Target>,
}

enum Subject {
    User(Str),
    Group(Str),
    ServiceAccount { namespace: Str, name: Str },
}

struct Target {
    rule: Rule,
    namespaces: Vec<Str>,
    is_cluster_wide: bool,
}

impl Flows {
    pub fn follow(store: &Store, seats: Option<usize>) -> Self {
        let generation = Arc::new(AtomicU64::new(0));
        let observed = generation.clone();
        store.observe(move |change| {
            if matches!(&*change.object.key().resource, SCHEMAS | LEVELS) {
                observed.fetch_add(1, Ordering::Release);
            }
        });
        Self { store: store.clone(), seats, generation, compiled: RwLock::default() }
    }

    pub fn classify(&self, user: &User, action: &Action<'_>) -> Option<Arc<Schema>> {
        let generation = self.generation.load(Ordering::Acquire);
        let first = |schemas: &[Arc<Schema>]| schemas.iter().find(|schema| schema.matches(user, action)).cloned();
        if let Some((_, schemas)) = self.compiled.read().as_ref().filter(|(known, _)| *known == generation) {
            return first(schemas);
        }
        let schemas = self.compile();
        *self.compiled.write() = Some((generation, schemas.clone()));
        first(&schemas)
    }

    /// In the order of precedence, without those whose level is missing.
    fn compile(&self) -> Arc<[Arc<Schema>]> {
        let stored = |resource| self.store.cached_list(resource, None).map(|object| object.value()).collect::<Vec<_>>();
        let (mut schemas, levels) = (stored(SCHEMAS), stored(LEVELS));
        let shares = self.seats.map(|seats| Share::divide(seats, &levels)).unwrap_or_default();
        let levels: HashMap<_, _> = levels.iter().map(|level| (level.name(), level)).collect();
        schemas.sort_by_key(|schema| schema["spec"]["matchingPrecedence"].as_i64());
        let compile = |schema: &Value| {
            let level = *levels.get(schema["spec"]["priorityLevelConfiguration"]["name"].text())?;
            Some(Arc::new(Schema {
                uids: [schema, level].map(|object| object.metadata()["uid"].text().parse().ok()),
                name: schema.name().into(),
                rules: schema["spec"]["rules"].items().iter().map(PolicyRule::read).collect(),
                distinguisher: schema["spec"]["distinguisherMethod"]["type"].text().into(),
                share: shares.iter().find(|share| share.level == level.name()).cloned(),
            }))
        };
        schemas.iter().filter_map(compile).collect()
    }

    /// `None` if the request needs no seat. Whatever is stored, an administrator can always put it right.
    pub fn ticket(&self, schema: Option<&Schema>, user: &User, action: &Action<'_>) -> Option<Ticket> {
        let seats = self.seats.filter(|_| !user.is_in(MASTERS))?;
        let (share, name, distinguisher) = match schema {
            Some(schema) => (schema.share.clone()?, &*schema.name, &*schema.distinguisher),
            None => (Share::undivided(seats), "", "ByUser"),
        };
        let member = match distinguisher {
            "ByUser" => &user.name,
            "ByNamespace" => action.namespace,
            _ => "",
        };
        // Reads are a flow of their own, so that writes which wait for a webhook cannot starve that webhook's reads.
        let is_read = matches!(action.verb, "get" | "list");
        Some(Ticket { share, flow: FixedState::default().hash_one((name, member, is_read)) })
    }
}

impl Schema {
    fn matches(&self, user: &User, action: &Action<'_>) -> bool {
        self.rules.iter().any(|rule| {
            rule.subjects.iter().any(|subject| subject.includes(user))
                && rule.targets.iter().any(|target| target.includes(action))
        })
    }

    pub fn add_headers(&self, headers: &mut HeaderMap) {
        for (name, uid) in HEADERS.into_iter().zip(&self.uids) {
            headers.extend(uid.clone().map(|uid| (name, uid)));
        }
    }
}

impl PolicyRule {
    fn read(rule: &Value) -> Self {
        let targets = rule["resourceRules"].items().iter().chain(rule["nonResourceRules"].items());
        let target = |target: &Value| Target {
            rule: Rule::read(target),
            namespaces: target["namespaces"].strings().map(Str::from).collect(),
            is_cluster_wide: target["clusterScope"].is_true() || target.get("nonResourceURLs").is_some(),
        };
        Self {
            subjects: rule["subjects"].items().iter().map(Subject::read).collect(),
            targets: targets.map(target).collect(),
        }
    }
}

impl Subject {
    fn read(subject: &Value) -> Self {
        let text = |member: &str, field: &str| Str::from(subject[member][field].text());
        match subject["kind"].text() {
            "User" => Self::User(text("user", "name")),
            "Group" => Self::Group(text("group", "name")),
            _ => Self::ServiceAccount {
                namespace: text("serviceAccount", "namespace"),
                name: text("serviceAccount", "name"),
            },
        }
    }

    fn includes(&self, user: &User) -> bool {
        match self {
            Self::User(name) => name == "*" || *name == user.name,
            Self::Group(name) => name == "*" || user.is_in(name),
            Self::ServiceAccount { namespace, name } => service_account_of(&user.name)
                .is_some_and(|account| account.0 == namespace && (name == "*" || account.1 == name)),
        }
    }
}

impl Target {
    fn includes(&self, action: &Action<'_>) -> bool {
        let is_in_scope = match action.namespace {
            "" => self.is_cluster_wide,
            namespace => self.namespaces.iter().any(|listed| listed == "*" || listed == namespace),
        };
        is_in_scope && self.rule.allows(action)
    }
}
