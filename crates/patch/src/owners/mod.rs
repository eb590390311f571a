//! Field ownership: who wrote which field, as `metadata.managedFields` records it.

mod admission;
mod apply;
mod conflicts;
mod last_applied;
mod managers;
mod prune;
mod scale;
mod update;
mod versions;

use std::borrow::Cow;

pub use admission::{keep_times_if_unchanged, restore_corrupt_managers};
pub use apply::{Applied, describe};
use crdplane_object::Value;
use crdplane_object::time::Timestamp;
pub use scale::ScaleOwners;
pub use versions::{Converted, Converter, SingleVersion};

use crate::Type;

const MANAGED_FIELDS: &str = "managedFields";

/// Paths of field names that an endpoint does not write, such as `status`. Writing them earns no ownership.
pub type Ignored = &'static [&'static [&'static str]];

/// One client's write through one endpoint. Every object that it is given is in `api_version`.
pub struct Writer<'a, C: Converter> {
    pub manager: &'a str,
    /// Empty for the object itself.
    pub subresource: &'a str,
    pub api_version: &'a str,
    pub kind: &'a str,
    pub shape: C::Type,
    pub ignored: Ignored,
    pub converter: &'a C,
    pub now: Timestamp,
}

impl<C: Converter> Writer<'_, C> {
    /// What stands for the live object when there is none.
    fn blank(&self) -> Value {
        let mut blank = self.shape.blank();
        blank.set("apiVersion", self.api_version);
        blank.set("kind", self.kind);
        blank
    }

    fn or_blank<'v>(&self, live: Option<&'v Value>) -> Cow<'v, Value> {
        live.map_or_else(|| Cow::Owned(self.blank()), Cow::Borrowed)
    }
}

fn take_managed_fields(object: &mut Value) -> Value {
    object.get_mut("metadata").and_then(|metadata| metadata.remove(MANAGED_FIELDS)).unwrap_or_default()
}

/// Whether two objects are `equal` in all but their managers.
fn same_content(left: &Value, right: &Value, equal: fn(&Value, &Value) -> bool) -> bool {
    same_except(left, right, "metadata", equal) && same_except(left.metadata(), right.metadata(), MANAGED_FIELDS, equal)
}

fn same_except(left: &Value, right: &Value, except: &str, equal: fn(&Value, &Value) -> bool) -> bool {
    let [mut left, mut right] = [left, right].map(|map| map.entries().filter(|(key, _)| *key != except));
    left.all(|l| right.next().is_some_and(|r| l.0 == r.0 && equal(l.1, r.1))) && right.next().is_none()
}
