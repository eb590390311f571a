//! What one built-in kind adds to its schema.

use std::ops::{Deref, DerefMut};

use crdplane_object::names::NameRule;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Path, Release, Value};
use crdplane_resource::Part;
use crdplane_resource::deletion::DeleteOptions;

use crate::check::At;

pub type FieldPaths = &'static [&'static [&'static str]];

/// A write in progress. There is no old object on a create.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub old: Option<&'a Value>,
    pub part: Part,
    pub now: Timestamp,
    pub release: Release,
}

/// What a valid object is warned of.
pub struct Warnings {
    pub release: Release,
    pub found: Vec<String>,
}

impl Deref for Warnings {
    type Target = Vec<String>;

    fn deref(&self) -> &Vec<String> {
        &self.found
    }
}

impl DerefMut for Warnings {
    fn deref_mut(&mut self) -> &mut Vec<String> {
        &mut self.found
    }
}

/// Start from [`Rules::PLAIN`].
pub struct Rules {
    pub name: NameRule,
    /// The fields whose change raises the generation. With none, the kind counts no generations.
    pub generation: FieldPaths,
    /// Whether a change counts even if the write then drops it.
    pub counts_dropped: bool,
    /// Whether an empty list that is spared counts as a change. It is never stored, so it does each time.
    pub counts_empty: bool,
    /// What a write to `/status` cannot change.
    pub status_resets: FieldPaths,
    /// Whether a create may bring its own status.
    pub creates_status: bool,
    /// Where a rule tells an empty list or map from none. Decoding keeps those, and the write must refuse or drop them.
    pub spares_empty: fn(&Path<'_>) -> bool,
    /// Why an object that fits its schema cannot be read all the same.
    pub unreadable: fn(&Value) -> Option<String>,
    /// Runs once the fields that the write may not set are reset.
    pub prepare: fn(&mut Value, Write<'_>),
    /// Checks all but the metadata and the status, given the old object of an update.
    pub validate: fn(&At<'_>, Option<&Value>),
    /// Checks a write to `/status` or another subresource.
    pub validate_part: fn(&At<'_>, &Value, Part),
    pub warn_on_arrival: fn(&Value) -> Vec<String>,
    pub warn: fn(&Value, Option<&Value>, &mut Warnings),
    pub warn_of_status: fn(&Value, &mut Warnings),
    /// Labels for field selectors. Unless `select` knows better, each is the path of its value.
    pub selectable: &'static [&'static str],
    pub select: fn(&Value, &str) -> Option<Value>,
    pub check_deletion: fn(&Value, &DeleteOptions) -> Result<Vec<String>, ApiError>,
    pub grace_period: fn(&Value, Option<i64>) -> Option<i64>,
    pub to_storage: fn(&mut Value),
    pub from_storage: fn(&mut Value),
}

impl Rules {
    pub const PLAIN: Self = Self {
        name: NameRule::Subdomain,
        generation: &[],
        counts_dropped: false,
        counts_empty: false,
        status_resets: &[&["spec"]],
        creates_status: false,
        spares_empty: crate::pod::refuses_empty,
        unreadable: |_| None,
        prepare: |_, _| {},
        validate: |_, _| {},
        validate_part: |_, _, _| {},
        warn_on_arrival: |_| Vec::new(),
        warn: |_, _, _| {},
        warn_of_status: |_, _| {},
        selectable: &[],
        select: |_, _| None,
        check_deletion: |_, _| Ok(Vec::new()),
        grace_period: |_, _| None,
        to_storage: |_| {},
        from_storage: |_| {},
    };

    /// The generation follows the spec.
    pub const COUNTED: Self = Self { generation: &[&["spec"]], ..Self::PLAIN };

    /// As [`Self::COUNTED`], and `/status` leaves the metadata alone too.
    pub const GUARDED: Self = Self { status_resets: &[&["metadata"], &["spec"]], ..Self::COUNTED };

    /// As [`Self::GUARDED`], for a kind that counts no generations.
    pub const GUARDED_STATUS: Self = Self { generation: &[], ..Self::GUARDED };
}
