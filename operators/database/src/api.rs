//! The kinds that users write.

mod backup;
pub mod v1alpha1;

use std::collections::BTreeMap;

use crdplane_operator::Conditions;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::core::Rule;
use kube::core::crd::{MergeError, merge_crds};
use kube::{CustomResource, CustomResourceExt, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::backup::{Backup, BackupStatus, Snapshot};

/// The annotation that asks for a switchover to the instance that it names. The operator removes it when that is done.
pub const SWITCHOVER: &str = "example.com/switchover";

const NAME_PATTERN: &str = r"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$";
const VERSION_PATTERN: &str = r"^[0-9]{1,3}(\.[0-9]{1,3})?$";

/// The database that is wanted.
#[derive(CustomResource, Clone, Debug, Default, Deserialize, Serialize, KubeSchema)]
#[kube(group = "example.com", version = "v1", kind = "Database", shortname = "db", namespaced)]
#[kube(status = "DatabaseStatus", doc = "A Database is PostgreSQL on the operator's host: a primary and its standbys.")]
#[kube(scale(spec_replicas_path = ".spec.replicas", status_replicas_path = ".status.replicas"))]
#[kube(printcolumn(name = "Version", type_ = "string", json_path = ".status.version"))]
#[kube(printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"))]
#[kube(printcolumn(name = "Primary", type_ = "string", json_path = ".status.primary"))]
#[kube(printcolumn(name = "Ready", type_ = "integer", json_path = ".status.readyReplicas"))]
#[kube(printcolumn(name = "Replicas", type_ = "integer", json_path = ".spec.replicas"))]
#[kube(printcolumn(name = "Lag", type_ = "integer", json_path = ".status.lagSeconds"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[kube(selectable = ".spec.engine", validation = short_name(), validation = no_downgrade())]
#[serde(rename_all = "camelCase")]
pub struct DatabaseSpec {
    /// Only postgresql can be run.
    #[schemars(length(max = 63))]
    pub engine: String,
    /// A release such as "14.5", or a major version such as "15" for its newest installed release. Edit it to upgrade.
    #[schemars(length(max = 7), pattern(VERSION_PATTERN))]
    pub version: String,
    /// How many instances to run, the primary included. With two or more, commits are synchronous.
    #[serde(default = "one")]
    #[schemars(range(min = 1, max = 9))]
    pub replicas: i32,
    /// Whether the data is kept (Retain) or erased (Delete) when this object is deleted.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
    /// Start from a backup, not empty. Read only when the database is created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restore_from: Option<RestoreFrom>,
    /// PostgreSQL's settings. An edit reloads the instances, or restarts them in turn if it must.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// Extensions to create in the database. Taking one off the list does not drop it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100), inner(length(min = 1, max = 63)))]
    pub extensions: Vec<String>,
    /// The IP address that the instances listen on. 127.0.0.1 if absent. Other machines must use TLS.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 45))]
    pub listen_address: Option<String>,
    /// What clients connect to, for the connection string and the certificate. The listenAddress if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub hostname: Option<String>,
}

fn one() -> i32 {
    1
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Retain,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoreFrom {
    /// A Backup in the same namespace. Its folder is enough: the object need not exist.
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub backup: String,
    /// One of the names in its status.snapshots. The newest if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub snapshot: Option<String>,
    /// Go on from a snapshot up to the last commit before this time, such as 2026-03-01T14:30:00Z.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    pub time: Option<String>,
    /// Go on from the snapshot up to the last commit that was archived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_of_log: Option<bool>,
    /// The Database that was backed up. Needed only if several had a Backup of this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), pattern(NAME_PATTERN))]
    pub database: Option<String>,
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DatabaseStatus {
    /// What the operator is doing.
    pub phase: Phase,
    /// The release that runs, or that is being rolled out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 7), pattern(VERSION_PATTERN))]
    pub version: Option<String>,
    /// Identifies the data that this Database has run on. It runs on no other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_id: Option<String>,
    /// The instance that takes writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary: Option<String>,
    /// How many instances exist.
    pub replicas: i32,
    /// How many of them are the working primary or a streaming standby.
    pub ready_replicas: i32,
    /// How far the slowest standby is behind, in whole seconds.
    pub lag_seconds: i64,
    /// The Secret with the credentials and the connection string.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_name: Option<String>,
    /// Each instance.
    pub instances: Vec<InstanceStatus>,
    /// Available is true while the primary runs, and Ready once everything is as the spec says.
    pub conditions: Conditions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Phase {
    #[default]
    Pending,
    Creating,
    Running,
    Converging,
    FailingOver,
    Upgrading,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct InstanceStatus {
    pub name: String,
    /// Its TCP port.
    pub port: i32,
    pub ready: bool,
}

pub fn database_crd() -> Result<CustomResourceDefinition, MergeError> {
    merge_crds(vec![Database::crd(), v1alpha1::Database::crd()], "v1")
}

/// Leaves room for the suffixes of the Secret's and the Backups' names.
fn short_name() -> Rule {
    Rule::new("self.metadata.name.size() <= 63").message("the name may not be longer than 63 characters")
}

/// Compares with the release that runs, so that a mistyped or failed upgrade can be taken back. Until the
/// operator has said what runs, the old spec stands in for that.
fn no_downgrade() -> Rule {
    let rank = |v: &str| format!("int({v}.split('.')[0]) * 1000 + ({v}.contains('.') ? int({v}.split('.')[1]) : 999)");
    let rule = format!(
        "self.spec.version == oldSelf.spec.version || \
         (has(oldSelf.status) ? !has(oldSelf.status.version) || {new} >= {running} : {new} >= {old})",
        new = rank("self.spec.version"),
        running = rank("oldSelf.status.version"),
        old = rank("oldSelf.spec.version"),
    );
    Rule::new(rule).message("a database cannot be downgraded").field_path(".spec.version")
}
