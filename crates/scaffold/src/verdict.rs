//! What the server would say, so that a project is not built on a definition or a sample that it refuses.

use std::sync::Arc;

use crdplane_object::time::Timestamp;
use crdplane_object::{Ids, Release, Value, json};
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::{self, DefinitionKind};
use crdplane_resource::{FieldValidation, Resource};

/// The object as it would be stored.
pub fn create(resource: &Resource, mut object: Value) -> Result<Value, String> {
    resource.decode(&mut object, None, Vec::new(), FieldValidation::Ignore).map_err(|error| error.to_string())?;
    resource.place(&mut object, "default").map_err(|error| error.to_string())?;
    resource.prepare_create(&mut object, Timestamp::now(), &Ids::default());
    resource.validate_create(&object).map_err(|error| error.to_string())?;
    Ok(object)
}

/// The rules of the version that a project should use.
pub fn install(crd: &Value) -> Result<Arc<Resource>, String> {
    let mut crd = create(&DefinitionKind(Release::NEWEST).resource(), crd.clone())?;
    definition::settle_status(&mut crd, []);
    let definition = Definition::from_crd(&crd, json::to_vec(&crd).into(), Release::NEWEST);
    // The stored version is the one that works without a conversion webhook.
    let version = definition.storage().into_iter().chain(&definition.versions).find(|version| version.served);
    version.map(|version| version.resource.clone()).ok_or_else(|| "it serves no version".to_owned())
}
