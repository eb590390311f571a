//! Who may approve and sign a CertificateSigningRequest, and what may be asked for.

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_cluster::access::{Action, MASTERS};
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, FieldError, Value, go};
use x509_parser::prelude::{FromDer, X509CertificationRequest, parse_x509_pem};

use super::Attempt;

fn may(attempt: Attempt<'_>, verb: &str, signer: &str) -> bool {
    let whole_domain = format!("{}/*", signer.split('/').next().unwrap_or_default());
    let action = |name| Action { verb, group: "certificates.k8s.io", resource: "signers", name, ..Action::default() };
    [signer, &whole_domain].into_iter().any(|name| attempt.call.may(&action(name)))
}

fn require_right(attempt: Attempt<'_>, request: &Value, verb: &str) -> Result<(), ApiError> {
    let signer = request["spec"]["signerName"].text();
    if may(attempt, verb, signer) {
        return Ok(());
    }
    Err(attempt.forbidden(
        request,
        format_args!("user not permitted to {verb} requests with signerName {}", go::quote(signer)),
    ))
}

pub fn check_attester(attempt: Attempt<'_>, bundle: &Value) -> Result<(), ApiError> {
    let signer = bundle["spec"]["signerName"].text();
    let content = |it: &Value| [&it["spec"], it.labels(), it.annotations()].map(Value::clone);
    if signer.is_empty()
        || attempt.old.is_some_and(|old| content(old) == content(bundle))
        || may(attempt, "attest", signer)
    {
        return Ok(());
    }
    Err(attempt.forbidden(bundle, format_args!("user not permitted to attest for signerName {}", go::quote(signer))))
}

pub fn check_pod_signer(attempt: Attempt<'_>, request: &Value) -> Result<(), ApiError> {
    let (call, signer, start) = (attempt.call, request["spec"]["signerName"].text(), &request["status"]["notBefore"]);
    let is_far = |start: Timestamp| (start.as_second() - call.cluster.clock.now().as_second()).abs() > 300;
    let error = match () {
        () if attempt.old.is_some_and(|old| old["status"] == request["status"]) => return Ok(()),
        () if start.text().parse().is_ok_and(is_far) => FieldError::invalid(
            "status.notBefore",
            start,
            "must be set to within 5 minutes of kube-apiserver's current time",
        ),
        () if may(attempt, "sign", signer) => return Ok(()),
        () => {
            let (user, signer) = (go::quote(&call.user.name), go::quote(signer));
            FieldError::forbidden(
                "spec.signerName",
                format!(r#"User {user} is not permitted to "sign" for signer {signer}"#),
            )
        }
    };
    Err(ApiError::invalid(call.resource().qualified_kind(), request.name(), vec![error]))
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
