//! The first version of Database. What it cannot express travels in an annotation, so a round trip loses nothing.

use kube::{CustomResource, KubeSchema, ResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{DatabaseStatus, VERSION_PATTERN, no_downgrade, short_name};

const ANNOTATION: &str = "example.com/v1-spec";

/// The database that is wanted.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[kube(group = "example.com", version = "v1alpha1", kind = "Database", shortname = "db", namespaced)]
#[kube(status = "DatabaseStatus", doc = "A Database is PostgreSQL on the operator's host. Prefer example.com/v1.")]
#[kube(deprecated = "example.com/v1alpha1 Database is deprecated; use example.com/v1")]
#[kube(validation = short_name(), validation = no_downgrade())]
pub struct DatabaseSpec {
    /// Only postgresql can be run.
    #[schemars(length(max = 63))]
    pub engine: String,
    /// A release such as "14.5", or a major version such as "15" for its newest installed release.
    #[schemars(length(max = 7), pattern(VERSION_PATTERN))]
    pub version: String,
}

pub fn from_v1(new: super::Database) -> Database {
    let rest = serde_json::to_value(&new.spec);
    let spec = DatabaseSpec { engine: new.spec.engine, version: new.spec.version };
    let mut old = Database { metadata: new.metadata, spec, status: new.status };
    if let Ok(Value::Object(mut rest)) = rest {
        rest.retain(|field, _| field != "engine" && field != "version");
        old.annotations_mut().insert(ANNOTATION.to_owned(), Value::Object(rest).to_string());
    }
    old
}

pub fn to_v1(mut old: Database) -> super::Database {
    let kept = old.annotations_mut().remove(ANNOTATION).and_then(|text| serde_json::from_str(&text).ok());
    old.metadata.annotations.take_if(|annotations| annotations.is_empty());
    let mut fields: Map<_, _> = kept.unwrap_or_default();
    fields.extend(["engine", "version"].map(|field| (field.to_owned(), "".into())));
    let rest: super::DatabaseSpec = serde_json::from_value(fields.into()).unwrap_or_default();
    let DatabaseSpec { engine, version } = old.spec;
    // Anybody can edit the annotation, and the result of a conversion is not validated.
    let spec = super::DatabaseSpec { engine, version, replicas: rest.replicas.clamp(1, 9), ..rest };
    super::Database { metadata: old.metadata, spec, status: old.status }
}
