//! A new CertificateSigningRequest names whoever created it.

use crdplane_object::{ApiError, Value};

use crate::call::Call;
use crate::hook::Hook;

pub struct Requester;

impl Hook for Requester {
    fn resources(&self) -> &'static [&'static str] {
        &["certificatesigningrequests.certificates.k8s.io"]
    }

    fn before_validation(&self, call: &Call<'_>, request: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        if old.is_none() {
            let (user, spec) = (call.user, request.entry("spec"));
            let extra = user.extra.iter().map(|(key, list)| (key.clone(), list.iter().collect::<Value>()));
            spec.set("username", &user.name);
            spec.set_or_remove("uid", Some(&user.uid).filter(|uid| !uid.is_empty()));
            spec.set("groups", user.groups.iter().collect::<Value>());
            spec.set_or_remove("extra", (!user.extra.is_empty()).then(|| Value::Map(extra.collect())));
        }
        Ok(())
    }
}
