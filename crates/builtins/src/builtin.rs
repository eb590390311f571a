//! The one [`Kind`] behind all built-in kinds: the facts table and a kind's [`Rules`] drive it.

use std::sync::OnceLock;

use crdplane_facts::{Message, normalise, normalise_sparing};
use crdplane_object::names::NameRule;
use crdplane_object::release::Change;
use crdplane_object::selector::LabelSelector;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, FieldErrors, Gate, Path, Release, Str, Value, metadata, value};
use crdplane_resource::deletion::DeleteOptions;
use crdplane_resource::{Column, DecodeError, Decoded, Kind, Part, Shape, Traits};

use crate::catalog::Entry;
use crate::check::{self, follow};
use crate::rules::{FieldPaths, Warnings, Write};
use crate::{address, declared, defaults, gates, spelling, tables};

pub struct Builtin {
    entry: &'static Entry,
    release: Release,
    message: OnceLock<&'static Message>,
}

impl Builtin {
    pub const fn new(entry: &'static Entry, release: Release) -> Self {
        Self { entry, release, message: OnceLock::new() }
    }

    fn message(&self) -> &'static Message {
        self.message.get_or_init(|| {
            crdplane_facts::message(self.release, self.entry.api_version, self.entry.kind)
                .expect("the table has every served kind")
        })
    }

    fn needs_qualified_finalizers(&self, part: Part) -> bool {
        const LENIENT: [&str; 5] = ["admissionregistration.", "apiregistration.", "coordination.", "node.", "policy/"];
        let Entry { api_version, kind, .. } = *self.entry;
        (api_version, kind) != ("v1", "Event")
            && (kind, part) != ("CronJob", Part::Status)
            && !LENIENT.iter().any(|group| api_version.starts_with(group))
    }

    /// Otherwise the metadata gets only the check that all kinds get, which allows any name that fits in a URL.
    fn checks_metadata(&self, is_update: bool) -> bool {
        const ONLY_WHEN_NEW: &str = "CSIDriver CronJob DaemonSet Deployment DeviceTaintRule HorizontalPodAutoscaler Lease \
            PodCertificateRequest PodTemplate PriorityClass ReplicaSet ResourceQuota ResourceSlice Service ServiceCIDR \
            StatefulSet";
        let Entry { api_version, kind, .. } = *self.entry;
        let never = kind == "PodDisruptionBudget" || (api_version, kind) == ("v1", "Event");
        let is_now_spared = match kind {
            "ReplicationController" => self.release.has(Change::UpdatesValidatedOnce),
            "NetworkPolicy" => self.release.has(Change::NetworkPolicyValidatedOnce),
            _ => kind == "Job" && self.release.has(Change::PodSpecRevised),
        };
        !(never || is_update && (is_now_spared || ONLY_WHEN_NEW.split(' ').any(|name| name == kind)))
    }

    fn check_metadata(&self, object: &Value) -> FieldErrors {
        let name = match self.entry.rules.name {
            NameRule::Label1035 if self.release.has(Gate::RelaxedServiceNameValidation) => NameRule::Label,
            rule => rule,
        };
        let mut errors =
            metadata::validate(object.metadata(), self.entry.namespaced, name, &Path::new("metadata"), self.release);
        if self.entry.kind == "DeviceClass" && self.release.has(Change::DeviceNamesRevised) {
            errors.retain(|error| error.field != "metadata.generateName");
        }
        errors
    }

    fn empty_status(&self) -> Option<Value> {
        let message = self.message().field("status")?.ty.message()?;
        let mut status = value!({});
        normalise(message, &mut status, &mut Vec::new()).ok()?;
        defaults::apply(message, &mut status, self.release);
        Some(status)
    }
}

/// Takes the value at `path` from the old object.
pub fn restore(object: &mut Value, old: &Value, path: &[&str]) {
    match path {
        ["metadata"] => {
            for key in ["labels", "annotations", "finalizers", "ownerReferences", "deletionTimestamp", "selfLink"] {
                restore(object, old, &["metadata", key]);
            }
        }
        [parents @ .., last] => {
            if let Some(parent) = object.at_mut(parents) {
                parent.set_or_remove(last, old.at(path));
            }
        }
        [] => {}
    }
}

