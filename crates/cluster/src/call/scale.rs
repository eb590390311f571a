//! A write to `/scale` edits a Scale, which is then carried over to the object.

use std::borrow::Cow;

use crdplane_object::{ApiError, Value};
use crdplane_patch::ScaleOwners;
use crdplane_resource::scale::UNSET_REPLICAS;

use super::Call;

impl Call<'_> {
    /// What a write to the call's subresource edits: `object`'s Scale, or `object` itself.
    pub(crate) fn editable<'v>(&self, object: &'v Value) -> Result<Cow<'v, Value>, ApiError> {
        let Some(paths) = self.scale() else { return Ok(Cow::Borrowed(object)) };
        let mut scale = paths.read(self.resource(), object, Some(UNSET_REPLICAS))?;
        self.with_scale_owners(|owners| owners.to_scale(object, &mut scale))?;
        Ok(Cow::Owned(scale))
    }

    /// The whole object, once [`Self::editable`] of `old` has become `edited`.
    pub(crate) fn carry_over(&self, edited: Value, old: Option<&Value>) -> Result<Value, ApiError> {
        let Some((paths, old)) = self.scale().zip(old) else { return Ok(edited) };
        let mut object = old.clone();
        paths.write(self.resource(), &edited, &mut object)?;
        self.with_scale_owners(|owners| owners.to_parent(&edited, &mut object))?;
        Ok(object)
    }

    /// `object` as validating admission and the client see it through the call's subresource.
    pub(crate) fn view<'v>(&self, object: &'v Value) -> Result<Cow<'v, Value>, ApiError> {
        match self.scale() {
            Some(paths) => paths.read(self.resource(), object, Some(0)).map(Cow::Owned),
            None => Ok(Cow::Borrowed(object)),
        }
    }

    fn with_scale_owners<T>(&self, work: impl FnOnce(ScaleOwners<'_>) -> T) -> T {
        let paths: Vec<_> = (self.endpoint.versions())
            .map(|version| {
                (&*version.api_version, version.scale.as_ref().map(|paths| paths.spec_path()).unwrap_or_default())
            })
            .collect();
        let paths: Vec<_> = paths.iter().map(|(version, path)| (*version, path.as_str())).collect();
        work(ScaleOwners { api_version: &self.resource().api_version, paths: &paths })
    }
}
