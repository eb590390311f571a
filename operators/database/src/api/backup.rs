use crdplane_operator::{Conditions, Time};
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DeletionPolicy, NAME_PATTERN};

/// What to back up, and when.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[kube(group = "example.com", version = "v1", kind = "Backup", namespaced, status = "BackupStatus")]
#[kube(doc = "A Backup takes snapshots of a Database, once or on a schedule.")]
#[kube(printcolumn(name = "Database", type_ = "string", json_path = ".spec.database"))]
#[kube(printcolumn(name = "Schedule", type_ = "string", json_path = ".spec.schedule"))]
#[kube(printcolumn(name = "State", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].reason"#))]
#[kube(printcolumn(name = "Last", type_ = "date", json_path = ".status.lastSuccessTime"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct BackupSpec {
    /// A Database in the same namespace.
    #[schemars(length(max = 63), pattern(NAME_PATTERN))]
    #[x_kube(validation = Rule::new("self == oldSelf").message("the database cannot be changed"))]
    pub database: String,
    /// A cron schedule, in UTC. If absent, one snapshot is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub schedule: Option<String>,
    /// How many snapshots to keep.
    #[serde(default = "seven")]
    #[schemars(range(min = 1, max = 365))]
    pub retain: i32,
    /// Whether the snapshots are kept (Retain) or erased (Delete) when this object is deleted.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
}

fn seven() -> i32 {
    7
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct BackupStatus {
    /// The complete snapshots, oldest first.
    pub snapshots: Vec<Snapshot>,
    /// When this Backup last began a snapshot that succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_success_time: Option<Time>,
    /// Ready is true when the last snapshot that was due has been taken and verified. Archiving is true while
    /// the log is being archived.
    pub conditions: Conditions,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub name: String,
    /// The release of PostgreSQL that it was taken from.
    pub version: String,
    pub bytes: i64,
    /// The status.dataId of the Database that it was taken from. Absent if the snapshot is only a dump.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_id: Option<String>,
    /// The earliest restoreFrom.time that it can serve.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
}
