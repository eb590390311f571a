//! What a DELETE does to an object: remove it, or mark it and wait.

use crdplane_object::release::Change;
use crdplane_object::time::{self, SignedDuration, Timestamp};
use crdplane_object::{ApiError, Str, Value};

use crate::{Resource, definition};

pub const ORPHAN_FINALIZER: &str = "orphan";
pub const FOREGROUND_FINALIZER: &str = "foregroundDeletion";

/// What happens to the objects that the deleted one owns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Propagation {
    Background,
    Foreground,
    Orphan,
}

#[derive(Debug, Clone, Default)]
pub struct DeleteOptions {
    pub propagation: Option<Propagation>,
    pub grace_period_seconds: Option<i64>,
    /// Preconditions.
    pub uid: Option<Str>,
    pub resource_version: Option<Str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deletion {
    Remove,
    /// Store the object as marked, then remove it: watchers see both.
    MarkAndRemove,
    /// Store the object as marked; finalizers or a grace period hold it.
    Mark,
    /// It is already going, and this request does not hasten that.
    Pending,
}

impl Resource {
    pub fn is_namespace(&self) -> bool {
        self.storage_name == "namespaces"
    }

    pub fn is_definition(&self) -> bool {
        self.storage_name == "customresourcedefinitions.apiextensions.k8s.io"
    }

    pub fn check_preconditions(&self, object: &Value, options: &DeleteOptions) -> Result<(), ApiError> {
        let checks = [
            ("UID", &options.uid, object.uid(), "deleted and then recreated"),
            ("ResourceVersion", &options.resource_version, object.resource_version(), "modified"),
        ];
        for (what, wanted, found, fate) in checks {
            let Some(wanted) = wanted.as_deref().filter(|&wanted| wanted != found) else { continue };
            return Err(if self.is_namespace() || self.is_definition() {
                let lead =
                    if self.release.has(Change::LowercasePreconditions) { "precondition" } else { "Precondition" };
                let why = format!("{lead} failed: {what} in precondition: {wanted}, {what} in object meta: {found}");
                ApiError::conflict(self.qualified(), object.name(), why)
            } else {
                let why = format!(
                    "the {what} in the precondition ({wanted}) does not match the {what} in record ({found}). \
                     The object might have been {fate}"
                );
                ApiError::conflict(self.qualified_kind(), object.name(), why)
            });
        }
        Ok(())
    }

    /// Decides how `object` goes, and marks it accordingly.
    pub fn plan_deletion(&self, object: &mut Value, options: &DeleteOptions, now: Timestamp) -> Deletion {
        if self.is_definition() && !object.is_deleting() {
            object.metadata_mut().set("deletionTimestamp", time::format(now));
            definition::begin_deletion(object, now);
            return Deletion::Mark;
        }
        if self.is_namespace() && !object.is_deleting() {
            object.metadata_mut().set("deletionTimestamp", time::format(now));
            object.entry("status").set("phase", "Terminating");
            self.set_propagation_finalizer(object, options.propagation);
            return Deletion::Mark;
        }
        if self.holds_content(object) {
            return Deletion::Mark;
        }
        // Kubernetes reads a negative period as the shortest one.
        let requested = options.grace_period_seconds.map(|seconds| if seconds < 0 { 1 } else { seconds });
        let grace = match (object.is_deleting(), grace_period(object), requested) {
            (false, ..) => self.rules.grace_period(object, requested).inspect(|&seconds| mark(object, now, seconds)),
            (true, 0, _) => None,
            (true, current, Some(requested)) if requested < current => Some(hasten(object, now, current, requested)),
            (true, ..) => return Deletion::Pending,
        };
        self.set_propagation_finalizer(object, options.propagation);
        let has_finalizers = object.finalizers().next().is_some();
        match (grace, has_finalizers) {
            (None, false) => Deletion::Remove,
            (Some(0), false) => Deletion::MarkAndRemove,
            (Some(_), _) => Deletion::Mark,
            (None, true) => {
                let since =
                    time::parse(object.metadata()["deletionTimestamp"].text()).map_or(now, |since| since.min(now));
                mark(object, since, 0);
                Deletion::Mark
            }
        }
    }

    /// Whether this update takes away the last thing that kept a deleted object.
    pub fn is_released(&self, object: &Value, old: &Value) -> bool {
        old.is_deleting()
            && grace_period(old) == 0
            && object.finalizers().next().is_none()
            && !self.holds_content(object)
    }

    fn holds_content(&self, object: &Value) -> bool {
        self.is_namespace() && !object["spec"]["finalizers"].items().is_empty()
    }

    fn set_propagation_finalizer(&self, object: &mut Value, requested: Option<Propagation>) {
        let traits = self.rules.traits();
        let present =
            [ORPHAN_FINALIZER, FOREGROUND_FINALIZER].into_iter().find(|&name| object.finalizers().any(|f| f == name));
        let wanted = match requested {
            _ if traits.ignores_propagation => None,
            Some(Propagation::Orphan) => Some(ORPHAN_FINALIZER),
            Some(Propagation::Foreground) => Some(FOREGROUND_FINALIZER),
            Some(Propagation::Background) => None,
            None => present.or(traits.orphans_by_default.then_some(ORPHAN_FINALIZER)),
        };
        if wanted != present {
            let finalizers: Value = object.finalizers().filter(|&name| Some(name) != present).chain(wanted).collect();
            object.metadata_mut().set_or_remove("finalizers", Some(finalizers).filter(|list| !list.items().is_empty()));
        }
    }
}

fn grace_period(object: &Value) -> i64 {
    object.metadata()["deletionGracePeriodSeconds"].as_i64().unwrap_or(0)
}

fn later(time: Timestamp, seconds: i64) -> Timestamp {
    time.saturating_add(SignedDuration::from_secs(seconds)).unwrap_or(time)
}

fn mark(object: &mut Value, start: Timestamp, grace_seconds: i64) {
    let (generation, is_first) = (object.generation(), !object.is_deleting());
    let metadata = object.metadata_mut();
    if is_first && generation > 0 {
        metadata.set("generation", generation.saturating_add(1));
    }
    metadata.set("deletionTimestamp", time::format(later(start, grace_seconds)));
    metadata.set("deletionGracePeriodSeconds", grace_seconds);
}

/// Shortens a running grace period, and returns the new one.
fn hasten(object: &mut Value, now: Timestamp, current: i64, requested: i64) -> i64 {
    let due = later(time::parse(object.metadata()["deletionTimestamp"].text()).unwrap_or(now), requested - current);
    let period = if due < now { requested.min(1) } else { requested };
    object.metadata_mut().set("deletionTimestamp", time::format(due.max(now)));
    object.metadata_mut().set("deletionGracePeriodSeconds", period);
    period
}
