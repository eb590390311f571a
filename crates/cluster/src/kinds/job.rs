//! A Job without labels takes its template's. In Go the two are then one map, so it gains the generated ones too.

use crdplane_object::{ApiError, Value};

use crate::call::Call;
use crate::hook::Hook;

pub struct SharedLabels;

impl Hook for SharedLabels {
    fn resources(&self) -> &'static [&'static str] {
        &["jobs.batch"]
    }

    fn before_validation(&self, call: &Call<'_>, job: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        let template = job["spec"]["template"].labels();
        let is_unchanged = job.labels().entries().all(|(key, value)| template[key] == *value);
        if old.is_none() && call.notes.came_unlabelled() && !job.labels().is_null() && is_unchanged {
            let labels = template.clone();
            job.metadata_mut().set("labels", labels);
        }
        Ok(())
    }
}
