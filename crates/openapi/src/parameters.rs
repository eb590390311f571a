//! The parameters that operations take.

use crdplane_object::Release;
use crdplane_object::release::Change;
use crdplane_resource::Verb;

pub struct Parameter {
    pub name: &'static str,
    pub ty: &'static str,
    pub description: &'static str,
    verbs: &'static [Verb],
}

impl Parameter {
    const fn new(name: &'static str, ty: &'static str, verbs: &'static [Verb], description: &'static str) -> Self {
        Self { name, ty, description, verbs }
    }

    pub fn is_in_path(&self) -> bool {
        matches!(self.name, "name" | "namespace")
    }
}

pub static NAME: Parameter = Parameter::new("name", "string", &[], "The object's name.");
pub static NAMESPACE: Parameter = Parameter::new("namespace", "string", &[], "The namespace to act in.");
pub static PRETTY: Parameter = Parameter::new("pretty", "string", &[], "'true' indents the reply.");

const WATCHES: &[Verb] = &[Verb::List];
const SELECTS: &[Verb] = &[Verb::List, Verb::DeleteCollection];
const WRITES: &[Verb] = &[Verb::Create, Verb::Update, Verb::Patch];
const DELETES: &[Verb] = &[Verb::Delete, Verb::DeleteCollection];
const CHANGES: &[Verb] = &[Verb::Create, Verb::Update, Verb::Patch, Verb::Delete, Verb::DeleteCollection];

/// In the order in which they are published.
static QUERY: [Parameter; 19] = [
    Parameter::new("allowWatchBookmarks", "boolean", WATCHES, "Lets a watch carry BOOKMARK events."),
    Parameter::new("continue", "string", SELECTS, "The token from the previous page."),
    Parameter::new("dryRun", "string", CHANGES, "'All' checks the request and stores nothing."),
    Parameter::new("fieldManager", "string", WRITES, "Who is recorded as the owner of the fields."),
    Parameter::new("fieldSelector", "string", SELECTS, "Keeps the objects whose fields match."),
    Parameter::new("fieldValidation", "string", WRITES, "Ignore, Warn or Strict, for unknown and repeated fields."),
    Parameter::new("force", "boolean", &[Verb::Patch], "Makes an apply take over fields in conflict."),
    Parameter::new("gracePeriodSeconds", "integer", DELETES, "How long the object may take to go."),
    Parameter::new("ignoreStoreReadErrorWithClusterBreakingPotential", "boolean", DELETES, "Has no effect."),
    Parameter::new("labelSelector", "string", SELECTS, "Keeps the objects whose labels match."),
    Parameter::new("limit", "integer", SELECTS, "The most objects in one page."),
    Parameter::new("orphanDependents", "boolean", DELETES, "The older form of propagationPolicy=Orphan."),
    Parameter::new("propagationPolicy", "string", DELETES, "Orphan, Background or Foreground, for dependents."),
    Parameter::new("resourceVersion", "string", SELECTS, "The revision to read at, or to watch from."),
    Parameter::new("resourceVersionMatch", "string", SELECTS, "Exact or NotOlderThan, for resourceVersion."),
    Parameter::new("sendInitialEvents", "boolean", SELECTS, "Starts a watch with the objects that exist."),
    Parameter::new("shardSelector", "string", SELECTS, "Has no effect."),
    Parameter::new("timeoutSeconds", "integer", SELECTS, "Ends the call after this long."),
    Parameter::new("watch", "boolean", WATCHES, "Streams changes instead of listing."),
];

pub fn of(verb: Verb, custom: bool, release: Release) -> impl Iterator<Item = &'static Parameter> {
    QUERY.iter().filter(move |parameter| match verb {
        _ if parameter.name == "shardSelector" && !release.has(Change::ShardSelectorPublished) => false,
        Verb::Watch => parameter.verbs.contains(&Verb::List),
        Verb::Get if custom => parameter.name == "resourceVersion",
        Verb::DeleteCollection if custom => parameter.verbs.contains(&Verb::List),
        _ => parameter.verbs.contains(&verb),
    })
}
