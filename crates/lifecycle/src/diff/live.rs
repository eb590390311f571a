//! What a new definition would do to the objects that a cluster holds.

use std::collections::HashSet;

use crdplane_object::Value;
use crdplane_resource::{Part, Resource};

use super::{Change, Check, Severity, compare, defaults};
use crate::cluster::Detail;
use crate::crd::schema_of;
use crate::text::{object_name, some_of};
use crate::{Cluster, Crd, Result, hidden};

/// Why `object`, which `resource` has decoded, could not be created today: `(field, message)`.
pub(crate) fn complaints(resource: &Resource, object: &Value) -> Vec<(String, String)> {
    let errors = resource.rules.validate(object, None, Part::Main).into_iter();
    // That rules went unchecked is no fault of its own.
    let errors = errors.filter(|error| !error.detail.starts_with("some validation rules were not checked"));
    errors.map(|error| (error.field.clone(), error.to_string())).collect()
}

pub(crate) async fn objects_at_risk(cluster: &Cluster, old: &Crd, new: &Crd, namespace: &str) -> Result<Vec<Change>> {
    let changes = compare(old, new);
    // A new field may come with a default.
    let may_default = new.versions().iter().any(|it| defaults::differ(old.schema(it["name"].text()), schema_of(it)));
    let worrying: Vec<_> = changes.iter().filter(|change| change.severity != Severity::Safe).collect();
    // Reading may need the very webhook that this change repairs.
    let touches_objects = |change: &&Change| match change.check {
        Check::Conversion => !new.has_webhook(),
        check => !matches!(check, Check::Subresource | Check::SelectableField),
    };
    if !may_default && !worrying.iter().any(touches_objects) {
        return Ok(Vec::new());
    }
    let Some(readable) = old.readable_version()? else { return Ok(Vec::new()) };
    let release = cluster.release().await?;
    let (before, after) = (old.engine(release), new.engine(release));
    // An object may show more in a version in which it is stored, and may be invalid in one version alone.
    let is_affected =
        |name: &str| worrying.iter().any(|change| !change.path.is_empty() && change.versions.iter().any(|v| v == name));
    let others = old.served_versions().filter(|&name| name != readable && (old.stores(name) || is_affected(name)));

    let (mut found, mut reported) = (Vec::new(), HashSet::new());
    for version in [readable].into_iter().chain(others) {
        // Without a webhook, what is stored also passes through the new storage version as it is.
        let relabelled = after.storage().filter(|_| !new.has_webhook() && (old.stores(version) || version == readable));
        let route: Vec<_> = after.version(version).into_iter().chain(relabelled).map(|step| &*step.resource).collect();
        let Some(current) = before.version(version).filter(|_| !route.is_empty()) else { continue };
        let mut pages = cluster.pages(&old.api_type(version).collection(namespace), Detail::Whole);
        while let Some(page) = pages.next().await? {
            for object in page {
                let name = object_name(&object);
                // With fields that cannot be seen yet, only a loss can be judged.
                let regains_fields = !hidden::fields(old, &object).is_subset(&hidden::fields(new, &object));
                let next = after.version(version).filter(|_| may_default);
                let defaulted = next.map(|next| defaults::changed(&object, old.schema(version), &next.resource));
                let defaulted = defaulted.filter(|fields| !fields.is_empty()).map(|fields| {
                    Change::new(
                        Severity::Risky,
                        Check::ObjectDefaults,
                        format!("gets other defaults: {}", some_of(fields)),
                    )
                });
                for change in examine(object, &current.resource, &route).into_iter().chain(defaulted) {
                    let is_known = !regains_fields || change.check == Check::ObjectLosesFields;
                    if is_known && reported.insert((name.clone(), change.check)) {
                        found.push(Change { object: name.clone(), ..change }.in_version(version).of(old.name()));
                    }
                }
            }
        }
    }
    Ok(found)
}

fn examine(original: Value, current: &Resource, route: &[&Resource]) -> Vec<Change> {
    let (mut object, mut lost, mut faults) = (original.clone(), Vec::new(), Vec::new());
    for (index, resource) in route.iter().enumerate() {
        object.set("apiVersion", &resource.api_version);
        object.set("kind", &resource.kind);
        match resource.rules.decode(&mut object) {
            Ok(decoded) => lost.extend(decoded.unknown_fields),
            Err(error) => faults.push((String::new(), error.to_string())),
        }
        if index == 0 {
            faults.extend(complaints(resource, &object));
        }
    }
    if !faults.is_empty() {
        let familiar: HashSet<_> = complaints(current, &original).into_iter().map(|(field, _)| field).collect();
        faults.retain(|(field, _)| !familiar.contains(field));
    }
    let mut changes = Vec::new();
    if !lost.is_empty() {
        changes.push(Change::new(
            Severity::Breaking,
            Check::ObjectLosesFields,
            format!("would lose {}", some_of(lost)),
        ));
    }
    if !faults.is_empty() {
        let message = format!("would be invalid: {}", some_of(faults.iter().map(|(_, message)| message)));
        changes.push(Change::new(Severity::Breaking, Check::ObjectInvalid, message));
    }
    changes
}
