//! The checks that a write concerns the object that its caller means.

use crdplane_object::{ApiError, FieldError, Value, go};
use crdplane_store::{Object, Revision};

use crate::access::Action;
use crate::admission::Operation;
use crate::call::{Call, Edit};
use crate::notes::Remark;

/// Before the edit is made: a missing object may be created only by some edits, and the uid in a PUT is a precondition.
pub fn check_target(call: &Call<'_>, edit: &Edit<'_>, stored: Option<&Object>) -> Result<(), ApiError> {
    let resource = call.resource();
    let may_create = call.is_apply || matches!(edit, Edit::Create(_)) || resource.rules.traits().create_on_update;
    if stored.is_none() && !(may_create && call.subresource.is_empty()) {
        return Err(call.not_found());
    }
    let Edit::Replace(object) = edit else { return Ok(()) };
    let (wanted, found) = (object.uid(), stored.map_or("", |stored| stored.meta().uid));
    if wanted.is_empty() || wanted == found {
        return Ok(());
    }
    let group = if resource.custom || resource.is_definition() { &resource.group } else { "" };
    let key = call.key();
    let steps = ["registry", group, &resource.plural, &key.namespace, &key.name];
    let path: String = steps.into_iter().filter(|step| !step.is_empty()).flat_map(|step| ["/", step]).collect();
    let why = format!(
        "StorageError: invalid object, Code: 4, Key: {path}, ResourceVersion: 0, AdditionalErrorMsg: \
             Precondition failed: UID in precondition: {wanted}, UID in object meta: {found}"
    );
    Err(ApiError::conflict(resource.qualified(), call.name, why))
}

/// For an edit whose URL names the object.
pub fn check_candidate(call: &Call<'_>, object: &mut Value, operation: Operation) -> Result<(), ApiError> {
    if operation == Operation::Create && !object.uid().is_empty() {
        let uid = object.uid();
        let why = format!("uid mismatch: the provided object specified uid {uid}, and no existing object was found");
        return Err(ApiError::conflict(call.resource().qualified(), call.name, why));
    }
    call.check_identity(object)
}

/// An update or patch that creates its object needs the right to create it.
pub fn authorize_create(call: &Call<'_>) -> Result<(), ApiError> {
    let namespace = if call.resource().is_namespace() { call.name } else { call.namespace };
    let action = Action { namespace, ..call.action("create") };
    if call.may(&action) {
        return Ok(());
    }
    call.notes.remarks.lock().push(Remark::MayNotCreate);
    let reason = call.cluster.authorizer.decide(call.user, &action).reason;
    Err(ApiError::forbidden(call.resource().qualified(), call.name, reason))
}

pub fn check_revision(call: &Call<'_>, object: &mut Value, current: Revision) -> Result<(), ApiError> {
    let resource = call.resource();
    let named = match object.resource_version() {
        "" => 0,
        text => text.parse().map_err(|error| ApiError::unclassified(go::number_error("ParseUint", text, &error)))?,
    };
    if named == 0 && resource.rules.traits().unconditional_update {
        object.metadata_mut().set("resourceVersion", current.to_string());
    } else if named == 0 {
        let error = FieldError::invalid("metadata.resourceVersion", 0, "must be specified for an update");
        return Err(ApiError::invalid(resource.qualified(), call.name, vec![error]));
    } else if named != current {
        let why = "the object has been modified; please apply your changes to the latest version and try again";
        return Err(ApiError::conflict(resource.qualified(), call.name, why));
    }
    Ok(())
}

pub fn check_unversioned(call: &Call<'_>, new: &Value) -> Result<(), ApiError> {
    if !call.dry_run && new.resource_version().parse::<Revision>().is_ok_and(|revision| revision != 0) {
        return Err(ApiError::unclassified("resourceVersion should not be set on objects to be created"));
    }
    Ok(())
}

/// `holder` is the object that has the name, if it still exists.
pub fn already_exists(call: &Call<'_>, holder: Option<&Object>, name_was_generated: bool) -> ApiError {
    let mut error = ApiError::already_exists(call.resource().qualified(), call.name);
    if name_was_generated {
        error.message += ", the server was not able to generate a unique name for the object";
        return error.retry_after(1);
    }
    if holder.is_some_and(|holder| holder.meta().deleting) {
        error.message.insert_str(0, "object is being deleted: ");
    }
    error
}
