//! The checks on a whole definition, in the order in which Kubernetes reports them.

use crdplane_object::names::{NameRule, dns_subdomain};
use crdplane_object::{FieldError, FieldErrors, Path, Release, Value, metadata};

use super::leniency::Leniency;
use super::props::Keyword;
use super::status::is_true;
use super::{approval, conversion, names, schemas, versions};
use crate::Part;

/// A definition under review.
#[derive(Clone, Copy)]
pub(super) struct Review<'a> {
    pub crd: &'a Value,
    pub old: Option<&'a Value>,
    pub leniency: Leniency,
    pub release: Release,
}

pub(super) fn check(crd: &Value, old: Option<&Value>, part: Part, release: Release) -> FieldErrors {
    let strict = Review { crd, old, release, leniency: Leniency::default() };
    let errors = strict.check(part);
    // Finding what the old definition got away with costs as much as a check, so only a refusal pays for it.
    match old.filter(|_| !errors.is_empty()).map(Leniency::earned_by) {
        Some(leniency) if leniency != strict.leniency => Review { leniency, ..strict }.check(part),
        _ => errors,
    }
}

impl Review<'_> {
    fn check(self, part: Part) -> FieldErrors {
        let mut errors = self.check_metadata();
        if part == Part::Main {
            self.check_spec(&mut errors);
            self.check_immutable(&mut errors);
        }
        names::check(&self.crd["status"]["acceptedNames"], &Path::new("status.acceptedNames"), &mut errors);
        if part == Part::Main {
            versions::check_stored(self.crd, &mut errors);
            errors.extend(approval::check(self.crd, self.old));
            if preserves_unknown_fields(self.crd) && !self.old.is_some_and(preserves_unknown_fields) {
                let detail = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in \
                              spec.versions[*].schema instead";
                errors.push(FieldError::invalid("spec.preserveUnknownFields", true, detail));
            }
        }
        errors
    }

    fn check_metadata(self) -> FieldErrors {
        let (own, path) = (self.crd.metadata(), Path::new("metadata"));
        if let Some(old) = self.old {
            return metadata::validate_update(own, old.metadata(), &path, self.release);
        }
        let spec = &self.crd["spec"];
        let expected = format!("{}.{}", spec["names"]["plural"].text(), spec["group"].text());
        let mut errors = metadata::validate(own, false, NameRule::Subdomain, &path, self.release);
        for key in ["name", "generateName"] {
            let name = own[key].text();
            if !name.is_empty() && name != expected {
                let error = FieldError::invalid(path.field(key), name, r#"must be spec.names.plural+"."+spec.group"#);
                let is_earlier =
                    |other: &&FieldError| other.field == error.field || other.field == "metadata.generateName";
                errors.insert(errors.iter().take_while(is_earlier).count(), error);
            }
        }
        errors
    }

    fn check_spec(self, errors: &mut FieldErrors) {
        let spec = &self.crd["spec"];
        let group = spec["group"].text();
        if group.is_empty() {
            errors.push(FieldError::required("spec.group", ""));
        } else if let Some(error) = names::joined(dns_subdomain(group), "spec.group", group) {
            errors.push(error);
        } else if !group.contains('.') {
            errors.push(FieldError::invalid("spec.group", group, "should be a domain with at least one dot"));
        }
        errors.extend(demand_choice(&spec["scope"], "spec.scope", &["Cluster", "Namespaced"]));

        versions::check_schemas_exist(self, errors);
        let preserves = preserves_unknown_fields(self.crd);
        if preserves && schemas(self.crd).any(|root| root.any(&mut |props| props.has(Keyword::Default))) {
            let detail = "must be false in order to use defaults in the schema";
            errors.push(FieldError::invalid("spec.preserveUnknownFields", true, detail));
        }
        let shared = versions::Shared::among(&spec["versions"]);
        versions::check_each(self, shared, errors);
        for key in ["plural", "singular", "kind", "listKind"] {
            if spec["names"][key].text().is_empty() {
                errors.push(FieldError::required(Path::new("spec.names").field(key), ""));
            }
        }
        names::check(&spec["names"], &Path::new("spec.names"), errors);
        versions::check_shared(self, shared, errors);
        conversion::check(self, errors);
    }

    fn check_immutable(self, errors: &mut FieldErrors) {
        let Some(old) = self.old else { return };
        let established = is_true(old, "Established");
        for (field, is_fixed) in [
            ("spec.scope", established),
            ("spec.names.kind", established),
            ("spec.group", true),
            ("spec.names.plural", true),
        ] {
            let [new, old] = [self.crd, old].map(|crd| field.split('.').fold(crd, |value, key| &value[key]).text());
            if is_fixed && new != old {
                errors.push(FieldError::immutable(field, new));
            }
        }
    }
}

/// The switch of the beta API, which only a definition that already has it may keep.
pub(super) fn preserves_unknown_fields(crd: &Value) -> bool {
    crd["spec"]["preserveUnknownFields"].is_true()
}

pub(super) fn demand_choice(value: &Value, field: &str, choices: &[&str]) -> Option<FieldError> {
    match value.text() {
        "" => Some(FieldError::required(field, "")),
        choice => (!choices.contains(&choice)).then(|| FieldError::not_supported(field, choice, choices)),
    }
}
