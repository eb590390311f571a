//! The first step of every write: from a parsed body to an object of this resource.

use std::fmt::Write;

use crdplane_object::{ApiError, Value, go, split_api_version};

use crate::{Resource, fault_order};

const MISSING_KIND: &str = "Object 'Kind' is missing in";

/// What to do about unknown and duplicate fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FieldValidation {
    Ignore,
    #[default]
    Warn,
    Strict,
}

/// A body that is no object of the resource. A patch reports `problem` in its own way.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Undecodable {
    /// The kind and version that the body claims, once they are known.
    claim: Option<(String, String)>,
    pub problem: String,
}

impl Undecodable {
    /// A body whose kind cannot be told.
    pub fn unrecognized(problem: impl ToString) -> Self {
        Self { claim: None, problem: problem.to_string() }
    }

    fn unfit(object: &Value, problem: impl ToString) -> Self {
        let claim = (object.kind().to_owned(), split_api_version(object.api_version()).1.to_owned());
        Self { claim: Some(claim), problem: problem.to_string() }
    }

    /// The reply to a create or update with this `body`.
    pub fn to_api_error(&self, resource: &Resource, body: &[u8]) -> ApiError {
        let (expected, problem) = (&resource.kind, &self.problem);
        ApiError::bad_request(match &self.claim {
            Some((kind, version)) => {
                format!("{kind} in version {} cannot be handled as a {expected}: {problem}", go::quote(version))
            }
            None => {
                // Kubernetes quotes a JSON body as it was sent.
                let is_quoted = problem.starts_with(MISSING_KIND) && body.starts_with(b"{");
                let problem =
                    if is_quoted { &format!("{MISSING_KIND} '{}'", String::from_utf8_lossy(body)) } else { problem };
                format!(
                    "the object provided is unrecognized (must be of type {expected}): {problem} ({})",
                    excerpt(body)
                )
            }
        })
    }
}

fn excerpt(body: &[u8]) -> String {
    const SHOWN_BYTES: usize = 30;
    let head = &body[..body.len().min(SHOWN_BYTES)];
    let shown = match head.first() {
        None => return "<empty>".to_owned(),
        Some(b'{') => String::from_utf8_lossy(head).into_owned(),
        Some(_) => head.iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        }),
    };
    if body.len() > SHOWN_BYTES { shown + " ..." } else { shown }
}

fn check_type_meta(object: &Value) -> Result<(), Undecodable> {
    let unreadable = |what: &Value, target: &str| {
        let found = go::json_type(what);
        Undecodable::unrecognized(format!(
            "couldn't get version/kind; json parse error: json: cannot unmarshal {found} into Go {target}"
        ))
    };
    if !matches!(object, Value::Map(_) | Value::Null) {
        let target = r#"value of type struct { APIVersion string "json:\"apiVersion,omitempty\""; Kind string "json:\"kind,omitempty\"" }"#;
        return Err(unreadable(object, target));
    }
    if let Some(key) =
        ["apiVersion", "kind"].into_iter().find(|&key| !matches!(object[key], Value::String(_) | Value::Null))
    {
        return Err(unreadable(&object[key], &format!("struct field .{key} of type string")));
    }
    if split_api_version(object.api_version()).1.contains('/') {
        return Err(Undecodable::unrecognized(format!("unexpected GroupVersion string: {}", object.api_version())));
    }
    Ok(())
}

impl Resource {
    /// Prunes and defaults `object`, and returns the warnings. `faults` are those that parsing found, such as
    /// `duplicate field "spec.size"`. `json` is its text, if it came as that.
    pub fn decode(
        &self,
        object: &mut Value,
        json: Option<&[u8]>,
        mut faults: Vec<String>,
        validation: FieldValidation,
    ) -> Result<Vec<String>, Undecodable> {
        check_type_meta(object)?;
        if !self.custom {
            self.complete_type_meta(object)?;
        } else if object.kind().is_empty() {
            return Err(Undecodable::unrecognized(format!("{MISSING_KIND} '{object}'")));
        }
        // Go's structs tell an empty list from none, and this one asks to forget the object's managers.
        let resets_managers = !self.custom && object.metadata()["managedFields"].as_list().is_some_and(<[_]>::is_empty);
        let decoded = self.rules.decode(object).map_err(|error| Undecodable::unfit(object, error))?;
        if resets_managers {
            object.metadata_mut().entry("managedFields").make_list();
        }
        // An object of another kind is refused later, and its fields are not this schema's to judge.
        if object.kind() == self.kind && object.api_version() == self.api_version {
            faults.extend(decoded.unknown_fields.iter().map(|path| format!("unknown field \"{path}\"")));
        }
        if let Some(json) = json.filter(|_| faults.len() > 1 && !self.custom) {
            fault_order::sort(&mut faults, json);
        }
        match validation {
            FieldValidation::Ignore => Ok(Vec::new()),
            FieldValidation::Strict if !faults.is_empty() => {
                Err(Undecodable::unfit(object, format!("strict decoding error: {}", faults.join(", "))))
            }
            _ => Ok(faults),
        }
    }

    /// A built-in object may leave its kind and version to the URL.
    fn complete_type_meta(&self, object: &mut Value) -> Result<(), Undecodable> {
        for (key, expected) in [("apiVersion", &self.api_version), ("kind", &self.kind)] {
            if object[key].text().is_empty() {
                object.set(key, expected);
            }
        }
        // The one retired version that Kubernetes still takes.
        if self.kind == "Eviction" && object.api_version() == "policy/v1beta1" {
            object.set("apiVersion", &self.api_version);
        }
        let (kind, api_version) = (object.kind(), object.api_version());
        let (group, version) = split_api_version(api_version);
        let problem = if kind == self.kind && api_version == self.api_version {
            return Ok(());
        } else if crdplane_facts::find(self.release, group, version, kind).is_none() {
            let (kind, api_version) = (go::quote(kind), go::quote(api_version));
            format!(
                "no kind {kind} is registered for version {api_version} in scheme \"pkg/api/legacyscheme/scheme.go:30\""
            )
        } else if kind == self.kind {
            // `check_api_version` has the words for this.
            return Ok(());
        } else {
            format!("converting ({version}.{kind}) to ({}.{}): unknown conversion", self.go_package(), self.kind)
        };
        Err(Undecodable::unfit(object, problem))
    }

    pub fn check_api_version(&self, object: &Value) -> Result<(), ApiError> {
        let (found, expected) = (object.api_version(), &self.api_version);
        if found == expected {
            return Ok(());
        }
        Err(ApiError::bad_request(format!(
            "the API version in the data ({found}) does not match the expected API version ({expected})"
        )))
    }
}
