//! Connects field ownership to a call: its manager, its type, and the type's other versions.

use crdplane_object::release::Change;
use crdplane_object::{ApiError, Value, split_api_version};
use crdplane_patch::{Converted, Converter, Ignored, Writer};
use crdplane_resource::Shape;

use super::Call;
use crate::convert::convert_unpruned;

impl<'a> Converter for Call<'a> {
    type Type = Shape<'a>;

    async fn convert(&self, object: &Value, api_version: &str) -> Result<Option<Converted<Shape<'a>>>, ApiError> {
        let (endpoint, custom) = (self.endpoint, self.resource().custom);
        // An Event's managers from its other group are forgotten, as those of a version that is gone are.
        let is_known = custom
            || endpoint.version(api_version).is_some() && split_api_version(api_version).0 == self.resource().group;
        if !std::ptr::eq(self.body_resource(), self.resource()) || !is_known {
            return Ok(None);
        }
        let mut object = object.clone();
        let target = convert_unpruned(self.cluster, endpoint, std::slice::from_mut(&mut object), api_version).await?;
        let (rules, mut ignored) = (&target.rules, Ignored::default());
        // A custom object keeps the fields that the other version lacks, and ownership then fails on them.
        if !custom {
            rules.prune(&mut object).map_err(ApiError::unclassified)?;
            ignored = rules.reset_fields(self.part());
        }
        Ok(Some(Converted { object, shape: rules.shape(), ignored }))
    }
}

impl<'a> Call<'a> {
    pub(super) fn writer(&self) -> Writer<'_, Self> {
        let body = self.body_resource();
        Writer {
            manager: self.manager,
            subresource: self.subresource,
            api_version: &body.api_version,
            kind: &body.kind,
            shape: body.rules.shape(),
            ignored: body.rules.reset_fields(self.part()),
            converter: self,
            now: self.cluster.clock.now(),
        }
    }

    /// Gives the call's manager the fields in which `object` differs from `live`.
    pub(crate) async fn record_owners(&self, live: Option<&Value>, object: &mut Value) {
        let has_failed = self.records_owners && !self.writer().update(live, object).await;
        if has_failed && self.cluster.release().has(Change::ManagersRestored) {
            let stored = live.and_then(|live| live.metadata().get("managedFields"));
            object.metadata_mut().set_or_remove("managedFields", stored);
        }
    }
}
