//! Recording a write that is not an apply: its manager takes whatever it changed.

use crdplane_object::{ApiError, Value, time};

use super::managers::{Manager, Managers, Operation};
use super::{Converter, MANAGED_FIELDS, Writer, take_managed_fields};
use crate::fields::{Duplicates, check};

impl<C: Converter> Writer<'_, C> {
    /// Rewrites the `managedFields` of `object`, which is to replace `live` or to be created.
    ///
    /// Ownership never fails a write. Where it cannot be worked out, the object is left without managers, and
    /// this returns false.
    pub async fn update(&self, live: Option<&Value>, object: &mut Value) -> bool {
        let live = &*self.or_blank(live);
        let mut managers = self.starting_managers(live, take_managed_fields(object));
        // An object that has lost its managers goes without until the next apply.
        if managers.0.is_empty() && !live.uid().is_empty() {
            return true;
        }
        let fits = |object| check(object, self.shape, Duplicates::Allowed).is_ok();
        if fits(object) && fits(live) && self.record(self.manager, live, object, &mut managers).await.is_ok() {
            managers.write_to(object);
            return true;
        }
        false
    }

    /// The client's list if it sent one that makes sense, and otherwise the stored one.
    fn starting_managers(&self, live: &Value, sent: Value) -> Managers {
        if sent.is_null() || !self.subresource.is_empty() {
            return Managers::of(live).unwrap_or_default();
        }
        let managers = match sent.items() {
            [] => return Managers::default(),
            [only] if only.entries().all(|(_, value)| value.is_null() || *value == "") => return Managers::default(),
            _ if sent == live.metadata()[MANAGED_FIELDS] => Managers::stored(sent),
            _ => Managers::parse(&sent),
        };
        managers.or_else(|_| Managers::of(live)).unwrap_or_default()
    }

    /// Gives the updater `name` all that differs between `live` and `new`.
    pub(super) async fn record(
        &self,
        name: &str,
        live: &Value,
        new: &Value,
        managers: &mut Managers,
    ) -> Result<(), ApiError> {
        let versions = self.reconcile(live, managers).await?;
        let diffs = self.diffs(live, new, &versions).await?;
        diffs.dispossess(managers);

        let mut taken = diffs.own.changed;
        taken.remove_identity();
        if !taken.is_empty() {
            let newcomer = Manager::new(name, Operation::Update, self.api_version, self.subresource);
            let mut updater = managers.take(&newcomer).unwrap_or(newcomer);
            updater.fields.add(taken);
            updater.time = time::format(self.now);
            managers.0.push(updater);
        }
        managers.limit_updaters();
        Ok(())
    }
}
