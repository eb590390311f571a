//! The fields that every Kubernetes object has.

use crate::time::{self, Timestamp};
use crate::{Str, Value};

/// Absent fields read as empty.
impl Value {
    pub fn api_version(&self) -> &str {
        self["apiVersion"].text()
    }

    pub fn kind(&self) -> &str {
        self["kind"].text()
    }

    pub fn metadata(&self) -> &Value {
        &self["metadata"]
    }

    /// Creates the metadata if there is none.
    pub fn metadata_mut(&mut self) -> &mut Value {
        let metadata = self.entry("metadata");
        metadata.make_map();
        metadata
    }

    pub fn name(&self) -> &str {
        self.metadata()["name"].text()
    }

    pub fn namespace(&self) -> &str {
        self.metadata()["namespace"].text()
    }

    pub fn uid(&self) -> &str {
        self.metadata()["uid"].text()
    }

    pub fn resource_version(&self) -> &str {
        self.metadata()["resourceVersion"].text()
    }

    pub fn generation(&self) -> i64 {
        self.metadata()["generation"].as_i64().unwrap_or(0)
    }

    pub fn labels(&self) -> &Value {
        &self.metadata()["labels"]
    }

    pub fn annotations(&self) -> &Value {
        &self.metadata()["annotations"]
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &str> + Clone {
        self.metadata()["finalizers"].strings()
    }

    pub fn is_deleting(&self) -> bool {
        !self.metadata()["deletionTimestamp"].is_null()
    }

    /// The entry of `status.conditions` with this type.
    pub fn condition(&self, condition_type: &str) -> Option<&Value> {
        self["status"]["conditions"].items().iter().find(|condition| condition["type"] == condition_type)
    }

    /// On a status: adds or replaces a condition, whose time of transition moves only with its status. Says whether
    /// anything changed.
    pub fn set_condition(&mut self, mut condition: Value, now: Timestamp) -> bool {
        let conditions = self.entry("conditions").make_list();
        let known = conditions.iter_mut().find(|known| known["type"] == condition["type"]);
        let unmoved = known.as_deref().filter(|known| known["status"] == condition["status"]);
        let since = unmoved.and_then(|known| known["lastTransitionTime"].as_str());
        condition.set("lastTransitionTime", since.map_or_else(|| time::format(now), Into::into));
        match known {
            Some(known) if *known == condition => return false,
            Some(known) => *known = condition,
            None => conditions.push(condition),
        }
        true
    }
}

/// `apps/v1`, or `v1` for the core group.
pub fn api_version(group: &str, version: &str) -> Str {
    if group.is_empty() { version.into() } else { compact_str::format_compact!("{group}/{version}") }
}

/// The group and the version.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