impl Kind for Builtin {
    fn traits(&self) -> Traits {
        self.entry.traits
    }

    fn shape(&self) -> Shape<'_> {
        Shape::builtin(self.message())
    }

    fn decode(&self, object: &mut Value) -> Result<Decoded, DecodeError> {
        let mut unknown_fields = Vec::new();
        normalise_sparing(self.message(), object, &mut unknown_fields, self.entry.rules.spares_empty)
            .map_err(|error| DecodeError(error.to_string()))?;
        defaults::apply(self.message(), object, self.release);
        (self.entry.rules.unreadable)(object).map_or(Ok(Decoded { unknown_fields }), |why| Err(DecodeError(why)))
    }

    fn prune(&self, object: &mut Value) -> Result<(), DecodeError> {
        normalise(self.message(), object, &mut Vec::new()).map_err(|error| DecodeError(error.to_string()))
    }

    fn schema_hash(&self) -> u64 {
        self.release.fingerprint()
    }

    fn prepare(&self, object: &mut Value, old: Option<&Value>, part: Part, now: Timestamp) {
        let rules = self.entry.rules;
        let differs = |object: &Value, old| {
            let old = spelling::as_in(self.message(), old, object);
            rules.generation.iter().any(|path| object.at(path) != old.at(path))
        };
        let mut differed = rules.counts_dropped && old.is_some_and(|old| differs(object, old));
        if rules.counts_empty {
            let sent = object.clone();
            differed |=
                self.prune(object).is_ok() && rules.generation.iter().any(|path| object.at(path) != sent.at(path));
        }
        // A Node may declare features through `/status` while their gate is closed.
        let features = (self.entry.kind == "Node" && part == Part::Status)
            .then(|| object["status"].get("declaredFeatures").cloned());
        gates::drop_disabled(self.message(), object, old, self.release);
        if let Some(features) = features.flatten() {
            object.entry("status").set("declaredFeatures", features);
        }
        let writes_status = self.entry.kind == "ServiceCIDR" && !self.release.has(Gate::ServiceCIDRStatusFieldWiping);
        match old {
            Some(_) if writes_status && part == Part::Main => {}
            Some(old) => self.reset_fields(part).iter().for_each(|path| restore(object, old, path)),
            None if self.entry.has_status(self.release) && !rules.creates_status => {
                object.set("status", self.empty_status())
            }
            None => {}
        }
        (rules.prepare)(object, Write { old, part, now, release: self.release });
        if !rules.generation.is_empty() {
            match old {
                None => object.metadata_mut().set("generation", 1),
                Some(old) if part != Part::Status && (differed || differs(object, old)) => {
                    object.metadata_mut().set("generation", old.generation().saturating_add(1));
                }
                Some(_) => {}
            }
        }
    }

    fn validate(&self, object: &Value, old: Option<&Value>, part: Part) -> FieldErrors {
        let rules = self.entry.rules;
        let old = old.map(|old| spelling::as_in(self.message(), old, object));
        let old = old.as_deref();
        let mut errors = check::run(object, old, self.release, |at| match old {
            Some(old) if part != Part::Main => {
                if matches!(part, Part::Other("resize" | "ephemeralcontainers"))
                    || self.entry.kind == "VolumeAttachment"
                {
                    at.extend(self.check_metadata(object));
                }
                (rules.validate_part)(at, old, part);
            }
            _ => {
                if self.checks_metadata(old.is_some()) {
                    at.extend(self.check_metadata(object));
                }
                (rules.validate)(at, old);
            }
        });
        if self.needs_qualified_finalizers(part) && object.finalizers().next().is_some() {
            errors.extend(check::run(object, old, self.release, |at| {
                at.field("metadata.finalizers").each().for_each(|it| it.finalizer())
            }));
        }
        if self.release.has(Change::DeclarativeValidation) {
            errors.iter_mut().for_each(|error| declared::reword(self.entry.kind, error));
        }
        errors
    }

    fn warnings_on_arrival(&self, object: &Value) -> Vec<String> {
        (self.entry.rules.warn_on_arrival)(object)
    }

    fn warnings(&self, object: &Value, old: Option<&Value>, part: Part) -> Vec<String> {
        let mut warnings = Warnings { release: self.release, found: Vec::new() };
        match part {
            Part::Main => (self.entry.rules.warn)(object, old, &mut warnings),
            Part::Status => (self.entry.rules.warn_of_status)(object, &mut warnings),
            _ => {}
        }
        warnings.found.into_iter().map(|warning| address::reword(warning, self.release)).collect()
    }

    fn reset_fields(&self, part: Part) -> FieldPaths {
        match part {
            Part::Status => self.entry.rules.status_resets,
            Part::Other("approval") => &[&["spec"], &["status", "certificate"]],
            _ if self.entry.has_status(self.release) => &[&["status"]],
            _ => &[],
        }
    }

    fn convert_to_storage(&self, object: &mut Value) {
        (self.entry.rules.to_storage)(object);
    }

    fn convert_from_storage(&self, object: &mut Value) {
        (self.entry.rules.from_storage)(object);
    }

    fn check_deletion(&self, object: &Value, options: &DeleteOptions) -> Result<Vec<String>, ApiError> {
        (self.entry.rules.check_deletion)(object, options)
    }

    fn grace_period(&self, object: &Value, requested: Option<i64>) -> Option<i64> {
        (self.entry.rules.grace_period)(object, requested)
    }

    fn check_field_label(&self, label: &str) -> Result<(), ApiError> {
        match self.entry.rules.selectable {
            known
                if known.contains(&label) && (label != "spec.pool.name" || self.release.has(Change::SlicesByPool)) =>
            {
                Ok(())
            }
            // These cluster-wide kinds list their labels themselves, and leave this one out.
            _ if label == "metadata.namespace"
                && !matches!(
                    self.entry.kind,
                    "Node"
                        | "Namespace"
                        | "CertificateSigningRequest"
                        | "ClusterTrustBundle"
                        | "PodCertificateRequest"
                        | "ResourceSlice"
                ) =>
            {
                Ok(())
            }
            _ if self.entry.kind == "ResourceSlice" => Err(ApiError::bad_request(format!(
                "field label not supported for resource.k8s.io/v1, Kind=ResourceSlice: {label}"
            ))),
            [] => Err(ApiError::bad_request(format!(
                r#"{} is not a known field selector: only "metadata.name", "metadata.namespace""#,
                crdplane_object::go::quote(label)
            ))),
            _ => Err(ApiError::bad_request(format!("field label not supported: {label}"))),
        }
    }

    fn selectable_field(&self, object: &Value, label: &str) -> Str {
        match (self.entry.rules.select)(object, label).as_ref().unwrap_or_else(|| follow(object, label)) {
            Value::Null => Str::default(),
            Value::String(text) => text.clone(),
            other => other.to_string().into(),
        }
    }

    fn columns(&self) -> Vec<Column> {
        tables::of(self.entry.kind, self.release).columns()
    }

    fn cells(&self, object: &Value) -> Vec<Value> {
        let table = tables::of(self.entry.kind, self.release);
        if self.entry.stored_as.is_none() {
            return table.cells(object);
        }
        let mut stored = object.clone();
        self.convert_to_storage(&mut stored);
        table.cells(&stored)
    }

    fn row_conditions(&self, object: &Value) -> Option<Value> {
        let phase = &object["status"]["phase"];
        let message = match (self.entry.kind, phase.text()) {
            ("Pod", "Succeeded") => "The pod has completed successfully.",
            ("Pod", "Failed") => "The pod failed.",
            _ => return None,
        };
        Some(value!([{"type": "Completed", "status": "True", "reason": phase, "message": message}]))
    }

    fn scale_selector(&self, object: &Value) -> Result<Str, ApiError> {
        let selector = &object["spec"]["selector"];
        let selector = match self.entry.kind {
            "ReplicationController" => LabelSelector::from_value(&value!({"matchLabels": selector})),
            _ => LabelSelector::from_value(selector),
        };
        Ok(selector.map_err(ApiError::bad_request)?.to_string().into())
    }
}
