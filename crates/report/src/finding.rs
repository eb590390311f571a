//! One thing that a client does wrong.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crdplane_object::text::Plain;
use crdplane_object::{Value, value};
use crdplane_store::Key;

use crate::clients::Client;

/// Past this many, new kinds of finding are left out.
const MAX_FINDINGS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Check {
    Denied,
    ConflictLoop,
    NoOpWrites,
    HotLoop,
    Fight,
    PrunedField,
    Ownerless,
    StuckFinalizer,
    DeprecatedApi,
    MissingVerb,
    UnusedVerb,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no such check; the checks are {}", Check::ALL.map(Check::name).join(", "))]
pub struct UnknownCheck;

impl Check {
    pub const ALL: [Self; 11] = [
        Self::Denied,
        Self::ConflictLoop,
        Self::NoOpWrites,
        Self::HotLoop,
        Self::Fight,
        Self::PrunedField,
        Self::Ownerless,
        Self::StuckFinalizer,
        Self::DeprecatedApi,
        Self::MissingVerb,
        Self::UnusedVerb,
    ];

    pub const fn name(self) -> &'static str {
        self.name_and_cure().0
    }

    pub const fn cure(self) -> &'static str {
        self.name_and_cure().1
    }

    const fn name_and_cure(self) -> (&'static str, &'static str) {
        match self {
            Self::Denied => ("denied", "Add this verb and type to the client's role, or stop making the request."),
            Self::ConflictLoop => ("conflict-loop", "Read the object again before each try, or send a patch."),
            Self::NoOpWrites => ("no-op-writes", "Compare with the object at hand, and write only if it differs."),
            Self::HotLoop => {
                ("hot-loop", "Each write sets off the next. Change a time or a count only with a real change.")
            }
            Self::Fight => ("fight", "Give the field one owner, and leave it out of what the others write."),
            Self::PrunedField => ("pruned-field", "Correct the field's name, or add it to the CRD's schema."),
            Self::Ownerless => ("ownerless", "Set an owner reference on it, or remove it under a finalizer."),
            Self::StuckFinalizer => {
                ("stuck-finalizer", "Remove the finalizer after cleaning up, also if nothing was left to clean.")
            }
            Self::DeprecatedApi => ("deprecated-api", "Move to the version that replaces it."),
            Self::MissingVerb => ("missing-verb", "Add it to the roles, or the request fails on a cluster."),
            Self::UnusedVerb => ("unused-verb", "Take it out of the role, or add a test that needs it."),
        }
    }
}

impl FromStr for Check {
    type Err = UnknownCheck;

    fn from_str(name: &str) -> Result<Self, UnknownCheck> {
        Self::ALL.into_iter().find(|check| check.name() == name).ok_or(UnknownCheck)
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: Check,
    /// `None` if it is about a role.
    pub client: Option<Arc<Client>>,
    /// It names the type and not the object, so that repeats are one finding.
    pub message: String,
    pub count: usize,
    /// The first object that it was seen on.
    pub example: Option<Key>,
    /// What the server said, or what else there is to know of the example.
    pub detail: String,
}

impl Finding {
    pub(crate) fn new(check: Check, client: &Arc<Client>, example: &Key, message: String) -> Self {
        let example = Some(example.clone()).filter(|key| !key.name.is_empty());
        Self { check, client: Some(client.clone()), message, count: 1, example, detail: String::new() }
    }

    pub fn client_name(&self) -> String {
        self.client.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    /// The same for as long as it is the same finding.
    pub fn identity(&self) -> (Check, String, String) {
        (self.check, self.client_name(), self.message.clone())
    }

    pub fn to_value(&self) -> Value {
        let mut finding = value!({
            "check": self.check.name(), "client": self.client_name(), "message": &self.message,
            "count": self.count, "cure": self.check.cure(),
        });
        finding.set_or_remove("example", self.example.as_ref().map(crate::timeline::reference));
        finding.set_or_remove("detail", Some(&self.detail).filter(|detail| !detail.is_empty()));
        finding
    }
}

pub(crate) fn object_name(key: &Key) -> String {
    if key.namespace.is_empty() { key.name.to_string() } else { format!("{}/{}", key.namespace, key.name) }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let client = self.client.as_ref().map(|client| format!("{client} ")).unwrap_or_default();
        write!(f, "{}: {}{}", self.check.name(), Plain(client), Plain(&self.message))?;
        if self.count > 1 {
            write!(f, " ({} times)", self.count)?;
        }
        if let Some(example) = &self.example {
            write!(f, "\n  example: {}", Plain(object_name(example)))?;
        }
        if !self.detail.is_empty() {
            write!(f, "\n  {}", Plain(&self.detail))?;
        }
        write!(f, "\n  {}", self.check.cure())
    }
}

#[derive(Default, Clone)]
pub(crate) struct Findings(BTreeMap<(Check, String, String), Finding>);

impl Findings {
    pub fn add(&mut self, finding: Finding) {
        let identity = finding.identity();
        if let Some(known) = self.0.get_mut(&identity) {
            known.count += finding.count;
        } else if self.0.len() < MAX_FINDINGS {
            self.0.insert(identity, finding);
        }
    }

    pub fn into_vec(self) -> Vec<Finding> {
        self.0.into_values().collect()
    }
}
