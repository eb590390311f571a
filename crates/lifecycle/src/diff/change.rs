use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Something that works today will fail, or data will be lost.
    Breaking,
    /// Whether anything fails depends on what the definitions do not tell.
    Risky,
    Safe,
}

/// What changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    CrdAdded,
    CrdRemoved,
    Scope,
    Names,
    Conversion,
    VersionAdded,
    VersionRemoved,
    StoredVersionRemoved,
    Deprecation,
    StorageVersion,
    VersionsDiffer,
    Subresource,
    SelectableField,
    Columns,
    FieldAdded,
    FieldRemoved,
    UnknownFields,
    Type,
    Required,
    Enum,
    Bound,
    Pattern,
    Format,
    Default,
    Nullable,
    ListType,
    MapType,
    EmbeddedResource,
    Junctor,
    Rule,
    ObjectInvalid,
    ObjectLosesFields,
    ObjectDefaults,
}

impl Check {
    fn hurts(self, severity: Severity) -> &'static str {
        use Check::*;
        match (self, severity) {
            (_, Severity::Safe) | (CrdAdded | VersionAdded | Deprecation | Columns, _) => "",
            (CrdRemoved, _) => "everyone who uses it: deleting a CRD deletes its objects",
            (Scope, _) => "every client and every stored object; a cluster refuses this change",
            (Names, _) => "manifests, scripts and people that use the old name",
            (Conversion, _) => "clients of every version but the stored one",
            (VersionRemoved, Severity::Risky) => "clusters whose status.storedVersions still lists it",
            (VersionRemoved, _) => "clients and manifests that use this version",
            (StoredVersionRemoved, _) => "objects stored in it, which could no longer be read",
            (StorageVersion, _) => "rollbacks, and whoever removes the old version before `crdplane migrate` has run",
            (VersionsDiffer, _) => "objects that are written in one version and read or stored in another",
            (Subresource, _) => "controllers and autoscalers that write status or scale",
            (SelectableField, _) => "clients that list or watch by this field",
            (FieldRemoved | UnknownFields, Severity::Breaking) => {
                "stored objects, which lose the data, and clients that set it"
            }
            (Default, Severity::Risky) => "objects that leave the field out: their meaning changes",
            (ListType | MapType, Severity::Risky) => "server-side apply: it merges and assigns owners differently",
            (Enum | Type | Nullable | FieldRemoved, Severity::Risky) => "readers that expect only the old values",
            (ObjectInvalid, _) => "whoever changes that part of the object, or creates it again",
            (ObjectLosesFields | ObjectDefaults, _) => "the owner of this object",
            _ => "manifests and stored objects that do not meet the new rule",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    pub crd: String,
    pub severity: Severity,
    pub check: Check,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<String>,
    /// The field, as `.spec.rules[*].name`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The stored object, as `namespace/name`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub object: String,
    pub message: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub hurts: &'static str,
    /// The reason that a waiver gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

impl Change {
    pub(super) fn new(severity: Severity, check: Check, message: impl Into<String>) -> Self {
        Self {
            crd: String::new(),
            severity,
            check,
            versions: Vec::new(),
            path: String::new(),
            object: String::new(),
            message: message.into(),
            hurts: check.hurts(severity),
            waived: None,
        }
    }

    pub(super) fn of(self, crd: &str) -> Self {
        Self { crd: crd.into(), ..self }
    }

    pub(super) fn in_version(self, version: &str) -> Self {
        Self { versions: vec![version.into()], ..self }
    }

    /// Whether the schema stops keeping data that it kept.
    pub(crate) fn drops_fields(&self) -> bool {
        self.severity == Severity::Breaking && matches!(self.check, Check::FieldRemoved | Check::UnknownFields)
    }

    pub(crate) fn line(&self) -> String {
        let place = self.place();
        if place.is_empty() { self.message.clone() } else { format!("{place}: {}", self.message) }
    }

    /// The versions, field and object that it is about.
    pub(crate) fn place(&self) -> String {
        let versions = self.versions.join(",");
        let parts = [&versions, &self.path, &self.object].into_iter().filter(|part| !part.is_empty());
        parts.map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}
