//! What single built-in kinds add to the write sequence, and their subresources that do something.

mod certificate_request;
mod device_claim;
mod job;
pub mod pod;
mod role;
pub mod service;

use std::sync::Arc;

use crate::hook::Hook;

/// The hooks of a server. That of CRDs is not among them: it comes with the controller that serves those.
pub fn hooks(addresses: service::Allocator) -> Vec<Arc<dyn Hook>> {
    vec![
        Arc::new(certificate_request::Requester),
        Arc::new(device_claim::AdminAccess),
        Arc::new(job::SharedLabels),
        Arc::new(pod::Removal),
        Arc::new(role::Escalation),
        Arc::new(addresses),
    ]
}
