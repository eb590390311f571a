//! Who may approve and sign a CertificateSigningRequest, and what may be asked for.

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_cluster::access::{Action, MASTERS};
use crdplane_object::{ApiError, Value, go};
use x509_parser::prelude::{FromDer, X509CertificationRequest, parse_x509_pem};

use super::Attempt;

fn require_right(attempt: Attempt<'_>, request: &Value, verb: &str) -> Result<(), ApiError> {
    let signer = request["spec"]["signerName"].text();
    let whole_domain = format!("{}/*", signer.split('/').next().unwrap_or_default());
    let action = |name| Action { verb, group: "certificates.k8s.io", resource: "signers", name, ..Action::default() };
    if [signer, &whole_domain].into_iter().any(|name| attempt.call.may(&action(name))) {
        return Ok(());
    }
    Err(attempt.forbidden(
        request,
        format_args!("user not permitted to {verb} requests with signerName {}", go::quote(signer)),
    ))
}

pub fn check_approver(attempt: Attempt<'_>, request: &Value) -> Result<(), ApiError> {
    require_right(attempt, request, "approve")
}

pub fn check_signer(attempt: Attempt<'_>, request: &Value) -> Result<(), ApiError> {
    if attempt.old.is_some_and(|old| old["status"] == request["status"]) {
        return Ok(());
    }
    require_right(attempt, request, "sign")
}

pub fn check_subject(attempt: Attempt<'_>, request: &Value) -> Result<(), ApiError> {
    const SIGNER: &str = "kubernetes.io/kube-apiserver-client";
    if request["spec"]["signerName"] != SIGNER {
        return Ok(());
    }
    let why = match asks_for_masters(request["spec"]["request"].text()) {
        Some(false) => return Ok(()),
        Some(true) => format!("use of {SIGNER} signer with {MASTERS} group is not allowed"),
        None => "failed to parse CSR".to_owned(),
    };
    Err(attempt.forbidden(request, why))
}

fn asks_for_masters(base64: &str) -> Option<bool> {
    let (_, pem) = parse_x509_pem(&BASE64_STANDARD.decode(base64).ok()?).ok()?;
    let (_, request) = X509CertificationRequest::from_der(&pem.contents).ok()?;
    let groups = request.certification_request_info.subject.iter_organization().map(|group| group.as_str().ok());
    Some(groups.collect::<Option<Vec<_>>>()?.contains(&MASTERS))
}
