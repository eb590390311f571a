//! Changing an object, by any kind of edit and through any subresource.

use std::sync::Arc;

use crdplane_object::{ApiError, FieldError, Value, json};
use crdplane_patch::keep_times_if_unchanged;
use crdplane_resource::scale::UNSET_REPLICAS;
use crdplane_store::{Object, Revision, Write};

use super::commit::Swap;
use super::read::parse;
use super::{Call, Edit, Written, addresses};
use crate::admission::{self, Operation};
use crate::http::query::number_error;

impl Call<'_> {
    /// Edits the object. When another write comes first, everything runs again on the newer object.
    pub async fn update(&self, edit: Edit<'_>) -> Result<Written, ApiError> {
        let call = Call { is_apply: matches!(edit, Edit::Apply { .. }), ..*self };
        loop {
            let written = match call.find().await? {
                Some(stored) => call.change(edit, &stored).await?,
                None => Box::pin(call.create_by(edit)).await?,
            };
            if let Some(written) = written {
                return Ok(written);
            }
        }
    }

    async fn create_by(&self, edit: Edit<'_>) -> Result<Option<Written>, ApiError> {
        let may_create = self.is_apply || self.resource().rules.traits().create_on_update;
        if !may_create || !self.subresource.is_empty() {
            return Err(self.not_found());
        }
        self.check_uid(edit, "")?;
        let mut object = self.candidate(edit, None).await?;
        if !object.uid().is_empty() {
            let why = format!(
                "uid mismatch: the provided object specified uid {}, and no existing object was found",
                object.uid()
            );
            return Err(ApiError::conflict(self.resource().qualified(), self.name, why));
        }
        self.check_identity(&mut object)?;
        self.admit(Operation::Create, &mut object, None).await?;
        crate::access::authorize_create(self)?;
        object.metadata_mut().remove("resourceVersion");
        self.resource().prepare_create(&mut object);
        self.insert(object).await
    }

    async fn change(&self, edit: Edit<'_>, stored: &Arc<Object>) -> Result<Option<Written>, ApiError> {
        let resource = self.resource();
        self.check_uid(edit, stored.meta().uid)?;
        let old = self.served_value(stored).await?;
        let mut object = match self.scale() {
            None => self.admitted(edit, &old).await?,
            Some(_) => Box::pin(self.rescaled(edit, &old)).await?,
        };
        self.check_revision(&mut object, stored.revision())?;
        resource.place(&mut object, self.namespace)?;
        let allocates = self.is_service() && self.subresource.is_empty();
        if allocates {
            addresses::check_distinct_ports(&object["spec"])?;
        }
        let mut warnings = Vec::new();
        let verdict = resource.before_update_warning(&mut object, &old, self.part(), &mut warnings);
        self.notes.warn_all(warnings);
        verdict?;
        if allocates {
            self.allocate(&mut object, Some(&old))?;
        }
        keep_times_if_unchanged(&old, &mut object);
        match self.scale() {
            None => admission::validate(self, Operation::Update, Some(&object), Some(&old)).await?,
            Some(_) => {
                let (new, old) = (self.view(&object)?, self.view(&old)?);
                Box::pin(admission::validate(self, Operation::Update, Some(&new), Some(&old))).await?;
            }
        }

        let (key, revision) = (stored.key().clone(), stored.revision());
        let (write, last_form) = if resource.is_released(&object, &old) {
            (Write::delete(key, revision), Some(json::to_vec(&object).into()))
        } else {
            (Write::update(key, revision, self.record_of(object).await?), None)
        };
        let Swap::Done(stored) = self.swap(write, Some(stored)).await? else { return Ok(None) };
        let mut json = match last_form {
            Some(json) => json,
            None => self.served(&stored).await?,
        };
        if self.scale().is_some() {
            json = json::to_vec(&self.view(&parse(&json)?)?).into();
        }
        Ok(Some(Written { json, created: false }))
    }

    async fn admitted(&self, edit: Edit<'_>, live: &Value) -> Result<Value, ApiError> {
        let mut object = self.candidate(edit, Some(live)).await?;
        self.check_identity(&mut object)?;
        self.admit(Operation::Update, &mut object, Some(live)).await?;
        Ok(object)
    }

    /// Edits the object's Scale, and carries the result over to the object.
    async fn rescaled(&self, edit: Edit<'_>, old: &Value) -> Result<Value, ApiError> {
        let (resource, mut object) = (self.resource(), old.clone());
        let paths = self.scale().ok_or_else(|| self.not_found())?;
        let mut live = paths.read(resource, old, Some(UNSET_REPLICAS))?;
        self.with_scale_owners(|owners| owners.to_scale(old, &mut live))?;
        let scale = self.admitted(edit, &live).await?;
        paths.write(resource, &scale, &mut object)?;
        self.with_scale_owners(|owners| owners.to_parent(&scale, &mut object))?;
        Ok(object)
    }

    fn view(&self, object: &Value) -> Result<Value, ApiError> {
        self.scale().ok_or_else(|| self.not_found())?.read(self.resource(), object, Some(0))
    }

    /// Checks that the object is the one that the URL names.
    pub fn check_identity(&self, object: &mut Value) -> Result<(), ApiError> {
        self.resource().place(object, self.namespace)?;
        let (found, expected) = (object.name(), self.name);
        if found == expected {
            return Ok(());
        }
        Err(ApiError::bad_request(if found.is_empty() {
            format!("the name of the object ({expected} based on URL) was undeterminable: name must be provided")
        } else {
            format!("the name of the object ({found}) does not match the name on the URL ({expected})")
        }))
    }

    /// The uid in a PUT is a precondition.
    fn check_uid(&self, edit: Edit<'_>, found: &str) -> Result<(), ApiError> {
        let Edit::Replace(object) = edit else { return Ok(()) };
        let (resource, wanted) = (self.resource(), object.uid());
        if wanted.is_empty() || wanted == found {
            return Ok(());
        }
        let group = if resource.custom || resource.is_definition() { &resource.group } else { "" };
        let key = self.key();
        let steps = ["registry", group, &resource.plural, &key.namespace, &key.name];
        let path: String = steps.into_iter().filter(|step| !step.is_empty()).flat_map(|step| ["/", step]).collect();
        let why = format!(
            "StorageError: invalid object, Code: 4, Key: {path}, ResourceVersion: 0, AdditionalErrorMsg: \
             Precondition failed: UID in precondition: {wanted}, UID in object meta: {found}"
        );
        Err(ApiError::conflict(resource.qualified(), self.name, why))
    }

    fn check_revision(&self, object: &mut Value, current: Revision) -> Result<(), ApiError> {
        let resource = self.resource();
        let named = match object.resource_version() {
            "" => 0,
            text => text.parse().map_err(|error| ApiError::unclassified(number_error("ParseUint", text, &error)))?,
        };
        if named == 0 && resource.rules.traits().unconditional_update {
            object.metadata_mut().set("resourceVersion", current.to_string());
        } else if named == 0 {
            let error = FieldError::invalid("metadata.resourceVersion", 0, "must be specified for an update");
            return Err(ApiError::invalid(resource.qualified(), self.name, vec![error]));
        } else if named != current {
            let why = "the object has been modified; please apply your changes to the latest version and try again";
            return Err(ApiError::conflict(resource.qualified(), self.name, why));
        }
        Ok(())
    }
}
