//! Server-side apply.

use crdplane_object::{ApiError, Value, split_api_version, time};

use super::conflicts::Conflicts;
use super::managers::{Manager, Managers, Operation};
use super::{Converter, MANAGED_FIELDS, Writer, last_applied, same_content, take_managed_fields};
use crate::fields::{Duplicates, TypeErrors, check, equal, fields_of, merge};

/// Owns what an object held when it had no managers and was applied to.
const EARLIER_WRITERS: &str = "before-first-apply";

/// The outcome of an apply.
#[derive(Debug, Clone, PartialEq)]
pub struct Applied {
    /// With its managers.
    pub object: Value,
    /// Whether the merge changed the live object, which then needs its defaults again.
    pub is_changed: bool,
}

impl<C: Converter> Writer<'_, C> {
    /// Applies a configuration to `live`, or creates an object from it.
    ///
    /// Without `force`, changing a field that another manager owns is a conflict.
    pub async fn apply(&self, live: Option<&Value>, applied: &Value, force: bool) -> Result<Applied, ApiError> {
        self.check_kind(applied)?;
        let adopted = live.filter(|live| live.metadata()[MANAGED_FIELDS].items().is_empty());
        let live = &*self.or_blank(live);
        let live_fits = check(live, self.shape, Duplicates::Allowed);
        if let (Some(_), Err(errors)) = (adopted, &live_fits) {
            return Err(ApiError::unclassified(format!(
                "failed to create manager for existing fields: failed to convert new object ({}) to smd typed: {errors}",
                describe(live)
            )));
        }
        let sent_managers = applied.metadata()[MANAGED_FIELDS].as_list();
        if sent_managers.is_some_and(|entries| entries.iter().all(|entry| entry.as_map().is_some())) {
            return Err(ApiError::bad_request("metadata.managedFields must be nil"));
        }
        check(applied, self.shape, Duplicates::Refused).map_err(|errors| mistyped("patch", applied, &errors))?;
        live_fits.map_err(|errors| mistyped("live", live, &errors))?;

        let (mut object, mut managers) = self.overlay(live, applied)?;
        if adopted.is_some() {
            self.record(EARLIER_WRITERS, &self.blank(), live, &mut managers).await?;
        }
        let mut versions = self.reconcile(live, &mut managers).await?;

        let mut applier = Manager::new(self.manager, Operation::Apply, self.api_version, self.subresource);
        applier.fields = fields_of(applied, self.shape);
        self.ignored.iter().for_each(|path| applier.fields.remove_tree(path));
        if let Some(previous) = managers.take(&applier) {
            // Most applies give up no field.
            if previous.api_version != self.api_version || !applier.fields.includes(&previous.fields) {
                let pruned = Box::pin(self.prune(object, &previous, &applier, &managers)).await;
                object = pruned.map_err(|why| ApiError::unclassified(format!("failed to prune fields: {why}")))?;
            }
            applier.time = previous.time;
            versions.narrow_to(&managers);
        }

        let is_changed = !same_content(live, &object, equal);
        if is_changed {
            applier.time = time::format(self.now);
            if !managers.0.is_empty() {
                let diffs = self.diffs(live, &object, &versions).await?;
                if !force {
                    let mut conflicts = Conflicts::find(&managers, &diffs);
                    if self.manager == last_applied::KUBECTL && !conflicts.is_empty() {
                        conflicts.excuse(&last_applied::untouched_fields(live, self.shape).unwrap_or_default());
                    }
                    conflicts.into_result()?;
                }
                diffs.dispossess(&mut managers);
            }
        }
        applier.fields.remove_identity();
        managers.0.push(applier);
        managers.drop_idle();
        managers.write_to(&mut object);
        if self.manager == last_applied::KUBECTL {
            last_applied::refresh(&mut object, applied);
        }
        Ok(Applied { object, is_changed })
    }

    fn check_kind(&self, applied: &Value) -> Result<(), ApiError> {
        if split_api_version(applied.api_version()) == split_api_version(self.api_version)
            && applied.kind() == self.kind
        {
            return Ok(());
        }
        Err(ApiError::bad_request(format_args!("invalid object type: {}", type_of(applied))))
    }

    /// The live object under the configuration, and apart from it the live managers.
    fn overlay(&self, live: &Value, applied: &Value) -> Result<(Value, Managers), ApiError> {
        let mut merged = merge(live, applied, self.shape);
        let copied = take_managed_fields(&mut merged);
        let is_overwritten = applied.metadata().get(MANAGED_FIELDS).is_some();
        match if is_overwritten { Managers::of(live) } else { Managers::stored(copied) } {
            Ok(managers) => Ok((merged, managers)),
            Err(why) => Err(ApiError::unclassified(format!("failed to decode managed fields: {why}"))),
        }
    }
}

fn mistyped(role: &str, object: &Value, errors: &TypeErrors) -> ApiError {
    ApiError::unclassified(format!("failed to create typed {role} object ({}): {errors}", describe(object)))
}

/// How the errors of an apply name an object.
pub fn describe(object: &Value) -> String {
    format!("{}/{}; {}", object.namespace(), object.name(), type_of(object))
}

/// Go's form of a group, version and kind, in which a malformed apiVersion blanks all three.
fn type_of(object: &Value) -> String {
    match split_api_version(object.api_version()) {
        (_, version) if version.contains('/') => "/, Kind=".to_owned(),
        (group, version) => format!("{group}/{version}, Kind={}", object.kind()),
    }
}
